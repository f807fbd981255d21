//! Probabilistic regions of common alteration (Rueda and Díaz-Uriarte 2009): pREC-A and pREC-S.
//!
//! The probability of a run of loci is the weight of the [`WeightedRun`]s that contain it.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::stretches::WeightedRun;
use crate::error::{Result, ensure};

/// Sums of weights are rounded, so a probability this far under its threshold still reaches it.
const SLACK: f64 = 1e-9;
const MAX_MEMBERS: usize = 50_000_000;

/// Runs whose probability, given as their weight, is at least `p`. `stretches` rise by start.
///
/// With `overlap`, these are all the runs that cannot be widened. Without, they are pREC-A's:
/// scanning from the left, each is extended as far as it goes, and the next starts after it.
pub fn probable_runs(stretches: &[WeightedRun], p: f64, overlap: bool) -> Vec<WeightedRun> {
    let n = stretches.iter().map(|stretch| stretch.end).max().unwrap_or(0);
    let least = (p - SLACK).max(SLACK);
    let mut waiting = stretches.iter().peekable();
    // `mass` is the weight of the stretches that have begun and that hold locus `end`.
    let (mut ending, mut end, mut mass) = (vec![0.0; n as usize + 1], 0, 0.0);
    let mut runs = Vec::new();
    for start in 0..n {
        if end < start {
            end = start;
            mass -= ending[end as usize];
        }
        while let Some(stretch) = waiting.next_if(|stretch| stretch.start <= start) {
            if stretch.end > end {
                ending[stretch.end as usize] += stretch.weight;
                mass += stretch.weight;
            }
        }
        if overlap || end == start {
            let mut last = None;
            while end < n && mass >= least {
                end += 1;
                last = Some(WeightedRun { start, end, weight: mass.min(1.0) });
                mass -= ending[end as usize];
            }
            runs.extend(last);
        }
    }
    runs
}

/// Runs of loci, each with the samples that share it.
#[derive(Debug, Default)]
pub struct Shared {
    pub starts: Vec<u32>,
    pub ends: Vec<u32>,
    pub counts: Vec<u32>,
    /// The samples of each run in turn, in rising order.
    pub members: Vec<u32>,
}

/// pREC-S: the runs in at least `min_samples` samples that would lose one by being widened.
///
/// `runs` are the (start, end, sample) of each sample's overlapping [`probable_runs`], by start.
pub fn shared_runs(runs: &[(u32, u32, u32)], min_samples: usize) -> Result<Shared> {
    let n_samples = runs.iter().map(|run| run.2 as usize + 1).max().unwrap_or(0);
    // How far each sample reaches from the current start, and the samples in order of that.
    let (mut last_end, mut furthest) = (vec![0; n_samples], BTreeSet::new());
    let mut shared = Shared::default();
    for begun in runs.chunk_by(|a, b| a.0 == b.0) {
        let start = begun[0].0;
        // A run cannot be widened to the left if it ends in what one of its samples has just won.
        let mut won = Vec::new();
        for &(_, end, sample) in begun {
            let before = std::mem::replace(&mut last_end[sample as usize], end);
            furthest.remove(&(Reverse(before), sample));
            furthest.insert((Reverse(end), sample));
            won.push(before + 1..=end);
        }
        let active: Vec<_> = furthest.iter().take_while(|(end, _)| end.0 > start).collect();
        for count in (min_samples.max(1)..=active.len()).rev() {
            let end = active[count - 1].0.0;
            let all = active.get(count).is_none_or(|next| next.0.0 < end);
            if all && won.iter().any(|ends| ends.contains(&end)) {
                let first = shared.members.len();
                ensure(
                    first < MAX_MEMBERS,
                    "pREC-S would list over 50 million samples in all. Raise min_samples.",
                )?;
                shared.members.extend(active[..count].iter().map(|member| member.1));
                shared.members[first..].sort_unstable();
                shared.starts.push(start);
                shared.ends.push(end);
                shared.counts.push(count as u32);
            }
        }
    }
    Ok(shared)
}
