//! Proposals that change the number of states (Green 1995).
//!
//! Each upward move has a function for its ratio, and the reverse move uses that ratio's inverse.
//! Up and down are tried equally often, so their chances cancel. The likelihood is left to the caller.

use rand::RngExt;

use super::params::{State, total_weight};
use super::prior::Prior;
use super::shares::COLUMNS;
use crate::mcmc::{Rng, exponential, log_normal_density, normal, uniform};

/// How often a birth takes its level from the prior, not from a segment.
const FROM_PRIOR: f64 = 0.2;
/// How often a birth takes its weight from the prior, not from the weights of rare states.
const HEAVY: f64 = 0.25;
/// The scale of a split beyond the least gap: at the centre, and its growth with the level.
const STEP_SD: (f64, f64) = (0.07, 0.2);

/// The terms of ln A besides the likelihood.
#[derive(Debug, Clone, Copy)]
pub struct Ratio {
    pub prior: f64,
    /// The chances of picking the states, and the densities of the random numbers.
    pub proposal: f64,
    pub jacobian: f64,
}

impl Ratio {
    pub fn total(&self) -> f64 {
        self.prior + self.proposal + self.jacobian
    }

    fn inverse(self) -> Self {
        Self { prior: -self.prior, proposal: -self.proposal, jacobian: -self.jacobian }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Jump {
    BirthDeath,
    SplitCombine,
}

/// Where births put a new state: a histogram of the segments' means and likeliest columns.
#[derive(Debug, Clone, Default)]
pub struct Targets {
    /// The bins that have weight, in order, and the total weight through each.
    bins: Vec<usize>,
    through: Vec<f64>,
    counts: Vec<u8>,
}

impl Targets {
    const WIDTH: f64 = 0.04;
    const HALF: usize = 256;
    /// It keeps the outermost bins empty, since they stand for all levels beyond.
    const REACH: f64 = 10.0;

    /// Counts are flattened, so that a level of one segment is proposed nearly as often as one of hundreds.
    pub fn set(&mut self, segments: impl Iterator<Item = (f64, usize)>) {
        self.counts.resize(2 * Self::HALF * COLUMNS, 0);
        self.bins.clear();
        for (mean, column) in segments {
            let bin = Self::bin(mean.clamp(-Self::REACH, Self::REACH), column);
            if self.counts[bin] == 0 {
                self.bins.push(bin);
            }
            self.counts[bin] = self.counts[bin].saturating_add(1);
        }
        self.bins.sort_unstable();
        self.through.clear();
        let mut total = 0.0;
        for &bin in &self.bins {
            total += f64::from(f32::from(std::mem::take(&mut self.counts[bin])).sqrt().sqrt());
            self.through.push(total);
        }
    }

    fn bin(level: f64, column: usize) -> usize {
        column * 2 * Self::HALF
            + ((level / Self::WIDTH + Self::HALF as f64) as usize).min(2 * Self::HALF - 1)
    }

    fn total(&self) -> f64 {
        self.through[self.bins.len() - 1]
    }

    fn draw(&self, rng: &mut Rng) -> (f64, usize) {
        let point = uniform(rng) * self.total();
        let bin = self.bins[self.through.partition_point(|&sum| sum < point)];
        let (column, step) = (bin / (2 * Self::HALF), bin % (2 * Self::HALF));
        ((step as f64 - Self::HALF as f64 + uniform(rng)) * Self::WIDTH, column)
    }

    fn density(&self, state: &State) -> f64 {
        self.bins.binary_search(&Self::bin(state.level, state.column)).map_or(0.0, |index| {
            let before = index.checked_sub(1).map_or(0.0, |index| self.through[index]);
            (self.through[index] - before) / (self.total() * Self::WIDTH)
        })
    }
}

/// What proposals may depend on besides the states. No jump changes any of it.
pub struct Jumps<'a> {
    pub prior: &'a Prior,
    pub targets: &'a Targets,
    pub segments: f64,
}

impl Jumps<'_> {
    /// Writes a proposal to `next`; `None` if it is refused outright.
    pub fn propose(
        &self,
        jump: Jump,
        now: &[State],
        next: &mut Vec<State>,
        rng: &mut Rng,
    ) -> Option<Ratio> {
        let up = rng.random::<bool>();
        if !self.prior.allows_k(if up { now.len() + 1 } else { now.len() - 1 }) {
            return None;
        }
        next.clear();
        next.extend(now);
        let mut ratio = match (jump, up) {
            (Jump::SplitCombine, true) => self.split(next, rng)?,
            (Jump::SplitCombine, false) => self.combine(next, rng)?,
            (Jump::BirthDeath, true) => self.birth(next, rng)?,
            (Jump::BirthDeath, false) => self.death(next, rng),
        };
        ratio.prior += (self.prior.spacing.of(next) / self.prior.spacing.of(now)).ln();
        ratio.total().is_finite().then_some(ratio)
    }

    fn birth(&self, states: &mut Vec<State>, rng: &mut Rng) -> Option<Ratio> {
        let (level, column) = if uniform(rng) < FROM_PRIOR {
            (self.prior.level_sd * normal(rng), self.prior.columns.draw(rng))
        } else {
            self.targets.draw(rng)
        };
        let gap = self.prior.spacing.gap;
        if states.iter().any(|state| (state.level - level).abs() < gap && state.column == column) {
            return None;
        }
        let mean_weight = if uniform(rng) < HEAVY { 1.0 } else { self.rare_weight(states) };
        let born = State { level, column, weight: mean_weight * exponential(rng) };
        let ratio = self.birth_ratio(states, &born);
        states.insert(states.partition_point(|state| state.level < level), born);
        Some(ratio)
    }

    fn death(&self, states: &mut Vec<State>, rng: &mut Rng) -> Ratio {
        let dead = states.remove(rng.random_range(0..states.len()));
        self.birth_ratio(states, &dead).inverse()
    }

    /// The prior of ordered states gains a factor k + 1, and death picks among k + 1: they cancel.
    fn birth_ratio(&self, others: &[State], born: &State) -> Ratio {
        let level = FROM_PRIOR
            * log_normal_density(born.level, self.prior.level_sd).exp()
            * self.prior.columns.chance(born.column)
            + (1.0 - FROM_PRIOR) * self.targets.density(born);
        let rare = self.rare_weight(others);
        let weight =
            HEAVY * (-born.weight).exp() + (1.0 - HEAVY) * (-born.weight / rare).exp() / rare;
        let k = others.len();
        Ratio {
            prior: self.prior.log_k(k + 1) - self.prior.log_k(k) + self.prior.log_state(born),
            proposal: -(level * weight).ln(),
            jacobian: 0.0,
        }
    }

    /// About the weight of a state that holds one segment.
    fn rare_weight(&self, others: &[State]) -> f64 {
        1.5 * total_weight(others) / (self.segments + others.len() as f64)
    }

    /// Keeps the total weight, and the weighted mean of the level. The children have the parent's column.
    fn split(&self, states: &mut Vec<State>, rng: &mut Rng) -> Option<Ratio> {
        let index = rng.random_range(0..states.len());
        let (parent, share) = (states[index], uniform(rng));
        let step = self.prior.spacing.gap + self.step_sd(&parent) * normal(rng).abs();
        let child = |share: f64, side: f64| State {
            level: parent.level + side * (1.0 - share) * step,
            column: parent.column,
            weight: parent.weight * share,
        };
        let children = [child(share, -1.0), child(1.0 - share, 1.0)];
        let k = states.len();
        states.remove(index);
        let (mut low, mut high) = (0, 0);
        for (at, child) in [&mut low, &mut high].into_iter().zip(children) {
            *at = states.partition_point(|state| state.level < child.level);
            states.insert(*at, child);
        }
        (Self::partner(states, low) == Some(high)).then(|| self.split_ratio(k, &parent, &children))
    }

    /// The next state up with the same column.
    fn partner(states: &[State], index: usize) -> Option<usize> {
        (index + 1..states.len()).find(|&next| states[next].column == states[index].column)
    }

    fn step_sd(&self, parent: &State) -> f64 {
        STEP_SD.0 + STEP_SD.1 * parent.level.abs()
    }

    fn combine(&self, states: &mut Vec<State>, rng: &mut Rng) -> Option<Ratio> {
        let index = rng.random_range(0..states.len() - 1);
        let partner = Self::partner(states, index)?;
        let (high, low) = (states.remove(partner), states.remove(index));
        let weight = low.weight + high.weight;
        let level = (low.weight * low.level + high.weight * high.level) / weight;
        let parent = State { level, weight, ..low };
        states.insert(states.partition_point(|state| state.level < level), parent);
        Some(self.split_ratio(states.len(), &parent, &[low, high]).inverse())
    }

    /// Split picks among k states, and combine among all k + 1 but the highest, which cancels. The
    /// factor k + 1 is from the prior of ordered states.
    fn split_ratio(&self, k: usize, parent: &State, [low, high]: &[State; 2]) -> Ratio {
        let prior = self.prior;
        let beyond = high.level - low.level - prior.spacing.gap;
        let states = prior.log_state(low) + prior.log_state(high) - prior.log_state(parent);
        Ratio {
            prior: prior.log_k(k + 1) - prior.log_k(k) + (k as f64 + 1.0).ln() + states,
            proposal: -log_normal_density(beyond, self.step_sd(parent)) - std::f64::consts::LN_2,
            jacobian: parent.weight.ln(),
        }
    }
}
