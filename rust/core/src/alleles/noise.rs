//! How much each site is worth: the dispersion of the shares, and the band of homozygous sites.
//!
//! They are fitted with b summed out along the genome, by a small hidden Markov model. Imbalance
//! comes in runs, which is what tells it from noise.

use std::f32::consts::TAU;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};

use super::sites::{Points, Site};
use crate::simd::{Isa, LANES, Row, exp2, load, log2};

/// The prior odds of a site with any share, as paralogues and mutations give.
const STRAY: f32 = 0.01;
/// The share of homozygous sites in the tail of their band, and its dispersion over the band's.
const WIDE: (f32, f32) = (0.15, 6.0);
/// The fit looks at about this many sites, evenly spread.
const SAMPLE: usize = 4000;
/// b may change after each block of this many sites, with this chance.
const BLOCK: usize = 4;
const CHANGE: f32 = 0.02;
/// The values of b. Small imbalances pass for noise, so they lie closer near ½.
const SHARES: [f64; LANES] = [
    0.5, 0.475, 0.45, 0.425, 0.4, 0.37, 0.34, 0.31, 0.275, 0.24, 0.2, 0.16, 0.12, 0.08, 0.04, 0.005,
];
/// The prior mean of ln of each parameter, in the order of [`Noise`], and their prior sd.
const PRIOR: ([f32; 4], f32) = ([-5.5, 0.5, -4.0, -5.0], 2.0);
/// Another start for the search: an array whose homozygous band is far from 0.
const BLURRED: Noise = [-3.5, 0.7, -2.1, -3.2];

/// ln of: ρ, the dispersion of a heterozygous site; the odds of a homozygous one; the lesser share
/// of those; and their dispersion. A share has the variance f(1 − f)(ρ + (1 − ρ)/depth).
type Noise = [f32; 4];

/// What was measured at the sites, in genome order.
#[derive(Debug, Clone, Copy)]
pub struct Measured<'a> {
    pub shares: &'a [f32],
    /// `None` for frequencies alone.
    pub depths: Option<&'a [f32]>,
    pub bias: f64,
    /// Whether homozygous sites have been left out.
    pub genotyped: bool,
}

/// For each site: its precision, and its likelihood times its prior odds as a stray site and as a
/// homozygous one.
pub fn weigh(isa: Isa, measured: &Measured) -> [Vec<f32>; 3] {
    let n = measured.shares.len();
    let (sample, all) = (Blocks::new(measured, n / SAMPLE + 1), Blocks::new(measured, 1));
    let points = Points::new(&SHARES, measured.bias)[0];
    let noise = maximise(
        if measured.genotyped { 1 } else { 4 },
        |noise| dispatch!(isa, simd => sample.log_likelihood(simd, &points, noise)),
    );
    let mut columns = [(); 3].map(|()| Vec::with_capacity(n + LANES));
    dispatch!(isa, simd => for block in &all.blocks {
        let terms = all.terms(simd, block, &noise, noise[0].max(noise[3]).exp());
        for (column, values) in columns.iter_mut().zip([terms.precision, terms.stray, terms.homozygous]) {
            column.extend(values.as_slice());
        }
    });
    columns.iter_mut().for_each(|column| column.truncate(n));
    columns
}

/// The mode, by a search along each of the first parameters with steps that shrink.
fn maximise(free: usize, log_likelihood: impl Fn(&Noise) -> f32) -> Noise {
    let score = |noise: &Noise| {
        let squares: f32 = noise.iter().zip(PRIOR.0).map(|(x, mean)| (x - mean).powi(2)).sum();
        log_likelihood(noise) - 0.5 * squares / PRIOR.1.powi(2)
    };
    let starts = [PRIOR.0, BLURRED].map(|noise| (noise, score(&noise)));
    let mut best = starts[usize::from(starts[1].1 > starts[0].1)];
    for (step, i) in
        [1.5, 1.0, 0.7, 0.5, 0.3].into_iter().flat_map(|step| (0..free).map(move |i| (step, i)))
    {
        let (start, middle) = best;
        let mut at = |by: f32| {
            let mut noise = start;
            // Odds are free, and shares stay under a quarter.
            noise[i] = (noise[i] + by * step).min(if i == 1 { 10.0 } else { -1.4 });
            let value = score(&noise);
            if value > best.1 {
                best = (noise, value);
            }
            value
        };
        let (below, above) = (at(-1.0), at(1.0));
        at((0.5 * (above - below) / (2.0 * middle - above - below).max(1e-6)).clamp(-2.0, 2.0));
    }
    best.0
}

/// Sixteen sites.
#[derive(Debug, Clone, Copy, Default)]
struct Block {
    shares: Row,
    entropies: Row,
    /// One over the depth.
    sampling: Row,
    count: usize,
}

struct Blocks {
    blocks: Vec<Block>,
    /// The share of the homozygous sites that have the ref allele, and the alt; 0 if there are none.
    sides: [f32; 2],
}

/// Likelihoods are relative to the `scale` of a heterozygous site's density.
struct Terms<S: Simd> {
    precision: f32x16<S>,
    scale: f32x16<S>,
    stray: f32x16<S>,
    homozygous: f32x16<S>,
}

impl Blocks {
    fn new(measured: &Measured, step: usize) -> Self {
        let mut blocks: Vec<Block> = Vec::new();
        let mut sides = [1.0_f32; 2];
        for (index, (site, &share)) in measured.shares.iter().enumerate().step_by(step).enumerate()
        {
            let lane = index % LANES;
            if lane == 0 {
                blocks.push(Block::default());
            }
            let block = &mut blocks[index / LANES];
            block.shares[lane] = share;
            block.entropies[lane] = Site::new(share, 0.0, 0.0).entropy;
            block.sampling[lane] =
                measured.depths.map_or(0.0, |depths| depths[site].max(1.0).recip());
            block.count += 1;
            sides[usize::from(share > 0.5)] += f32::from((share - 0.5).abs() > 0.3);
        }
        let scale = f32::from(!measured.genotyped) / (sides[0] + sides[1]);
        Self { blocks, sides: sides.map(|count| count * scale) }
    }

    /// The density is the saddlepoint one (Nelder & Pregibon 1987), amended to be finite at 0 and 1.
    ///
    /// `tail` widens the homozygous band's tail. Once ρ is fitted, it is at least ρ, or the tail would
    /// pass for runs of LOH.
    #[inline(always)]
    fn terms<S: Simd>(&self, simd: S, block: &Block, noise: &Noise, tail: f32) -> Terms<S> {
        let [dispersion, odds, offset, band] = noise.map(f32::exp);
        let (x, sampling) = (load(simd, &block.shares), load(simd, &block.sampling));
        let one = f32x16::splat(simd, 1.0);
        let (mut precisions, mut scales) = ([one; 3], [one; 3]);
        for (i, dispersion) in
            [dispersion, band, (tail + WIDE.1 * band).min(0.3)].into_iter().enumerate()
        {
            let variance = sampling.mul_add(1.0 - dispersion, dispersion.max(1e-4));
            let amended = (x + variance / 6.0) / (one + variance / 3.0);
            precisions[i] = one / variance;
            scales[i] = one / (variance * amended * (one - amended) * TAU).sqrt();
        }
        let mut homozygous = one * 0.0;
        let bands = [(1, 1.0 - WIDE.0, offset), (2, WIDE.0, (offset + 2.0 * tail).min(0.25))];
        for (i, part, offset) in bands {
            for (side, mean) in self.sides.into_iter().zip([offset, 1.0 - offset]) {
                let log = x * mean.log2()
                    + (one - x) * (1.0 - mean).log2()
                    + load(simd, &block.entropies);
                homozygous += exp2(simd, log * precisions[i]) * scales[i] * (part * side * odds);
            }
        }
        Terms {
            precision: precisions[0],
            scale: scales[0],
            stray: one * STRAY / scales[0],
            homozygous: homozygous / scales[0],
        }
    }

    #[inline(always)]
    fn log_likelihood<S: Simd>(&self, simd: S, points: &Points, noise: &Noise) -> f32 {
        let prior = f32x16::from_fn(simd, |lane| if lane == 0 { 0.4 } else { 0.6 / 15.0 });
        let total = 1.0 + STRAY + noise[1].exp() * (self.sides[0] + self.sides[1]);
        let (mut filtered, mut bits) = (prior, prior * 0.0);
        for block in &self.blocks {
            let terms = self.terms(simd, block, noise, noise[3].exp());
            let (other, mut sums) = (terms.stray + terms.homozygous, [1.0; LANES]);
            for lane in 0..block.count {
                let (share, entropy) = (block.shares[lane], block.entropies[lane]);
                let site =
                    Site { share, entropy, precision: terms.precision[lane], other: other[lane] };
                filtered *= points.likelihood(simd, site) * (terms.scale[lane] / total);
                if lane % BLOCK == BLOCK - 1 || lane + 1 == block.count {
                    sums[lane] = filtered.reduce_sum().max(1e-36);
                    filtered = filtered.mul_add((1.0 - CHANGE) / sums[lane], prior * CHANGE);
                }
            }
            bits += log2(simd, load(simd, &sums));
        }
        bits.reduce_sum() * std::f32::consts::LN_2
    }
}
