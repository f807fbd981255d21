//! One sample's draws, reduced to what a cohort needs of them.
//!
//! Given a value ≥ 0 for each state, a path is a skyline. Slicing it horizontally gives weighted
//! *stretches*, such that the least value over any run of probes is the weight of the stretches
//! that contain the run. With values of 0 and 1 they are the path's altered stretches.

use crate::data::draws::Paths;

/// The probes from `start` up to but not including `end`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WeightedRun {
    pub start: u32,
    pub end: u32,
    pub weight: f64,
}

/// Visits the stretches of all draws, each weighted by its draw's share.
///
/// No stretch crosses one of the `breaks`, which rise from 0 to the number of probes.
fn slice(paths: &Paths, values: &[f64], breaks: &[u32], mut visit: impl FnMut(WeightedRun)) {
    let share = 1.0 / paths.n_draws() as f64;
    // Where each layer that is still open began, and the height of its top.
    let mut open: Vec<(u32, f64)> = Vec::new();
    let mut step = |at: u32, height: f64| {
        let mut from = at;
        while let Some((start, top)) = open.pop_if(|layer| layer.1 > height) {
            let bottom = open.last().map_or(0.0, |layer| layer.1).max(height);
            visit(WeightedRun { start, end: at, weight: (top - bottom) * share });
            from = start;
        }
        if height > open.last().map_or(0.0, |layer| layer.1) {
            open.push((from, height));
        }
    };
    for draw in 0..paths.n_draws() {
        let mut breaks = breaks.iter().skip(1).peekable();
        for (probes, state) in paths.runs(draw) {
            step(probes.start as u32, values[state]);
            while let Some(&at) = breaks.next_if(|&&at| at as usize <= probes.end) {
                step(at, 0.0);
                if (at as usize) < probes.end {
                    step(at, values[state]);
                }
            }
        }
    }
}

/// The distinct stretches of all draws, in order of start, with their weights added up.
pub fn distinct(paths: &Paths, values: &[f64], breaks: &[u32]) -> Vec<WeightedRun> {
    // Most draws repeat others. Looking among the latest few with the same start spares the sort.
    const RECENT: usize = 8;
    let (mut all, mut earlier) = (Vec::<WeightedRun>::new(), Vec::new());
    let mut latest: Vec<Option<usize>> = vec![None; paths.n_probes()];
    slice(paths, values, breaks, |stretch| {
        let latest = &mut latest[stretch.start as usize];
        let mut recent = std::iter::successors(*latest, |&index| earlier[index]).take(RECENT);
        if let Some(index) = recent.find(|&index| all[index].end == stretch.end) {
            all[index].weight += stretch.weight;
        } else {
            earlier.push(latest.replace(all.len()));
            all.push(stretch);
        }
    });
    all.sort_unstable_by_key(|stretch| u64::from(stretch.start) << 32 | u64::from(stretch.end));
    all.dedup_by(|next, kept| {
        let same = (next.start, next.end) == (kept.start, kept.end);
        if same {
            kept.weight += next.weight;
        }
        same
    });
    all
}

/// For each probe, the posterior mean of the part of its value that lies in focal stretches.
///
/// A focal stretch spans at most `limit` bases, and not its whole chromosome. One that reaches a
/// chromosome's end needs one breakpoint instead of two, so short ones are common there by chance;
/// it is held to a stricter limit.
pub fn focal_average(
    paths: &Paths,
    values: &[f64],
    offsets: &[u32],
    (starts, ends): (&[i64], &[i64]),
    limit: f64,
) -> Vec<f64> {
    const AT_END: f64 = 0.125;
    let mut border = vec![false; paths.n_probes() + 1];
    offsets.iter().for_each(|&at| border[at as usize] = true);
    let mut steps = vec![0.0; border.len()];
    slice(paths, values, offsets, |WeightedRun { start, end, weight }| {
        let (start, end) = (start as usize, end as usize);
        let scale = [1.0, AT_END, 0.0][usize::from(border[start]) + usize::from(border[end])];
        if ((ends[end - 1] - starts[start] + 1) as f64) <= scale * limit {
            steps[start] += weight;
            steps[end] -= weight;
        }
    });
    steps.pop();
    let mut sum = 0.0;
    for step in &mut steps {
        sum += *step;
        *step = sum;
    }
    steps
}

/// For each of the `draws` and each of the rising `edges`, the sum of the values before the edge.
pub fn sums_before(paths: &Paths, values: &[f64], draws: &[u32], edges: &[u32]) -> Vec<f64> {
    let mut sums = Vec::with_capacity(draws.len() * edges.len());
    for &draw in draws {
        let (mut edges, mut sum) = (edges.iter().map(|&edge| edge as usize).peekable(), 0.0);
        for (probes, state) in paths.runs(draw as usize) {
            while let Some(edge) = edges.next_if(|&edge| edge <= probes.end) {
                sums.push(sum + (edge - probes.start) as f64 * values[state]);
            }
            sum += probes.len() as f64 * values[state];
        }
    }
    sums
}
