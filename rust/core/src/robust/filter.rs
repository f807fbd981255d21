//! The forward filter over blocks, the backward draw of a path, and smoothing.
//!
//! States fill the lanes, so the speed does not depend on how the genome is cut into chromosomes.

use std::f64::consts::{LN_2, LOG2_E};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use rand::RngExt;

use super::blocks::Block;
use super::data::{Data, START};
use super::params::{MAX_STATES, Params, State, total_weight};
use super::path::Path;
use super::score::{Terms, score};
use super::sums::{Residual, Stretch};
use crate::mcmc::Rng;
use crate::simd::exp2;

/// As many blocks as keep their rows in the nearest cache.
const BATCH: usize = 32;

type Lanes = [f32; MAX_STATES];

/// The parameters, laid out for the lanes. Spare lanes repeat a state, with π = 0.
pub struct Kernel {
    k: usize,
    terms: Terms<Lanes>,
    /// log₂(σ/σᵢ).
    sharpness: Lanes,
    pi: Lanes,
    /// By class, the chances of a stay and of a redraw.
    moves: [(f32, f32); 256],
    variance: f32,
    outlier_rate: f32,
    /// (1 − ε)/σ.
    clean: f32,
}

impl Kernel {
    /// For `params` with `states` in place of its own.
    pub fn new(data: &Data, params: &Params, states: &[State]) -> Self {
        let (first, total) = (Terms::new(&states[0], params.sigma), total_weight(states));
        let mut kernel = Self {
            k: states.len(),
            terms: Terms {
                level: [first.level; MAX_STATES],
                curvature: [first.curvature; MAX_STATES],
                excess: [first.excess; MAX_STATES],
                penalty: [first.penalty; MAX_STATES],
            },
            sharpness: [0.0; MAX_STATES],
            pi: [0.0; MAX_STATES],
            moves: [(0.0, 1.0); 256],
            variance: params.sigma.powi(2) as f32,
            outlier_rate: params.outlier_rate.max(1e-12) as f32,
            clean: ((1.0 - params.outlier_rate) / params.sigma) as f32,
        };
        for (i, state) in states.iter().enumerate() {
            let (lanes, terms) = (&mut kernel.terms, Terms::new(state, params.sigma));
            (lanes.level[i], lanes.curvature[i]) = (terms.level, terms.curvature);
            (lanes.excess[i], lanes.penalty[i]) = (terms.excess, terms.penalty);
            kernel.sharpness[i] = (-LOG2_E * state.log_scale()) as f32;
            kernel.pi[i] = (state.weight / total).max(1e-9) as f32;
        }
        for (moves, distance) in kernel.moves.iter_mut().zip(&data.distances).skip(1) {
            let redraw = -(-params.rate * distance).exp_m1();
            *moves = ((1.0 - redraw) as f32, redraw.max(1e-12) as f32);
        }
        kernel
    }
}

/// What the filter keeps of one block: four rows of joint probabilities, each by state.
#[derive(Clone, Copy)]
struct Rows<'a>(&'a [f32], usize);

impl<'a> Rows<'a> {
    const COUNT: usize = 4;

    fn row(self, index: usize) -> &'a [f32] {
        &self.0[index * self.1..][..self.1]
    }

    /// A stay, and not an outlier.
    fn quiet(self) -> &'a [f32] {
        self.row(0)
    }

    fn stay(self) -> &'a [f32] {
        self.row(1)
    }

    fn redrawn_outlier(self) -> &'a [f32] {
        self.row(2)
    }

    fn total(self) -> &'a [f32] {
        self.row(3)
    }
}

/// What smoothing says of one block's open probe.
#[derive(Debug, Clone, Copy)]
pub struct Smoothed {
    /// The probability that the state changes here.
    pub change: f32,
    pub outlier: f32,
}

/// The filter, with its memory.
pub struct Filter {
    level: Level,
    rows: Vec<f32>,
    /// The length of a row: k, rounded up to whole vectors.
    width: usize,
}

impl Filter {
    pub fn new(level: Level) -> Self {
        Self { level, rows: Vec::new(), width: 0 }
    }

    /// ln of the likelihood of the blocks, up to terms that do not depend on the states.
    pub fn log_likelihood(&mut self, kernel: &Kernel, blocks: &[Block]) -> f64 {
        chromosomes(blocks).map(|blocks| self.forward(kernel, blocks)).sum()
    }

    /// Replaces `path` with a draw from its distribution given the blocks.
    pub fn draw(&mut self, kernel: &Kernel, blocks: &[Block], rng: &mut Rng, path: &mut Path) {
        path.starts.drain(..path.starts.len() - 1);
        path.states.clear();
        path.outliers.clear();
        for blocks in chromosomes(blocks).rev() {
            self.forward(kernel, blocks);
            let mut kept = None;
            for (index, block) in blocks.iter().enumerate().rev() {
                let rows = self.kept(index);
                let state = *kept.get_or_insert_with(|| pick(&rows.total()[..kernel.k], rng));
                let total = rows.total()[state];
                let point = rng.random::<f32>() * total;
                if point < rows.quiet()[state] {
                    continue;
                }
                let redrawn = point >= rows.stay()[state];
                if !redrawn || point > total - rows.redrawn_outlier()[state] {
                    path.outliers.push(block.probe);
                }
                if redrawn {
                    path.starts.push(block.probe);
                    path.states.push(state as u32);
                    kept = None;
                }
            }
        }
        path.starts.reverse();
        path.states.reverse();
        path.outliers.reverse();
    }

    /// Calls `visit` with each block's index and marginals, last block first.
    pub fn smooth(
        &mut self,
        kernel: &Kernel,
        blocks: &[Block],
        visit: impl FnMut(usize, Smoothed),
    ) {
        self.forward(kernel, blocks);
        dispatch!(self.level, simd => self.smooth_with(simd, blocks, visit));
    }

    #[inline(always)]
    fn smooth_with<S: Simd>(
        &self,
        simd: S,
        blocks: &[Block],
        mut visit: impl FnMut(usize, Smoothed),
    ) {
        let (zero, lanes) = (S::f32s::splat(simd, 0.0), S::f32s::LEN);
        // The probability of each state together with a stay into the next block, and of a redraw.
        let (mut staying, mut redraw) = ([0.0; MAX_STATES], 1.0);
        let (mut redrawn_to, mut outlier) = ([0.0; MAX_STATES], 0.0);
        for index in (0..blocks.len()).rev() {
            let rows = self.kept(index);
            let mut sum = zero;
            for lane in (0..self.width).step_by(lanes) {
                sum += load(simd, rows.total(), lane);
            }
            let scale = sum.reduce_sum().recip();
            let (mut changes, mut redraws, mut outliers) = (zero, zero, zero);
            for lane in (0..self.width).step_by(lanes) {
                let (total, stay) = (load(simd, rows.total(), lane), load(simd, rows.stay(), lane));
                let filtered = total * scale;
                changes += load(simd, &redrawn_to, lane) * (-filtered + 1.0);
                let ratio = filtered.mul_add(redraw, load(simd, &staying, lane)) / total.max(1e-37);
                let redrawn = ratio * (total - stay);
                store::<S>(ratio * stay, &mut staying, lane);
                store::<S>(redrawn, &mut redrawn_to, lane);
                redraws += redrawn;
                outliers += ratio
                    * (stay - load(simd, rows.quiet(), lane)
                        + load(simd, rows.redrawn_outlier(), lane));
            }
            if index + 1 < blocks.len() {
                visit(index + 1, Smoothed { change: changes.reduce_sum(), outlier });
            }
            (redraw, outlier) = (redraws.reduce_sum(), outliers.reduce_sum());
        }
        visit(0, Smoothed { change: 1.0, outlier });
    }

    #[inline(always)]
    fn kept(&self, index: usize) -> Rows<'_> {
        let size = Rows::COUNT * self.width;
        Rows(&self.rows[index * size..][..size], self.width)
    }

    /// Filters blocks of which the first is taken to start a chromosome.
    fn forward(&mut self, kernel: &Kernel, blocks: &[Block]) -> f64 {
        dispatch!(self.level, simd => self.forward_by_width(simd, kernel, blocks))
    }

    /// Spelling out the common widths lets the compiler unroll the loops over vectors.
    #[inline(always)]
    fn forward_by_width<S: Simd>(&mut self, simd: S, kernel: &Kernel, blocks: &[Block]) -> f64 {
        match kernel.k.div_ceil(S::f32s::LEN) {
            1 => self.forward_with(simd, kernel, blocks, 1),
            2 => self.forward_with(simd, kernel, blocks, 2),
            vectors => self.forward_with(simd, kernel, blocks, vectors),
        }
    }

    #[inline(always)]
    fn forward_with<S: Simd>(
        &mut self,
        simd: S,
        kernel: &Kernel,
        blocks: &[Block],
        vectors: usize,
    ) -> f64 {
        let (zero, lanes) = (S::f32s::splat(simd, 0.0), S::f32s::LEN);
        let width = vectors * lanes;
        self.width = width;
        if self.rows.len() < Rows::COUNT * width * blocks.len() {
            self.rows = vec![0.0; Rows::COUNT * width * (blocks.len() + blocks.len() / 8)];
        }
        // The filtered probabilities are `totals` times `scale`.
        let (mut totals, mut scale) = ([zero; MAX_STATES / 4], 0.0_f32);
        let (mut bits, mut product, size) = (0.0, 1.0, Rows::COUNT * width);
        // Three short loops over a batch let the processor overlap neighbouring blocks.
        for (blocks, batch) in blocks.chunks(BATCH).zip(self.rows.chunks_mut(BATCH * size)) {
            for (block, rows) in blocks.iter().zip(batch.chunks_exact_mut(size)) {
                bits += f64::from(weigh_closed(simd, kernel, block, &mut rows[..width]));
            }
            for (block, rows) in blocks.iter().zip(batch.chunks_exact_mut(size)) {
                weigh_open(simd, kernel, block, rows, vectors);
            }
            for rows in batch.chunks_exact_mut(size).take(blocks.len()) {
                let mut sum = zero;
                for (vector, total) in totals[..vectors].iter_mut().enumerate() {
                    let [quiet, stay, _, last] =
                        [0, 1, 2, 3].map(|row| row * width + vector * lanes);
                    let (kept, stayed) =
                        (*total * load(simd, rows, quiet), *total * load(simd, rows, stay));
                    *total = stayed.mul_add(scale, load(simd, rows, last));
                    store::<S>(kept * scale, rows, quiet);
                    store::<S>(stayed * scale, rows, stay);
                    store::<S>(*total, rows, last);
                    sum = if vector == 0 { *total } else { sum + *total };
                }
                let sum = sum.reduce_sum();
                scale = sum.recip();
                product *= f64::from(sum);
                if !(1e-250..1e250).contains(&product) {
                    bits += std::mem::replace(&mut product, 1.0).log2();
                }
            }
        }
        LN_2 * bits + product.ln()
    }
}

/// Writes each state's score for the closed probes, less the best, and returns the best.
#[inline(always)]
fn weigh_closed<S: Simd>(simd: S, kernel: &Kernel, block: &Block, row: &mut [f32]) -> f32 {
    let closed = Stretch {
        w: S::f32s::splat(simd, block.closed.w),
        mean: S::f32s::splat(simd, block.closed.mean),
        squares: S::f32s::splat(simd, block.closed.squares),
        count: S::f32s::splat(simd, block.closed.count),
    };
    let (lanes, vectors) = (S::f32s::LEN, row.len() / S::f32s::LEN);
    let mut best = S::f32s::splat(simd, f32::MIN);
    for lane in (0..vectors).map(|vector| vector * lanes) {
        let scores = score(&terms(simd, kernel, lane), &closed, kernel.variance);
        store::<S>(scores, row, lane);
        best = best.max(scores);
    }
    let best = best.reduce_max();
    for lane in (0..vectors).map(|vector| vector * lanes) {
        store::<S>(load(simd, row, lane) - best, row, lane);
    }
    best
}

/// Turns the scores in the first row into the block's weights by state: of a quiet stay, of any
/// stay, of a redrawn outlier and of any redraw.
#[inline(always)]
fn weigh_open<S: Simd>(simd: S, kernel: &Kernel, block: &Block, rows: &mut [f32], vectors: usize) {
    let (stay, redraw) = kernel.moves[usize::from(block.class)];
    let observed = f32::from(block.fresh.b > 0.0);
    let clean = 1.0 - observed + observed * kernel.clean;
    let (outlier, width) = (kernel.outlier_rate * block.outlier, vectors * S::f32s::LEN);
    for lane in (0..vectors).map(|vector| vector * S::f32s::LEN) {
        let (terms, sharpness) =
            (terms(simd, kernel, lane), load(simd, &kernel.sharpness, lane) * observed);
        let closed = exp2(simd, load(simd, rows, lane));
        let quiet = density(simd, &terms, sharpness, &block.stayed) * (clean * block.stayed.gain);
        let fresh = density(simd, &terms, sharpness, &block.fresh).mul_add(clean, outlier);
        let (kept, drawn) = (closed * stay, load(simd, &kernel.pi, lane) * redraw * closed);
        store::<S>(kept * quiet, rows, lane);
        store::<S>(kept * (quiet + outlier), rows, width + lane);
        store::<S>(drawn * outlier, rows, 2 * width + lane);
        store::<S>(drawn * fresh, rows, 3 * width + lane);
    }
}

#[inline(always)]
fn store<S: Simd>(values: S::f32s, into: &mut [f32], lane: usize) {
    values.store_slice(&mut into[lane..lane + S::f32s::LEN]);
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f32], lane: usize) -> S::f32s {
    S::f32s::from_slice(simd, &values[lane..lane + S::f32s::LEN])
}

#[inline(always)]
fn terms<S: Simd>(simd: S, kernel: &Kernel, lane: usize) -> Terms<S::f32s> {
    Terms {
        level: load(simd, &kernel.terms.level, lane),
        curvature: load(simd, &kernel.terms.curvature, lane),
        excess: load(simd, &kernel.terms.excess, lane),
        penalty: load(simd, &kernel.terms.penalty, lane),
    }
}

/// One probe's Gaussian density, times σ and without its constant factors.
#[inline(always)]
fn density<S: Simd>(
    simd: S,
    terms: &Terms<S::f32s>,
    sharpness: S::f32s,
    residual: &Residual,
) -> S::f32s {
    let error = terms.level.mul_add(-residual.b, residual.a);
    exp2(simd, (error * error).mul_add(terms.curvature, sharpness))
}

fn chromosomes(blocks: &[Block]) -> impl DoubleEndedIterator<Item = &[Block]> {
    blocks.chunk_by(|_, next| next.class != START)
}

/// An index with probability proportional to its weight.
fn pick(weights: &[f32], rng: &mut Rng) -> usize {
    let point = rng.random::<f32>() * weights.iter().sum::<f32>();
    let (mut sum, mut below) = (0.0, 0);
    for weight in &weights[..weights.len() - 1] {
        sum += weight;
        below += usize::from(sum <= point);
    }
    below
}
