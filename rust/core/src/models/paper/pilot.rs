//! A search for the posterior's main mode at each k, and a jump between those modes.
//!
//! On real data a new state costs tens of nats in the prior of β, and the paper's jumps almost
//! never pay them in one step. The pilot run shapes starts and proposals; it is no part of the target.

use rand::RngExt;

use super::gibbs;
use super::moves::Proposal;
use super::params::Params;
use super::prior::Prior;
use super::target::{Target, stretches};
use crate::error::Result;
use crate::mcmc::monitor::Monitor;
use crate::mcmc::{Rng, exponential, uniform};

/// Gibbs steps for each candidate, then for the best one to settle, then to measure it.
const TRIAL: usize = 5;
const SETTLE: usize = 15;
const MEASURE: usize = 64;
/// Modes whose log evidence is further than this below the best are never proposed.
const REACH: f64 = 12.0;
/// A draw whose log density is this much lower under another mode than under its own is not of it.
const APART: f64 = 20.0;
/// The search ends when this many more states in a row have stayed out of reach.
const PATIENCE: usize = 2;

/// Independent logistic distributions, fitted to draws of μ, ln σ² and ln β at one k.
struct Mode {
    example: Params,
    centres: Vec<f64>,
    scales: Vec<f64>,
    /// An estimate of ln p(y | k).
    evidence: f64,
}

fn coordinates(params: &Params, prior: &Prior) -> Vec<f64> {
    let variances = params.variances[..prior.variances(params.k())].iter().copied();
    let beta = params.off_diagonal().map(|place| params.beta[place]);
    params.means.iter().copied().chain(variances.chain(beta).map(f64::ln)).collect()
}

/// ln p(y, θ | k).
fn log_joint(params: &Params, target: &Target) -> f64 {
    target.hmm(params).log_likelihood() + target.prior.log_density_given_k(params)
}

fn relax(
    params: Params,
    steps: usize,
    target: &Target,
    rng: &mut Rng,
    monitor: &Monitor,
) -> Result<Params> {
    (0..steps).try_fold(params, |params, _| {
        monitor.check()?;
        let (_, path) = target.hmm(&params).draw_path(rng);
        Ok(gibbs::update(&params, &path, target, rng))
    })
}

impl Mode {
    /// The mode around the most promising of `candidates`.
    fn find(
        candidates: Vec<Params>,
        target: &Target,
        rng: &mut Rng,
        monitor: &Monitor,
    ) -> Result<Self> {
        let mut relax = |params, steps| relax(params, steps, target, rng, monitor);
        let tried = candidates
            .into_iter()
            .map(|params| relax(params, TRIAL).map(|params| (log_joint(&params, target), params)));
        let tried = tried.collect::<Result<Vec<_>>>()?.into_iter();
        let (_, best) = tried.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a candidate");
        let mut draws = vec![relax(best, SETTLE)?];
        for last in 0..MEASURE - 1 {
            draws.push(relax(draws[last].clone(), 1)?);
        }
        let points: Vec<_> = draws.iter().map(|draw| coordinates(draw, &target.prior)).collect();
        let moments = |i: usize| {
            let centre = points.iter().map(|point| point[i]).sum::<f64>() / MEASURE as f64;
            let squares: f64 = points.iter().map(|point| (point[i] - centre).powi(2)).sum();
            // A logistic distribution of scale s has an sd of 1.8 s; this one is a little wider.
            (centre, 0.6 * (squares / MEASURE as f64).sqrt().max(1e-12))
        };
        let (centres, scales) = (0..points[0].len()).map(moments).unzip();
        let mut mode = Self { example: draws[MEASURE - 1].clone(), centres, scales, evidence: 0.0 };
        let log_weight = |draw| log_joint(draw, target) - mode.log_density(draw, &target.prior);
        mode.evidence = draws.iter().step_by(4).map(log_weight).sum::<f64>() / (MEASURE / 4) as f64;
        Ok(mode)
    }

    fn log_density(&self, params: &Params, prior: &Prior) -> f64 {
        let point = coordinates(params, prior);
        let logistic = |(x, (centre, scale)): (&f64, (&f64, &f64))| {
            let distance = ((x - centre) / scale).abs();
            -distance - (scale * (1.0 + (-distance).exp()).powi(2)).ln()
        };
        let terms = point.iter().zip(self.centres.iter().zip(&self.scales)).map(logistic);
        terms.sum::<f64>() - point[params.k()..].iter().sum::<f64>()
    }

    /// A draw, which may lie outside the prior's support.
    fn draw(&self, prior: &Prior, rng: &mut Rng) -> Params {
        let logistic =
            |(centre, scale): (&f64, &f64)| centre + scale * (1.0 / uniform(rng) - 1.0).ln();
        let point: Vec<f64> = self.centres.iter().zip(&self.scales).map(logistic).collect();
        let (mut params, k) = (self.example.clone(), self.example.k());
        let (variances, beta) = point[k..].split_at(prior.variances(k));
        params.means.copy_from_slice(&point[..k]);
        params.variances = variances.iter().map(|log| log.exp()).cycle().take(k).collect();
        params.off_diagonal().zip(beta).for_each(|(place, log)| params.beta[place] = log.exp());
        params
    }
}

/// Ways to add a state: divide each one, serve the probes that fit worst, or take up outliers.
fn with_one_more(params: &Params, target: &Target) -> Vec<Params> {
    let sticky = ((target.n_probes() as f64).ln() - 2.5).max(1.0) / target.usual_nearness;
    let k = params.k();
    let mut candidates = Vec::new();
    for state in 0..k {
        let (mut more, half) = (params.doubled(state), 0.6 * params.variances[state].sqrt());
        more.means[state] -= half;
        more.means[state + 1] += half;
        more.beta[state * (k + 1) + state + 1] = sticky;
        more.beta[(state + 1) * (k + 1) + state] = sticky;
        candidates.push(more.sorted());
    }
    let path = target.hmm(params).viterbi();
    let variances = || params.variances.iter().copied();
    let (narrowest, widest) =
        (variances().fold(f64::MAX, f64::min), variances().fold(0.0, f64::max));
    for width in [1, 4, 16] {
        // The largest misfit below and above a state's mean, and the level there.
        let mut worst = [(0.0, 0.0); 2];
        for (probes, state) in stretches(&path) {
            for start in probes.clone().step_by(width) {
                let sums = target.sums(start..probes.end.min(start + width));
                let level = sums.first / sums.weight;
                let misfit = sums.weight * (level - params.means[state]).powi(2);
                let side = &mut worst[usize::from(level > params.means[state])];
                if misfit > side.0 && misfit.is_finite() {
                    *side = (misfit, level);
                }
            }
        }
        let found = worst.into_iter().filter(|(misfit, _)| *misfit > 0.0);
        candidates.extend(found.map(|(_, level)| params.with(level, narrowest, || sticky)));
    }
    let wide = [4.0 * narrowest, widest]
        .into_iter()
        .find(|&variance| target.prior.variance.log_density(variance).is_finite());
    if let Some(variance) = wide.filter(|_| !target.prior.equal_variance) {
        candidates.push(params.with(target.prior.mean, variance, || 0.5 * sticky));
    }
    candidates
}

/// The modes within reach of the best.
pub struct Pilot(Vec<Mode>);

impl Pilot {
    pub fn run(target: &Target, rng: &mut Rng, monitor: &Monitor) -> Result<Self> {
        let prior = &target.prior;
        let odds = |mode: &Mode| mode.evidence + prior.weight(mode.example.k()).ln();
        let best = |modes: &[Mode]| modes.iter().map(odds).fold(f64::NEG_INFINITY, f64::max);
        let mut modes = vec![Mode::find(vec![prior.draw(1, rng)], target, rng, monitor)?];
        while modes.len() < prior.k.len() {
            let floor = best(&modes) - REACH;
            if modes.iter().rev().take(PATIENCE).all(|mode| odds(mode) < floor) {
                break;
            }
            let candidates = with_one_more(&modes[modes.len() - 1].example, target);
            modes.push(Mode::find(candidates, target, rng, monitor)?);
        }
        // Adding states one by one can miss a mode that removing one finds.
        for k in (2..modes.len()).rev() {
            let candidates = (0..=k).map(|state| modes[k].example.without(state)).collect();
            let mut other = Mode::find(candidates, target, rng, monitor)?;
            if other.evidence > modes[k - 1].evidence {
                std::mem::swap(&mut other, &mut modes[k - 1]);
            }
            let fit = |mode: &Mode| mode.log_density(&other.example, prior);
            if fit(&other) - fit(&modes[k - 1]) > APART {
                modes.push(other);
            }
        }
        let floor = best(&modes) - REACH;
        modes.retain(|mode| odds(mode) >= floor);
        Ok(Self(modes))
    }

    /// A start near one of the modes. Lesser ones are taken more often than the posterior would.
    pub fn start(&self, prior: &Prior, rng: &mut Rng) -> Params {
        let scored = self.0.iter().map(|mode| (0.5 * mode.evidence - exponential(rng).ln(), mode));
        let Some((_, mode)) = scored.max_by(|a, b| a.0.total_cmp(&b.0)) else {
            let fewest = prior.k.iter().position(|&weight| weight > 0.0).unwrap_or(0) + 1;
            return prior.draw(fewest, rng);
        };
        let mut draws = (0..100).map(|_| mode.draw(prior, rng));
        draws.find(|draw| prior.log_density(draw).is_finite()).unwrap_or(mode.example.clone())
    }

    /// Proposes k and all parameters afresh, from an even mixture of the modes.
    pub fn jump(&self, now: &Params, prior: &Prior, rng: &mut Rng) -> Option<Proposal> {
        if self.0.is_empty() {
            return None;
        }
        let mixture = |params: &Params| {
            let alike = self.0.iter().filter(|mode| mode.example.k() == params.k());
            alike
                .map(|mode| mode.log_density(params, prior))
                .reduce(|a, b| a.max(b) + (-(a - b).abs()).exp().ln_1p())
        };
        let there = &self.0[rng.random_range(0..self.0.len())];
        let at_this_k = self.0.iter().filter(|mode| mode.example.k() == now.k());
        if there.example.k() == now.k() && at_this_k.count() == 1 {
            // The Gibbs step does this better.
            return None;
        }
        let next = there.draw(prior, rng);
        Some(Proposal {
            density: mixture(now)? - mixture(&next)?,
            ..Proposal::new(now, next, prior)
        })
    }
}
