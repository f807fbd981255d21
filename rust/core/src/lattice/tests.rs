//! The vector likelihood against a plain one, and the search against the prior and a long chain.

use std::f64::consts::{LN_2, TAU};

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::evidence::{Alleles, Stretch, imbalance};
use super::likelihood::{Batch, Likelihood};
use super::params::{Centre, Coordinates, Kind, Known, Params, Platform};
use super::points::{Lattice, Points};
use super::search::{self, Effort, Sample};
use super::target::Target;
use crate::mcmc::{Rng, normal, stream, uniform};
use crate::simd::{Isa, LANES, levels};

const KNOWN: Known = Known {
    platform: Platform::Array,
    has_alleles: true,
    genotyped: true,
    binned: false,
    purity: None,
    ploidy: None,
    baseline: None,
    p_tumour: 0.5,
    p_doubled: 0.35,
};
const EFFORT: Effort = Effort { grid: (20, 16), starts: 6, steps: 12, samples: 6000 };

/// Long stretches of a diploid tumour.
fn stretches(purity: f32, rng: &mut Rng) -> Vec<Stretch> {
    let states = [[1.0, 1.0], [1.0, 0.0], [2.0, 1.0], [1.0, 1.0], [2.0, 0.0]];
    let mut stretch = |[major, minor]: [f32; 2]| {
        let all = purity * (major + minor) + 2.0 * (1.0 - purity);
        let shown = imbalance(0.5 * purity * (major - minor) / all) + 0.004 * normal(rng) as f32;
        Stretch {
            level: (0.5 * all).log2() + 0.04 * normal(rng) as f32,
            variance: 0.04 * 0.04,
            alleles: Alleles { imbalance: shown, variance: 1.6e-5, floor: 0.0, homozygous: 0.0 },
            bases: 1e8,
            brevity: 0.2 * uniform(rng) as f32,
        }
    };
    (0..LANES).map(|i| stretch(states[i % states.len()])).collect()
}

/// The sum over the points, for a sample whose middle level is 0.
fn plain_likelihood(stretch: &Stretch, params: &Params, points: &Points) -> f64 {
    let [purity, gamma, offset] = [params.purity, params.gamma, params.offset].map(f64::from);
    let [level, seen, doubt] =
        [stretch.level, stretch.alleles.imbalance, stretch.alleles.variance].map(f64::from);
    let deviation = |u: f64| 0.5 * (u * (2.0 - u)).sqrt();
    let [low, high] =
        [-1.0, 1.0].map(|z| (seen.clamp(0.0, 1.0) + z * doubt.sqrt()).clamp(0.0, 1.0));
    let slope = ((high - low) / (deviation(high) - deviation(low))).min(5.0);
    let wavy = f64::from((1.0 - stretch.brevity) * stretch.variance) / 0.03_f64.powi(2);
    let term = |point: usize| {
        let all = (purity * f64::from(points.totals[point]) + 2.0 * (1.0 - purity)).max(0.06);
        let d = 0.5 * purity * f64::from(params.compression * points.excesses[point]) / all;
        let d = (d.powi(3) + f64::from(params.balance).powi(3)).cbrt();
        let shown = 1.0 - (1.0 - 4.0 * d * d).max(0.0).sqrt();
        let looseness = if point < points.first_loose { 0.0 } else { f64::from(points.looseness) };
        let step = 0.5 * looseness * purity * ((offset - level) / gamma).min(2.0).exp2();
        let of_level = f64::from(stretch.variance)
            + f64::from(params.level_scatter).powi(2) * (1.0 + (level / 0.7).powi(2) + wavy)
            + (step * gamma / LN_2).powi(2);
        let of_share = f64::from(params.share_scatter).powi(2)
            + 0.15 * (step * f64::from(params.compression)).powi(2);
        let of_imbalance = doubt + of_share * (slope * slope + 12.0 * of_share);
        let squares = (level - offset - gamma * (0.5 * all).log2()).powi(2) / of_level
            + (seen - shown).powi(2) / of_imbalance;
        let [long, short] = points.priors[point];
        let prior = f64::from(long + stretch.brevity * (short - long));
        prior * (-0.5 * squares).exp() * (doubt / of_imbalance / (TAU * of_level)).sqrt()
    };
    (0..points.priors.len()).map(term).sum()
}

#[test]
fn the_likelihood_is_that_of_a_plain_sum() {
    let rng = &mut stream(1, 0, 0);
    for kind in [Kind::NoTumour, Kind::Undoubled, Kind::Doubled].repeat(20) {
        let stretches = stretches(uniform(rng) as f32, rng);
        let z = std::array::from_fn(|_| normal(rng) as f32);
        let params = KNOWN.params(kind, &z, Centre::new(&stretches));
        for (name, isa) in levels() {
            let mut likelihood = Likelihood::new(Lattice::new([1, 1], true));
            dispatch!(isa, simd => {
                likelihood.set(simd, &params, 5);
                likelihood.of(simd, &params, &Batch::new(&stretches, 0.0)).reduce_sum()
            });
            let points = &likelihood.points;
            for (stretch, found) in stretches.iter().zip(likelihood.sums[points.priors.len() - 1]) {
                let wanted = plain_likelihood(stretch, &params, points);
                let error = (f64::from(found) - wanted).abs();
                assert!(error < 2e-3 * wanted + 1e-8, "{name}: {found} for {wanted} at {params:?}");
            }
            let total: f32 = points.priors.iter().map(|[long, _]| long).sum();
            assert!((0.75..1.1).contains(&total), "the priors add up to {total} at {params:?}");
        }
    }
}

/// The mean of a quantity over the samples that have it, and its standard error.
fn mean(samples: &[Sample], of: impl Fn(&Sample) -> Option<f64>) -> (f64, f64) {
    let best = samples.iter().map(|sample| sample.log_weight).fold(f32::MIN, f32::max);
    let weigh = |s: &Sample| Some((of(s)?, f64::from(s.log_weight - best).exp()));
    let values: Vec<(f64, f64)> = samples.iter().filter_map(weigh).collect();
    let total: f64 = values.iter().map(|(_, weight)| weight).sum();
    let mean = values.iter().map(|(x, weight)| x * weight).sum::<f64>() / total;
    let squares: f64 = values.iter().map(|(x, weight)| ((x - mean) * weight).powi(2)).sum();
    (mean, squares.sqrt() / total)
}

fn samples(target: &mut Target, rng: &mut Rng) -> Vec<Sample> {
    let modes = search::modes(target, EFFORT);
    search::sample(target, &modes, EFFORT, rng)
}

#[test]
fn without_evidence_the_samples_follow_the_prior() {
    let (rng, known) =
        (&mut stream(2, 0, 0), Known { baseline: Some(0.0), p_tumour: 1.0, ..KNOWN });
    let mut target = Target::new(Isa::new(), stretches(0.5, rng), known);
    target.weights.as_flattened_mut().fill(0.0);
    let samples = samples(&mut target, rng);
    let doubled = mean(&samples, |s| Some(f64::from(s.params.kind == Kind::Doubled)));
    let under_median = mean(&samples, |s| Some(f64::from(s.params.purity < 0.5_f32.powf(1.4))));
    for ((found, error), wanted) in [(doubled, 0.35), (under_median, 0.5)] {
        assert!(error < 0.02 && (found - wanted).abs() < 4.0 * error, "{found} ± {error}");
    }
}

#[test]
fn a_mode_is_sampled_as_a_long_chain_samples_it() {
    let (rng, known) = (&mut stream(3, 0, 0), Known { platform: Platform::Sequencing, ..KNOWN });
    let mut target = Target::new(Isa::new(), stretches(0.5, rng), known);
    let near = |kind: Kind, purity: f32| kind == Kind::Undoubled && (purity - 0.5).abs() < 0.08;
    let samples = samples(&mut target, rng);

    let mut z = known.place(Coordinates::default(), 0.5, 2.0, target.centre);
    let (mut height, mut chain) = (target.log_density(Kind::Undoubled, &z), Vec::new());
    for step in 0..300_000 {
        let mut new = z;
        new[step % z.len()] += normal(rng) as f32 * if step % z.len() < 2 { 0.06 } else { 2.0 };
        let proposed = target.log_density(Kind::Undoubled, &new);
        let inside = near(Kind::Undoubled, target.params(Kind::Undoubled, &new).purity);
        if inside && uniform(rng).ln() < f64::from(proposed - height) {
            (z, height) = (new, proposed);
        }
        chain.push(f64::from(target.params(Kind::Undoubled, &z).purity) - 0.5);
    }
    for power in [1, 2] {
        let moment = |s: &Sample| (f64::from(s.params.purity) - 0.5).powi(power);
        let (found, error) =
            mean(&samples, |s| near(s.params.kind, s.params.purity).then(|| moment(s)));
        let batch = |batch: &[f64]| batch.iter().map(|x| x.powi(power)).sum::<f64>() / 10_000.0;
        let means: Vec<f64> = chain.chunks(10_000).map(batch).collect();
        let wanted = means.iter().sum::<f64>() / 30.0;
        let variance = means.iter().map(|x| (x - wanted).powi(2)).sum::<f64>() / (29.0 * 30.0);
        let error = error.hypot(variance.sqrt());
        assert!((found - wanted).abs() < 4.0 * error, "{found} for {wanted} ± {error}");
    }
}
