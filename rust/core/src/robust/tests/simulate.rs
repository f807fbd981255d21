//! Exact draws from the prior and from the model, which share no code with the sampler.

use std::f64::consts::PI;

use super::super::data::{OUTLIER_SCALE, VALUE_RANGE};
use super::super::params::{Correlation, Params, State};
use super::super::path::Path;
use super::super::prior::{Prior, REACH};
use super::super::spacing::BEND;
use super::twin::{self, Event, Twin};
use super::{Input, NOISE, fixed_priors};
use crate::mcmc::{Rng, exponential, normal, uniform};

fn pick(weights: &[f64], rng: &mut Rng) -> usize {
    let mut point = uniform(rng) * weights.iter().sum::<f64>();
    let is_past = |weight: &f64| {
        point -= weight;
        point < 0.0
    };
    weights.iter().position(is_past).unwrap()
}

/// k independent levels in order, if they happen to keep their distance.
pub fn levels(k: usize, sd: f64, gap: f64, rng: &mut Rng) -> Option<Vec<f64>> {
    let mut levels: Vec<f64> = (0..k).map(|_| sd * normal(rng)).collect();
    levels.sort_by(f64::total_cmp);
    let u = |level: f64| BEND * (level / BEND).asinh();
    levels.windows(2).all(|pair| u(pair[1]) - u(pair[0]) >= gap).then_some(levels)
}

/// A draw from `fixed_priors`, for the positions of `input`.
pub fn params(input: &Input, rng: &mut Rng) -> Params {
    let prior = fixed_priors();
    let k = 1 + pick(&prior.k.unwrap(), rng);
    let (sd, gap) = (prior.level_sd.unwrap(), prior.level_gap.unwrap());
    let levels = (0..).find_map(|_| levels(k, sd, gap, rng)).unwrap();
    let state = |level| State::new(level, exponential(rng), Prior::spread_sd(level) * normal(rng));
    let states = levels.into_iter().map(state).collect();
    let mut sigmas =
        std::iter::repeat_with(|| NOISE / (exponential(rng) + exponential(rng)).sqrt());
    let sigma = sigmas.find(|&sigma| sigma >= 0.5 * NOISE).unwrap();
    let distance: f64 = input.view().chromosomes().flat_map(|t| &input.gaps[t][1..]).sum();
    Params {
        states,
        sigma,
        outlier_rate: 1.0 - uniform(rng).powf(prior.outlier_odds.unwrap().recip()),
        rate: prior.redraws.unwrap() / distance * exponential(rng),
        correlation: Correlation {
            peak: prior.max_correlation.unwrap() * uniform(rng),
            reach: REACH.start + (REACH.end - REACH.start) * uniform(rng),
        },
    }
}

/// Draws a path, and new values for the probes of `input` that have one.
pub fn values(input: &mut Input, params: &Params, rng: &mut Rng) -> Path {
    let weights: Vec<f64> = params.states.iter().map(|state| state.weight).collect();
    let mut events: Vec<Event> = Vec::new();
    for t in 0..input.values.len() {
        let twin = Twin { input, params };
        let redraw = uniform(rng) < twin.redraw_chance(t);
        let state = if redraw { pick(&weights, rng) } else { events[t - 1].state };
        let event = Event { state, redraw, outlier: uniform(rng) < twin.outlier_chance(t) };
        events.push(event);
        if input.view().is_observed(t) {
            let (mean, sd) = twin.gaussian(t, event);
            let y = if event.outlier {
                OUTLIER_SCALE * (PI * uniform(rng)).tan()
            } else {
                mean + sd * normal(rng)
            };
            input.values[t] = y.clamp(VALUE_RANGE.0, VALUE_RANGE.1);
        }
    }
    twin::path(&events)
}

/// One draw of everything.
pub struct World {
    pub input: Input,
    pub params: Params,
    pub path: Path,
}

impl World {
    /// With the positions, weights and missing values of `input`.
    pub fn new(input: &Input, rng: &mut Rng) -> Self {
        let (mut input, params) = (input.clone(), params(input, rng));
        let path = values(&mut input, &params, rng);
        Self { input, params, path }
    }
}

/// n probes, of which one has no value and one has weight 0.
pub fn design(n: usize) -> Input {
    let mut input = Input::new(&vec![0.0; n]);
    (input.values[3], input.weights[n - 3]) = (f64::NAN, 0.0);
    input
}

/// Functions of the parameters that make sense for any k.
pub fn features(params: &Params) -> Vec<(&'static str, f64)> {
    let (states, k) = (&params.states, params.states.len());
    let mean = |of: fn(&State) -> f64| states.iter().map(of).sum::<f64>() / k as f64;
    let nearest = states.windows(2).map(|pair| pair[1].level - pair[0].level).fold(2.0, f64::min);
    vec![
        ("k", k as f64),
        ("k at an end", f64::from(k == 1 || k == 4)),
        ("lowest level", states[0].level),
        ("highest level", states[k - 1].level),
        ("squared level", mean(|state| state.level.powi(2))),
        ("least distance", nearest),
        ("weight", mean(|state| state.weight)),
        ("log weight", mean(|state| state.weight.ln())),
        ("spread", mean(|state| state.spread() / Prior::spread_sd(state.level))),
        ("size of spread", mean(|state| state.spread().abs() / Prior::spread_sd(state.level))),
        ("sigma", params.sigma.ln()),
        ("outlier rate", params.outlier_rate),
        ("rate", params.rate.ln()),
        ("peak", params.correlation.peak),
        ("reach", params.correlation.reach),
    ]
}
