//! The priors of the default model.

use std::ops::Range;

use super::data::Data;
use super::params::{MAX_STATES, State};
use crate::error::{Result, ensure};
use crate::mcmc::log_normal_density;

/// The support of the uniform prior on `Correlation::reach`.
pub const REACH: Range<f64> = -4.0..16.0;

/// Priors that the user sets. The rest have defaults, or come from the data.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub k_max: Option<usize>,
    /// Relative probabilities of k = 1, 2, …
    pub k: Option<Vec<f64>>,
    pub level_mean: Option<f64>,
    pub level_sd: Option<f64>,
    pub level_gap: Option<f64>,
    pub noise_sd: Option<f64>,
    pub outlier_odds: Option<f64>,
    pub max_correlation: Option<f64>,
    pub redraws: Option<f64>,
}

#[derive(Debug, Clone)]
pub struct Prior {
    /// By k: ln p(k), less ln of the chance that k independent levels keep their distance.
    log_k: Vec<f64>,
    pub level_sd: f64,
    /// δ, the least distance between levels.
    pub level_gap: f64,
    /// σ² ~ InvGamma(2, noise²), with σ above `min_sigma`.
    pub noise: f64,
    /// ε ~ Beta(1, outlier_odds).
    pub outlier_odds: f64,
    pub max_correlation: f64,
    /// The mean of the exponential prior on λ.
    pub rate: f64,
}

impl Prior {
    pub fn new(data: &Data, level_range: f64, options: &Options) -> Result<Self> {
        let k = options.k.clone().unwrap_or_else(|| {
            (0..options.k_max.unwrap_or(16))
                .map(|k| super::knob("KDECAY", 1.0).powi(k as i32))
                .collect()
        });
        ensure(k.len() <= MAX_STATES && k.iter().any(|&p| p > 0.0), "k_max must be from 1 to 32")?;
        let level_sd = options.level_sd.unwrap_or(level_range.max(1.0));
        let level_gap = options.level_gap.unwrap_or(super::knob("GAP", 0.05));
        ensure(
            level_gap * k.len() as f64 <= 5.0 * level_sd,
            "k_max levels do not fit in level_sd at level_gap apart; lower k_max or level_gap",
        )?;
        let apart = log_chance_apart(level_gap / level_sd, k.len());
        let log_k = k.iter().zip(apart).map(|(p, apart)| p.ln() - apart);
        Ok(Self {
            log_k: [f64::NEG_INFINITY].into_iter().chain(log_k).collect(),
            level_sd,
            level_gap,
            noise: data.noise,
            outlier_odds: options.outlier_odds.unwrap_or(super::knob("ODDS", 200.0)),
            max_correlation: options.max_correlation.unwrap_or(0.9),
            rate: options.redraws.unwrap_or(super::knob("REDRAWS", 20.0))
                / data.total_distance.max(1.0),
        })
    }

    pub fn log_k(&self, k: usize) -> f64 {
        self.log_k.get(k).copied().unwrap_or(f64::NEG_INFINITY)
    }

    pub fn allows_k(&self, k: usize) -> bool {
        self.log_k(k).is_finite()
    }

    pub fn min_sigma(&self) -> f64 {
        0.5 * self.noise
    }

    /// Whether levels in order keep their distance.
    pub fn is_spaced(&self, states: &[State]) -> bool {
        states.is_sorted_by(|a, b| b.level - a.level >= self.level_gap)
    }

    /// The sd of ξ. Noise near the centre is tied to the common value, so that no state there
    /// can soak up outliers; in deep losses and amplifications it is nearly free.
    pub fn spread_sd(level: f64) -> f64 {
        (0.06 + 0.3 * level * level).min(2.0)
    }

    pub fn log_spread(spread: f64, level: f64) -> f64 {
        log_normal_density(spread, Self::spread_sd(level))
    }

    /// ln of the density of one state's level, weight and spread.
    pub fn log_state(&self, state: &State) -> f64 {
        log_normal_density(state.level, self.level_sd) - state.weight
            + Self::log_spread(state.spread(), state.level)
    }
}

/// For k = 1..=k_max, ln of the chance that k standard normal draws all lie `gap` apart.
///
/// The integral over ordered levels is a recursion, done on a grid. Dividing by the same integral
/// without a gap cancels most of the grid's error.
fn log_chance_apart(gap: f64, k_max: usize) -> Vec<f64> {
    const POINTS: usize = 400;
    const STEP: f64 = 10.0 / POINTS as f64;
    let density: Vec<f64> =
        (0..POINTS).map(|i| (-0.5 * (i as f64 * STEP - 5.0).powi(2)).exp()).collect();
    let ordered = |gap: f64| {
        let (whole, part) = ((gap / STEP) as usize, (gap / STEP).fract());
        let (mut below, density) = (vec![1.0; POINTS], &density);
        (0..k_max).map(move |k| {
            let at =
                |i: usize, back: usize| i.checked_sub(back).map_or(f64::from(k == 0), |i| below[i]);
            let terms = (0..POINTS)
                .map(|i| density[i] * ((1.0 - part) * at(i, whole) + part * at(i, whole + 1)));
            let trapezoid = |sum: &mut f64, term: f64| {
                *sum += term;
                Some(*sum - 0.5 * term)
            };
            below = terms.scan(0.0, trapezoid).collect();
            below[POINTS - 1].ln()
        })
    };
    ordered(gap).zip(ordered(0.0)).map(|(with, without)| with - without).collect()
}
