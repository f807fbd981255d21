//! Draws the state of a stretch anew, with the waves summed out.
//!
//! Given the waves, a long event can neither come nor go, since the waves have made up for it.
//! Here a stretch between two open probes, with no redraw inside, gets a new state, and its ends new
//! redraw flags. Each step is Gibbs, given the open probes.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use rand::RngExt;

use super::lanes::{Lanes, MAX_VECTORS, kind, pick};
use super::marginal::{Edge, Marginal};
use super::params::FOCAL;
use crate::mcmc::Rng;
use crate::simd::{Isa, LANES, exp2, load};

/// Stretches of up to this many open probes are all tried. It is a power of 2.
const SHORT_SPANS: usize = 2;

/// An upper bound of 2ˣ, within a factor of 1.07 for x from −100 to 100.
#[inline(always)]
fn at_most_exp2(x: f32) -> f32 {
    f32::from_bits(((x.max(-100.0) + 127.001) * 8_388_608.0) as u32)
}

/// An open probe, and the state of the stretch that it starts.
#[derive(Debug, Clone, Copy)]
pub struct Mark {
    pub state: u8,
    pub class: u8,
    pub redrawn: bool,
    /// qₜ.
    pub chance: f32,
}

/// One chromosome. The last edge and mark are those of the probe after it.
pub struct Canvas<'a> {
    pub marginal: Marginal<'a>,
    pub lanes: &'a Lanes,
    pub edges: &'a mut [Edge],
    pub marks: &'a mut [Mark],
}

impl Canvas<'_> {
    pub fn repaint(&mut self, isa: Isa, rng: &mut Rng) {
        dispatch!(isa, simd => match self.lanes.vectors() {
            2 => self.scan::<_, 2>(simd, rng),
            _ => self.scan::<_, MAX_VECTORS>(simd, rng),
        });
    }

    #[inline(always)]
    fn scan<S: Simd, const N: usize>(&mut self, simd: S, rng: &mut Rng) {
        let (mut previous, mut next) = (0, 0);
        for at in 0..self.marks.len() - 1 {
            // A stretch that is picked for ending at a redraw must keep that redraw. These two
            // steps add or remove a lone breakpoint.
            if at > 0 {
                self.paint::<S, N>(simd, [previous, at], [true, false], rng);
            }
            if next <= at {
                next = self.next_redraw(at);
            }
            self.paint::<S, N>(simd, [at, next], [false, true], rng);
            // Every short span, then one from each octave.
            let (mut span, mut octave) = (1, SHORT_SPANS);
            while at + span <= next {
                if self.paint::<S, N>(simd, [at, at + span], [false; 2], rng) {
                    next = self.next_redraw(at);
                }
                span += 1;
                if span > SHORT_SPANS {
                    span = octave + 1 + (rng.random::<u32>() as usize & (octave - 1));
                    octave *= 2;
                }
            }
            if self.marks[at].redrawn {
                previous = at;
            }
        }
    }

    #[inline(always)]
    fn next_redraw(&self, at: usize) -> usize {
        at + 1 + self.marks[at + 1..].iter().take_while(|mark| !mark.redrawn).count()
    }

    /// Most steps stay, and a bound on the weight of the other states often shows it. `misfit` is
    /// the most that another state could gain by the alleles.
    #[inline(always)]
    fn surely_stays(
        &self,
        [first, after]: [Mark; 2],
        kept: [bool; 2],
        (weight, pull, distance): (f32, f32, f32),
        misfit: f32,
        uniform: f32,
    ) -> bool {
        let (lanes, now) = (self.lanes, usize::from(first.state));
        let rise = lanes.nearest[now].max(pull.abs() / (weight + 1e-9));
        let gain = lanes.curvature * rise * (rise * weight - 2.0 * pull.abs()) + misfit;
        if now < FOCAL
            || gain > 30.0
            || lanes.fading > 0.0
            || [first.redrawn, after.redrawn] != kept
        {
            return false;
        }
        let (enter, leave) =
            (&lanes.steps[usize::from(first.class)], &lanes.steps[usize::from(after.class)]);
        let focal = at_most_exp2(lanes.fading * distance) * enter.share[0] * leave.redraw[0];
        // At each end, the weight of all other states together, and that of the present one.
        let entering = if kept[0] {
            (1.0, enter.share[1] * lanes.pi(now))
        } else {
            (enter.redraw[1], first.chance * enter.stay[1])
        };
        let leaving = if kept[1] {
            (1.0, leave.redraw[1])
        } else {
            (lanes.pi(now), after.chance * leave.stay[1])
        };
        let others = entering.0 * leaving.0 * (leave.redraw[1] + focal) * at_most_exp2(gain);
        others < uniform * entering.1 * leaving.1
    }

    /// One Gibbs step, with the flags summed out at the ends that are not `kept`. True if it moves.
    #[inline(always)]
    fn paint<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        [from, to]: [usize; 2],
        kept: [bool; 2],
        rng: &mut Rng,
    ) -> bool {
        let (lanes, first, after) = (self.lanes, self.marks[from], self.marks[to]);
        let (a, b) = (&self.edges[from], &self.edges[to]);
        let (now, weight) = (usize::from(first.state), self.marginal.weight(a, b) as f32);
        let (pull, uniform) = ((b.pull - a.pull) as f32, rng.random::<f32>());
        let (data, probes) = (self.marginal.data, a.probe as usize..b.probe as usize);
        let (distance, alleles) = (data.span(probes.clone()) as f32, data.scores(probes));
        let misfit = alleles.as_ref().map_or(0.0, |scores| -scores[lanes.column(now)]);
        if self.surely_stays([first, after], kept, (weight, pull, distance), misfit, uniform) {
            return false;
        }
        let mean = lanes.level(now) as f32 + pull / (weight + 1e-9);

        // Over the weight of a redraw, that of a stay from the state before and into the one after.
        let (before, next) =
            (usize::from(self.marks[from.saturating_sub(1)].state), usize::from(after.state));
        let (enter, leave) =
            (&lanes.steps[usize::from(first.class)], &lanes.steps[usize::from(after.class)]);
        let stay_odds = |mark: Mark, state: usize, kept: bool| {
            let (step, kind) = (&lanes.steps[usize::from(mark.class)], kind(state));
            let stay = if kept { 0.0 } else { mark.chance * step.stay[kind] };
            stay / (step.redraw[kind] * step.share[kind] * lanes.pi(state))
        };
        let (stay_in, stay_out) =
            (stay_odds(first, before, kept[0]), stay_odds(after, next, kept[1]));

        let zero = f32x16::splat(simd, 0.0);
        let (mut weights, mut total) = ([zero; N], zero);
        for vector in 0..N {
            weights[vector] = lanes.scores(simd, vector, weight, mean);
            if let Some(scores) = &alleles {
                weights[vector] += load(simd, &lanes.gather(vector, scores));
            }
        }
        weights[0] += lanes.fading * distance;
        let best = weights[1..].iter().fold(weights[0], |best, &next| best.max(next)).reduce_max();
        let mut own = zero;
        for vector in 0..N {
            let number = f32x16::from_fn(simd, |lane| (vector * LANES + lane) as f32);
            let one = f32x16::splat(simd, 1.0);
            let stays = number.simd_eq(before as f32).select(one + stay_in, one)
                * number.simd_eq(next as f32).select(one + stay_out, one);
            let prior = load(simd, &lanes.pi[vector])
                * (enter.share[vector.min(1)] * leave.redraw[vector.min(1)]);
            let weight = prior * stays * exp2(simd, weights[vector] - best);
            own = number.simd_eq(now as f32).select(weight, own);
            weights[vector] = number.simd_eq(now as f32).select(zero, weight);
            total += weights[vector];
        }
        if (total * (1.0 - uniform) - own * uniform).reduce_sum() <= 0.0 {
            return false;
        }
        let state = pick(simd, &weights, rng.random());
        self.marks[from..to].iter_mut().for_each(|mark| mark.state = state as u8);
        for (at, neighbour, odds) in [(from, before, stay_in), (to, next, stay_out)] {
            self.marks[at].redrawn = state != neighbour || rng.random::<f32>() * (1.0 + odds) < 1.0;
        }
        self.marginal.raise(self.edges, from, to, lanes.level(state) - lanes.level(now));
        true
    }
}
