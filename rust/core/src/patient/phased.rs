//! The likelihood of a stretch's alleles, where another sample tells which allele is the lesser.

use std::f64::consts::{LN_2, PI};
use std::ops::Range;

use crate::alleles::sites::Sites;
use crate::alleles::sums::Sums;
use crate::simd::Isa;

/// The sites are summed at this many deviations of the share from ½, which lie closer at both ends.
const KNOTS: usize = 31;

pub struct Curves {
    sums: Sums<{ KNOTS + 1 }>,
    knots: [f64; KNOTS],
}

impl Curves {
    /// `phase` is the chance that each site's alt allele is the lesser one.
    pub fn new(isa: Isa, sites: &Sites, offsets: &[u32], phase: impl Fn(usize) -> f32) -> Self {
        let angle = |i: usize| PI * i as f64 / (KNOTS - 1) as f64;
        let knots: [f64; KNOTS] = std::array::from_fn(|i| 0.25 * (1.0 - angle(i).cos()));
        Self { sums: Sums::phased(isa, sites, offsets, &knots.map(|d| 0.5 - d), phase), knots }
    }

    /// ln of the likelihood of some probes of one chromosome, by a parabola through three knots.
    pub fn at(&self, probes: &Range<usize>, deviation: f64) -> f64 {
        let x = deviation.clamp(0.0, 0.5);
        let first = self.knots.partition_point(|&knot| knot < x).clamp(1, KNOTS - 2) - 1;
        let term = |i: usize| {
            let [own, a, b] = [0, 1, 2].map(|step| self.knots[first + (i + step) % 3]);
            self.sums.bits(probes.clone(), first + i) * (x - a) * (x - b) / ((own - a) * (own - b))
        };
        LN_2 * (0..3).map(term).sum::<f64>()
    }
}
