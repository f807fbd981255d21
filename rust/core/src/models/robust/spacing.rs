//! The prior's repulsion between neighbouring levels.
//!
//! A state right beside another explains little that waves could not, and beside the baseline it
//! makes faint calls. Levels may not be closer than the gap δ, and are unlikely up to a few times that.
//! With alleles, states lie in a plane, and every two of them repel each other.

use std::f64::consts::SQRT_2;

use super::params::State;
use super::shares::{Columns, SHARES};
use crate::mcmc::log_normal_density;

/// Levels are free from this many gaps apart. Closer, their prior falls with the cube of the distance.
const FREE: f64 = 4.0;
/// The difference in level that is as far as a unit of b. One copy moves them in about this ratio.
const PER_SHARE: f64 = 2.5;

#[derive(Debug, Clone, Copy)]
pub struct Spacing {
    pub gap: f64,
    /// The distance from which levels are free.
    free: f64,
    columns: Columns,
}

impl Spacing {
    pub fn new(gap: f64, columns: Columns) -> Self {
        Self { gap, free: FREE * gap, columns }
    }

    /// The factor of two neighbouring levels this far apart.
    #[inline]
    fn factor(self, distance: f64) -> f64 {
        if distance < self.gap {
            0.0
        } else if distance < self.free {
            (distance / self.free).powi(3)
        } else {
            1.0
        }
    }

    /// The square of a distance in the plane.
    #[inline]
    fn squared(rise: f64, columns: [usize; 2]) -> f64 {
        rise * rise + (PER_SHARE * (SHARES[columns[0]] - SHARES[columns[1]])).powi(2)
    }

    /// The product of the factors between a state and each of the others, in the plane.
    #[inline]
    fn among<'a>(self, state: &State, others: impl Iterator<Item = &'a State>) -> f64 {
        let squares = others
            .map(|other| Self::squared(other.level - state.level, [other.column, state.column]));
        squares
            .filter(|&square| square < self.free * self.free)
            .map(|square| self.factor(square.sqrt()))
            .product()
    }

    /// The product of the factors of states in order.
    pub fn of(self, states: &[State]) -> f64 {
        if self.columns.count == 1 {
            return states
                .windows(2)
                .map(|pair| self.factor(pair[1].level - pair[0].level))
                .product();
        }
        let above = |(i, state): (usize, &State)| {
            self.among(
                state,
                states[i + 1..].iter().take_while(|other| other.level < state.level + self.free),
            )
        };
        states.iter().enumerate().map(above).product()
    }

    /// The factors that state `i` would have if it were `moved`. Only in the plane can it pass another.
    pub fn around(self, states: &[State], i: usize, moved: State) -> f64 {
        if self.columns.count == 1 {
            let low = if i > 0 { states[i - 1].level } else { f64::MIN };
            let high = states.get(i + 1).map_or(f64::MAX, |next| next.level);
            return self.factor(moved.level - low) * self.factor(high - moved.level);
        }
        self.among(&moved, states[..i].iter().chain(&states[i + 1..]))
    }

    /// The mean factor between two states of the plane, with levels from N(0, sd²).
    fn mean_factor(self, sd: f64) -> f64 {
        const STEPS: usize = 8;
        let (step, count) = (self.free / STEPS as f64, self.columns.count);
        let mut lost = 0.0;
        for rise in (0..STEPS).map(|i| (i as f64 + 0.5) * step) {
            let chance = 2.0 * step * log_normal_density(rise, SQRT_2 * sd).exp();
            for (a, b) in (0..count * count).map(|pair| (pair / count, pair % count)) {
                let factor = self.factor(Self::squared(rise, [a, b]).sqrt());
                lost += chance * self.columns.chance(a) * self.columns.chance(b) * (1.0 - factor);
            }
        }
        (1.0 - lost).max(0.0)
    }

    /// For k = 1..=k_max, ln of the mean of that product over k draws from N(0, sd²).
    ///
    /// The integral over ordered levels is a recursion, done on a grid. In the plane there is room,
    /// and pairs are taken to be independent.
    pub fn log_means(self, sd: f64, k_max: usize) -> Vec<f64> {
        if self.gap == 0.0 {
            return vec![0.0; k_max];
        }
        if self.columns.count > 1 {
            let log = self.mean_factor(sd).ln();
            return (0..k_max).map(|k| (k * (k + 1) / 2) as f64 * log).collect();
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
