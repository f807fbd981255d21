//! The centre and spread of plain values.

/// A robust scale is known well enough from this many values.
const MAX_VALUES: usize = 200_000;
const SD_PER_MAD: f64 = 1.4826;

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn variance(values: &[f64]) -> f64 {
    let centre = mean(values);
    values.iter().map(|x| (x - centre).powi(2)).sum::<f64>() / (values.len() - 1) as f64
}

/// The median of `values`, which it reorders; NaN if there are none.
pub fn median(values: &mut [f64]) -> f64 {
    if values.is_empty() {
        return f64::NAN;
    }
    let even = values.len().is_multiple_of(2);
    let (lower, &mut middle, _) = values.select_nth_unstable_by(values.len() / 2, f64::total_cmp);
    if even { 0.5 * (middle + lower.iter().copied().fold(f64::MIN, f64::max)) } else { middle }
}

/// The medians of up to twice `blocks` stretches of at least `least` values each, or of them all.
pub fn block_medians(values: &[f64], blocks: usize, least: usize) -> Vec<f64> {
    let size = (values.len() / blocks).max(least).min(values.len()).max(1);
    values.chunks_exact(size).map(|block| median(&mut block.to_vec())).collect()
}

/// The robust sd of deviations about 0; 0 if there are none.
pub fn spread(deviations: impl ExactSizeIterator<Item = f64>) -> f64 {
    let step = 1 + deviations.len() / MAX_VALUES;
    let mut sizes: Vec<f64> = deviations.step_by(step).map(f64::abs).collect();
    if sizes.is_empty() { 0.0 } else { SD_PER_MAD * median(&mut sizes) }
}

/// The robust sd of the differences between neighbours, over √2. No value may be missing.
pub fn noise(values: &[f64]) -> f64 {
    spread(values.windows(2).map(|pair| pair[1] - pair[0])) / std::f64::consts::SQRT_2
}

/// Of the levels that have `share` of the values within `pool`, the one nearest to `target`.
pub fn common_level(values: &[f64], target: f64, share: f64, pool: f64) -> Option<f64> {
    let mut ordered = values.to_vec();
    ordered.sort_by(f64::total_cmp);
    let near = |level: f64| {
        let below = ordered.partition_point(|&y| y < level - pool);
        &ordered[below..ordered.partition_point(|&y| y <= level + pool)]
    };
    let common = ordered.iter().filter(|&&y| near(y).len() as f64 >= share * values.len() as f64);
    let start = *common.min_by(|a, b| (*a - target).abs().total_cmp(&(*b - target).abs()))?;
    // Climb to the peak.
    Some((0..12).fold(start, |level, _| mean(near(level))))
}
