//! The blocks on which waves are constant.
//!
//! Probes lie end to end on an axis of weight, each as wide as its precision. A chromosome is cut
//! into blocks of equal weight, so that the blocks' means have equal noise and the cosine transform
//! makes them independent. A probe across an edge counts in both blocks, in proportion.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use rustdct::algorithm::Type2And3ConvertToFft;
use rustdct::rustfft::FftPlanner;
use rustdct::{DctPlanner, TransformType2And3};

use super::super::data::Data;

/// A chromosome of more blocks is cut into pieces, since all segments of a piece act on each other.
const MAX_BLOCKS: f64 = 512.0;

/// Adding 2⁵² rounds a positive number to a whole one, and leaves that in the low bits.
const WHOLE: f64 = (1_u64 << 52) as f64;

/// A stretch of genome whose waves are independent of all others.
pub struct Piece {
    pub blocks: Range<usize>,
    /// The probe after its last.
    pub end: usize,
    /// Where it starts on the axis of weight.
    pub origin: f64,
    /// The weight of each block, and one over it.
    pub width: f64,
    pub per_width: f64,
    /// Just under its number of blocks, plus 1.
    limit: f64,
    pub transform: Arc<dyn TransformType2And3<f32>>,
}

/// The left edge of a probe.
#[derive(Debug, Clone, Copy, Default)]
pub struct Place {
    pub piece: u32,
    /// The block, counted from the first of the genome.
    pub block: u32,
    /// How far into the block, from 0 to 1.
    pub part: f64,
}

pub struct Grid {
    /// The last is empty, and closes the genome.
    pub pieces: Vec<Piece>,
    /// Σvy of each block.
    pub sums: Vec<f32>,
}

impl Grid {
    /// With blocks of about `width` in weight.
    pub fn new(data: &Data, width: f64) -> Self {
        let (mut pieces, mut planner) = (Vec::<Piece>::new(), Planner::default());
        let mut push = |probes: Range<usize>, count: usize| {
            let first = pieces.last().map_or(0, |piece| piece.blocks.end);
            let width = data.sums(probes.clone()).0.max(1e-9) / count as f64;
            pieces.push(Piece {
                blocks: first..first + count,
                end: probes.end,
                origin: data.probes[probes.start].weight,
                width,
                per_width: width.recip(),
                limit: count as f64 + 1.0 - 1e-9,
                transform: planner.plan(count),
            });
        };
        for chromosome in data.chromosomes() {
            let blocks = data.sums(chromosome.clone()).0 / width;
            let parts = ((blocks / MAX_BLOCKS) as usize + 1).min(chromosome.len());
            let edge = |part: usize| chromosome.start + chromosome.len() * part / parts;
            for probes in (0..parts).map(|part| edge(part)..edge(part + 1)) {
                let blocks = (data.sums(probes.clone()).0 / width).min(probes.len() as f64);
                push(probes, fast_length(blocks));
            }
        }
        push(data.n_probes()..data.n_probes(), 1);
        pieces.last_mut().expect("there is one").end += 1;

        let mut grid = Self { pieces, sums: Vec::new() };
        grid.sums = grid.block_sums(data);
        grid
    }

    pub fn n_blocks(&self) -> usize {
        self.pieces[self.pieces.len() - 1].blocks.start
    }

    /// The pieces that hold probes.
    pub fn pieces(&self) -> &[Piece] {
        &self.pieces[..self.pieces.len() - 1]
    }

    /// Where probe `t` begins. It lies in piece `from` or a later one.
    #[inline(always)]
    pub fn place(&self, data: &Data, t: usize, from: u32) -> Place {
        let mut index = from as usize;
        while t >= self.pieces[index].end {
            index += 1;
        }
        self.within(index as u32, data.probes[t].weight)
    }

    /// Where probe `t` begins and ends. It lies in piece `from` or a later one.
    #[inline(always)]
    pub fn places(&self, data: &Data, t: usize, from: u32) -> (Place, Place) {
        let first = self.place(data, t, from);
        (first, self.within(first.piece, data.probes[t + 1].weight))
    }

    #[inline(always)]
    fn within(&self, index: u32, weight: f64) -> Place {
        let piece = &self.pieces[index as usize];
        let at = ((weight - piece.origin) * piece.per_width + 1.0).min(piece.limit);
        // A cast would be checked, and slow. Counting from 1 keeps the number positive.
        let rounded = (at - 0.5) + WHOLE;
        Place {
            piece: index,
            block: piece.blocks.start as u32 + (rounded.to_bits() as u32).max(1) - 1,
            part: at - (rounded - WHOLE).max(1.0),
        }
    }

    /// Adds `level` times the weight that each block has between two places.
    #[inline]
    pub fn spread(&self, sums: &mut [f32], from: Place, to: Place, level: f64) {
        for piece in &self.pieces[from.piece as usize..=to.piece as usize] {
            let blocks = piece.blocks.start.max(from.block as usize)
                ..piece.blocks.end.min(to.block as usize);
            let amount = (level * piece.width) as f32;
            sums[blocks].iter_mut().for_each(|sum| *sum += amount);
        }
        let part =
            |place: Place| (level * place.part * self.pieces[place.piece as usize].width) as f32;
        sums[from.block as usize] -= part(from);
        sums[to.block as usize] += part(to);
    }

    fn block_sums(&self, data: &Data) -> Vec<f32> {
        let (mut sums, mut t, mut before) = (vec![0.0; self.n_blocks() + 1], 0, 0.0);
        for piece in self.pieces() {
            for (count, sum) in (1..).zip(&mut sums[piece.blocks.clone()]) {
                let edge = piece.origin + f64::from(count) * piece.width;
                while t + 1 < piece.end && data.probes[t + 1].weight < edge {
                    t += 1;
                }
                let (v, vy) = data.sums(t..t + 1);
                let part = ((edge - data.probes[t].weight) / v.max(1e-12)).min(1.0);
                let through = data.probes[t].sum + part * vy;
                *sum = (through - std::mem::replace(&mut before, through)) as f32;
            }
            t = piece.end;
        }
        sums
    }
}

/// The length nearest to `wanted` among those that transform quickly: 2ⁿ and 3·2ⁿ.
fn fast_length(wanted: f64) -> usize {
    let power = 1 << wanted.max(1.0).log2() as u32;
    (wanted / power as f64 * 2.0).round().max(2.0) as usize * power / 2
}

struct Planner {
    fourier: FftPlanner<f32>,
    cosine: DctPlanner<f32>,
    plans: HashMap<usize, Arc<dyn TransformType2And3<f32>>>,
}

impl Default for Planner {
    fn default() -> Self {
        Self { fourier: FftPlanner::new(), cosine: DctPlanner::new(), plans: HashMap::new() }
    }
}

impl Planner {
    /// The library's own choice for powers of two is not vectorised, and loses at any length but
    /// the shortest.
    fn plan(&mut self, length: usize) -> Arc<dyn TransformType2And3<f32>> {
        let plan = self.plans.entry(length).or_insert_with(|| match length {
            ..=16 => self.cosine.plan_dct2(length),
            _ => Arc::new(Type2And3ConvertToFft::new(self.fourier.plan_fft_forward(length))),
        });
        plan.clone()
    }
}
