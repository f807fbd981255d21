//! The likelihood of stretches, sixteen at a time, summed over the points of the lattice.

use std::f32::consts::{LN_2, LOG2_E, TAU};

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::evidence::{Stretch, deviation};
use super::params::{Kind, Params};
use super::points::{Lattice, Points, homozygosity, total};
use crate::simd::{LANES, Row, exp2, load, log2};

/// The chance that a long stretch, and a short one, lies off the lattice; and the range of levels
/// that it may then have.
const STRAY: [f32; 2] = [0.005, 0.15];
const STRAY_LEVELS: f32 = 4.0;
/// The scatter of levels doubles its variance at this distance from the sample's middle.
const FAR: f32 = 0.7;
/// It does so too in a long stretch with this standard error, which is mostly that of the waves: real
/// ones reach further than their fit says.
const WAVY: f32 = 0.03;
/// Background keeps a ratio above this.
const BACKGROUND: f32 = 0.03;

/// Sixteen stretches. Spare lanes repeat the last.
#[derive(Debug, Clone)]
pub struct Batch {
    level: Row,
    variance: Row,
    /// The factor on the variance of the scatter of levels.
    scatter: Row,
    imbalance: Row,
    doubt: Row,
    /// The square of the imbalance's rate of change with the share.
    slope: Row,
    floor: Row,
    homozygous: Row,
    brevity: Row,
    /// The chance of lying off the lattice, times the likelihood of that.
    stray: Row,
}

impl Batch {
    #[inline(always)]
    pub fn new(stretches: &[Stretch], middle: f32) -> Self {
        let all: [&Stretch; LANES] =
            std::array::from_fn(|i| &stretches[i.min(stretches.len() - 1)]);
        let (imbalance, doubt) =
            (all.map(|s| s.alleles.imbalance), all.map(|s| s.alleles.variance));
        let brevity = all.map(|s| s.brevity);
        let (mut slope, mut stray) = (Row::default(), Row::default());
        for i in 0..LANES {
            let (peak, sd) = (imbalance[i].clamp(0.0, 1.0), doubt[i].sqrt());
            let (low, high) = ((peak - sd).max(0.0), (peak + sd).min(1.0));
            let width = (deviation(high) - deviation(low)).max(1e-4);
            slope[i] = ((high - low) / width).min(5.0).powi(2);
            // A peak beyond the edge leaves less within. 1/(1 + x + x²/2) stands for exp(−x).
            let beyond = (imbalance[i] - peak).powi(2) / (2.0 * doubt[i]);
            let mean = (2.5 * width).min(1.0) / (1.0 + beyond * (1.0 + 0.5 * beyond));
            stray[i] = (STRAY[0] + brevity[i] * (STRAY[1] - STRAY[0])) * mean / STRAY_LEVELS;
        }
        Self {
            level: all.map(|s| s.level),
            variance: all.map(|s| s.variance),
            scatter: all.map(|s| {
                1.0 + ((s.level - middle) / FAR).powi(2)
                    + (1.0 - s.brevity) * s.variance / WAVY.powi(2)
            }),
            floor: all.map(|s| s.alleles.floor),
            homozygous: all.map(|s| s.alleles.homozygous),
            imbalance,
            doubt,
            slope,
            brevity,
            stray,
        }
    }
}

/// The points under some parameters, with the level and the imbalance that each shows.
#[derive(Debug, Clone)]
pub struct Likelihood {
    pub lattice: Lattice,
    pub points: Points,
    levels: Vec<f32>,
    imbalances: Vec<f32>,
    /// Of the last batch: its running sum over the points, then with those off the lattice.
    pub sums: Vec<Row>,
    /// Its sum over the points, each times its copies.
    copies: Row,
}

/// A batch's likelihood at points that have one scatter.
struct Bell<S: Simd> {
    level: f32x16<S>,
    imbalance: f32x16<S>,
    /// log₂ of the peak, and the two factors on the squared distances.
    peak: f32x16<S>,
    steepness: [f32x16<S>; 2],
    /// The most bits that the alleles cost.
    limit: f32x16<S>,
}

impl<S: Simd> Bell<S> {
    /// `sites` has the chance that they are heterozygous, and their least likelihood. `scatter` has
    /// the variances of the level and of the share.
    #[inline(always)]
    fn new(simd: S, batch: &Batch, sites: [f32x16<S>; 2], scatter: [f32x16<S>; 2]) -> Self {
        let ([heterozygous, floor], [level, share]) = (sites, scatter);
        let (one, doubt) = (f32x16::splat(simd, 1.0), load(simd, &batch.doubt));
        let variances = [
            load(simd, &batch.variance) + level,
            share.mul_add(share.mul_add(12.0, load(simd, &batch.slope)), doubt),
        ];
        let alleles = log2(simd, heterozygous * heterozygous * doubt / variances[1]) * 0.5;
        Self {
            level: load(simd, &batch.level),
            imbalance: load(simd, &batch.imbalance),
            peak: alleles - log2(simd, variances[0] * TAU) * 0.5,
            steepness: [one * (0.5 * LOG2_E) / variances[0], one * (0.5 * LOG2_E) / variances[1]],
            limit: (alleles - log2(simd, floor + 1e-30)).max(0.0),
        }
    }

    #[inline(always)]
    fn at(&self, simd: S, level: f32x16<S>, imbalance: f32x16<S>) -> f32x16<S> {
        let (a, b) = (self.level - level, self.imbalance - imbalance);
        let alleles = (b * b * self.steepness[1]).min(self.limit);
        exp2(simd, self.peak - (a * self.steepness[0]).mul_add(a, alleles))
    }
}

/// The level and the imbalance that some copies show, given their total and major less minor.
#[inline(always)]
fn shown<S: Simd>(simd: S, params: &Params, normal: f32, copies: [f32x16<S>; 2]) -> [f32x16<S>; 2] {
    let purity = params.purity;
    let all = copies[0].mul_add(purity, normal * (1.0 - purity)).max(BACKGROUND * normal);
    let level = log2(simd, all * normal.recip()).mul_add(params.gamma, params.offset);
    // Folding adds to small deviations alone. The cubes follow the mean of a folded Gaussian.
    let d = copies[1] * (0.5 * purity * params.compression) / all;
    let cubes = (d * d).mul_add(d, params.balance.powi(3).max(1e-12));
    let squared = exp2(simd, log2(simd, cubes) * (2.0 / 3.0));
    [level, -squared.mul_add(-4.0, 1.0).max(0.0).sqrt() + 1.0]
}

impl Likelihood {
    pub fn new(lattice: Lattice) -> Self {
        let (levels, imbalances, sums, copies) = Default::default();
        Self { lattice, points: Points::default(), levels, imbalances, sums, copies }
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, simd: S, params: &Params, steps: usize) {
        self.lattice.lay_out(params, steps, &mut self.points);
        let Points { totals, excesses, priors, .. } = &self.points;
        self.levels.resize(totals.len(), 0.0);
        self.imbalances.resize(totals.len(), 0.0);
        self.sums.resize(priors.len() + 1, Row::default());
        for first in (0..totals.len()).step_by(LANES) {
            let lanes = first..first + LANES;
            let total_copies = f32x16::from_slice(simd, &totals[lanes.clone()]);
            let copies = [total_copies, f32x16::from_slice(simd, &excesses[lanes.clone()])];
            let [level, imbalance] = shown(simd, params, total(self.lattice.germline), copies);
            level.store_slice(&mut self.levels[lanes.clone()]);
            imbalance.store_slice(&mut self.imbalances[lanes]);
        }
    }

    /// The likelihood of each stretch, under the parameters that were last `set`.
    #[inline(always)]
    pub fn of<S: Simd>(&mut self, simd: S, params: &Params, batch: &Batch) -> f32x16<S> {
        let (points, normal) = (&self.points, total(self.lattice.germline));
        let (one, brevity) = (f32x16::splat(simd, 1.0), load(simd, &batch.brevity));
        // Under a tumour, a run of homozygosity may have any copies. Otherwise it is a point.
        let [long, short] =
            if params.kind == Kind::NoTumour { [0.0; 2] } else { homozygosity(params) };
        let homozygous = brevity.mul_add(short - long, long);
        let floor = homozygous.mul_add(load(simd, &batch.homozygous), load(simd, &batch.floor));
        let sites = [one - homozygous, floor];
        let level = load(simd, &batch.scatter) * params.level_scatter.powi(2);
        let share = one * params.share_scatter.powi(2);
        // The change of the ratio over the sd of a loose point, as a share of the stretch's ratio.
        let rise = (load(simd, &batch.level) - params.offset) * params.gamma.recip();
        let step = exp2(simd, (-rise).min(2.0)) * (points.looseness * params.purity / normal);
        let loose_level = (step * step).mul_add((params.gamma / LN_2).powi(2), level);
        let loose_share = (step * step).mul_add(0.15 * params.compression.powi(2), share);
        let bells = [
            (Bell::new(simd, batch, sites, [level, share]), 0..points.first_loose),
            (
                Bell::new(simd, batch, sites, [loose_level, loose_share]),
                points.first_loose..points.priors.len(),
            ),
        ];
        let (mut sum, mut weighted) = (one * 0.0, one * 0.0);
        let by_length = [one - brevity, brevity];
        for (bell, range) in &bells {
            let shown = self.levels[range.clone()].iter().zip(&self.imbalances[range.clone()]);
            let each = points.priors[range.clone()].iter().zip(&mut self.sums[range.clone()]);
            let totals = &points.totals[range.clone()];
            for (((&level, &imbalance), &total), ([long, short], sums)) in
                shown.zip(totals).zip(each)
            {
                let prior = by_length[0].mul_add(*long, by_length[1] * *short);
                let (level, imbalance) =
                    (f32x16::splat(simd, level), f32x16::splat(simd, imbalance));
                let term = bell.at(simd, level, imbalance) * prior;
                (sum, weighted) = (sum + term, term.mul_add(total, weighted));
                sum.store_array(sums);
            }
        }
        weighted.store_array(&mut self.copies);
        sum += load(simd, &batch.stray);
        sum.store_array(&mut self.sums[points.priors.len()]);
        sum
    }

    /// For the last batch: the sum over the points of the likelihood times their copies less those
    /// that the level gives.
    #[inline(always)]
    pub fn moved<S: Simd>(&self, simd: S, params: &Params, batch: &Batch) -> f32x16<S> {
        let rise = (load(simd, &batch.level) - params.offset) * params.gamma.recip();
        let shown = (exp2(simd, rise.min(20.0)) + (params.purity - 1.0)) * (2.0 / params.purity);
        load(simd, &self.copies) - shown * load(simd, &self.sums[self.points.priors.len() - 1])
    }
}
