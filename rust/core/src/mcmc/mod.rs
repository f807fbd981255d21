//! What every sampler shares: the random stream, basic steps, chains, and when to stop them.

pub mod chain;
pub mod convergence;
pub mod monitor;
pub mod run;

use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal};

pub type Rng = rand_xoshiro::Xoshiro256PlusPlus;

/// The stream of one chain: a function of its arguments alone.
pub fn stream(seed: u64, part: usize, chain: usize) -> Rng {
    let base: u64 = Rng::seed_from_u64(seed).random();
    Rng::seed_from_u64(base ^ ((part as u64) << 32 | chain as u64))
}

#[inline]
pub fn uniform(rng: &mut Rng) -> f64 {
    rng.random()
}

/// Two uniform numbers in single precision, for the price of one.
#[inline(always)]
pub fn uniform_pair(rng: &mut Rng) -> [f32; 2] {
    let bits: u64 = rng.random();
    [bits >> 40, bits >> 8 & 0xff_ffff].map(|bits| bits as i32 as f32 / 16_777_216.0)
}

#[inline]
pub fn normal(rng: &mut Rng) -> f64 {
    rng.sample(StandardNormal)
}

#[inline]
pub fn exponential(rng: &mut Rng) -> f64 {
    rng.sample(Exp1)
}

/// A draw from Gamma(shape, 1), for a positive shape.
pub fn gamma(rng: &mut Rng, shape: f64) -> f64 {
    rng.sample(rand_distr::Gamma::new(shape, 1.0).expect("the shape is positive"))
}

/// ln of the N(0, sd²) density at `x`.
#[inline]
pub fn log_normal_density(x: f64, sd: f64) -> f64 {
    -0.5 * (x / sd).powi(2) - (sd * std::f64::consts::TAU.sqrt()).ln()
}

/// The Metropolis-Hastings-Green rule. A ratio that is NaN is a rejection.
pub fn accept(rng: &mut Rng, log_ratio: f64) -> bool {
    log_ratio > -exponential(rng)
}

/// One slice-sampling step (Neal 2003) from `x`, in a randomly placed window that only shrinks.
///
/// `width` must not depend on `x`. The density may be −∞ outside its support.
pub fn slice(rng: &mut Rng, x: f64, width: f64, log_density: impl Fn(f64) -> f64) -> f64 {
    let floor = log_density(x) - exponential(rng);
    let mut low = x - width * uniform(rng);
    let mut high = low + width;
    // The window halves on average at each try, so by then it has closed on x.
    for _ in 0..100 {
        let next = low + (high - low) * uniform(rng);
        if log_density(next) > floor {
            return next;
        }
        if next < x { low = next } else { high = next }
    }
    x
}
