//! The model, slowly and in double precision.

use std::f64::consts::PI;

use super::super::Robust;
use super::super::params::{FOCAL, Params, total_weight};
use super::super::shares::SHARES;
use super::super::waves::grid::Piece;
use super::{BIAS, DEPTH, Input, OUTLIER_SCALE};
use crate::mcmc::log_normal_density;

#[derive(Clone, Copy)]
pub struct Twin<'a> {
    pub input: &'a Input,
    pub model: &'a Robust,
    pub params: &'a Params,
}

impl Twin<'_> {
    pub fn n_states(&self) -> usize {
        FOCAL + self.params.states.len()
    }

    pub fn level(&self, state: usize) -> f64 {
        let focal = || f64::from(self.model.prior.focal.levels[state]);
        state.checked_sub(FOCAL).map_or_else(focal, |i| self.params.states[i].level)
    }

    fn starts_chromosome(&self, t: usize) -> bool {
        self.input.offsets.contains(&(t as u32))
    }

    /// The chance of a redraw at probe `t`, from this state.
    pub fn redraw(&self, t: usize, state: usize) -> f64 {
        let rate = if state < FOCAL { self.model.prior.focal.rate } else { self.params.rate };
        if self.starts_chromosome(t) { 1.0 } else { 1.0 - (-rate * self.input.gaps[t]).exp() }
    }

    /// The chance that a redraw at probe `t` picks this state.
    pub fn pick(&self, t: usize, state: usize) -> f64 {
        let (prior, states) = (&self.model.prior, &self.params.states);
        let gap = if self.starts_chromosome(t) { prior.rate.recip() } else { self.input.gaps[t] };
        let focal = self.params.focal_share / (1.0 + prior.focal.rate * gap);
        match state.checked_sub(FOCAL) {
            None => focal * f64::from(prior.focal.pi[state]),
            Some(i) => (1.0 - focal) * states[i].weight / total_weight(states),
        }
    }

    /// The density of a value together with its being Gaussian about `mean`, and an outlier.
    pub fn densities(&self, t: usize, mean: f64) -> [f64; 2] {
        let (y, rate) = (self.input.values[t], self.params.outlier_rate);
        let clean =
            log_normal_density(y - mean, self.params.sigma / self.input.weights[t].sqrt()).exp();
        let outlier = OUTLIER_SCALE / (PI * (OUTLIER_SCALE.powi(2) + y * y));
        if y.is_finite() { [(1.0 - rate) * clean, rate * outlier] } else { [1.0, 0.0] }
    }

    /// The chances of the alt allele that a site may have in this state, all equally likely.
    pub fn chances(&self, state: usize) -> Vec<f64> {
        let shared = |i: usize| std::slice::from_ref(&SHARES[self.params.states[i].column]);
        let shares =
            state.checked_sub(FOCAL).map_or(&SHARES[..], shared).iter().flat_map(|&b| [b, 1.0 - b]);
        shares.map(|f| 0.003 + 0.994 * BIAS * f / (BIAS * f + 1.0 - f)).collect()
    }

    /// The likelihood of the reads at a probe's sites.
    pub fn alleles(&self, t: usize, state: usize) -> f64 {
        let sites = self
            .input
            .site_probes
            .iter()
            .zip(&self.input.shares)
            .filter(|site| *site.0 == t as u32);
        let site = |(_, &x): (_, &f32)| {
            let (chances, x) = (self.chances(state), f64::from(x));
            let reads = |f: &f64| (f.powf(x) * (1.0 - f).powf(1.0 - x)).powi(DEPTH as i32);
            chances.iter().map(reads).sum::<f64>() / chances.len() as f64
        };
        sites.map(site).product()
    }

    /// Without waves, for each probe: the probabilities of a redraw, a change, an outlier and a
    /// focal state, and the mean level.
    pub fn marginals(&self) -> Vec<[f64; 5]> {
        let (n, k) = (self.input.values.len(), self.n_states());
        let ratio = |t: usize, j: usize| self.densities(t, self.level(j)).iter().sum::<f64>();
        let emissions: Vec<_> =
            (0..n * k).map(|at| ratio(at / k, at % k) * self.alleles(at / k, at % k)).collect();
        let emission = |t: usize, j: usize| emissions[t * k + j];
        let redrawn = |t: usize, i: usize, j: usize| self.redraw(t, i) * self.pick(t, j);
        let step = |t, i, j| {
            (redrawn(t, i, j) + f64::from(i == j) * (1.0 - self.redraw(t, i))) * emission(t, j)
        };
        let (mut forward, mut backward) =
            (vec![vec![1.0 / k as f64; k]; n + 1], vec![vec![1.0; k]; n + 1]);
        for (t, u) in (0..n).zip((0..n).rev()) {
            for state in 0..k {
                forward[t + 1][state] = (0..k).map(|i| forward[t][i] * step(t, i, state)).sum();
                backward[u][state] = (0..k).map(|j| step(u, state, j) * backward[u + 1][j]).sum();
            }
        }
        let total: f64 = forward[n].iter().sum();
        let at = |t: usize| {
            let mut sums = [0.0; 5];
            for (i, j) in (0..k * k).map(|pair| (pair / k, pair % k)) {
                let around = forward[t][i] * backward[t + 1][j] / total;
                let both = around * step(t, i, j);
                sums[0] += around * redrawn(t, i, j) * emission(t, j);
                sums[1] += both * f64::from(i != j);
                sums[2] += both * self.densities(t, self.level(j))[1] / ratio(t, j);
                sums[3] += both * f64::from(j < FOCAL);
                sums[4] += both * self.level(j);
            }
            sums
        };
        (0..n).map(at).collect()
    }

    /// The waves' power at cosine `k` of a piece.
    pub fn power(&self, piece: &Piece, k: usize) -> f64 {
        let spectrum = &self.model.waves.spectrum;
        let band = usize::from(spectrum.bands[piece.blocks.start + k]);
        let components = spectrum.shapes.iter().zip(&self.params.amplitudes);
        components.map(|(shape, amplitude)| f64::from(shape[band]) * amplitude * amplitude).sum()
    }

    /// For a value at each probe, Σv times it in each block of a piece.
    pub fn by_block(&self, piece: &Piece, values: &[f64]) -> Vec<f64> {
        let (mut sums, mut left) = (vec![0.0; piece.blocks.len()], -piece.origin);
        for (t, value) in
            values.iter().enumerate().filter(|(t, _)| self.input.values[*t].is_finite())
        {
            let right = left + self.input.weights[t];
            for (block, sum) in sums.iter_mut().enumerate() {
                let edge = block as f64 * piece.width;
                *sum += value * (right.min(edge + piece.width) - left.max(edge)).max(0.0);
            }
            left = right;
        }
        sums
    }

    /// σ² times the precision of the residuals with the waves summed out, between two profiles.
    pub fn product(&self, a: &[f64], b: &[f64]) -> f64 {
        let observed = (0..a.len()).filter(|&t| self.input.values[t].is_finite());
        let mut total: f64 = observed.map(|t| self.input.weights[t] * a[t] * b[t]).sum();
        for piece in self.model.waves.grid.pieces() {
            let (count, sums) =
                (piece.blocks.len(), [a, b].map(|values| self.by_block(piece, values)));
            for k in 0..count {
                let term = |sums: &[f64]| {
                    (0..count).map(|block| sums[block] * cosine(count, k, block)).sum::<f64>()
                };
                let gain =
                    self.power(piece, k) / (self.power(piece, k) + self.params.sigma.powi(2));
                total -= gain * term(&sums[0]) * term(&sums[1]) / piece.width;
            }
        }
        total
    }
}

/// The orthonormal cosine `k` of `count` blocks.
pub fn cosine(count: usize, k: usize, block: usize) -> f64 {
    let norm = (if k == 0 { 1.0 } else { 2.0 } / count as f64).sqrt();
    norm * (PI * k as f64 * (block as f64 + 0.5) / count as f64).cos()
}
