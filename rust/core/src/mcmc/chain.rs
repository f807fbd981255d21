//! What a model must provide, and one chain of it: sweeps, thinning and retained draws.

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

/// A posterior: data and priors. Chains share it and never change it.
pub trait Model: Sync {
    /// The names of [`Draw::scalars`]. The chains must agree on the first two, which are
    /// `"log_likelihood"` and `"sigma"`.
    const SCALARS: &'static [&'static str];
    /// All that one chain changes.
    type State: Send;

    fn pace(&self) -> Pace;

    /// What a saved fit records of the priors.
    fn priors(&self) -> Priors {
        Priors::default()
    }

    /// A dispersed starting point.
    fn start(&self, rng: &mut Rng) -> Self::State;

    /// Adapts the proposals after sweep `done` of `burn_in`. Never called on retained sweeps.
    fn tune(&self, state: &mut Self::State, rng: &mut Rng, done: usize, burn_in: usize);

    /// Frees working memory at the end of a round, while other chains run.
    fn pause(&self, _state: &mut Self::State) {}

    /// Prepares for a further round, in a run whose chains do not yet agree. It may adapt proposals.
    fn resume(&self, _state: &mut Self::State) {}

    /// One sweep, which leaves the posterior invariant.
    fn sweep(&self, state: &mut Self::State, rng: &mut Rng);

    fn record(&self, state: &mut Self::State) -> Draw;

    /// For each probe, the share of recorded draws in which it was an outlier, if the model has any.
    fn outliers(&self, _state: Self::State) -> Option<Vec<f32>> {
        None
    }
}

pub(crate) struct Chain<M: Model> {
    pub state: M::State,
    pub draws: Vec<Draw>,
    rng: Rng,
}

impl<M: Model> Chain<M> {
    pub fn burn_in(model: &M, mut rng: Rng, sweeps: usize, monitor: &Monitor) -> Result<Self> {
        let mut state = model.start(&mut rng);
        for done in 1..=sweeps {
            monitor.tick()?;
            model.sweep(&mut state, &mut rng);
            model.tune(&mut state, &mut rng, done, sweeps);
        }
        Ok(Self { state, draws: Vec::new(), rng })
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
            self.draws.push(model.record(&mut self.state));
        }
        model.pause(&mut self.state);
        Ok(())
    }
}
