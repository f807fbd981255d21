//! The probes as the default model reads them: centred, limited, and classed by distance.

use std::f64::consts::{PI, TAU};

use crate::data::observations::Observations;
use crate::data::scale::median;

/// Values are limited to this range about the median, so that sentinels widen no prior.
pub const VALUE_RANGE: (f64, f64) = (-5.0, 10.0);
/// The scale of the outliers' Cauchy density.
pub const OUTLIER_SCALE: f64 = 0.5;
/// A probe this many s₀ from the median of the last three predicts nothing about the next.
pub const MAX_LINK: f64 = 4.0;
/// The class of a chromosome's first probe.
pub const START: u8 = 0;
/// Distances relative to the median gap are limited to this range; the floor serves ties.
const DISTANCE_RANGE: (f64, f64) = (1.0 / 64.0, 1e9);
const WEIGHT_RANGE: (f64, f64) = (1e-6, 1e4);
const MIN_NOISE: f64 = 0.005;
/// Robust estimates of scale look at about this many probes, evenly spread.
const SAMPLE: usize = 50_000;

#[derive(Debug, Clone, Copy, Default)]
pub struct Probe {
    /// The value, less the centre.
    pub y: f32,
    /// The square root of the weight; 0 if the value is missing.
    pub root: f32,
    /// The outlier density, over the factor root/√2π that all Gaussian densities here leave out.
    pub outlier: f32,
    /// How many earlier probes have values.
    pub seen: u32,
    pub class: u8,
    /// `class` if its noise is correlated with the previous probe's, and otherwise [`START`].
    pub link: u8,
}

#[derive(Debug, Clone)]
pub struct Data {
    /// The probes, then one without a value that closes the last chromosome.
    pub probes: Vec<Probe>,
    pub centre: f64,
    /// s₀, a robust estimate of the noise.
    pub noise: f64,
    /// The unit of distance: the median gap.
    pub unit: f64,
    /// The mean distance in each class of a quarter octave; 0 for [`START`].
    pub distances: Vec<f64>,
    /// How many probes have each class as their `link`.
    pub links: Vec<f64>,
    pub total_distance: f64,
    pub n_chromosomes: usize,
    /// The sum over probes of ln(root/√2π).
    pub log_constant: f64,
}

impl Data {
    /// `centre` and `noise` are estimated unless given.
    pub fn new(input: &Observations, centre: Option<f64>, noise: Option<f64>) -> Self {
        let n = input.len();
        let mut values: Vec<f64> =
            (0..n).filter(|&t| input.is_observed(t)).map(|t| input.values[t]).collect();
        let noise = noise.unwrap_or_else(|| noise_scale(&values));
        let centre = centre.unwrap_or_else(|| median(&mut values));
        drop(values);

        let mut probes = vec![Probe::default(); n + 1];
        let (unit, distances, total_distance) = classify(input, &mut probes);
        let (mut seen, mut log_constant, mut links) = (0, 0.0, vec![0.0; distances.len()]);
        for chromosome in input.chromosomes() {
            let (mut recent, mut predicts) = ([0.0; 2], false);
            for t in chromosome {
                let probe = &mut probes[t];
                probe.seen = seen;
                if !input.is_observed(t) {
                    predicts = false;
                    continue;
                }
                let y = (input.values[t] - centre).clamp(VALUE_RANGE.0, VALUE_RANGE.1);
                let root = input.weight(t).clamp(WEIGHT_RANGE.0, WEIGHT_RANGE.1).sqrt();
                let outlier =
                    OUTLIER_SCALE * TAU.sqrt() / (PI * root * (OUTLIER_SCALE.powi(2) + y * y));
                (probe.y, probe.root, probe.outlier) = (y as f32, root as f32, outlier as f32);
                probe.link = if predicts { probe.class } else { START };
                links[usize::from(probe.link)] += 1.0;
                predicts = (y - middle(recent[0], recent[1], y)).abs() <= MAX_LINK * noise;
                recent = [recent[1], y];
                seen += 1;
                log_constant += if root == 1.0 { 0.0 } else { root.ln() };
            }
        }
        probes[n].seen = seen;
        log_constant -= 0.5 * f64::from(seen) * TAU.ln();
        let n_chromosomes = input.offsets.len() - 1;
        Self {
            probes,
            centre,
            noise,
            unit,
            distances,
            links,
            total_distance,
            n_chromosomes,
            log_constant,
        }
    }

    pub fn n_probes(&self) -> usize {
        self.probes.len() - 1
    }

    pub fn n_observed(&self) -> f64 {
        f64::from(self.probes[self.n_probes()].seen)
    }

    /// The median of every three neighbouring values, which no lone outlier moves.
    pub fn running_medians(&self) -> impl Iterator<Item = f64> + '_ {
        let values =
            self.probes.iter().filter(|probe| probe.root > 0.0).map(|probe| f64::from(probe.y));
        values.scan([0.0; 2], |recent, y| {
            let [a, b] = std::mem::replace(recent, [recent[1], y]);
            Some(middle(a, b, y))
        })
    }
}

/// The median of three.
pub fn middle(a: f64, b: f64, c: f64) -> f64 {
    a.min(b).max(a.max(b).min(c))
}

/// The robust sd of neighbour differences over √2.
///
/// Ties say nothing of the noise in rounded or imputed data. Where they are the rule, half the
/// typical step between unequal neighbours stands in, unless such steps are rare enough to be real.
pub fn noise_scale(values: &[f64]) -> f64 {
    let pairs = values.windows(2).step_by(values.len() / SAMPLE + 1);
    let all = pairs.len();
    let mut steps: Vec<f64> =
        pairs.map(|pair| (pair[1] - pair[0]).abs()).filter(|&step| step > 0.0).collect();
    let moving = steps.len() as f64 / all as f64;
    let scale = median(&mut steps) / (0.674_49 * 2_f64.sqrt()) * moving.sqrt();
    if moving > 0.05 { scale.clamp(MIN_NOISE, 2.0) } else { MIN_NOISE }
}

/// Sets each probe's class. Returns the median gap, each class's distance, and the total distance.
fn classify(input: &Observations, probes: &mut [Probe]) -> (f64, Vec<f64>, f64) {
    let inner = || input.chromosomes().flat_map(|probes| probes.start + 1..probes.end);
    let sampled = inner().step_by(input.len() / SAMPLE + 1).map(|t| input.gaps[t]);
    let unit = median(&mut sampled.filter(|&gap| gap > 0.0).collect::<Vec<_>>());
    let unit = if unit.is_nan() { 1.0 } else { unit };

    // A float's exponent and first two fraction bits count quarter octaves, near enough.
    let quarter = |distance: f64| (distance.to_bits() >> 50) as usize;
    let (mut class_of, mut totals) = ([START; 256], vec![(0.0, 1.0)]);
    inner().for_each(|t| {
        let distance = (input.gaps[t] / unit).clamp(DISTANCE_RANGE.0, DISTANCE_RANGE.1);
        // The factor puts the median gap in the middle of a class.
        let class = &mut class_of[quarter(1.1 * distance) - quarter(DISTANCE_RANGE.0)];
        if *class == START {
            *class = totals.len() as u8;
            totals.push((0.0, 0.0));
        }
        let (sum, count) = &mut totals[usize::from(*class)];
        (*sum, *count) = (*sum + distance, *count + 1.0);
        probes[t].class = *class;
    });
    let total = totals.iter().map(|(sum, _)| sum).sum();
    (unit, totals.iter().map(|(sum, count)| sum / count).collect(), total)
}
