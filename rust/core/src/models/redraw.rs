//! A hidden Markov model with the default model's transitions, at known parameters.
//!
//! It has no waves and no focal events. Its noise is correlated with that of the probe before,
//! unless the state was redrawn or that probe is an outlier.

use std::f64::consts::PI;

use crate::data::observations::Observations;
use crate::data::scale::median;
use crate::error::{Result, ensure};
use crate::mcmc::log_normal_density;

/// The scale of the outliers' Cauchy density, which lies about the median value.
const OUTLIER_SCALE: f64 = 0.5;

/// Parameters on the scale of the data, with distances in the unit of its gaps.
#[derive(Debug, Clone)]
pub struct Redraw {
    pub levels: Vec<f64>,
    pub sds: Vec<f64>,
    pub shares: Vec<f64>,
    pub rate: f64,
    pub correlation: f64,
    /// The distance at which the correlation has halved.
    pub reach: f64,
    pub outlier_rate: f64,
}

/// A weight, as its logarithm, and the hidden state before it that gave most of it.
type Scored = (f64, u32);

impl Redraw {
    /// ln p(y), with the path summed out.
    pub fn log_likelihood(&self, data: &Observations) -> Result<f64> {
        let sum = |a: Scored, b: Scored| {
            let (low, high) = (a.0.min(b.0), a.0.max(b.0));
            (if low > f64::NEG_INFINITY { high + (low - high).exp().ln_1p() } else { high }, 0)
        };
        Ok(self.filter(data, sum, |_| ())?.0)
    }

    /// The states of the likeliest course of states, redraws and outliers.
    pub fn viterbi(&self, data: &Observations) -> Result<Vec<u32>> {
        let mut sources = Vec::new();
        let best = |a: Scored, b: Scored| if b.0 > a.0 { b } else { a };
        let mut hidden =
            self.filter(data, best, |row| sources.extend(row.iter().map(|scored| scored.1)))?.1;
        let mut states = Vec::with_capacity(data.len());
        for row in sources.chunks(2 * self.levels.len()).rev() {
            states.push(hidden / 2);
            hidden = row[hidden as usize];
        }
        states.reverse();
        Ok(states)
    }

    /// Runs forward over the hidden states: 2i for state i, and 2i + 1 for an outlier in it.
    fn filter(
        &self,
        data: &Observations,
        join: impl Fn(Scored, Scored) -> Scored + Copy,
        mut visit: impl FnMut(&[Scored]),
    ) -> Result<Scored> {
        data.check()?;
        let k = self.levels.len();
        ensure(
            k > 0 && self.sds.len() == k && self.shares.len() == k,
            "each state needs a level, an sd and a share",
        )?;
        let observed = (0..data.len()).filter(|&t| data.is_observed(t));
        let centre = median(&mut observed.map(|t| data.values[t]).collect::<Vec<_>>());
        let (mut row, mut all) = (vec![(f64::NEG_INFINITY, 0); 2 * k], (0.0, 0));
        for probes in data.chromosomes() {
            for t in probes.clone() {
                let stay =
                    if t == probes.start { f64::NEG_INFINITY } else { -self.rate * data.gaps[t] };
                let linked = t > probes.start && data.is_observed(t - 1);
                let phi =
                    if linked { self.correlation / (1.0 + data.gaps[t] / self.reach) } else { 0.0 };
                let redraw = all.0 + (-stay.exp_m1()).ln();
                for (i, pair) in row.chunks_mut(2).enumerate() {
                    let [after_clean, after_outlier] =
                        [0, 1].map(|flag| (pair[flag].0 + stay, (2 * i + flag) as u32));
                    let fresh = join((redraw + self.shares[i].ln(), all.1), after_outlier);
                    let times = |scored: Scored, log: f64| (scored.0 + log, scored.1);
                    pair[1] = times(join(fresh, after_clean), self.log_outlier(data, t, centre));
                    pair[0] = join(
                        times(fresh, self.log_clean(data, t, i, 0.0)),
                        times(after_clean, self.log_clean(data, t, i, phi)),
                    );
                }
                visit(&row);
                all = (0..)
                    .zip(&row)
                    .map(|(hidden, scored)| (scored.0, hidden))
                    .reduce(join)
                    .unwrap_or(all);
            }
        }
        Ok(all)
    }

    fn log_clean(&self, data: &Observations, t: usize, state: usize, phi: f64) -> f64 {
        if !data.is_observed(t) {
            return 0.0;
        }
        let error = |t: usize| (data.values[t] - self.levels[state]) * data.weight(t).sqrt();
        let innovation = error(t) - if phi > 0.0 { phi * error(t - 1) } else { 0.0 };
        let density = log_normal_density(innovation, self.sds[state] * (1.0 - phi * phi).sqrt());
        (-self.outlier_rate).ln_1p() + density + 0.5 * data.weight(t).ln()
    }

    fn log_outlier(&self, data: &Observations, t: usize, centre: f64) -> f64 {
        let spread = OUTLIER_SCALE.powi(2) + (data.values[t] - centre).powi(2);
        if data.is_observed(t) {
            (self.outlier_rate * OUTLIER_SCALE / (PI * spread)).ln()
        } else {
            f64::NEG_INFINITY
        }
    }
}
