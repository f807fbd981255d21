//! The model by its definition: one probe at a time, in double precision, from the raw input.

use std::f64::consts::{PI, TAU};

use super::super::data::{MAX_LINK, OUTLIER_SCALE};
use super::super::params::{Params, total_weight};
use super::super::path::Path;
use super::{Input, NOISE};

/// What happens at one probe.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Event {
    pub state: usize,
    pub redraw: bool,
    pub outlier: bool,
}

impl Event {
    pub fn is_quiet(self) -> bool {
        !self.redraw && !self.outlier
    }
}

pub fn events(path: &Path) -> Vec<Event> {
    let of_segment = |(probes, state, outliers): (std::ops::Range<usize>, usize, &[u32])| {
        let event =
            |t| Event { state, redraw: t == probes.start, outlier: outliers.contains(&(t as u32)) };
        probes.clone().map(event).collect::<Vec<_>>()
    };
    path.segments().flat_map(of_segment).collect()
}

pub fn path(events: &[Event]) -> Path {
    let probes = || (0..).zip(events);
    let redraws = || probes().filter(|(_, event)| event.redraw);
    Path {
        starts: redraws().map(|(t, _)| t).chain([events.len() as u32]).collect(),
        states: redraws().map(|(_, event)| event.state as u32).collect(),
        outliers: probes().filter(|(_, event)| event.outlier).map(|(t, _)| t).collect(),
    }
}

#[derive(Clone, Copy)]
pub struct Twin<'a> {
    pub input: &'a Input,
    pub params: &'a Params,
}

impl Twin<'_> {
    fn is_start(&self, t: usize) -> bool {
        self.input.offsets.contains(&(t as u32))
    }

    pub fn redraw_chance(&self, t: usize) -> f64 {
        if self.is_start(t) { 1.0 } else { 1.0 - (-self.params.rate * self.input.gaps[t]).exp() }
    }

    pub fn outlier_chance(&self, t: usize) -> f64 {
        if self.input.view().is_observed(t) { self.params.outlier_rate } else { 0.0 }
    }

    /// Whether the noise of probe `t` follows that of the one before, if there is no redraw.
    fn is_linked(&self, t: usize) -> bool {
        let input = self.input.view();
        if self.is_start(t) || !input.is_observed(t - 1) {
            return false;
        }
        let earlier = (0..t).rev().take_while(|&s| !self.is_start(s + 1));
        let mut last = [0.0; 3];
        for (slot, s) in last.iter_mut().zip(earlier.filter(|&s| input.is_observed(s))) {
            *slot = input.values[s];
        }
        last.sort_by(f64::total_cmp);
        (input.values[t - 1] - last[1]).abs() <= MAX_LINK * NOISE
    }

    /// The mean and sd of a probe that is not an outlier, given the values before it.
    pub fn gaussian(&self, t: usize, event: Event) -> (f64, f64) {
        let (Input { values, weights, gaps, .. }, params) = (self.input, self.params);
        let state = params.states[event.state];
        let sd = params.sigma * 0.5 * (1.0 + state.spread().exp()) / weights[t].sqrt();
        if event.redraw || !self.is_linked(t) {
            return (state.level, sd);
        }
        let phi = params.correlation.peak / (1.0 + gaps[t] / params.correlation.reach.exp2());
        let pull = phi * (weights[t - 1] / weights[t]).sqrt() * (values[t - 1] - state.level);
        (state.level + pull, sd * (1.0 - phi * phi).sqrt())
    }

    pub fn emission(&self, t: usize, event: Event) -> f64 {
        let y = self.input.values[t];
        if !self.input.view().is_observed(t) {
            1.0
        } else if event.outlier {
            1.0 / (PI * OUTLIER_SCALE * (1.0 + (y / OUTLIER_SCALE).powi(2)))
        } else {
            let (mean, sd) = self.gaussian(t, event);
            (-0.5 * ((y - mean) / sd).powi(2)).exp() / (sd * TAU.sqrt())
        }
    }

    /// Each event with its density, that of the value included. A stay must also keep the state.
    fn choices(self, t: usize) -> impl Iterator<Item = (Event, f64)> {
        let states = &self.params.states;
        let (rho, epsilon) = (self.redraw_chance(t), self.outlier_chance(t));
        (0..4 * states.len()).map(move |i| {
            let event = Event { state: i / 4, redraw: i & 1 > 0, outlier: i & 2 > 0 };
            let pi = states[event.state].weight / total_weight(states);
            let chance = if event.redraw { rho * pi } else { 1.0 - rho }
                * if event.outlier { epsilon } else { 1.0 - epsilon };
            (event, chance * self.emission(t, event))
        })
    }

    /// Every possible path, with the joint density of it and the values.
    pub fn enumerate(&self) -> Vec<(Vec<Event>, f64)> {
        let mut paths = vec![(Vec::<Event>::new(), 1.0)];
        for t in 0..self.input.values.len() {
            let longer = |(events, density): &(Vec<Event>, f64)| {
                self.choices(t)
                    .filter(|&(event, factor)| {
                        factor > 0.0 && (event.redraw || event.state == events[t - 1].state)
                    })
                    .map(|(event, factor)| ([events, &[event][..]].concat(), density * factor))
                    .collect::<Vec<_>>()
            };
            paths = paths.iter().flat_map(longer).collect();
        }
        paths
    }

    /// ln of the sum over all paths, each times `factor(probe, state before, event)` at every probe.
    pub fn forward(&self, factor: impl Fn(usize, usize, Event) -> f64) -> f64 {
        let k = self.params.states.len();
        let (mut filtered, mut total) = (vec![1.0 / k as f64; k], 0.0);
        for t in 0..self.input.values.len() {
            let mut next = vec![0.0; k];
            for (event, density) in self.choices(t) {
                for before in (0..k).filter(|&before| event.redraw || before == event.state) {
                    next[event.state] += filtered[before] * density * factor(t, before, event);
                }
            }
            let sum: f64 = next.iter().sum();
            if sum == 0.0 {
                return f64::NEG_INFINITY;
            }
            filtered = next.iter().map(|x| x / sum).collect();
            total += sum.ln();
        }
        total
    }

    pub fn log_likelihood(&self) -> f64 {
        self.forward(|_, _, _| 1.0)
    }

    /// The posterior probability of something at probe `t`, from the state before and the event.
    pub fn probability(&self, t: usize, holds: impl Fn(usize, Event) -> bool) -> f64 {
        let part = self.forward(|s, before, event| f64::from(s != t || holds(before, event)));
        (part - self.log_likelihood()).exp()
    }

    /// ln p(y | path).
    pub fn log_likelihood_of(&self, path: &Path) -> f64 {
        events(path).into_iter().enumerate().map(|(t, event)| self.emission(t, event).ln()).sum()
    }
}
