//! A matrix product that stays on its thread, and gives the same bits on every machine.
//!
//! BLAS does neither, and a fit must not depend on the number of threads.

use fearless_simd::dispatch;

use crate::simd::Isa;

use crate::simd::LANES;
/// This many columns of every row stay in the cache, and can be summed in single precision.
const CHUNK: usize = 1024;

/// The dot product of each row of `left` with each of `right`. All rows are `width` long.
pub fn products(left: &[f32], right: &[f32], width: usize) -> Vec<f64> {
    let mut sums = vec![0.0; (left.len() / width) * (right.len() / width)];
    dispatch!(Isa::new(), _simd => add_products(left, right, width, &mut sums));
    sums
}

#[inline(always)]
fn add_products(left: &[f32], right: &[f32], width: usize, sums: &mut [f64]) {
    for first in (0..width).step_by(CHUNK) {
        let (columns, mut cell) = (first..width.min(first + CHUNK), 0);
        for a in left.chunks_exact(width) {
            for b in right.chunks_exact(width) {
                sums[cell] += f64::from(dot(&a[columns.clone()], &b[columns.clone()]));
                cell += 1;
            }
        }
    }
}

#[inline(always)]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut lanes = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for j in 0..LANES {
            lanes[j] += a[j] * b[j];
        }
    }
    lanes.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_plain_sums_across_chunks() {
        let width = 2 * CHUNK + 21;
        let numbers: Vec<f32> = (0..5 * width).map(|i| (i * 7 % 11) as f32 - 4.0).collect();
        let (left, right) = numbers.split_at(2 * width);
        let plain = left.chunks(width).flat_map(|a| {
            right.chunks(width).map(|b| a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum::<f64>())
        });
        assert_eq!(products(left, right, width), plain.collect::<Vec<_>>());
    }
}
