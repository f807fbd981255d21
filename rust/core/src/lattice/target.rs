//! The posterior density of the parameters, given the stretches on which the draws agree.

use std::f32::consts::LN_2;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::evidence::Stretch;
use super::likelihood::{Batch, Likelihood};
use super::params::{Centre, Coordinates, Kind, Known, Params};
use super::points::Lattice;
use crate::simd::{Isa, LANES, Row, load, log2};

/// Only this many stretches count, the longest, so that the search takes the same time on any input.
const MOST: usize = 96;
/// Stretches of one state share their errors, by about this much, so many count for less than each.
const CORRELATION: f32 = 0.05;
/// Two points stand for the subclones of any size.
const STEPS: usize = 2;

pub struct Target {
    pub known: Known,
    pub centre: Centre,
    /// For each batch, the power to which each stretch's likelihood is raised.
    pub weights: Vec<Row>,
    /// For each batch, ln of the likelihood of each stretch at the last parameters.
    pub terms: Vec<Row>,
    /// For each batch, the chance at those that each stretch is at the unaltered point.
    pub plain: Vec<Row>,
    /// ln of the chance, given those and the data, that no stretch is altered.
    unaltered: f32,
    /// The mean of the copies at the stretches' points less those that their levels give. In a faint
    /// tumour, a little scatter would amount to whole copies.
    moved: f32,
    /// For each batch, the share of the bases that each stretch has.
    sizes: Vec<Row>,
    batches: Vec<Batch>,
    likelihood: Likelihood,
    isa: Isa,
}

impl Target {
    pub fn new(isa: Isa, mut stretches: Vec<Stretch>, known: Known) -> Self {
        let centre = Centre::new(&stretches);
        stretches.sort_by(|a, b| b.bases.total_cmp(&a.bases));
        stretches.truncate(MOST);
        let mut weights = vec![Row::default(); stretches.len().div_ceil(LANES)];
        let (mut sizes, bases) = (weights.clone(), stretches.iter().map(|s| s.bases).sum::<f32>());
        sizes.as_flattened_mut().iter_mut().zip(&stretches).for_each(|(x, s)| *x = s.bases / bases);
        for (weight, stretch) in weights.as_flattened_mut().iter_mut().zip(&stretches) {
            let alike: f32 =
                stretches.iter().map(|s| (1.0 - s.brevity) * likeness(stretch, s)).sum();
            let own = 1.0 - stretch.brevity;
            *weight = own / (1.0 + CORRELATION * (alike - own));
        }
        let batch = |stretches| Batch::new(stretches, centre.middle);
        Self {
            batches: stretches.chunks(LANES).map(batch).collect(),
            likelihood: Likelihood::new(Lattice::new([1, 1], known.has_alleles)),
            terms: weights.clone(),
            plain: weights.clone(),
            unaltered: 0.0,
            moved: 0.0,
            sizes,
            known,
            centre,
            weights,
            isa,
        }
    }

    pub fn params(&self, kind: Kind, z: &Coordinates) -> Params {
        self.known.params(kind, z, self.centre)
    }

    /// ln of the likelihood times the prior of the coordinates, up to a constant.
    pub fn log_density(&mut self, kind: Kind, z: &Coordinates) -> f32 {
        let proper = z.iter().enumerate().filter(|(i, _)| !self.known.is_flat(*i));
        let prior = -0.5 * proper.map(|(_, z)| z * z).sum::<f32>();
        prior + self.log_likelihood(&self.params(kind, z))
    }

    pub fn log_likelihood(&mut self, params: &Params) -> f32 {
        dispatch!(self.isa, simd => self.sum(simd, params))
    }

    /// The purity and the ploidy of the last parameters; 0 and 2 without a tumour.
    pub fn place(&self, params: &Params) -> [f64; 2] {
        match params.kind {
            Kind::NoTumour => [0.0, 2.0],
            _ => [params.purity, (params.ploidy(self.centre) + self.moved).max(0.0)].map(f64::from),
        }
    }

    /// ln of the chance, at the last parameters, that any stretch is altered. A tumour without a
    /// change of copies cannot be told from none, so it counts as none.
    pub fn log_altered(&self) -> f32 {
        (-self.unaltered.exp_m1()).max(1e-6).ln()
    }

    #[inline(always)]
    fn sum<S: Simd>(&mut self, simd: S, params: &Params) -> f32 {
        self.likelihood.set(simd, params, STEPS);
        let mut sums = [load(simd, &Row::default()); 3];
        for (i, (batch, weights)) in self.batches.iter().zip(&self.weights).enumerate() {
            let (all, weights) = (self.likelihood.of(simd, params, batch), load(simd, weights));
            let logs = log2(simd, all) * LN_2;
            logs.store_array(&mut self.terms[i]);
            let running = &self.likelihood.sums;
            (load(simd, &running[0]) / all).store_array(&mut self.plain[i]);
            let altered = load(simd, &running[running.len() - 2]) - load(simd, &running[0]);
            let unaltered = log2(simd, ((all - altered) / all).max(1e-30)) * LN_2;
            let moved = self.likelihood.moved(simd, params, batch) / all;
            sums = [
                logs.mul_add(weights, sums[0]),
                unaltered.mul_add(weights, sums[1]),
                moved.mul_add(load(simd, &self.sizes[i]), sums[2]),
            ];
        }
        (self.unaltered, self.moved) = (sums[1].reduce_sum(), sums[2].reduce_sum());
        sums[0].reduce_sum()
    }
}

/// How far two stretches may be of one state, from 0 to 1.
fn likeness(a: &Stretch, b: &Stretch) -> f32 {
    let level = (a.level - b.level).powi(2) / (a.variance + b.variance + 0.05_f32.powi(2));
    let (a, b) = (a.alleles, b.alleles);
    let scatter = 0.002 * (a.imbalance + b.imbalance).max(0.0);
    let alleles = (a.imbalance - b.imbalance).powi(2) / (a.variance + b.variance + scatter);
    (1.0 - (level + alleles) / 12.0).max(0.0).powi(2)
}
