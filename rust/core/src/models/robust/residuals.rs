//! Outliers, and what the path leaves of the values.
//!
//! Each outlier is given a stand-in: a value that the model could have made in its place. The other
//! moves then see Gaussian data at every probe. Stand-ins are auxiliary variables, drawn anew here.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use rand::RngExt;

use super::data::{Data, LogProduct};
use super::lanes::Lanes;
use super::path::Path;
use super::waves::{Course, Grid, Place};
use crate::mcmc::{Rng, normal};
use crate::simd::{Isa, LANES, exp2};

#[derive(Debug, Clone, Default)]
pub struct Residuals {
    visits: Vec<Visit>,
    /// For each visit, what is weighed in the lanes.
    scores: Vec<f32>,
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
    density: f32,
    /// The probe is an outlier if its Gaussian likelihood is under this.
    limit: f32,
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
        self.visits.clear();
        self.visits.extend(open.iter().map(|&t| {
            while t >= path.starts[segment + 1] {
                segment += 1;
            }
            let (probe, t, density) = (t, t as usize, data.probes[t as usize].outlier);
            let ((from, to), (weight, sum)) = (grid.places(data, t, piece), data.sums(t..t + 1));
            piece = from.piece;
            let level = lanes.level(usize::from(path.states[segment]));
            let random: f32 = rng.random();
            Visit {
                probe,
                blocks: [from.block, to.block],
                weight: weight as f32,
                excess: (sum - weight * level - (wave.before(to) - wave.before(from))) as f32,
                density,
                limit: lanes.outlier_odds(density) * random / ((1.0 - random) * chance(t)),
            }
        }));
        self.scores.clear();
        let score =
            |visit: &Visit| lanes.curvature * visit.excess * visit.excess / (visit.weight + 1e-12);
        self.scores.extend(self.visits.iter().map(score));
        self.scores.resize(self.visits.len().next_multiple_of(LANES), 0.0);
        dispatch!(isa, simd => for scores in self.scores.chunks_exact_mut(LANES) {
            exp2(simd, f32x16::from_slice(simd, scores)).store_slice(scores);
        });
        let mut count = 0;
        for (index, &likelihood) in self.scores.iter().enumerate().take(self.visits.len()) {
            let visit = self.visits[index];
            self.visits[count] = visit;
            count += usize::from(likelihood < visit.limit);
        }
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
        let (mut squares, mut densities) = (data.squares + wave_squares, LogProduct::default());
        let mut from = Place::default();
        for (probes, state) in path.segments() {
            let (level, to) = (lanes.level(state), grid.place(data, probes.end, from.piece));
            let (weight, sum) = data.sums(probes);
            squares -= level * (2.0 * (sum - wave.before(to) + wave.before(from)) - level * weight);
            from = to;
        }
        for visit in &self.visits {
            squares -= f64::from(visit.excess).powi(2) / f64::from(visit.weight);
            densities.multiply(f64::from(visit.density));
        }
        Fit { squares: squares.max(0.0), log_constant: data.log_constant + densities.ln() }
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
