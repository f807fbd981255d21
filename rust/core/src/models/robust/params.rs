//! The parameters of the default model.

/// The most shared states that a model may have.
pub const MAX_STATES: usize = 32;
/// The number of focal states. On a path they are numbered first, and the shared states after them.
pub const FOCAL: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct State {
    /// μ, less the centre of the data.
    pub level: f64,
    /// That of its allele share; 0 without alleles.
    pub column: usize,
    /// w: a redraw among the shared states picks this one with probability w/Σw.
    pub weight: f64,
}

#[derive(Debug, Clone)]
pub struct Params {
    /// In order of level.
    pub states: Vec<State>,
    /// σ, the sd of the noise at weight 1.
    pub sigma: f64,
    /// ε.
    pub outlier_rate: f64,
    /// λ, in redraws per median gap.
    pub rate: f64,
    /// ν, the share of redraws that start a focal event.
    pub focal_share: f64,
    /// The sd of each component of the waves.
    pub amplitudes: Vec<f64>,
}

pub fn total_weight(states: &[State]) -> f64 {
    states.iter().map(|state| state.weight).sum()
}
