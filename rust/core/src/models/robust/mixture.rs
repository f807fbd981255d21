//! Given the redraws, the segments are a sample from a finite mixture of the states.
//!
//! Its likelihood costs O(segments × k), with segments in the lanes, which makes jumps cheap.

use std::f64::consts::LN_2;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use rand::RngExt;

use super::data::Data;
use super::lanes::{Lanes, MIN_SHARE, pick};
use super::params::{FOCAL, MAX_STATES, State, total_weight};
use super::path::Path;
use super::segments::Evidence;
use crate::mcmc::Rng;
use crate::simd::{Isa, LANES, Row, exp2, load, log2};

/// Sixteen segments. Spare lanes hold empty ones, which every state explains equally well.
#[derive(Debug, Clone, Copy, Default)]
struct Group {
    mean: Row,
    /// −log₂e·weight/2σ².
    curvature: Row,
    /// log₂ of the likelihood as a focal event, times the prior odds of being one.
    focal: Row,
}

pub struct Mixture {
    isa: Isa,
    groups: Vec<Group>,
}

impl Mixture {
    pub fn new(isa: Isa) -> Self {
        Self { isa, groups: Vec::new() }
    }

    pub fn load(&mut self, data: &Data, lanes: &Lanes, path: &Path, evidence: &[Evidence]) {
        self.groups.clear();
        let mut segments = path.segments().zip(evidence);
        for _ in 0..evidence.len().div_ceil(LANES) {
            let (mut group, mut odds) = (Group::default(), [1e-30; LANES]);
            for (lane, ((probes, _), evidence)) in segments.by_ref().take(LANES).enumerate() {
                let step = |t: usize| &lanes.steps[usize::from(data.probes[t].class)];
                let (share, redraw) = (step(probes.start).share, step(probes.end).redraw);
                odds[lane] = share[0] * redraw[0] / (share[1] * redraw[1]);
                group.mean[lane] = evidence.mean as f32;
                group.curvature[lane] = lanes.curvature * evidence.weight as f32;
                group.focal[lane] = lanes.fading * data.span(probes) as f32;
            }
            dispatch!(self.isa, simd => {
                let mut running = [f32x16::splat(simd, 0.0); FOCAL];
                let states = lanes.levels[0].iter().copied().zip(lanes.pi[0]);
                let (best, _) = weigh(simd, &group, states, f32x16::splat(simd, f32::MIN), &mut running);
                let log = log2(simd, running[FOCAL - 1] * load(simd, &odds));
                (load(simd, &group.focal) + best + log).store_array(&mut group.focal);
            });
            self.groups.push(group);
        }
    }

    /// ln of the likelihood, up to terms that do not depend on the states.
    pub fn log_likelihood(&self, states: &[State]) -> f64 {
        let (mut bits, states) = (0.0, &Shares::new(states));
        dispatch!(self.isa, simd => {
            let mut running = [f32x16::splat(simd, 0.0); MAX_STATES];
            for group in &self.groups {
                let (best, total) = weigh(simd, group, states.iter(), load(simd, &group.focal), &mut running);
                bits += f64::from((best + log2(simd, total)).reduce_sum());
            }
        });
        LN_2 * bits
    }

    /// Draws each segment's state.
    pub fn relabel(&self, lanes: &Lanes, states: &[State], rng: &mut Rng, labels: &mut [u8]) {
        let shares = &Shares::new(states);
        dispatch!(self.isa, simd => {
            let (zero, one) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));
            let mut running = [zero; MAX_STATES];
            for (group, labels) in self.groups.iter().zip(labels.chunks_mut(LANES)) {
                let (_, total) = weigh(simd, group, shares.iter(), load(simd, &group.focal), &mut running);
                let (point, mut below) = (total * f32x16::from_fn(simd, |_| rng.random()), zero);
                for sum in &running[..states.len()] {
                    below += sum.simd_le(point).select(one, zero);
                }
                for (lane, (label, &state)) in labels.iter_mut().zip(below.as_slice()).enumerate() {
                    *label = (FOCAL + state as usize) as u8;
                    if state as usize == states.len() {
                        let scores = lanes.scores(simd, 0, group.curvature[lane] / lanes.curvature, group.mean[lane]);
                        let weights = exp2(simd, scores - scores.reduce_max()) * load(simd, &lanes.pi[0]);
                        *label = pick(simd, &[weights], rng.random()) as u8;
                    }
                }
            }
        });
    }
}

/// Each state's level and π.
struct Shares([(f32, f32); MAX_STATES], usize);

impl Shares {
    fn new(states: &[State]) -> Self {
        let (mut shares, scale) = ([(0.0, 0.0); MAX_STATES], total_weight(states).recip());
        for (share, state) in shares.iter_mut().zip(states) {
            *share = (state.level as f32, (state.weight * scale).max(MIN_SHARE) as f32);
        }
        Self(shares, states.len())
    }

    #[inline(always)]
    fn iter(&self) -> impl Iterator<Item = (f32, f32)> + Clone + '_ {
        self.0[..self.1].iter().copied()
    }
}

/// The best score of the states and of `other`, and the sum of π times the likelihood relative to
/// that best, with `other` as one more term. `running` gets the running sums over the states.
#[inline(always)]
fn weigh<S: Simd>(
    simd: S,
    group: &Group,
    states: impl Iterator<Item = (f32, f32)> + Clone,
    other: f32x16<S>,
    running: &mut [f32x16<S>],
) -> (f32x16<S>, f32x16<S>) {
    let (mean, curvature, mut best) =
        (load(simd, &group.mean), load(simd, &group.curvature), other);
    for (slot, (level, _)) in running.iter_mut().zip(states.clone()) {
        *slot = (mean - level) * (mean - level) * curvature;
        best = best.max(*slot);
    }
    let mut sum = f32x16::splat(simd, 0.0);
    for (slot, (_, pi)) in running.iter_mut().zip(states) {
        sum = exp2(simd, *slot - best).mul_add(pi, sum);
        *slot = sum;
    }
    (best, sum + exp2(simd, other - best))
}
