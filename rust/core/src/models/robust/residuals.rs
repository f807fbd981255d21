//! Outliers, and what the path leaves of the values.
//!
//! Each outlier is given a stand-in: a value that the model could have made in its place. The other
//! moves then see Gaussian data at every probe. Stand-ins are auxiliary variables, drawn anew here.

use std::f64::consts::LN_2;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};

use super::data::Data;
use super::lanes::Lanes;
use super::path::Path;
use super::waves::{Course, Grid, Place};
use crate::mcmc::{Rng, normal, uniform_pair};
use crate::simd::{Isa, LANES, exp2, load, log2};

#[derive(Debug, Clone, Default)]
pub struct Residuals {
    visits: Vec<Visit>,
    /// What is weighed in the lanes: for each visit, log₂ of its Gaussian likelihood, the odds of an
    /// outlier, and its chance of being opened.
    columns: [Vec<f32>; 3],
    /// What the last `flag` adds to Σ ln N(yₜ) over the probes that are not outliers, to sum the flags out.
    summed_out: f64,
    /// For each outlier and then the end, what the stand-ins before it add to Σvy.
    corrections: Vec<f64>,
    /// Σvy of each block, with the stand-ins.
    sums: Vec<f32>,
}

#[derive(Debug, Clone, Copy)]
struct Visit {
    probe: u32,
    blocks: [u32; 2],
    weight: f32,
    /// v times the residual about the level and the wave.
    excess: f32,
}

/// The likelihood of the values given the path and the waves, but for σ and ε.
#[derive(Debug, Clone, Copy, Default)]
pub struct Fit {
    /// Σv(y − μ − w)² over the probes that are not outliers.
    pub squares: f64,
    pub log_constant: f64,
}

impl Residuals {
    pub fn new(grid: &Grid) -> Self {
        Self { corrections: vec![0.0], sums: grid.sums.clone(), ..Self::default() }
    }

    /// Draws which of the `open` probes are outliers; the others are known not to be.
    #[allow(clippy::too_many_arguments)]
    pub fn flag(
        &mut self,
        isa: Isa,
        (data, grid, wave): (&Data, &Grid, &Course),
        lanes: &Lanes,
        open: &[u32],
        chance: impl Fn(usize) -> f32,
        path: &mut Path,
        rng: &mut Rng,
    ) {
        let (mut segment, mut piece) = (0, 0);
        self.columns
            .iter_mut()
            .for_each(|column| column.resize(open.len().next_multiple_of(LANES), 0.0));
        let [scores, odds, chances] = &mut self.columns;
        self.visits.clear();
        let slots = scores.iter_mut().zip(odds.iter_mut()).zip(chances.iter_mut());
        self.visits.extend(open.iter().zip(slots).map(|(&probe, ((score, odds), own))| {
            while probe >= path.starts[segment + 1] {
                segment += 1;
            }
            let t = probe as usize;
            let ((from, to), (weight, sum)) = (grid.places(data, t, piece), data.sums(t..t + 1));
            piece = from.piece;
            let level = lanes.level(usize::from(path.states[segment]));
            let excess = (sum - weight * level - (wave.before(to) - wave.before(from))) as f32;
            *score = lanes.curvature * excess * excess / (weight as f32 + 1e-12);
            (*odds, *own) = (lanes.outlier_odds(data.probes[t].outlier), chance(t));
            Visit { probe, blocks: [from.block, to.block], weight: weight as f32, excess }
        }));
        odds[open.len()..].fill(0.0);
        scores[open.len()..].fill(0.0);
        chances[open.len()..].fill(1.0);
        let (mut count, mut bits) = (0, 0.0);
        dispatch!(isa, simd => for first in (0..open.len()).step_by(LANES) {
            let [score, odds, chance] = [&*scores, &*odds, &*chances].map(|column| f32x16::from_slice(simd, &column[first..first + LANES]));
            let (clean, mut random) = (exp2(simd, score), [0.0; LANES]);
            random.chunks_exact_mut(2).for_each(|pair| pair.copy_from_slice(&uniform_pair(rng)));
            let (either, open) = (clean + odds, clean.mul_add(chance, odds));
            let flags = (load(simd, &random) * open).simd_lt(odds);
            // Each open probe stands for as many as one over its probability of being open.
            let gain = (log2(simd, either) - score) * either / open;
            bits += f64::from((gain + flags.select(score, score * 0.0)).reduce_sum());
            let mut flags = flags.to_bitmask();
            while flags != 0 {
                self.visits[count] = self.visits[first + flags.trailing_zeros() as usize];
                (count, flags) = (count + 1, flags & (flags - 1));
            }
        });
        self.summed_out = LN_2 * bits;
        self.visits.truncate(count);
        path.outliers.clear();
        path.outliers.extend(self.visits.iter().map(|visit| visit.probe));
    }

    /// Measures the fit, after `flag`. `wave_squares` is what the waves add to Σvy².
    pub fn measure(
        &self,
        (data, grid, wave): (&Data, &Grid, &Course),
        wave_squares: f64,
        lanes: &Lanes,
        path: &Path,
    ) -> Fit {
        let mut squares = data.squares + wave_squares;
        let mut from = Place::default();
        for (probes, state) in path.segments() {
            let (level, to) = (lanes.level(state), grid.place(data, probes.end, from.piece));
            let (weight, sum) = data.sums(probes);
            squares -= level * (2.0 * (sum - wave.before(to) + wave.before(from)) - level * weight);
            from = to;
        }
        for visit in &self.visits {
            squares -= f64::from(visit.excess).powi(2) / f64::from(visit.weight);
        }
        Fit { squares: squares.max(0.0), log_constant: data.log_constant + self.summed_out }
    }

    /// Draws the stand-ins, after `flag`.
    pub fn impute(&mut self, data: &Data, grid: &Grid, sigma: f64, rng: &mut Rng) {
        self.sums.copy_from_slice(&grid.sums);
        self.corrections.truncate(1);
        let (mut total, mut piece) = (0.0, 0);
        self.corrections.extend(self.visits.iter().map(|visit| {
            let change =
                sigma * f64::from(visit.weight.sqrt()) * normal(rng) - f64::from(visit.excess);
            if visit.blocks[0] == visit.blocks[1] {
                self.sums[visit.blocks[0] as usize] += change as f32;
            } else {
                let (from, to) = grid.places(data, visit.probe as usize, piece);
                piece = from.piece;
                grid.spread(&mut self.sums, from, to, change / f64::from(visit.weight));
            }
            total += change;
            total
        }));
    }

    /// For each outlier and then the end, what the stand-ins before it add to Σvy.
    pub fn corrections(&self) -> &[f64] {
        &self.corrections
    }

    /// Writes Σv(y − μ) of each block.
    pub fn by_block(
        &self,
        data: &Data,
        grid: &Grid,
        lanes: &Lanes,
        path: &Path,
        blocks: &mut [f32],
    ) {
        blocks.copy_from_slice(&self.sums);
        let mut from = Place::default();
        for (index, (probes, state)) in path.segments().enumerate() {
            if path.states.get(index + 1) != Some(&(state as u8)) {
                let to = grid.place(data, probes.end, from.piece);
                grid.spread(blocks, from, to, -lanes.level(state));
                from = to;
            }
        }
    }
}
