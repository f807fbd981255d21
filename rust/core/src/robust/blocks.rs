//! Shortens the genome for one sweep, exactly, by an auxiliary variable.
//!
//! Every redraw and outlier of the current path is *open*; any other probe t is opened with a fixed
//! chance qₜ. Given the open probes, the closed ones are known to be stays and not outliers, so each
//! open probe and the closed ones after it form one block of a much shorter hidden Markov model, in
//! which a quiet open probe has the further factor qₜ. Drawing a path from that model is a Gibbs step
//! (as in Rao & Teh 2013) for any q > 0, and q = 1 gives the full filter.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64, u64x8};
use rand::Rng as _;

use super::data::Data;
use super::path::Path;
use super::sums::{Prefix, Residual, Stretch};
use crate::mcmc::Rng;

/// As many blocks as have their inputs in the nearest cache at once.
const BATCH: usize = 64;

/// An open probe and the closed probes that follow it.
#[derive(Debug, Clone, Copy)]
pub struct Block {
    pub probe: u32,
    pub class: u8,
    /// The open probe after a stay; its gain includes qₜ.
    pub stayed: Residual,
    pub fresh: Residual,
    pub outlier: f32,
    pub closed: Stretch<f32>,
}

impl Block {
    #[inline(always)]
    pub fn new(data: &Data, prefix: &Prefix, t: usize, next: usize, chance: f32) -> Self {
        let (probe, stayed) = (&data.probes[t], prefix.stayed(data, t));
        Self {
            probe: t as u32,
            class: probe.class,
            stayed: Residual { gain: stayed.gain * chance, ..stayed },
            fresh: Residual::fresh(probe),
            outlier: probe.outlier,
            closed: prefix.sums(data, t + 1..next).centred(),
        }
    }
}

/// Each probe's chance of being opened.
#[derive(Debug, Clone)]
pub struct Openings {
    /// 256·qₜ − 1, padded to whole words of 64 probes.
    odds: Vec<u8>,
    /// The open probes, as bits and as a list that ends with the number of probes.
    open: Vec<u64>,
    probes: Vec<u32>,
}

impl Openings {
    /// Opens every probe.
    pub fn all(n_probes: usize) -> Self {
        let words = n_probes / 64 + 1;
        Self { odds: vec![u8::MAX; 64 * words], open: vec![0; words], probes: Vec::new() }
    }

    /// Sets qₜ, rounded up to a multiple of 1/256 and at most 1.
    pub fn set(&mut self, t: usize, chance: f32) {
        self.odds[t] = (256.0 * chance) as u8;
    }

    /// Draws the open probes given the path, and cuts the genome into `blocks` at them.
    pub fn draw(
        &mut self,
        level: Level,
        data: &Data,
        prefix: &Prefix,
        path: &Path,
        rng: &mut Rng,
        blocks: &mut Vec<Block>,
    ) {
        dispatch!(level, simd => self.draw_with(simd, data, prefix, path, rng, blocks));
    }

    #[inline(always)]
    fn draw_with<S: Simd>(
        &mut self,
        simd: S,
        data: &Data,
        prefix: &Prefix,
        path: &Path,
        rng: &mut Rng,
        blocks: &mut Vec<Block>,
    ) {
        for (word, odds) in self.open.iter_mut().zip(self.odds.chunks_exact(64)) {
            let random: u8x64<S> =
                u64x8::load_array(simd, std::array::from_fn(|_| rng.next_u64())).bitcast();
            *word = random.simd_le(u8x64::from_slice(simd, odds)).to_bitmask();
        }
        let n = data.n_probes();
        self.open[n / 64] &= (1 << (n % 64)) - 1;
        for &t in path.starts.iter().chain(&path.outliers) {
            self.open[t as usize / 64] |= 1 << (t % 64);
        }

        self.probes.clear();
        for (first, mut word) in (0..).step_by(64).zip(self.open.iter().copied()) {
            self.probes.extend((0..word.count_ones()).map(|_| {
                let lowest = word.trailing_zeros();
                word &= word - 1;
                first + lowest
            }));
        }

        blocks.clear();
        for batch in (0..self.probes.len() - 1).step_by(BATCH) {
            let probes = &self.probes[batch..self.probes.len().min(batch + BATCH + 1)];
            prefix.warm(data, probes);
            for pair in probes.windows(2) {
                let (t, next) = (pair[0] as usize, pair[1] as usize);
                blocks.push(Block::new(
                    data,
                    prefix,
                    t,
                    next,
                    (f32::from(self.odds[t]) + 1.0) / 256.0,
                ));
            }
        }
    }
}
