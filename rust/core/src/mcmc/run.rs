//! Runs chains on Rayon, in rounds, until they agree on what will be reported.

use rayon::prelude::*;

use super::chain::{Chain, Model, Priors};
use super::convergence::agree;
use super::monitor::Monitor;
use super::stream;
use crate::data::draws::{Draw, Draws};
use crate::data::observations::Observations;
use crate::error::{Result, ensure};
use crate::posterior::baseline::Anchor;
use crate::posterior::interpretation::Rule;

/// A run that stops by itself gives up at a multiple of its first round: the largest in this range
/// that keeps each chain under the model's `max_work`.
const MAX_GROWTH: (usize, usize) = (32, 512);

/// A run that stops by itself thins its draws to stay under this many times the first round's.
const MAX_RETAINED: usize = 4;
/// A probability near ½ never settles on one call. Past this many sweeps, calls may differ where
/// the probabilities behind them are within `TOSS_UP` of each other.
const PATIENCE: usize = 1800;
const TOSS_UP: f64 = 0.1;

/// How long to run. With `draws` set, the run is fixed and retains every sweep after burn-in.
#[derive(Debug, Clone, Copy)]
pub struct Schedule {
    pub seed: u64,
    pub chains: usize,
    pub burn_in: Option<usize>,
    pub draws: Option<usize>,
}

/// All that a run gives.
#[derive(Debug, Clone)]
pub struct Sampled {
    pub draws: Draws,
    pub scalar_names: &'static [&'static str],
    /// Each probe's outlier probability; 0 if the model has no outliers.
    pub outliers: Vec<f32>,
    /// For each part, the sweeps that each chain made, burn-in included.
    pub sweeps: Vec<usize>,
    pub converged: bool,
    /// For each part.
    pub priors: Vec<Priors>,
}

/// Samples the posterior of the model that `build` makes, for the genome or for each chromosome.
pub fn run<M: Model>(
    data: &Observations,
    by_chromosome: bool,
    build: impl Fn(&Observations, &Monitor) -> Result<M> + Sync,
    schedule: &Schedule,
    rule: &Rule,
    monitor: &Monitor,
) -> Result<Sampled> {
    data.check()?;
    ensure(schedule.chains > 0 && schedule.draws != Some(0), "a run needs a chain and a draw")?;
    // A ploidy speaks of the whole genome, and says nothing of one chromosome.
    let rule = &Rule { ploidy: rule.ploidy.filter(|_| !by_chromosome), ..*rule };
    let sample = |index, data: &Observations| {
        Part::sample(&build(data, monitor)?, index, data, schedule, rule, monitor)
    };
    let mut parts: Vec<Part> = if by_chromosome {
        let chromosomes: Vec<_> = data.chromosomes().collect();
        let alone = |(index, probes): (usize, std::ops::Range<usize>)| {
            let chromosome = Observations {
                values: &data.values[probes.clone()],
                weights: data.weights.map(|weights| &weights[probes.clone()]),
                gaps: &data.gaps[probes.clone()],
                offsets: &[0, probes.len() as u32],
                autosomal: &[true],
            };
            chromosome.check()?;
            sample(index, &chromosome)
        };
        chromosomes.into_par_iter().enumerate().map(alone).collect::<Result<_>>()?
    } else {
        vec![sample(0, data)?]
    };

    // Parts are independent, so any pairing of their draws is a draw from the joint posterior.
    let per_chain = parts.iter().map(|part| part.draws[0].len()).min().unwrap_or(0);
    let draws = Draws::gather((0..schedule.chains * per_chain).map(|draw| {
        let take = |part: &mut Part| {
            let chain = &mut part.draws[draw / per_chain];
            let evenly_spaced = draw % per_chain * chain.len() / per_chain;
            std::mem::take(&mut chain[evenly_spaced])
        };
        parts.iter_mut().map(take).collect::<Vec<_>>()
    }));
    Ok(Sampled {
        draws,
        scalar_names: M::SCALARS,
        outliers: parts.iter().flat_map(|part| part.outliers.iter().copied()).collect(),
        sweeps: parts.iter().map(|part| part.sweeps).collect(),
        converged: parts.iter().all(|part| part.converged),
        priors: parts.into_iter().map(|part| part.priors).collect(),
    })
}

/// The result for one stretch of genome with parameters of its own.
struct Part {
    draws: Vec<Vec<Draw>>,
    outliers: Vec<f32>,
    sweeps: usize,
    converged: bool,
    priors: Priors,
}

impl Part {
    fn sample<M: Model>(
        model: &M,
        index: usize,
        data: &Observations,
        schedule: &Schedule,
        rule: &Rule,
        monitor: &Monitor,
    ) -> Result<Self> {
        let pace = model.pace();
        let burn_in = schedule.burn_in.unwrap_or(pace.burn_in);
        let (first, mut thin) =
            schedule.draws.map_or((pace.sweeps / pace.thin, pace.thin), |n| (n, 1));
        let mut sweeps = burn_in + first * thin;

        let growth = (pace.max_work / (sweeps * data.len())).clamp(MAX_GROWTH.0, MAX_GROWTH.1);
        let cap = if schedule.draws.is_some() { sweeps } else { growth * sweeps };

        monitor.plan(schedule.chains * sweeps);
        let start = |chain| {
            let mut chain =
                Chain::burn_in(model, stream(schedule.seed, index, chain), burn_in, monitor)?;
            chain.extend(model, first, thin, monitor).map(|()| chain)
        };
        let (anchor, chains) = rayon::join(
            || Anchor::new(data),
            || {
                (0..schedule.chains)
                    .into_par_iter()
                    .with_max_len(1)
                    .map(start)
                    .collect::<Result<Vec<_>>>()
            },
        );
        let mut chains = chains?;
        let converged = loop {
            let draws =
                Draws::gather(chains.iter().flat_map(|chain| &chain.draws).map(|draw| [draw]));
            let slack = if sweeps > PATIENCE { TOSS_UP } else { 0.0 };
            let agreed = agree(&draws, chains.len(), data, &anchor, rule, slack);
            if agreed || sweeps >= cap {
                break agreed;
            }
            // Each round adds half as many sweeps again. The first third of a chain is dropped,
            // since chains that disagree may not have forgotten their start.
            let next = sweeps + sweeps / 2;
            let mut kept = chains[0].draws.len().min((sweeps - next / 3) / thin);
            let mut step = 1;
            if kept + (next - sweeps) / thin > MAX_RETAINED * first {
                (step, thin, kept) = (2, 2 * thin, kept / 2);
            }
            let more = (next - sweeps).div_ceil(thin);
            sweeps += more * thin;
            monitor.plan(chains.len() * more * thin);
            chains.par_iter_mut().with_max_len(1).try_for_each(|chain| {
                chain.draws = chain.draws.drain(..).rev().step_by(step).take(kept).collect();
                chain.draws.reverse();
                model.resume(&mut chain.state);
                chain.extend(model, more, thin, monitor)
            })?;
        };

        let mut outliers = vec![0.0; data.len()];
        let draws = chains.into_iter().map(|chain| {
            for (mean, share) in
                outliers.iter_mut().zip(model.outliers(chain.state).unwrap_or_default())
            {
                *mean += share / schedule.chains as f32;
            }
            chain.draws
        });
        Ok(Self { draws: draws.collect(), outliers, sweeps, converged, priors: model.priors() })
    }
}
