//! Updates of the parameters given the path, at a fixed number of states.

use super::data::{Data, START};
use super::params::{Correlation, MAX_STATES, Params, State, total_weight};
use super::path::Path;
use super::prior::{Prior, REACH};
use super::spacing::{Step, stretch};
use super::sums::{Residual, Sums};
use crate::mcmc::{Rng, accept, gamma, normal, slice};

/// What the path gives each state: the sums of its probes, and its number of segments.
pub struct Totals {
    pub sums: [Sums; MAX_STATES],
    segments: [f64; MAX_STATES],
}

impl Totals {
    pub fn new(path: &Path, segments: &[Sums]) -> Self {
        let mut totals = Self { sums: [Sums::default(); MAX_STATES], segments: [0.0; MAX_STATES] };
        for (&state, &sums) in path.states.iter().zip(segments) {
            totals.sums[state as usize] = totals.sums[state as usize] + sums;
            totals.segments[state as usize] += 1.0;
        }
        totals
    }
}

/// The terms of ln p(y | path) that depend on one state and on σ.
pub fn log_likelihood(state: &State, sums: &Sums, sigma: f64) -> f64 {
    -sums.count * (sigma.ln() + state.log_scale())
        - 0.5 * sums.squares_about(state.level) / (sigma * state.scale()).powi(2)
}

/// Each level, from its Gaussian conditional with a correction for the prior of its spread.
///
/// Whether that draw keeps its distance from the neighbours does not depend on the current level,
/// so another valid step may take over when it does not.
pub fn levels(params: &mut Params, prior: &Prior, totals: &Totals, rng: &mut Rng) {
    for i in 0..params.states.len() {
        let (state, sums) = (params.states[i], &totals.sums[i]);
        let noise = (params.sigma * state.scale()).powi(-2);
        let precision = sums.w * noise + prior.level_sd.powi(-2);
        let mean = sums.s * noise / precision;
        let low = if i > 0 { prior.gap.above(params.states[i - 1].level) } else { f64::MIN };
        let high = params.states.get(i + 1).map_or(f64::MAX, |next| prior.gap.below(next.level));
        let log_spread = |level| Prior::log_spread(state.spread(), level);
        let drawn = mean + normal(rng) / precision.sqrt();
        if !(low..=high).contains(&drawn) {
            params.states[i].level =
                slice(rng, state.level, 0.1 + 2.0 / precision.sqrt(), |level| {
                    if !(low..=high).contains(&level) {
                        return f64::NEG_INFINITY;
                    }
                    log_spread(level) - 0.5 * precision * (level - mean).powi(2)
                });
        } else if accept(rng, log_spread(drawn) - log_spread(state.level)) {
            params.states[i].level = drawn;
        }
    }
}

/// Slides each group of levels that press against each other, and so can hardly move alone.
///
/// The step keeps the distances within a group and keeps groups apart, so it can be undone.
pub fn packed_levels(params: &mut Params, prior: &Prior, totals: &Totals, rng: &mut Rng) {
    let (near, k) = (Step::new(prior.level_gap + 0.01), params.states.len());
    let mut first = 0;
    while first < k {
        let states = &params.states;
        let end = (first + 1..k).find(|&i| near.separates(&states[i - 1..=i])).unwrap_or(k);
        let group = std::mem::replace(&mut first, end)..end;
        if group.len() == 1 {
            continue;
        }
        let low = group.start.checked_sub(1).map_or(f64::MIN, |i| near.above(states[i].level));
        let high = states.get(end).map_or(f64::MAX, |next| near.below(next.level));
        let log_density = |length| {
            let (step, mut total) = (Step::new(length), 0.0);
            for (state, sums) in states[group.clone()].iter().zip(&totals.sums[group.clone()]) {
                let level = step.above(state.level);
                if !(low..=high).contains(&level) {
                    return f64::NEG_INFINITY;
                }
                let squares = sums.squares_about(level) / (params.sigma * state.scale()).powi(2);
                total += stretch(level).ln() + Prior::log_spread(state.spread(), level)
                    - 0.5 * (squares + (level / prior.level_sd).powi(2));
            }
            total
        };
        let step = Step::new(slice(rng, 0.0, 0.05, log_density));
        params.states[group].iter_mut().for_each(|state| state.level = step.above(state.level));
    }
}

pub fn spreads(params: &mut Params, totals: &Totals, rng: &mut Rng) {
    for (state, sums) in params.states.iter_mut().zip(&totals.sums) {
        let (sd, squares) =
            (Prior::spread_sd(state.level), sums.squares_about(state.level) / params.sigma.powi(2));
        let spread = slice(rng, state.spread(), 3.0 * sd, |spread| {
            let tried = State::new(state.level, state.weight, spread);
            -0.5 * ((spread / sd).powi(2) + squares / tried.scale().powi(2))
                - sums.count * tried.log_scale()
        });
        *state = State::new(state.level, state.weight, spread);
    }
}

/// π is Dirichlet given the segments' states. The total weight keeps its prior.
pub fn weights(params: &mut Params, totals: &Totals, rng: &mut Rng) {
    for (state, segments) in params.states.iter_mut().zip(totals.segments) {
        state.weight = gamma(rng, 1.0 + segments);
    }
    let scale = gamma(rng, params.states.len() as f64) / total_weight(&params.states);
    params.states.iter_mut().for_each(|state| state.weight *= scale);
}

/// σ with each σᵢ/σ fixed: conjugate, or a slice step if that draw is under the floor.
pub fn sigma(params: &mut Params, prior: &Prior, totals: &Totals, rng: &mut Rng) {
    let (mut shape, mut rate) = (2.0, prior.noise.powi(2));
    for (state, sums) in params.states.iter().zip(&totals.sums) {
        shape += 0.5 * sums.count;
        rate += 0.5 * sums.squares_about(state.level) / state.scale().powi(2);
    }
    let drawn = (rate / gamma(rng, shape)).sqrt();
    params.sigma = if drawn >= prior.min_sigma() {
        drawn
    } else {
        slice(rng, params.sigma.ln(), 1.0, |log_sigma| {
            log_inverse_gamma(log_sigma, shape, rate, prior)
        })
        .exp()
    };
}

/// σ with each σᵢ fixed, which leaves the likelihood alone. Dense data pin each σᵢ, and without this
/// step σ could hardly move.
pub fn common_sigma(params: &mut Params, prior: &Prior, rng: &mut Rng) {
    let doubled = |state: &State, sigma: f64| 2.0 * state.scale() * params.sigma / sigma;
    let log_sigma = slice(rng, params.sigma.ln(), 0.2, |log_sigma| {
        let (sigma, mut total) =
            (log_sigma.exp(), log_inverse_gamma(log_sigma, 2.0, prior.noise.powi(2), prior));
        for state in &params.states {
            // 1 + e^ξ; the derivative of ξ by ln σᵢ is (1 + e^ξ)/e^ξ.
            let doubled = doubled(state, sigma);
            let spread = (doubled - 1.0).ln();
            total += doubled.ln() - spread - 0.5 * (spread / Prior::spread_sd(state.level)).powi(2);
        }
        total
    });
    let sigma = log_sigma.exp();
    let moved = params
        .states
        .iter()
        .map(|state| State::new(state.level, state.weight, (doubled(state, sigma) - 1.0).ln()));
    (params.states, params.sigma) = (moved.collect(), sigma);
}

/// The density of ln σ when σ² is inverse gamma above the floor.
fn log_inverse_gamma(log_sigma: f64, shape: f64, rate: f64, prior: &Prior) -> f64 {
    let sigma = log_sigma.exp();
    if sigma < prior.min_sigma() {
        f64::NEG_INFINITY
    } else {
        -2.0 * shape * log_sigma - rate / (sigma * sigma)
    }
}

pub fn outlier_rate(params: &mut Params, prior: &Prior, data: &Data, path: &Path, rng: &mut Rng) {
    let outliers = path.outliers.len() as f64;
    let hits = gamma(rng, 1.0 + outliers);
    params.outlier_rate =
        hits / (hits + gamma(rng, prior.outlier_odds + data.n_observed() - outliers));
}

/// λ, by a slice step on its logarithm.
pub fn rate(params: &mut Params, prior: &Prior, data: &Data, path: &Path, rng: &mut Rng) {
    let mut redraws = [0_u32; 256];
    path.starts.iter().for_each(|&t| redraws[usize::from(data.probes[t as usize].class)] += 1);
    let classes = || {
        data.distances
            .iter()
            .zip(&redraws)
            .skip(1)
            .filter(|(_, count)| **count > 0)
            .map(|(&distance, &count)| (distance, f64::from(count)))
    };
    let exposure = prior.rate.recip() + data.total_distance
        - classes().map(|(distance, count)| distance * count).sum::<f64>();
    let width = 5.0 / ((1 + path.states.len() - data.n_chromosomes) as f64).sqrt();
    let log_density = |log_rate: f64| {
        let rate = log_rate.exp();
        log_rate - rate * exposure
            + classes()
                .map(|(distance, count)| count * (-(-rate * distance).exp_m1()).ln())
                .sum::<f64>()
    };
    params.rate = slice(rng, params.rate.ln(), width, log_density).exp();
}

/// φ₀ and its reach, from one pass over all probes.
pub fn correlation(params: &mut Params, prior: &Prior, data: &Data, path: &Path, rng: &mut Rng) {
    // By class, over quiet linked probes: the count, and the sums of e², of e′² and of ee′, where e
    // and e′ are the standardised deviations of a probe and of the one before it.
    let mut moments = [[0.0_f64; 4]; 256];
    for (probes, state, outliers) in path.segments() {
        let state = &params.states[state];
        let (level, scale) = (state.level as f32, (params.sigma * state.scale()).recip() as f32);
        let deviation = |Residual { a, b, .. }| f64::from((a - b * level) * scale);
        let mut first = probes.start;
        for end in outliers.iter().map(|&t| t as usize).chain([probes.end]) {
            let mut before = deviation(Residual::fresh(&data.probes[first]));
            for probe in data.probes.get(first + 1..end).unwrap_or_default() {
                let now = deviation(Residual::fresh(probe));
                let terms = [1.0, now * now, before * before, now * before];
                moments[usize::from(probe.link)]
                    .iter_mut()
                    .zip(terms)
                    .for_each(|(sum, term)| *sum += term);
                before = now;
            }
            first = end;
        }
    }
    let log_density = |correlation: Correlation| {
        if !(0.0..=prior.max_correlation).contains(&correlation.peak)
            || !REACH.contains(&correlation.reach)
        {
            return f64::NEG_INFINITY;
        }
        let at = correlation.at();
        let term = |(&distance, &[count, now, before, both]): (&f64, &[f64; 4])| {
            let phi = at(distance);
            let rest = 1.0 - phi * phi;
            -0.5 * (count * rest.ln() + (now - 2.0 * phi * both + phi * phi * before) / rest)
        };
        data.distances.iter().zip(&moments).skip(usize::from(START) + 1).map(term).sum()
    };
    let now = &mut params.correlation;
    now.reach = slice(rng, now.reach, REACH.end - REACH.start, |reach| {
        log_density(Correlation { reach, ..*now })
    });
    now.peak = slice(rng, now.peak, prior.max_correlation, |peak| {
        log_density(Correlation { peak, ..*now })
    });
}
