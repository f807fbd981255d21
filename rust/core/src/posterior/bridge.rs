//! What the transition model says of a stretch that lies between two probes.

use std::ops::Range;

use super::LabelledPaths;
use super::regions::Answer;

/// Far below the Monte Carlo error of any probability.
const NEGLIGIBLE: f64 = 1e-6;

/// The transition parameters of every draw and part, as in [`crate::data::draws::Draws`].
#[derive(Debug, Clone, Copy)]
pub struct Transitions<'a> {
    pub state_offsets: &'a [u32],
    /// π if there are `rates`, and otherwise β.
    pub parameters: &'a [f64],
    /// The default model's λ, by draw and part.
    pub rates: Option<&'a [f64]>,
    /// Each run's state, for the rows that follow the states.
    pub run_states: &'a [u32],
}

/// A stretch without probes. Distances are in the transition model's unit.
#[derive(Debug, Clone, Copy)]
pub struct Unprobed {
    /// The distance from the probe before; infinite if there is none.
    pub before: f64,
    pub length: f64,
    pub after: f64,
}

impl Unprobed {
    /// The distances from its middle to the two probes.
    fn middle(&self) -> (f64, f64) {
        (self.before + 0.5 * self.length, self.after + 0.5 * self.length)
    }
}

/// One draw's model for one part.
struct Parameters<'a> {
    states: Range<usize>,
    parameters: &'a [f64],
    /// The sums of π times the loss label, the gain label and the level.
    expected: [f64; 3],
}

pub struct Bridge<'a> {
    posterior: &'a LabelledPaths<'a>,
    models: Vec<Parameters<'a>>,
    parts: usize,
    transitions: Transitions<'a>,
}

impl<'a> Bridge<'a> {
    pub fn new(posterior: &'a LabelledPaths<'a>, transitions: &Transitions<'a>) -> Self {
        let (mut rest, rates) = (transitions.parameters, transitions.rates);
        let model = |ends: &[u32]| {
            let states = ends[0] as usize..ends[1] as usize;
            let parameters;
            (parameters, rest) = rest.split_at(states.len().pow(1 + u32::from(rates.is_none())));
            let expected = [posterior.loss, posterior.gain, posterior.levels]
                .map(|of| of[states.clone()].iter().zip(parameters).map(|(x, pi)| x * pi).sum());
            Parameters { states, parameters, expected }
        };
        let models: Vec<Parameters> = transitions.state_offsets.windows(2).map(model).collect();
        Self {
            posterior,
            parts: models.len() / posterior.paths.n_draws(),
            models,
            transitions: *transitions,
        }
    }

    /// One draw's answer for a stretch between probes in states `a` and `b`, and a level drawn for
    /// its middle by the uniform number `u`. Without a probe on one side, pass the other's state.
    pub fn answer(
        &self,
        draw: usize,
        chromosome: usize,
        (a, b): (usize, usize),
        stretch: &Unprobed,
        u: f64,
    ) -> (Answer, f64) {
        let index = self.index(draw, chromosome);
        match self.transitions.rates {
            Some(rates) => self.redraws(&self.models[index], rates[index], a, b, stretch, u),
            None => self.inserted_probe(&self.models[index], a, b, stretch, u),
        }
    }

    /// The gap below which, between two probes in one state, any other has a negligible chance.
    ///
    /// Leaving and coming back takes two redraws, so that chance is about (λ·gap)²π/2 at most.
    pub fn certain_gap(&self, draw: usize, chromosome: usize) -> f64 {
        self.transitions
            .rates
            .map_or(0.0, |rates| NEGLIGIBLE.sqrt() / rates[self.index(draw, chromosome)])
    }

    fn index(&self, draw: usize, chromosome: usize) -> usize {
        draw * self.parts + chromosome.min(self.parts - 1)
    }

    /// The default model is a process in continuous distance, so its bridge is exact.
    ///
    /// With no redraw before, in or after the stretch, the state is carried over from that side.
    /// An infinite distance makes a redraw certain, and the state beyond it then cancels.
    fn redraws(
        &self,
        model: &Parameters,
        rate: f64,
        a: usize,
        b: usize,
        stretch: &Unprobed,
        u: f64,
    ) -> (Answer, f64) {
        let LabelledPaths { levels, loss, gain, .. } = *self.posterior;
        let [before, within, after] =
            [stretch.before, stretch.length, stretch.after].map(|d| redrawn(rate * d));
        // Every weight is divided by π(b).
        let Transitions { state_offsets, run_states, .. } = self.transitions;
        let run = b.checked_sub(state_offsets[state_offsets.len() - 1] as usize);
        let share =
            model.parameters[run.map_or(b, |run| run_states[run] as usize) - model.states.start];
        let same = if a == b { 1.0 / share.max(1e-300) } else { 0.0 };
        let unbroken = (1.0 - before) * (1.0 - within) * (1.0 - after);
        let scale = 1.0 / (1.0 - unbroken + unbroken * same);
        // The chance of staying in a set of states, given whether a and b are in it, and its π.
        let stays = |in_a: f64, in_b: f64, mass: f64| {
            let enter = (1.0 - before) * in_a + before * mass;
            let leave = (1.0 - after) * in_b + after * mass;
            let kept = unbroken * same * in_a
                + (1.0 - within) * (before * leave + (1.0 - before) * in_a * after);
            // Some redraws in the stretch, all into the set.
            let moved = (within - redrawn(rate * stretch.length * (1.0 - mass))) / mass.max(1e-12);
            (kept + enter * moved * leave) * scale
        };
        let [lost, gained, mean] = model.expected;
        let all = [stays(loss[a], loss[b], lost), stays(gain[a], gain[b], gained)];
        let any = [(loss, lost), (gain, gained)]
            .map(|(label, mass)| 1.0 - stays(1.0 - label[a], 1.0 - label[b], 1.0 - mass));

        let (left, right) = stretch.middle();
        let (left, right) = (redrawn(rate * left), redrawn(rate * right));
        let (from_b, fresh) = (left * (1.0 - right) * scale, left * right * scale);
        let from_a = 1.0 - from_b - fresh;
        let at_middle = |of: &[f64], expected| from_a * of[a] + from_b * of[b] + fresh * expected;
        let state = match u {
            u if u < from_a => a,
            u if u < from_a + from_b => b,
            u => model.states.start + pick(model.parameters, (1.0 - u) / fresh),
        };
        let share = [at_middle(loss, lost), at_middle(gain, gained)];
        let (level, sources) = (at_middle(levels, mean), [from_b, fresh]);
        (Answer { all, any, most: share, share, level, sources }, levels[state])
    }

    /// The paper's Q(x) is defined from probe to probe only, so the stretch counts as one more.
    fn inserted_probe(
        &self,
        model: &Parameters,
        a: usize,
        b: usize,
        stretch: &Unprobed,
        u: f64,
    ) -> (Answer, f64) {
        let LabelledPaths { levels, loss, gain, .. } = *self.posterior;
        let (k, first) = (model.states.len(), model.states.start);
        let odds = |i: usize, j: usize, x: f64| {
            (-model.parameters[i * k + j] * (1.0 - x.min(1.0))).exp().max(1e-150)
        };
        let (left, right) = stretch.middle();
        let onward = |s| odds(s, b - first, right) / (0..k).map(|j| odds(s, j, right)).sum::<f64>();
        let mut weights: Vec<f64> = (0..k).map(|s| odds(a - first, s, left) * onward(s)).collect();
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        let mean = |of: &[f64]| of[first..].iter().zip(&weights).map(|(x, w)| x * w).sum();
        let share = [mean(loss), mean(gain)];
        let (level, sources) = (mean(levels), [0.0, 1.0]);
        let answer = Answer { all: share, any: share, most: share, share, level, sources };
        (answer, levels[first + pick(&weights, u)])
    }
}

/// 1 − exp(−x). Between close probes x is tiny, and four terms of the series are exact.
fn redrawn(x: f64) -> f64 {
    if x < 1e-3 {
        x * (1.0 - x * (0.5 - x * (1.0 / 6.0 - x * (1.0 / 24.0))))
    } else {
        -(-x).exp_m1()
    }
}

/// The index at which the running sum of the probabilities passes `u`.
fn pick(probabilities: &[f64], mut u: f64) -> usize {
    let passed = |p: &f64| {
        u -= p;
        u < 0.0
    };
    probabilities.iter().position(passed).unwrap_or(probabilities.len() - 1)
}
