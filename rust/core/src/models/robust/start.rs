//! Where chains start: with more states than they need, since deaths are easier than births.

use super::data::Data;
use super::params::{Params, State};
use super::prior::{MAX_FOCAL_SHARE, Prior};
use super::waves::Waves;
use super::waves::spectrum::AMPLITUDE_SCALE;
use crate::mcmc::{Rng, uniform};

/// The means of windows along the genome, in order of size: the levels that the data visit.
pub fn window_means(data: &Data) -> Vec<f64> {
    let length = (data.n_probes() / 400).clamp(8, 200);
    let mut means = Vec::new();
    for probes in data.chromosomes() {
        let count = probes.len().div_ceil(length);
        let edge = |i: usize| probes.start + probes.len() * i / count;
        let sums = (0..count).map(|i| data.sums(edge(i)..edge(i + 1)));
        means.extend(sums.filter(|sums| sums.0 > 0.0).map(|(weight, sum)| sum / weight));
    }
    means.sort_unstable_by(f64::total_cmp);
    means
}

pub fn params(data: &Data, prior: &Prior, waves: &Waves, means: &[f64], rng: &mut Rng) -> Params {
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
        states: states(prior, means, 1.5 / (data.n_probes() as f64).sqrt(), rng),
    }
}

/// The levels of windows picked at random, as far as they keep apart. Few probes resolve fewer.
fn states(prior: &Prior, means: &[f64], resolution: f64, rng: &mut Rng) -> Vec<State> {
    let mut states: Vec<State> = Vec::new();
    for attempt in 0..200 {
        let rank = if attempt == 0 { 0.45 + 0.1 * uniform(rng) } else { uniform(rng) };
        let level = means.get((rank * means.len() as f64) as usize).copied().unwrap_or(0.0);
        let apart = prior.spacing.gap + resolution + 0.25 * level.abs();
        if states.len() < prior.k_max()
            && states.iter().all(|state| (state.level - level).abs() > apart)
        {
            states.insert(
                states.partition_point(|state| state.level < level),
                State { level, weight: 1.0 },
            );
        }
    }
    while !prior.allows_k(states.len()) {
        let level = states[states.len() - 1].level + prior.spacing.gap + 0.01;
        states.push(State { level, weight: 1.0 });
    }
    states
}
