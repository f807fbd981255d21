//! What a chain keeps of its position.

use std::collections::VecDeque;

use super::data::{START, TIED};
use super::params::{FOCAL, MAX_STATES, Params, total_weight};
use super::path::Path;
use super::shares::SHARES;
use super::waves::Course;
use super::{Robust, Walker};
use crate::data::draws::{Draw, Run};
use crate::mcmc::chain::Tracks;
use crate::mcmc::{Rng, normal};

pub const SCALARS: &[&str] =
    &["log_likelihood", "sigma", "waviness", "rate", "focal_share", "correlation", "outlier_rate"];

/// The prior sd of a run's own level about its state's: at the middle level, and its growth with
/// the distance from there. Subclones and the platform's response scatter real levels that much.
const SCATTER: (f64, f64) = (0.01, 0.2);
/// The standard error of the level of a run without values.
const WIDEST_ERROR: f64 = 2.0;
/// A call needs this many sds of the waves, and this share of the noise: noise is skewed, and moves
/// the mean wherever it is larger.
const WAVE_SDS: f64 = 3.0;
const NOISE_SHARE: f64 = 0.25;
/// The limits of that threshold. Beyond the upper one, it would hide single copies of most tumours.
const THRESHOLD: (f64, f64) = (0.05, 0.2);
/// Waves that average out over this share of the sample cannot lift an arm. They raise the threshold
/// no further than to one copy in about a sixth of the cells.
const BROAD: f64 = 0.005;
const SHORT_WAVES: f64 = 0.125;
/// The number of past paths that are kept, and of draws from one to the next.
const PAST: usize = 8;

/// Sums over a chain's draws of what is too large to keep for each.
#[derive(Debug, Clone)]
pub struct Totals {
    outliers: Vec<f32>,
    wave: Course,
    draws: f32,
    /// A few of the latest paths, some draws apart.
    pub past: VecDeque<Path>,
}

impl Totals {
    pub fn new(model: &Robust) -> Self {
        Self {
            outliers: vec![0.0; model.data.n_probes()],
            wave: Course::flat(&model.waves),
            draws: 0.0,
            past: VecDeque::new(),
        }
    }

    /// The driver drops early draws. Sums cannot give them back one by one, so they fade.
    pub fn fade(&mut self) {
        self.outliers.iter_mut().chain([&mut self.draws]).for_each(|sum| *sum *= 0.5);
        self.wave.scale(0.5);
    }
}

pub fn tracks(model: &Robust, walkers: Vec<Walker>) -> Tracks {
    let mut totals = walkers.into_iter().map(|walker| walker.totals);
    let mut all = totals.next().expect("a run has a chain");
    for more in totals {
        all.outliers.iter_mut().zip(more.outliers).for_each(|(sum, more)| *sum += more);
        all.wave.add(&more.wave);
        all.draws += more.draws;
    }
    let mut last = 0.0;
    for (sum, probe) in all.outliers.iter_mut().zip(&model.data.probes) {
        last = if probe.class == TIED { last } else { (*sum / all.draws).min(1.0) };
        *sum = last;
    }
    all.wave.scale(f64::from(all.draws).recip());
    Tracks { outliers: all.outliers, wave: all.wave.by_probe(&model.data, &model.waves.grid) }
}

/// The draw, in which each run has a level of its own: given its probes, with the waves summed out.
pub fn draw(model: &Robust, walker: &mut Walker, rng: &mut Rng) -> Draw {
    let (labels, middle) = (labels(model, walker), middle_level(walker));
    let Walker { params, path, lanes, segments, totals, .. } = walker;
    totals.draws += 1.0;
    totals.wave.add(&walker.wave);
    path.outliers.iter().for_each(|&t| totals.outliers[t as usize] += 1.0);
    if (totals.draws as usize).is_multiple_of(PAST) {
        totals.past.truncate(PAST - 1);
        totals.past.push_front(path.clone());
    }

    let (data, marginal) = (&model.data, model.marginal(&walker.smoother));
    let (mut runs, mut run_levels) =
        (Vec::with_capacity(labels.len()), Vec::with_capacity(labels.len()));
    let mut run_estimates = Vec::with_capacity(labels.len());
    let (mut first, mut pull) = (0, 0.0);
    for (g, ((probes, own), &state)) in path.segments().zip(&labels).enumerate() {
        pull += if own == state { segments.pulls[g] } else { 0.0 };
        if data.probes[probes.end].class != START && labels[g + 1] == state {
            continue;
        }
        let level = lanes.level(state);
        let scatter = SCATTER.0 + SCATTER.1 * (level - middle).abs();
        let held = marginal.weight(&segments.edges[first], &segments.edges[g + 1]);
        let weight = held + (params.sigma / scatter).powi(2);
        let alone = held + (params.sigma / WIDEST_ERROR).powi(2);
        let estimate = [data.centre + level + pull / alone, params.sigma / alone.sqrt()];
        run_estimates.push(estimate.map(|x| x as f32));
        let rise = (pull + params.sigma * weight.sqrt() * normal(rng)) / weight;
        run_levels.push((data.centre + level + rise) as f32);
        // A focal event is listed under the nearest shared state.
        let nearest = || {
            params
                .states
                .windows(2)
                .filter(|pair| pair[0].level + pair[1].level < 2.0 * level)
                .count()
        };
        runs.push(Run {
            end: probes.end as u32,
            state: state.checked_sub(FOCAL).unwrap_or_else(nearest) as u32,
        });
        (first, pull) = (g + 1, 0.0);
    }
    let (total, waviness) = (total_weight(&params.states), model.waviness(params, 0.0));
    Draw {
        levels: params.states.iter().map(|state| data.centre + state.level).collect(),
        sds: vec![params.sigma; params.states.len()],
        shares: data
            .alleles
            .iter()
            .flat_map(|_| &params.states)
            .map(|state| SHARES[state.column])
            .collect(),
        transition: params.states.iter().map(|state| state.weight / total).collect(),
        scalars: vec![
            walker.log_likelihood,
            params.sigma,
            waviness,
            params.rate / data.unit,
            params.focal_share,
            data.correlation,
            params.outlier_rate,
        ],
        runs,
        run_levels,
        run_estimates,
        threshold: Some(threshold(model, params)),
    }
}

/// How far a run must lie from the baseline to be called.
fn threshold(model: &Robust, params: &Params) -> f64 {
    let of =
        |span: f64| (WAVE_SDS * model.waviness(params, span)).hypot(NOISE_SHARE * params.sigma);
    let broad = of((BROAD * model.data.total_weight() - model.waves.width).max(0.0));
    of(0.0).min(SHORT_WAVES).max(broad).clamp(THRESHOLD.0, THRESHOLD.1)
}

/// Each segment's state. One value cannot tell a focal event from an outlier, so an event of one
/// value between shared states is counted as an outlier, and takes the state beside it.
fn labels(model: &Robust, Walker { path, totals, .. }: &mut Walker) -> Vec<usize> {
    let probes = &model.data.probes;
    let mut labels: Vec<usize> = path.states.iter().map(|&state| usize::from(state)).collect();
    for (g, (range, _)) in path.segments().enumerate().filter(|(_, (_, state))| *state < FOCAL) {
        let mut values = range.clone().filter(|&t| probes[t].outlier > 0.0);
        let (only, None) = (values.next(), values.next()) else { continue };
        let before = (probes[range.start].class != START).then(|| labels[g - 1]);
        let after = (probes[range.end].class != START).then(|| labels[g + 1]);
        if let Some(state) = before.or(after)
            && before.into_iter().chain(after).all(|state| state >= FOCAL)
        {
            labels[g] = state;
            if let Some(t) = only.filter(|&t| path.outliers.binary_search(&(t as u32)).is_err()) {
                totals.outliers[t] += 1.0;
            }
        }
    }
    labels
}

/// The level of the median probe among those in shared states.
fn middle_level(Walker { path, lanes, .. }: &Walker) -> f64 {
    let mut held = [0; FOCAL + MAX_STATES];
    path.segments().for_each(|(probes, state)| held[state] += probes.len());
    let (half, mut below) = (held[FOCAL..].iter().sum::<usize>() / 2, 0);
    let passes = |&state: &usize| {
        below += held[state];
        below >= half
    };
    lanes.level((FOCAL..lanes.n_states).find(passes).unwrap_or(FOCAL))
}
