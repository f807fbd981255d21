//! Breakpoints: the steps of all draws, grouped into events with an uncertain position.

use std::cmp::Reverse;
use std::ops::Range;

use super::{LabelledPaths, central};

/// The posterior of a step's position falls by e every 8(σ/step)² probes; look this many far.
const E_FOLDS: f64 = 5.0;
const MIN_RADIUS: f64 = 3.0;

/// A step in one draw, between `probe` and the probe before it.
#[derive(Debug, Clone, Copy)]
struct Step {
    probe: u32,
    draw: u32,
    size: f64,
    /// The variance of the noise about it.
    variance: f64,
}

/// The columns of [`find`]. A position is the number of the first probe after the step.
pub const COLUMNS: [&str; 7] =
    ["likeliest", "first", "last", "probability", "step", "step_low", "step_high"];

/// The breakpoints with at least `min_probability`, each with an interval of mass `credibility`.
///
/// Steps up and steps down are grouped apart. A breakpoint is a window of gaps, and its
/// probability is the share of draws that step in its direction there. `variances` gives the
/// long-run variance of the noise in each state.
pub fn find(
    posterior: &LabelledPaths,
    variances: &[f64],
    min_probability: f64,
    credibility: f64,
) -> Vec<[f64; 7]> {
    let n_draws = posterior.paths.n_draws();
    // By chromosome, then direction.
    let mut groups = vec![Vec::new(); 2 * (posterior.offsets.len() - 1)];
    for draw in 0..n_draws {
        let (mut chromosome, mut before) = (0, 0);
        for (probes, state) in posterior.paths.runs(draw) {
            let probe = probes.start as u32;
            chromosome += usize::from(probe == posterior.offsets[chromosome + 1]);
            if probe != posterior.offsets[chromosome] && posterior.is_step(before, state) {
                let size = posterior.levels[state] - posterior.levels[before];
                let variance = 0.5 * (variances[state] + variances[before]);
                let step = Step { probe, draw: draw as u32, size, variance };
                groups[2 * chromosome + usize::from(size > 0.0)].push(step);
            }
            before = state;
        }
    }
    let (mut found, mut seen) = (Vec::new(), Seen::new(n_draws));
    for steps in &mut groups {
        steps.sort_by_key(|step| step.probe);
        let gaps: Vec<&[Step]> = steps.chunk_by(|a, b| a.probe == b.probe).collect();
        let mut order: Vec<usize> = (0..gaps.len()).collect();
        order.sort_by_key(|&gap| Reverse(gaps[gap].len()));
        let mut taken = vec![false; gaps.len()];
        for mode in order {
            if taken[mode] {
                continue;
            }
            let window = window(&gaps, &taken, mode, &mut seen);
            taken[window.clone()].fill(true);
            if seen.draws.len() as f64 / n_draws as f64 >= min_probability {
                found.push(describe(&gaps[window], gaps[mode][0].probe, credibility, &mut seen));
            }
        }
    }
    found.sort_by(|a, b| a[0].total_cmp(&b[0]));
    found
}

/// A set of draws that can drop its latest members.
struct Seen {
    has: Vec<bool>,
    draws: Vec<u32>,
}

impl Seen {
    fn new(n_draws: usize) -> Self {
        Self { has: vec![false; n_draws], draws: Vec::new() }
    }

    /// Whether the draw is new.
    fn insert(&mut self, draw: u32) -> bool {
        let new = !std::mem::replace(&mut self.has[draw as usize], true);
        if new {
            self.draws.push(draw);
        }
        new
    }

    fn truncate(&mut self, len: usize) {
        self.draws.drain(len..).for_each(|draw| self.has[draw as usize] = false);
    }
}

/// The gaps around `mode` that are other places for the same step; `seen` gets their draws.
///
/// Two places for one step exclude each other, while two steps occur in the same draws. So each
/// side extends as far as draws with a step already are under half as common as by chance.
fn window(gaps: &[&[Step]], taken: &[bool], mode: usize, seen: &mut Seen) -> Range<usize> {
    seen.truncate(0);
    let (mut size, mut variance) = (0.0, 0.0);
    for step in gaps[mode] {
        seen.insert(step.draw);
        size += step.size;
        variance += step.variance;
    }
    let radius = MIN_RADIUS + 8.0 * E_FOLDS * variance * gaps[mode].len() as f64 / (size * size);
    let is_open = |&gap: &usize| {
        !taken[gap] && f64::from(gaps[gap][0].probe.abs_diff(gaps[mode][0].probe)) <= radius
    };
    let mut extend = |side: &mut dyn Iterator<Item = usize>| {
        let (mut score, mut best) = (0.0, (0.0, mode, seen.draws.len()));
        for gap in side.take_while(is_open) {
            let penalty = 2.0 * seen.has.len() as f64 / seen.draws.len() as f64 - 1.0;
            for step in gaps[gap] {
                score += if seen.insert(step.draw) { 1.0 } else { -penalty };
            }
            if score > best.0 {
                best = (score, gap, seen.draws.len());
            }
        }
        seen.truncate(best.2);
        best.1
    };
    extend(&mut (0..mode).rev())..extend(&mut (mode + 1..gaps.len())) + 1
}

/// Summarises a window, taking from each draw its step nearest to `mode`.
fn describe(gaps: &[&[Step]], mode: u32, credibility: f64, seen: &mut Seen) -> [f64; 7] {
    let mut gaps = gaps.to_vec();
    gaps.sort_by_key(|gap| gap[0].probe.abs_diff(mode));
    seen.truncate(0);
    let steps = gaps.into_iter().flatten().filter(|step| seen.insert(step.draw));
    let (mut places, mut sizes): (Vec<f64>, Vec<f64>) =
        steps.map(|step| (f64::from(step.probe), step.size)).unzip();
    let (count, mode) = (sizes.len() as f64, f64::from(mode));
    let (first, last) = central(&mut places, credibility);
    let (low, high) = central(&mut sizes, credibility);
    let size = sizes.iter().sum::<f64>() / count;
    [mode, first.min(mode), last.max(mode), count / seen.has.len() as f64, size, low, high]
}
