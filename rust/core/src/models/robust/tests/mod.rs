//! Checks that the sampler has the posterior of `docs/model.md` as its target.
//!
//! `twin` states the model a second time, slowly, and `simulate` draws from it. Tolerances are in
//! Monte Carlo standard errors.

mod invariance;
mod marginal;
mod noise;
mod odd_data;
mod paths;
mod simulate;
mod twin;

use super::data::Data;
use super::noise::Loci;
use super::openings::Chances;
use super::prior::Prior;
use super::start::Window;
use super::tuning::Tuning;
use super::waves::Waves;
use super::{Options, Robust};
use crate::alleles::sites::Sites;
use crate::data::observations::Observations;
use crate::simd::Isa;

/// An error of more standard errors than this fails a test.
const TOLERANCE: f64 = 4.5;
/// A fault that is put in on purpose must show by this many.
const CAUGHT: f64 = 7.0;
const NOISE: f64 = 0.2;
const OUTLIER_SCALE: f64 = 0.5;
const DEPTH: usize = 12;
const BIAS: f64 = 0.8;

/// Observations that own their arrays.
#[derive(Clone)]
struct Input {
    values: Vec<f64>,
    weights: Vec<f64>,
    gaps: Vec<f64>,
    offsets: Vec<u32>,
    /// The probes that have a site, and the alt allele's share of its `DEPTH` reads.
    site_probes: Vec<u32>,
    shares: Vec<f32>,
}

impl Input {
    /// Two chromosomes with uneven weights and gaps. The median gap is 1, and no two gaps share a
    /// class, so classing changes nothing.
    fn new(values: &[f64]) -> Self {
        let n = values.len();
        let cycle = |pattern: &[f64]| pattern.iter().copied().cycle().take(n).collect();
        Self {
            values: values.to_vec(),
            weights: cycle(&[1.5, 0.5, 1.0, 1.0]),
            gaps: cycle(&[1.0, 1.0, 0.25, 6.0, 1.0, 1.0, 1.0]),
            offsets: vec![0, (2 * n / 3) as u32, n as u32],
            site_probes: Vec::new(),
            shares: Vec::new(),
        }
    }

    /// Probes get 1, 0, 2 and 0 sites in turn.
    fn with_sites(mut self, alleles: bool) -> Self {
        let probes = (0..self.values.len() as u32).filter(|_| alleles);
        self.site_probes = probes.flat_map(|t| vec![t; [1, 0, 2, 0][t as usize % 4]]).collect();
        let reads = [6, 5, 1, 12, 10, 7, 0].into_iter().cycle().take(self.site_probes.len());
        self.shares = reads.map(|reads| reads as f32 / DEPTH as f32).collect();
        self
    }

    fn view(&self) -> Observations<'_> {
        let count = self.shares.len();
        Observations {
            sites: (count > 0).then(|| Sites {
                probes: &self.site_probes,
                shares: &self.shares,
                precisions: &[DEPTH as f32; 32][..count],
                others: &[1e-10; 32][..count],
                bias: BIAS,
            }),
            values: &self.values,
            weights: Some(&self.weights),
            gaps: &self.gaps,
            offsets: &self.offsets,
            autosomal: &[true, true],
        }
    }

    /// A model that takes the values and weights as they are, and nothing else from them. Its
    /// blocks have about this `width`, and its probes open with uneven chances.
    fn plain_model(&self, options: &Options, width: f64, isa: Isa) -> Robust {
        let observed = || (0..self.values.len()).filter(|&t| self.values[t].is_finite());
        let loci = Loci {
            probes: observed().map(|t| t as u32).collect(),
            values: observed().map(|t| self.values[t] as f32).collect(),
            weights: observed().map(|t| self.weights[t] as f32).collect(),
            outlier_scales: observed().map(|_| OUTLIER_SCALE as f32).collect(),
            noise: NOISE,
            ..Loci::default()
        };
        let data = Data::new(&self.view(), &loci, isa);
        let chances = Chances::new((0..self.values.len()).map(|t| [0, 150, 40][t % 3]).collect());
        let tuning = Tuning {
            thorough: true,
            filter: chances.clone(),
            filter_floor: 0.2,
            outliers: chances.clone(),
            outlier_floor: 0.3,
            repaint: chances,
        };
        let mut prior = Prior::new(&data, 0.0, options).unwrap();
        prior.max_rate *= 2.0;
        let waves = Waves::new(&data, width);
        Robust {
            data,
            prior,
            waves,
            tuning,
            windows: [-0.5, 0.0, 0.5].map(|mean| Window { mean, probes: 0..4 }).to_vec(),
            max_correlation: 0.0,
            isa,
        }
    }
}

/// Priors that take nothing from the data, with common outliers and levels that often collide.
fn fixed_priors() -> Options {
    Options {
        k: Some(vec![0.2, 0.3, 0.3, 0.2]),
        level_sd: Some(0.4),
        level_gap: Some(0.1),
        outlier_odds: Some(12.0),
        redraws: Some(5.0),
        ..Options::default()
    }
}

/// The mean of independent values, and its standard error.
#[derive(Debug, Clone, Copy, Default)]
struct Mean {
    count: f64,
    sum: f64,
    squares: f64,
}

impl Mean {
    fn add(&mut self, value: f64) {
        self.count += 1.0;
        self.sum += value;
        self.squares += value * value;
    }

    /// For the correlated values of a chain, from the means of 50 batches.
    fn of_chain(trace: &[f64]) -> Self {
        let mut mean = Self::default();
        for batch in trace.chunks_exact(trace.len() / 50) {
            mean.add(batch.iter().sum::<f64>() / batch.len() as f64);
        }
        mean
    }

    fn value(&self) -> f64 {
        self.sum / self.count
    }

    fn error(&self) -> f64 {
        ((self.squares / self.count - self.value().powi(2)).max(0.0) / (self.count - 1.0)).sqrt()
    }

    /// How many standard errors it is from `expected`, beyond rounding.
    fn z(&self, expected: f64) -> f64 {
        let z = (self.value() - expected).abs() / (self.error() + 1e-9);
        assert!(z.is_finite());
        z
    }
}

/// The name that goes with the largest number, and that number.
fn worst<T>(scores: impl IntoIterator<Item = (T, f64)>) -> (T, f64) {
    scores.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap()
}
