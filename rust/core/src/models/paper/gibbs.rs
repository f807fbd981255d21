//! Updates every parameter given a path drawn from its posterior.
//!
//! A random walk over k(k − 1) values of β needs hundreds of sweeps to cross their posterior. This
//! step has the same target and needs a few.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::lanes::{Product, Real, row, splat};
use super::params::Params;
use super::target::{Sums, Target, stretches};
use super::transitions::{rate, weight};
use crate::data::draws::Run;
use crate::mcmc::{Rng, normal, slice};

/// The slice sampler's window for ln σ², and for a β that the path never uses.
const WINDOW: f64 = 5.0;

/// `path` must be a draw from its posterior under `now`.
pub fn update(now: &Params, path: &[Run], target: &Target, rng: &mut Rng) -> Params {
    let mut next = now.clone();
    update_emissions(&mut next, &target.sums_by_state(path, now.k()), target, rng);
    update_beta(&mut next, path, target, rng);
    next.sorted()
}

fn update_emissions(params: &mut Params, sums: &[Sums], target: &Target, rng: &mut Rng) {
    let prior = &target.prior;
    for ((mean, variance), sums) in params.means.iter_mut().zip(&params.variances).zip(sums) {
        let precision = sums.weight.max(0.0) / variance + prior.sd.powi(-2);
        let centre = (sums.first / variance + prior.mean / prior.sd.powi(2)) / precision;
        *mean = centre + normal(rng) / precision.sqrt();
    }
    let sharing = params.k() / prior.variances(params.k());
    let groups = sums.chunks(sharing).zip(params.means.chunks(sharing));
    for (variances, (sums, means)) in params.variances.chunks_mut(sharing).zip(groups) {
        let count: f64 = sums.iter().map(|sums| sums.count).sum();
        let squares: f64 = sums.iter().zip(means).map(|(sums, &mean)| sums.squares(mean)).sum();
        // Relative to the current value, which therefore stays exactly inside the support.
        let current = variances[0];
        let log_density = |change: f64| {
            let variance = current * change.exp();
            prior.variance.log_density(variance) + change
                - 0.5 * (count * change + squares / variance)
        };
        variances.fill(current * slice(rng, 0.0, WINDOW, log_density).exp());
    }
}

/// Given the path, β_ij has the log density −β_ij (1 + Σ_{i→j} (1 − x)) − Σ_{i→any} ln Z_i(x).
fn update_beta(params: &mut Params, path: &[Run], target: &Target, rng: &mut Rng) {
    let (k, isa) = (params.k(), target.isa);
    let mut slopes = vec![1.0; k * k];
    for pair in path.windows(2) {
        let nearness = f64::from(target.nearness[pair[0].end as usize - 1]);
        slopes[pair[0].state as usize * k + pair[1].state as usize] += nearness;
    }
    let (mut nearness, mut totals) = (Vec::new(), Vec::new());
    for (i, betas) in params.beta.chunks_mut(k).enumerate() {
        nearness.clear();
        for (probes, _) in stretches(path).filter(|(_, state)| *state == i) {
            nearness.extend_from_slice(&target.nearness[probes]);
        }
        // At a nearness of 0, Z does not depend on β.
        nearness.resize(nearness.len().next_multiple_of(f32::LANES), 0.0);
        totals.clear();
        totals.resize(nearness.len(), 1.0);
        let add = |totals: &mut [f32], sign: f32, beta: f64| {
            dispatch!(isa, simd => add_weights(simd, totals, &nearness, sign, rate(beta)));
        };
        let others = (0..k).filter(|&j| j != i);
        others.clone().skip(1).for_each(|j| add(&mut totals, 1.0, betas[j]));
        for (turn, j) in others.enumerate() {
            if turn > 0 {
                add(&mut totals, -1.0, betas[j]);
            }
            let log_density = |beta: f64| {
                if beta <= 0.0 {
                    return f64::NEG_INFINITY;
                }
                let log_z =
                    dispatch!(isa, simd => log_totals(simd, &totals, &nearness, rate(beta)));
                -beta * slopes[i * k + j] - log_z
            };
            let window = WINDOW / (target.usual_nearness * slopes[i * k + j].cbrt());
            betas[j] = slice(rng, betas[j], window, log_density);
            if turn + 2 < k {
                add(&mut totals, 1.0, betas[j]);
            }
        }
    }
}

#[inline(always)]
fn add_weights<S: Simd>(simd: S, totals: &mut [f32], nearness: &[f32], sign: f32, rate: f32) {
    for (step, total) in totals.chunks_exact_mut(f32::LANES).enumerate() {
        let weight = weight::<S, f32>(simd, rate, row(simd, nearness, step));
        weight.mul_add(sign, row::<S, f32>(simd, total, 0)).store_slice(total);
    }
}

/// Σ ln(total + weight).
#[inline(always)]
fn log_totals<S: Simd>(simd: S, totals: &[f32], nearness: &[f32], rate: f32) -> f64 {
    // A factor is at most k ≤ 32, so an `f32` holds the product of 16.
    const BATCH: usize = 16 * f32::LANES;
    let mut product = Product::<S, f32>::one(simd);
    for (totals, nearness) in totals.chunks(BATCH).zip(nearness.chunks(BATCH)) {
        let mut factor = splat::<S, f32>(simd, 1.0);
        for step in 0..totals.len() / f32::LANES {
            let weight = weight::<S, f32>(simd, rate, row(simd, nearness, step));
            factor *= weight + row::<S, f32>(simd, totals, step);
        }
        product.times(factor, splat::<S, f32>(simd, 0.0));
    }
    product.ln()
}
