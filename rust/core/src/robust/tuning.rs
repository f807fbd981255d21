//! Chooses each probe's chance of being opened. Any choice is exact; a good one mixes fast.

use super::blocks::{Block, Openings};
use super::data::{Data, START};
use super::filter::{Filter, Kernel, Smoothed};
use super::sums::Prefix;

/// The chance is `FLOOR`, plus these multiples of the probabilities of a change and of an outlier.
const FLOOR: f32 = 0.015;
const PER_CHANGE: f32 = 8.0;
const PER_OUTLIER: f32 = 1.0;
/// Smoothing in overlapping windows bounds the memory, and is close enough for a proposal.
const WINDOW: usize = 1024;
const MARGIN: usize = 48;

/// Before the parameters are known: large steps, and enough other probes to find the rest.
pub fn open_steps(data: &Data, openings: &mut Openings) {
    let large = 3.5 * data.noise as f32;
    for (t, pair) in data.probes[..data.n_probes()].windows(2).enumerate() {
        openings.set(t + 1, if (pair[1].y - pair[0].y).abs() > large { 1.0 } else { 0.08 });
    }
}

/// Most often where the parameters in `kernel` leave the path in doubt.
pub fn open_doubts(
    data: &Data,
    prefix: &Prefix,
    kernel: &Kernel,
    filter: &mut Filter,
    openings: &mut Openings,
) {
    let (n, mut blocks, mut marginals) = (data.n_probes(), Vec::new(), Vec::new());
    for first in (0..n).step_by(WINDOW) {
        let probes = first.saturating_sub(MARGIN)..n.min(first + WINDOW + MARGIN);
        blocks.clear();
        blocks.extend(probes.clone().map(|t| Block::new(data, prefix, t, t + 1, 1.0)));
        blocks[0].class = START;
        marginals.resize(probes.len(), Smoothed { change: 0.0, outlier: 0.0 });
        filter.smooth(kernel, &blocks, |index, smoothed| marginals[index] = smoothed);
        for t in first..n.min(first + WINDOW) {
            let at = |back: usize| marginals[(t - probes.start).saturating_sub(back)];
            // A run of outliers can claim a new state only if the probe after it is open.
            let outlier = at(0).outlier + at(1).outlier * at(2).outlier;
            openings.set(t, FLOOR + PER_CHANGE * at(0).change + PER_OUTLIER * outlier);
        }
    }
}
