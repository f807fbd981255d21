//! The paper's proposals: random walks, birth and death, split and combine.
//!
//! None of them sees the data. `docs/paper-model.md` derives each ratio.

use std::f64::consts::LN_2;

use rand::RngExt;

use super::params::Params;
use super::prior::Prior;
use crate::mcmc::{Rng, exponential, log_normal_density, normal, uniform};

/// The sd of ln v, by which a split moves the β that lead into its two states.
const SPLIT_LOG_BETA: f64 = 0.5;
/// The sd of half the distance between a split's two means, over the sd of the values.
const SPLIT_MEAN: f64 = 0.5;

/// A move to `next`, whose ratio is L′/L times the exponentials of the other fields.
#[derive(Debug, Clone)]
pub struct Proposal {
    pub next: Params,
    /// ln p(k′, θ′) − ln p(k, θ).
    pub prior: f64,
    /// ln of the chance of trying the reverse move, over that of trying this one.
    pub choice: f64,
    /// ln of the density of the reverse move's random numbers, over that of this one's.
    pub density: f64,
    pub jacobian: f64,
}

impl Proposal {
    /// A symmetric proposal; the caller adds the terms that do not cancel.
    pub fn new(now: &Params, next: Params, prior: &Prior) -> Self {
        let log_prior = prior.log_density(&next) - prior.log_density(now);
        Self { next, prior: log_prior, choice: 0.0, density: 0.0, jacobian: 0.0 }
    }

    /// ln of the ratio, less the likelihoods.
    pub fn log_ratio(&self) -> f64 {
        self.prior + self.choice + self.density + self.jacobian
    }

    /// The move back to `start`, where this one began.
    fn reversed(self, start: Params) -> Self {
        let Self { prior, choice, density, jacobian, .. } = self;
        Self { next: start, prior: -prior, choice: -choice, density: -density, jacobian: -jacobian }
    }
}

/// The parameters that one random walk moves together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Block {
    Means,
    Variances,
    Beta,
}

pub const BLOCKS: [Block; 3] = [Block::Means, Block::Variances, Block::Beta];

/// A Gaussian step of sd `step` in each μ, each ln σ² or each ln β.
pub fn walk(now: &Params, prior: &Prior, block: Block, step: f64, rng: &mut Rng) -> Proposal {
    let (mut next, mut jacobian) = (now.clone(), 0.0);
    let mut rescale = |x: &mut f64, rng: &mut Rng| {
        let change = step * normal(rng);
        *x *= change.exp();
        jacobian += change;
    };
    match block {
        Block::Means => next.means.iter_mut().for_each(|mean| *mean += step * normal(rng)),
        Block::Variances if prior.equal_variance => {
            rescale(&mut next.variances[0], rng);
            next.variances = vec![next.variances[0]; now.k()];
        }
        Block::Variances => next.variances.iter_mut().for_each(|variance| rescale(variance, rng)),
        Block::Beta => now.off_diagonal().for_each(|place| rescale(&mut next.beta[place], rng)),
    }
    Proposal { jacobian, ..Proposal::new(now, next.sorted(), prior) }
}

/// b_k, the chance that a jump from k states goes up.
fn upward(prior: &Prior, k: usize) -> f64 {
    match (prior.weight(k - 1) > 0.0, prior.weight(k + 1) > 0.0) {
        (_, false) => 0.0,
        (false, true) => 1.0,
        (true, true) => 0.5,
    }
}

/// ln d_{k+1} / b_k.
fn log_direction(prior: &Prior, k: usize) -> f64 {
    ((1.0 - upward(prior, k + 1)) / upward(prior, k)).ln()
}

/// Draws a new state from the prior, or removes one that is chosen uniformly.
pub fn birth_or_death(now: &Params, prior: &Prior, rng: &mut Rng) -> Option<Proposal> {
    if uniform(rng) < upward(prior, now.k()) {
        return Some(birth(now, prior.add_state(now, rng), prior));
    }
    (prior.weight(now.k() - 1) > 0.0).then(|| {
        let fewer = now.without(rng.random_range(0..now.k()));
        birth(&fewer, now.clone(), prior).reversed(fewer)
    })
}

/// The new state's density cancels its prior, and death's pick of one in k + 1 cancels the ordering.
fn birth(fewer: &Params, more: Params, prior: &Prior) -> Proposal {
    let k = fewer.k();
    let log_prior = (prior.weight(k + 1) / prior.weight(k)).ln();
    let choice = log_direction(prior, k);
    Proposal { next: more, prior: log_prior, choice, density: 0.0, jacobian: 0.0 }
}

/// Splits a state in two, or combines two adjacent ones. Both are chosen uniformly, from k states
/// and from the k adjacent pairs of k + 1, so those chances cancel.
pub fn split_or_combine(now: &Params, prior: &Prior, rng: &mut Rng) -> Option<Proposal> {
    if uniform(rng) < upward(prior, now.k()) {
        let state = rng.random_range(0..now.k());
        let more = divide(now, state, prior, rng);
        // If another mean lies between the two, no combine could undo the split.
        return more.means.is_sorted().then(|| split(now, more, state, prior));
    }
    (prior.weight(now.k() - 1) > 0.0).then(|| {
        let state = rng.random_range(0..now.k() - 1);
        let fewer = merge(now, state, prior);
        split(&fewer, now.clone(), state, prior).reversed(fewer)
    })
}

/// The states of `more` other than `c` and `c + 1`, each with its number before the split.
fn others(more: &Params, c: usize) -> impl Iterator<Item = (usize, usize)> + use<> {
    (0..c).map(|i| (i, i)).chain((c + 2..more.k()).map(|i| (i, i - 1)))
}

/// Replaces state `c` with states `c` and `c + 1`.
fn divide(now: &Params, c: usize, prior: &Prior, rng: &mut Rng) -> Params {
    // The middle one of three uniform numbers is Beta(2, 2).
    let share = |rng: &mut Rng| {
        let (a, b) = (uniform(rng), uniform(rng));
        uniform(rng).clamp(a.min(b), a.max(b))
    };
    let (mut more, k, d) = (now.doubled(c), now.k() + 1, c + 1);
    let half = (SPLIT_MEAN * prior.spread * normal(rng)).abs();
    more.means[c] -= half;
    more.means[d] += half;
    if !prior.equal_variance {
        let w = share(rng);
        more.variances[c] *= w;
        more.variances[d] *= 1.0 - w;
    }
    for (i, _) in others(&more, c) {
        let (v, u) = ((SPLIT_LOG_BETA * normal(rng)).exp(), share(rng));
        more.beta[i * k + c] *= v;
        more.beta[i * k + d] /= v;
        more.beta[c * k + i] *= u;
        more.beta[d * k + i] *= 1.0 - u;
    }
    more.beta[c * k + d] = exponential(rng);
    more.beta[d * k + c] = exponential(rng);
    more
}

/// The inverse of [`divide`].
fn merge(more: &Params, c: usize, prior: &Prior) -> Params {
    let (mut fewer, k, d) = (more.without(c + 1), more.k(), c + 1);
    fewer.means[c] = 0.5 * (more.means[c] + more.means[d]);
    if !prior.equal_variance {
        fewer.variances[c] += more.variances[d];
    }
    for (i, old) in others(more, c) {
        fewer.beta[old * (k - 1) + c] = (more.beta[i * k + c] * more.beta[i * k + d]).sqrt();
        fewer.beta[c * (k - 1) + old] += more.beta[d * k + i];
    }
    fewer
}

/// The split of state `c` that leads from `fewer` to `more`, with its random numbers read off them.
fn split(fewer: &Params, more: Params, c: usize, prior: &Prior) -> Proposal {
    let log_beta_2_2 = |u: f64| (6.0 * u * (1.0 - u)).ln();
    let (r, k, d) = (fewer.k(), more.k(), c + 1);
    let half = 0.5 * (more.means[d] - more.means[c]);
    let mut drawn = LN_2 + log_normal_density(half, SPLIT_MEAN * prior.spread);
    drawn -= more.beta[c * k + d] + more.beta[d * k + c];
    let mut jacobian = r as f64 * LN_2;
    if !prior.equal_variance {
        drawn += log_beta_2_2(more.variances[c] / fewer.variances[c]);
        jacobian += fewer.variances[c].ln();
    }
    for (i, old) in others(&more, c) {
        let (entering, leaving) = (fewer.beta[old * r + c], fewer.beta[c * r + old]);
        let (v, u) = (more.beta[i * k + c] / entering, more.beta[c * k + i] / leaving);
        drawn += log_normal_density(v.ln(), SPLIT_LOG_BETA) - v.ln() + log_beta_2_2(u);
        jacobian += (leaving * entering / v).ln();
    }
    let choice = log_direction(prior, r);
    Proposal { choice, density: -drawn, jacobian, ..Proposal::new(fewer, more, prior) }
}
