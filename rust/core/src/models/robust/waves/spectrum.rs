//! The power of the waves at each frequency, and the update of their amplitudes.

use std::f64::consts::{LN_2, TAU};

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};

use super::grid::Grid;
use crate::mcmc::{Rng, slice};
use crate::simd::{Isa, log2};

/// Frequencies are grouped in half octaves, from ½ down.
pub const BANDS: usize = 48;
/// The shortest correlation length, and the factor from each to the next.
const SHORTEST: f64 = 2.0;
const STEP: f64 = 4.0;
/// Up to this length an amplitude is half-Cauchy, with `AMPLITUDE_SCALE`.
const SHORT: f64 = 32.0;
pub const AMPLITUDE_SCALE: f64 = 0.01;
/// A longer wave is half-normal. Its prior variance is `AMPLITUDE_SCALE`², plus this share of the
/// variance of the next shorter wave, the square of that share of the one before, and so on.
/// Without that tie, one long wave would take the place of many long events.
pub const TIE: f64 = 0.5;
/// That variance is halved for a wave that fits into the sample this often.
const CYCLES: f64 = 30.0;
const FEWEST_CYCLES: f64 = 8.0;

pub type Bands = [f32; BANDS];

pub struct Spectrum {
    /// The band of each cosine. Only bands that have one are numbered.
    pub bands: Vec<u8>,
    counts: Bands,
    n_bands: usize,
    /// For each component, from 0 to 1 by how often it fits into the sample.
    pub trust: Vec<f64>,
    pub lengths: Vec<f64>,
    /// The power of each component in each band, at amplitude 1.
    pub shapes: Vec<Bands>,
}

impl Spectrum {
    /// For a grid whose blocks are about `width` wide.
    pub fn new(grid: &Grid, width: f64) -> Self {
        let (mut numbers, mut totals) = ([u8::MAX; BANDS], Vec::<(f64, f64)>::new());
        let (mut bands, mut longest) = (Vec::with_capacity(grid.n_blocks()), 0.0_f64);
        let half_octave = |frequency: f64| (frequency.to_bits() >> 51) as usize;
        for piece in grid.pieces() {
            let length = piece.width * piece.blocks.len() as f64;
            longest = longest.max(length);
            let step = 0.5 / length;
            for k in 0..piece.blocks.len() {
                let frequency = ((k as f64).max(0.5) * step).min(0.5);
                let band = (half_octave(0.5) - half_octave(frequency)).min(BANDS - 1);
                if numbers[band] == u8::MAX {
                    numbers[band] = totals.len() as u8;
                    totals.push((0.0, 0.0));
                }
                let (count, sum) = &mut totals[usize::from(numbers[band])];
                (*count, *sum) = (*count + 1.0, *sum + frequency);
                bands.push(numbers[band]);
            }
        }
        let total = grid.pieces[grid.pieces.len() - 1].origin;
        // Much shorter waves than a block are white noise among the blocks, and cannot be told apart.
        let all = std::iter::successors(Some(SHORTEST), |length| Some(length * STEP));
        let mut all = all.skip_while(|&length| length * STEP <= width);
        let mut lengths: Vec<f64> = all.next().into_iter().collect();
        lengths
            .extend(all.take_while(|&length| length <= (0.5 * longest).min(total / FEWEST_CYCLES)));
        let by_band = |value: &dyn Fn(f64, f64) -> f64| -> Bands {
            std::array::from_fn(|band| {
                totals.get(band).map_or(0.0, |&(count, sum)| value(count, sum / count) as f32)
            })
        };
        let shape = |&length: &f64| {
            by_band(&|_, frequency| 2.0 * length / (1.0 + (TAU * frequency * length).powi(2)))
        };
        Self {
            bands,
            counts: by_band(&|count, _| count),
            n_bands: totals.len(),
            trust: lengths
                .iter()
                .map(|length| 1.0 / (1.0 + (CYCLES * length / total).powi(2)))
                .collect(),
            shapes: lengths.iter().map(shape).collect(),
            lengths,
        }
    }

    /// The power of the waves in each band.
    pub fn power(&self, amplitudes: &[f64]) -> Bands {
        let mut power = [0.0; BANDS];
        for (shape, amplitude) in self.shapes.iter().zip(amplitudes) {
            let variance = (amplitude * amplitude) as f32;
            power.iter_mut().zip(shape).for_each(|(sum, shape)| *sum += variance * shape);
        }
        power
    }

    /// The variance of all but the shortest waves, averaged over a `span` of weight.
    pub fn variance(&self, amplitudes: &[f64], span: f64) -> f64 {
        let longer = self.lengths.iter().zip(amplitudes).filter(|(length, _)| **length > SHORTEST);
        longer.map(|(length, amplitude)| amplitude * amplitude / (1.0 + 0.5 * span / length)).sum()
    }

    /// A slice step on each amplitude, given the sum of the squared cosine terms in each band.
    pub fn update(
        &self,
        isa: Isa,
        amplitudes: &mut [f64],
        sigma: f64,
        squares: &Bands,
        rng: &mut Rng,
    ) {
        let seen: Bands =
            std::array::from_fn(|i| (squares[i] / self.counts[i].max(1.0)).max(1e-12));
        for j in 0..amplitudes.len() {
            let now = std::mem::take(&mut amplitudes[j]);
            let rest = self.power(amplitudes).map(|power| power + (sigma * sigma) as f32);
            let log_density = |log_amplitude: f64| {
                let variance = (2.0 * log_amplitude).exp();
                let misfit =
                    dispatch!(isa, simd => self.misfit(simd, &seen, &rest, j, variance as f32));
                log_amplitude + self.log_prior(amplitudes, j, variance) - 0.5 * misfit
            };
            amplitudes[j] = slice(rng, now.ln(), 5.0, log_density).exp();
        }
    }

    /// ln of the amplitudes' prior if component `j` has this variance, up to a constant.
    fn log_prior(&self, amplitudes: &[f64], j: usize, variance: f64) -> f64 {
        let (mut shorter, mut log, mut product) = (0.0, 0.0, 1.0);
        for (i, amplitude) in amplitudes.iter().enumerate() {
            let own = if i == j { variance } else { amplitude * amplitude };
            match self.prior_variance(i, shorter) {
                None => product *= (1.0 + own / AMPLITUDE_SCALE.powi(2)).powi(2),
                Some(prior) => (log, product) = (log - 0.5 * own / prior, product * prior),
            }
            shorter = TIE * (shorter + own);
        }
        log - 0.5 * product.ln()
    }

    /// Of a long component, given what the shorter ones add to it; `None` for a short one.
    pub fn prior_variance(&self, j: usize, shorter: f64) -> Option<f64> {
        (self.lengths[j] > SHORT).then(|| (AMPLITUDE_SCALE.powi(2) + shorter) * self.trust[j])
    }

    /// −2 ln of the likelihood, less its least possible value, if component `j` has this variance.
    #[inline(always)]
    fn misfit<S: Simd>(&self, simd: S, seen: &Bands, rest: &Bands, j: usize, variance: f32) -> f64 {
        let mut total = f32x16::splat(simd, 0.0);
        for first in (0..self.n_bands).step_by(16) {
            let load = |bands: &Bands| f32x16::from_slice(simd, &bands[first..first + 16]);
            let ratio = load(seen) / load(&self.shapes[j]).mul_add(variance, load(rest));
            total += load(&self.counts) * (ratio - 1.0 - log2(simd, ratio) * LN_2 as f32);
        }
        f64::from(total.reduce_sum())
    }
}
