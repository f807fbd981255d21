//! The two precisions of the kernels, and probes laid out in vector lanes.

use std::f64::consts::{LN_2, TAU};

use fearless_simd::prelude::*;
use fearless_simd::{SimdFloatElement, f32x16, f64x8, u32x16, u64x8};

use crate::data::observations::Observations;

/// `f32` for the sampler, `f64` for the public functions.
pub trait Real: SimdFloatElement + Into<f64> + Send + Sync {
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;
    const LANES: usize;
    /// log2 of the least transition weight.
    const LEAST_WEIGHT: f64;
    /// log2 of the least density, over the highest at the same probe. It lies so far below the
    /// least weight that a state which is raised to it still cannot matter.
    const LEAST_DENSITY: f64;
    /// Adding this to a small number rounds it to a whole one, which is left in the low bits.
    const ROUND: f64;
    /// A polynomial for 2ˣ on [−½, ½], from its highest coefficient down.
    const POWER: &[f64];
    /// Filters that agree to this relative error have forgotten how they began.
    const TOLERANCE: f64;

    fn of(x: f64) -> Self;

    /// x·2ⁿ, given n + `ROUND`.
    fn shift<S: Simd>(x: Self::Vector<S>, rounded: Self::Vector<S>) -> Self::Vector<S>;

    /// A positive x as m·2ᵉ, with 1 ≤ m < 2.
    fn split<S: Simd>(x: Self::Vector<S>) -> (Self::Vector<S>, Self::Vector<S>);

    /// A whole number under 256, without the checks of `as`, which do not vectorise.
    fn byte(self) -> u8;
}

impl Real for f32 {
    type Vector<S: Simd> = f32x16<S>;
    const LANES: usize = 16;
    const LEAST_WEIGHT: f64 = -40.0;
    const LEAST_DENSITY: f64 = -70.0;
    const ROUND: f64 = (3u32 << 22) as f64;
    // Exact at 0, with a relative error under 3e-6.
    const POWER: &[f64] = &[0.009582873, 0.055906481, 0.240240986, 0.693124187, 1.0];
    const TOLERANCE: f64 = 1e-4;

    #[inline(always)]
    fn of(x: f64) -> Self {
        x as f32
    }

    #[inline(always)]
    fn shift<S: Simd>(x: f32x16<S>, rounded: f32x16<S>) -> f32x16<S> {
        (x.bitcast::<u32x16<S>>() + (rounded.bitcast::<u32x16<S>>() << 23)).bitcast()
    }

    #[inline(always)]
    fn split<S: Simd>(x: f32x16<S>) -> (f32x16<S>, f32x16<S>) {
        let bits: u32x16<S> = x.bitcast();
        let mantissa: f32x16<S> = (bits & ((1 << 23) - 1) | 1f32.to_bits()).bitcast();
        let biased: f32x16<S> = (bits >> 23 | (Self::ROUND as f32).to_bits()).bitcast();
        (mantissa, biased - (Self::ROUND as f32 + 127.0))
    }

    #[inline(always)]
    fn byte(self) -> u8 {
        (self + Self::ROUND as f32).to_bits() as u8
    }
}

impl Real for f64 {
    type Vector<S: Simd> = f64x8<S>;
    const LANES: usize = 8;
    const LEAST_WEIGHT: f64 = -960.0;
    const LEAST_DENSITY: f64 = -1020.0;
    const ROUND: f64 = (3u64 << 51) as f64;
    // Taylor's series, whose next term is under 1e-17.
    const POWER: &[f64] = &{
        let (mut terms, mut order) = ([1.0; 14], 1);
        while order < 14 {
            terms[13 - order] = terms[14 - order] * LN_2 / order as f64;
            order += 1;
        }
        terms
    };
    const TOLERANCE: f64 = 1e-12;

    #[inline(always)]
    fn of(x: f64) -> Self {
        x
    }

    #[inline(always)]
    fn shift<S: Simd>(x: f64x8<S>, rounded: f64x8<S>) -> f64x8<S> {
        (x.bitcast::<u64x8<S>>() + (rounded.bitcast::<u64x8<S>>() << 52)).bitcast()
    }

    #[inline(always)]
    fn split<S: Simd>(x: f64x8<S>) -> (f64x8<S>, f64x8<S>) {
        let bits: u64x8<S> = x.bitcast();
        let mantissa: f64x8<S> = (bits & ((1 << 52) - 1) | 1f64.to_bits()).bitcast();
        let biased: f64x8<S> = (bits >> 52 | Self::ROUND.to_bits()).bitcast();
        (mantissa, biased - (Self::ROUND + 1023.0))
    }

    #[inline(always)]
    fn byte(self) -> u8 {
        (self + Self::ROUND).to_bits() as u8
    }
}

#[inline(always)]
pub fn splat<S: Simd, R: Real>(simd: S, x: f64) -> R::Vector<S> {
    R::Vector::<S>::splat(simd, R::of(x))
}

/// 2 to the power of x or of `least`, whichever is larger.
#[inline(always)]
pub fn exp2<S: Simd, R: Real>(simd: S, x: R::Vector<S>, least: f64) -> R::Vector<S> {
    let x = x.max(splat::<S, R>(simd, least));
    let rounded = x + R::of(R::ROUND);
    let fraction = x - (rounded - R::of(R::ROUND));
    let mut power = splat::<S, R>(simd, R::POWER[0]);
    for i in 1..R::POWER.len() {
        power = power.mul_add(fraction, splat::<S, R>(simd, R::POWER[i]));
    }
    R::shift(power, rounded)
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
