//! Given the redraws, the segments are a sample from a finite mixture of the states.
//!
//! Its likelihood costs O(segments × k), with segments in the lanes, which makes jumps cheap.

use std::f64::consts::LN_2;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use rand::RngExt;

use super::params::{MAX_STATES, State, total_weight};
use super::score::{Terms, score};
use super::sums::{Stretch, Sums};
use crate::mcmc::Rng;
use crate::simd::exp2;

/// The most lanes of any instruction set. Segments are padded to it with empty ones, which score 0.
const PADDING: usize = 16;

pub struct Mixture {
    level: Level,
    segments: Stretch<Vec<f32>>,
    n_segments: usize,
    sigma: f64,
    /// Each state's terms and π.
    states: Vec<(Terms<f32>, f32)>,
}

impl Mixture {
    pub fn new(level: Level) -> Self {
        Self { level, segments: Stretch::default(), n_segments: 0, sigma: 1.0, states: Vec::new() }
    }

    pub fn load(&mut self, sums: &[Sums], sigma: f64) {
        (self.n_segments, self.sigma) = (sums.len(), sigma);
        let Stretch { w, mean, squares, count } = &mut self.segments;
        for column in [&mut *w, mean, squares, count] {
            column.clear();
            column.resize(sums.len().next_multiple_of(PADDING), 0.0);
        }
        for (i, segment) in sums.iter().map(Sums::centred).enumerate() {
            (w[i], mean[i], squares[i], count[i]) =
                (segment.w, segment.mean, segment.squares, segment.count);
        }
    }

    /// ln of the likelihood, up to terms that do not depend on the states.
    pub fn log_likelihood(&mut self, states: &[State]) -> f64 {
        self.set(states);
        dispatch!(self.level, simd => self.log_likelihood_with(simd))
    }

    /// Draws each segment's state.
    pub fn relabel(&mut self, states: &[State], rng: &mut Rng, labels: &mut [u32]) {
        self.set(states);
        dispatch!(self.level, simd => self.relabel_with(simd, rng, labels));
    }

    fn set(&mut self, states: &[State]) {
        let total = total_weight(states);
        self.states.clear();
        self.states.extend(
            states.iter().map(|state| {
                (Terms::new(state, self.sigma), (state.weight / total).max(1e-9) as f32)
            }),
        );
    }

    #[inline(always)]
    fn log_likelihood_with<S: Simd>(&self, simd: S) -> f64 {
        let mut running = [S::f32s::splat(simd, 0.0); MAX_STATES];
        let (mut bits, mut product) = (0.0, 1.0);
        for first in (0..self.n_segments).step_by(S::f32s::LEN) {
            let best = self.weigh(simd, first, &mut running);
            bits += f64::from(best.reduce_sum());
            // Each lane is between the least π and 1, so even sixteen cannot underflow.
            product *= running[self.states.len() - 1]
                .as_slice()
                .iter()
                .map(|&sum| f64::from(sum))
                .product::<f64>();
            if product < 1e-150 {
                bits += std::mem::replace(&mut product, 1.0).log2();
            }
        }
        LN_2 * bits + product.ln()
    }

    #[inline(always)]
    fn relabel_with<S: Simd>(&self, simd: S, rng: &mut Rng, labels: &mut [u32]) {
        let (zero, one) = (S::f32s::splat(simd, 0.0), S::f32s::splat(simd, 1.0));
        let (mut running, last) = ([zero; MAX_STATES], self.states.len() - 1);
        for (index, labels) in labels.chunks_mut(S::f32s::LEN).enumerate() {
            self.weigh(simd, index * S::f32s::LEN, &mut running);
            let point = running[last] * S::f32s::from_fn(simd, |_| rng.random());
            let mut below = zero;
            for sum in &running[..last] {
                below += sum.simd_le(point).select(one, zero);
            }
            for (label, &state) in labels.iter_mut().zip(below.as_slice()) {
                *label = state as u32;
            }
        }
    }

    /// For a vector of segments, the best state's score, and running sums over states of π times
    /// the likelihood relative to that best.
    #[inline(always)]
    fn weigh<S: Simd>(
        &self,
        simd: S,
        first: usize,
        running: &mut [S::f32s; MAX_STATES],
    ) -> S::f32s {
        let lanes = first..first + S::f32s::LEN;
        let segments = Stretch {
            w: S::f32s::from_slice(simd, &self.segments.w[lanes.clone()]),
            mean: S::f32s::from_slice(simd, &self.segments.mean[lanes.clone()]),
            squares: S::f32s::from_slice(simd, &self.segments.squares[lanes.clone()]),
            count: S::f32s::from_slice(simd, &self.segments.count[lanes]),
        };
        let mut best = S::f32s::splat(simd, f32::MIN);
        for (slot, (state, _)) in running.iter_mut().zip(&self.states) {
            let state = Terms {
                level: S::f32s::splat(simd, state.level),
                curvature: S::f32s::splat(simd, state.curvature),
                excess: S::f32s::splat(simd, state.excess),
                penalty: S::f32s::splat(simd, state.penalty),
            };
            *slot = score(&state, &segments, self.sigma.powi(2) as f32);
            best = best.max(*slot);
        }
        let mut sum = S::f32s::splat(simd, 0.0);
        for (slot, &(_, pi)) in running.iter_mut().zip(&self.states) {
            sum = exp2(simd, *slot - best).mul_add(pi, sum);
            *slot = sum;
        }
        best
    }
}
