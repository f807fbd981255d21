//! Draws the copies of every run of every draw.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::evidence::{Evidence, Stretch, deviation};
use super::likelihood::{Batch, Likelihood};
use super::params::{Known, Params};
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
        (evidence, known, posterior): (&Evidence, &Known, &Posterior),
        solution: Option<usize>,
        single: &[bool],
        rng: &mut Rng,
    ) -> Self {
        let (paths, short) = (evidence.paths, evidence.short());
        let mut lattices =
            [[1, 1], [1, 0]].map(|germline| Likelihood::new(Lattice::new(germline, true)));
        let mut mixtures = vec![Mixture::clonal([0, 0]); paths.ends.len()];
        let mut calls = vec![0; paths.ends.len()];
        let (mut runs, mut stretches) = (Vec::new(), Vec::new());
        for (draw, params) in resample(&posterior.samples, solution, paths.n_draws()).enumerate() {
            for (is_single, likelihood) in [false, true].into_iter().zip(&mut lattices) {
                runs.clear();
                stretches.clear();
                dispatch!(isa, simd => {
                    for (run, (probes, _)) in (paths.offsets[draw] as usize..).zip(paths.runs(draw)) {
                        if single[(probes.start + probes.end) / 2] == is_single {
                            let (mean, error) = (evidence.means[run], evidence.errors[run]);
                            stretches.push(evidence.stretch(probes, mean, error * error, short));
                            runs.push(run);
                        }
                    }
                    if !runs.is_empty() {
                        likelihood.set(simd, &params, STEPS);
                    }
                    for (runs, stretches) in runs.chunks(LANES).zip(stretches.chunks(LANES)) {
                        let batch = Batch::new(stretches, posterior.middle, known.p_expected);
                        let sums = likelihood.of(simd, &params, &batch);
                        for (lane, (&run, stretch)) in runs.iter().zip(stretches).enumerate() {
                            let wanted = uniform(rng) as f32 * sums.as_slice()[lane];
                            let point = likelihood.sums.partition_point(|sum| sum[lane] < wanted);
                            mixtures[run] = mixture(likelihood, point, stretch, &params, rng);
                            let change = total(mixtures[run].state) - total(likelihood.lattice.germline);
                            calls[run] = likeliest(f64::from(change < 0.0), f64::from(change > 0.0)) as u8;
                        }
                    }
                });
            }
        }
        let code = |state: State| u16::from_be_bytes(state);
        Self {
            states: mixtures.iter().map(|mixture| code(mixture.state)).collect(),
            fractions: mixtures.iter().map(|mixture| mixture.fraction).collect(),
            others: mixtures.iter().map(|mixture| code(mixture.other)).collect(),
            calls,
        }
    }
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
    let past = point.checked_sub(likelihood.points.priors.len());
    match (past, stretch.expected) {
        (None, _) => likelihood.points.mixture(point, params.kind),
        (Some(0), Some(state)) => Mixture::clonal(state),
        _ => Mixture::clonal(nearest(stretch, params, likelihood.lattice.germline, rng)),
    }
}

/// Off the lattice, as amplifications are: the whole copies nearest to a draw of what is shown.
fn nearest(stretch: &Stretch, params: &Params, germline: State, rng: &mut Rng) -> State {
    let mut drawn = |mean: f32, sd: f32| mean + sd * normal(rng) as f32;
    let level = drawn(stretch.level, (stretch.variance + params.level_scatter.powi(2)).sqrt());
    let copies = params.copies(level, total(germline)).round().clamp(0.0, 255.0);
    let imbalance = drawn(stretch.alleles.imbalance, stretch.alleles.variance.sqrt().min(0.2));
    let d = (deviation(imbalance).powi(3) - params.balance.powi(3)).max(0.0).cbrt();
    let all = copies + 2.0 * (1.0 - params.purity) / params.purity;
    let most = (0.5 * copies).floor() * f32::from(germline[1]);
    let minor = (0.5 * copies - d * all / params.compression).round().clamp(0.0, most);
    [copies - minor, minor].map(|copies| copies as u8)
}
