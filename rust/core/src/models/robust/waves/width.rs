//! The width of the blocks: as wide as leaves little of the waves within them.

use super::super::data::Data;
use super::super::noise::{contrast, step_scale};

/// The range of widths, in probes. Narrower blocks cost time and gain nothing, since what they would
/// resolve is allowed for as noise.
const WIDTHS: (f64, f64) = (12.0, 48.0);
/// A sample has at least this many blocks, if they need not be under the least width.
const FEWEST_BLOCKS: f64 = 100.0;
/// The excess variance within a block that sets its width.
const EXCESS: f64 = 0.25;
/// Room for the grid, which rounds the number of blocks. Steep waves soon outgrow a wider block.
const SLACK: f64 = 0.85;
/// As many windows are looked at, at each width.
const WINDOWS: usize = 2000;

/// The weight of a block: the width at which its halves begin to differ by more than the noise.
pub fn block_width(data: &Data) -> f64 {
    let n = data.n_probes() as f64;
    let widest = (n / FEWEST_BLOCKS).clamp(WIDTHS.0, WIDTHS.1);
    let (mut width, mut before) = (4.0, 0.0);
    while widest > WIDTHS.0 && width < widest {
        let excess = excess(data, width as usize);
        if excess > EXCESS {
            width *= SLACK * ((EXCESS - before) / (excess - before)).exp2();
            break;
        }
        (width, before) = (2.0 * width, excess);
    }
    (width.clamp(WIDTHS.0, widest) * data.total_weight() / n).max(2.0)
}

/// By how much, at least, the two halves of windows differ more than their odd and even probes do:
/// a ratio of robust variances, less 1. Both contrasts have the same noise, whatever its tails.
fn excess(data: &Data, half: usize) -> f64 {
    let stride = (data.n_probes() / WINDOWS).max(half);
    let (mut halves, mut alternate) = (Vec::new(), Vec::new());
    for probes in data.chromosomes() {
        for t in (probes.start + half..(probes.end + 1).saturating_sub(half)).step_by(stride) {
            let (left, right) = (data.sums(t - half..t), data.sums(t..t + half));
            let odd = (t - half..t + half).step_by(2).map(|t| data.sums(t..t + 1));
            let odd = odd.fold((0.0, 0.0), |total, probe| (total.0 + probe.0, total.1 + probe.1));
            if left.0 * right.0 > 0.0 {
                halves.push(contrast(left, right));
                alternate.push(contrast(odd, (left.0 + right.0 - odd.0, left.1 + right.1 - odd.1)));
            }
        }
    }
    // The relative error of a ratio of two robust variances.
    let error = 3.3 / (halves.len().max(1) as f64).sqrt();
    (step_scale(&mut halves) / step_scale(&mut alternate).max(1e-9)).powi(2) - 1.0 - 1.5 * error
}
