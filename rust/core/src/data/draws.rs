//! What the chains retain: parameters, and paths as runs. Nothing has size probes × draws.

use std::ops::Range;

use crate::error::{Result, ensure};

/// A stretch of probes in one state, up to but not including probe `end`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Run {
    pub end: u32,
    pub state: u32,
}

/// One retained state of one chain. States are in order of increasing level.
#[derive(Debug, Clone, Default)]
pub struct Draw {
    pub levels: Vec<f64>,
    pub sds: Vec<f64>,
    /// Each state's lesser allele share, if alleles were fitted.
    pub shares: Vec<f64>,
    /// The model's transition parameters: π (k numbers) or β (k × k, by rows).
    pub transition: Vec<f64>,
    /// One value for each of the model's `SCALARS`.
    pub scalars: Vec<f64>,
    /// The path. A run ends where the state changes and where a chromosome ends, and nowhere else.
    pub runs: Vec<Run>,
    /// Each run's own level, if it is not simply that of its state.
    pub run_levels: Vec<f32>,
    /// For each such run, the level that its probes alone give, and then the standard error.
    pub run_estimates: Vec<[f32; 2]>,
    /// The least shift that this draw's noise allows to be called, if the model tells.
    pub threshold: Option<f64>,
}

/// The draws of all chains, chain after chain, as flat arrays.
///
/// A *part* is a stretch of genome with parameters of its own: the whole genome, or a chromosome.
/// Every state of every draw and part has one row in the state table (`levels`, `sds`), and runs
/// point into that table.
#[derive(Debug, Clone, Default)]
pub struct Draws {
    /// Where each draw's runs begin, then their number.
    pub run_offsets: Vec<u64>,
    pub run_ends: Vec<u32>,
    pub run_states: Vec<u32>,
    pub run_levels: Vec<f32>,
    pub run_means: Vec<f32>,
    pub run_errors: Vec<f32>,
    /// Where the states of each draw and part begin (part varies fastest), then their number.
    pub state_offsets: Vec<u32>,
    pub levels: Vec<f64>,
    pub sds: Vec<f64>,
    pub shares: Vec<f64>,
    pub transition: Vec<f64>,
    /// By draw, part and name.
    pub scalars: Vec<f64>,
    /// By draw and part.
    pub thresholds: Vec<f64>,
}

impl Draws {
    /// Joins draws; each item of `draws` gives one draw of every part, in genome order.
    pub fn gather<D: std::borrow::Borrow<Draw>>(
        draws: impl IntoIterator<Item = impl IntoIterator<Item = D>>,
    ) -> Self {
        let mut all = Self { run_offsets: vec![0], state_offsets: vec![0], ..Self::default() };
        for parts in draws {
            let mut first_probe = 0;
            for part in parts {
                let (part, first_state) = (part.borrow(), all.levels.len() as u32);
                all.run_ends.extend(part.runs.iter().map(|run| first_probe + run.end));
                all.run_states.extend(part.runs.iter().map(|run| first_state + run.state));
                first_probe += part.runs.last().map_or(0, |run| run.end);
                all.run_levels.extend(&part.run_levels);
                all.run_means.extend(part.run_estimates.iter().map(|[mean, _]| mean));
                all.run_errors.extend(part.run_estimates.iter().map(|[_, error]| error));
                all.thresholds.extend(part.threshold);
                all.levels.extend(&part.levels);
                all.sds.extend(&part.sds);
                all.shares.extend(&part.shares);
                all.transition.extend(&part.transition);
                all.scalars.extend(&part.scalars);
                all.state_offsets.push(all.levels.len() as u32);
            }
            all.run_offsets.push(all.run_ends.len() as u64);
        }
        all
    }

    pub fn paths(&self) -> Paths<'_> {
        Paths { offsets: &self.run_offsets, ends: &self.run_ends, states: &self.run_states }
    }

    pub fn states(&self) -> States<'_> {
        States {
            offsets: &self.state_offsets,
            levels: &self.levels,
            sds: &self.sds,
            run_levels: &self.run_levels,
            thresholds: &self.thresholds,
        }
    }

    /// Where each run's level and labels stand: in its state's row, or in its own after all states.
    pub fn run_rows(&self) -> Vec<u32> {
        let own = (self.levels.len() as u32..).take(self.run_levels.len());
        if self.run_levels.is_empty() { self.run_states.clone() } else { own.collect() }
    }
}

/// A view of the state table of [`Draws`].
#[derive(Debug, Clone, Copy)]
pub struct States<'a> {
    pub offsets: &'a [u32],
    pub levels: &'a [f64],
    pub sds: &'a [f64],
    /// These two are empty if the model has none.
    pub run_levels: &'a [f32],
    pub thresholds: &'a [f64],
}

impl States<'_> {
    /// The rows of each draw and part; part varies fastest.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Range<usize>> + '_ {
        self.offsets.windows(2).map(|pair| pair[0] as usize..pair[1] as usize)
    }
}

/// A view of the paths of [`Draws`].
#[derive(Debug, Clone, Copy)]
pub struct Paths<'a> {
    pub offsets: &'a [u64],
    pub ends: &'a [u32],
    pub states: &'a [u32],
}

impl<'a> Paths<'a> {
    /// Checks arrays that come from outside, so that no later index is out of bounds.
    pub fn check(&self, n_probes: usize, n_states: usize) -> Result<()> {
        let whole = |draw| {
            let ends = self.path(draw).0;
            ends[0] > 0
                && ends.is_sorted_by(|a, b| a < b)
                && ends[ends.len() - 1] as usize == n_probes
        };
        ensure(
            self.offsets.len() > 1
                && self.offsets[0] == 0
                && self.offsets.is_sorted_by(|a, b| a < b)
                && self.offsets.last() == Some(&(self.ends.len() as u64))
                && self.states.len() == self.ends.len()
                && self.states.iter().all(|&state| (state as usize) < n_states)
                && (0..self.n_draws()).all(whole),
            "every path must cover every probe once, with known states",
        )
    }

    /// Checks that runs end with their chromosomes, and have states of their own draw and part.
    pub fn check_parts(&self, states: &States, offsets: &[u32]) -> Result<()> {
        let rows: Vec<_> = states.rows().collect();
        let parts = rows.len() / self.n_draws();
        let sound = |(draw, rows): (usize, &[Range<usize>])| {
            let mut chromosome = 0;
            self.runs(draw).all(|(probes, state)| {
                chromosome += usize::from(probes.start == offsets[chromosome + 1] as usize);
                probes.end <= offsets[chromosome + 1] as usize
                    && rows[chromosome.min(parts - 1)].contains(&state)
            })
        };
        ensure(
            parts > 0 && rows.chunks(parts).take(self.n_draws()).enumerate().all(sound),
            "every run must lie on one chromosome, with a state of its own draw",
        )
    }

    pub fn n_draws(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn n_probes(&self) -> usize {
        self.ends.last().map_or(0, |&end| end as usize)
    }

    /// The ends and the states of one draw's runs.
    pub fn path(&self, draw: usize) -> (&'a [u32], &'a [u32]) {
        let runs = self.offsets[draw] as usize..self.offsets[draw + 1] as usize;
        (&self.ends[runs.clone()], &self.states[runs])
    }

    /// The probes and the state of each run of one draw.
    pub fn runs(&self, draw: usize) -> impl Iterator<Item = (Range<usize>, usize)> + use<'a> {
        let (ends, states) = self.path(draw);
        let starts = [0].into_iter().chain(ends.iter().copied());
        (starts.zip(ends).zip(states))
            .map(|((start, &end), &state)| (start as usize..end as usize, state as usize))
    }

    /// For each probe, the mean over `draws` of the value of its state, in O(runs + probes).
    pub fn average(&self, values: &[f64], draws: Range<usize>) -> Vec<f64> {
        let mut steps = vec![0.0; self.n_probes()];
        let count = draws.len() as f64;
        for draw in draws {
            let mut before = 0.0;
            for (probes, state) in self.runs(draw) {
                if values[state] != before {
                    steps[probes.start] += values[state] - before;
                    before = values[state];
                }
            }
        }
        let mut sum = 0.0;
        for step in &mut steps {
            sum += *step;
            *step = sum / count;
        }
        steps
    }

    /// For each state, how many probes it holds on the chosen chromosomes.
    pub fn occupancy(&self, n_states: usize, offsets: &[u32], chosen: &[bool]) -> Vec<f64> {
        let mut held = vec![0.0; n_states];
        for draw in 0..self.n_draws() {
            let mut chromosome = 0;
            for (probes, state) in self.runs(draw) {
                while probes.start >= offsets[chromosome + 1] as usize {
                    chromosome += 1;
                }
                if chosen[chromosome] {
                    held[state] += probes.len() as f64;
                }
            }
        }
        held
    }
}
