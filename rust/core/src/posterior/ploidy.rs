//! The level of the normal copy number n, given the tumour's mean copy number.
//!
//! With purity p, c copies give a ratio of pc/n + 1 − p to that level.

use super::baseline::Peak;
use crate::data::scale::{block_medians, median};

/// A stated ploidy is an estimate, and often a rounded one.
const PLOIDY_SD: f64 = 0.2;
/// How far a level strays from its copy number's, through waves, subclones and a wrong purity.
const STRAY: f64 = 0.03;
/// Background keeps a log2 ratio from meaning anything below this.
const FLOOR: f64 = -3.0;
/// Blocks count as at most this far above the median, so that no amplicon sets the mean ratio.
const CEILING: f64 = 3.0;
/// The weight of the levels' misfit, in units of the squared error of the ploidy.
const MISFIT_COST: f64 = 10.0;
/// In those units, how much better a lower purity must fit to overrule a stated one.
const OVERRULE_COST: f64 = 4.0;
/// Levels this close count as one, as they do when peaks are found.
const SAME_LEVEL: f64 = 0.06;

#[derive(Clone, Copy)]
struct Solution {
    diploid: f64,
    purity: f64,
    cost: f64,
}

/// The diploid level that puts the `peaks` nearest to whole copy numbers, given that `values` have
/// `ploidy` copies on average where normal cells have `normal`; and,
/// if one was `stated`, the purity that goes with it.
///
/// An array's background compresses ratios as normal cells do. So a stated purity gives way to a
/// lower one, but only if that fits far better and also names another level as diploid.
pub fn solve(
    values: &[f64],
    peaks: &[Peak],
    (ploidy, normal): (f64, f64),
    stated: Option<f64>,
) -> (f64, Option<f64>) {
    let mut medians = block_medians(values, 1000, 9);
    let top = median(&mut medians) + CEILING;
    let mean_ratio =
        medians.iter().map(|y| y.min(top).max(-30.0).exp2()).sum::<f64>() / medians.len() as f64;
    let solution = |purity: f64, error: f64| {
        let copies = (ploidy + PLOIDY_SD * error).max(0.25);
        let diploid = (mean_ratio / (purity * copies / normal + 1.0 - purity)).log2();
        let misfits =
            peaks.iter().map(|peak| peak.share * misfit(peak.level - diploid, purity, normal));
        // A low purity fits any level, so each halving of it costs as a misfit does.
        let cost = error * error - 2.0 * purity.log2() + MISFIT_COST * misfits.sum::<f64>();
        Solution { diploid, purity, cost }
    };
    let cheaper = |a: Solution, b: Solution| if b.cost < a.cost { b } else { a };
    let best_at =
        |purity| steps(-2.5, 2.5, 100).map(|error| solution(purity, error)).reduce(cheaper);

    let (highest, least_share) = stated.map_or((1.0, 0.15), |purity| (purity, 0.3));
    let by_purity: Vec<_> =
        steps(1.0, least_share, 85).filter_map(|share| best_at(highest * share)).collect();
    let first = by_purity[0];
    let mut best = by_purity.into_iter().fold(first, cheaper);
    if stated.is_some()
        && (first.cost < best.cost + OVERRULE_COST
            || (first.diploid - best.diploid).abs() < 2.0 * SAME_LEVEL)
    {
        best = first;
    }
    let distance = |level: &f64| (level - best.diploid).abs();
    let near = peaks.iter().map(|peak| peak.level).filter(|level| distance(level) < SAME_LEVEL);
    let diploid = near.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(best.diploid);
    (diploid, stated.and(Some(best.purity)))
}

/// The cost, with heavy tails, of the distance from a shift to that of the nearest copy number.
fn misfit(shift: f64, purity: f64, normal: f64) -> f64 {
    let copies = (normal + normal * (shift.exp2() - 1.0) / purity).round().max(0.0);
    let expected = (purity * copies / normal + 1.0 - purity).log2().max(FLOOR);
    (0.5 * ((shift - expected) / STRAY).powi(2)).ln_1p()
}

/// From `first` to `last` in `count` equal steps.
fn steps(first: f64, last: f64, count: u32) -> impl Iterator<Item = f64> {
    (0..=count).map(move |i| first + (last - first) * f64::from(i) / f64::from(count))
}
