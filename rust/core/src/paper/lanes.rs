//! The two precisions of the kernels, and probes laid out in vector lanes.

use std::f64::consts::{LN_2, TAU};

use fearless_simd::prelude::*;
use fearless_simd::{SimdFloatElement, f32x16, f64x8, u32x16, u64x8};

use crate::observations::Observations;
use crate::simd;

/// `f32` for the sampler, `f64` for the public functions.
pub trait Real: SimdFloatElement + Into<f64> + Send + Sync {
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;
    const LANES: usize;
    /// log2 of the least transition weight. It lies well above where [`Real::exp2`] gives 0, so
    /// that a state whose density is rounded to 0 could not have mattered.
    const LEAST_WEIGHT: f64;
    /// Filters that agree to this relative error have forgotten how they began.
    const TOLERANCE: f64;

    fn of(x: f64) -> Self;

    /// 2ˣ for x ≤ 0.
    fn exp2<S: Simd>(simd: S, x: Self::Vector<S>) -> Self::Vector<S>;

    /// A positive x as m·2ᵉ, with 1 ≤ m < 2.
    fn split<S: Simd>(x: Self::Vector<S>) -> (Self::Vector<S>, Self::Vector<S>);

    /// A whole number under 256, without the checks of `as`, which do not vectorise.
    fn byte(self) -> u8;
}

// Adding these to a small number rounds it to a whole one, which is left in the low bits.
const ROUND_32: f32 = (3u32 << 22) as f32;
const ROUND_64: f64 = (3u64 << 51) as f64;

impl Real for f32 {
    type Vector<S: Simd> = f32x16<S>;
    const LANES: usize = 16;
    const LEAST_WEIGHT: f64 = -50.0;
    const TOLERANCE: f64 = 1e-4;

    #[inline(always)]
    fn of(x: f64) -> Self {
        x as f32
    }

    #[inline(always)]
    fn exp2<S: Simd>(simd: S, x: f32x16<S>) -> f32x16<S> {
        simd::exp2(simd, x)
    }

    #[inline(always)]
    fn split<S: Simd>(x: f32x16<S>) -> (f32x16<S>, f32x16<S>) {
        let bits: u32x16<S> = x.bitcast();
        let mantissa: f32x16<S> = (bits & ((1 << 23) - 1) | 1f32.to_bits()).bitcast();
        let biased: f32x16<S> = (bits >> 23 | ROUND_32.to_bits()).bitcast();
        (mantissa, biased - (ROUND_32 + 127.0))
    }

    #[inline(always)]
    fn byte(self) -> u8 {
        (self + ROUND_32).to_bits() as u8
    }
}

impl Real for f64 {
    type Vector<S: Simd> = f64x8<S>;
    const LANES: usize = 8;
    const LEAST_WEIGHT: f64 = -960.0;
    const TOLERANCE: f64 = 1e-12;

    #[inline(always)]
    fn of(x: f64) -> Self {
        x
    }

    #[inline(always)]
    fn exp2<S: Simd>(simd: S, x: f64x8<S>) -> f64x8<S> {
        let shifted = x + ROUND_64;
        let fraction = (x - (shifted - ROUND_64)) * LN_2;
        // Taylor's series, whose next term is under 1e-17.
        let mut power = f64x8::splat(simd, 1.0);
        for order in (1..=13).rev() {
            power = power.mul_add(fraction * (1.0 / f64::from(order)), 1.0);
        }
        let scaled: f64x8<S> =
            (power.bitcast::<u64x8<S>>() + (shifted.bitcast::<u64x8<S>>() << 52)).bitcast();
        x.simd_gt(-1020.0).select(scaled, f64x8::splat(simd, 0.0))
    }

    #[inline(always)]
    fn split<S: Simd>(x: f64x8<S>) -> (f64x8<S>, f64x8<S>) {
        let bits: u64x8<S> = x.bitcast();
        let mantissa: f64x8<S> = (bits & ((1 << 52) - 1) | 1f64.to_bits()).bitcast();
        let biased: f64x8<S> = (bits >> 52 | ROUND_64.to_bits()).bitcast();
        (mantissa, biased - (ROUND_64 + 1023.0))
    }

    #[inline(always)]
    fn byte(self) -> u8 {
        (self + ROUND_64).to_bits() as u8
    }
}

#[inline(always)]
pub fn splat<S: Simd, R: Real>(simd: S, x: f64) -> R::Vector<S> {
    R::Vector::<S>::splat(simd, R::of(x))
}

/// Row `step` of an array that holds one number for each step and lane.
#[inline(always)]
pub fn row<S: Simd, R: Real>(simd: S, rows: &[R], step: usize) -> R::Vector<S> {
    R::Vector::<S>::from_slice(simd, &rows[step * R::LANES..][..R::LANES])
}

/// A product of many positive vectors, over all lanes, that neither overflows nor underflows.
pub struct Product<S: Simd, R: Real> {
    mantissa: R::Vector<S>,
    exponents: [f64; 16],
}

impl<S: Simd, R: Real> Product<S, R> {
    #[inline(always)]
    pub fn one(simd: S) -> Self {
        Self { mantissa: splat::<S, R>(simd, 1.0), exponents: [0.0; 16] }
    }

    /// Multiplies by `factor`·2^`exponent`.
    #[inline(always)]
    pub fn times(&mut self, factor: R::Vector<S>, exponent: R::Vector<S>) {
        let (mantissa, carry) = R::split(self.mantissa * factor);
        self.mantissa = mantissa;
        let whole = carry + exponent;
        for lane in 0..R::LANES {
            self.exponents[lane] += whole[lane].into();
        }
    }

    #[inline(always)]
    pub fn ln(&self) -> f64 {
        let mantissa: f64 = self.mantissa.as_slice().iter().map(|&lane| lane.into()).product();
        mantissa.ln() + LN_2 * self.exponents.iter().sum::<f64>()
    }
}

/// The genome cut into equal stretches, one for each lane, whatever its chromosomes.
///
/// Probe t is at step t mod `steps` of lane t / `steps`. At least one empty chromosome pads the end.
pub struct Lanes<R> {
    pub steps: usize,
    pub values: Vec<R>,
    /// 0 where the value is missing.
    pub weights: Vec<R>,
    /// 1 − x for the step into each probe; −1 where a chromosome starts.
    pub nearness: Vec<R>,
    pub offsets: Vec<u32>,
    /// The part of the log-likelihood that no parameter changes.
    pub constant: f64,
}

impl<R: Real> Lanes<R> {
    /// The gaps of `data` are scaled distances, in [0, 1].
    pub fn new(data: &Observations) -> Self {
        let steps = (data.len() + 1).div_ceil(R::LANES);
        let filled = |x| vec![R::of(x); steps * R::LANES];
        let (mut values, mut weights, mut nearness) = (filled(0.0), filled(0.0), filled(-1.0));
        let mut constant = 0.0;
        for probes in data.chromosomes() {
            for t in probes.clone() {
                let slot = t % steps * R::LANES + t / steps;
                if t > probes.start {
                    nearness[slot] = R::of(1.0 - data.gaps[t]);
                }
                if data.is_observed(t) {
                    (values[slot], weights[slot]) = (R::of(data.values[t]), R::of(data.weight(t)));
                    constant += 0.5 * (data.weight(t) / TAU).ln();
                }
            }
        }
        Self { steps, values, weights, nearness, offsets: data.offsets.to_vec(), constant }
    }
}
