//! The parameters of a model with k states.

use crate::error::{Result, ensure};

/// Paths are traced through one byte for each probe and state.
const MAX_STATES: usize = 256;

#[derive(Debug, Clone, PartialEq)]
pub struct Params {
    pub means: Vec<f64>,
    /// One for each state, even if they share it.
    pub variances: Vec<f64>,
    /// k × k, by rows, with a zero diagonal.
    pub beta: Vec<f64>,
}

impl Params {
    pub fn k(&self) -> usize {
        self.means.len()
    }

    /// Checks the sizes of parameters that come from outside.
    pub fn check(&self) -> Result<()> {
        let k = self.k();
        ensure(
            (1..=MAX_STATES).contains(&k) && self.variances.len() == k && self.beta.len() == k * k,
            "a model needs 1 to 256 states, each with a mean, a variance and a row of beta",
        )
    }

    /// The places in `beta` that lie off the diagonal.
    pub fn off_diagonal(&self) -> impl Iterator<Item = usize> + use<> {
        let k = self.k();
        (0..k * k).filter(move |place| place % (k + 1) != 0)
    }

    /// The model made of the listed states. β between two copies of one state is 0.
    pub fn select(&self, states: &[usize]) -> Self {
        let pick = |all: &[f64]| states.iter().map(|&i| all[i]).collect();
        let mut beta = Vec::with_capacity(states.len().pow(2));
        for &i in states {
            beta.extend(states.iter().map(|&j| self.beta[i * self.k() + j]));
        }
        Self { means: pick(&self.means), variances: pick(&self.variances), beta }
    }

    /// With a copy of `state` right after it.
    pub fn doubled(&self, state: usize) -> Self {
        self.select(&(0..=state).chain(state..self.k()).collect::<Vec<_>>())
    }

    pub fn without(&self, state: usize) -> Self {
        self.select(&(0..self.k()).filter(|&i| i != state).collect::<Vec<_>>())
    }

    /// With a new state, each of whose β, in and out, comes from `beta`.
    pub fn with(&self, mean: f64, variance: f64, mut beta: impl FnMut() -> f64) -> Self {
        let (mut next, last) = (self.doubled(self.k() - 1), self.k());
        (next.means[last], next.variances[last]) = (mean, variance);
        for i in 0..last {
            next.beta[i * (last + 1) + last] = beta();
            next.beta[last * (last + 1) + i] = beta();
        }
        next.sorted()
    }

    /// The same model, with its states in order of mean.
    pub fn sorted(self) -> Self {
        if self.means.is_sorted() {
            return self;
        }
        let mut order: Vec<usize> = (0..self.k()).collect();
        order.sort_by(|&a, &b| self.means[a].total_cmp(&self.means[b]));
        self.select(&order)
    }
}
