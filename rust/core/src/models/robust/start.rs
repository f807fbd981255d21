//! Where chains start: with more states than they need, since deaths are easier than births.

use std::ops::Range;

use rand::seq::IndexedRandom;

use super::data::Data;
use super::params::{Params, State};
use super::prior::{MAX_FOCAL_SHARE, Prior};
use super::waves::Waves;
use super::waves::spectrum::AMPLITUDE_SCALE;
use crate::mcmc::{Rng, uniform};

/// A state does not explain a window's alleles if it is this many bits worse than the best share.
const MISFIT: f32 = 8.0;

#[derive(Debug, Clone)]
pub struct Window {
    pub mean: f64,
    pub probes: Range<usize>,
}

/// Windows along the genome, in order of their means: the levels that the data visit.
pub fn windows(data: &Data) -> Vec<Window> {
    let length = (data.n_probes() / 400).clamp(8, 200);
    let mut windows = Vec::new();
    for probes in data.chromosomes() {
        let count = probes.len().div_ceil(length);
        let edge = |i: usize| probes.start + probes.len() * i / count;
        windows.extend((0..count).map(|i| edge(i)..edge(i + 1)).filter_map(|probes| {
            let (weight, sum) = data.sums(probes.clone());
            (weight > 0.0).then(|| Window { mean: sum / weight, probes })
        }));
    }
    windows.sort_unstable_by(|a, b| a.mean.total_cmp(&b.mean));
    windows
}

pub fn params(
    data: &Data,
    prior: &Prior,
    waves: &Waves,
    windows: &[Window],
    rng: &mut Rng,
) -> Params {
    let mut within = |factor: f64| factor.powf(2.0 * uniform(rng) - 1.0);
    Params {
        sigma: prior.noise * within(1.1),
        outlier_rate: within(1.9) / (1.0 + prior.outlier_odds),
        rate: 0.7 * prior.max_rate * within(1.4),
        focal_share: 0.4 * MAX_FOCAL_SHARE * within(2.0),
        amplitudes: waves
            .spectrum
            .lengths
            .iter()
            .map(|_| 2.0 * AMPLITUDE_SCALE * within(2.0))
            .collect(),
        states: states(data, prior, windows, rng),
    }
}

/// A state for each window, in a random order, that the earlier ones do not explain.
fn states(data: &Data, prior: &Prior, windows: &[Window], rng: &mut Rng) -> Vec<State> {
    let middle = ((0.45 + 0.1 * uniform(rng)) * windows.len() as f64) as usize;
    // Only births find a rare level again, but nothing finds a rare share at a common level.
    let count = if data.alleles.is_some() { windows.len() } else { 200 };
    // Few probes resolve fewer levels.
    let resolution = 1.5 / (data.n_probes() as f64).sqrt();
    let mut states: Vec<State> = Vec::new();
    for window in [&windows[middle]].into_iter().chain(windows.sample(rng, count)) {
        let (level, scores) = (window.mean, data.scores(window.probes.clone()));
        let apart = prior.spacing.gap + resolution + 0.25 * level.abs();
        let explains = |state: &State| {
            (state.level - level).abs() <= apart
                && scores.is_none_or(|scores| scores[state.column] > -MISFIT)
        };
        if states.len() < prior.k_max() && !states.iter().any(explains) {
            let at = states.partition_point(|state| state.level < level);
            states
                .insert(at, State { level, column: prior.columns.likeliest(scores), weight: 1.0 });
            if prior.spacing.of(&states) == 0.0 {
                states.remove(at);
            }
        }
    }
    while !prior.allows_k(states.len()) {
        let highest = states[states.len() - 1];
        states.push(State { level: highest.level + prior.spacing.gap + 0.01, ..highest });
    }
    states
}
