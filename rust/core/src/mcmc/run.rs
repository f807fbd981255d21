//! Runs chains on Rayon, in rounds, until they agree on what will be reported.

use rayon::prelude::*;

use super::chain::{Chain, Model, Priors, Tracks};
use super::convergence::agree;
use super::monitor::Monitor;
use super::stream;
use crate::data::draws::{Draw, Draws};
use crate::data::observations::Observations;
use crate::error::{Result, ensure};
use crate::posterior::interpretation::Rule;

/// A run that stops by itself gives up at a multiple of its first round: the largest in this range
/// that keeps each chain under the model's `max_work`.
const MAX_GROWTH: (usize, usize) = (32, 512);

/// A run that stops by itself thins its draws to stay under this many times the first round's.
const MAX_RETAINED: usize = 4;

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
    pub tracks: Option<Tracks>,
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
        Part::sample(build(data, monitor)?, index, data, schedule, rule, monitor)
    };
    let mut parts: Vec<Part> = if by_chromosome {
        let chromosomes: Vec<_> = data.chromosomes().collect();
        let alone = |(index, probes): (usize, std::ops::Range<usize>)| {
            let mut renumbered = Vec::new();
            let chromosome = Observations {
                sites: data.sites.map(|sites| sites.within(probes.clone(), &mut renumbered)),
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
        tracks: parts.iter_mut().filter_map(|part| part.tracks.take()).reduce(|mut all, more| {
            all.outliers.extend(more.outliers);
            all.wave.extend(more.wave);
            all
        }),
        sweeps: parts.iter().map(|part| part.sweeps).collect(),
        converged: parts.iter().all(|part| part.converged),
        priors: parts.into_iter().map(|part| part.priors).collect(),
    })
}

/// The result for one stretch of genome with parameters of its own.
struct Part {
    draws: Vec<Vec<Draw>>,
    tracks: Option<Tracks>,
    sweeps: usize,
    converged: bool,
    priors: Priors,
}

impl Part {
    fn sample<M: Model>(
        mut model: M,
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
        let start = |chain| Chain::new(&model, stream(schedule.seed, index, chain));
        let (mut chains, mut done): (Vec<_>, _) = ((0..schedule.chains).map(start).collect(), 0);
        for next in M::ADAPT_AT
            .iter()
            .map(|share| (share * burn_in as f64) as usize)
            .filter(|&next| next > 0)
        {
            each(&mut chains, |chain| chain.burn_in(&model, done..next, monitor))?;
            adapt(&mut model, &mut chains, true);
            done = next;
        }
        each(&mut chains, |chain| {
            chain.burn_in(&model, done..burn_in, monitor)?;
            chain.extend(&model, first, thin, monitor)
        })?;
        let converged = loop {
            let draws =
                Draws::gather(chains.iter().flat_map(|chain| &chain.draws).map(|draw| [draw]));
            let agreed = agree(&draws, chains.len(), data, rule);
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
            adapt(&mut model, &mut chains, false);
            each(&mut chains, |chain| {
                chain.draws = chain.draws.drain(..).rev().step_by(step).take(kept).collect();
                chain.draws.reverse();
                chain.extend(&model, more, thin, monitor)
            })?;
        };
        let (draws, states) = chains.into_iter().map(|chain| (chain.draws, chain.state)).unzip();
        Ok(Self { draws, tracks: model.tracks(states), sweeps, converged, priors: model.priors() })
    }
}

fn each<M: Model>(
    chains: &mut [Chain<M>],
    work: impl Fn(&mut Chain<M>) -> Result<()> + Send + Sync,
) -> Result<()> {
    chains.par_iter_mut().with_max_len(1).try_for_each(work)
}

fn adapt<M: Model>(model: &mut M, chains: &mut [Chain<M>], burning: bool) {
    model.adapt(&mut chains.iter_mut().map(|chain| &mut chain.state).collect::<Vec<_>>(), burning);
}
