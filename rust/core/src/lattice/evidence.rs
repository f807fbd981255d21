//! What a stretch of probes shows: a level and an imbalance, each with a Gaussian likelihood.

use std::f32::consts::LN_2;
use std::f64::consts::FRAC_PI_2;
use std::ops::Range;

use crate::alleles::sites::Sites;
use crate::alleles::sums::Sums;
use crate::data::draws::Paths;
use crate::simd::Isa;

/// The values of the lesser share at which the sites are summed.
const SHARES: usize = 31;
/// The Gaussian meets the sites' likelihood where that has fallen by this many bits.
const FALL: f32 = 3.0;
/// Germline variants, focal events and artefacts are mostly shorter than this many bases, or in a
/// small genome than this share of its longest chromosome.
const SHORT: (f64, f64) = (3e6, 0.04);
/// The consensus of the paths rests on about this many draws.
const DRAWS: usize = 48;

/// The *imbalance* of a lesser share ½ − d. It is 2d² near balance, where the sites cannot tell the
/// sign of d, and 1 at LOH. On this scale their likelihood is close to Gaussian throughout.
pub fn imbalance(d: f32) -> f32 {
    1.0 - (1.0 - 4.0 * d * d).max(0.0).sqrt()
}

/// The d of an imbalance.
pub fn deviation(imbalance: f32) -> f32 {
    let u = imbalance.clamp(0.0, 1.0);
    0.5 * (u * (2.0 - u)).sqrt()
}

/// The sites' likelihood, as a Gaussian in the imbalance that peaks at 1, above a floor.
#[derive(Debug, Clone, Copy)]
pub struct Alleles {
    pub imbalance: f32,
    pub variance: f32,
    /// The least likelihood: a few sites may all be strays.
    pub floor: f32,
    /// That of one allele alone.
    pub homozygous: f32,
}

impl Alleles {
    pub const NONE: Self = Self { imbalance: 0.1, variance: 1e4, floor: 0.0, homozygous: 0.0 };

    /// From log₂ of the likelihood at each of the `grid`, less the greatest.
    fn new(scores: &[f32], grid: &[f32; SHARES]) -> Self {
        let best = scores.iter().position(|&score| score >= 0.0).unwrap_or(0);
        let fallen = |&i: &usize| scores[i] < -FALL;
        let low = (0..best).rfind(fallen).unwrap_or(0).min(SHARES - 3);
        let high = (best..SHARES).find(fallen).unwrap_or(SHARES - 1).max(2);
        let at_edge = low >= best || best >= high;
        let middle = if at_edge { (low + high) / 2 } else { best };
        let slope = |a: usize, b: usize| LN_2 * (scores[b] - scores[a]) / (grid[b] - grid[a]);
        let bend = 2.0 * (slope(low, middle) - slope(middle, high)) / (grid[high] - grid[low]);
        // A likelihood that falls straight from an edge is the flank of a peak two sds beyond it.
        let steepest = slope(low, middle).abs().max(slope(middle, high).abs());
        let flank = if at_edge { (0.4 * slope(low, high)).powi(2) } else { 0.0 };
        let variance = bend.max(flank).max(steepest).max(1.0).recip();
        let centre = 0.5 * (grid[low] + grid[high]) + slope(low, high) * variance;
        let relative = |score: f32| {
            let rise = (centre - grid[best]).powi(2) / (2.0 * variance);
            (LN_2 * score - rise).max(-50.0).exp()
        };
        let least = scores.iter().fold(0.0_f32, |least, &score| least.min(score));
        Self {
            imbalance: centre,
            variance,
            floor: relative(least),
            homozygous: relative(scores[SHARES - 1]),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Stretch {
    pub level: f32,
    pub variance: f32,
    pub alleles: Alleles,
    pub bases: f32,
    /// From 0 for a long stretch to 1 for a short one.
    pub brevity: f32,
}

/// The draws, with all else that is needed to say what a stretch shows.
pub struct Evidence<'a> {
    /// Their states are not used.
    pub paths: Paths<'a>,
    /// The level that each run's probes give, and its standard error.
    pub means: &'a [f32],
    pub errors: &'a [f32],
    /// The first probe of each chromosome, then the number of probes.
    pub offsets: &'a [u32],
    pub autosomal: &'a [bool],
    /// The running total of the probes' bases.
    pub bases_before: &'a [f64],
    pub sums: Option<AlleleSums>,
}

pub struct AlleleSums {
    sums: Sums<{ SHARES + 1 }>,
    grid: [f32; SHARES],
}

impl AlleleSums {
    pub fn new(isa: Isa, sites: &Sites, offsets: &[u32]) -> Self {
        let angles: [f64; SHARES] =
            std::array::from_fn(|i| FRAC_PI_2 * i as f64 / (SHARES - 1) as f64);
        let shares = angles.map(|angle| 0.5 - 0.5 * angle.sin());
        let grid = angles.map(|angle| (1.0 - angle.cos()) as f32);
        Self { sums: Sums::new(isa, sites, offsets, &shares), grid }
    }

    #[inline(always)]
    fn of(&self, probes: Range<usize>) -> Alleles {
        self.sums.scores(probes).map_or(Alleles::NONE, |mut scores| {
            let best = scores[..SHARES].iter().fold(f32::MIN, |best, &score| best.max(score));
            scores.iter_mut().for_each(|score| *score -= best);
            Alleles::new(&scores[..SHARES], &self.grid)
        })
    }
}

impl Evidence<'_> {
    /// The bases under which a stretch is more short than long.
    pub fn short(&self) -> f32 {
        let before = |probe: u32| self.bases_before[probe as usize];
        let spans = self.offsets.windows(2).map(|ends| before(ends[1]) - before(ends[0]));
        SHORT.0.min(SHORT.1 * spans.fold(0.0, f64::max)) as f32
    }

    #[inline(always)]
    pub fn stretch(&self, probes: Range<usize>, level: f32, variance: f32, short: f32) -> Stretch {
        let bases = (self.bases_before[probes.end] - self.bases_before[probes.start]) as f32;
        let alleles = self.sums.as_ref().map_or(Alleles::NONE, |sums| sums.of(probes));
        let brevity = (1.0 + (bases / short).powi(2)).recip();
        Stretch { level, variance, alleles, bases, brevity }
    }

    /// The autosomes, or else all chromosomes, in the stretches on which the draws agree.
    pub fn consensus(&self) -> Vec<Stretch> {
        let draws = (0..self.paths.n_draws()).step_by(self.paths.n_draws().div_ceil(DRAWS));
        let borders = self.borders(draws.clone());
        // For each stretch, sums over probes and draws of 1, the level, and its square and variance.
        let mut sums = vec![[0.0_f64; 3]; borders.len() - 1];
        for draw in draws {
            let (first, mut at) = (self.paths.offsets[draw] as usize, 0);
            for (run, (probes, _)) in (first..).zip(self.paths.runs(draw)) {
                let [mean, error] = [self.means[run], self.errors[run]].map(f64::from);
                while at < sums.len() && borders[at] < probes.end {
                    let shared = probes.end.min(borders[at + 1]) - probes.start.max(borders[at]);
                    let terms = [1.0, mean, mean * mean + error * error];
                    (0..3).for_each(|i| sums[at][i] += shared as f64 * terms[i]);
                    if borders[at + 1] > probes.end {
                        break;
                    }
                    at += 1;
                }
            }
        }
        let (short, any) = (self.short(), self.autosomal.contains(&true));
        let counts = |first: usize| {
            !any || self.autosomal[self.offsets.partition_point(|&t| t as usize <= first) - 1]
        };
        let stretches = borders.windows(2).zip(sums).filter(|(ends, _)| counts(ends[0]));
        stretches
            .map(|(ends, [count, sum, squares])| {
                let variance = (squares / count - (sum / count).powi(2)).max(1e-8);
                self.stretch(ends[0]..ends[1], (sum / count) as f32, variance as f32, short)
            })
            .collect()
    }

    /// A border lies wherever the expected number of breakpoints since the last passes a half.
    fn borders(&self, draws: impl ExactSizeIterator<Item = usize>) -> Vec<usize> {
        let (n_draws, mut counts) = (draws.len() as i32, vec![0; self.paths.n_probes() + 1]);
        draws.flat_map(|draw| self.paths.path(draw).0).for_each(|&end| counts[end as usize] += 1);
        let mut borders = vec![0];
        for ends in self.offsets.windows(2) {
            let mut owed = 0;
            for probe in ends[0] as usize + 1..ends[1] as usize {
                owed += counts[probe];
                if 2 * owed > n_draws {
                    borders.push(probe);
                    owed -= n_draws;
                }
            }
            borders.push(ends[1] as usize);
        }
        borders
    }
}
