//! The likelihood at given parameters, from the sampler's own filter.

use super::blocks::Block;
use super::data::Data;
use super::filter::{Filter, Kernel};
use super::params::{Correlation, MAX_STATES, Params, State};
use super::sums::Prefix;
use crate::data::observations::Observations;
use crate::error::{Result, ensure};
use fearless_simd::Level;

/// Parameters on the scale of the data, with distances in the unit of its gaps.
#[derive(Debug, Clone)]
pub struct Given {
    pub levels: Vec<f64>,
    pub sds: Vec<f64>,
    pub shares: Vec<f64>,
    pub rate: f64,
    pub correlation: f64,
    /// The distance at which the correlation has halved.
    pub reach: f64,
    pub outlier_rate: f64,
}

/// ln p(y), with the path summed out.
pub fn log_likelihood(input: &Observations, given: &Given, level: Level) -> Result<f64> {
    input.check()?;
    let k = given.levels.len();
    ensure(
        (1..=MAX_STATES).contains(&k) && given.sds.len() == k && given.shares.len() == k,
        "each of 1 to 32 states needs a level, an sd and a share",
    )?;
    let data = Data::new(input, None, None);
    let sigma = given.sds.iter().copied().fold(f64::INFINITY, f64::min);
    let state = |i: usize| {
        let spread = (2.0 * given.sds[i] / sigma - 1.0).ln();
        State::new(given.levels[i] - data.centre, given.shares[i], spread)
    };
    let params = Params {
        states: (0..k).map(state).collect(),
        sigma,
        outlier_rate: given.outlier_rate,
        rate: given.rate * data.unit,
        correlation: Correlation {
            peak: given.correlation,
            reach: (given.reach / data.unit).log2(),
        },
    };
    let prefix = Prefix::new(&data, &params.correlation);
    let blocks: Vec<_> =
        (0..input.len()).map(|t| Block::new(&data, &prefix, t, t + 1, 1.0)).collect();
    let kernel = Kernel::new(&data, &params, &params.states);
    Ok(data.log_constant + Filter::new(level).log_likelihood(&kernel, &blocks))
}
