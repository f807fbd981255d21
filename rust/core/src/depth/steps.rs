//! A quick, robust fit of a step function, which shows a reference where its samples have events.
//!
//! It is Viterbi's algorithm on a fixed grid of levels, with one price for any change of level.

use fearless_simd::dispatch;

use crate::simd::Isa;

/// A power of two, so that a level's number fits in the low bits of its cost.
const LEVELS: usize = 64;
/// No value costs more than one that is three sds off, so an outlier makes no step.
const MAX_COST: f32 = 4.5;

/// The length and the level of each step through one chromosome.
///
/// `weights` are precisions, and 0 for a missing value, which must still be finite. `price` is in
/// units of log-likelihood.
pub fn steps(values: &[f32], weights: &[f32], price: f32) -> Vec<(usize, f32)> {
    // 0.04 apart near 0, and reaching ±5.
    let grid = std::array::from_fn(|j| 0.4 * (0.1 * (j as f32 - (LEVELS / 2) as f32)).sinh());
    let last = dispatch!(Isa::new(), _simd => last_steps(values, weights, &grid, price));
    let (mut found, mut end) = (Vec::new(), last.len());
    while end > 0 {
        let (start, level) = last[end - 1];
        let bins = start as usize..end;
        found.push((bins.len(), refined(&values[bins.clone()], &weights[bins], level)));
        end = start as usize;
    }
    found.reverse();
    found
}

/// For each bin, the start and level of the last step of the best fit that ends there.
#[inline(always)]
fn last_steps(
    values: &[f32],
    weights: &[f32],
    grid: &[f32; LEVELS],
    price: f32,
) -> Vec<(u32, f32)> {
    const NUMBER: u32 = LEVELS as u32 - 1;
    let (mut costs, mut starts, mut best) = ([0.0_f32; LEVELS], [0_u32; LEVELS], 0.0);
    let mut last = Vec::with_capacity(values.len());
    for (t, (&value, &weight)) in values.iter().zip(weights).enumerate() {
        // The bits of floats that are not negative sort as the floats do.
        let mut least = u32::MAX;
        for j in 0..LEVELS {
            let (behind, misfit) = (costs[j] - best, 0.5 * weight * (value - grid[j]).powi(2));
            starts[j] = if behind > price { t as u32 } else { starts[j] };
            costs[j] = if behind > price { price } else { behind };
            costs[j] += if misfit < MAX_COST { misfit } else { MAX_COST };
            least = least.min(costs[j].to_bits() & !NUMBER | j as u32);
        }
        best = f32::from_bits(least & !NUMBER);
        let j = (least & NUMBER) as usize;
        last.push((starts[j], grid[j]));
    }
    last
}

/// The weighted mean of the values that are no outliers from `level`; 0 if there are none.
fn refined(values: &[f32], weights: &[f32], level: f32) -> f32 {
    let (mut sum, mut total) = (0.0, 0.0);
    for (&value, &weight) in values.iter().zip(weights) {
        if 0.5 * weight * (value - level).powi(2) < MAX_COST {
            sum += f64::from(weight * value);
            total += f64::from(weight);
        }
    }
    if total > 0.0 { (sum / total) as f32 } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_long_faint_and_short_deep_steps_but_no_outlier() {
        let truth = [(300, 0.0), (400, 0.13), (200, 0.0), (5, -1.0), (95, 0.0)];
        let levels = truth.iter().flat_map(|&(length, level)| vec![level; length]);
        let mut values: Vec<f32> =
            levels.zip([0.02, -0.02].iter().cycle()).map(|(a, b)| a + b).collect();
        let mut weights = vec![100.0; 1000];
        (values[100], values[500]) = (4.0, -20.0);
        values[800..810].fill(3.0);
        weights[800..810].fill(0.0);
        let found = steps(&values, &weights, 8.0);
        assert_eq!(found.len(), truth.len(), "{found:?}");
        for (found, truth) in found.iter().zip(truth) {
            assert!(found.0 == truth.0 && (found.1 - truth.1).abs() < 0.01, "{found:?}");
        }
    }
}
