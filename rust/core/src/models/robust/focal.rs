//! The prior of focal events: short and strong, with a rate of ending and levels of their own.

use super::data::{Data, START};
use super::params::FOCAL;
use crate::simd::Row;

/// The mean length, in median gaps.
const LENGTH: f64 = 8.0;
/// The faintest level in the absence of noise, and the strongest level.
const LEVELS: (f64, f64) = (0.35, 5.0);
/// The faintest level also keeps this many sds of the waves, and one of the noise, from the centre.
const WAVE_SDS: f64 = 2.5;
/// The weight of each level beyond ±1. That of the faintest is at most 1, and halves at each step.
const STRONG: f64 = 0.05;
/// From this many probes on, faint levels have their full weight. On a sparser platform, a faint
/// bump of two or three probes is seldom an event.
const DENSE: f64 = 40_000.0;

#[derive(Debug, Clone, Default)]
pub struct Focal {
    pub levels: Row,
    pub pi: Row,
    /// The rate at which one ends, per median gap.
    pub rate: f64,
    /// By class of distance.
    pub steps: Vec<FocalStep>,
    faint: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct FocalStep {
    pub redraw: f64,
    /// The chance that one which starts in such a gap lasts until the next probe.
    pub survival: f64,
}

impl Focal {
    /// `shared_rate` is the prior mean of λ.
    pub fn new(data: &Data, shared_rate: f64) -> Self {
        let rate = LENGTH.recip();
        let step = |(class, &distance): (usize, &f64)| match class as u8 {
            START => FocalStep { redraw: 1.0, survival: shared_rate / (shared_rate + rate) },
            _ => FocalStep {
                redraw: -(-rate * distance).exp_m1(),
                survival: 1.0 / (1.0 + rate * distance),
            },
        };
        let mut focal = Self {
            rate,
            steps: data.distances.iter().enumerate().map(step).collect(),
            faint: (data.n_probes() as f64 / DENSE).powf(1.5).min(1.0),
            ..Self::default()
        };
        focal.set_levels(data.noise, 0.0);
        focal
    }

    /// A geometric series on either side of the centre, from the faintest level that stands out.
    pub fn set_levels(&mut self, noise: f64, waviness: f64) {
        let faintest = LEVELS.0.hypot(noise).hypot(WAVE_SDS * waviness).min(0.5 * LEVELS.1);
        let step = (LEVELS.1 / faintest).powf(1.0 / (FOCAL / 2 - 1) as f64);
        for (j, (level, pi)) in (0..).zip(self.levels.iter_mut().zip(&mut self.pi)) {
            let size = faintest * step.powi(j / 2);
            *level = if j % 2 == 0 { -size } else { size } as f32;
            *pi = (self.faint * 0.5_f64.powi(j / 2) + STRONG / (1.0 + size.powi(-4))) as f32;
        }
        let total: f32 = self.pi.iter().sum();
        self.pi.iter_mut().for_each(|pi| *pi /= total);
    }
}
