//! Shortens the genome for one move, exactly, by an auxiliary variable.
//!
//! Every redraw of the current path is *open*; any other probe t is opened with a fixed chance qₜ.
//! Given the open probes, the closed ones are known to be stays, and an open stay has the further
//! factor qₜ. A move that keeps that distribution keeps the posterior (as in Rao & Teh 2013) for any
//! q > 0, and q = 1 opens every probe. The same serves for outliers in place of redraws.

use fearless_simd::dispatch;
use rand::Rng as _;

use crate::mcmc::{Rng, exponential};
use crate::simd::Isa;

/// qₜ: that of a floor, which opens any probe, or of a second chance for probes in doubt.
#[derive(Debug, Clone, Default)]
pub struct Chances {
    /// Each probe's second chance, in 256ths less one; 0 if it has none.
    second: Vec<u8>,
    /// The probes that have one, and that chance.
    probes: Vec<u32>,
    odds: Vec<u8>,
}

impl Chances {
    pub fn new(second: Vec<u8>) -> Self {
        let (probes, odds) = (0..).zip(&second).filter(|(_, odds)| **odds > 0).unzip();
        Self { second, probes, odds }
    }

    /// A chance as it is stored. Those too small to be worth a look are 0.
    #[inline]
    pub fn rounded(chance: f32) -> u8 {
        let odds = (255.0 * chance) as u8;
        if odds < 2 { 0 } else { odds }
    }

    #[inline(always)]
    pub fn of(&self, t: usize, floor: f32) -> f32 {
        let odds = self.second[t];
        floor + (1.0 - floor) * f32::from(u16::from(odds) + u16::from(odds > 0)) / 256.0
    }
}

/// The open probes.
#[derive(Debug, Clone, Default)]
pub struct Openings {
    bits: Vec<u64>,
    /// In order, then the number of probes.
    pub probes: Vec<u32>,
}

impl Openings {
    /// Opens the `forced` probes, and others by chance.
    pub fn draw<'a>(
        &mut self,
        isa: Isa,
        chances: &Chances,
        floor: f32,
        forced: impl Iterator<Item = &'a u32>,
        rng: &mut Rng,
    ) {
        let n = chances.second.len();
        let bits = &mut self.bits;
        bits.resize(n / 64 + 1, 0);
        let mut open = |t: u32, is: bool| bits[t as usize / 64] |= u64::from(is) << (t % 64);
        for (probes, odds) in chances.probes.chunks(8).zip(chances.odds.chunks(8)) {
            for ((&t, &odds), random) in probes.iter().zip(odds).zip(rng.next_u64().to_le_bytes()) {
                open(t, random <= odds);
            }
        }
        let mean_skip = -(-f64::from(floor)).ln_1p().recip();
        let mut t = (mean_skip * exponential(rng)) as usize;
        while t < n {
            open(t as u32, true);
            t += 1 + (mean_skip * exponential(rng)) as u32 as usize;
        }
        forced.for_each(|&t| open(t, true));

        // For the instructions that count bits.
        dispatch!(isa, _ => self.list());
    }

    /// Moves the probes from the bits to the list.
    #[inline(always)]
    fn list(&mut self) {
        let bits = &mut self.bits;
        // A few probes of each word are written whether it has them or not, which saves a branch.
        const FEW: usize = 4;
        let total = bits.iter().map(|word| word.count_ones() as usize).sum();
        self.probes.resize(total + FEW, 0);
        let mut count = 0;
        for (first, word) in (0..).step_by(64).zip(bits) {
            let (mut word, mut at) = (std::mem::take(word), count);
            count += word.count_ones() as usize;
            loop {
                for probe in &mut self.probes[at..at + FEW] {
                    (*probe, word) = (first + word.trailing_zeros(), word & word.wrapping_sub(1));
                }
                at += FEW;
                if at >= count {
                    break;
                }
            }
        }
        self.probes.truncate(total);
    }
}
