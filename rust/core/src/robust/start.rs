//! Where chains start.
//!
//! Levels that hold thousands of probes are known so sharply that a chain cannot trade one way of
//! dividing them among states for another. Those start near the crowded parts of the data. Their
//! exact places, the number and places of all other levels, and the other parameters are random.

use super::data::{Data, VALUE_RANGE};
use super::params::{Correlation, MAX_STATES, Params, State};
use super::prior::{Prior, REACH};
use super::sites::Sites;
use super::spacing::Step;
use crate::mcmc::{Rng, uniform};

/// Probes are averaged in windows whose means have about this standard error.
const RESOLUTION: f64 = 0.04;
const CELL: f64 = 0.01;
/// A level is crowded if about this many probes lie within the resolution of it.
const CROWD: f64 = 300.0;

/// The crowded levels, the most crowded first, with room between them to move.
pub fn crowded_levels(data: &Data, prior: &Prior) -> Vec<f64> {
    let window = (data.noise / RESOLUTION).powi(2).clamp(4.0, 200.0) as usize;
    let mut counts = vec![0.0; ((VALUE_RANGE.1 - VALUE_RANGE.0) / CELL) as usize + 2];
    for probes in data.probes.chunks(window) {
        let (sum, count) = probes.iter().fold((0.0, 0.0), |(sum, count), probe| {
            (sum + probe.y, count + f32::from(probe.root > 0.0))
        });
        if 2.0 * count > window as f32 {
            counts[((f64::from(sum / count) - VALUE_RANGE.0) / CELL + 0.5) as usize] +=
                f64::from(count);
        }
    }
    let reach = (RESOLUTION / CELL) as usize;
    let near = |cells: &[f64]| {
        cells
            .iter()
            .enumerate()
            .map(|(i, count)| count * (1.0 - i.abs_diff(reach) as f64 / (reach + 1) as f64))
            .sum()
    };
    let crowds = counts.windows(2 * reach + 1).map(near).zip(reach..);
    let mut crowds: Vec<(f64, usize)> =
        crowds.filter(|(crowd, _)| *crowd >= super::knob("CROWD", CROWD)).collect();
    crowds.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (apart, mut levels) =
        (Step::new(prior.level_gap.max(0.05) + super::knob("APART", 0.02)), Vec::new());
    for level in crowds.into_iter().map(|(_, cell)| VALUE_RANGE.0 + cell as f64 * CELL) {
        if !levels.iter().any(|other| (apart.below(level)..apart.above(level)).contains(other)) {
            levels.push(level);
        }
    }
    levels
}

pub fn params(prior: &Prior, sites: &Sites, crowded: &[f64], rng: &mut Rng) -> Params {
    let mut within = |factor: f64| factor.powf(2.0 * uniform(rng) - 1.0);
    let sigma = prior.noise * within(1.2);
    Params {
        sigma,
        outlier_rate: within(1.9) / (1.0 + prior.outlier_odds),
        rate: prior.rate * within(3.0),
        correlation: Correlation {
            peak: 0.3 * prior.max_correlation * uniform(rng),
            reach: REACH.end * uniform(rng),
        },
        states: states(prior, sites, crowded, sigma, rng),
    }
}

/// Enough states that every level in the data is near one. Deaths are easy, so too many do no harm.
fn states(prior: &Prior, sites: &Sites, crowded: &[f64], sigma: f64, rng: &mut Rng) -> Vec<State> {
    let mut states: Vec<State> = Vec::new();
    let add = |states: &mut Vec<State>, level: f64| {
        if states.len() < prior.k_max() && prior.has_room(states, level) {
            states.insert(
                states.partition_point(|state| state.level < level),
                State::new(level, 1.0, 0.0),
            );
        }
    };
    for level in crowded.iter().chain(&[0.0]).take(prior.k_max() - prior.k_max() / 4) {
        add(&mut states, level + CELL * (2.0 * uniform(rng) - 1.0));
    }
    let at_random = 2 + (6.0 * uniform(rng)) as usize;
    for attempt in 0..MAX_STATES {
        let level = if attempt < at_random {
            sites.draw(rng)
        } else {
            sites.unexplained(&states, sigma).draw(rng)
        };
        level.inspect(|&level| add(&mut states, level));
    }
    while !prior.allows_k(states.len()) {
        let level = prior.gap.above(states[states.len() - 1].level) + CELL;
        add(&mut states, level);
    }
    states
}
