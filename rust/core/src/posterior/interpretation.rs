//! What each state of each draw means. The stopping rule and every table read it from here.

use super::band::Band;
use super::baseline::{Anchor, Baseline};
use super::ploidy;
use crate::data::draws::{Paths, States};
use crate::data::observations::Observations;
use crate::threshold;

/// How calls are made. What is not fixed here is taken from the draws.
#[derive(Debug, Clone, Copy, Default)]
pub struct Rule {
    pub baseline: Option<f64>,
    pub min_shift: Option<f64>,
    /// Whether each chromosome, being a part of its own, is called against its own baseline.
    pub relative: bool,
    pub purity: Option<f64>,
    /// The mean copy number of the tumour cells, and that of the normal ones.
    pub ploidy: Option<(f64, f64)>,
    /// The R package's rule, in place of a baseline and a threshold.
    pub band: Option<Band>,
}

#[derive(Debug, Clone)]
pub struct Interpretation {
    /// The level that counts as normal.
    pub baseline: f64,
    /// Whether another level, with different calls, has as good a claim to be normal.
    pub ambiguous: bool,
    pub min_shift: f64,
    /// The level of the normal copy number. It is the baseline, except under a band.
    pub diploid: f64,
    /// The stated purity, or a lower one that the levels call for.
    pub purity: Option<f64>,
    /// For each state, 1 if it is lost and otherwise 0. A band gives values in between.
    pub loss: Vec<f64>,
    pub gain: Vec<f64>,
}

impl Interpretation {
    pub fn new(
        paths: &Paths,
        states: &States,
        data: &Observations,
        anchor: &Anchor,
        rule: &Rule,
    ) -> Self {
        let found = Baseline::new(paths, states.levels, data.offsets, anchor, rule.min_shift);
        let fixed = rule.band.map(|band| band.centre).or(rule.baseline);
        let normal = fixed.unwrap_or(found.normal.level);
        let min_shift = rule
            .min_shift
            .unwrap_or_else(|| threshold::min_shift(data, paths, states.levels, normal));
        let ambiguous = fixed.is_none() && rule.ploidy.is_none() && found.has_rival(min_shift);
        let (diploid, purity) = match (rule.baseline, rule.ploidy) {
            (None, Some(ploidy)) => {
                ploidy::solve(&data.values_on(&anchor.chosen), &found.peaks, ploidy, rule.purity)
            }
            _ => (normal, rule.purity),
        };
        let baseline = fixed.unwrap_or(diploid);

        let parts = states.rows().len() / paths.n_draws();
        let [loss, gain] = match rule.band {
            Some(band) => band.labels(states, data, parts),
            None if rule.relative => beyond(states, &own_baselines(paths, states, data), min_shift),
            None => beyond(states, &[baseline], min_shift),
        };
        Self { baseline, ambiguous, min_shift, diploid, purity, loss, gain }
    }
}

/// Which states lie over `min_shift` below, and above, the baseline of their part.
fn beyond(states: &States, baselines: &[f64], min_shift: f64) -> [Vec<f64>; 2] {
    [-1.0, 1.0].map(|sign| {
        let mut labels = Vec::with_capacity(states.levels.len());
        for (rows, baseline) in states.rows().zip(baselines.iter().cycle()) {
            let shifts = states.levels[rows].iter().map(|level| sign * (level - baseline));
            labels.extend(shifts.map(|shift| f64::from(shift > min_shift)));
        }
        labels
    })
}

/// The baseline of each chromosome, taken alone.
fn own_baselines(paths: &Paths, states: &States, data: &Observations) -> Vec<f64> {
    let chromosomes = 0..data.autosomal.len();
    let own = |chromosome| {
        let alone: Vec<bool> = chromosomes.clone().map(|other| other == chromosome).collect();
        let anchor =
            Anchor { free: true, ..Anchor::new(&Observations { autosomal: &alone, ..*data }) };
        Baseline::new(paths, states.levels, data.offsets, &anchor, None).normal.level
    };
    chromosomes.clone().map(own).collect()
}
