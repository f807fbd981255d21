//! The Gaussian log-likelihood of a stretch of probes in a state, in vector lanes.
//!
//! The filter puts states in the lanes, and the mixture puts segments there; both use this formula.

use std::f64::consts::LOG2_E;

use fearless_simd::prelude::*;

use super::params::State;
use super::sums::Stretch;
use crate::simd::Floats;

/// A state's coefficients, in bits.
#[derive(Debug, Clone, Copy, Default)]
pub struct Terms<T> {
    pub level: T,
    /// −1/2σᵢ².
    pub curvature: T,
    /// The curvature, less that of the common σ.
    pub excess: T,
    /// What a probe with a squared residual of σ² scores here, less what it scores under σ.
    pub penalty: T,
}

impl Terms<f32> {
    #[inline(always)]
    pub fn new(state: &State, sigma: f64) -> Self {
        let (common, ratio) = (-0.5 * LOG2_E / (sigma * sigma), state.scale().powi(-2));
        Self {
            level: state.level as f32,
            curvature: (common * ratio) as f32,
            excess: (common * (ratio - 1.0)) as f32,
            penalty: (-LOG2_E * (state.log_scale() + 0.5 * (ratio - 1.0))) as f32,
        }
    }
}

/// log₂ of the likelihood, less that under the stretch's own mean and the common `variance`.
///
/// Each term is then small for any state that matters, however long the stretch.
#[inline(always)]
pub fn score<S: Simd, V: Floats<S>>(state: &Terms<V>, stretch: &Stretch<V>, variance: f32) -> V {
    let offset = state.level - stretch.mean;
    let surplus = stretch.count.mul_add(-variance, stretch.squares);
    let noise = surplus.mul_add(state.excess, stretch.count * state.penalty);
    (offset * offset).mul_add(stretch.w * state.curvature, noise)
}
