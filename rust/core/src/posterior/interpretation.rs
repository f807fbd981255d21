//! What each state and run of each draw means. The stopping rule and every table read it from here.

use super::band::Band;
use super::baseline::{Anchor, Occupancy, has_rival};
use super::ploidy;
use crate::data::draws::{Paths, States};
use crate::data::observations::Observations;
use crate::data::scale::{mean, median};

/// The threshold of a model whose draws have none.
const MIN_SHIFT: f64 = 0.15;

/// How calls are made. What is not fixed here is taken from the draws.
#[derive(Debug, Clone, Copy, Default)]
pub struct Rule {
    pub baseline: Option<f64>,
    pub min_shift: Option<f64>,
    /// Whether each chromosome, being a part of its own, is called against its own baseline.
    pub relative: bool,
    pub purity: Option<f64>,
    /// The mean copy number of the tumour cells.
    pub ploidy: Option<f64>,
    /// That of the normal cells, if it is not 2.
    pub normal_ploidy: Option<f64>,
    /// The R package's rule, in place of a baseline and a threshold.
    pub band: Option<Band>,
}

#[derive(Debug, Clone)]
pub struct Interpretation {
    /// The level that counts as normal: the median over the draws.
    pub baseline: f64,
    /// Whether another level, with different calls, has as good a claim to be normal.
    pub ambiguous: bool,
    /// The threshold for a gain: the mean over the draws.
    pub min_shift: f64,
    /// The level of the normal copy number. It is the baseline, except under a band.
    pub diploid: f64,
    /// The stated purity, or a lower one that the levels call for.
    pub purity: Option<f64>,
    /// For each state and then each run with a level of its own, 1 if it is lost and otherwise 0.
    /// A band gives values in between.
    pub loss: Vec<f64>,
    pub gain: Vec<f64>,
}

impl Interpretation {
    /// `paths` go by states.
    pub fn new(paths: &Paths, states: &States, data: &Observations, rule: &Rule) -> Self {
        let (anchor, parts) = (Anchor::new(data), states.rows().len() / paths.n_draws());
        let threshold = |index: usize| {
            rule.min_shift.or(states.thresholds.get(index).copied()).unwrap_or(MIN_SHIFT)
        };
        let thresholds: Vec<f64> = (0..states.rows().len()).map(threshold).collect();
        // So that the mean of equal thresholds is exact.
        let typical = thresholds[0]
            + mean(&thresholds.iter().map(|each| each - thresholds[0]).collect::<Vec<_>>());

        let occupancy = Occupancy::new(paths, states, data.offsets, &anchor.chosen);
        let found = occupancy.baselines(anchor.free, typical);
        let fixed = rule.band.map(|band| band.centre).or(rule.baseline);
        let normal = fixed.unwrap_or_else(|| median(&mut found.clone()));
        let peaks = occupancy.peaks(found[0]);
        let ambiguous =
            fixed.is_none() && rule.ploidy.is_none() && has_rival(&peaks, normal, typical);
        let copies = rule.normal_ploidy.unwrap_or(2.0);
        let (diploid, purity) = match (rule.baseline, rule.ploidy) {
            (None, Some(ploidy)) => ploidy::solve(
                &data.values_on(&anchor.chosen),
                &peaks,
                (ploidy, copies),
                rule.purity,
            ),
            _ => (normal, rule.purity),
        };
        let baseline = fixed.unwrap_or(diploid);

        // Given a purity, a call means the nearer of two copy numbers, so that the two agree.
        let half_copy =
            purity.filter(|_| rule.min_shift.is_none()).map_or(0.0, |purity| 0.5 * purity / copies);
        let least = [-(1.0 - half_copy).log2(), (1.0 + half_copy).log2()];
        let own = if rule.relative { own_baselines(paths, states, data) } else { Vec::new() };
        let limit = |index: usize, side: usize| {
            let baseline = match own.get(index % parts) {
                Some(own) => own[index / parts],
                None if fixed.or(rule.ploidy).is_some() => baseline,
                None => found[index / parts],
            };
            baseline + [-1.0, 1.0][side] * thresholds[index].max(least[side])
        };
        let [loss, gain] = match rule.band {
            Some(band) => band.labels(states, data, parts),
            None => [0, 1].map(|side| beyond(paths, states, side == 1, |index| limit(index, side))),
        };
        let min_shift = rule.min_shift.unwrap_or(typical.max(least[1]));
        Self { baseline, ambiguous, min_shift, diploid, purity, loss, gain }
    }
}

/// Which states and runs lie `above`, or else below, the limit of their draw and part.
fn beyond(paths: &Paths, states: &States, above: bool, limit: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut limits = Vec::with_capacity(states.levels.len());
    for (index, rows) in states.rows().enumerate() {
        limits.resize(rows.end, limit(index));
    }
    let runs = states
        .run_levels
        .iter()
        .zip(paths.states)
        .map(|(&level, &state)| (f64::from(level), limits[state as usize]));
    let rows = states.levels.iter().copied().zip(limits.iter().copied()).chain(runs);
    rows.map(|(level, limit)| f64::from(if above { level > limit } else { level < limit }))
        .collect()
}

/// The baseline of each chromosome taken alone, by chromosome and draw.
fn own_baselines(paths: &Paths, states: &States, data: &Observations) -> Vec<Vec<f64>> {
    let chromosomes = 0..data.autosomal.len();
    let own = |chromosome| {
        let alone: Vec<bool> = chromosomes.clone().map(|other| other == chromosome).collect();
        Occupancy::new(paths, states, data.offsets, &alone).baselines(true, MIN_SHIFT)
    };
    chromosomes.clone().map(own).collect()
}
