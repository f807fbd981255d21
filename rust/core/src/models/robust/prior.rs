//! The priors of the default model.

use super::data::Data;
use super::focal::Focal;
use super::noise::shrunk;
use super::params::{MAX_STATES, State};
use super::shares::Columns;
use super::spacing::Spacing;
use crate::error::{Result, ensure};
use crate::mcmc::log_normal_density;

/// p(k + 1)/p(k). Under a flat prior, a profile of few segments collects empty states.
const K_DECAY: f64 = 0.75;
/// ν ~ Beta(1, `FOCAL_ODDS`), up to a limit. Beyond it, chains of focal events would follow waves.
pub const FOCAL_ODDS: f64 = 3.0;
pub const MAX_FOCAL_SHARE: f64 = 0.3;
/// The bound on λ is twice its prior mean where the waves' sd is this share of the noise's.
const FAINT_WAVES: f64 = 0.2;
/// Less excess than this, as ln of a ratio of variances, leaves σ free.
const NEGLIGIBLE_EXCESS: f64 = 0.08;
pub const MAX_CORRELATION: f64 = 0.98;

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
    /// Relative probabilities of k = 1, 2, …
    pub k: Vec<f64>,
    /// By k: ln p(k), less ln of the mean repulsion among k independent levels.
    log_k: Vec<f64>,
    pub level_sd: f64,
    pub columns: Columns,
    pub spacing: Spacing,
    /// σ² ~ InvGamma(2, noise²), with σ above `min_sigma`.
    pub noise: f64,
    pub min_sigma: f64,
    /// The sd of the noise from probe to probe, once that is known to be under `min_sigma`.
    white: Option<f64>,
    /// ε ~ Beta(1, outlier_odds).
    pub outlier_odds: f64,
    /// The mean of the exponential prior on λ, and its bound.
    pub rate: f64,
    pub max_rate: f64,
    pub focal: Focal,
}

impl Prior {
    /// `furthest` is the largest level that the data suggest.
    pub fn new(data: &Data, furthest: f64, options: &Options) -> Result<Self> {
        let columns = Columns::new(data.alleles.is_some());
        let k_max = if columns.count > 1 { MAX_STATES } else { 16 };
        let k = options.k.clone().unwrap_or_else(|| {
            (0..options.k_max.unwrap_or(k_max)).map(|k| K_DECAY.powi(k as i32)).collect()
        });
        ensure(k.len() <= MAX_STATES && k.iter().any(|&p| p > 0.0), "k_max must be from 1 to 32")?;

        let spacing = Spacing::new(options.level_gap.unwrap_or(0.05), columns);
        // Wide enough for the data, and for k_max levels in a row.
        let packed = spacing.gap * (k.len() - 1) as f64;
        let level_sd = options.level_sd.unwrap_or((furthest / 3.0).max(packed / 4.0).max(0.5));
        let apart = spacing.log_means(level_sd, k.len());
        ensure(
            apart.iter().all(|log| log.is_finite()),
            "k_max levels do not fit at level_gap apart; lower one of them, or raise level_sd",
        )?;
        let log_k = k.iter().zip(apart).map(|(p, apart)| p.ln() - apart);
        let rate = options.redraws.unwrap_or(20.0) / data.total_distance().max(1.0);
        Ok(Self {
            log_k: [f64::NEG_INFINITY].into_iter().chain(log_k).collect(),
            k,
            level_sd,
            columns,
            spacing,
            noise: data.noise,
            min_sigma: 0.5 * data.noise,
            white: None,
            outlier_odds: options.outlier_odds.unwrap_or(200.0),
            rate,
            max_rate: rate,
            focal: Focal::new(data, rate),
        })
    }

    /// Settles what depends on the waves, from what burn-in has seen: σ, the waves' sd, and the
    /// power at the finest scale of the blocks with the number of terms behind it.
    ///
    /// Waves that are finer than a block act as noise on any short event, so σ² is at least that
    /// power. And since real waves are not Gaussian, the states would take them up if redraws
    /// were cheap, so λ is bounded unless the waves are faint.
    pub fn follow_waves(&mut self, sigma: f64, waviness: f64, (power, terms): (f64, f64)) {
        let white = self.white.unwrap_or(sigma);
        let margin = 3.0 * (2.0 / terms).sqrt() + NEGLIGIBLE_EXCESS;
        let excess = shrunk((power / (white * white)).ln().max(0.0), margin);
        self.white = (excess > 0.0).then_some(white);
        self.min_sigma = self.white.map_or(0.5 * self.noise, |white| white * (0.5 * excess).exp());
        self.max_rate = self.rate * (1.0 + (FAINT_WAVES * white / waviness.max(1e-6)).powi(4));
        self.focal.set_levels(white, waviness);
    }

    /// The power of the waves that count as noise.
    pub fn finest_power(&self) -> f64 {
        self.white.map_or(0.0, |white| self.min_sigma.powi(2) - white * white)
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

    /// ln of the density of one state's level, column and weight.
    pub fn log_state(&self, state: &State) -> f64 {
        log_normal_density(state.level, self.level_sd) + self.columns.chance(state.column).ln()
            - state.weight
    }
}
