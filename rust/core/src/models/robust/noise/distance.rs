//! How the noise depends on the gap between neighbours.
//!
//! Close probes may differ little because they share an error, as sites on the same reads do, or
//! because they are more precise, as on-target bins are. Successive steps tell the two apart: their
//! correlation is −(1 − φ)/2, whatever the variance.

use super::super::data::SAMPLE;
use super::{shrunk, step_scale};

/// Gaps are classed by octave, about that of the median gap.
const CLASSES: usize = 32;
const TYPICAL: usize = 20;
/// The class of a chromosome's first locus, which has no gap.
pub const NONE: u8 = CLASSES as u8;
/// Steps count up to this many sds.
const CLIP: f64 = 3.0;
/// Breakpoints alone give effects of this size.
const NEGLIGIBLE: f64 = 0.025;

/// The class of a gap, in median gaps.
#[inline]
pub fn class(gap: f64) -> u8 {
    let octave = ((1.414 * gap).to_bits() >> 52) as i64 - 1023;
    if gap.is_finite() {
        (octave + TYPICAL as i64).clamp(0, CLASSES as i64 - 1) as u8
    } else {
        NONE
    }
}

pub struct Effects {
    /// The sd of the noise at the median gap.
    pub noise: f64,
    per_step: [f32; CLASSES + 1],
    correlation: [f32; CLASSES + 1],
    variance: [f32; CLASSES + 1],
}

impl Effects {
    pub fn new(steps: &[f32], gaps: &[u8], max_correlation: f64) -> Self {
        let scales = scales(steps, gaps);
        let seen = correlations(steps, gaps, &scales);
        let mut effects = Self {
            noise: 0.0,
            per_step: [0.0; CLASSES + 1],
            correlation: [0.0; CLASSES + 1],
            variance: [1.0; CLASSES + 1],
        };
        // From far to near. A smaller step than further out is put down to correlation, as far as
        // the successive steps allow.
        let (mut variance, mut variances) = (scales[CLASSES - 1].powi(2), [0.0; CLASSES]);
        for class in (0..CLASSES).rev() {
            let (square, (phi, margin)) = (scales[class].powi(2), seen[class]);
            let least = shrunk(phi.max(0.0), margin);
            let phi = (1.0 - square / variance).min(phi + margin).max(least).min(max_correlation);
            variance = square / (1.0 - phi);
            variances[class] = variance;
            effects.per_step[class] = scales[class].recip() as f32;
            effects.correlation[class] = phi as f32;
        }
        effects.noise = variances[TYPICAL].sqrt();
        for (relative, variance) in effects.variance.iter_mut().zip(variances) {
            *relative = (variance / variances[TYPICAL]).clamp(0.01, 100.0) as f32;
        }
        effects
    }

    /// One over the sd of a step.
    #[inline]
    pub fn per_step(&self, class: u8) -> f32 {
        self.per_step[usize::from(class)]
    }

    #[inline]
    pub fn correlation(&self, class: u8) -> f32 {
        self.correlation[usize::from(class)]
    }

    /// By how much taking out the prediction widens the noise.
    #[inline]
    pub fn widening(&self, class: u8) -> f32 {
        ((1.0 + self.correlation(class)) / (1.0 - self.correlation(class))).sqrt()
    }

    pub fn typical_correlation(&self) -> f64 {
        f64::from(self.correlation[TYPICAL])
    }

    /// The relative variance of a locus whose nearer neighbour is at this gap.
    #[inline]
    pub fn variance(&self, class: u8) -> f32 {
        self.variance[usize::from(class)]
    }
}

/// The sd of the steps in each class. Outwards from the median gap, a class differs from the one
/// before as far as its steps show it.
fn scales(steps: &[f32], gaps: &[u8]) -> [f64; CLASSES] {
    let mut by_class: [Vec<f64>; CLASSES + 1] = std::array::from_fn(|_| Vec::new());
    for (&step, &gap) in steps.iter().zip(gaps).step_by(steps.len() / SAMPLE + 1) {
        by_class[usize::from(gap)].push(f64::from(step));
    }
    let overall = step_scale(&mut by_class[..CLASSES].concat()).max(1e-4);
    let mut refine = |from: f64, class: usize| {
        // The relative error of a median deviation is 1.17/√n.
        let margin = 2.5 * 1.17 / (by_class[class].len() as f64).sqrt();
        let scale = step_scale(&mut by_class[class]).max(0.01 * overall);
        from * shrunk((scale / from).ln(), margin + NEGLIGIBLE).exp()
    };
    let mut scales = [refine(overall, TYPICAL); CLASSES];
    for class in (0..TYPICAL).rev() {
        scales[class] = refine(scales[class + 1], class);
    }
    for class in TYPICAL + 1..CLASSES {
        scales[class] = refine(scales[class - 1], class);
    }
    scales
}

/// φ in each class and its margin of error, from successive steps over gaps of about that class.
fn correlations(steps: &[f32], gaps: &[u8], scales: &[f64; CLASSES]) -> [(f64, f64); CLASSES] {
    let per_step = scales.map(f64::recip);
    let mut sums = [[0.0; 3]; CLASSES];
    for (steps, gaps) in steps.windows(2).zip(gaps.windows(2)).step_by(steps.len() / SAMPLE / 4 + 1)
    {
        let (a, b) = (usize::from(gaps[0]), usize::from(gaps[1]));
        if a.max(b) < CLASSES && a.abs_diff(b) <= 2 {
            let [x, y] = [(steps[0], a), (steps[1], b)]
                .map(|(step, class)| f64::from(step) * per_step[class]);
            // Shrinking both steps by one factor keeps their correlation nearly whole.
            let size = x * x + y * y + x * y;
            let weight = 1.0 / (1.0 + (size / (CLIP * CLIP)).powi(4));
            for class in [a, b] {
                let [count, product, squares] = &mut sums[class];
                *count += 0.5;
                *product += weight * x * y;
                *squares += weight * 0.5 * (x * x + y * y);
            }
        }
    }
    sums.map(|[count, product, squares]: [f64; 3]| {
        // The error of φ is 1.5/√n.
        let margin = 2.0 * 1.5 / count.sqrt() + NEGLIGIBLE;
        (1.0 + 2.0 * product / (squares + 1e-9), margin)
    })
}
