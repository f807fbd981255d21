//! The likelihood with the waves summed out.
//!
//! Raising a stretch by δ adds (δB − δ²A/2)/σ² to the log-likelihood. B is the sum of v times what
//! is left of the residuals once the mean of the waves is taken out. A is the stretch's weight, less
//! the sum of the smoother over it. Both are differences between two [`Edge`]s.

use super::data::Data;
use super::lanes::Lanes;
use super::path::Path;
use super::residuals::Residuals;
use super::waves::{Course, Grid, Place, Smoother};

/// The left edge of a probe.
#[derive(Debug, Clone, Copy, Default)]
pub struct Edge {
    pub probe: u32,
    pub place: Place,
    /// Σv before it.
    pub weight: f64,
    /// The smoother's sum over all before it.
    pub smoothed: f64,
    /// B of all before it.
    pub pull: f64,
}

#[derive(Clone, Copy)]
pub struct Marginal<'a> {
    pub data: &'a Data,
    pub grid: &'a Grid,
    pub smoother: &'a Smoother,
}

impl Marginal<'_> {
    /// The edges of `probes`, which are in order and include every start of the path, each with the
    /// segment that it lies in. `mean` is that of the waves given this path.
    pub fn edges<'b>(
        self,
        (lanes, path, residuals, mean): (&'b Lanes, &'b Path, &'b Residuals, &'b Course),
        probes: impl Iterator<Item = u32> + 'b,
    ) -> impl Iterator<Item = (Edge, usize)> + 'b
    where
        Self: 'b,
    {
        let mut outliers = 0;
        let (mut last, mut segment, mut level, mut explained) = (Edge::default(), 0, 0.0, 0.0);
        probes.map(move |t| {
            let probe = &self.data.probes[t as usize];
            let place = self.grid.place(self.data, t as usize, last.place.piece);
            explained += level * (probe.weight - last.weight);
            outliers +=
                path.outliers[outliers..].iter().take_while(|&&outlier| outlier < t).count();
            segment += usize::from(t == path.starts[segment + 1]);
            level = path.states.get(segment).map_or(0.0, |&state| lanes.level(usize::from(state)));
            last = Edge {
                probe: t,
                place,
                weight: probe.weight,
                smoothed: self.smoother.before(self.grid, place, place),
                pull: probe.sum + residuals.corrections()[outliers]
                    - explained
                    - mean.before(place),
            };
            (last, segment)
        })
    }

    /// The smoother's sum over the probes before `a` and those before `b`, for `a` not after `b`.
    #[inline(always)]
    pub fn smoothed(&self, a: &Edge, b: &Edge) -> f64 {
        self.smoother.before(self.grid, a.place, b.place)
    }

    /// A of the stretch between two edges.
    #[inline(always)]
    pub fn weight(&self, from: &Edge, to: &Edge) -> f64 {
        let smoothed = from.smoothed + to.smoothed - 2.0 * self.smoothed(from, to);
        (to.weight - from.weight - smoothed).max(0.0)
    }

    /// Updates the pulls for a rise of the stretch between two of the edges.
    pub fn raise(&self, edges: &mut [Edge], from: usize, to: usize, rise: f64) {
        let (a, b) = (edges[from], edges[to]);
        let first = edges.partition_point(|edge| edge.place.piece < a.place.piece);
        for edge in &mut edges[first..from] {
            edge.pull += rise * (self.smoothed(edge, &b) - self.smoothed(edge, &a));
        }
        for edge in &mut edges[from..to] {
            let smoothed = self.smoothed(edge, &b) - self.smoothed(&a, edge);
            edge.pull += rise * (smoothed - (edge.weight - a.weight));
        }
        let mut change = 0.0;
        let mut piece = b.place.piece;
        for edge in &mut edges[to..] {
            // From the next piece on, it is the same at every edge.
            if piece <= b.place.piece {
                change = rise
                    * (self.smoothed(&b, edge) - self.smoothed(&a, edge) - (b.weight - a.weight));
                piece = edge.place.piece;
            }
            edge.pull += change;
        }
    }
}
