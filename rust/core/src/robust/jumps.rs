//! Proposals that change the number of states (Green 1995).
//!
//! Each upward move has a function for its ratio, and the reverse move uses that ratio's inverse.
//! Up and down are tried equally often, so their chances cancel. The likelihood is left to the
//! caller, which may sum out the segments' states or the whole path.

use rand::RngExt;

use super::params::{State, total_weight};
use super::prior::Prior;
use super::sites::Sites;
use crate::mcmc::{Rng, exponential, log_normal_density, normal, uniform};

/// How often an ordinary birth takes its level from the prior, not from the data.
const FROM_PRIOR: f64 = 0.2;
/// How often a birth takes its weight from the prior, not from the weights of rare states.
const HEAVY: f64 = 0.25;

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
    /// Births only at levels that no state explains, and deaths only of states that stand alone.
    Aimed,
    SplitCombine,
}

/// What proposals may depend on besides the states. No jump changes any of it.
pub struct Jumps<'a> {
    pub prior: &'a Prior,
    pub sites: &'a Sites,
    pub sigma: f64,
    /// The expected number of segments.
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
        let (up, aimed) = (rng.random::<bool>(), jump == Jump::Aimed);
        if !self.prior.allows_k(if up { now.len() + 1 } else { now.len() - 1 }) {
            return None;
        }
        next.clear();
        next.extend(now);
        let ratio = match (jump, up) {
            (Jump::SplitCombine, true) => self.split(next, rng),
            (Jump::SplitCombine, false) => self.combine(next, rng),
            (_, true) => self.birth(next, aimed, rng),
            (_, false) => self.death(next, aimed, rng),
        };
        ratio.filter(|ratio| ratio.total().is_finite())
    }

    fn birth(&self, states: &mut Vec<State>, aimed: bool, rng: &mut Rng) -> Option<Ratio> {
        let level = if aimed {
            self.sites.unexplained(states, self.sigma).draw(rng)?
        } else if self.sites.is_empty() || uniform(rng) < FROM_PRIOR {
            self.prior.level_sd * normal(rng)
        } else {
            self.sites.draw(rng)?
        };
        if !self.prior.has_room(states, level) {
            return None;
        }
        let mean_weight = if uniform(rng) < HEAVY { 1.0 } else { self.rare_weight(states) };
        let born = State::new(
            level,
            mean_weight * exponential(rng),
            Prior::spread_sd(level) * normal(rng),
        );
        let ratio = self.birth_ratio(states, &born, aimed);
        states.insert(states.partition_point(|state| state.level < level), born);
        Some(ratio)
    }

    fn death(&self, states: &mut Vec<State>, aimed: bool, rng: &mut Rng) -> Option<Ratio> {
        let dead = states.remove(rng.random_range(0..states.len()));
        Some(self.birth_ratio(states, &dead, aimed).inverse())
    }

    /// The prior of ordered states gains a factor k + 1, and death picks among k + 1: they cancel.
    fn birth_ratio(&self, others: &[State], born: &State, aimed: bool) -> Ratio {
        let from_prior = if self.sites.is_empty() { 1.0 } else { FROM_PRIOR };
        let level = if aimed {
            self.sites.unexplained(others, self.sigma).density(born.level)
        } else {
            from_prior * log_normal_density(born.level, self.prior.level_sd).exp()
                + (1.0 - from_prior) * self.sites.density(born.level)
        };
        let rare = self.rare_weight(others);
        let weight =
            HEAVY * (-born.weight).exp() + (1.0 - HEAVY) * (-born.weight / rare).exp() / rare;
        let k = others.len();
        Ratio {
            prior: self.prior.log_k(k + 1) - self.prior.log_k(k) + self.prior.log_state(born),
            proposal: -(level * weight).ln() - Prior::log_spread(born.spread(), born.level),
            jacobian: 0.0,
        }
    }

    /// About the weight of a state that holds one segment.
    fn rare_weight(&self, others: &[State]) -> f64 {
        1.5 * total_weight(others) / (self.segments + others.len() as f64)
    }

    /// Keeps the total weight, and the weighted means of the level and of the spread.
    fn split(&self, states: &mut Vec<State>, rng: &mut Rng) -> Option<Ratio> {
        let index = rng.random_range(0..states.len());
        let (parent, share) = (states[index], uniform(rng));
        let step = self.prior.level_gap + self.step_sd(&parent) * normal(rng).abs();
        let contrast = Prior::spread_sd(parent.level) * normal(rng);
        let child = |share: f64, side: f64| {
            let lever = side * (1.0 - share);
            State::new(
                parent.level + lever * step,
                parent.weight * share,
                parent.spread() + lever * contrast,
            )
        };
        let children = [child(share, -1.0), child(1.0 - share, 1.0)];
        let k = states.len();
        states[index] = children[1];
        states.insert(index, children[0]);
        self.prior.gap.separates(states).then(|| self.split_ratio(k, &parent, &children))
    }

    fn step_sd(&self, parent: &State) -> f64 {
        (0.5 * self.prior.noise).min(0.1) + 0.25 * parent.level.abs()
    }

    fn combine(&self, states: &mut Vec<State>, rng: &mut Rng) -> Option<Ratio> {
        let index = rng.random_range(0..states.len() - 1);
        let (low, high) = (states.remove(index), states[index]);
        let weight = low.weight + high.weight;
        let mean = |a: f64, b: f64| (low.weight * a + high.weight * b) / weight;
        states[index] =
            State::new(mean(low.level, high.level), weight, mean(low.spread(), high.spread()));
        Some(self.split_ratio(states.len(), &states[index], &[low, high]).inverse())
    }

    /// Split picks among k states and combine among k adjacent pairs, which cancels. The factor
    /// k + 1 is from the prior of ordered states.
    fn split_ratio(&self, k: usize, parent: &State, [low, high]: &[State; 2]) -> Ratio {
        let prior = self.prior;
        let step =
            log_normal_density(high.level - low.level - prior.level_gap, self.step_sd(parent))
                + 2_f64.ln();
        let states = prior.log_state(low) + prior.log_state(high) - prior.log_state(parent);
        Ratio {
            prior: prior.log_k(k + 1) - prior.log_k(k) + (k as f64 + 1.0).ln() + states,
            proposal: -step - Prior::log_spread(high.spread() - low.spread(), parent.level),
            jacobian: parent.weight.ln(),
        }
    }
}
