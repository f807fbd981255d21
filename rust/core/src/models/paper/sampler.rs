//! One chain: the order of a sweep, the tuning of its steps, and what it records.

use super::gibbs;
use super::moves::{BLOCKS, Block, Proposal, birth_or_death, split_or_combine, walk};
use super::params::Params;
use super::pilot::Pilot;
use super::prior::{Options, Prior, Variance};
use super::target::Target;
use crate::data::draws::{Draw, Run};
use crate::data::observations::Observations;
use crate::error::{Result, ensure};
use crate::mcmc::chain::{Model, Pace, Priors};
use crate::mcmc::monitor::Monitor;
use crate::mcmc::{Rng, accept, stream};
use crate::simd::Isa;

const MAX_STATES: usize = 32;
/// The share of random-walk steps that tuning aims to accept.
const ACCEPTANCE: f64 = 0.25;

/// A change this small in the log-likelihood of a few probes is no reason to refuse a jump.
const SLACK: f64 = 1.5;
/// After burn-in, one sweep in this many has a random walk. More would add little to the Gibbs step.
const WALK_EVERY: usize = 4;

pub struct Paper {
    target: Target,
    pilot: Pilot,
}

/// The random walk of one block at one k.
#[derive(Debug, Clone, Copy)]
struct Step {
    size: f64,
    tunings: f64,
}

pub struct State {
    params: Params,
    log_likelihood: f64,
    /// A draw from the path's posterior, unless a move has since changed the parameters.
    path: Option<Vec<Run>>,
    /// By k − 1 and block.
    steps: Vec<[Step; 3]>,
    sweeps: usize,
}

impl Paper {
    /// The gaps of `data` are scaled distances, in [0, 1]. The pilot run draws from `seed`.
    pub fn new(
        data: &Observations,
        options: &Options,
        isa: Isa,
        seed: u64,
        monitor: &Monitor,
    ) -> Result<Self> {
        ensure(data.gaps.iter().all(|&x| x <= 1.0), "scaled distances must not exceed 1")?;
        ensure(
            options.k.len() <= MAX_STATES && options.k.iter().any(|&weight| weight > 0.0),
            "the prior must allow some number of states from 1 to 32",
        )?;
        let target = Target::new(data, Prior::new(data, options), isa);
        let pilot = Pilot::run(&target, &mut stream(seed, 0, u32::MAX as usize), monitor)?;
        Ok(Self { target, pilot })
    }

    /// The random walk whose turn it is, and whether it was accepted.
    fn walk(&self, state: &mut State, turn: usize, rng: &mut Rng) -> bool {
        let (k, block) = (state.params.k(), BLOCKS[turn % 3]);
        let (size, movable) = (state.steps[k - 1][turn % 3].size, k > 1 || block != Block::Beta);
        let proposal = movable.then(|| walk(&state.params, &self.target.prior, block, size, rng));
        self.consider(state, proposal, rng)
    }

    /// Accepts or rejects. A proposal outside the prior's support never reaches the likelihood.
    fn consider(&self, state: &mut State, proposal: Option<Proposal>, rng: &mut Rng) -> bool {
        let Some(proposal) = proposal.filter(|p| p.log_ratio().is_finite()) else { return false };
        let log_likelihood = self.target.hmm(&proposal.next).log_likelihood();
        let accepted = accept(rng, log_likelihood - state.log_likelihood + proposal.log_ratio());
        if accepted {
            (state.params, state.log_likelihood) = (proposal.next, log_likelihood);
            state.path = None;
        }
        accepted
    }
}

impl Proposal {
    /// Delayed acceptance (Christen & Fox 2005): most jumps are hopeless, and a few probes show it.
    ///
    /// The first stage's log ratio changes sign with the direction, and the second divides it out.
    pub fn screen(mut self, now: &Params, target: &Target, rng: &mut Rng) -> Option<Self> {
        if !self.log_ratio().is_finite() {
            return None;
        }
        let change = target.hmm(&self.next).glance() - target.hmm(now).glance();
        let first = change - change.clamp(-SLACK, SLACK);
        self.choice -= first;
        accept(rng, first).then_some(self)
    }
}

impl Model for Paper {
    const SCALARS: &'static [&'static str] = &["log_likelihood", "sigma"];
    type State = State;

    fn pace(&self) -> Pace {
        Pace { burn_in: 60, sweeps: 240, thin: 2, max_work: 10_000_000 }
    }

    fn priors(&self) -> Priors {
        let prior = &self.target.prior;
        let variances = match prior.variance {
            Variance::InverseGamma { scale, cap } => {
                [("variance_scale", scale), ("max_variance", cap)]
            }
            Variance::UniformSd { low, high } => {
                [("min_variance", low * low), ("max_variance", high * high)]
            }
        };
        let numbers = [[("level_mean", prior.mean), ("level_sd", prior.sd)], variances].concat();
        Priors { k: prior.k.clone(), numbers }
    }

    fn start(&self, rng: &mut Rng) -> State {
        let (prior, n) = (&self.target.prior, self.target.n_probes() as f64);
        let steps = |k: usize| {
            let sizes = [2.0 * prior.spread / n.sqrt(), 3.0 / n.sqrt(), 0.4 / k as f64];
            sizes.map(|size| Step { size, tunings: 0.0 })
        };
        let params = self.pilot.start(prior, rng);
        State {
            log_likelihood: self.target.hmm(&params).log_likelihood(),
            path: None,
            sweeps: 0,

            params,
            steps: (1..=prior.k.len()).map(steps).collect(),
        }
    }

    /// Robbins-Monro steps towards [`ACCEPTANCE`], for each k and block.
    fn tune(&self, state: &mut State, rng: &mut Rng, done: usize) {
        let accepted = self.walk(state, done, rng);
        let step = &mut state.steps[state.params.k() - 1][done % 3];
        step.tunings += 1.0;
        step.size *= (2.0 * (f64::from(accepted) - ACCEPTANCE) / step.tunings.sqrt()).exp();
    }

    fn sweep(&self, state: &mut State, rng: &mut Rng) {
        let (target, prior) = (&self.target, &self.target.prior);
        let path = state.path.take().unwrap_or_else(|| target.hmm(&state.params).draw_path(rng).1);
        state.params = gibbs::update(&state.params, &path, target, rng);
        let (log_likelihood, path) = target.hmm(&state.params).draw_path(rng);
        (state.log_likelihood, state.path) = (log_likelihood, Some(path));

        // The moves from here on sum the path out. They do not look at it, so it stays a draw
        // from its posterior if they are all rejected.
        state.sweeps += 1;
        if state.sweeps.is_multiple_of(WALK_EVERY) {
            self.walk(state, state.sweeps / WALK_EVERY, rng);
        }
        for jump in [birth_or_death, split_or_combine] {
            let proposal = jump(&state.params, prior, rng)
                .and_then(|jump| jump.screen(&state.params, target, rng));
            self.consider(state, proposal, rng);
        }
        self.consider(state, self.pilot.jump(&state.params, prior, rng), rng);
    }

    fn record(&self, state: &mut State, _rng: &mut Rng) -> Draw {
        let params = &state.params;
        let runs = self.target.hmm(params).viterbi();
        let sums = self.target.sums_by_state(&runs, params.k());
        let pooled: f64 = sums.iter().zip(&params.variances).map(|(sums, v)| sums.count * v).sum();
        let observed: f64 = sums.iter().map(|sums| sums.count).sum();
        Draw {
            levels: params.means.clone(),
            sds: params.variances.iter().map(|variance| variance.sqrt()).collect(),
            transition: params.beta.clone(),
            scalars: vec![state.log_likelihood, (pooled / observed).sqrt()],
            runs,
            ..Draw::default()
        }
    }
}
