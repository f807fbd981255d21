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
use super::shares::{ANY, COLUMNS};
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
    /// By group and column, the scores of the sites. Without alleles, one table of zeros serves all.
    alleles: Vec<[Row; COLUMNS]>,
}

impl Mixture {
    pub fn new(isa: Isa) -> Self {
        Self { isa, groups: Vec::new(), alleles: vec![[[0.0; LANES]; COLUMNS]] }
    }

    #[inline(always)]
    fn groups(&self) -> impl Iterator<Item = (&Group, &[Row; COLUMNS])> {
        self.groups.iter().zip(self.alleles.iter().cycle())
    }

    pub fn load(&mut self, data: &Data, lanes: &Lanes, path: &Path, evidence: &[Evidence]) {
        self.groups.clear();
        let mut segments = path.segments().zip(evidence);
        let count = evidence.len().div_ceil(LANES);
        if data.alleles.is_some() {
            self.alleles.clear();
            self.alleles.resize(count, [[0.0; LANES]; COLUMNS]);
        }
        for index in 0..count {
            let (mut group, mut odds) = (Group::default(), [1e-30; LANES]);
            for (lane, ((probes, _), evidence)) in segments.by_ref().take(LANES).enumerate() {
                let step = |t: usize| &lanes.steps[usize::from(data.probes[t].class)];
                let (share, redraw) = (step(probes.start).share, step(probes.end).redraw);
                odds[lane] = share[0] * redraw[0] / (share[1] * redraw[1]);
                group.mean[lane] = evidence.mean as f32;
                group.curvature[lane] = lanes.curvature * evidence.weight as f32;
                group.focal[lane] = lanes.fading * data.span(probes.clone()) as f32;
                if let Some(scores) = data.scores(probes) {
                    group.focal[lane] += scores[ANY];
                    self.alleles[index]
                        .iter_mut()
                        .zip(scores)
                        .for_each(|(row, score)| row[lane] = score);
                }
            }
            dispatch!(self.isa, simd => {
                let mut running = [f32x16::splat(simd, 0.0); FOCAL];
                let states = lanes.levels[0].iter().zip(lanes.pi[0]).map(|(&level, pi)| (level, 0, pi));
                let (best, _) = weigh(simd, (&group, &[[0.0; LANES]]), states, f32x16::splat(simd, f32::MIN), &mut running);
                let log = log2(simd, running[FOCAL - 1] * load(simd, &odds));
                (load(simd, &group.focal) + best + log).store_array(&mut group.focal);
            });
            self.groups.push(group);
        }
    }

    /// ln of the likelihood, up to terms that do not depend on the states.
    pub fn log_likelihood(&self, states: &[State]) -> f64 {
        let (mut bits, states) = (0.0, &Components::new(states));
        dispatch!(self.isa, simd => {
            let mut running = [f32x16::splat(simd, 0.0); MAX_STATES];
            for (group, alleles) in self.groups() {
                let (best, total) = weigh(simd, (group, alleles), states.iter(), load(simd, &group.focal), &mut running);
                bits += f64::from((best + log2(simd, total)).reduce_sum());
            }
        });
        LN_2 * bits
    }

    /// Draws each segment's state.
    pub fn relabel(&self, lanes: &Lanes, states: &[State], rng: &mut Rng, labels: &mut [u8]) {
        let components = &Components::new(states);
        dispatch!(self.isa, simd => {
            let (zero, one) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));
            let mut running = [zero; MAX_STATES];
            for ((group, alleles), labels) in self.groups().zip(labels.chunks_mut(LANES)) {
                let (_, total) = weigh(simd, (group, alleles), components.iter(), load(simd, &group.focal), &mut running);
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

/// Each state's level, column and π.
struct Components([(f32, usize, f32); MAX_STATES], usize);

impl Components {
    fn new(states: &[State]) -> Self {
        let (mut components, scale) = ([(0.0, 0, 0.0); MAX_STATES], total_weight(states).recip());
        for (component, state) in components.iter_mut().zip(states) {
            *component =
                (state.level as f32, state.column, (state.weight * scale).max(MIN_SHARE) as f32);
        }
        Self(components, states.len())
    }

    #[inline(always)]
    fn iter(&self) -> impl Iterator<Item = (f32, usize, f32)> + Clone + '_ {
        self.0[..self.1].iter().copied()
    }
}

/// The best score of the states and of `other`, and the sum of π times the likelihood relative to
/// that best, with `other` as one more term. `running` gets the running sums over the states.
#[inline(always)]
fn weigh<S: Simd>(
    simd: S,
    (group, alleles): (&Group, &[Row]),
    states: impl Iterator<Item = (f32, usize, f32)> + Clone,
    other: f32x16<S>,
    running: &mut [f32x16<S>],
) -> (f32x16<S>, f32x16<S>) {
    let (mean, curvature, mut best) =
        (load(simd, &group.mean), load(simd, &group.curvature), other);
    for (slot, (level, column, _)) in running.iter_mut().zip(states.clone()) {
        *slot = ((mean - level) * (mean - level)).mul_add(curvature, load(simd, &alleles[column]));
        best = best.max(*slot);
    }
    let mut sum = f32x16::splat(simd, 0.0);
    for (slot, (_, _, pi)) in running.iter_mut().zip(states) {
        sum = exp2(simd, *slot - best).mul_add(pi, sum);
        *slot = sum;
    }
    (best, sum + exp2(simd, other - best))
}
