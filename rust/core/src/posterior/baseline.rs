//! The baseline: the level that counts as normal, against which states are lost or gained.
//!
//! Each draw has its own. Where two levels have an equal claim, the draws are then divided between
//! them, and so are the probabilities.

use crate::data::draws::{Paths, States};
use crate::data::observations::Observations;

/// Levels count as one within about this share of the threshold, or within `MAX_POOL`.
const POOL: f64 = 0.4;
const MAX_POOL: f64 = 0.065;
/// The share of the autosomal probes that a level needs to be the baseline.
const MIN_SHARE: f64 = 0.05;
/// With fewer autosomes than this, their median may itself be altered.
const FEW_CHROMOSOMES: usize = 5;
/// With so few, the baseline is at most this far from 0, since a level beyond may be the alteration.
const NEAR_ZERO: f64 = 0.15;
/// Another level has as good a claim to be normal if it holds this share of the baseline's probes.
const RIVAL_SHARE: f64 = 0.75;
/// So does one at 0 that holds this share of all probes: the input may have been centred on it.
const SIZEABLE: f64 = 0.15;

/// Which probes set the baseline.
#[derive(Debug, Clone)]
pub struct Anchor {
    /// The autosomes, or all chromosomes if there are none.
    pub chosen: Vec<bool>,
    /// Whether the baseline may lie far from 0.
    pub free: bool,
}

impl Anchor {
    pub fn new(data: &Observations) -> Self {
        let autosomes = data.autosomal.iter().filter(|&&is| is).count();
        let chosen = data.autosomal.iter().map(|&is| is || autosomes == 0).collect();
        Self { chosen, free: autosomes >= FEW_CHROMOSOMES }
    }
}

/// Near-duplicate levels, pooled.
#[derive(Debug, Clone, Copy)]
pub struct Peak {
    pub level: f64,
    /// Its share of the probes on the chromosomes that set the baseline.
    pub share: f64,
}

/// How the probes that set the baseline are spread over the states.
pub struct Occupancy<'a> {
    states: &'a States<'a>,
    held: Vec<f64>,
    parts: usize,
}

impl<'a> Occupancy<'a> {
    pub fn new(paths: &Paths, states: &'a States, offsets: &[u32], chosen: &[bool]) -> Self {
        let held = paths.occupancy(states.levels.len(), offsets, chosen);
        Self { states, held, parts: states.rows().len() / paths.n_draws() }
    }

    /// For each draw, the sizeable level that is nearest to its median probe.
    pub fn baselines(&self, free: bool, min_shift: f64) -> Vec<f64> {
        let (pool, mut levels) = ((POOL * min_shift).clamp(1e-6, MAX_POOL), Vec::new());
        let furthest = if free { f64::INFINITY } else { min_shift.max(NEAR_ZERO) };
        let baseline = |ends: &[u32]| {
            let rows = ends[0] as usize..ends[self.parts] as usize;
            let total: f64 = self.held[rows.clone()].iter().sum();
            let peak =
                |row: usize| Peak { level: self.states.levels[row], share: self.held[row] / total };
            levels.clear();
            levels.extend(rows.map(peak).filter(|peak| peak.share > 0.0));
            levels.sort_unstable_by(|a, b| a.level.total_cmp(&b.level));
            let middle = median(&levels);
            levels.sort_unstable_by(|a, b| {
                (a.level - middle).abs().total_cmp(&(b.level - middle).abs())
            });
            // The second step takes a level on the flank of a larger one most of the way there.
            let mut peaks = levels
                .iter()
                .map(|peak| pooled(&levels, pooled(&levels, peak.level, pool).level, pool));
            let found = peaks.find(|peak| peak.share >= MIN_SHARE && peak.level.abs() <= furthest);
            found.map_or(if free { middle } else { 0.0 }, |peak| peak.level)
        };
        self.states.offsets.windows(self.parts + 1).step_by(self.parts).map(baseline).collect()
    }

    /// The modes of the occupancy of all draws that hold at least 5% of the probes, in order.
    pub fn peaks(&self, centre: f64) -> Vec<Peak> {
        const CELL: f64 = MAX_POOL / 8.0;
        const HALF: usize = 512;
        const RADIUS: usize = 32;
        let total: f64 = self.held.iter().sum();
        // Each level is shared between its two nearest cells, which keeps its mean.
        let mut shares = vec![0.0; 2 * HALF];
        for (level, held) in self.states.levels.iter().zip(&self.held) {
            let place = (level - centre) / CELL + HALF as f64;
            if (RADIUS as f64..(2 * HALF - RADIUS - 1) as f64).contains(&place) {
                shares[place as usize] += (1.0 - place.fract()) * held / total;
                shares[place as usize + 1] += place.fract() * held / total;
            }
        }
        let kernel: Vec<f64> = (0..=2 * RADIUS)
            .map(|i| closeness((i as f64 - RADIUS as f64) * CELL, MAX_POOL))
            .collect();
        let mut smooth = vec![0.0; 2 * HALF];
        for (cell, share) in shares.iter().enumerate().filter(|(_, share)| **share > 0.0) {
            smooth[cell - RADIUS..]
                .iter_mut()
                .zip(&kernel)
                .for_each(|(sum, weight)| *sum += share * weight);
        }
        let mode = |(cell, around): (usize, &[f64])| {
            let (left, share, right) = (around[0], around[1], around[2]);
            (share >= MIN_SHARE && share > left && share >= right).then(|| {
                let vertex = 0.5 * (left - right) / (left - 2.0 * share + right);
                Peak { level: centre + (cell as f64 + 1.0 + vertex - HALF as f64) * CELL, share }
            })
        };
        smooth.windows(3).enumerate().filter_map(mode).collect()
    }
}

/// Whether another level, with different calls, has as good a claim to be normal as the `baseline`.
pub fn has_rival(peaks: &[Peak], baseline: f64, min_shift: f64) -> bool {
    let share = pooled(peaks, baseline, MAX_POOL).share;
    let at_zero = |peak: &Peak| {
        peak.share > SIZEABLE && peak.level.abs() < 0.5 * baseline.abs().min(2.0 * NEAR_ZERO)
    };
    let mut others = peaks.iter().filter(|peak| (peak.level - baseline).abs() > min_shift);
    others.any(|peak| peak.share > RIVAL_SHARE * share || at_zero(peak))
}

fn closeness(distance: f64, pool: f64) -> f64 {
    (-0.5 * (distance / pool).powi(2)).exp()
}

/// The share of the levels near one, and their mean.
fn pooled(levels: &[Peak], near: f64, pool: f64) -> Peak {
    let (mut share, mut sum) = (0.0, 0.0);
    for peak in levels.iter().filter(|peak| (peak.level - near).abs() < 4.0 * pool) {
        let weight = peak.share * closeness(peak.level - near, pool);
        (share, sum) = (share + weight, sum + weight * peak.level);
    }
    Peak { level: sum / share, share }
}

/// Of levels in order.
fn median(levels: &[Peak]) -> f64 {
    let mut below = 0.0;
    let passes = |peak: &&Peak| {
        below += peak.share;
        below >= 0.5
    };
    levels.iter().find(passes).map_or(0.0, |peak| peak.level)
}
