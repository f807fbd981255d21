//! Waves: a sum of stationary processes, constant within blocks of probes.
//!
//! In the cosine basis of each [`grid`] piece, both the waves and the blocks' noise are independent.
//! There the waves are drawn, and there they are summed out.

pub mod grid;
pub mod spectrum;
mod width;

use std::f64::consts::FRAC_PI_2;

pub use grid::{Grid, Place};
pub use spectrum::Spectrum;
use spectrum::{BANDS, Bands};
pub use width::block_width;

use super::data::Data;
use crate::mcmc::{Rng, normal};

/// The prior of the waves, but for its amplitudes.
pub struct Waves {
    pub grid: Grid,
    pub spectrum: Spectrum,
    /// About the weight of a block.
    pub width: f64,
    /// For cosine k of a piece of N blocks, 1/(2 sin(πk/2N)): it turns the cosine into its running sum.
    cumulating: Vec<f32>,
    scratch_len: usize,
}

/// One course of the waves, as its running sum Σvw at the edge of each block.
#[derive(Debug, Clone, Default)]
pub struct Course {
    before: Vec<f64>,
}

impl Course {
    pub fn flat(waves: &Waves) -> Self {
        Self { before: vec![0.0; waves.grid.n_blocks() + 2] }
    }

    /// Σvw over the probes before a place.
    #[inline(always)]
    pub fn before(&self, place: Place) -> f64 {
        let edges = &self.before[place.block as usize..][..2];
        edges[0] + place.part * (edges[1] - edges[0])
    }

    pub fn add(&mut self, other: &Self) {
        self.before.iter_mut().zip(&other.before).for_each(|(sum, more)| *sum += more);
    }

    pub fn scale(&mut self, factor: f64) {
        self.before.iter_mut().for_each(|sum| *sum *= factor);
    }

    /// From each block's Σvw.
    pub fn set(&mut self, blocks: &[f32]) {
        let mut total = 0.0;
        for (before, &block) in self.before[1..].iter_mut().zip(blocks) {
            total += f64::from(block);
            *before = total;
        }
    }

    /// The wave at the start of each probe.
    pub fn by_probe(&self, data: &Data, grid: &Grid) -> Vec<f32> {
        let mut piece = 0;
        let wave = |t| {
            let place = grid.place(data, t, piece);
            piece = place.piece;
            let edges = &self.before[place.block as usize..];
            ((edges[1] - edges[0]) * grid.pieces[piece as usize].per_width) as f32
        };
        (0..data.n_probes()).map(wave).collect()
    }
}

/// The smoother K, which takes the residuals to the mean of the waves, as sums over stretches.
///
/// With the waves summed out, the residuals have the precision (V − K)/σ².
#[derive(Debug, Clone, Default)]
pub struct Smoother {
    /// For each piece, the double running sum T of K's kernel, at lags from 0 to 2N.
    tables: Vec<f64>,
    /// For each piece, the sum of K over the earlier pieces, and over each block of its own.
    earlier: Vec<(f64, f64)>,
}

impl Smoother {
    /// The sum of K over the probes before `a` and those before `b`, for `a` not after `b`.
    #[inline(always)]
    pub fn before(&self, grid: &Grid, a: Place, b: Place) -> f64 {
        let (earlier, per_block) = self.earlier[a.piece as usize];
        let first = grid.pieces[a.piece as usize].blocks.start;
        let s = a.block as usize - first;
        if a.piece != b.piece {
            return earlier + per_block * (s as f64 + a.part);
        }
        // At edges s and t it is T(s + t) − T(t − s), and in between it is bilinear.
        let (t, table) = (b.block as usize - first, 2 * (first + a.piece as usize) + 1);
        let (mirrored, direct) =
            (&self.tables[table + s + t..][..3], &self.tables[table + t - s - 1..][..3]);
        let both = a.part * b.part;
        let (only_a, only_b) = (a.part - both, b.part - both);
        let neither = 1.0 - a.part - only_b;
        earlier
            + neither * (mirrored[0] - direct[1])
            + only_a * (mirrored[1] - direct[0])
            + only_b * (mirrored[1] - direct[2])
            + both * (mirrored[2] - direct[1])
    }
}

/// A chain's memory for the transforms.
#[derive(Debug, Clone, Default)]
pub struct Workspace {
    /// By block, then one spare: Σv times the residual, or its cosine terms.
    pub residuals: Vec<f32>,
    work: Vec<f32>,
    scratch: Vec<f32>,
}

impl Waves {
    pub fn new(data: &Data, width: f64) -> Self {
        let grid = Grid::new(data, width);
        let mut cumulating = Vec::with_capacity(grid.n_blocks());
        for count in grid.pieces().iter().map(|piece| piece.blocks.len()) {
            let angle = (FRAC_PI_2 / count as f64) as f32;
            cumulating.extend((0..count).map(|k| 0.5 / (angle * k.max(1) as f32).sin()));
        }
        let scratch_len = grid.pieces.iter().map(|piece| piece.transform.get_scratch_len()).max();
        Self {
            spectrum: Spectrum::new(&grid, width),
            grid,
            width,
            cumulating,
            scratch_len: scratch_len.unwrap_or(0),
        }
    }

    pub fn workspace(&self) -> Workspace {
        let blocks = vec![0.0; self.grid.n_blocks() + 1];
        Workspace { residuals: blocks.clone(), work: blocks, scratch: vec![0.0; self.scratch_len] }
    }

    /// Replaces the residuals by their cosine terms, whose variance is σ² plus the waves' power.
    pub fn transform(&self, space: &mut Workspace) {
        for piece in self.grid.pieces() {
            let terms = &mut space.residuals[piece.blocks.clone()];
            piece.transform.process_dct2_with_scratch(terms, &mut space.scratch);
            let scale = (2.0 * piece.per_width / terms.len() as f64).sqrt() as f32;
            terms.iter_mut().for_each(|term| *term *= scale);
            terms[0] *= 0.5_f32.sqrt();
        }
    }

    /// The sum of the squared terms in each band.
    pub fn squares(&self, space: &Workspace) -> Bands {
        // Neighbouring terms share a band; separate sums keep them from waiting for each other.
        let mut sums = [[0.0; 4]; 256];
        for (i, (term, &band)) in space.residuals.iter().zip(&self.spectrum.bands).enumerate() {
            sums[usize::from(band)][i % 4] += term * term;
        }
        std::array::from_fn(|band| sums[band].iter().sum())
    }

    /// The mean square of the terms in the top octave, and their number.
    pub fn finest(&self, space: &Workspace) -> (f64, f64) {
        let top = |piece: &grid::Piece| {
            &space.residuals[piece.blocks.clone()][piece.blocks.len().div_ceil(2)..]
        };
        let terms = self.grid.pieces().iter().flat_map(top);
        let (sum, count) = terms
            .fold((0.0, 0.0), |(sum, count), term| (sum + f64::from(term * term), count + 1.0));
        (sum / f64::max(count, 1.0), count)
    }

    /// The share of each band's variance that is waves.
    pub fn gains(&self, amplitudes: &[f64], sigma: f64) -> [f32; 256] {
        let (power, mut gains) = (self.spectrum.power(amplitudes), [0.0; 256]);
        for band in 0..BANDS {
            gains[band] = power[band] / (power[band] + (sigma * sigma) as f32);
        }
        gains
    }

    /// The mean of the waves, given the terms.
    pub fn mean(&self, gains: &[f32; 256], space: &mut Workspace, course: &mut Course) {
        let terms = space.residuals.iter().zip(&self.spectrum.bands);
        for (wave, (term, &band)) in space.work.iter_mut().zip(terms) {
            *wave = gains[usize::from(band)] * term;
        }
        self.invert(space, course);
    }

    /// A draw of the waves, given the terms. Returns what it adds to the sum of squares Σvy².
    pub fn draw(
        &self,
        gains: &[f32; 256],
        sigma: f64,
        space: &mut Workspace,
        rng: &mut Rng,
        course: &mut Course,
    ) -> f64 {
        let mut sds = [0.0; 256];
        (0..BANDS).for_each(|band| sds[band] = sigma as f32 * gains[band].sqrt());
        let (terms, mut squares) = (space.residuals.iter().zip(&self.spectrum.bands), 0.0);
        for (wave, (term, &band)) in space.work.iter_mut().zip(terms) {
            *wave = gains[usize::from(band)] * term + sds[usize::from(band)] * normal(rng) as f32;
            squares += f64::from(*wave * *wave);
        }
        self.invert(space, course);
        let product = |piece: &grid::Piece| {
            let blocks =
                space.work[piece.blocks.clone()].iter().zip(&self.grid.sums[piece.blocks.clone()]);
            piece.per_width * blocks.map(|(wave, sum)| f64::from(wave * sum)).sum::<f64>()
        };
        squares - 2.0 * self.grid.pieces().iter().map(product).sum::<f64>()
    }

    fn invert(&self, space: &mut Workspace, course: &mut Course) {
        for piece in self.grid.pieces() {
            let terms = &mut space.work[piece.blocks.clone()];
            let scale = (2.0 * piece.width / terms.len() as f64).sqrt() as f32;
            terms.iter_mut().for_each(|term| *term *= scale);
            terms[0] *= 2_f32.sqrt();
            piece.transform.process_dct3_with_scratch(terms, &mut space.scratch);
        }
        course.set(&space.work);
    }

    /// Tabulates the smoother that has these gains.
    ///
    /// Between blocks a and b it is κ(a − b) + κ(a + b + 1), with κ(L) = (g₀/2 + Σ gₖ cos(πkL/N))/N.
    /// The running sum of κ is a sum of sines, which is a cosine transform of the reversed terms.
    pub fn tabulate(&self, gains: &[f32; 256], space: &mut Workspace, smoother: &mut Smoother) {
        let Smoother { tables, earlier } = smoother;
        tables.resize(2 * (self.grid.n_blocks() + self.grid.pieces.len() + 1), 0.0);
        earlier.clear();
        let mut total = 0.0;
        for (index, piece) in self.grid.pieces().iter().enumerate() {
            let (blocks, count) = (piece.blocks.clone(), piece.blocks.len());
            let (bands, terms) =
                (&self.spectrum.bands[blocks.clone()], &mut space.work[blocks.clone()]);
            let reversed = bands.iter().zip(&self.cumulating[blocks.clone()]).rev();
            for (term, (&band, cumulating)) in terms[1..].iter_mut().zip(reversed) {
                *term = gains[usize::from(band)] * cumulating;
            }
            terms[0] = 0.0;
            piece.transform.process_dct3_with_scratch(terms, &mut space.scratch);

            let per_block = f64::from(gains[usize::from(bands[0])]) * piece.width;
            // Slot 0 is T(−1), which equals T(1).
            let table = &mut tables[2 * (blocks.start + index)..][..2 * count + 2];
            let (mut scale, slope) = (piece.width / count as f64, 0.5 * per_block / count as f64);
            let (mut sum, mut constant) = (0.0, 0.5 * slope);
            for (slot, &term) in table[2..].iter_mut().zip(terms.iter()) {
                sum += scale * f64::from(term) + constant;
                (*slot, scale, constant) = (sum, -scale, constant + slope);
            }
            let (near, far) = table[1..].split_at_mut(count + 1);
            near[0] = 0.0;
            for (beyond, (slot, mirrored)) in
                (1..).zip(far.iter_mut().zip(near[..count].iter().rev()))
            {
                *slot = mirrored + f64::from(beyond) * per_block;
            }
            table[0] = table[2];
            earlier.push((total, per_block));
            total += per_block * count as f64;
        }
        earlier.push((total, 0.0));
    }
}
