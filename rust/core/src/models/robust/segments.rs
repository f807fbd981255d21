//! The segments' levels, with the waves summed out: a Gaussian in as many dimensions as segments.
//!
//! Raising the levels by Δ adds (BᵀΔ − ΔᵀQΔ/2)/σ² to the log-likelihood.

use super::marginal::{Edge, Marginal};
use crate::mcmc::{Rng, normal};

#[derive(Debug, Clone, Default)]
pub struct Segments {
    /// The start of each, then the end of the last.
    pub edges: Vec<Edge>,
    /// B.
    pub pulls: Vec<f64>,
    /// The diagonal of Q, and its other entries: for each segment, those with the next few.
    pub weights: Vec<f64>,
    couplings: Vec<f64>,
    row_ends: Vec<u32>,
    row: Vec<f64>,
}

/// A value for a segment that is independent of all others, given an auxiliary variable.
#[derive(Debug, Clone, Copy, Default)]
pub struct Evidence {
    pub weight: f64,
    pub mean: f64,
}

impl Segments {
    pub fn clear(&mut self) {
        self.edges.clear();
        self.pulls.clear();
        self.weights.clear();
        self.couplings.clear();
        self.row_ends.clear();
    }

    /// Adds the segments of one chromosome, from their starts and its end.
    pub fn push_chromosome(&mut self, marginal: Marginal, edges: impl Iterator<Item = Edge>) {
        self.edges.pop();
        let first = self.edges.len();
        self.edges.extend(edges);
        let edges = &self.edges[first..];
        // The smoother's sums between the segment's start and each later edge.
        self.row.clear();
        for (g, ends) in edges.windows(2).enumerate() {
            let (from, to) = (&ends[0], &ends[1]);
            self.pulls.push(to.pull - from.pull);
            self.weights.push(marginal.weight(from, to));
            let later = &edges[g + 1..];
            let reach = later.partition_point(|edge| edge.place.piece <= to.place.piece);
            let later = &later[..later.len().min(reach + 1)];
            for edge in &later[self.row.len().saturating_sub(g + 1).min(later.len())..] {
                self.row.resize(self.row.len().max(g + 1), 0.0);
                self.row.push(marginal.smoothed(from, edge));
            }
            let mut before = 0.0;
            for (h, (edge, slot)) in later.iter().zip(&mut self.row[g + 1..]).enumerate() {
                let through = marginal.smoothed(to, edge);
                let sum = through - std::mem::replace(slot, through);
                if h > 0 {
                    self.couplings.push(before - sum);
                }
                before = sum;
            }
            self.row_ends.push(self.couplings.len() as u32);
        }
    }

    /// A segment's entries of Q with the segments right after it.
    #[inline]
    pub fn row(&self, g: usize) -> &[f64] {
        let start = g.checked_sub(1).map_or(0, |before| self.row_ends[before]);
        &self.couplings[start as usize..self.row_ends[g] as usize]
    }

    /// Calls `visit` with each segment and its row.
    #[inline]
    pub fn for_rows(&self, mut visit: impl FnMut(usize, &[f64])) {
        (0..self.row_ends.len()).for_each(|g| visit(g, self.row(g)));
    }

    /// Makes the segments independent, at their present `levels`.
    ///
    /// With D the row sums of |Q|, D − Q is LLᵀ for an L with one column per pair of segments. Given
    /// u ~ N(LᵀΔ, σ²), the pairs' terms cancel, and the precision of the levels is D/σ².
    pub fn decouple(
        &self,
        levels: &[f64],
        sigma: f64,
        rng: &mut Rng,
        evidence: &mut Vec<Evidence>,
    ) {
        evidence.clear();
        let alone = self.weights.iter().zip(&self.pulls);
        evidence.extend(alone.map(|(&weight, &mean)| Evidence { weight, mean }));
        self.for_rows(|g, row| {
            let (own, later) = evidence[g..].split_first_mut().expect("g is a segment");
            for (other, &coupling) in later.iter_mut().zip(row) {
                let shared = sigma * coupling.abs().sqrt() * normal(rng);
                own.weight += coupling.abs();
                other.weight += coupling.abs();
                own.mean += shared;
                other.mean -= shared * coupling.signum();
            }
        });
        for (evidence, level) in evidence.iter_mut().zip(levels) {
            evidence.mean = level + evidence.mean / (evidence.weight + 1e-9);
        }
    }

    /// Updates the pulls for these rises of the levels.
    pub fn raise(&mut self, rises: &[f64]) {
        let mut pulls = std::mem::take(&mut self.pulls);
        self.for_rows(|g, row| {
            let mut own = self.weights[g] * rises[g];
            for ((pull, rise), coupling) in pulls[g + 1..].iter_mut().zip(&rises[g + 1..]).zip(row)
            {
                *pull -= coupling * rises[g];
                own += coupling * rise;
            }
            pulls[g] -= own;
        });
        self.pulls = pulls;
    }
}
