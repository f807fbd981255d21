//! What a model must provide, and one chain of it: sweeps, thinning and retained draws.

use std::ops::Range;

use crate::data::draws::Draw;
use crate::error::Result;
use crate::mcmc::Rng;
use crate::mcmc::monitor::Monitor;

/// The first round of a run that stops by itself, in sweeps of each chain.
#[derive(Debug, Clone, Copy)]
pub struct Pace {
    pub burn_in: usize,
    pub sweeps: usize,
    /// One sweep in this many is retained.
    pub thin: usize,
    /// The probes × sweeps that a small sample may spend on further rounds.
    pub max_work: usize,
}

/// The priors in force, including those that the data or a default settled.
#[derive(Debug, Clone, Default)]
pub struct Priors {
    /// Relative probabilities of 1, 2, … states.
    pub k: Vec<f64>,
    pub numbers: Vec<(&'static str, f64)>,
}

/// Posterior means for each probe.
#[derive(Debug, Clone, Default)]
pub struct Tracks {
    /// The probability of being an outlier.
    pub outliers: Vec<f32>,
    pub wave: Vec<f32>,
}

/// A posterior: data and priors. Chains share it, and only [`Model::adapt`] changes it.
pub trait Model: Send + Sync {
    /// The names of [`Draw::scalars`]. The chains must agree on the first two, which are
    /// `"log_likelihood"` and `"sigma"`.
    const SCALARS: &'static [&'static str];
    /// The shares of burn-in after which the chains wait for [`Model::adapt`].
    const ADAPT_AT: &'static [f64] = &[];
    /// All that one chain changes.
    type State: Send;

    fn pace(&self) -> Pace;

    /// What a saved fit records of the priors.
    fn priors(&self) -> Priors;

    /// A dispersed starting point.
    fn start(&self, rng: &mut Rng) -> Self::State;

    /// Adapts one chain's proposals after sweep `done` of burn-in.
    fn tune(&self, _state: &mut Self::State, _rng: &mut Rng, _done: usize) {}

    /// Learns from all chains: in burn-in, and before each further round. After burn-in it may
    /// change the proposals, but not the posterior.
    fn adapt(&mut self, _states: &mut [&mut Self::State], _burning: bool) {}

    /// One sweep, which leaves the posterior invariant.
    fn sweep(&self, state: &mut Self::State, rng: &mut Rng);

    fn record(&self, state: &mut Self::State, rng: &mut Rng) -> Draw;

    /// What the chains have summed over their recorded draws, if the model has any such thing.
    fn tracks(&self, _states: Vec<Self::State>) -> Option<Tracks> {
        None
    }
}

pub(crate) struct Chain<M: Model> {
    pub state: M::State,
    pub draws: Vec<Draw>,
    rng: Rng,
}

impl<M: Model> Chain<M> {
    pub fn new(model: &M, mut rng: Rng) -> Self {
        Self { state: model.start(&mut rng), draws: Vec::new(), rng }
    }

    /// Makes these sweeps of burn-in, which are counted from 0.
    pub fn burn_in(&mut self, model: &M, sweeps: Range<usize>, monitor: &Monitor) -> Result<()> {
        for sweep in sweeps {
            monitor.tick()?;
            model.sweep(&mut self.state, &mut self.rng);
            model.tune(&mut self.state, &mut self.rng, sweep + 1);
        }
        Ok(())
    }

    pub fn extend(
        &mut self,
        model: &M,
        draws: usize,
        thin: usize,
        monitor: &Monitor,
    ) -> Result<()> {
        for _ in 0..draws {
            for _ in 0..thin {
                monitor.tick()?;
                model.sweep(&mut self.state, &mut self.rng);
            }
            self.draws.push(model.record(&mut self.state, &mut self.rng));
        }
        Ok(())
    }
}
