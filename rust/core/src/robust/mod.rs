//! The default model: redraw transitions, correlated noise and outliers. See `docs/model.md`.

mod blocks;
mod data;
mod filter;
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
mod update;

use blocks::{Block, Openings};
use data::{Data, START};
use filter::{Filter, Kernel};
use jumps::{Jump, Jumps};
use mixture::Mixture;
use params::{Correlation, MAX_STATES, Params, State, total_weight};
use path::Path;
pub use prior::Options;
use prior::{Prior, REACH};
use sites::Sites;
use sums::{Prefix, Sums};
use update::Totals;

use crate::chain::{Model, Pace};
use crate::draws::Draw;
use crate::error::Result;
use crate::mcmc::{Rng, accept, uniform};
use crate::observations::Observations;
use crate::simd::Level;

pub fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).map_or(default, |x| x.parse().unwrap())
}

pub struct Robust {
    data: Data,
    prior: Prior,
    sites: Sites,
    crowded: Vec<f64>,
    level: Level,
    knobs: [f64; 10],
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
    flagged: Vec<u32>,
    records: u32,
}

impl Robust {
    pub fn new(input: &Observations, options: &Options, level: Level) -> Result<Self> {
        let data = Data::new(input, options.level_mean, options.noise_sd);
        let sites = Sites::new(&data);
        let prior = Prior::new(&data, sites.furthest(), options)?;
        let knobs = [
            knob("JUMPS", 4.0),
            knob("SLOW", 16.0),
            knob("FLOOR", 0.02),
            knob("CHANGE", 8.0),
            knob("OUTLIER", 2.0),
            knob("AIMED", 4.0),
            knob("FAST", 2.0),
            knob("REOPEN", 1.0),
            knob("WAIT", 5.0),
            knob("FIRST", 0.08),
        ];
        let crowded = start::crowded_levels(&data, &prior);
        Ok(Self { data, prior, sites, crowded, level, knobs })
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
            flagged: vec![0; data.n_probes()],
            records: 0,
        }
    }

    /// Opens probes most often where the current parameters leave the path in doubt.
    fn aim_openings(&self, walker: &mut Walker) {
        // Smoothing in overlapping windows bounds the memory, and is close enough for a proposal.
        const WINDOW: usize = 1024;
        const MARGIN: usize = 64;
        let (data, n) = (&self.data, self.data.n_probes());
        let kernel = Kernel::new(data, &walker.params, &walker.params.states);
        let mut marginals = Vec::new();
        for first in (0..n).step_by(WINDOW) {
            let probes = first.saturating_sub(MARGIN)..n.min(first + WINDOW + MARGIN);
            walker.blocks.clear();
            walker
                .blocks
                .extend(probes.clone().map(|t| Block::new(data, &walker.prefix, t, t + 1, 1.0)));
            walker.blocks[0].class = START;
            marginals.resize(probes.len(), filter::Smoothed { change: 0.0, outlier: 0.0 });
            walker
                .filter
                .smooth(&kernel, &walker.blocks, |index, smoothed| marginals[index] = smoothed);
            for t in first..n.min(first + WINDOW) {
                let at = |back: usize| marginals[(t - probes.start).saturating_sub(back)];
                // A run of outliers can claim a new state only if the probe after it is open.
                let after_run = at(1).outlier * at(2).outlier;
                walker.openings.set(
                    t,
                    self.knobs[2] as f32
                        + self.knobs[3] as f32 * at(0).change
                        + self.knobs[4] as f32 * (at(0).outlier + after_run),
                );
            }
        }
        walker.blocks.clear();
    }

    fn jumps(&self, params: &Params) -> Jumps<'_> {
        let segments = self.data.n_chromosomes as f64 + params.rate * self.data.total_distance;
        Jumps { prior: &self.prior, sites: &self.sites, sigma: params.sigma, segments }
    }

    /// A new path. With `jump`, an aimed jump comes first, with the path summed out.
    fn redraw_path(&self, walker: &mut Walker, jump: bool, rng: &mut Rng) {
        let Walker { params, path, prefix, blocks, filter, proposed, .. } = walker;
        if blocks.is_empty() || walker.sweeps.is_multiple_of(self.knobs[7] as usize) {
            walker.openings.draw(self.level, &self.data, prefix, path, rng, blocks);
        }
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
        for jump in [Jump::BirthDeath, Jump::SplitCombine].into_iter().cycle().take(
            (self.data.n_probes() / (8 * walker.segments.len())).clamp(self.knobs[0] as usize, 40),
        ) {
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
        walker.blocks.clear();
        walker.path.reduce(&self.data, &walker.prefix, &mut walker.segments);
    }
}

impl Model for Robust {
    const SCALARS: &'static [&'static str] =
        &["log_likelihood", "sigma", "rate", "correlation", "outlier_rate"];
    type State = Walker;

    fn pace(&self) -> Pace {
        Pace {
            burn_in: knob("BURN", 40.0) as usize,
            sweeps: knob("SWEEPS", if self.data.n_probes() > 20000 { 72.0 } else { 120.0 })
                as usize,
            thin: knob("THIN", 1.0) as usize,
        }
    }

    fn start(&self, rng: &mut Rng) -> Walker {
        let mut walker = self.walker(start::params(&self.prior, &self.sites, &self.crowded, rng));
        // Until smoothing can do better, open large steps, and enough other probes to find the rest.
        for (t, pair) in self.data.probes.windows(2).enumerate().take(self.data.n_probes() - 1) {
            let is_step = f64::from((pair[1].y - pair[0].y).abs()) > 3.5 * self.data.noise;
            walker.openings.set(t + 1, if is_step { 1.0 } else { self.knobs[9] as f32 });
        }
        walker
    }

    fn tune(&self, walker: &mut Walker, rng: &mut Rng, done: usize, burn_in: usize) {
        if done.is_power_of_two() {
            self.update_correlation(walker, rng);
        }
        if done == burn_in / 2 {
            self.aim_openings(walker);
        }
    }

    fn retune(&self, walker: &mut Walker) {
        self.aim_openings(walker);
    }

    fn sweep(&self, walker: &mut Walker, rng: &mut Rng) {
        walker.sweeps += 1;
        let due = |period: f64| walker.sweeps.is_multiple_of(period as usize);
        let (slow, aimed, fast) = (due(self.knobs[1]), due(self.knobs[5]), due(self.knobs[6]));
        self.redraw_path(walker, aimed, rng);
        if walker.sweeps > self.knobs[8] as usize {
            self.jump_on_segments(walker, rng);
        }

        let (params, prior, totals) =
            (&mut walker.params, &self.prior, Totals::new(&walker.path, &walker.segments));
        update::levels(params, prior, &totals, rng);
        update::packed_levels(params, prior, &totals, rng);
        update::weights(params, &totals, rng);
        update::sigma(params, prior, &totals, rng);
        update::outlier_rate(params, prior, &self.data, &walker.path, rng);
        if fast {
            update::spreads(params, &totals, rng);
            update::rate(params, prior, &self.data, &walker.path, rng);
        }
        if slow {
            update::common_sigma(params, prior, rng);
            self.update_correlation(walker, rng);
        }
    }

    fn record(&self, walker: &mut Walker) -> Draw {
        let Walker { params, path, .. } = walker;
        walker.records += 1;
        path.outliers.iter().for_each(|&t| walker.flagged[t as usize] += 1);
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
        if knob("VERBOSE", 0.0) > 0.0 {
            eprintln!(
                "blocks {} segs {} outl {} of {}",
                walker.blocks.len(),
                walker.segments.len(),
                walker.path.outliers.len(),
                self.data.n_probes()
            );
        }
        Some(walker.flagged.into_iter().map(|count| count as f32 / walker.records as f32).collect())
    }
}
