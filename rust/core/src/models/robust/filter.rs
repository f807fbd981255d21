//! The path given the waves: a forward filter over the open probes, a backward draw, and smoothing.
//!
//! States fill the lanes, so the speed does not depend on how the genome is cut into chromosomes.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use rand::RngExt;

use super::data::{Data, START};
use super::lanes::{Lanes, MAX_VECTORS, kind, pick};
use super::path::Path;
use super::waves::{Course, Grid};
use crate::mcmc::{Rng, uniform_pair};
use crate::simd::{Isa, LANES, Row, exp2, load};

/// An open probe and the closed probes that follow it, with the waves taken out.
#[derive(Debug, Clone, Copy, Default)]
pub struct Stretch {
    probe: u32,
    class: u8,
    /// qₜ.
    chance: f32,
    weight: f32,
    value: f32,
    /// The odds of an outlier against a probe that lies on its level.
    outlier: f32,
    closed_weight: f32,
    closed_mean: f32,
    closed_distance: f32,
}

/// What smoothing says of an open probe.
#[derive(Debug, Clone, Copy, Default)]
pub struct Smoothed {
    /// The probability that the state changes here.
    pub change: f32,
    pub outlier: f32,
    pub focal: f32,
}

/// The filter, with its memory.
pub struct Filter {
    isa: Isa,
    stretches: Vec<Stretch>,
    /// For each stretch and vector: the filtered weights, and the open probe's likelihoods.
    rows: Vec<[Row; 2]>,
    /// For each stretch and vector, the scores of its sites. Empty without alleles.
    alleles: Vec<Row>,
    /// For each stretch, one over the weight of a redraw at its start.
    scales: Vec<f32>,
}

impl Filter {
    pub fn new(isa: Isa) -> Self {
        Self {
            isa,
            stretches: Vec::new(),
            rows: Vec::new(),
            alleles: Vec::new(),
            scales: Vec::new(),
        }
    }

    /// Cuts probes into stretches at all but the last of `open`, which ends them. The first is
    /// taken to start a chromosome. Closed probes among the `outliers` count by their stand-ins, and
    /// are added to `kept`.
    #[inline]
    pub fn load(
        &mut self,
        (data, grid, wave): (&Data, &Grid, &Course),
        lanes: &Lanes,
        (outliers, corrections): (&[u32], &[f64]),
        open: &[u32],
        chance: impl Fn(usize) -> f32,
        kept: &mut Vec<u32>,
    ) {
        let piece = grid.pieces.partition_point(|piece| piece.end <= open[0] as usize) as u32;
        let mut places = grid.places(data, open[0] as usize, piece);
        let mut outlier = outliers.partition_point(|&t| t < open[0]);
        self.stretches.clear();
        self.stretches.extend(open.windows(2).map(|pair| {
            let (t, next) = (pair[0] as usize, pair[1] as usize);
            let (probe, second, end) = (&data.probes[t], &data.probes[t + 1], &data.probes[next]);
            let (first, within) =
                (probe.sum - wave.before(places.0), second.sum - wave.before(places.1));
            places = grid.places(data, next, places.0.piece);
            outlier += usize::from(outliers.get(outlier) == Some(&pair[0]));
            let before = corrections[outlier];
            while let Some(&t) = outliers.get(outlier).filter(|&&t| t < pair[1]) {
                kept.push(t);
                outlier += 1;
            }
            let closed = end.sum - wave.before(places.0) - within + corrections[outlier] - before;
            let (weight, closed_weight) =
                ((second.weight - probe.weight) as f32, (end.weight - second.weight) as f32);
            Stretch {
                probe: t as u32,
                class: probe.class,
                chance: chance(t),
                weight,
                value: (within - first) as f32 / (weight + 1e-12),
                outlier: lanes.outlier_odds(probe.outlier),
                closed_weight,
                closed_mean: closed as f32 / (closed_weight + 1e-6),
                closed_distance: (end.distance - second.distance) as f32,
            }
        }));
        self.stretches[0].class = START;
        if let Some(table) = &data.alleles {
            self.alleles.resize(self.stretches.len() * lanes.vectors(), [0.0; LANES]);
            for (pair, rows) in open.windows(2).zip(self.alleles.chunks_exact_mut(lanes.vectors()))
            {
                match table.scores(pair[0] as usize..pair[1] as usize) {
                    Some(scores) => (0..)
                        .zip(rows)
                        .for_each(|(vector, row)| *row = lanes.gather(vector, &scores)),
                    None => rows.fill([0.0; LANES]),
                }
            }
        }
    }

    /// Adds a draw of the path over the loaded stretches to `path`, last probe first.
    pub fn draw(&mut self, lanes: &Lanes, rng: &mut Rng, path: &mut Path) {
        self.forward(lanes);
        dispatch!(self.isa, simd => match lanes.vectors() {
            2 => self.draw_with::<_, 2>(simd, lanes, rng, path),
            _ => self.draw_with::<_, MAX_VECTORS>(simd, lanes, rng, path),
        });
    }

    #[inline(always)]
    fn draw_with<S: Simd, const N: usize>(
        &self,
        simd: S,
        lanes: &Lanes,
        rng: &mut Rng,
        path: &mut Path,
    ) {
        let mut state = self.pick::<S, N>(simd, self.stretches.len() - 1, [1.0; 2], rng);
        for (index, stretch) in self.stretches.iter().enumerate().rev() {
            let (step, kind) = (&lanes.steps[usize::from(stretch.class)], kind(state));
            let row = |index: usize| &self.rows[index * N + state / LANES];
            let [flag, point] = uniform_pair(rng);
            if flag * row(index)[1][state % LANES] < stretch.outlier {
                path.outliers.push(stretch.probe);
            }
            let stay = row(index.saturating_sub(1))[0][state % LANES]
                * step.stay[kind]
                * self.scales[index]
                * stretch.chance;
            if point * (stay + lanes.pi(state) * step.share[kind]) >= stay {
                path.starts.push(stretch.probe);
                path.states.push(state as u8);
                if index > 0 {
                    state = self.pick::<S, N>(simd, index - 1, step.redraw, rng);
                }
            }
        }
    }

    /// A state for a stretch, given the factors by which each kind is left.
    #[inline(always)]
    fn pick<S: Simd, const N: usize>(
        &self,
        simd: S,
        index: usize,
        leave: [f32; 2],
        rng: &mut Rng,
    ) -> usize {
        let rows = &self.rows[index * N..][..N];
        let weights: [_; N] =
            std::array::from_fn(|vector| load(simd, &rows[vector][0]) * leave[vector.min(1)]);
        pick(simd, &weights, rng.random())
    }

    /// The marginals of each loaded stretch's open probe.
    pub fn smooth(&mut self, lanes: &Lanes, marginals: &mut Vec<Smoothed>) {
        self.forward(lanes);
        marginals.resize(self.stretches.len(), Smoothed::default());
        dispatch!(self.isa, simd => match lanes.vectors() {
            2 => self.smooth_with::<_, 2>(simd, lanes, marginals),
            _ => self.smooth_with::<_, MAX_VECTORS>(simd, lanes, marginals),
        });
    }

    #[inline(always)]
    fn smooth_with<S: Simd, const N: usize>(
        &self,
        simd: S,
        lanes: &Lanes,
        marginals: &mut [Smoothed],
    ) {
        let zero = f32x16::splat(simd, 0.0);
        let (mut posterior, mut total) = ([zero; N], zero);
        for (vector, posterior) in posterior.iter_mut().enumerate() {
            *posterior = load(simd, &self.rows[(self.stretches.len() - 1) * N + vector][0]);
            total += *posterior;
        }
        posterior.iter_mut().for_each(|posterior| *posterior *= total.reduce_sum().recip());
        for (index, stretch) in self.stretches.iter().enumerate().rev() {
            let (step, scale) = (&lanes.steps[usize::from(stretch.class)], self.scales[index]);
            let (mut redraws, mut changes, mut outliers, mut left) = (zero, zero, zero, [zero; N]);
            let focal = posterior[0].reduce_sum();
            for vector in 0..N {
                let kind = vector.min(1);
                let before =
                    load(simd, &self.rows[index.saturating_sub(1) * N + vector][0]) * scale;
                outliers += posterior[vector] / load(simd, &self.rows[index * N + vector][1]);
                let stay = before * (step.stay[kind] * stretch.chance);
                let redraw = load(simd, &lanes.pi[vector]) * step.share[kind];
                let ratio = posterior[vector] / (stay + redraw).max(1e-30);
                left[vector] = before * step.redraw[kind];
                redraws += ratio * redraw;
                changes += ratio * redraw * (-left[vector] + 1.0);
                posterior[vector] = ratio * stay;
            }
            let redraws = redraws.reduce_sum();
            for vector in 0..N {
                posterior[vector] = left[vector].mul_add(redraws, posterior[vector]);
            }
            marginals[index] = Smoothed {
                change: changes.reduce_sum(),
                outlier: outliers.reduce_sum() * stretch.outlier,
                focal,
            };
        }
    }

    fn forward(&mut self, lanes: &Lanes) {
        let count = self.stretches.len();
        if self.rows.len() < count * lanes.vectors() {
            self.rows = vec![[[0.0; LANES]; 2]; (count + count / 8) * lanes.vectors()];
        }
        self.scales.resize(count, 0.0);
        dispatch!(self.isa, simd => match lanes.vectors() {
            2 => self.forward_with::<_, 2>(simd, lanes),
            _ => self.forward_with::<_, MAX_VECTORS>(simd, lanes),
        });
    }

    /// The weights are scaled so that a redraw has weight 1.
    #[inline(always)]
    fn forward_with<S: Simd, const N: usize>(&mut self, simd: S, lanes: &Lanes) {
        /// As many stretches as keep their rows in the nearest cache. Short loops over them let
        /// the processor overlap neighbours.
        const BATCH: usize = 32;
        let zero = f32x16::splat(simd, 0.0);
        let mut filtered = [f32x16::splat(simd, 1.0); N];
        let mut alleles = self.alleles.chunks_exact(N);
        let batches = self.stretches.chunks(BATCH).zip(self.rows.chunks_mut(BATCH * N));
        for ((stretches, rows), scales) in batches.zip(self.scales.chunks_mut(BATCH)) {
            for (stretch, rows) in stretches.iter().zip(rows.chunks_exact_mut(N)) {
                let mut scores = [zero; N];
                for vector in 0..N {
                    scores[vector] =
                        lanes.scores(simd, vector, stretch.closed_weight, stretch.closed_mean);
                }
                for (scores, row) in scores.iter_mut().zip(alleles.next().unwrap_or(&[])) {
                    *scores += load(simd, row);
                }
                scores[0] += lanes.fading * stretch.closed_distance;
                let best =
                    scores[1..].iter().fold(scores[0], |best, &next| best.max(next)).reduce_max();
                for vector in 0..N {
                    (scores[vector] - best).store_array(&mut rows[vector][0]);
                    lanes
                        .scores(simd, vector, stretch.weight, stretch.value)
                        .store_array(&mut rows[vector][1]);
                }
            }
            for (stretch, rows) in stretches.iter().zip(rows.chunks_exact_mut(N)) {
                for [closed, open] in rows {
                    let likelihood = exp2(simd, load(simd, open)) + stretch.outlier;
                    (exp2(simd, load(simd, closed)) * likelihood).store_array(closed);
                    likelihood.store_array(open);
                }
            }
            for ((stretch, rows), scale) in
                stretches.iter().zip(rows.chunks_exact_mut(N)).zip(scales)
            {
                let (step, mut leaving) = (&lanes.steps[usize::from(stretch.class)], zero);
                for vector in 0..N {
                    leaving = filtered[vector].mul_add(step.redraw[vector.min(1)], leaving);
                }
                *scale = leaving.reduce_sum().recip();
                for vector in 0..N {
                    let (likelihood, kind) = (load(simd, &rows[vector][0]), vector.min(1));
                    let stay = filtered[vector] * (likelihood * (step.stay[kind] * stretch.chance));
                    let redraw = load(simd, &lanes.pi[vector]) * step.share[kind] * likelihood;
                    filtered[vector] = stay.mul_add(*scale, redraw);
                    filtered[vector].store_array(&mut rows[vector][0]);
                }
            }
        }
    }
}
