//! Correlation of copy number with a trait: over posterior draws, and against permutations.

use rand::seq::SliceRandom;

use crate::mcmc::Rng;

/// Permuting stops once this many statistics reach the observed one (Besag and Clifford 1991).
const ENOUGH: u32 = 50;
/// Each shuffle is read from up to this many starting points, since shuffling is the slow part.
const TURNS: usize = 16;
const LANES: usize = 8;

/// One test. Both sides are rows with a number per sample, and NaN where it is missing.
pub struct Pair<'a> {
    /// The posterior mean, then one row per draw.
    copies: &'a [f32],
    n_samples: usize,
    /// The samples that have both sides.
    complete: Vec<usize>,
    /// The standardised trait: a number, or one indicator per group.
    traits: Vec<Vec<f32>>,
}

/// The correlation with the row of the trait that the posterior mean follows most closely.
#[derive(Debug, Clone, Copy)]
pub struct Correlation {
    pub n_samples: usize,
    pub row: usize,
    /// The mean and the variance of Fisher's z over the draws.
    pub z: f64,
    pub z_variance: f64,
}

impl<'a> Pair<'a> {
    pub fn new(copies: &'a [f32], traits: &[f32], n_samples: usize) -> Self {
        let complete: Vec<_> =
            (0..n_samples).filter(|&i| copies[i].is_finite() && traits[i].is_finite()).collect();
        let traits = traits.chunks(n_samples).map(|row| standardised(row, &complete)).collect();
        Self { copies, n_samples, complete, traits }
    }

    fn rows(&self) -> impl Iterator<Item = Vec<f32>> {
        self.copies.chunks(self.n_samples).map(|row| standardised(row, &self.complete))
    }

    fn mean(&self) -> Vec<f32> {
        standardised(self.copies, &self.complete)
    }

    pub fn correlation(&self) -> Correlation {
        let mean = self.mean();
        let strength = |row: usize| dot(&mean, &self.traits[row]).abs();
        let row = (0..self.traits.len()).max_by(|&a, &b| strength(a).total_cmp(&strength(b)));
        let row = row.unwrap_or(0);
        let fisher = |draw: Vec<f32>| {
            f64::from(dot(&draw, &self.traits[row]).clamp(-0.9999, 0.9999)).atanh()
        };
        let zs: Vec<_> = self.rows().skip(1).map(fisher).collect();
        let z = zs.iter().sum::<f64>() / zs.len() as f64;
        let squares: f64 = zs.iter().map(|each| (each - z).powi(2)).sum();
        let z_variance = squares / (zs.len() - 1) as f64;
        Correlation { n_samples: self.complete.len(), row, z, z_variance }
    }

    /// The p-value of the summed squared correlations, from at most `most` permutations, and
    /// whether more of them could lower it.
    pub fn p_value(&self, most: u64, rng: &mut Rng) -> (f64, bool) {
        let (mut values, n) = (self.mean(), self.complete.len());
        let statistic = |x: &[f32]| self.traits.iter().map(|row| dot(x, row).powi(2)).sum::<f32>();
        // A permutation that ties with the data must count, however its sum was rounded.
        let observed = statistic(&values) * (1.0 - 1e-4) - 1e-10;
        if observed <= 0.0 {
            return (1.0, false);
        }
        let (mut tried, mut reached, turns) = (0, 0, TURNS.min(n));
        while tried < most {
            values.truncate(n);
            values.shuffle(rng);
            values.extend_from_within(..);
            for turn in 0..turns {
                tried += 1;
                reached += u32::from(statistic(&values[turn * n / turns..][..n]) >= observed);
                if reached == ENOUGH {
                    return (f64::from(reached) / tried as f64, false);
                }
            }
        }
        (f64::from(reached + 1) / (tried + 1) as f64, true)
    }
}

/// The chosen values, centred and scaled to length 1; zeros if they are all the same.
fn standardised(row: &[f32], chosen: &[usize]) -> Vec<f32> {
    let mut values: Vec<_> = chosen.iter().map(|&i| row[i] - row[chosen[0]]).collect();
    let mean = values.iter().sum::<f32>() / values.len() as f32;
    values.iter_mut().for_each(|value| *value -= mean);
    let length = dot(&values, &values).sqrt();
    let scale = if length > 0.0 { length.recip() } else { 0.0 };
    values.iter_mut().for_each(|value| *value *= scale);
    values
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        (0..LANES).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}
