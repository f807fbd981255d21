//! The states and their transitions, laid out for the vector lanes.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::data::{Data, START};
use super::params::{FOCAL, MAX_STATES, Params, State, total_weight};
use super::prior::Prior;
use super::shares::{ANY, COLUMNS, Scores};
use crate::simd::{LANES, Row, load};

/// The focal states fill the first vector, and the shared ones up to two more.
pub const MAX_VECTORS: usize = (FOCAL + MAX_STATES) / LANES;
/// Floors that keep every product within single precision.
pub const MIN_SHARE: f64 = 1e-7;
pub const MIN_REDRAW: f64 = 1e-10;
const MIN_OUTLIER_ODDS: f32 = 1e-10;

/// What happens over one class of distance. Index 0 is for a focal state, and 1 for a shared one.
#[derive(Debug, Clone, Copy, Default)]
pub struct Step {
    pub stay: [f32; 2],
    pub redraw: [f32; 2],
    /// The chance that a redraw picks a state of this kind.
    pub share: [f32; 2],
}

/// 0 for a focal state, and 1 for a shared one.
#[inline(always)]
pub fn kind(state: usize) -> usize {
    usize::from(state >= FOCAL)
}

/// Spare lanes repeat a state, with π = 0.
#[derive(Debug, Clone, Default)]
pub struct Lanes {
    pub n_states: usize,
    pub levels: [Row; MAX_VECTORS],
    columns: [[u8; LANES]; MAX_VECTORS],
    /// π, within each kind.
    pub pi: [Row; MAX_VECTORS],
    /// For each shared state, the distance to the nearest other level.
    pub nearest: Vec<f32>,
    pub steps: Vec<Step>,
    /// log₂ of a focal state's chance to stay over a unit of distance, less that of a shared state.
    pub fading: f32,
    /// −log₂e/2σ².
    pub curvature: f32,
    /// σε/(1 − ε).
    odds: f32,
}

impl Lanes {
    pub fn set(&mut self, data: &Data, prior: &Prior, params: &Params) {
        self.set_states(prior, &params.states);
        self.set_noise(params);
        self.fading = ((params.rate - prior.focal.rate) * std::f64::consts::LOG2_E) as f32;
        self.steps.clear();
        for (class, (&distance, focal)) in data.distances.iter().zip(&prior.focal.steps).enumerate()
        {
            let shared =
                if class == usize::from(START) { 1.0 } else { -(-params.rate * distance).exp_m1() };
            let share = (params.focal_share * focal.survival).max(MIN_SHARE);
            self.steps.push(Step {
                stay: [focal.redraw, shared].map(|redraw| (1.0 - redraw) as f32),
                redraw: [focal.redraw, shared].map(|redraw| redraw.max(MIN_REDRAW) as f32),
                share: [share as f32, (1.0 - share) as f32],
            });
        }
    }

    pub fn set_noise(&mut self, params: &Params) {
        self.curvature = (-0.5 * std::f64::consts::LOG2_E / params.sigma.powi(2)) as f32;
        self.odds = (params.sigma * params.outlier_rate / (1.0 - params.outlier_rate)) as f32;
    }

    /// The odds of an outlier with this density, against a probe that lies on its level.
    #[inline(always)]
    pub fn outlier_odds(&self, density: f32) -> f32 {
        if density > 0.0 { (self.odds * density).max(MIN_OUTLIER_ODDS) } else { 0.0 }
    }

    pub fn set_states(&mut self, prior: &Prior, states: &[State]) {
        self.n_states = FOCAL + states.len();
        self.levels = [[states[0].level as f32; LANES]; MAX_VECTORS];
        self.columns = [[states[0].column as u8; LANES]; MAX_VECTORS];
        self.columns[0] = [ANY as u8; LANES];
        self.pi = [[0.0; LANES]; MAX_VECTORS];
        (self.levels[0], self.pi[0]) = (prior.focal.levels, prior.focal.pi);
        let total = total_weight(states);
        for (i, state) in (FOCAL..).zip(states) {
            self.levels.as_flattened_mut()[i] = state.level as f32;
            self.columns.as_flattened_mut()[i] = state.column as u8;
            self.pi.as_flattened_mut()[i] = (state.weight / total).max(MIN_SHARE) as f32;
        }
        self.nearest.clear();
        self.nearest.resize(FOCAL, 0.0);
        for (i, state) in states.iter().enumerate() {
            let focal = self.levels[0].iter().map(|level| (level - state.level as f32).abs());
            let beside = [i.wrapping_sub(1), i + 1].map(|i| {
                states.get(i).map_or(f32::MAX, |other| (other.level - state.level).abs() as f32)
            });
            self.nearest.push(focal.chain(beside).fold(f32::MAX, |a, b| if b < a { b } else { a }));
        }
    }

    pub fn vectors(&self) -> usize {
        self.n_states.div_ceil(LANES)
    }

    #[inline(always)]
    pub fn level(&self, state: usize) -> f64 {
        f64::from(self.levels.as_flattened()[state])
    }

    #[inline(always)]
    pub fn column(&self, state: usize) -> usize {
        usize::from(self.columns.as_flattened()[state]) % COLUMNS
    }

    /// Each state's score for the alleles.
    #[inline(always)]
    pub fn gather(&self, vector: usize, scores: &Scores) -> Row {
        if vector == 0 {
            return [scores[ANY]; LANES];
        }
        self.columns[vector].map(|column| scores[usize::from(column) % COLUMNS])
    }

    #[inline(always)]
    pub fn pi(&self, state: usize) -> f32 {
        self.pi.as_flattened()[state]
    }

    /// log₂ of each state's likelihood for probes with this weight and mean, up to a common term.
    #[inline(always)]
    pub fn scores<S: Simd>(&self, simd: S, vector: usize, weight: f32, mean: f32) -> f32x16<S> {
        let error = load(simd, &self.levels[vector]) - mean;
        error * error * (weight * self.curvature)
    }
}

/// A lane with probability proportional to its weight, by a uniform number from 0 to 1.
#[inline(always)]
pub fn pick<S: Simd, const N: usize>(simd: S, weights: &[f32x16<S>; N], uniform: f32) -> usize {
    let (mut running, mut total) = (*weights, 0.0);
    for sums in &mut running {
        *sums += sums.shift_elements_right::<1>(0.0);
        *sums += sums.shift_elements_right::<2>(0.0);
        *sums += sums.shift_elements_right::<4>(0.0);
        *sums += sums.shift_elements_right::<8>(0.0);
        *sums += total;
        total = sums[LANES - 1];
    }
    // Rounding may leave the running sums out of order, so lanes without weight are ruled out.
    let (point, mut passed) = (f32x16::splat(simd, 0.999_999 * uniform * total), 0);
    for (vector, (sums, weights)) in running.iter().zip(weights).enumerate() {
        passed |= (sums.simd_gt(point) & weights.simd_gt(0.0)).to_bitmask() << (LANES * vector);
    }
    passed.trailing_zeros() as usize % 64
}
