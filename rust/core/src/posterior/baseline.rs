//! The baseline: the level that counts as normal, against which states are lost or gained.

use crate::data::draws::Paths;
use crate::data::observations::Observations;
use crate::data::scale::median;

/// The sd of the kernel that pools near-duplicate levels.
const POOL: f64 = 0.065;
/// The share of the autosomal probes that a level needs to be the baseline.
const MIN_SHARE: f64 = 0.05;
/// With fewer autosomes than this, their median may itself be altered.
const FEW_CHROMOSOMES: usize = 5;
/// With so few, the baseline is at most this far from 0, since a level beyond may be the alteration.
const NEAR_ZERO: f64 = 0.15;
/// Another level has as good a claim to be normal if it holds this share of the baseline's probes.
const RIVAL_SHARE: f64 = 0.75;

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
        let mut values = data.values_on(&chosen);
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

/// The level that the draws take for normal, among those that they often visit.
#[derive(Debug, Clone)]
pub struct Baseline {
    pub normal: Peak,
    /// The levels that hold at least 5% of the probes, in order.
    pub peaks: Vec<Peak>,
}

impl Baseline {
    /// The peak nearest to the median. `min_shift` is the threshold, if that is fixed.
    pub fn new(
        paths: &Paths,
        levels: &[f64],
        offsets: &[u32],
        anchor: &Anchor,
        min_shift: Option<f64>,
    ) -> Self {
        let held = paths.occupancy(levels.len(), offsets, &anchor.chosen);
        let peaks = peaks(levels, &held, anchor.median);
        let distance = |peak: &Peak| (peak.level - anchor.median).abs();
        let furthest = min_shift.unwrap_or(0.0).max(NEAR_ZERO);
        let allowed = peaks.iter().filter(|peak| anchor.free || peak.level.abs() <= furthest);
        let fallback = Peak { level: if anchor.free { anchor.median } else { 0.0 }, share: 0.0 };
        let normal = allowed.min_by(|a, b| distance(a).total_cmp(&distance(b)));
        Self { normal: normal.copied().unwrap_or(fallback), peaks }
    }

    /// Whether another level, with different calls, has as good a claim to be normal.
    pub fn has_rival(&self, min_shift: f64) -> bool {
        let Peak { level, share } = self.normal;
        let is_rival = |peak: &Peak| {
            (peak.level - level).abs() > min_shift && peak.share > RIVAL_SHARE * share
        };
        self.peaks.iter().any(is_rival)
    }
}

/// The modes of the occupancy, smoothed by a Gaussian kernel. Unlike any one state's level, they
/// hardly depend on how a chain has divided wavy stretches among its states.
fn peaks(levels: &[f64], occupancy: &[f64], centre: f64) -> Vec<Peak> {
    const CELL: f64 = POOL / 8.0;
    const HALF: usize = 512;
    const RADIUS: usize = 32;
    let total: f64 = occupancy.iter().sum();
    // Each level is shared between its two nearest cells, which keeps its mean.
    let mut shares = vec![0.0; 2 * HALF];
    for (level, held) in levels.iter().zip(occupancy) {
        let place = (level - centre) / CELL + HALF as f64;
        if (RADIUS as f64..(2 * HALF - RADIUS - 1) as f64).contains(&place) {
            shares[place as usize] += (1.0 - place.fract()) * held / total;
            shares[place as usize + 1] += place.fract() * held / total;
        }
    }
    let kernel: Vec<f64> = (0..=2 * RADIUS)
        .map(|i| (-0.5 * ((i as f64 - RADIUS as f64) * CELL / POOL).powi(2)).exp())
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
