//! Checks that the sampler has the posterior of `docs/model.md` as its target.
//!
//! `twin` states the model a second time, slowly. Tolerances are in Monte Carlo standard errors.

mod invariance;
mod kernels;
mod odd_data;
mod paths;
mod posterior;
mod simulate;
mod twin;

use super::data::Data;
use super::params::{Correlation, Params, State};
use super::{Options, Robust};
use crate::data::observations::Observations;
use fearless_simd::Level;

/// An error of more standard errors than this fails a test.
const TOLERANCE: f64 = 4.5;
/// A fault that is put in on purpose must show by this many.
const CAUGHT: f64 = 7.0;
const NOISE: f64 = 0.2;

/// Observations that own their arrays.
#[derive(Clone)]
struct Input {
    values: Vec<f64>,
    weights: Vec<f64>,
    gaps: Vec<f64>,
    offsets: Vec<u32>,
}

impl Input {
    /// Two chromosomes with uneven weights and gaps. The median gap is 1, and no two gaps share a
    /// class, so classing changes nothing.
    fn new(values: &[f64]) -> Self {
        let n = values.len();
        let cycle = |pattern: &[f64]| pattern.iter().copied().cycle().take(n).collect();
        Self {
            values: values.to_vec(),
            weights: cycle(&[1.0, 2.0, 0.5, 1.0, 1.5]),
            gaps: cycle(&[1.0, 1.0, 0.25, 6.0, 1.0, 1.0, 1.0]),
            offsets: vec![0, (2 * n / 3) as u32, n as u32],
        }
    }

    fn missing(n: usize) -> Self {
        Self::new(&vec![f64::NAN; n])
    }

    fn view(&self) -> Observations<'_> {
        Observations {
            values: &self.values,
            weights: Some(&self.weights),
            gaps: &self.gaps,
            offsets: &self.offsets,
            autosomal: &[true, true],
        }
    }

    fn data(&self) -> Data {
        Data::new(&self.view(), Some(0.0), Some(NOISE))
    }

    fn model(&self, options: &Options) -> Robust {
        Robust::new(&self.view(), options, Level::new()).unwrap()
    }
}

/// Priors that take nothing from the data, with common outliers and levels that often collide.
fn fixed_priors() -> Options {
    Options {
        k: Some(vec![0.2, 0.3, 0.3, 0.2]),
        level_mean: Some(0.0),
        level_sd: Some(0.7),
        level_gap: Some(0.2),
        noise_sd: Some(NOISE),
        outlier_odds: Some(12.0),
        max_correlation: Some(0.8),
        redraws: Some(4.0),
        ..Options::default()
    }
}

/// Parameters with states at these levels, all of different weights and spreads.
fn params_at(levels: &[f64]) -> Params {
    let state = |(i, &level): (usize, &f64)| {
        State::new(level, 0.4 + (i % 5) as f64, 0.5 * (2.0 * i as f64 + 1.0).sin())
    };
    Params {
        states: levels.iter().enumerate().map(state).collect(),
        sigma: NOISE,
        outlier_rate: 0.1,
        rate: 0.2,
        correlation: Correlation { peak: 0.7, reach: 1.0 },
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
