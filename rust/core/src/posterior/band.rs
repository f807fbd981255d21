//! The R package's tail rule: a state is lost or gained by the share of its density that lies below
//! or above a band of normal values.

use std::collections::BTreeMap;

use super::{Call, likeliest};
use crate::data::draws::States;
use crate::data::observations::Observations;
use crate::data::scale::{median, variance};

/// Constant values give the band no width, so it takes an sd that is usual for log2 ratios.
const USUAL_SD: f64 = 0.25;

#[derive(Debug, Clone, Copy)]
pub struct Band {
    pub centre: f64,
    /// The half-width, in sds of the values.
    pub window: f64,
    /// Whether a state gets only its likeliest label.
    pub single_state: bool,
    /// Values at or beyond these are left out of the sd. One would widen the band over every state.
    pub limits: (f64, f64),
}

impl Band {
    /// The loss and gain of each state. With several `parts`, each is a chromosome.
    ///
    /// As in R, a state has one label in all the draws with k states, from its posterior medians.
    pub fn labels(&self, states: &States, data: &Observations, parts: usize) -> [Vec<f64>; 2] {
        let [mut loss, mut gain] = [(); 2].map(|()| vec![0.0; states.levels.len()]);
        for part in 0..parts {
            let chosen: Vec<_> =
                (0..data.autosomal.len()).map(|i| parts == 1 || i == part).collect();
            let sd = self.sd(data.values_on(&chosen));
            let mut firsts_by_k = BTreeMap::<usize, Vec<usize>>::new();
            for rows in states.rows().skip(part).step_by(parts) {
                firsts_by_k.entry(rows.len()).or_default().push(rows.start);
            }
            for (k, firsts) in firsts_by_k {
                for state in 0..k {
                    let rows = firsts.iter().map(|first| first + state);
                    let (mut levels, mut variances): (Vec<_>, Vec<_>) =
                        rows.clone().map(|i| (states.levels[i], states.sds[i].powi(2))).unzip();
                    let shares = self.shares(median(&mut levels), median(&mut variances), sd);
                    rows.for_each(|i| [loss[i], gain[i]] = shares);
                }
            }
        }
        [loss, gain]
    }

    /// The loss and gain of a state with this mean and variance, among values with this sd.
    fn shares(&self, mean: f64, variance: f64, sd: f64) -> [f64; 2] {
        let [loss, gain] = [1.0, -1.0].map(|side| {
            let distance = self.window * sd + side * (mean - self.centre);
            0.5 * libm::erfc(distance / (2.0 * variance).sqrt())
        });
        if !self.single_state {
            return [loss, gain];
        }
        [Call::Loss, Call::Gain].map(|call| f64::from(likeliest(loss, gain) == call))
    }

    fn sd(&self, mut values: Vec<f64>) -> f64 {
        values.retain(|&y| self.limits.0 < y && y < self.limits.1);
        if values.iter().all(|y| (y - values[0]).abs() <= 1e-6) {
            return USUAL_SD;
        }
        variance(&values).sqrt()
    }
}
