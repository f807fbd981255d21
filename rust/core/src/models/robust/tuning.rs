//! Chooses each probe's chance of being opened. Any choice is exact; a good one mixes fast.

use rayon::prelude::*;

use super::data::Data;
use super::filter::{Filter, Smoothed};
use super::noise::{contrast, step_scale};
use super::openings::Chances;
use super::path::Path;
use super::{Robust, Walker};
use crate::mcmc::{Rng, uniform};

/// Smoothing in overlapping windows bounds the memory, and is close enough for a proposal.
const WINDOW: usize = 512;
const MARGIN: usize = 24;
/// The filter's chance is this multiple of the probability of a change.
const PER_CHANGE: f32 = 4.0;
/// A step of this many sds is clear, between two probes or between this many on each side.
const CLEAR: f64 = 3.5;
const SIDE: usize = 6;
/// Most runs end within two rounds. One that has gone past this many sweeps repays more effort in each.
const PATIENCE: usize = 100;
/// The chance for repainting at a breakpoint that a chain has, and at one that it had.
const SEEN: (f32, f32) = (0.15, 0.3);

/// The chances for each move that opens probes.
#[derive(Debug, Clone)]
pub struct Tuning {
    pub filter: Chances,
    pub filter_floor: f32,
    pub outliers: Chances,
    pub outlier_floor: f32,
    pub repaint: Chances,
    /// Whether to regroup, and to try more jumps.
    pub thorough: bool,
}

impl Tuning {
    /// Before the parameters are known: at large steps, and enough other probes to find the rest.
    ///
    /// The first path must catch the clear steps. The waves take up any that it misses, and the priors
    /// that then follow the waves would keep them there.
    pub fn first(data: &Data) -> Self {
        let n = data.n_probes();
        let step = |t: usize, side: usize| contrast(data.sums(t - side..t), data.sums(t..t + side));
        let [mut filter, mut outliers, repaint] = [(); 3].map(|()| vec![0; n]);
        for t in 1..n {
            let size = step(t, 1).abs() / data.noise;
            if size > 2.2 {
                outliers[t - 1..=t].fill(u8::MAX);
                filter[t] = if size > CLEAR { u8::MAX } else { 0 };
                filter[t - 1] |= filter[t];
            }
        }
        // The noise alone would let waves pass for steps, and the typical step would hide frequent ones.
        let inner = SIDE..(n + 1).saturating_sub(SIDE);
        let some = inner.clone().step_by(1 + n / 1000).map(|t| step(t, SIDE));
        let limit = CLEAR * (data.noise * step_scale(&mut some.collect()).max(data.noise)).sqrt();
        inner.filter(|&t| step(t, SIDE).abs() > limit).for_each(|t| filter[t] = u8::MAX);
        Self::of([filter, outliers, repaint], 0.03, 0.005)
    }

    /// Highest where the chains leave the path in doubt.
    pub fn new(model: &Robust, walkers: &[&Walker]) -> Self {
        let n = model.data.n_probes();
        let outlier_floor = (0.001 + 0.3 * walkers[0].params.outlier_rate) as f32;
        let mut chances = [(); 3].map(|()| vec![0; n]);
        let [filter, outliers, repaint] =
            chances.each_mut().map(|chances| chances.par_chunks_mut(WINDOW));
        (filter, outliers, repaint).into_par_iter().enumerate().with_min_len(8).for_each_init(
            || (Filter::new(model.isa), Vec::new(), Vec::new()),
            |(smoother, open, marginals), (window, (filter, outliers, repaint))| {
                let (first, walker) = (window * WINDOW, walkers[window % walkers.len()]);
                open.clear();
                open.extend(
                    first.saturating_sub(MARGIN) as u32..=n.min(first + WINDOW + MARGIN) as u32,
                );
                smoother.load(
                    model.given(&walker.wave),
                    &walker.lanes,
                    (&[], &[0.0]),
                    open,
                    |_| 1.0,
                    &mut Vec::new(),
                );
                smoother.smooth(&walker.lanes, marginals);
                let marginals = &marginals[first - open[0] as usize..][..filter.len()];
                for (t, &Smoothed { change, outlier, focal }) in marginals.iter().enumerate() {
                    filter[t] = Chances::rounded(
                        PER_CHANGE * (change + 0.5 * focal * (1.0 - focal)) - 0.01,
                    );
                    outliers[t] =
                        Chances::rounded(if outlier > 3.0 * outlier_floor { outlier } else { 0.0 });
                    repaint[t] = Chances::rounded(0.4 * change);
                }
            },
        );
        walkers.iter().for_each(|walker| raise_along(&walker.path, SEEN.0, &mut chances));
        let thorough = walkers[0].sweeps > PATIENCE;
        if thorough {
            let past = walkers.iter().flat_map(|walker| &walker.totals.past);
            past.for_each(|path| raise_along(path, SEEN.1, &mut chances));
        }
        Self { thorough, ..Self::of(chances, (0.0015 + 10.0 / n as f32).min(1.0), outlier_floor) }
    }

    fn of(
        [filter, outliers, repaint]: [Vec<u8>; 3],
        filter_floor: f32,
        outlier_floor: f32,
    ) -> Self {
        let [filter, outliers, repaint] = [filter, outliers, repaint].map(Chances::new);
        Self { filter, filter_floor, outliers, outlier_floor, repaint, thorough: false }
    }

    /// A floor for repainting, from about one probe a chromosome to one in twenty blocks. Varying it
    /// gives stretches of every length.
    pub fn repaint_floor(model: &Robust, rng: &mut Rng) -> f32 {
        let n = model.data.n_probes() as f64;
        let low = model.data.n_chromosomes() as f64 / n;
        let high = (model.waves.grid.n_blocks() as f64 / (20.0 * n)).max(low);
        (low * (high / low).powf(uniform(rng))).min(0.5) as f32
    }
}

/// Chains may differ in their breakpoints, and each must be able to take up or drop the others'.
fn raise_along(path: &Path, chance: f32, [filter, _, repaint]: &mut [Vec<u8>; 3]) {
    let n = filter.len();
    // A run of outliers can become a focal event only if all of it is open.
    for t in
        path.outliers.windows(2).filter(|pair| pair[0] + 1 == pair[1]).map(|pair| pair[0] as usize)
    {
        if filter[t].max(filter[t + 1]) > Chances::rounded(0.02) {
            filter[t..n.min(t + 3)].fill(u8::MAX);
        }
    }
    let changes = path.starts[1..]
        .iter()
        .zip(path.states.windows(2))
        .filter(|(_, states)| states[0] != states[1]);
    for t in changes.map(|(&t, _)| t as usize) {
        repaint[t] = repaint[t].max(Chances::rounded(chance));
        for near in &mut filter[t.saturating_sub(2)..n.min(t + 3)] {
            *near = (*near).max(Chances::rounded(0.2));
        }
    }
}
