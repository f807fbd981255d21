//! Joint probabilities for intervals: the share of draws in which a statement holds.

use std::ops::Range;

use super::bridge::{Bridge, Stretch, Transitions};
use super::{Posterior, central};

const LEVEL_CREDIBILITY: f64 = 0.95;
/// Its multiples, modulo 1, cover the unit interval evenly.
const GOLDEN: f64 = 0.618_033_988_749_895;

/// The columns of [`summarise`].
pub const COLUMNS: [&str; 12] = [
    "p_all_loss",
    "p_all_gain",
    "p_any_loss",
    "p_any_gain",
    "p_loss",
    "p_gain",
    "fraction_loss",
    "fraction_gain",
    "p_breakpoint",
    "mean",
    "mean_low",
    "mean_high",
];

#[derive(Debug, Clone)]
pub struct Region {
    pub chromosome: usize,
    /// Its probes. If there are none, the range is empty and starts at the probe after it.
    pub probes: Range<usize>,
    /// The share that it covers of the gap before its probes, and of the gap after them.
    pub flanks: [f64; 2],
    /// Where it lies if it has no probes.
    pub stretch: Stretch,
}

/// What one draw says of a region. Pairs are for loss, then gain.
#[derive(Debug, Clone, Copy, Default)]
pub struct Answer {
    pub all: [f64; 2],
    pub any: [f64; 2],
    /// Whether more than the chosen fraction is altered.
    pub most: [f64; 2],
    pub share: [f64; 2],
    pub level: f64,
}

/// A row of [`COLUMNS`] for each region, in O(draws) for a region that few runs cross.
///
/// `reach[t]` is the total size of the probes before `t`; means and fractions weigh by size.
pub fn summarise(
    posterior: &Posterior,
    transitions: &Transitions,
    regions: &[Region],
    reach: &[f64],
    min_fraction: f64,
) -> Vec<[f64; 12]> {
    let Posterior { paths, offsets, .. } = *posterior;
    let (bridge, n_draws) = (Bridge::new(posterior, transitions), paths.n_draws());
    let mut order: Vec<usize> = (0..regions.len()).collect();
    order.sort_by_key(|&i| (regions[i].chromosome, regions[i].probes.start));
    // In that order, each draw's run at the start of the region only moves forward.
    let mut cursors: Vec<usize> = paths.offsets[..n_draws].iter().map(|&i| i as usize).collect();
    let (mut rows, mut levels) = (vec![[0.0; 12]; regions.len()], vec![0.0; n_draws]);
    for i in order {
        let (region, row) = (&regions[i], &mut rows[i]);
        let limits = offsets[region.chromosome] as usize..offsets[region.chromosome + 1] as usize;
        let first = region.probes.start.min(limits.end - 1);
        let per_size = 1.0 / (reach[region.probes.end] - reach[region.probes.start]);
        for (draw, (run, level)) in cursors.iter_mut().zip(&mut levels).enumerate() {
            while paths.ends[*run] as usize <= first {
                *run += 1;
            }
            let here = paths.states[*run] as usize;
            let changes = region.probes.start > limits.start
                && *run > 0
                && paths.ends[*run - 1] as usize == region.probes.start;
            let before = if changes { paths.states[*run - 1] as usize } else { here };
            let mut unbroken = 1.0;
            if changes && posterior.is_step(before, here) {
                unbroken -= region.flanks[0];
            }
            let answer;
            if region.probes.is_empty() {
                let u = ((draw as f64 + 0.5) * GOLDEN).fract();
                (answer, *level) =
                    bridge.answer(draw, region.chromosome, (before, here), &region.stretch, u);
            } else {
                let onward;
                (answer, onward) = walk(posterior, region, *run, reach, per_size, min_fraction);
                (*level, unbroken) = (answer.level, unbroken * onward);
            }
            let pairs = [answer.all, answer.any, answer.most, answer.share];
            row.iter_mut().zip(pairs.as_flattened()).for_each(|(sum, value)| *sum += value);
            row[8] += 1.0 - unbroken;
            row[9] += answer.level;
        }
        row.iter_mut().for_each(|sum| *sum /= n_draws as f64);
        row[..9].iter_mut().for_each(|p| *p = p.clamp(0.0, 1.0));
        (row[10], row[11]) = central(&mut levels, LEVEL_CREDIBILITY);
    }
    rows
}

/// One draw's answer from the runs that cross a region, the first being `run`, and the chance of
/// no breakpoint in the region after its first probe.
#[inline]
fn walk(
    posterior: &Posterior,
    region: &Region,
    mut run: usize,
    reach: &[f64],
    per_size: f64,
    min_fraction: f64,
) -> (Answer, f64) {
    let (paths, Range { mut start, end }) = (posterior.paths, region.probes.clone());
    let (mut answer, mut unbroken) = (Answer { all: [1.0; 2], ..Answer::default() }, 1.0);
    while start < end {
        let (state, run_end) = (paths.states[run] as usize, paths.ends[run] as usize);
        let weight = (reach[run_end.min(end)] - reach[start]) * per_size;
        for (side, label) in [posterior.loss[state], posterior.gain[state]].into_iter().enumerate()
        {
            answer.all[side] = answer.all[side].min(label);
            answer.any[side] = answer.any[side].max(label);
            answer.share[side] += weight * label;
        }
        answer.level += weight * posterior.levels[state];
        if run_end <= end
            && run_end < posterior.offsets[region.chromosome + 1] as usize
            && posterior.is_step(state, paths.states[run + 1] as usize)
        {
            unbroken *= if run_end < end { 0.0 } else { 1.0 - region.flanks[1] };
        }
        (start, run) = (run_end, run + 1);
    }
    // A label between 0 and 1 is the chance that the state is altered, so it scales the share.
    answer.most = [0, 1].map(|side| {
        let any = answer.any[side];
        if answer.share[side] > (min_fraction + 1e-9).min(1.0 - 1e-9) * any { any } else { 0.0 }
    });
    (answer, unbroken)
}
