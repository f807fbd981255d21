//! Q_ij(x) = exp(−β_ij (1 − x)) / Σ_l exp(−β_il (1 − x)), for a vector of distances at a time.

use std::f64::consts::LOG2_E;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::lanes::{Real, exp2, row, splat};
use crate::simd::Isa;

/// β as the factor of the nearness 1 − x in log2 of a weight.
pub fn rate<R: Real>(beta: f64) -> R {
    R::of((-LOG2_E * beta).max(f32::MIN.into()))
}

/// exp(−β (1 − x)), from [`rate`] and the nearness.
#[inline(always)]
pub fn weight<S: Simd, R: Real>(simd: S, rate: R, nearness: R::Vector<S>) -> R::Vector<S> {
    exp2::<S, R>(simd, nearness * rate, R::LEAST_WEIGHT)
}

/// One matrix in each lane: Q_ij = `weights[i·k + j]` · `scales[i]`.
pub struct Transitions<S: Simd, R: Real> {
    rates: Vec<R>,
    pub weights: Vec<R::Vector<S>>,
    pub scales: Vec<R::Vector<S>>,
}

impl<S: Simd, R: Real> Transitions<S, R> {
    #[inline(always)]
    pub fn new(simd: S, beta: &[f64]) -> Self {
        let one = splat::<S, R>(simd, 1.0);
        Self {
            rates: beta.iter().map(|&beta| rate(beta)).collect(),
            weights: vec![one; beta.len()],
            scales: vec![one; beta.len().isqrt()],
        }
    }

    #[inline(always)]
    pub fn set(&mut self, simd: S, nearness: R::Vector<S>) {
        let k = self.scales.len();
        let (rates, weights, scales) =
            (&self.rates[..k * k], &mut self.weights[..k * k], &mut self.scales[..k]);
        let one = splat::<S, R>(simd, 1.0);
        for i in 0..k {
            let mut sum = one;
            for j in 0..k - 1 {
                let place = i * k + j + usize::from(j >= i);
                weights[place] = weight::<S, R>(simd, rates[place], nearness);
                sum += weights[place];
            }
            scales[i] = sum;
        }
        for i in 0..k {
            scales[i] = one / scales[i];
        }
    }
}

/// The matrix at each scaled distance, by rows, one after another.
pub fn matrices(isa: Isa, beta: &[f64], distances: &[f64]) -> Vec<f64> {
    let mut nearness: Vec<f64> = distances.iter().map(|x| 1.0 - x).collect();
    nearness.resize(distances.len().next_multiple_of(f64::LANES), 0.0);
    let mut all = dispatch!(isa, simd => unpack(simd, beta, &nearness));
    all.truncate(distances.len() * beta.len());
    all
}

#[inline(always)]
fn unpack<S: Simd>(simd: S, beta: &[f64], nearness: &[f64]) -> Vec<f64> {
    let (mut q, k) = (Transitions::<S, f64>::new(simd, beta), beta.len().isqrt());
    let mut all = Vec::with_capacity(nearness.len() * k * k);
    for step in 0..nearness.len() / f64::LANES {
        q.set(simd, row(simd, nearness, step));
        for lane in 0..f64::LANES {
            for (i, scale) in q.scales.iter().enumerate() {
                all.extend((0..k).map(|j| q.weights[i * k + j][lane] * scale[lane]));
            }
        }
    }
    all
}
