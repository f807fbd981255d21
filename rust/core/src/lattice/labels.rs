//! Draws the copies of every run of every draw.

use std::cmp::Reverse;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::evidence::{Alleles, Evidence, Stretch, deviation, imbalance};
use super::likelihood::{Batch, Likelihood};
use super::params::{Kind, Params};
use super::points::{Lattice, Mixture, State, total};
use super::solutions::{Posterior, Sample};
use crate::mcmc::{Rng, normal, uniform};
use crate::posterior::likeliest;
use crate::simd::{Isa, LANES};

/// The points that stand for the subclones of any size.
const STEPS: usize = 9;
/// Tumours under about this purity can seldom be ruled out, so they would give every sample some
/// chance of any state anywhere. They are left out, as shifts under the threshold are from ratios.
const FAINT: f64 = 0.05;
/// An allele that is lost does not come back. So between two stretches with LOH, the prior that a
/// very short one has both alleles is less by this factor.
const REGAINED: f32 = 0.005;
/// Its multiples, modulo 1, cover the unit interval evenly.
const GOLDEN: f64 = 0.618_033_988_749_895;

/// By run. States are 256 × major + minor copies.
#[derive(Debug, Clone, Default)]
pub struct Labels {
    /// The state of most tumour cells, their share, and the state of the others.
    pub states: Vec<u16>,
    pub fractions: Vec<f32>,
    pub others: Vec<u16>,
    /// The `Call` of the state, against the copies in normal cells.
    pub calls: Vec<u8>,
}

impl Labels {
    /// Each draw takes its parameters from one sample of the `solution`, or of any. `single` says
    /// for each probe whether normal cells have one copy of it.
    pub fn new(
        isa: Isa,
        (evidence, posterior): (&Evidence, &Posterior),
        solution: Option<usize>,
        single: &[bool],
        rng: &mut Rng,
    ) -> Self {
        let (paths, short) = (evidence.paths, evidence.short());
        let mut lattices =
            [[1, 1], [1, 0]].map(|germline| Likelihood::new(Lattice::new(germline, true)));
        let mut mixtures: Vec<Option<Mixture>> = vec![None; paths.ends.len()];
        let mut calls = vec![0; paths.ends.len()];
        let (mut runs, mut stretches) = (Vec::new(), Vec::new());
        for (draw, params) in resample(&posterior.samples, solution, paths.n_draws()).enumerate() {
            for (is_single, likelihood) in [false, true].into_iter().zip(&mut lattices) {
                let all = (paths.offsets[draw] as usize..).zip(paths.runs(draw).map(|run| run.0));
                runs.clear();
                runs.extend(all.filter(|(_, on)| single[(on.start + on.end) / 2] == is_single));
                // The longest come first, so that a short one knows its flanks.
                runs.sort_unstable_by_key(|(run, probes)| (Reverse(probes.len()), *run));
                stretches.clear();
                dispatch!(isa, simd => {
                    for (run, probes) in &runs {
                        let (mean, error) = (evidence.means[*run], evidence.errors[*run]);
                        stretches.push(evidence.stretch(probes.clone(), mean, error * error, short));
                    }
                    if !runs.is_empty() {
                        likelihood.set(simd, &params, STEPS);
                    }
                    for (runs, stretches) in runs.chunks(LANES).zip(stretches.chunks(LANES)) {
                        let batch = Batch::new(stretches, posterior.middle);
                        let sums = likelihood.of(simd, &params, &batch);
                        for (lane, (&(run, _), stretch)) in runs.iter().zip(stretches).enumerate() {
                            let found = loop {
                                let wanted = uniform(rng) as f32 * sums.as_slice()[lane];
                                let point = likelihood.sums.partition_point(|sum| sum[lane] < wanted);
                                let found = mixture(likelihood, point, stretch, &params, rng);
                                let doubted = found.state[1] > 0
                                    && (uniform(rng) as f32) < stretch.brevity * (1.0 - REGAINED);
                                if !(doubted && within_loh(evidence, &mixtures, run)) {
                                    break found;
                                }
                            };
                            mixtures[run] = Some(found);
                            let change = total(found.state) - total(likelihood.lattice.germline);
                            calls[run] = likeliest(f64::from(change < 0.0), f64::from(change > 0.0)) as u8;
                        }
                    }
                });
            }
        }
        let code = |state: State| u16::from_be_bytes(state);
        let mixtures = mixtures.iter().flatten();
        Self {
            states: mixtures.clone().map(|mixture| code(mixture.state)).collect(),
            fractions: mixtures.clone().map(|mixture| mixture.fraction).collect(),
            others: mixtures.map(|mixture| code(mixture.other)).collect(),
            calls,
        }
    }
}

/// Whether a run's flanks have one allele alone in most cells. They are the nearest runs of its
/// chromosome that have their copies already.
fn within_loh(evidence: &Evidence, mixtures: &[Option<Mixture>], run: usize) -> bool {
    let goes_on = |run: usize| evidence.offsets.binary_search(&evidence.paths.ends[run]).is_err();
    let before = (0..run).rev().take_while(|&i| goes_on(i)).find_map(|i| mixtures[i]);
    let after = (run..).take_while(|&i| goes_on(i)).find_map(|i| mixtures[i + 1]);
    let has_loh =
        |flank: Mixture| flank.state[0] > 0 && flank.state[1] == 0 && flank.fraction > 0.5;
    before.or(after).is_some_and(has_loh) && after.is_none_or(has_loh)
}

/// Evenly spread over the weights, and over the draws.
fn resample(
    samples: &[Sample],
    solution: Option<usize>,
    count: usize,
) -> impl Iterator<Item = Params> + use<> {
    let mut chosen: Vec<Sample> =
        samples.iter().filter(|s| solution.is_none_or(|own| own == s.solution)).copied().collect();
    chosen.iter_mut().for_each(|s| s.weight /= 1.0 + (FAINT / f64::from(s.params.purity)).powi(4));
    chosen.sort_by_key(|sample| sample.solution);
    (1..chosen.len()).for_each(|i| chosen[i].weight += chosen[i - 1].weight);
    (0..count).map(move |draw| {
        let wanted = ((draw as f64 + 0.5) * GOLDEN).fract() * chosen[chosen.len() - 1].weight;
        chosen[chosen.partition_point(|sample| sample.weight < wanted)].params
    })
}

/// `point` is an index of the likelihood's sums.
fn mixture(
    likelihood: &Likelihood,
    point: usize,
    stretch: &Stretch,
    params: &Params,
    rng: &mut Rng,
) -> Mixture {
    let found = if point < likelihood.points.priors.len() {
        likelihood.points.mixture(point, params.kind)
    } else {
        stray(stretch, params, likelihood.lattice.germline, rng)
    };
    let mosaic = params.kind == Kind::NoTumour && found.fraction < 1.0;
    if mosaic { constitutional(found, stretch, rng) } else { found }
}

/// Off the lattice, as amplifications are: the whole copies nearest to a draw of what is shown. Where
/// noise cannot explain what that leaves over, other cells do.
fn stray(stretch: &Stretch, params: &Params, germline: State, rng: &mut Rng) -> Mixture {
    let Alleles { imbalance, variance, .. } = stretch.alleles;
    let sds = [(stretch.variance + params.level_scatter.powi(2)).sqrt(), variance.sqrt().min(0.4)];
    let copies_at = |z: [f32; 2]| {
        let copies = params.copies(stretch.level + z[0] * sds[0], total(germline));
        let (copies, d) = (copies.clamp(0.0, 255.0), deviation(imbalance + z[1] * sds[1]));
        let d = (d.powi(3) - params.balance.powi(3)).max(0.0).cbrt() / params.compression;
        let all = copies + 2.0 * (1.0 - params.purity) / params.purity;
        (copies, (0.5 * copies - d * all).max(0.0) * f32::from(germline[1]))
    };
    let (copies, minor) = copies_at([(); 2].map(|_| normal(rng) as f32));
    let minor = minor.round().min((0.5 * copies.round()).floor());
    let state = [copies.round() - minor, minor].map(|copies| copies as u8);
    let [shown, raised] =
        [[0.0; 2], [1.0; 2]].map(copies_at).map(|(all, minor)| [all - minor, minor]);
    let left = [0, 1].map(|i| shown[i] - f32::from(state[i]));
    // The alleles say which of them differs, but only as far as the level bears that out.
    let (all, sign) = ((left[0] + left[1]).abs(), (left[0] + left[1]).signum());
    let i = usize::from(sign * left[1] > sign * left[0]);
    let share = (sign * left[i]).min(2.0 * all).min(0.5);
    let noise = (raised[0] - shown[0]).hypot(raised[1] - shown[1]).hypot(0.03 * (copies + 2.0));
    let mut other = state;
    other[i] = other[i].saturating_add_signed(sign as i8);
    let other = [other[0].max(other[1]), other[0].min(other[1])];
    match params.kind {
        // An unaltered stretch would be at its point.
        Kind::NoTumour if state == germline => Mixture::new(([state, other], share), params.kind),
        _ if share < 2.0 * noise => Mixture::clonal(state),
        _ => Mixture { state, fraction: 1.0 - share, other },
    }
}

/// Arrays and a probe at either end shrink the level of a short germline variant, which then looks
/// mosaic. So it is in all cells if its alleles allow that.
fn constitutional(found: Mixture, stretch: &Stretch, rng: &mut Rng) -> Mixture {
    let seen = stretch.alleles;
    let likelihood = |share: f32| {
        let [major, minor] = [0, 1]
            .map(|i| share * f32::from(found.state[i]) + (1.0 - share) * f32::from(found.other[i]));
        let apart = imbalance(0.5 * (major - minor) / (major + minor).max(0.1)) - seen.imbalance;
        (-0.5 * apart * apart / seen.variance).exp().max(seen.floor)
    };
    let in_all = if found.state[1] == 0 { seen.homozygous } else { likelihood(1.0) };
    // Another share of the cells may fit better than the one that was found.
    let allowed = (in_all / likelihood(found.fraction).max(0.05)).min(1.0);
    let chance = stretch.brevity * allowed * (2.5 * found.fraction).min(1.0);
    if (uniform(rng) as f32) < chance { Mixture::clonal(found.state) } else { found }
}
