//! The priors of the default model.

use std::ops::Range;

use super::data::Data;
use super::params::{MAX_STATES, State};
use super::spacing::Step;
use crate::error::{Result, ensure};
use crate::mcmc::log_normal_density;

/// The support of the uniform prior on `Correlation::reach`.
pub const REACH: Range<f64> = -4.0..16.0;

/// p(k + 1)/p(k). Under a flat prior, a profile of few segments collects empty states.
const K_DECAY: f64 = 0.75;
/// The default δ, given the sd of the waves. Levels packed at any of these miss the usual threshold.
fn level_gap(waves: f64) -> f64 {
    match waves {
        // Finer levels would follow the waves, and differently in each chain.
        0.075.. => 0.2,
        // A state for mild waves must lie near the baseline, or it swallows faint gains.
        0.01..0.032 => 0.06,
        _ => 0.1,
    }
}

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
    pub gap: Step,
    /// σ² ~ InvGamma(2, noise²), with σ above `min_sigma`.
    pub noise: f64,
    /// ε ~ Beta(1, outlier_odds).
    pub outlier_odds: f64,
    pub max_correlation: f64,
    /// The mean of the exponential prior on λ.
    pub rate: f64,
}

impl Prior {
    pub fn new(data: &Data, furthest: f64, waves: f64, options: &Options) -> Result<Self> {
        let k = options.k.clone().unwrap_or_else(|| {
            (0..options.k_max.unwrap_or(16)).map(|k| K_DECAY.powi(k as i32)).collect()
        });
        ensure(k.len() <= MAX_STATES && k.iter().any(|&p| p > 0.0), "k_max must be from 1 to 32")?;

        let level_gap = options.level_gap.unwrap_or(level_gap(waves));
        // Wide enough for the data, and for k_max levels in a row.
        let packed = Step::new(0.5 * level_gap * (k.len() - 1) as f64).above(0.0);
        let level_sd = options.level_sd.unwrap_or((furthest / 3.0).max(packed / 2.0).max(0.5));
        let gap = Step::new(level_gap);
        let apart = gap.log_chances(level_sd, k.len());
        ensure(
            apart.iter().all(|log| log.is_finite()),
            "k_max levels do not fit at level_gap apart; lower one of them, or raise level_sd",
        )?;
        let log_k = k.iter().zip(apart).map(|(p, apart)| p.ln() - apart);
        Ok(Self {
            log_k: [f64::NEG_INFINITY].into_iter().chain(log_k).collect(),
            level_sd,
            level_gap,
            gap,
            noise: data.noise,
            outlier_odds: options.outlier_odds.unwrap_or(200.0),
            max_correlation: options.max_correlation.unwrap_or(0.9),
            rate: options.redraws.unwrap_or(20.0) / data.total_distance.max(1.0),
        })
    }

    pub fn log_k(&self, k: usize) -> f64 {
        self.log_k.get(k).copied().unwrap_or(f64::NEG_INFINITY)
    }

    pub fn k_max(&self) -> usize {
        self.log_k.iter().rposition(|log| log.is_finite()).unwrap_or(0)
    }

    pub fn allows_k(&self, k: usize) -> bool {
        self.log_k(k).is_finite()
    }

    /// Whether a new level would keep its distance from all of `states`.
    pub fn has_room(&self, states: &[State], level: f64) -> bool {
        let taken = self.gap.below(level)..self.gap.above(level);
        !states.iter().any(|state| taken.contains(&state.level))
    }

    pub fn min_sigma(&self) -> f64 {
        0.5 * self.noise
    }

    /// The sd of ξ. Noise near the centre is tied to the common value, so that no state there
    /// can soak up outliers; in deep losses and amplifications it is nearly free.
    pub fn spread_sd(level: f64) -> f64 {
        (0.02 + 0.3 * level * level).min(2.0)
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
