//! Where chains start.
//!
//! Levels that hold thousands of probes are known so sharply that a chain cannot trade one way of
//! dividing them among states for another. Those start near the crowded parts of the data. Their
//! exact places, the number and places of all other levels, and the other parameters are random.

use super::params::{Correlation, MAX_STATES, Params, State};
use super::prior::{Prior, REACH};
use super::sites::Sites;
use crate::mcmc::{Rng, uniform};

/// How far a level may start from a crowded one.
const JITTER: f64 = 0.01;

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
        add(&mut states, level + JITTER * (2.0 * uniform(rng) - 1.0));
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
        let level = prior.gap.above(states[states.len() - 1].level) + JITTER;
        states.push(State::new(level, 1.0, 0.0));
    }
    states
}
