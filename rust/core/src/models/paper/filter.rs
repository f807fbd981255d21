//! The forward recursion: the likelihood, the Viterbi path and a path drawn from its posterior.
//!
//! Every lane first runs from a guess. Then each runs again from where the lane before it ended,
//! until all have rejoined their earlier course. A filter forgets its start within a few probes, so
//! this costs little. One that does not is run again, at worst once for each lane. Either way the
//! result is that of one recursion along the genome.

use std::f64::consts::LOG2_E;
use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use rand::RngExt;

use super::lanes::{Lanes, Product, Real, exp2, row, splat};
use super::params::Params;
use super::transitions::Transitions;
use crate::data::draws::Run;
use crate::mcmc::Rng;
use crate::simd::Isa;

/// Passes are compared after this many steps, and then whenever the steps have grown by half.
const FIRST_CHECK: usize = 8;
/// A glance takes in one probe in this many.
const GLANCE: usize = 24;

/// How the routes into a state are combined. The bytes say where each state came from.
enum Routes<'a, R> {
    Sum,
    Best(&'a mut [u8]),
    /// With a uniform number for each step and lane.
    Drawn(&'a mut [u8], &'a [R]),
}

/// A hidden Markov model with its probes.
pub struct Hmm<'a, R> {
    pub isa: Isa,
    pub lanes: &'a Lanes<R>,
    pub params: &'a Params,
    /// The distribution of each chromosome's first state; uniform if `None`.
    pub initial: Option<&'a [f64]>,
}

impl<R: Real> Hmm<'_, R> {
    pub fn log_likelihood(&self) -> f64 {
        self.lanes.constant + self.filter(Routes::Sum, self.lanes.steps)
    }

    /// A cheap stand-in for the log-likelihood: that of the first probes of every lane.
    pub fn glance(&self) -> f64 {
        let steps = self.lanes.steps;
        self.filter(Routes::Sum, steps.min(FIRST_CHECK.max(steps / GLANCE)))
    }

    /// The likeliest path. Ties go to the lower state.
    pub fn viterbi(&self) -> Vec<Run> {
        let mut sources = vec![0; self.lanes.values.len() * self.params.k()];
        self.filter(Routes::Best(&mut sources), self.lanes.steps);
        self.trace_back(&sources)
    }

    /// The log-likelihood, and a draw from the posterior of the path.
    pub fn draw_path(&self, rng: &mut Rng) -> (f64, Vec<Run>) {
        let slots = self.lanes.values.len();
        let uniform = |bits: u32| {
            let from_one_to_two = f32::from_bits(bits >> 9 | 1f32.to_bits());
            R::of(f64::from(from_one_to_two - (1.0 - f32::EPSILON / 2.0)))
        };
        let (mut uniforms, mut local) = (vec![R::default(); slots], rng.clone());
        for pair in uniforms.as_chunks_mut().0 {
            let bits: u64 = local.random();
            *pair = [uniform(bits as u32), uniform((bits >> 32) as u32)];
        }
        *rng = local;
        let mut sources = vec![0; slots * self.params.k()];
        let log = self.filter(Routes::Drawn(&mut sources, &uniforms), self.lanes.steps);
        (self.lanes.constant + log, self.trace_back(&sources))
    }

    fn filter(&self, routes: Routes<R>, steps: usize) -> f64 {
        dispatch!(self.isa, simd => Filter::new(simd, self).run(routes, steps))
    }

    fn trace_back(&self, sources: &[u8]) -> Vec<Run> {
        let (steps, stride) = (self.lanes.steps, self.params.k() * R::LANES);
        let place = |probe: usize, state: u8| {
            probe % steps * stride + usize::from(state) * R::LANES + probe / steps
        };
        let (mut runs, mut state) = (Vec::new(), 0);
        for chromosome in self.lanes.offsets.windows(2).rev() {
            let (first, mut probe) = (chromosome[0] as usize, chromosome[1] as usize);
            while probe > first {
                // `probe` is in `state`. Look back along its lane for where that was entered.
                let (here, most) = (place(probe, state), (probe % steps).min(probe - first - 1));
                let ends = probe == chromosome[1] as usize;
                let mut back = 0;
                while !ends && back < most && sources[here - back * stride] == state {
                    back += 1;
                }
                let before = sources[here - back * stride];
                if ends || before != state {
                    state = before;
                    runs.push(Run { end: (probe - back) as u32, state: state.into() });
                }
                probe -= back + 1;
            }
        }
        runs.reverse();
        runs
    }
}

/// A state's log2 density is `peak` + `curvature`·weight·(y − `mean`)², plus `first` at a start.
struct Emission<R> {
    mean: R,
    curvature: R,
    peak: R,
    first: R,
}

struct Filter<'a, S: Simd, R: Real> {
    simd: S,
    lanes: &'a Lanes<R>,
    emissions: Vec<Emission<R>>,
    has_initial: bool,
    transitions: Transitions<S, R>,
    /// The probability of each state given the probes so far, then two rows of working space.
    rows: Vec<R::Vector<S>>,
}

impl<'a, S: Simd, R: Real> Filter<'a, S, R> {
    #[inline(always)]
    fn new(simd: S, hmm: &Hmm<'a, R>) -> Self {
        let (params, k) = (hmm.params, hmm.params.k());
        let emission = |i: usize| Emission {
            mean: R::of(params.means[i]),
            curvature: R::of(-0.5 * LOG2_E / params.variances[i]),
            peak: R::of(-0.5 * params.variances[i].log2()),
            first: R::of(hmm.initial.map_or(0.0, |initial| (k as f64 * initial[i]).log2())),
        };
        Self {
            simd,
            lanes: hmm.lanes,
            emissions: (0..k).map(emission).collect(),
            has_initial: hmm.initial.is_some(),
            transitions: Transitions::new(simd, &params.beta),
            rows: vec![splat::<S, R>(simd, 1.0 / k as f64); 3 * k],
        }
    }

    #[inline(always)]
    fn run(mut self, mut routes: Routes<R>, steps: usize) -> f64 {
        let k = self.emissions.len();
        // Lanes that stop short do not meet.
        let passes = if steps < self.lanes.steps { 1 } else { R::LANES };
        let further = |&end: &usize| (end < steps).then(|| end + FIRST_CHECK.max(end / 2));
        let ends: Vec<usize> = std::iter::successors(Some(FIRST_CHECK), further).collect();
        let mut logs = vec![0.0; ends.len()];
        let mut earlier = vec![splat::<S, R>(self.simd, f64::NAN); ends.len() * k];
        'passes: for _ in 0..passes {
            let mut start = 0;
            for ((&end, log), earlier) in ends.iter().zip(&mut logs).zip(earlier.chunks_mut(k)) {
                *log = self.advance(start..end.min(steps), &mut routes);
                start = end;
                let mut rejoined = true;
                for (earlier, &now) in earlier.iter_mut().zip(&self.rows) {
                    let bound = now * R::of(R::TOLERANCE);
                    rejoined &= (now - *earlier).abs().simd_le(bound).all_true();
                    *earlier = now;
                }
                if rejoined {
                    break 'passes;
                }
            }
            // The first lane starts a chromosome, so what it is handed plays no part.
            for probability in &mut self.rows[..k] {
                *probability = probability.rotate_elements_right::<1>();
            }
        }
        logs.iter().sum()
    }

    /// Filters some steps, and returns what they add to the log-likelihood.
    #[inline(always)]
    fn advance(&mut self, steps: Range<usize>, routes: &mut Routes<R>) -> f64 {
        let (simd, lanes, emissions, k) =
            (self.simd, self.lanes, &self.emissions, self.emissions.len());
        let (zero, one) = (splat::<S, R>(simd, 0.0), splat::<S, R>(simd, 1.0));
        let (filtered, rest) = self.rows.split_at_mut(k);
        let (leaving, densities) = rest[..2 * k].split_at_mut(k);
        let mut likelihood = Product::<S, R>::one(simd);
        let (mut known, mut scale) = (splat::<S, R>(simd, f64::NAN), one);
        for step in steps {
            let nearness = row(simd, &lanes.nearness, step);
            if !nearness.simd_eq(known).all_true() {
                // A chromosome starts like a step of x = 1, which leads to every state alike.
                self.transitions.set(simd, nearness.max(zero));
                known = nearness;
            }

            let (value, weight) = (row(simd, &lanes.values, step), row(simd, &lanes.weights, step));
            let observed = weight.simd_gt(zero).select(one, zero);
            let mut highest = splat::<S, R>(simd, f64::NEG_INFINITY);
            for j in 0..k {
                let (density, state) = (&mut densities[j], &emissions[j]);
                let residual = value - state.mean;
                let square = residual * residual;
                *density = square.mul_add(weight * state.curvature, observed * state.peak);
                if self.has_initial {
                    *density += nearness.simd_lt(zero).select(zero + state.first, zero);
                }
                highest = highest.max(*density);
            }

            for j in 0..k {
                densities[j] = exp2::<S, R>(simd, densities[j] - highest, R::LEAST_DENSITY);
            }

            let scales = &self.transitions.scales[..k];
            for i in 0..k {
                leaving[i] = filtered[i] * (scale * scales[i]);
            }
            let mut total = zero;
            for j in 0..k {
                let arriving =
                    routes.combine(simd, leaving, &self.transitions.weights[..k * k], step, j);
                filtered[j] = arriving * densities[j];
                total += filtered[j];
            }
            scale = one / total;
            likelihood.times(total, highest);
        }
        for filtered in filtered {
            *filtered *= scale;
        }
        likelihood.ln()
    }
}

impl<R: Real> Routes<'_, R> {
    /// Combines the routes from every state into one, at one step.
    #[inline(always)]
    fn combine<S: Simd>(
        &mut self,
        simd: S,
        leaving: &[R::Vector<S>],
        weights: &[R::Vector<S>],
        step: usize,
        state: usize,
    ) -> R::Vector<S> {
        let (zero, one) = (splat::<S, R>(simd, 0.0), splat::<S, R>(simd, 1.0));
        let (k, mut arriving, mut source) = (leaving.len(), zero, zero);
        if !matches!(self, Self::Best(_)) {
            for i in 0..k {
                arriving = leaving[i].mul_add(weights[i * k + state], arriving);
            }
        }
        let sources = match self {
            Self::Sum => return arriving,
            Self::Best(sources) => {
                let mut index = zero;
                for i in 0..k {
                    let route = leaving[i] * weights[i * k + state];
                    source = route.simd_gt(arriving).select(index, source);
                    arriving = arriving.max(route);
                    index += one;
                }
                sources
            }
            Self::Drawn(sources, uniforms) => {
                let (point, mut below) = (arriving * row(simd, uniforms, step), zero);
                for i in 0..k - 1 {
                    below = leaving[i].mul_add(weights[i * k + state], below);
                    source += below.simd_lt(point).select(one, zero);
                }
                sources
            }
        };
        let bytes = &mut sources[(step * k + state) * R::LANES..][..R::LANES];
        for lane in 0..R::LANES {
            bytes[lane] = source[lane].byte();
        }
        arriving
    }
}
