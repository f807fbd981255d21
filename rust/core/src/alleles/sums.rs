//! Running sums of the sites' log-likelihoods on a grid of b, so that any stretch costs O(1).

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};

use super::sites::{Points, Sites};
use crate::simd::{Isa, LANES, log2};

/// The most units to a bit. Whole numbers that wrap round keep differences exact in half the memory.
const UNITS: f32 = 1024.0;

/// `N` columns, a multiple of 16. The last is for a b that each site picks anew from the others.
#[derive(Debug, Clone)]
pub struct Sums<const N: usize> {
    /// For each probe and then the end, the row of the sums before it.
    rows: Vec<u32>,
    sums: Vec<[i32; N]>,
    unit: f32,
}

impl<const N: usize> Sums<N> {
    pub const ANY: usize = N - 1;

    /// For N − 1 `shares`. `offsets` has the first probe of each chromosome, then their number.
    pub fn new(isa: Isa, sites: &Sites, offsets: &[u32], shares: &[f64]) -> Self {
        Self::phased(isa, sites, offsets, shares, |_| 0.5)
    }

    /// The same, given the chance that each site's alt allele is the lesser one.
    pub fn phased(
        isa: Isa,
        sites: &Sites,
        offsets: &[u32],
        shares: &[f64],
        phase: impl Fn(usize) -> f32,
    ) -> Self {
        // A site's likelihood lies between `other` and that plus 1.
        let range = |site: usize| sites.others[site].recip().min(f32::MAX).to_bits() >> 23;
        let bits = |ends: &[u32]| {
            sites.of(ends[0]..ends[1]).map(|site| range(site).saturating_sub(126) + 1).sum::<u32>()
        };
        let units = UNITS.min(1e9 / offsets.windows(2).map(bits).max().unwrap_or(0) as f32);

        let (points, n_probes) = (Points::new(shares, sites.bias), offsets[offsets.len() - 1]);
        let (mut rows, mut sums) = (Vec::with_capacity(n_probes as usize + 1), vec![[0_i32; N]]);
        dispatch!(isa, simd => for (index, &probe) in sites.probes.iter().enumerate() {
            let (site, mut values) = (sites.get(index), [0.0; N]);
            let mut total = f32x16::splat(simd, 0.0);
            for (points, values) in points.iter().zip(values.chunks_exact_mut(LANES)) {
                let ([lesser, greater], chance) = (points.phases(simd, site), phase(index));
                let likelihood = lesser.mul_add(chance, greater.mul_add(1.0 - chance, site.other));
                total += likelihood;
                likelihood.store_slice(values);
            }
            values[Self::ANY] = (total.reduce_sum() - values[Self::ANY]) / Self::ANY as f32;
            if rows.len() <= probe as usize {
                rows.resize(probe as usize + 1, sums.len() as u32 - 1);
                sums.push(sums[sums.len() - 1]);
            }
            let (last, scale) = (sums.len() - 1, (1.0 + site.other).recip());
            for (sums, values) in sums[last].chunks_exact_mut(LANES).zip(values.chunks_exact(LANES)) {
                let logs = log2(simd, f32x16::from_slice(simd, values) * scale).mul_add(units, -0.5);
                let whole: fearless_simd::i32x16<_> = logs.to_int();
                (whole + fearless_simd::i32x16::from_slice(simd, sums)).store_slice(sums);
            }
        });
        rows.resize(n_probes as usize + 1, sums.len() as u32 - 1);
        Self { rows, sums, unit: units.recip() }
    }

    /// log₂ of the likelihood of some probes of one chromosome, by column, less the greatest.
    /// `None` if they hold no site.
    #[inline(always)]
    pub fn scores(&self, probes: Range<usize>) -> Option<[f32; N]> {
        let sums = self.differences(probes)?;
        let best = sums.iter().fold(i32::MIN, |best, &sum| best.max(sum));
        Some(sums.map(|sum| (sum - best) as f32 * self.unit))
    }

    /// log₂ of the likelihood in one column, up to a term for each site.
    pub fn bits(&self, probes: Range<usize>, column: usize) -> f64 {
        self.differences(probes).map_or(0.0, |sums| f64::from(sums[column]) * f64::from(self.unit))
    }

    #[inline(always)]
    fn differences(&self, probes: Range<usize>) -> Option<[i32; N]> {
        let (from, to) = (self.rows[probes.start] as usize, self.rows[probes.end] as usize);
        let (before, through) = (&self.sums[from], &self.sums[to]);
        (from < to).then(|| std::array::from_fn(|i| through[i].wrapping_sub(before[i])))
    }
}
