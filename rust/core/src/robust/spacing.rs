//! The least distance between levels, which keeps waves from using up the states.
//!
//! It is δ near the centre, where calls are decided, and grows further out: levels must be δ apart
//! on the scale u = b·asinh(μ/b).

use super::params::State;

/// b: beyond about this level, the least distance is proportional to the level.
pub const BEND: f64 = 0.5;

/// A step of a given length on the scale u.
#[derive(Debug, Clone, Copy)]
pub struct Step {
    cosh: f64,
    sinh: f64,
}

impl Step {
    pub fn new(length: f64) -> Self {
        let growth = (length / BEND).exp();
        Self { cosh: 0.5 * (growth + growth.recip()), sinh: 0.5 * (growth - growth.recip()) }
    }

    #[inline]
    pub fn above(self, level: f64) -> f64 {
        level * self.cosh + stretch(level) * self.sinh
    }

    #[inline]
    pub fn below(self, level: f64) -> f64 {
        -self.above(-level)
    }

    /// Whether each level is at least this step above the one before.
    pub fn separates(self, states: &[State]) -> bool {
        states.is_sorted_by(|a, b| self.above(a.level) <= b.level)
    }

    /// For k = 1..=k_max, ln of the chance that it separates k draws from N(0, sd²).
    ///
    /// The integral over ordered levels is a recursion, done on a grid in u. Dividing by the same
    /// integral without a step cancels most of the grid's error.
    pub fn log_chances(self, sd: f64, k_max: usize) -> Vec<f64> {
        let points = 200 + 2 * k_max * k_max;
        let reach = (5.0 * sd / BEND).asinh();
        let cell = 2.0 * reach / points as f64;
        let levels = (0..points).map(|i| BEND * (i as f64 * cell - reach).sinh());
        let density: &Vec<f64> = &levels
            .map(|level| stretch(level) / sd * (-0.5 * (level / sd).powi(2)).exp())
            .collect();
        let ordered = |cells: f64| {
            let (whole, part, mut below) = (cells as usize, cells.fract(), vec![1.0; points]);
            (0..k_max).map(move |k| {
                let at = |i: usize, back: usize| {
                    i.checked_sub(back).map_or(f64::from(k == 0), |i| below[i])
                };
                let terms = (0..points)
                    .map(|i| density[i] * ((1.0 - part) * at(i, whole) + part * at(i, whole + 1)));
                let trapezoid = |sum: &mut f64, term: f64| {
                    *sum += term;
                    Some(*sum - 0.5 * term)
                };
                below = terms.scan(0.0, trapezoid).collect();
                below[points - 1].ln()
            })
        };
        ordered(self.sinh.asinh() / cell)
            .zip(ordered(0.0))
            .map(|(with, without)| with - without)
            .collect()
    }
}

/// b times the derivative of the level by u.
#[inline]
pub fn stretch(level: f64) -> f64 {
    (BEND * BEND + level * level).sqrt()
}
