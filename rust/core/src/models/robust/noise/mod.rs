//! From measurements to values whose errors are independent, each with its precision.
//!
//! All of it rests on differences between neighbours, which copy number hardly touches, so it is
//! settled before sampling. Each effect is shrunk by its standard error: plain white noise keeps
//! its values, and weights of 1.

mod distance;
mod patches;

use super::data::{SAMPLE, median_gap};
use crate::data::observations::Observations;
use crate::data::scale::median;

/// Values are limited to this range about the median, so that sentinels widen no prior.
const VALUE_RANGE: (f64, f64) = (-5.0, 10.0);
const WEIGHT_RANGE: (f64, f64) = (1e-4, 1e4);
const NOISE_RANGE: (f64, f64) = (0.005, 2.0);
/// More probes than this at one position are several loci: the positions must be coarse.
const MAX_TIED: usize = 8;
/// Probes at one locus are taken to share half of their error, with the weight of this many pairs.
const PRIOR_PAIRS: f64 = 5.0;
/// The step, in its own sds, that halves what a locus predicts of the next.
const SURPRISING: f32 = 3.5;
/// At a level μ the noise gains an sd of this times μ²/√(1 + μ²/2): 0.08 at 1, and 0.5 at 4.
const GROWTH: f32 = 0.1;
/// The least scale of the outliers' Cauchy density, and that scale in sds of a noisy probe.
const OUTLIER_SCALE: f32 = 0.5;
const OUTLIER_SDS: f32 = 4.0;
/// The median of |x| for a standard normal x.
const MEDIAN_DEVIATION: f64 = 0.674_49;

/// What the user fixed.
#[derive(Debug, Clone, Copy)]
pub struct Fixed {
    pub centre: Option<f64>,
    pub noise: Option<f64>,
    pub max_correlation: f64,
}

/// The places that have a value, in order.
#[derive(Debug, Clone, Default)]
pub struct Loci {
    /// The first probe of each.
    pub probes: Vec<u32>,
    pub values: Vec<f32>,
    pub weights: Vec<f32>,
    pub outlier_scales: Vec<f32>,
    /// The other probes, whose values went into that of their locus.
    pub tied: Vec<u32>,
    pub centre: f64,
    pub noise: f64,
    /// φ at the median gap.
    pub correlation: f64,
}

impl Loci {
    pub fn new(input: &Observations, fixed: &Fixed) -> Self {
        let (mut loci, gaps) = Self::gather(input, fixed);
        // Scaled so that the variance of each is σ²(1 − φ). A chromosome's first locus has none.
        let mut steps: Vec<f32> = vec![0.0; loci.len()];
        for (i, step) in steps.iter_mut().enumerate().skip(1) {
            let (a, b) = (loci.weights[i - 1], loci.weights[i]);
            *step = (loci.values[i] - loci.values[i - 1]) * (a * b / (a + b)).sqrt();
        }
        let by_gap = distance::Effects::new(&steps, &gaps, fixed.max_correlation);
        loci.noise = fixed.noise.unwrap_or(by_gap.noise.clamp(NOISE_RANGE.0, NOISE_RANGE.1));
        loci.correlation = by_gap.typical_correlation();
        for (step, &gap) in steps.iter_mut().zip(&gaps) {
            *step = if gap == distance::NONE { f32::NAN } else { *step * by_gap.per_step(gap) };
        }
        let patches = patches::Variances::new(&steps);
        loci.whiten(&gaps, &by_gap, &patches);
        loci
    }

    pub fn len(&self) -> usize {
        self.probes.len()
    }

    /// The loci with their mean values, and the class of each one's gap from the one before.
    fn gather(input: &Observations, fixed: &Fixed) -> (Self, Vec<u8>) {
        let n = input.len();
        let observed = || (0..n).filter(|&t| input.is_observed(t));
        let centre = fixed.centre.unwrap_or_else(|| {
            let stride = observed().count() / SAMPLE + 1;
            median(&mut observed().step_by(stride).map(|t| input.values[t]).collect::<Vec<_>>())
        });
        let mut loci = Self { centre, ..Self::default() };
        loci.probes.reserve(n);
        loci.values.reserve(n);
        loci.weights.reserve(n);
        let (per_gap, mut gaps) = (median_gap(input).recip(), Vec::with_capacity(n));
        // The loci of several probes, each with their number; and the steps within loci and between.
        let (mut groups, mut within, mut between) = (Vec::new(), Vec::new(), Vec::new());
        let stride = n / SAMPLE + 1;
        for chromosome in input.chromosomes() {
            let (mut gap, mut size, mut last) = (f64::INFINITY, 0, (0.0, 0.0));
            for t in chromosome {
                gap += input.gaps[t];
                if !input.is_observed(t) {
                    continue;
                }
                let y = (input.values[t] - centre).clamp(VALUE_RANGE.0, VALUE_RANGE.1) as f32;
                let v = input.weight(t).clamp(WEIGHT_RANGE.0, WEIGHT_RANGE.1) as f32;
                let step = || f64::from((y - last.0) * (v * last.1 / (v + last.1)).sqrt());
                if gap == 0.0 && size < MAX_TIED {
                    let i = loci.len() - 1;
                    within.push(step());
                    loci.weights[i] += v;
                    loci.values[i] += (y - loci.values[i]) * v / loci.weights[i];
                    let after = loci.probes[i].max(loci.tied.last().map_or(0, |&t| t)) + 1;
                    loci.tied.extend(after..=t as u32);
                    size += 1;
                    if size > 2 {
                        groups.pop();
                    }
                    groups.push((i, size));
                } else {
                    if size > 0 && (stride == 1 || t % stride == 0) {
                        between.push(step());
                    }
                    loci.probes.push(t as u32);
                    loci.values.push(y);
                    loci.weights.push(v);
                    gaps.push(distance::class(gap * per_gap));
                    size = 1;
                }
                (gap, last) = (0.0, (y, v));
            }
        }
        if !groups.is_empty() {
            let pairs = within.len() as f64;
            let own = (step_scale(&mut within) / step_scale(&mut between).max(1e-9)).min(1.0);
            let shared = (pairs * (1.0 - own * own) + 0.5 * PRIOR_PAIRS) / (pairs + PRIOR_PAIRS);
            for (i, size) in groups {
                loci.weights[i] /= (1.0 + (size - 1) as f64 * shared) as f32;
            }
        }
        (loci, gaps)
    }

    /// Gives each locus its variance, and takes out of its value what the one before predicts.
    fn whiten(&mut self, gaps: &[u8], by_gap: &distance::Effects, patches: &patches::Variances) {
        let variance = self.noise.powi(2) as f32;
        self.outlier_scales.reserve(self.len());
        let (mut before, mut variance_before) = (0.0_f32, 1.0);
        for i in 0..self.len() {
            let (y, next) = (self.values[i], gaps.get(i + 1).map_or(distance::NONE, |&gap| gap));
            let mut own =
                variance * by_gap.variance(gaps[i].min(next)) * patches.at(i) / self.weights[i];
            self.outlier_scales
                .push(OUTLIER_SCALE.max(OUTLIER_SDS * own.sqrt() * by_gap.widening(gaps[i])));
            // Noise grows in deep losses and amplifications. The median of three says where those
            // are, as far as it stands out of the noise.
            let left = if gaps[i] == distance::NONE { 0.0 } else { before };
            let right = if next == distance::NONE { 0.0 } else { self.values[i + 1] };
            let level = left.min(right).max(left.max(right).min(y));
            let level = (level * level - 4.0 * own).max(0.0);
            own += (GROWTH * level).powi(2) / (1.0 + 0.5 * level);
            // Across a breakpoint or an outlier, the one before predicts nothing.
            let (phi, step) = (by_gap.correlation(gaps[i]), y - before);
            let surprise =
                step * step / (SURPRISING * SURPRISING * (1.0 - phi) * (own + variance_before));
            self.values[i] =
                y + step * phi / ((1.0 - phi) * (1.0 + surprise * surprise * surprise));
            self.weights[i] = variance / own * (1.0 - phi) / (1.0 + phi);
            (before, variance_before) = (y, own);
        }
    }
}

/// The robust sd of steps, which it overwrites.
///
/// Ties say nothing of the noise in rounded or imputed data. Where they are the rule, a part of the
/// typical step between unequal neighbours stands in, unless such steps are rare enough to be real.
pub fn step_scale(steps: &mut Vec<f64>) -> f64 {
    let all = steps.len();
    steps.retain_mut(|step| {
        *step = step.abs();
        *step > 0.0
    });
    let moving = steps.len() as f64 / all as f64;
    if moving > 0.05 { median(steps) / MEDIAN_DEVIATION * moving.sqrt() } else { 0.0 }
}

/// The difference of two means, each given as Σv and Σvy, scaled to the sd of the noise at weight 1.
#[inline]
pub fn contrast((a, left): (f64, f64), (b, right): (f64, f64)) -> f64 {
    (left * b - right * a) / (a * b * (a + b) + 1e-12).sqrt()
}

/// An estimate as far as it stands out of its error: 0 within `margin`, and nearly whole far beyond.
pub fn shrunk(estimate: f64, margin: f64) -> f64 {
    if estimate.abs() > margin { estimate - margin * margin / estimate } else { 0.0 }
}
