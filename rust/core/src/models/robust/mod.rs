//! The default model: shared states, focal events, waves and outliers. See `docs/model.md`.
//!
//! [`sweep`] lists the moves. [`noise`] and [`data`] come before them, and [`record`] after.

mod data;
mod filter;
mod focal;
mod jumps;
mod lanes;
mod marginal;
mod mixture;
mod noise;
mod openings;
mod params;
mod path;
mod prior;
mod record;
mod regroup;
mod repaint;
mod residuals;
mod segments;
mod shares;
mod spacing;
mod start;
mod sweep;
#[cfg(test)]
mod tests;
mod tuning;
mod update;
mod waves;

use data::Data;
use marginal::Marginal;
use noise::{Fixed, Loci};
use params::Params;
pub use prior::Options;
use prior::{MAX_CORRELATION, Prior};
pub use sweep::Walker;
use tuning::Tuning;
use waves::{Course, Grid, Smoother, Waves};

use crate::data::draws::Draw;
use crate::data::observations::Observations;
use crate::error::Result;
use crate::mcmc::Rng;
use crate::mcmc::chain::{Model, Pace, Priors, Tracks};
use crate::simd::Isa;

pub struct Robust {
    data: Data,
    prior: Prior,
    waves: Waves,
    tuning: Tuning,
    /// Where chains put their first states.
    windows: Vec<start::Window>,
    max_correlation: f64,
    isa: Isa,
}

impl Robust {
    pub fn new(input: &Observations, options: &Options, isa: Isa) -> Result<Self> {
        let max_correlation = options.max_correlation.unwrap_or(MAX_CORRELATION);
        let fixed = Fixed { centre: options.level_mean, noise: options.noise_sd, max_correlation };
        let data = Data::new(input, &Loci::new(input, &fixed), isa);
        let (waves, tuning) =
            rayon::join(|| Waves::new(&data, waves::block_width(&data)), || Tuning::first(&data));
        let windows = start::windows(&data);
        let furthest = windows.iter().fold(0.0, |furthest, window| window.mean.abs().max(furthest));
        let prior = Prior::new(&data, furthest, options)?;
        Ok(Self { data, prior, waves, tuning, windows, max_correlation, isa })
    }

    /// What the moves that are given the waves read.
    fn given<'a>(&'a self, wave: &'a Course) -> (&'a Data, &'a Grid, &'a Course) {
        (&self.data, &self.waves.grid, wave)
    }

    fn marginal<'a>(&'a self, smoother: &'a Smoother) -> Marginal<'a> {
        Marginal { data: &self.data, grid: &self.waves.grid, smoother }
    }

    /// The sd of the waves' mean over a block and a further `span` of weight. At 0, it is s.
    fn waviness(&self, params: &Params, span: f64) -> f64 {
        (self.waves.spectrum.variance(&params.amplitudes, span)
            + self.prior.finest_power() / (self.waves.width + span))
            .sqrt()
    }
}

impl Model for Robust {
    const SCALARS: &'static [&'static str] = record::SCALARS;
    const ADAPT_AT: &'static [f64] = &[0.21, 0.6];
    type State = Walker;

    fn pace(&self) -> Pace {
        Pace { burn_in: 24, sweeps: 64, thin: 1, max_work: 50_000_000 }
    }

    fn priors(&self) -> Priors {
        let Self { data, prior, .. } = self;
        let distance = data.total_distance().max(1.0);
        let numbers = vec![
            ("level_mean", data.centre),
            ("level_sd", prior.level_sd),
            ("level_gap", prior.spacing.gap),
            ("noise_sd", prior.noise),
            ("min_sigma", prior.min_sigma),
            ("outlier_odds", prior.outlier_odds),
            ("max_correlation", self.max_correlation),
            ("redraws", prior.rate * distance),
            ("max_redraws", prior.max_rate * distance),
            ("block_weight", self.waves.width),
        ];
        Priors { k: prior.k.clone(), numbers }
    }

    fn start(&self, rng: &mut Rng) -> Walker {
        Walker::new(self, start::params(&self.data, &self.prior, &self.waves, &self.windows, rng))
    }

    fn adapt(&mut self, walkers: &mut [&mut Walker], burning: bool) {
        if burning {
            let mean = |of: &dyn Fn(&Walker) -> f64| {
                walkers.iter().map(|walker| of(walker)).sum::<f64>() / walkers.len() as f64
            };
            let finest = (
                mean(&|walker| self.waves.finest(&walker.space).0),
                self.waves.finest(&walkers[0].space).1,
            );
            let (sigma, variance) =
                (mean(&|walker| walker.params.sigma), mean(&|walker| walker.wave_variance));
            self.prior.follow_waves(sigma, variance.sqrt(), finest);
        }
        for Walker { params, lanes, totals, .. } in walkers.iter_mut().map(|walker| &mut **walker) {
            params.rate = params.rate.min(self.prior.max_rate);
            params.sigma = params.sigma.max(self.prior.min_sigma);
            lanes.set(&self.data, &self.prior, params);
            if !burning {
                totals.fade();
            }
        }
        self.tuning =
            Tuning::new(self, &walkers.iter().map(|walker| &**walker).collect::<Vec<_>>());
    }

    fn sweep(&self, walker: &mut Walker, rng: &mut Rng) {
        walker.sweep(self, rng);
    }

    fn record(&self, walker: &mut Walker, rng: &mut Rng) -> Draw {
        record::draw(self, walker, rng)
    }

    fn tracks(&self, walkers: Vec<Walker>) -> Option<Tracks> {
        Some(record::tracks(self, walkers))
    }
}
