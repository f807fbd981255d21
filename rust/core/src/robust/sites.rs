//! Where births put a new level: a histogram of the levels that the data visit.

use super::data::{Data, VALUE_RANGE};
use super::params::State;
use crate::mcmc::{Rng, uniform};

/// A site further than this many sds from every level is unexplained.
const EXPLAINED: f64 = 3.0;

/// A piecewise constant density over levels.
#[derive(Debug, Clone)]
pub struct Sites {
    width: f64,
    /// The left edge of each bin that has weight, in order.
    edges: Vec<f64>,
    /// The total weight before each bin, then of all.
    before: Vec<f64>,
}

impl Sites {
    /// From the running medians. Counts are flattened, so that a level of three probes is proposed
    /// nearly as often as one of thousands.
    pub fn new(data: &Data) -> Self {
        let width = (0.5 * data.noise).max(0.02);
        let mut counts = vec![0_u32; ((VALUE_RANGE.1 - VALUE_RANGE.0) / width) as usize + 2];
        let per_level = width.recip();
        data.running_medians()
            .for_each(|level| counts[((level - VALUE_RANGE.0) * per_level + 0.5) as usize] += 1);
        let bins = counts.iter().enumerate().filter(|(_, count)| **count > 0);
        Self::of(
            width,
            bins.map(|(bin, &count)| {
                (VALUE_RANGE.0 + (bin as f64 - 0.5) * width, f64::from(count).powf(0.25))
            }),
        )
    }

    fn of(width: f64, bins: impl Iterator<Item = (f64, f64)>) -> Self {
        let mut sites = Self { width, edges: Vec::new(), before: vec![0.0] };
        for (edge, weight) in bins {
            sites.before.push(sites.total() + weight);
            sites.edges.push(edge);
        }
        sites
    }

    /// The sites that no state accounts for, where runs of probes can only be outliers.
    pub fn unexplained(&self, states: &[State], sigma: f64) -> Self {
        let is_far = |edge: f64| {
            states.iter().all(|state| {
                (edge + 0.5 * self.width - state.level).abs() > EXPLAINED * sigma * state.scale()
            })
        };
        let bins = self.edges.iter().zip(self.before.windows(2)).filter(|(edge, _)| is_far(**edge));
        Self::of(self.width, bins.map(|(&edge, sums)| (edge, sums[1] - sums[0])))
    }

    pub fn is_empty(&self) -> bool {
        self.edges.is_empty()
    }

    /// The largest distance of a site from the centre.
    pub fn furthest(&self) -> f64 {
        self.edges.iter().fold(0.0, |furthest, edge| edge.abs().max(furthest))
    }

    pub fn draw(&self, rng: &mut Rng) -> Option<f64> {
        let point = uniform(rng) * self.total();
        let bin = self.before[1..].partition_point(|&sum| sum <= point);
        Some(self.edges.get(bin)? + self.width * uniform(rng))
    }

    pub fn density(&self, level: f64) -> f64 {
        match self.edges.partition_point(|&edge| edge <= level).checked_sub(1) {
            Some(bin) if level < self.edges[bin] + self.width => {
                (self.before[bin + 1] - self.before[bin]) / (self.total() * self.width)
            }
            _ => 0.0,
        }
    }

    fn total(&self) -> f64 {
        self.before[self.edges.len()]
    }
}
