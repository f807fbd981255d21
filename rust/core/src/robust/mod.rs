//! The default model: redraw transitions, correlated noise and outliers. See `docs/model.md`.

mod blocks;
mod data;
mod filter;
pub mod given;
mod jumps;
mod mixture;
mod params;
mod path;
mod prior;
mod score;
mod sites;
mod spacing;
mod start;
mod sums;
#[cfg(test)]
mod tests;
mod tuning;
mod update;
mod windows;

use blocks::{Block, Openings};
use data::{Data, START};
use filter::{Filter, Kernel};
use jumps::{Jump, Jumps};
use mixture::Mixture;
use params::{Params, State, total_weight};
use path::Path;
pub use prior::Options;
use prior::Prior;
use sites::Sites;
use sums::{Prefix, Sums};
use update::Totals;
use windows::Windows;

use crate::data::draws::Draw;
use crate::data::observations::Observations;
use crate::error::Result;
use crate::mcmc::chain::{Model, Pace};
use crate::mcmc::{Rng, accept};
use fearless_simd::Level;

/// Sweeps between aimed jumps, between updates of the spreads and λ, and between those of φ, which
/// read every probe.
const AIM_EVERY: usize = 4;
const SPREADS_EVERY: usize = 2;
const CORRELATION_EVERY: usize = 16;
/// Jumps wait this many sweeps, while the levels settle and the segments form.
const SETTLING: usize = 5;
/// The fewest and the most jumps in a sweep. Long segments make them cheap beside the filter.
const JUMPS: (usize, usize) = (4, 40);

/// Waves with a larger sd make many faint segments, which take long to form.
const WAVES: f64 = 0.045;

pub struct Robust {
    data: Data,
    prior: Prior,
    sites: Sites,
    crowded: Vec<f64>,
    waves: f64,
    level: Level,
}

/// One chain's position, and its working memory.
pub struct Walker {
    params: Params,
    path: Path,
    sweeps: usize,
    prefix: Prefix,
    openings: Openings,
    blocks: Vec<Block>,
    filter: Filter,
    segments: Vec<Sums>,
    mixture: Mixture,
    proposed: Vec<State>,
    /// How often each probe was recorded as an outlier, and the number of records.
    flagged: Vec<f32>,
    records: f32,
}

impl Robust {
    pub fn new(input: &Observations, options: &Options, level: Level) -> Result<Self> {
        let data = Data::new(input, options.level_mean, options.noise_sd);
        let (sites, windows) = rayon::join(|| Sites::new(&data), || Windows::new(&data));
        let waves = windows.waves(data.noise);
        let prior = Prior::new(&data, sites.furthest(), waves, options)?;
        let crowded = windows.crowded_levels(prior.level_gap);
        Ok(Self { data, prior, sites, crowded, waves, level })
    }

    /// A walker at `params`, with a segment for each chromosome and every probe open.
    fn walker(&self, params: Params) -> Walker {
        let data = &self.data;
        let starts: Vec<u32> = (0..)
            .zip(&data.probes)
            .filter(|(_, probe)| probe.class == START)
            .map(|(t, _)| t)
            .collect();
        Walker {
            prefix: Prefix::new(data, &params.correlation),
            params,
            path: Path { states: vec![0; starts.len() - 1], starts, outliers: Vec::new() },
            sweeps: 0,
            openings: Openings::all(data.n_probes()),
            blocks: Vec::new(),
            filter: Filter::new(self.level),
            segments: Vec::new(),
            mixture: Mixture::new(self.level),
            proposed: Vec::new(),
            flagged: vec![0.0; data.n_probes()],
            records: 0.0,
        }
    }

    fn aim_openings(&self, walker: &mut Walker) {
        let Walker { params, prefix, filter, openings, .. } = walker;
        let kernel = Kernel::new(&self.data, params, &params.states);
        tuning::open_doubts(&self.data, prefix, &kernel, filter, openings);
    }

    fn jumps(&self, params: &Params) -> Jumps<'_> {
        let segments = self.data.n_chromosomes as f64 + params.rate * self.data.total_distance;
        Jumps { prior: &self.prior, sites: &self.sites, sigma: params.sigma, segments }
    }

    /// A new path. With `jump`, an aimed jump comes first, with the path summed out.
    fn redraw_path(&self, walker: &mut Walker, jump: bool, rng: &mut Rng) {
        let Walker { params, path, prefix, blocks, filter, proposed, .. } = walker;
        walker.openings.draw(self.level, &self.data, prefix, path, rng, blocks);
        let mut kernel = Kernel::new(&self.data, params, &params.states);
        if jump
            && let Some(ratio) =
                self.jumps(params).propose(Jump::Aimed, &params.states, proposed, rng)
        {
            let next = Kernel::new(&self.data, params, proposed);
            let likelihood =
                filter.log_likelihood(&next, blocks) - filter.log_likelihood(&kernel, blocks);
            if accept(rng, likelihood + ratio.total()) {
                std::mem::swap(&mut params.states, proposed);
                kernel = next;
            }
        }
        filter.draw(&kernel, blocks, rng, path);
        path.reduce(&self.data, prefix, &mut walker.segments);
    }

    /// Jumps with the segments' states summed out, then new states for the segments.
    fn jump_on_segments(&self, walker: &mut Walker, rng: &mut Rng) {
        let Walker { params, mixture, proposed, .. } = walker;
        mixture.load(&walker.segments, params.sigma);
        let (jumps, mut now) = (self.jumps(params), mixture.log_likelihood(&params.states));
        let count = (self.data.n_probes() / (8 * walker.segments.len())).clamp(JUMPS.0, JUMPS.1);
        for jump in [Jump::BirthDeath, Jump::SplitCombine].into_iter().cycle().take(count) {
            let Some(ratio) = jumps.propose(jump, &params.states, proposed, rng) else { continue };
            let next = mixture.log_likelihood(proposed);
            if accept(rng, next - now + ratio.total()) {
                std::mem::swap(&mut params.states, proposed);
                now = next;
            }
        }
        mixture.relabel(&params.states, rng, &mut walker.path.states);
    }

    fn update_correlation(&self, walker: &mut Walker, rng: &mut Rng) {
        update::correlation(&mut walker.params, &self.prior, &self.data, &walker.path, rng);
        walker.prefix.rebuild(&self.data, &walker.params.correlation);

        walker.path.reduce(&self.data, &walker.prefix, &mut walker.segments);
    }
}

impl Model for Robust {
    const SCALARS: &'static [&'static str] =
        &["log_likelihood", "sigma", "rate", "correlation", "outlier_rate"];
    type State = Walker;

    fn pace(&self) -> Pace {
        // In dense data a smaller share of the probes is in doubt, unless the path follows waves.
        let (burn_in, sweeps) = match self.data.n_probes() {
            _ if self.waves > WAVES => (110, 130),
            0..=20_000 => (40, 120),
            _ => (40, 72),
        };
        Pace { burn_in, sweeps, thin: 1, max_work: 200_000_000 }
    }

    fn start(&self, rng: &mut Rng) -> Walker {
        let mut walker = self.walker(start::params(&self.prior, &self.sites, &self.crowded, rng));
        tuning::open_steps(&self.data, &mut walker.openings);
        walker
    }

    fn tune(&self, walker: &mut Walker, rng: &mut Rng, done: usize, burn_in: usize) {
        if matches!(done, 2 | 6) {
            self.update_correlation(walker, rng);
        }
        if done == burn_in / 2 {
            self.aim_openings(walker);
        }
    }

    fn pause(&self, walker: &mut Walker) {
        walker.prefix.release();
        (walker.blocks, walker.filter) = (Vec::new(), Filter::new(self.level));
    }

    fn resume(&self, walker: &mut Walker) {
        walker.prefix.rebuild(&self.data, &walker.params.correlation);
        // The driver drops early draws. Counts cannot be taken back one by one, so they fade.
        walker.flagged.iter_mut().chain([&mut walker.records]).for_each(|count| *count *= 0.5);
        self.aim_openings(walker);
    }

    fn sweep(&self, walker: &mut Walker, rng: &mut Rng) {
        walker.sweeps += 1;
        let sweeps = walker.sweeps;
        self.redraw_path(walker, sweeps.is_multiple_of(AIM_EVERY), rng);
        if sweeps > SETTLING {
            self.jump_on_segments(walker, rng);
        }

        let (params, prior, totals) =
            (&mut walker.params, &self.prior, Totals::new(&walker.path, &walker.segments));
        update::levels(params, prior, &totals, rng);
        update::packed_levels(params, prior, &totals, rng);
        update::weights(params, &totals, rng);
        update::sigma(params, prior, &totals, rng);
        update::outlier_rate(params, prior, &self.data, &walker.path, rng);
        if sweeps.is_multiple_of(SPREADS_EVERY) {
            update::spreads(params, &totals, rng);
            update::rate(params, prior, &self.data, &walker.path, rng);
        }
        if sweeps.is_multiple_of(CORRELATION_EVERY) {
            update::common_sigma(params, prior, rng);
            self.update_correlation(walker, rng);
        }
    }

    fn record(&self, walker: &mut Walker) -> Draw {
        let Walker { params, path, .. } = walker;
        walker.records += 1.0;
        path.outliers.iter().for_each(|&t| walker.flagged[t as usize] += 1.0);
        let (data, totals) = (&self.data, Totals::new(path, &walker.segments));
        let (mut log_likelihood, mut log_scale) = (path.log_constant(data, &walker.prefix), 0.0);
        for (state, sums) in params.states.iter().zip(&totals.sums) {
            log_likelihood += update::log_likelihood(state, sums, params.sigma);
            log_scale += state.log_scale() * sums.count / data.n_observed().max(1.0);
        }
        let total = total_weight(&params.states);
        Draw {
            levels: params.states.iter().map(|state| data.centre + state.level).collect(),
            sds: params.states.iter().map(|state| params.sigma * state.scale()).collect(),
            transition: params.states.iter().map(|state| state.weight / total).collect(),
            scalars: vec![
                log_likelihood,
                params.sigma * log_scale.exp(),
                params.rate / data.unit,
                params.correlation.at()(1.0),
                params.outlier_rate,
            ],
            runs: path.runs(data),
        }
    }

    fn outliers(&self, walker: Walker) -> Option<Vec<f32>> {
        Some(walker.flagged.into_iter().map(|count| count / walker.records).collect())
    }
}
