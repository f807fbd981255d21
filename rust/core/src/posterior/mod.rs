//! From draws to answers: what each state means, and loops over whole paths.

pub mod band;
pub mod baseline;
pub mod breakpoints;
pub mod bridge;
pub mod interpretation;
pub mod karyotypes;
pub mod ploidy;
pub mod regions;
pub mod scars;

use crate::data::draws::Paths;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Call {
    Loss,
    Normal,
    Gain,
}

/// The likeliest call, given the probabilities of loss and gain. Normal wins a tie, and then loss.
pub fn likeliest(loss: f64, gain: f64) -> Call {
    if loss.max(gain) <= 1.0 - loss - gain {
        Call::Normal
    } else if loss >= gain {
        Call::Loss
    } else {
        Call::Gain
    }
}

/// The paths, with what each state means.
#[derive(Debug, Clone, Copy)]
pub struct LabelledPaths<'a> {
    pub paths: Paths<'a>,
    pub levels: &'a [f64],
    /// For each state, the probability that it counts as lost; mostly 0 or 1.
    pub loss: &'a [f64],
    pub gain: &'a [f64],
    /// The first probe of each chromosome, then the number of probes.
    pub offsets: &'a [u32],
    /// Levels closer than this follow waves in the noise.
    pub min_step: f64,
}

impl LabelledPaths<'_> {
    /// Whether going from state `a` to state `b` is a breakpoint.
    pub fn is_step(&self, a: usize, b: usize) -> bool {
        (self.levels[a] - self.levels[b]).abs() > self.min_step
    }

    fn starts_chromosome(&self, probe: usize) -> bool {
        self.offsets.binary_search(&(probe as u32)).is_ok()
    }

    /// For each probe, the probability that it alone is altered: it is a run of its own, which
    /// lies a step above its neighbours and is gained, or a step below them and is lost.
    pub fn lone_probes(&self) -> Vec<f64> {
        let mut lone = vec![0.0; self.paths.n_probes()];
        for draw in 0..self.paths.n_draws() {
            let states = self.paths.path(draw).1;
            for (run, (probes, state)) in self.paths.runs(draw).enumerate() {
                if probes.len() > 1 {
                    continue;
                }
                let before = (!self.starts_chromosome(probes.start)).then(|| states[run - 1]);
                let after = (!self.starts_chromosome(probes.end)).then(|| states[run + 1]);
                for (sign, label) in [(-1.0, self.loss), (1.0, self.gain)] {
                    let step = |other: u32| self.levels[state] - self.levels[other as usize];
                    if before.into_iter().chain(after).all(|s| sign * step(s) > self.min_step) {
                        lone[probes.start] += label[state] / self.paths.n_draws() as f64;
                    }
                }
            }
        }
        lone
    }
}

/// For each draw, the sum over probes of their size times the value of their state.
///
/// `size_before[t]` is the total size of the probes before `t`.
pub fn totals(paths: &Paths, values: &[f64], size_before: &[f64]) -> Vec<f64> {
    let total = |draw| {
        paths
            .runs(draw)
            .map(|(run, state)| values[state] * (size_before[run.end] - size_before[run.start]))
    };
    (0..paths.n_draws()).map(|draw| total(draw).sum()).collect()
}

/// The ends of the central interval that holds at least `mass` of the values, which it reorders.
fn central(values: &mut [f64], mass: f64) -> (f64, f64) {
    let last = values.len() - 1;
    let tail = ((0.5 * (1.0 - mass) * values.len() as f64) as usize).min(last / 2);
    let (_, &mut low, rest) = values.select_nth_unstable_by(tail, f64::total_cmp);
    let high = (last - tail).checked_sub(tail + 1);
    (low, high.map_or(low, |i| *rest.select_nth_unstable_by(i, f64::total_cmp).1))
}
