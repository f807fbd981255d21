//! One chain: the order of a sweep, the tuning of its steps, and what it records.

use super::gibbs;
use super::moves::{BLOCKS, Block, Proposal, birth_or_death, split_or_combine, walk};
use super::params::Params;
use super::pilot::Pilot;
use super::prior::{Options, Prior};
use super::target::Target;
use crate::chain::{Model, Pace};
use crate::draws::Draw;
use crate::error::{Result, ensure};
use crate::mcmc::{Rng, accept, stream};
use crate::observations::Observations;
use crate::simd::Level;

const MAX_STATES: usize = 32;
/// The share of random-walk steps that tuning aims to accept.
const ACCEPTANCE: f64 = 0.3;

/// A change this small in the log-likelihood of a few probes is no reason to refuse a jump.
const SLACK: f64 = 3.0;

pub struct Paper {
    target: Target,
    pilot: Pilot,
}

/// The random walks at one k.
#[derive(Debug, Clone, Copy)]
struct Steps {
    sizes: [f64; 3],
    tunings: f64,
}

pub struct State {
    params: Params,
    log_likelihood: f64,
    /// By k − 1.
    steps: Vec<Steps>,
    /// The k of the last random walks, and which of them were accepted.
    walked: (usize, [bool; 3]),
}

impl Paper {
    /// The gaps of `data` are scaled distances, in [0, 1]. The pilot run draws from `seed`.
    pub fn new(data: &Observations, options: &Options, level: Level, seed: u64) -> Result<Self> {
        ensure(data.gaps.iter().all(|&x| x <= 1.0), "scaled distances must not exceed 1")?;
        ensure(
            options.k.len() <= MAX_STATES && options.k.iter().any(|&weight| weight > 0.0),
            "the prior must allow some number of states from 1 to 32",
        )?;
        let target = Target::new(data, Prior::new(data, options), level);
        let pilot = Pilot::run(&target, &mut stream(seed, 0, u32::MAX as usize));
        Ok(Self { target, pilot })
    }

    /// Accepts or rejects. A proposal outside the prior's support never reaches the likelihood.
    fn consider(&self, state: &mut State, proposal: Option<Proposal>, rng: &mut Rng) -> bool {
        let Some(proposal) = proposal.filter(|p| p.log_ratio().is_finite()) else { return false };
        let log_likelihood = self.target.hmm(&proposal.next).log_likelihood();
        let accepted = accept(rng, log_likelihood - state.log_likelihood + proposal.log_ratio());
        if accepted {
            (state.params, state.log_likelihood) = (proposal.next, log_likelihood);
        }
        accepted
    }

    /// Delayed acceptance (Christen & Fox 2005): most jumps are hopeless, and a few probes show it.
    ///
    /// The first stage's log ratio changes sign with the direction, and the second divides it out.
    pub fn screen(
        &self,
        now: &Params,
        proposal: Option<Proposal>,
        rng: &mut Rng,
    ) -> Option<Proposal> {
        let mut proposal = proposal.filter(|proposal| proposal.log_ratio().is_finite())?;
        let change = self.target.hmm(&proposal.next).glance() - self.target.hmm(now).glance();
        let first = change - change.clamp(-SLACK, SLACK);
        proposal.choice -= first;
        accept(rng, first).then_some(proposal)
    }
}

impl Model for Paper {
    const SCALARS: &'static [&'static str] = &["log_likelihood", "sigma"];
    type State = State;

    fn pace(&self) -> Pace {
        Pace { burn_in: 60, sweeps: 240, thin: 2 }
    }

    fn start(&self, rng: &mut Rng) -> State {
        let (prior, n) = (&self.target.prior, self.target.n_probes() as f64);
        let steps = |k: usize| {
            let sizes = [2.0 * prior.spread / n.sqrt(), 3.0 / n.sqrt(), 0.4 / k as f64];
            Steps { sizes, tunings: 0.0 }
        };
        let params = self.pilot.start(prior, rng);
        State {
            log_likelihood: self.target.hmm(&params).log_likelihood(),
            walked: (params.k(), [false; 3]),
            params,
            steps: (1..=prior.k.len()).map(steps).collect(),
        }
    }

    /// Robbins-Monro steps towards [`ACCEPTANCE`], for each k and block.
    fn tune(&self, state: &mut State, _rng: &mut Rng, _done: usize, _burn_in: usize) {
        let (k, accepted) = state.walked;
        let steps = &mut state.steps[k - 1];
        steps.tunings += 1.0;
        for (size, accepted) in steps.sizes.iter_mut().zip(accepted) {
            *size *= ((f64::from(accepted) - ACCEPTANCE) / steps.tunings.sqrt()).exp();
        }
    }

    fn sweep(&self, state: &mut State, rng: &mut Rng) {
        let (prior, k) = (&self.target.prior, state.params.k());
        state.params = gibbs::update(&state.params, &self.target, rng);
        state.log_likelihood = self.target.hmm(&state.params).log_likelihood();
        let accepted = BLOCKS.map(|block| {
            let size = state.steps[k - 1].sizes[block as usize];
            let movable = k > 1 || block != Block::Beta;
            let proposal = movable.then(|| walk(&state.params, prior, block, size, rng));
            self.consider(state, proposal, rng)
        });
        state.walked = (k, accepted);
        for jump in [birth_or_death, split_or_combine] {
            let proposal = self.screen(&state.params, jump(&state.params, prior, rng), rng);
            self.consider(state, proposal, rng);
        }
        self.consider(state, self.pilot.jump(&state.params, prior, rng), rng);
    }

    fn record(&self, state: &mut State) -> Draw {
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
        }
    }
}
