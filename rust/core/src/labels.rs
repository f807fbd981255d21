//! The baseline: the level that counts as normal, against which states are lost or gained.

use crate::draws::Paths;
use crate::observations::{Observations, median};
use crate::threshold;

/// The sd of the kernel that pools near-duplicate levels.
const POOL: f64 = 0.065;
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
        let held = paths.occupancy(levels.len(), data.offsets, &anchor.chosen);
        let peaks = peaks(levels, &held, anchor.median);

        let nearest = |a: &&Peak, b: &&Peak| {
            (a.level - anchor.median).abs().total_cmp(&(b.level - anchor.median).abs())
        };
        let allowed = peaks.iter().filter(|peak| {
            anchor.free || peak.level.abs() <= rule.min_shift.unwrap_or(0.0).max(threshold::WAVY)
        });
        let fallback = Peak { level: if anchor.free { anchor.median } else { 0.0 }, share: 0.0 };
        let normal = allowed.min_by(nearest).copied().unwrap_or(fallback);
        let baseline = rule.baseline.unwrap_or(normal.level);
        let min_shift =
            rule.min_shift.unwrap_or_else(|| threshold::min_shift(data, paths, levels, baseline));
        let is_rival = |peak: &Peak| {
            (peak.level - normal.level).abs() > min_shift && peak.share > 0.75 * normal.share
        };
        Self {
            baseline,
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

/// The modes of the occupancy, smoothed by a Gaussian kernel. Unlike any one state's level, they
/// hardly depend on how a chain has divided wavy stretches among its states.
fn peaks(levels: &[f64], occupancy: &[f64], centre: f64) -> Vec<Peak> {
    const CELL: f64 = POOL / 8.0;
    const HALF: usize = 512;
    const REACH: usize = 32;
    let total: f64 = occupancy.iter().sum();
    // Each level is shared between its two nearest cells, which keeps its mean.
    let mut shares = vec![0.0; 2 * HALF];
    for (level, held) in levels.iter().zip(occupancy) {
        let place = (level - centre) / CELL + HALF as f64;
        if (REACH as f64..(2 * HALF - REACH - 1) as f64).contains(&place) {
            shares[place as usize] += (1.0 - place.fract()) * held / total;
            shares[place as usize + 1] += place.fract() * held / total;
        }
    }
    let kernel: Vec<f64> = (0..=2 * REACH)
        .map(|i| (-0.5 * ((i as f64 - REACH as f64) * CELL / POOL).powi(2)).exp())
        .collect();
    let mut smooth = vec![0.0; 2 * HALF];
    for (cell, share) in shares.iter().enumerate().filter(|(_, share)| **share > 0.0) {
        smooth[cell - REACH..]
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
