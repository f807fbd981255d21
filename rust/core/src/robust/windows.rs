//! Means of short windows of probes: a first look at the levels and at the waves.

use super::data::{Data, VALUE_RANGE, noise_scale};
use super::spacing::Step;

/// A window is long enough for its mean to have about this standard error.
const RESOLUTION: f64 = 0.04;
const CELL: f64 = 0.01;
/// A level is crowded if about this many probes lie within the resolution of it.
const CROWD: f64 = 300.0;
/// With fewer windows, breakpoints may be too frequent to tell from waves.
const DENSE: usize = 1000;

pub struct Windows {
    length: usize,
    means: Vec<f64>,
}

impl Windows {
    pub fn new(data: &Data) -> Self {
        let length = (data.noise / RESOLUTION).powi(2).clamp(4.0, 200.0) as usize;
        let means = data.probes.chunks(length).filter_map(|probes| {
            let count = probes.iter().filter(|probe| probe.root > 0.0).count();
            (2 * count > length)
                .then(|| probes.iter().map(|probe| f64::from(probe.y)).sum::<f64>() / count as f64)
        });
        Self { length, means: means.collect() }
    }

    /// The sd of the window means beyond what noise explains; 0 unless the data are dense.
    pub fn waves(&self, noise: f64) -> f64 {
        if self.means.len() < DENSE {
            return 0.0;
        }
        (noise_scale(&self.means).powi(2) - noise * noise / self.length as f64).max(0.0).sqrt()
    }

    /// The crowded levels, the most crowded first, a little more than `gap` apart.
    pub fn crowded_levels(&self, gap: f64) -> Vec<f64> {
        let mut counts = vec![0.0; ((VALUE_RANGE.1 - VALUE_RANGE.0) / CELL) as usize + 2];
        for mean in &self.means {
            counts[((mean - VALUE_RANGE.0) / CELL + 0.5) as usize] += self.length as f64;
        }
        let reach = (RESOLUTION / CELL) as usize;
        let triangle: Vec<f64> =
            (0..=2 * reach).map(|i| 1.0 - i.abs_diff(reach) as f64 / (reach + 1) as f64).collect();
        let near =
            |cells: &[f64]| cells.iter().zip(&triangle).map(|(count, weight)| count * weight).sum();
        let crowds = counts.windows(triangle.len()).map(near).zip(reach..);
        let mut crowds: Vec<(f64, usize)> = crowds.filter(|(crowd, _)| *crowd >= CROWD).collect();
        crowds.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (apart, mut levels) = (Step::new(gap.max(0.05) + 0.02), Vec::new());
        for level in crowds.into_iter().map(|(_, cell)| VALUE_RANGE.0 + cell as f64 * CELL) {
            if !levels.iter().any(|other| (apart.below(level)..apart.above(level)).contains(other))
            {
                levels.push(level);
            }
        }
        levels
    }
}
