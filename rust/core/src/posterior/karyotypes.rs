//! What the draws together say of major and minor copies, at probes and in regions.

use std::ops::Range;

use super::{Call, likeliest};
use crate::data::draws::Paths;

/// The paths, with a state for each run: 256 × major + minor copies.
#[derive(Debug, Clone, Copy)]
pub struct Karyotypes<'a> {
    pub paths: Paths<'a>,
    pub states: &'a [u16],
}

impl Karyotypes<'_> {
    /// The probes and the number of each run of one draw.
    pub fn runs(&self, draw: usize) -> impl Iterator<Item = (Range<usize>, usize)> {
        self.paths.runs(draw).map(|(probes, _)| probes).zip(self.paths.offsets[draw] as usize..)
    }

    /// For each probe, the likeliest state among those that go with its likeliest call, and the
    /// probability of that state. `calls` has each run's.
    pub fn likeliest(&self, calls: &[u8]) -> (Vec<u16>, Vec<f64>) {
        let (n_probes, n_draws) = (self.paths.n_probes(), self.paths.n_draws());
        let mut changes = Vec::with_capacity(self.states.len());
        for draw in 0..n_draws {
            let mut before = None;
            for (probes, run) in self.runs(draw) {
                let own = Some((calls[run], self.states[run]));
                if own != before {
                    changes.push((probes.start as u32, before, own));
                    before = own;
                }
            }
        }
        changes.sort_unstable_by_key(|change| change.0);
        // The draws that have each call and state at the current probe.
        let mut counts: Vec<((u8, u16), i32)> = Vec::new();
        let (mut best, mut chances) = (Vec::with_capacity(n_probes), Vec::with_capacity(n_probes));
        let mut groups = changes.chunk_by(|a, b| a.0 == b.0).peekable();
        while let Some(group) = groups.next() {
            let moves = group.iter().flat_map(|&(_, old, new)| [(old, -1), (new, 1)]);
            for (key, step) in moves.filter_map(|(key, step)| Some((key?, step))) {
                match counts.iter_mut().find(|count| count.0 == key) {
                    Some(count) => count.1 += step,
                    None => counts.push((key, step)),
                }
            }
            counts.retain(|count| count.1 > 0);
            let with = |call: u8| counts.iter().filter(move |((own, _), _)| *own == call);
            let chance = |call| f64::from(with(call).map(|c| c.1).sum::<i32>()) / n_draws as f64;
            let call = likeliest(chance(Call::Loss as u8), chance(Call::Gain as u8)) as u8;
            let found = with(call).map(|&((_, state), count)| (count, !state)).max();
            let ((count, state), end) = (found.unwrap_or_default(), groups.peek().map(|g| g[0].0));
            best.resize(end.map_or(n_probes, |end| end as usize), !state);
            chances.resize(best.len(), f64::from(count) / n_draws as f64);
        }
        (best, chances)
    }

    /// For each region, given with a state: the expected share of it that has the state, and the
    /// probability that this is over `least`. With `values`, each run counts by its own.
    pub fn shares(
        &self,
        values: Option<&[f32]>,
        regions: &[(Range<usize>, u16)],
        size_before: &[f64],
        least: f64,
    ) -> Vec<[f64; 2]> {
        let mut order: Vec<usize> = (0..regions.len()).collect();
        order.sort_by_key(|&i| regions[i].0.start);
        let (ends, mut sums) = (self.paths.ends, vec![[0.0; 2]; regions.len()]);
        for &first in &self.paths.offsets[..self.paths.n_draws()] {
            let mut first = first as usize;
            for &i in &order {
                let (Range { start, end }, state) = regions[i].clone();
                first += ends[first..].iter().take_while(|&&end| end as usize <= start).count();
                let (mut run, mut from, mut size) = (first, start, 0.0);
                while from < end {
                    let to = end.min(ends[run] as usize);
                    if self.states[run] == state {
                        let value = values.map_or(1.0, |values| f64::from(values[run]));
                        size += value * (size_before[to] - size_before[from]);
                    }
                    (run, from) = (run + 1, to);
                }
                let share = size / (size_before[end] - size_before[start]);
                sums[i][0] += share;
                sums[i][1] += f64::from(share > (least + 1e-9).min(1.0 - 1e-9));
            }
        }
        let mean = |sum: f64| sum / self.paths.n_draws() as f64;
        sums.into_iter().map(|sums| sums.map(mean)).collect()
    }
}
