//! Whether chains agree: rank-normalised R̂ and ESS (Vehtari et al. 2021), and the stopping rule.

use crate::data::draws::{Draws, Paths};
use crate::data::observations::Observations;
use crate::data::scale::{mean, median, variance};
use crate::posterior::interpretation::{Interpretation, Rule};
use crate::posterior::likeliest;

const MAX_RHAT: f64 = 1.05;
/// The share of probes that the two halves of the chains may call differently, and a number more.
/// It is half what two seeds may differ by, since a run stops at the first round that passes.
const MAX_DISAGREEMENT: (f64, f64) = (0.0025, 5.0);
/// A probability near ½ never settles on one call, so calls may differ within this of each other.
const TOSS_UP: f64 = 0.15;

/// Whether the chains of one part agree on the log-likelihood, on σ and on the calls.
pub fn agree(draws: &Draws, chains: usize, data: &Observations, rule: &Rule) -> bool {
    let (paths, n) = (draws.paths(), data.len() as f64);
    let width = draws.scalars.len() / paths.n_draws();
    let trace = |i| draws.scalars.iter().skip(i).step_by(width).copied().collect::<Vec<_>>();
    (0..2).all(|i| rhat(&trace(i), chains) < MAX_RHAT) && {
        let Interpretation { loss, gain, .. } =
            Interpretation::new(&paths, &draws.states(), data, rule);
        let by_row = Paths { states: &draws.run_rows(), ..paths };
        disagreement(&by_row, &loss, &gain, TOSS_UP) <= MAX_DISAGREEMENT.0 + MAX_DISAGREEMENT.1 / n
    }
}

/// The share of probes that the first and the second half of the draws call differently, and with
/// probabilities at least `slack` apart.
pub fn disagreement(paths: &Paths, loss: &[f64], gain: &[f64], slack: f64) -> f64 {
    let half = paths.n_draws() / 2;
    let of = |draws: std::ops::Range<usize>| {
        [loss, gain].map(|label| paths.average(label, draws.clone()))
    };
    let (first, second) = rayon::join(|| of(0..half), || of(half..paths.n_draws()));
    let call = |[loss, gain]: &[Vec<f64>; 2], t: usize| likeliest(loss[t], gain[t]);
    let differs = |&t: &usize| {
        call(&first, t) != call(&second, t)
            && (0..2).any(|i| (first[i][t] - second[i][t]).abs() >= slack)
    };
    (0..paths.n_probes()).filter(differs).count() as f64 / paths.n_probes() as f64
}

/// Split R̂ of the ranks, or of the ranks of distances from the median if that is larger.
///
/// `trace` holds chains of equal length, one after another. NaN with fewer than four draws each.
pub fn rhat(trace: &[f64], chains: usize) -> f64 {
    let Some((halves, length)) = split(trace, chains) else { return f64::NAN };
    let centre = median(&mut halves.clone());
    let folded: Vec<f64> = halves.iter().map(|x| (x - centre).abs()).collect();
    let of = |values: &[f64]| {
        let (within, pooled) = variances(&normal_scores(values), length);
        if pooled > 0.0 { (pooled / within).sqrt() } else { 1.0 }
    };
    of(&halves).max(of(&folded))
}

/// Bulk effective sample size, with Geyer's initial monotone sequence.
pub fn ess(trace: &[f64], chains: usize) -> f64 {
    let Some((halves, length)) = split(trace, chains) else { return f64::NAN };
    let mut scores = normal_scores(&halves);
    let total = scores.len() as f64;
    let (within, pooled) = variances(&scores, length);
    if pooled <= 0.0 {
        return total;
    }
    for chain in scores.chunks_mut(length) {
        let centre = mean(chain);
        chain.iter_mut().for_each(|x| *x -= centre);
    }
    let correlation = |lag: usize| {
        let products = scores.chunks(length).flat_map(|chain| chain.iter().zip(&chain[lag..]));
        let covariance = products.map(|(a, b)| a * b).sum::<f64>() / total;
        if lag == 0 { 1.0 } else { 1.0 - (within - covariance) / pooled }
    };
    let (mut time, mut ceiling) = (-1.0, f64::INFINITY);
    for lag in (0..length - 1).step_by(2) {
        let (even, odd) = (correlation(lag), correlation(lag + 1));
        if even + odd <= 0.0 || lag + 4 >= length {
            time += even.max(0.0);
            break;
        }
        ceiling = ceiling.min(even + odd);
        time += 2.0 * ceiling;
    }
    total / time.max(1.0 / total.log10())
}

/// The first and last half of each chain, and their length.
fn split(trace: &[f64], chains: usize) -> Option<(Vec<f64>, usize)> {
    let half = trace.len().checked_div(2 * chains).filter(|&half| half >= 2)?;
    let halves = trace
        .chunks_exact(trace.len() / chains)
        .flat_map(|chain| [&chain[..half], &chain[chain.len() - half..]]);
    Some((halves.flatten().copied().collect(), half))
}

/// The mean variance within chains, and the estimate that adds the variance between them.
fn variances(values: &[f64], length: usize) -> (f64, f64) {
    let (means, variances): (Vec<_>, Vec<_>) =
        values.chunks(length).map(|x| (mean(x), variance(x))).unzip();
    let within = mean(&variances);
    (within, within * (length - 1) as f64 / length as f64 + variance(&means))
}

/// Normal quantiles of the ranks; ties share their mean rank.
fn normal_scores(values: &[f64]) -> Vec<f64> {
    let mut order: Vec<(f64, usize)> = values.iter().copied().zip(0..).collect();
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut scores, mut below) = (vec![0.0; values.len()], 0);
    for ties in order.chunk_by(|a, b| a.0 == b.0) {
        let rank = below as f64 + (ties.len() + 1) as f64 / 2.0;
        let score = normal_quantile((rank - 0.375) / (values.len() as f64 + 0.25));
        ties.iter().for_each(|&(_, index)| scores[index] = score);
        below += ties.len();
    }
    scores
}

/// Φ⁻¹(p): Tukey's lambda approximation, then two steps of Halley's method.
fn normal_quantile(p: f64) -> f64 {
    let mut z = 4.91 * (p.powf(0.14) - (1.0 - p).powf(0.14));
    for _ in 0..2 {
        let excess = 0.5 * libm::erfc(-z * std::f64::consts::FRAC_1_SQRT_2) - p;
        let step = excess * std::f64::consts::TAU.sqrt() * (0.5 * z * z).exp();
        z -= step / (1.0 + 0.5 * z * step);
    }
    z
}
