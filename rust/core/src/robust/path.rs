//! The hidden path: segments between redraws, and the probes that are outliers.

use std::ops::Range;

use super::data::{Data, START};
use super::sums::{Prefix, Residual, Sums};
use crate::data::draws::Run;

#[derive(Debug, Clone, Default)]
pub struct Path {
    /// The first probe of each segment, then the number of probes.
    pub starts: Vec<u32>,
    /// Each segment's state.
    pub states: Vec<u32>,
    /// In order.
    pub outliers: Vec<u32>,
}

impl Path {
    /// Each segment's probes, state and outliers.
    pub fn segments(&self) -> impl Iterator<Item = (Range<usize>, usize, &[u32])> {
        let mut rest = self.outliers.as_slice();
        self.starts.windows(2).zip(&self.states).map(move |(bounds, &state)| {
            let inside;
            (inside, rest) = rest.split_at(rest.iter().take_while(|&&t| t < bounds[1]).count());
            (bounds[0] as usize..bounds[1] as usize, state as usize, inside)
        })
    }

    /// Fills `sums` with those of each segment's probes that are not outliers.
    pub fn reduce(&self, data: &Data, prefix: &Prefix, sums: &mut Vec<Sums>) {
        sums.clear();
        sums.extend(self.segments().map(|(probes, _, outliers)| {
            let first = &data.probes[probes.start];
            let mut total = prefix.sums(data, probes.start + 1..probes.end);
            if outliers.first() != Some(&(probes.start as u32)) {
                total = total + Residual::fresh(first).sums(first);
            }
            for t in outliers.iter().map(|&t| t as usize).filter(|&t| t > probes.start) {
                total = total - prefix.stayed(data, t).sums(&data.probes[t]);
            }
            Sums { w: total.w.max(0.0), ..total }
        }));
    }

    /// The terms of ln p(y | path) that depend on neither the states nor σ.
    pub fn log_constant(&self, data: &Data, prefix: &Prefix) -> f64 {
        let (mut product, mut total) = (1.0, data.log_constant + prefix.log_gain);
        let mut multiply = |factor: f32| {
            product *= f64::from(factor);
            if !(1e-200..1e200).contains(&product) {
                total += std::mem::replace(&mut product, 1.0).ln();
            }
        };
        for (probes, _, outliers) in self.segments() {
            multiply(prefix.stayed(data, probes.start).gain.recip());
            for t in outliers.iter().map(|&t| t as usize) {
                let gain = if t > probes.start { prefix.stayed(data, t).gain } else { 1.0 };
                multiply(data.probes[t].outlier / gain);
            }
        }
        total + product.ln()
    }

    /// The path without its redraws to the same state.
    pub fn runs(&self, data: &Data) -> Vec<Run> {
        let ends = self.starts[1..].iter().zip(&self.states).enumerate();
        let changes = ends.filter(|&(i, (&end, state))| {
            data.probes[end as usize].class == START || self.states[i + 1] != *state
        });
        let mut runs = Vec::with_capacity(self.states.len());
        runs.extend(changes.map(|(_, (&end, &state))| Run { end, state }));
        runs.shrink_to_fit();
        runs
    }
}
