//! The priors of the paper and of the R package.

use super::params::Params;
use crate::data::observations::Observations;
use crate::data::scale::median;
use crate::mcmc::{Rng, exponential, log_normal_density, normal, uniform};

/// What the user chose; the rest comes from the data.
#[derive(Debug, Clone)]
pub struct Options {
    /// The variance prior of the R package in place of the paper's.
    pub cran: bool,
    pub equal_variance: bool,
    /// Relative probabilities of 1, 2, … states.
    pub k: Vec<f64>,
    pub level_mean: Option<f64>,
    pub level_sd: Option<f64>,
    pub max_variance: Option<f64>,
    /// Values at these limits stand for absurd ones, and play no part in the prior of variances.
    pub limits: (f64, f64),
}

/// The prior of a variance, normalised over its support.
#[derive(Debug, Clone, Copy)]
pub enum Variance {
    /// σ² ~ InvGamma(2, `scale`), at most `cap`.
    InverseGamma { scale: f64, cap: f64 },
    /// σ ~ U(`low`, `high`). With `low` at 0, tied values would make the posterior improper.
    UniformSd { low: f64, high: f64 },
}

impl Variance {
    pub fn log_density(&self, variance: f64) -> f64 {
        match *self {
            Self::InverseGamma { scale, cap } if variance > 0.0 && variance <= cap => {
                let log_mass = (scale / cap).ln_1p() - scale / cap;
                (scale * scale / variance.powi(3)).ln() - scale / variance - log_mass
            }
            Self::UniformSd { low, high } if (low..=high).contains(&variance.sqrt()) => {
                -(2.0 * variance.sqrt() * (high - low)).ln()
            }
            _ => f64::NEG_INFINITY,
        }
    }

    pub fn draw(&self, rng: &mut Rng) -> f64 {
        match *self {
            Self::InverseGamma { scale, cap } => {
                // Above a bound b, Gamma(2) is b plus a mixture of Gamma(1) and Gamma(2), as b : 1.
                let bound = scale / cap;
                let second =
                    if uniform(rng) * (bound + 1.0) < 1.0 { exponential(rng) } else { 0.0 };
                cap.min(scale / (bound + exponential(rng) + second))
            }
            Self::UniformSd { low, high } => (low + (high - low) * uniform(rng)).powi(2),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Prior {
    pub k: Vec<f64>,
    pub mean: f64,
    pub sd: f64,
    pub variance: Variance,
    pub equal_variance: bool,
    /// The sd of the values, which sizes proposals.
    pub spread: f64,
}

impl Prior {
    pub fn new(data: &Observations, options: &Options) -> Self {
        let observed = (0..data.len()).filter(|&t| data.is_observed(t));
        let mut values: Vec<f64> = observed.map(|t| data.values[t]).collect();
        let range_of = |values: &[f64]| {
            let extreme =
                |pick: fn(f64, f64) -> f64| values.iter().copied().reduce(pick).unwrap_or(0.0);
            extreme(f64::max) - extreme(f64::min)
        };
        let (centre, whole_range) = (median(&mut values), range_of(&values));
        values.retain(|&y| options.limits.0 < y && y < options.limits.1);
        let (n, mut range) = (values.len() as f64, range_of(&values));
        let mean = values.iter().sum::<f64>() / n;
        let mut variance = values.iter().map(|y| (y - mean).powi(2)).sum::<f64>() / (n - 1.0);
        if range < 1e-6 {
            // Constant values give no scale, so they get one that is usual for log2 ratios.
            (range, variance) = (0.5, 0.01);
        }
        let cap =
            options.max_variance.unwrap_or(if options.cran { range * range } else { variance });
        Self {
            k: options.k.clone(),
            mean: options.level_mean.unwrap_or(centre),
            sd: options.level_sd.unwrap_or(range.max(whole_range)),
            variance: if options.cran {
                Variance::UniformSd { low: 1e-4 * range.min(cap.sqrt()), high: cap.sqrt() }
            } else {
                Variance::InverseGamma { scale: range * range / 50.0, cap }
            },
            equal_variance: options.equal_variance,
            spread: variance.sqrt(),
        }
    }

    /// The relative probability of k states.
    pub fn weight(&self, k: usize) -> f64 {
        self.k.get(k.wrapping_sub(1)).copied().unwrap_or(0.0)
    }

    /// How many of k states' variances are free.
    pub fn variances(&self, k: usize) -> usize {
        if self.equal_variance { 1 } else { k }
    }

    /// ln p(θ | k), over states in order of mean: k! times the product of the priors.
    pub fn log_density_given_k(&self, params: &Params) -> f64 {
        if !params.means.is_sorted() || params.beta.iter().any(|&beta| beta < 0.0) {
            return f64::NEG_INFINITY;
        }
        let orders: f64 = (1..=params.k()).map(|i| i as f64).product();
        let means = params.means.iter().map(|mean| log_normal_density(mean - self.mean, self.sd));
        let free = &params.variances[..self.variances(params.k())];
        let variances = free.iter().map(|&variance| self.variance.log_density(variance));
        orders.ln() + means.chain(variances).sum::<f64>() - params.beta.iter().sum::<f64>()
    }

    /// ln p(k, θ), up to a constant.
    pub fn log_density(&self, params: &Params) -> f64 {
        self.weight(params.k()).ln() + self.log_density_given_k(params)
    }

    /// A draw of θ given k.
    pub fn draw(&self, k: usize, rng: &mut Rng) -> Params {
        let (mean, variance) = (self.mean + self.sd * normal(rng), self.variance.draw(rng));
        let first = Params { means: vec![mean], variances: vec![variance], beta: vec![0.0] };
        (1..k).fold(first, |params, _| self.add_state(&params, rng))
    }

    /// `params` with one more state, drawn from the prior.
    pub fn add_state(&self, params: &Params, rng: &mut Rng) -> Params {
        let mean = self.mean + self.sd * normal(rng);
        let variance =
            if self.equal_variance { params.variances[0] } else { self.variance.draw(rng) };
        params.with(mean, variance, || exponential(rng))
    }
}
