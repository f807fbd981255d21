//! One site's likelihood.
//!
//! A share x of precision n has the quasi-binomial likelihood exp(−n·KL(x‖f)) about its mean f.
//! Either allele may be the lesser one, so a site has the mean of that at b and at 1 − b. To this is
//! added what explains the site whatever b is.

use std::f64::consts::LN_2;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};

use crate::error::{Result, ensure};
use crate::simd::{Isa, LANES, Row, exp2, load, log2};

/// The share of an allele that is absent, from errors alone.
const ERRORS: f64 = 0.003;

/// Sites in genome order.
#[derive(Debug, Clone, Copy)]
pub struct Sites<'a> {
    /// The probe that holds each.
    pub probes: &'a [u32],
    /// x, the alt allele's share.
    pub shares: &'a [f32],
    /// n, the number of independent reads that a share is worth.
    pub precisions: &'a [f32],
    /// The likelihood as a stray or homozygous site, times the prior odds of that.
    pub others: &'a [f32],
    /// The odds of the alt allele at a balanced site.
    pub bias: f64,
}

/// Sixteen values of b: log₂ of the chances of the alt and the ref allele, in either phase.
#[derive(Debug, Clone, Copy)]
pub struct Points([[Row; 2]; 2]);

impl Points {
    /// Spare lanes repeat the last share.
    pub fn new(shares: &[f64], bias: f64) -> Vec<Self> {
        let logs = |shares: &[f64], flipped: bool| {
            let mean = |lane: usize| {
                let share = shares[lane.min(shares.len() - 1)];
                let alt = if flipped { 1.0 - share } else { share };
                ERRORS + (1.0 - 2.0 * ERRORS) * bias * alt / (bias * alt + 1.0 - alt)
            };
            [0.0, 1.0]
                .map(|from: f64| std::array::from_fn(|i| (from - mean(i)).abs().log2() as f32))
        };
        shares
            .chunks(LANES)
            .map(|shares| Self([false, true].map(|flip| logs(shares, flip))))
            .collect()
    }

    /// The likelihood of a heterozygous site, if the alt allele is the lesser one and if it is not.
    #[inline(always)]
    pub fn phases<S: Simd>(&self, simd: S, site: Site) -> [f32x16<S>; 2] {
        let mut phases = [f32x16::splat(simd, site.entropy); 2];
        for (phase, [alt, other]) in phases.iter_mut().zip(&self.0) {
            let log = load(simd, other).mul_add(1.0 - site.share, *phase);
            *phase = exp2(simd, load(simd, alt).mul_add(site.share, log) * site.precision);
        }
        phases
    }

    #[inline(always)]
    pub fn likelihood<S: Simd>(&self, simd: S, site: Site) -> f32x16<S> {
        let [lesser, greater] = self.phases(simd, site);
        (lesser + greater).mul_add(0.5, site.other)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Site {
    pub share: f32,
    pub precision: f32,
    pub other: f32,
    /// That of the share, in bits.
    pub entropy: f32,
}

impl Site {
    #[inline(always)]
    pub fn new(share: f32, precision: f32, other: f32) -> Self {
        let term = |x: f32| -x * x.max(1e-30).log2();
        Self { share, precision, other, entropy: term(share) + term(1.0 - share) }
    }
}

impl<'a> Sites<'a> {
    pub fn check(&self, n_probes: usize) -> Result<()> {
        let within = |x: &[f32], low: f32, high: f32| {
            x.len() == self.probes.len() && x.iter().all(|x| (low..=high).contains(x))
        };
        ensure(
            self.probes.is_sorted()
                && self.probes.last().is_none_or(|&t| (t as usize) < n_probes)
                && within(self.shares, 0.0, 1.0)
                && within(self.precisions, 0.0, 1e5)
                && within(self.others, 1e-10, 1e30)
                && (0.01..100.0).contains(&self.bias),
            "each site needs a probe, in order, a share from 0 to 1, and a finite precision",
        )
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Site {
        Site::new(self.shares[index], self.precisions[index], self.others[index])
    }

    /// The sites that some probes hold.
    pub fn of(&self, probes: Range<u32>) -> Range<usize> {
        let before = |end| self.probes.partition_point(|&t| t < end);
        before(probes.start)..before(probes.end)
    }

    /// Those sites alone, with their probes numbered anew in `renumbered`.
    pub fn within<'b>(&self, probes: Range<usize>, renumbered: &'b mut Vec<u32>) -> Sites<'b>
    where
        'a: 'b,
    {
        let kept = self.of(probes.start as u32..probes.end as u32);
        renumbered.extend(self.probes[kept.clone()].iter().map(|t| t - probes.start as u32));
        let [shares, precisions, others] =
            [self.shares, self.precisions, self.others].map(|column| &column[kept.clone()]);
        Sites { probes: renumbered, shares, precisions, others, bias: self.bias }
    }

    /// ln of the likelihood by stretch of probes between `borders`, and then by lesser share.
    pub fn table(&self, isa: Isa, borders: &[u32], shares: &[f64]) -> Vec<f64> {
        let points = Points::new(shares, self.bias);
        let mut table = vec![0.0; borders.len().saturating_sub(1) * shares.len()];
        for (ends, row) in borders.windows(2).zip(table.chunks_mut(shares.len().max(1))) {
            dispatch!(isa, simd => for site in self.of(ends[0]..ends[1]).map(|site| self.get(site)) {
                for (points, sums) in points.iter().zip(row.chunks_mut(LANES)) {
                    let logs = log2(simd, points.likelihood(simd, site));
                    sums.iter_mut().zip(logs.as_slice()).for_each(|(sum, &log)| *sum += f64::from(log));
                }
            });
        }
        table.iter_mut().for_each(|sum| *sum *= LN_2);
        table
    }
}
