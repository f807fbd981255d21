//! The prior's repulsion between neighbouring levels.
//!
//! A state right beside another explains little that waves could not, and beside the baseline it
//! makes faint calls. Levels may not be closer than the gap δ, and are unlikely up to a few times that.

use super::params::State;

/// Levels are free from this many gaps apart. Closer, their prior falls with the cube of the distance.
const FREE: f64 = 4.0;

#[derive(Debug, Clone, Copy)]
pub struct Spacing {
    pub gap: f64,
    /// The distance from which levels are free.
    pub free: f64,
}

impl Spacing {
    pub fn new(gap: f64) -> Self {
        Self { gap, free: FREE * gap }
    }

    /// The factor of two neighbouring levels this far apart.
    #[inline]
    pub fn factor(self, distance: f64) -> f64 {
        if distance < self.gap {
            0.0
        } else if distance < self.free {
            (distance / self.free).powi(3)
        } else {
            1.0
        }
    }

    /// The product of the factors of states in order.
    pub fn of(self, states: &[State]) -> f64 {
        states.windows(2).map(|pair| self.factor(pair[1].level - pair[0].level)).product()
    }

    /// For k = 1..=k_max, ln of the mean of that product over k draws from N(0, sd²).
    ///
    /// The integral over ordered levels is a recursion, done on a grid.
    pub fn log_means(self, sd: f64, k_max: usize) -> Vec<f64> {
        if self.gap == 0.0 {
            return vec![0.0; k_max];
        }
        let reach = 4.5 * sd + 0.5 * self.gap * k_max as f64;
        let cell = (0.5 * self.gap).clamp(reach / 500.0, reach / 100.0);
        let density = |i: i32| (-0.5 * (f64::from(i) * cell / sd).powi(2)).exp();
        let half = (reach / cell) as i32;
        let mut chances: Vec<f64> = (-half..=half).map(density).collect();
        let total: f64 = chances.iter().sum();
        chances.iter_mut().for_each(|chance| *chance /= total);
        // The mean factor between points of two cells this many apart; their distance is triangular.
        let between = |cells: usize| {
            let offsets = (0..32).map(|i| (f64::from(i) - 15.5) / 16.0);
            let term = |x: f64| (1.0 - x.abs()) * self.factor((cells as f64 + x) * cell) / 16.0;
            offsets.map(term).sum::<f64>()
        };
        let near: Vec<f64> = (0..(self.free / cell) as usize + 2).map(between).collect();
        let (mut highest, mut log_means) = (chances.clone(), vec![0.0]);
        for k in 2..=k_max {
            let (mut next, mut far) = (vec![0.0; chances.len()], 0.0);
            for (cells, factor) in near.iter().enumerate().take(next.len()) {
                next[cells..]
                    .iter_mut()
                    .zip(&highest)
                    .for_each(|(sum, below)| *sum += factor * below);
            }
            for (sum, below) in next.iter_mut().skip(near.len()).zip(&highest) {
                far += below;
                *sum += far;
            }
            next.iter_mut().zip(&chances).for_each(|(sum, chance)| *sum *= chance * k as f64);
            log_means.push(next.iter().sum::<f64>().ln());
            highest = next;
        }
        log_means
    }
}
