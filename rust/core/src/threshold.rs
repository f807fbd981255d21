//! The default threshold for calls, which follows the sample's waviness.
//!
//! Waves and the one-copy changes of an impure tumour both make levels about 0.1 from the baseline.
//! Waves also leave correlated residuals or restless paths, so small shifts count only without them.

use crate::draws::Paths;
use crate::observations::Observations;

/// The threshold of a wavy sample, or of one too small to tell.
pub const WAVY: f64 = 0.15;
const WHITE: f64 = 0.06;
/// The share of probes between the two thresholds. With fewer, lowering it only adds noise; with
/// more, the states are tracking waves, and so they are if they change this often per probe.
const FAINT: std::ops::Range<f64> = 0.04..0.2;
const MAX_CHANGES: f64 = 1.0 / 60.0;
const MIN_PROBES: usize = 500;
/// Residuals are summed over windows of these lengths, if the sample holds at least 40 of them.
const WINDOWS: [usize; 3] = [4, 32, 256];
/// The threshold rises from `WHITE` to `WAVY` between these many standard errors of excess variance.
const EVIDENCE: (f64, f64) = (1.0, 2.0);
/// This far below the variance of white noise, the data have been rounded or filtered.
const TOO_REGULAR: f64 = -4.0;

/// The threshold for these draws, whose states have `levels`.
pub fn min_shift(data: &Observations, paths: &Paths, levels: &[f64], baseline: f64) -> f64 {
    let changes =
        paths.ends.len() as f64 / paths.n_draws() as f64 - (data.offsets.len() - 1) as f64;
    let mut fitted = paths.average(levels, 0..paths.n_draws());
    let faint = fitted.iter().filter(|level| (WHITE..WAVY).contains(&(*level - baseline).abs()));
    let size = data.len() as f64;
    if !FAINT.contains(&(faint.count() as f64 / size)) || changes > MAX_CHANGES * size {
        return WAVY;
    }
    let mut t = 0;
    fitted.retain_mut(|slot| {
        *slot = ((data.values[t] - *slot) * data.weights.map_or(1.0, |weights| weights[t].sqrt()))
            .clamp(-2.0, 2.0);
        t += 1;
        data.is_observed(t - 1)
    });
    let mut residuals = fitted;
    let n = residuals.len();
    let mean_square = |values: &[f64]| values.iter().map(|x| x * x).sum::<f64>() / n as f64;
    // Outliers would drown the correlation of the rest.
    let bound = 3.5 * mean_square(&residuals).sqrt();
    if n < MIN_PROBES || bound < 1e-3 {
        return WAVY;
    }
    residuals.iter_mut().for_each(|x| *x = x.clamp(-bound, bound));
    let variance = mean_square(&residuals);

    // The variance ratio test of Lo & MacKinlay (1988), on overlapping windows.
    let excess = |window: usize| {
        let mut sum: f64 = residuals[..window].iter().sum();
        let mut squares = sum * sum;
        for (old, new) in residuals.iter().zip(&residuals[window..]) {
            sum += new - old;
            squares += sum * sum;
        }
        let length = window as f64;
        let ratio = squares / ((n - window + 1) as f64 * length * variance);
        (ratio - 1.0)
            / (2.0 * (2.0 * length - 1.0) * (length - 1.0) / (3.0 * length * n as f64)).sqrt()
    };
    let mut wavy: f64 = 0.0;
    for window in WINDOWS.into_iter().filter(|window| 40 * window <= n) {
        let excess = excess(window);
        wavy = wavy.max((excess - EVIDENCE.0) / (EVIDENCE.1 - EVIDENCE.0));
        if wavy >= 1.0 || window == WINDOWS[0] && excess < TOO_REGULAR {
            return WAVY;
        }
    }
    WHITE + (WAVY - WHITE) * wavy
}
