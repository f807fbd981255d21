//! The probes as the default model reads them: running sums, and classes of distance.

use std::f32::consts::FRAC_2_PI;
use std::f64::consts::TAU;
use std::ops::Range;

use super::noise::Loci;
use super::shares::{self, Scores, Table};
use crate::data::observations::Observations;
use crate::data::scale::median;
use crate::simd::Isa;

/// The class of a chromosome's first probe.
pub const START: u8 = 0;
/// The class of the further probes of a locus, where the state cannot change.
pub const TIED: u8 = 1;
/// Distances relative to the median gap are limited to this range.
const DISTANCE_RANGE: (f64, f64) = (1.0 / 64.0, 1e9);
/// Robust estimates of scale look at about this many probes, evenly spread.
pub const SAMPLE: usize = 20_000;

/// Running sums up to a probe, so that any stretch costs O(1).
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(32))]
pub struct Probe {
    /// Σv over the earlier probes.
    pub weight: f64,
    /// Σvy over the earlier probes.
    pub sum: f64,
    /// Σd over the earlier probes.
    pub distance: f64,
    /// The Cauchy density of an outlier, over the factor √(v/2π) of the Gaussian one; 0 if the value is missing.
    pub outlier: f32,
    pub class: u8,
}

#[derive(Debug, Clone)]
pub struct Data {
    /// The probes, then two without a value that close the last chromosome.
    pub probes: Vec<Probe>,
    /// The first probe of each chromosome, then the number of probes.
    pub offsets: Vec<u32>,
    pub centre: f64,
    /// s₀, a robust estimate of the noise at weight 1.
    pub noise: f64,
    /// φ at the median gap.
    pub correlation: f64,
    /// The unit of distance: the median gap.
    pub unit: f64,
    /// The mean distance in each class of a quarter octave; 0 for [`START`] and [`TIED`].
    pub distances: Vec<f64>,
    pub n_observed: f64,
    /// Σvy².
    pub squares: f64,
    /// Σ ln √(v/2π).
    pub log_constant: f64,
    pub alleles: Option<Table>,
}

impl Data {
    pub fn new(input: &Observations, loci: &Loci, isa: Isa) -> Self {
        let mut probes = vec![Probe::default(); input.len() + 2];
        let (unit, distances) = classify(input, &loci.tied, &mut probes);
        let (mut running, mut locus) = (Probe::default(), 0);
        let (mut squares, mut log_weight) = (0.0, LogProduct::default());
        for (t, probe) in probes.iter_mut().enumerate() {
            *probe = Probe { class: probe.class, ..running };
            running.distance += distances[usize::from(probe.class)];
            if loci.probes.get(locus) == Some(&(t as u32)) {
                let (y, v, scale) =
                    (loci.values[locus], loci.weights[locus], loci.outlier_scales[locus]);
                probe.outlier = scale * (FRAC_2_PI / v).sqrt() / (scale * scale + y * y);
                let (y, v) = (f64::from(y), f64::from(v));
                locus += 1;
                running.weight += v;
                running.sum += v * y;
                squares += v * y * y;
                log_weight.multiply(v);
            }
        }
        let n_observed = loci.len() as f64;
        Self {
            probes,
            offsets: input.offsets.to_vec(),
            centre: loci.centre,
            noise: loci.noise,
            correlation: loci.correlation,
            unit,
            distances,
            n_observed,
            squares,
            log_constant: 0.5 * (log_weight.ln() - n_observed * TAU.ln()),
            alleles: input.sites.map(|sites| shares::table(isa, &sites, input.offsets)),
        }
    }

    pub fn n_probes(&self) -> usize {
        self.probes.len() - 2
    }

    pub fn n_chromosomes(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn chromosomes(&self) -> impl DoubleEndedIterator<Item = Range<usize>> + '_ {
        self.offsets.windows(2).map(|pair| pair[0] as usize..pair[1] as usize)
    }

    pub fn total_weight(&self) -> f64 {
        self.probes[self.n_probes()].weight
    }

    pub fn total_distance(&self) -> f64 {
        self.probes[self.n_probes()].distance
    }

    /// Brings some probes into the cache. A loop that does nothing else fetches many at once.
    pub fn fetch(&self, probes: &[u32]) {
        let classes = probes
            .iter()
            .map(|&t| self.probes[t as usize].class ^ self.probes[t as usize + 1].class);
        std::hint::black_box(classes.fold(0, |all, class| all ^ class));
    }

    /// Σv and Σvy of some probes.
    #[inline(always)]
    pub fn sums(&self, probes: Range<usize>) -> (f64, f64) {
        let (first, end) = (&self.probes[probes.start], &self.probes[probes.end]);
        (end.weight - first.weight, end.sum - first.sum)
    }

    /// What the sites of some probes of one chromosome say of b, if there are any.
    #[inline(always)]
    pub fn scores(&self, probes: Range<usize>) -> Option<Scores> {
        self.alleles.as_ref()?.scores(probes)
    }

    /// The distance from the first of some probes to the last.
    #[inline(always)]
    pub fn span(&self, probes: Range<usize>) -> f64 {
        self.probes[probes.end].distance - self.probes[probes.start + 1].distance
    }
}

/// A long product, with one logarithm for many factors.
pub struct LogProduct {
    product: f64,
    log: f64,
}

impl Default for LogProduct {
    fn default() -> Self {
        Self { product: 1.0, log: 0.0 }
    }
}

impl LogProduct {
    #[inline]
    pub fn multiply(&mut self, factor: f64) {
        self.product *= factor;
        if !(1e-150..1e150).contains(&self.product) {
            self.log += std::mem::replace(&mut self.product, 1.0).ln();
        }
    }

    pub fn ln(&self) -> f64 {
        self.log + self.product.ln()
    }
}

/// The median of the positive gaps within chromosomes, or 1 if there are none.
pub fn median_gap(input: &Observations) -> f64 {
    let inner = input.chromosomes().flat_map(|probes| probes.start + 1..probes.end);
    let sampled = inner.step_by(input.len() / SAMPLE + 1).map(|t| input.gaps[t]);
    let unit = median(&mut sampled.filter(|&gap| gap > 0.0).collect::<Vec<_>>());
    if unit.is_nan() { 1.0 } else { unit }
}

/// Sets each probe's class. Returns the median gap, and each class's distance.
fn classify(input: &Observations, tied: &[u32], probes: &mut [Probe]) -> (f64, Vec<f64>) {
    let unit = median_gap(input);
    tied.iter().for_each(|&t| probes[t as usize].class = TIED);
    // A float's exponent and first two fraction bits count quarter octaves, near enough.
    let quarter = |distance: f64| (distance.to_bits() >> 50) as usize;
    let (mut class_of, mut totals) = ([START; 256], vec![(0.0, 1.0); 2]);
    let per_gap = unit.recip();
    for t in input.chromosomes().flat_map(|probes| probes.start + 1..probes.end) {
        if probes[t].class == TIED {
            continue;
        }
        let distance = (input.gaps[t] * per_gap).clamp(DISTANCE_RANGE.0, DISTANCE_RANGE.1);
        // The factor puts the median gap in the middle of a class.
        let class = &mut class_of[quarter(1.1 * distance) - quarter(DISTANCE_RANGE.0)];
        if *class == START {
            *class = totals.len() as u8;
            totals.push((0.0, 0.0));
        }
        let (sum, count) = &mut totals[usize::from(*class)];
        (*sum, *count) = (*sum + distance, *count + 1.0);
        probes[t].class = *class;
    }
    (unit, totals.iter().map(|(sum, count)| sum / count).collect())
}
