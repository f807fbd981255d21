//! The baseline: the level that counts as normal, against which states are lost or gained.

use crate::draws::Paths;
use crate::observations::{Observations, median};

/// The threshold when the user gives none.
pub const MIN_SHIFT: f64 = 0.15;
/// Levels this close to a peak of the occupancy belong to it.
const POOL: f64 = 0.06;
/// The share of the autosomal probes that a level needs to be the baseline.
const MIN_SHARE: f64 = 0.05;
/// With fewer autosomes than this, their median may itself be altered.
const FEW_CHROMOSOMES: usize = 5;

/// What the user fixed; the rest is taken from the draws.
#[derive(Debug, Clone, Copy, Default)]
pub struct Rule {
    pub baseline: Option<f64>,
    pub min_shift: Option<f64>,
}

/// What the data say of the baseline before any sampling.
#[derive(Debug, Clone)]
pub struct Anchor {
    /// The chromosomes that set the baseline: the autosomes, or all if there are none.
    pub chosen: Vec<bool>,
    pub median: f64,
    /// Whether the baseline may lie far from 0.
    pub free: bool,
}

impl Anchor {
    pub fn new(data: &Observations) -> Self {
        let autosomes = data.autosomal.iter().filter(|&&is| is).count();
        let chosen: Vec<bool> = data.autosomal.iter().map(|&is| is || autosomes == 0).collect();
        let probes =
            data.chromosomes().zip(&chosen).filter(|(_, is)| **is).flat_map(|(probes, _)| probes);
        let mut values: Vec<f64> =
            probes.filter(|&t| data.is_observed(t)).map(|t| data.values[t]).collect();
        Self { chosen, median: median(&mut values), free: autosomes >= FEW_CHROMOSOMES }
    }
}

/// Near-duplicate levels, pooled over states and draws.
#[derive(Debug, Clone, Copy)]
pub struct Peak {
    pub level: f64,
    /// Its share of the probes on the chromosomes that set the baseline.
    pub share: f64,
}

#[derive(Debug, Clone)]
pub struct Labelling {
    pub baseline: f64,
    pub min_shift: f64,
    /// Whether another level, with different calls, has as good a claim to be normal.
    pub ambiguous: bool,
    /// The levels that hold at least 5% of the probes, in order.
    pub peaks: Vec<Peak>,
}

impl Labelling {
    pub fn new(
        paths: &Paths,
        levels: &[f64],
        data: &Observations,
        anchor: &Anchor,
        rule: &Rule,
    ) -> Self {
        let peaks = peaks(levels, &paths.occupancy(levels.len(), data.offsets, &anchor.chosen));
        let min_shift = rule.min_shift.unwrap_or(MIN_SHIFT);
        let nearest = |a: &&Peak, b: &&Peak| {
            (a.level - anchor.median).abs().total_cmp(&(b.level - anchor.median).abs())
        };
        let allowed =
            peaks.iter().filter(|peak| anchor.free || peak.level.abs() <= min_shift.max(MIN_SHIFT));
        let fallback = Peak { level: if anchor.free { anchor.median } else { 0.0 }, share: 0.0 };
        let normal = allowed.min_by(nearest).copied().unwrap_or(fallback);
        let is_rival = |peak: &Peak| {
            (peak.level - normal.level).abs() > min_shift && peak.share > 0.75 * normal.share
        };
        Self {
            baseline: rule.baseline.unwrap_or(normal.level),
            min_shift,
            ambiguous: rule.baseline.is_none() && peaks.iter().any(is_rival),
            peaks,
        }
    }

    /// For each level, 1 if it is lost (`sign` −1) or gained (`sign` 1), and otherwise 0.
    pub fn altered(&self, levels: &[f64], sign: f64) -> Vec<f64> {
        levels
            .iter()
            .map(|level| f64::from(sign * (level - self.baseline) > self.min_shift))
            .collect()
    }
}

/// Takes the heaviest window of levels, centres it on its mean, removes it, and repeats.
fn peaks(levels: &[f64], occupancy: &[f64]) -> Vec<Peak> {
    let total: f64 = occupancy.iter().sum();
    let held = levels.iter().zip(occupancy).filter(|(_, held)| **held > 0.0);
    let mut rest: Vec<Peak> =
        held.map(|(&level, held)| Peak { level, share: held / total }).collect();
    rest.sort_unstable_by(|a, b| a.level.total_cmp(&b.level));
    let mut found = Vec::new();
    while !rest.is_empty() {
        let (mut best, mut most, mut low, mut inside) = (0..0, 0.0, 0, 0.0);
        for (high, peak) in rest.iter().enumerate() {
            inside += peak.share;
            while peak.level - rest[low].level > 2.0 * POOL {
                inside -= rest[low].share;
                low += 1;
            }
            if inside > most {
                (best, most) = (low..high + 1, inside);
            }
        }
        if most < MIN_SHARE {
            break;
        }
        let mut level = 0.0;
        for _ in 0..8 {
            most = rest[best.clone()].iter().map(|peak| peak.share).sum();
            level =
                rest[best.clone()].iter().map(|peak| peak.level * peak.share).sum::<f64>() / most;
            let near = rest.partition_point(|peak| peak.level < level - POOL)
                ..rest.partition_point(|peak| peak.level <= level + POOL);
            if near.is_empty() || near == best {
                break;
            }
            best = near;
        }
        rest.drain(best);
        if most >= MIN_SHARE {
            found.push(Peak { level, share: most });
        }
    }
    found.sort_unstable_by(|a, b| a.level.total_cmp(&b.level));
    found
}
