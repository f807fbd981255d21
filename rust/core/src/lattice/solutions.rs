//! The posterior of purity and ploidy, and its division into solutions.

use super::evidence::Stretch;
use super::params::{Kind, Known, Params};
use super::search::{self, Effort, Mode};
use super::target::Target;
use crate::mcmc::Rng;
use crate::simd::Isa;

/// A solution holds the samples within this much of its purity, and of its ploidy.
const WINDOW: [f64; 2] = [0.05, 0.3];
/// Samples away from every mode make further solutions until this much is left, or there are so many.
const LEFT_OVER: f64 = 0.005;
const MOST: usize = 24;
/// The v of `hedge` between clonal tumours, and its growth with the subclonal share of the genome in
/// the likelier one and in the other. They were set on benchmarks/hard_tumours.py.
const DOUBT: [f64; 3] = [0.1, 1.5, 0.4];
/// That between no tumour and any.
const DOUBT_OF_ANY: f64 = 0.3;
/// The share of the posterior that lies under an upper limit.
const UPPER: f64 = 0.95;

const WITH_ALLELES: Effort = Effort { grid: (20, 16), starts: 6, steps: 12, samples: 1500 };
const RATIOS_ALONE: Effort = Effort { grid: (10, 8), starts: 3, steps: 10, samples: 240 };

#[derive(Debug, Clone, Copy)]
pub struct Sample {
    pub params: Params,
    /// 0 and 2 without a tumour.
    pub purity: f64,
    pub ploidy: f64,
    /// These add up to 1.
    pub weight: f64,
    pub solution: usize,
}

#[derive(Debug, Clone)]
pub struct Posterior {
    /// Solutions are numbered from the likeliest.
    pub samples: Vec<Sample>,
    /// If there seems to be no tumour: the purity under which one might have gone unseen.
    pub limit: f64,
    /// The level of the median base.
    pub middle: f32,
}

impl Posterior {
    pub fn new(isa: Isa, stretches: Vec<Stretch>, known: Known, rng: &mut Rng) -> Self {
        let effort = if known.has_alleles { WITH_ALLELES } else { RATIOS_ALONE };
        let mut target = Target::new(isa, stretches, known);
        let modes = search::modes(&mut target, effort);
        let drawn = search::sample(&mut target, &modes, effort, rng);
        let best = drawn.iter().map(|sample| sample.log_weight).fold(f32::MIN, f32::max);
        let mut samples: Vec<Sample> = (drawn.iter())
            .map(|&search::Sample { params, place: [purity, ploidy], log_weight }| {
                let weight = (log_weight - best).max(-600.0);
                Sample { params, purity, ploidy, weight: f64::from(weight).exp(), solution: 0 }
            })
            .collect();
        let total: f64 = samples.iter().map(|sample| sample.weight).sum();
        samples.iter_mut().for_each(|sample| sample.weight /= total);
        let tumours = modes.iter().filter(|mode| mode.kind != Kind::NoTumour);
        divide(&mut samples, tumours.map(|mode| mode.place));
        hedge(&mut samples);
        rank(&mut samples);
        let normal = modes.iter().find(|mode| mode.kind == Kind::NoTumour);
        let limit = normal.map_or(0.0, |mode| limit(&mut target, mode).max(highest(&samples)));
        Self { samples, limit, middle: target.centre.middle }
    }
}

/// The purity under which 95% of the posterior lies, given a tumour.
fn highest(samples: &[Sample]) -> f64 {
    let mut tumours: Vec<&Sample> = samples.iter().filter(|s| s.purity > 0.0).collect();
    tumours.sort_by(|a, b| a.purity.total_cmp(&b.purity));
    let mut left = UPPER * tumours.iter().map(|sample| sample.weight).sum::<f64>();
    let passes = |sample: &&Sample| {
        left -= sample.weight;
        left <= 0.0
    };
    tumours.into_iter().find(passes).map_or(0.0, |sample| sample.purity)
}

/// The same for a tumour with the usual events on top of
/// the noise and the events that `normal` finds.
fn limit(target: &mut Target, normal: &Mode) -> f64 {
    const STEPS: i32 = 40;
    let flat = target.params(normal.kind, &normal.centre);
    target.log_likelihood(&flat);
    let weights = target.weights.as_flattened_mut().iter_mut().zip(target.plain.as_flattened());
    weights.for_each(|(weight, plain)| *weight = weight.sqrt() * plain);
    let purities = (1..=STEPS).map(|step| 1.15_f32.powi(step - STEPS));
    let mass = |purity: f32| {
        let params = Params { kind: Kind::Undoubled, purity, ..flat };
        f64::from(target.log_likelihood(&params) + target.log_altered() + purity.ln())
    };
    let masses: Vec<f64> = purities.clone().map(mass).collect();
    let best = masses.iter().copied().fold(f64::MIN, f64::max);
    let mut left = UPPER * masses.iter().map(|mass| (mass - best).exp()).sum::<f64>();
    for (purity, mass) in purities.zip(masses.iter().map(|mass| (mass - best).exp())) {
        if mass >= left {
            return (f64::from(purity) * 1.15_f64.powf(left / mass - 0.5)).min(1.0);
        }
        left -= mass;
    }
    1.0
}

/// Gives each sample its solution. No tumour is one; the others are windows about the `modes`, and
/// then about the weightiest samples that are left.
fn divide(samples: &mut [Sample], mut modes: impl Iterator<Item = [f64; 2]>) {
    let distance = |sample: &Sample, centre: [f64; 2]| {
        let apart = [sample.purity - centre[0], sample.ploidy - centre[1]];
        (apart[0].abs() / WINDOW[0]).max(apart[1].abs() / WINDOW[1])
    };
    let mut left: Vec<&mut Sample> = samples.iter_mut().filter(|s| s.purity > 0.0).collect();
    let mut centres: Vec<[f64; 2]> = Vec::new();
    while centres.len() < MOST && !left.is_empty() {
        let weightiest = || {
            let best = left.iter().max_by(|a, b| a.weight.total_cmp(&b.weight))?;
            let much = left.iter().map(|sample| sample.weight).sum::<f64>() > LEFT_OVER;
            much.then_some([best.purity, best.ploidy])
        };
        let apart = |mode: &[f64; 2]| {
            centres.iter().all(|centre| (0..2).any(|i| (mode[i] - centre[i]).abs() > WINDOW[i]))
        };
        let Some(mut centre) = modes.find(apart).or_else(weightiest) else { break };
        for _ in 0..4 {
            let within = left.iter().filter(|sample| distance(sample, centre) <= 1.0);
            let [weight, purity, ploidy] = within.fold([0.0; 3], |sums, s| {
                [sums[0] + s.weight, sums[1] + s.weight * s.purity, sums[2] + s.weight * s.ploidy]
            });
            centre = if weight > 0.0 { [purity / weight, ploidy / weight] } else { centre };
        }
        centres.push(centre);
        let within = left.extract_if(.., |sample| distance(sample, centre) <= 1.0);
        within.for_each(|sample| sample.solution = centres.len());
    }
    for sample in left {
        let nearer = |a: &usize, b: &usize| {
            distance(sample, centres[*a]).total_cmp(&distance(sample, centres[*b]))
        };
        sample.solution = 1 + (0..centres.len()).min_by(nearer).unwrap_or(0);
    }
}

fn masses(samples: &[Sample]) -> Vec<f64> {
    let mut masses = vec![0.0; MOST + 1];
    samples.iter().for_each(|sample| masses[sample.solution] += sample.weight);
    masses
}

/// Allows for the model being wrong, which leaves long odds in doubt.
///
/// Log odds Δ count β times, where β is unknown: Gamma with mean 1 and variance v. The odds are then
/// (1 + vΔ)^(−1/v). Subclones are what the model knows least of, so v grows with those that either of
/// two tumours needs. The odds of there being any tumour are treated likewise.
fn hedge(samples: &mut [Sample]) {
    let odds = |ratio: f64, v: f64| (1.0 + v * ratio.ln().abs()).powf(ratio.ln().signum() / v);
    let (masses, mut mixed) = (masses(samples), [0.0; MOST + 1]);
    for Sample { params, weight, solution, .. } in samples.iter() {
        mixed[*solution] += weight / masses[*solution] * f64::from(params.shared + params.diffuse);
    }
    let best = (1..=MOST).max_by(|&a, &b| masses[a].total_cmp(&masses[b])).unwrap_or(1);
    let mut hedged: [f64; MOST + 1] = std::array::from_fn(|i| {
        odds(masses[i] / masses[best], DOUBT[0] + DOUBT[1] * mixed[best] + DOUBT[2] * mixed[i])
    });
    let tumours = |masses: &[f64]| masses[1..].iter().sum::<f64>();
    hedged[0] = tumours(&hedged) * odds(masses[0] / tumours(&masses), DOUBT_OF_ANY);
    let total: f64 = hedged.iter().sum();
    samples.iter_mut().for_each(|s| s.weight *= hedged[s.solution] / (total * masses[s.solution]));
}

/// Numbers the solutions from the likeliest.
fn rank(samples: &mut [Sample]) {
    let masses = masses(samples);
    let rank =
        |own: usize| (0..masses.len()).filter(|&i| (masses[i], own) > (masses[own], i)).count();
    let ranks: Vec<usize> = (0..masses.len()).map(rank).collect();
    samples.iter_mut().for_each(|sample| sample.solution = ranks[sample.solution]);
}
