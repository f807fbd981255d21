//! Noise that varies along the genome, as it does with depth.
//!
//! The size of the steps in each short chunk is regressed on that in the chunks around it, at
//! several widths. Where noise is even, the neighbours predict nothing and every variance is 1.

use super::shrunk;

const CHUNK: usize = 4;
/// How many chunks on either side are averaged, widest first.
const WIDTHS: [usize; 4] = [192, 48, 12, 3];
/// Steps count up to this many sds, so that outliers and breakpoints add little.
const CLIP: f32 = 3.0;
/// Where steps are larger still, they are taken for outliers.
const MAX_SD: f32 = 3.0;
/// The mean of |x| for a standard normal x.
const MEAN_SIZE: f32 = 0.8;

/// Relative variances, by chunk.
pub struct Variances(Vec<f32>);

impl Variances {
    /// From steps with an sd of about 1, which are NaN where there is none.
    pub fn new(steps: &[f32]) -> Self {
        let mut sds = vec![1.0_f32; steps.len().div_ceil(CHUNK)];
        let mut before = vec![0.0; sds.len() + 1];
        let n = sds.len();
        for width in WIDTHS.into_iter().filter(|width| 8 * width <= n) {
            let size = |(steps, sd): (&[f32], &f32)| {
                let scale = sd.recip();
                let size = |step: &f32| {
                    if step.is_nan() { MEAN_SIZE } else { (step * scale).abs().min(CLIP) }
                };
                steps.iter().map(size).sum::<f32>() / steps.len() as f32
            };
            let sizes: Vec<f32> = steps.chunks(CHUNK).zip(&sds).map(size).collect();
            let mut total = 0.0;
            for (sum, &size) in before[1..].iter_mut().zip(&sizes) {
                total += f64::from(size);
                *sum = total;
            }
            let mean = (total / n as f64) as f32 + 1e-9;
            let around = |i: usize| {
                let (low, high) = (i.saturating_sub(width), n.min(i + width + 1));
                ((before[high] - before[low]) as f32 - sizes[i]) / ((high - low - 1) as f32 * mean)
                    - 1.0
            };
            let around: Vec<f32> = (0..n).map(around).collect();
            let (mut xx, mut xy, mut yy) = (1e-9, 0.0, 0.0);
            for (&x, &size) in around.iter().zip(&sizes) {
                let y = size / mean - 1.0;
                xx += f64::from(x * x);
                xy += f64::from(x * y);
                yy += f64::from(y * y);
            }
            // Each pair of chunks enters twice. Neighbouring steps share a probe, which alone gives
            // a slope of about 0.1.
            let margin = 2.0 * (2.0 * yy / (n as f64 * xx)).sqrt() + 0.1;
            let slope = shrunk((xy / xx).max(0.0), margin).min(1.0) as f32;
            for (sd, x) in sds.iter_mut().zip(around) {
                *sd *= (1.0 + slope * x).max(0.5);
            }
        }
        sds.iter_mut().for_each(|sd| *sd = sd.min(MAX_SD).powi(2));
        Self(sds)
    }

    #[inline]
    pub fn at(&self, locus: usize) -> f32 {
        self.0[locus / CHUNK]
    }
}
