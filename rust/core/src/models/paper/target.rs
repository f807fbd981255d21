//! The posterior: probes in the forms that the moves need, with the prior.

use std::ops::Range;

use super::filter::Hmm;
use super::lanes::Lanes;
use super::params::Params;
use super::prior::Prior;
use crate::data::draws::Run;
use crate::data::observations::Observations;
use crate::simd::Isa;

/// Sums over the observed probes of a stretch or a state.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sums {
    pub count: f64,
    pub weight: f64,
    /// Σ wy and Σ wy².
    pub first: f64,
    pub second: f64,
}

impl Sums {
    fn plus(self, sign: f64, other: Self) -> Self {
        Self {
            count: self.count + sign * other.count,
            weight: self.weight + sign * other.weight,
            first: self.first + sign * other.first,
            second: self.second + sign * other.second,
        }
    }

    /// Σ w (y − `mean`)².
    pub fn squares(&self, mean: f64) -> f64 {
        (self.second - mean * (2.0 * self.first - mean * self.weight)).max(0.0)
    }
}

pub struct Target {
    pub prior: Prior,
    pub isa: Isa,
    lanes: Lanes<f32>,
    /// 1 − x for the step out of each probe, in genome order; 0 where a chromosome ends.
    pub nearness: Vec<f32>,
    /// Its mean, kept away from 0. Changes of β matter in units of 1 / this.
    pub usual_nearness: f64,
    /// The sums over the probes before each one, then over all.
    cumulative: Vec<Sums>,
}

impl Target {
    /// The gaps of `data` are scaled distances, in [0, 1].
    pub fn new(data: &Observations, prior: Prior, isa: Isa) -> Self {
        let mut nearness = vec![0.0; data.len()];
        for t in data.chromosomes().flat_map(|probes| probes.skip(1)) {
            nearness[t - 1] = (1.0 - data.gaps[t]) as f32;
        }
        let mean = nearness.iter().map(|&near| f64::from(near)).sum::<f64>() / data.len() as f64;
        let mut cumulative = vec![Sums::default(); data.len() + 1];
        for t in 0..data.len() {
            let (w, y) = (data.weight(t), data.values[t]);
            let own = Sums { count: 1.0, weight: w, first: w * y, second: w * y * y };
            cumulative[t + 1] =
                if data.is_observed(t) { cumulative[t].plus(1.0, own) } else { cumulative[t] };
        }
        let lanes = Lanes::new(data);
        Self { prior, isa, lanes, nearness, usual_nearness: mean.max(0.3), cumulative }
    }

    pub fn hmm<'a>(&'a self, params: &'a Params) -> Hmm<'a, f32> {
        Hmm { isa: self.isa, lanes: &self.lanes, params, initial: None }
    }

    pub fn n_probes(&self) -> usize {
        self.nearness.len()
    }

    pub fn sums(&self, probes: Range<usize>) -> Sums {
        self.cumulative[probes.end].plus(-1.0, self.cumulative[probes.start])
    }

    pub fn sums_by_state(&self, path: &[Run], k: usize) -> Vec<Sums> {
        let mut sums = vec![Sums::default(); k];
        for (probes, state) in stretches(path) {
            sums[state] = sums[state].plus(1.0, self.sums(probes));
        }
        sums
    }
}

/// The probes and the state of each run.
pub fn stretches(path: &[Run]) -> impl Iterator<Item = (Range<usize>, usize)> {
    let starts = [0].into_iter().chain(path.iter().map(|run| run.end as usize));
    starts.zip(path).map(|(start, run)| (start..run.end as usize, run.state as usize))
}
