//! Updates of the parameters given the path, at a fixed number of states.

use std::f64::consts::LN_2;

use rand::seq::SliceRandom;

use super::data::{Data, LogProduct, START};
use super::lanes::MIN_REDRAW;
use super::params::{FOCAL, MAX_STATES, Params, State, total_weight};
use super::path::Path;
use super::prior::{FOCAL_ODDS, MAX_FOCAL_SHARE, Prior};
use super::segments::Segments;
use super::shares::{ANY, COLUMNS};
use crate::mcmc::{Rng, accept, gamma, normal, slice, uniform};

/// Each level and then all together, with the waves summed out. With alleles they may end out of order.
pub fn levels(params: &mut Params, prior: &Prior, path: &Path, segments: &Segments, rng: &mut Rng) {
    // The log density's slope and curvature in the levels. Index k gathers the focal segments.
    let (states, noise, flat) =
        (&mut params.states, params.sigma.powi(-2), prior.level_sd.powi(-2));
    let k = states.len();
    let index = |g: usize| usize::from(path.states[g]).checked_sub(FOCAL).unwrap_or(k);
    let (mut slopes, mut halves) = ([0.0; MAX_STATES + 1], vec![0.0; (k + 1) * (k + 1)]);
    segments.for_rows(|g, row| {
        let i = index(g);
        slopes[i] += noise * segments.pulls[g];
        halves[i * (k + 1) + i] += 0.5 * segments.weights[g];
        for (h, coupling) in (g + 1..).zip(row) {
            halves[i * (k + 1) + index(h)] += coupling;
        }
    });
    let curvature = |i: usize, j: usize| {
        noise * (halves[i * (k + 1) + j] + halves[j * (k + 1) + i])
            + if i == j { flat } else { 0.0 }
    };
    (0..k).for_each(|i| slopes[i] -= flat * states[i].level);

    for i in shuffled(k, rng) {
        let (now, precision) = (states[i].level, curvature(i, i).max(flat));
        let (mean, sd) = (now + slopes[i] / precision, precision.sqrt().recip());
        let spacing = |level: f64| prior.spacing.around(states, i, State { level, ..states[i] });
        // Whether the draw keeps its distance does not depend on the current level, so another
        // valid step may take over when it does not.
        let drawn = mean + sd * normal(rng);
        if spacing(drawn) == 0.0 {
            let log_density =
                |level: f64| spacing(level).ln() - 0.5 * precision * (level - mean).powi(2);
            states[i].level = slice(rng, now, 4.0 * sd, log_density);
        } else if accept(rng, (spacing(drawn) / spacing(now)).ln()) {
            states[i].level = drawn;
        }
        (0..k).for_each(|j| slopes[j] -= curvature(i, j) * (states[i].level - now));
    }
    // Waves tie the levels to each other more tightly than to any value.
    let precision = (0..k * k).map(|at| curvature(at / k, at % k)).sum::<f64>().max(flat);
    let rise = slopes[..k].iter().sum::<f64>() / precision + normal(rng) / precision.sqrt();
    states.iter_mut().for_each(|state| state.level += rise);
}

/// An order of scanning that does not depend on the levels, as their own order does.
fn shuffled(k: usize, rng: &mut Rng) -> impl Iterator<Item = usize> + use<> {
    let mut order: [usize; MAX_STATES] = std::array::from_fn(|i| i);
    order[..k].shuffle(rng);
    order.into_iter().take(k)
}

/// Each state's column, by a Gibbs step.
pub fn columns(states: &mut [State], prior: &Prior, data: &Data, path: &Path, rng: &mut Rng) {
    let mut sums = [[0.0; COLUMNS]; MAX_STATES];
    for (probes, state) in path.segments().filter(|(_, state)| *state >= FOCAL) {
        let scores = data.scores(probes).into_iter().flatten();
        sums[state - FOCAL].iter_mut().zip(scores).for_each(|(sum, score)| *sum += score);
    }
    for i in shuffled(states.len(), rng) {
        let (now, mut through) = (states[i], [0.0; ANY]);
        let factor = |column: usize| prior.spacing.around(states, i, State { column, ..now });
        // Below this, a column has under a billionth of the present one's chance.
        let floor = sums[i][now.column] + factor(now.column).log2() as f32 - 34.0;
        let logs: [f64; ANY] = std::array::from_fn(|column| {
            if sums[i][column] < floor {
                return f64::NEG_INFINITY;
            }
            LN_2 * f64::from(sums[i][column]) + (prior.columns.chance(column) * factor(column)).ln()
        });
        let (best, mut total) = (logs.iter().fold(f64::MIN, |best, &log| best.max(log)), 0.0);
        for (through, log) in through.iter_mut().zip(logs) {
            total += if log > best - 30.0 { (log - best).exp() } else { 0.0 };
            *through = total;
        }
        let point = total * uniform(rng);
        states[i].column = through.partition_point(|&sum| sum <= point);
    }
}

/// Puts the states back in order of level, and renumbers the path.
pub fn reorder(states: &mut Vec<State>, path: &mut Path) {
    if states.is_sorted_by_key(|state| state.level) {
        return;
    }
    let mut order: Vec<usize> = (0..states.len()).collect();
    order.sort_by(|&a, &b| states[a].level.total_cmp(&states[b].level));
    let mut numbers: [u8; FOCAL + MAX_STATES] = std::array::from_fn(|i| i as u8);
    (FOCAL as u8..).zip(&order).for_each(|(new, &old)| numbers[FOCAL + old] = new);
    path.states.iter_mut().for_each(|state| *state = numbers[usize::from(*state)]);
    *states = order.into_iter().map(|old| states[old]).collect();
}

/// π is Dirichlet given the segments' states. The total weight keeps its prior.
pub fn weights(params: &mut Params, path: &Path, rng: &mut Rng) {
    let mut counts = [0_u32; 256];
    path.states.iter().for_each(|&state| counts[usize::from(state)] += 1);
    for (state, &count) in params.states.iter_mut().zip(&counts[FOCAL..]) {
        state.weight = gamma(rng, f64::from(1 + count));
    }
    let scale = gamma(rng, params.states.len() as f64) / total_weight(&params.states);
    params.states.iter_mut().for_each(|state| state.weight *= scale);
}

/// σ given the waves: conjugate, or a slice step if that draw is under the floor.
pub fn sigma(params: &mut Params, prior: &Prior, count: f64, squares: f64, rng: &mut Rng) {
    let (shape, rate) = (2.0 + 0.5 * count, prior.noise.powi(2) + 0.5 * squares);
    let log_density = |log_sigma: f64| {
        let sigma = log_sigma.exp();
        if sigma < prior.min_sigma {
            f64::NEG_INFINITY
        } else {
            -2.0 * shape * log_sigma - rate / (sigma * sigma)
        }
    };
    let drawn = (rate / gamma(rng, shape)).sqrt();
    params.sigma = if drawn >= prior.min_sigma {
        drawn
    } else {
        slice(rng, params.sigma.ln(), 1.0, log_density).exp().max(prior.min_sigma)
    };
}

pub fn outlier_rate(params: &mut Params, prior: &Prior, data: &Data, path: &Path, rng: &mut Rng) {
    let outliers = path.outliers.len() as f64;
    let hits = gamma(rng, 1.0 + outliers);
    params.outlier_rate =
        hits / (hits + gamma(rng, prior.outlier_odds + data.n_observed - outliers));
}

/// λ and ν, each by a slice step on its logarithm.
pub fn rates(params: &mut Params, prior: &Prior, data: &Data, path: &Path, rng: &mut Rng) {
    // By class: the shared segments that end there, and those that start there.
    let (mut counts, mut exposure, mut focal) =
        (vec![[0; 2]; data.distances.len()], prior.rate.recip(), 0.0);
    for (probes, state) in path.segments() {
        if state < FOCAL {
            focal += 1.0;
        } else {
            counts[usize::from(data.probes[probes.end].class)][0] += 1;
            counts[usize::from(data.probes[probes.start].class)][1] += 1;
            exposure += data.span(probes);
        }
    }
    counts[usize::from(START)][0] = 0;
    let log_product = |side: usize, factor: &dyn Fn(usize) -> f64| {
        let (mut product, mut log) = (LogProduct::default(), 0.0);
        for (class, counts) in counts.iter().enumerate() {
            match counts[side] {
                0 => {}
                count @ ..=8 => product.multiply(factor(class).powi(count)),
                count => log += f64::from(count) * factor(class).ln(),
            }
        }
        log + product.ln()
    };

    let log_density = |log_rate: f64| {
        let rate = log_rate.exp();
        if rate > prior.max_rate {
            return f64::NEG_INFINITY;
        }
        let redraw = |class: usize| (-(-rate * data.distances[class]).exp_m1()).max(MIN_REDRAW);
        log_rate - rate * exposure + log_product(0, &redraw)
    };
    let width = 5.0 / ((1 + path.states.len() - data.n_chromosomes()) as f64).sqrt();
    params.rate = slice(rng, params.rate.ln(), width, log_density).exp().min(prior.max_rate);

    let log_density = |log_share: f64| {
        let share = log_share.exp();
        if share > MAX_FOCAL_SHARE {
            return f64::NEG_INFINITY;
        }
        let shared = |class: usize| 1.0 - share * prior.focal.steps[class].survival;
        (1.0 + focal) * log_share + (FOCAL_ODDS - 1.0) * (-share).ln_1p() + log_product(1, &shared)
    };
    params.focal_share =
        slice(rng, params.focal_share.ln(), 5.0 / (1.0_f64 + focal).sqrt(), log_density).exp();
}
