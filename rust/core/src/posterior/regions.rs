//! Joint probabilities for intervals: the share of draws in which a statement holds.

use std::ops::Range;

use super::bridge::{Bridge, Transitions, Unprobed};
use super::{LabelledPaths, central};

const LEVEL_CREDIBILITY: f64 = 0.95;
/// Its multiples, modulo 1, cover the unit interval evenly.
const GOLDEN: f64 = 0.618_033_988_749_895;

/// The columns of [`summarise`].
pub const COLUMNS: [&str; 14] = [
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
    "from_after",
    "from_neither",
];

#[derive(Debug, Clone)]
pub struct Region {
    pub chromosome: usize,
    /// Its probes. If there are none, the range is empty and starts at the probe after it.
    pub probes: Range<usize>,
    /// The share that it covers of the gap before its probes, and of the gap after them.
    pub flanks: [f64; 2],
    /// Where it lies if it has no probes.
    pub stretch: Unprobed,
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
    /// Without probes: the chances that its middle has the state of the probe after it, and one that
    /// is carried over from neither side.
    pub sources: [f64; 2],
}

/// One draw's run at the start of the current region, with its state at hand.
#[derive(Debug, Clone)]
struct Cursor {
    run: usize,
    probes: Range<usize>,
    labels: [f64; 2],
    level: f64,
    /// Over a shorter gap within this run, the state is as good as certain.
    certain: f64,
}

/// A row of [`COLUMNS`] for each region, in O(draws) for a region that few runs cross.
///
/// `size_before[t]` is the total size of the probes before `t`; means and fractions weigh by size.
pub fn summarise(
    posterior: &LabelledPaths,
    transitions: &Transitions,
    regions: &[Region],
    size_before: &[f64],
    min_fraction: f64,
) -> Vec<[f64; COLUMNS.len()]> {
    let LabelledPaths { paths, offsets, .. } = *posterior;
    let (bridge, n_draws) = (Bridge::new(posterior, transitions), paths.n_draws());
    let cursor = |draw: usize, mut run: usize, probe: usize, chromosome: usize| {
        while paths.ends[run] as usize <= probe {
            run += 1;
        }
        let start = if run == paths.offsets[draw] as usize { 0 } else { paths.ends[run - 1] };
        let state = paths.states[run] as usize;
        Cursor {
            run,
            probes: start as usize..paths.ends[run] as usize,
            labels: [posterior.loss[state], posterior.gain[state]],
            level: posterior.levels[state],
            certain: bridge.certain_gap(draw, chromosome),
        }
    };
    let mut order: Vec<usize> = (0..regions.len()).collect();
    order.sort_by_key(|&i| (regions[i].chromosome, regions[i].probes.start));
    // In that order, cursors only move forward.
    let mut cursors: Vec<Cursor> =
        (0..n_draws).map(|draw| cursor(draw, paths.offsets[draw] as usize, 0, 0)).collect();
    let (mut rows, mut levels) = (vec![[0.0; COLUMNS.len()]; regions.len()], vec![0.0; n_draws]);
    for i in order {
        let (Region { chromosome, probes, flanks, stretch }, row) = (&regions[i], &mut rows[i]);
        let limits = offsets[*chromosome] as usize..offsets[chromosome + 1] as usize;
        let first = probes.start.min(limits.end - 1);
        let gap =
            if probes.is_empty() { stretch.before + stretch.length + stretch.after } else { -1.0 };
        // The sums over the draws in which one run holds the region and both of its neighbours.
        let (mut lost, mut gained, mut total) = (0.0, 0.0, 0.0);
        for (draw, (at, level)) in cursors.iter_mut().zip(&mut levels).enumerate() {
            if at.probes.end <= first {
                *at = cursor(draw, at.run, first, *chromosome);
            }
            if at.probes.start < probes.start && probes.end < at.probes.end && gap < at.certain {
                (lost, gained) = (lost + at.labels[0], gained + at.labels[1]);
                (total, *level) = (total + at.level, at.level);
                continue;
            }
            let here = paths.states[at.run] as usize;
            let changes = at.probes.start == probes.start && probes.start > limits.start;
            let before = if changes { paths.states[at.run - 1] as usize } else { here };
            let mut unbroken = if posterior.is_step(before, here) { 1.0 - flanks[0] } else { 1.0 };
            let answer;
            if probes.is_empty() {
                let u = ((draw as f64 + 0.5) * GOLDEN).fract();
                (answer, *level) = bridge.answer(draw, *chromosome, (before, here), stretch, u);
            } else {
                let onward;
                (answer, onward) = walk(posterior, &regions[i], at.run, size_before, min_fraction);
                (*level, unbroken) = (answer.level, unbroken * onward);
            }
            let pairs = [answer.all, answer.any, answer.most, answer.share];
            row.iter_mut().zip(pairs.as_flattened()).for_each(|(sum, value)| *sum += value);
            row[8] += 1.0 - unbroken;
            total += answer.level;
            (0..2).for_each(|i| row[12 + i] += answer.sources[i] / n_draws as f64);
        }
        row[..8].iter_mut().zip([lost, gained].iter().cycle()).for_each(|(sum, more)| *sum += more);
        row[..9].iter_mut().for_each(|sum| *sum = (*sum / n_draws as f64).clamp(0.0, 1.0));
        row[9] = total / n_draws as f64;
        (row[10], row[11]) = central(&mut levels, LEVEL_CREDIBILITY);
    }
    rows
}

/// One draw's answer from the runs that cross a region, the first being `run`, and the chance of
/// no breakpoint in the region after its first probe.
fn walk(
    posterior: &LabelledPaths,
    region: &Region,
    mut run: usize,
    size_before: &[f64],
    min_fraction: f64,
) -> (Answer, f64) {
    let (paths, Range { mut start, end }) = (posterior.paths, region.probes.clone());
    let (mut answer, mut unbroken) = (Answer { all: [1.0; 2], ..Answer::default() }, 1.0);
    let per_size = 1.0 / (size_before[end] - size_before[start]);
    while start < end {
        let (state, run_end) = (paths.states[run] as usize, paths.ends[run] as usize);
        let weight = (size_before[run_end.min(end)] - size_before[start]) * per_size;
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
