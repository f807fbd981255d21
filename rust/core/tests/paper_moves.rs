//! Every move of the published model leaves the prior invariant, and none does without all its terms.
//!
//! Each replicate starts from an exact draw of the prior, so the replicates are independent. Moves
//! that use the data get data simulated from that draw, and must still end in the prior (Geweke 2004).

use rand::RngExt;
use rjacgh_core::data::observations::Observations;
use rjacgh_core::mcmc::{Rng, accept, stream};
use rjacgh_core::models::paper::gibbs;
use rjacgh_core::models::paper::moves::{
    BLOCKS, Block, Proposal, birth_or_death, split_or_combine, walk,
};
use rjacgh_core::models::paper::params::Params;
use rjacgh_core::models::paper::pilot::Pilot;
use rjacgh_core::models::paper::prior::{Prior, Variance};
use rjacgh_core::models::paper::simulate::simulate;
use rjacgh_core::models::paper::target::Target;
use rjacgh_core::simd::Isa;

const REPLICATES: usize = 4_000;
/// In standard errors, for the largest of some ten statistics.
const AGREES: f64 = 4.0;
const DIFFERS: f64 = 6.0;

/// The paper's prior and R's, each with a variance for every state and with a common one.
fn priors() -> Vec<Prior> {
    let variances = [
        Variance::InverseGamma { scale: 0.3, cap: 1.0 },
        Variance::UniformSd { low: 1e-4, high: 1.0 },
    ];
    let prior = |variance, equal_variance| {
        let k = vec![1.0, 2.0, 1.0, 1.0];
        Prior { k, mean: 0.2, sd: 1.0, variance, equal_variance, spread: 1.5 }
    };
    variances
        .into_iter()
        .flat_map(|variance| [false, true].map(|equal| prior(variance, equal)))
        .collect()
}

fn draw(prior: &Prior, rng: &mut Rng) -> Params {
    prior.draw([1, 2, 2, 3, 4][rng.random_range(0..5)], rng)
}

fn statistics(params: &Params) -> Vec<f64> {
    let mut all: Vec<f64> = (1..=4).map(|k| f64::from(params.k() == k)).collect();
    all.push(params.means[0]);
    all.push(params.means.iter().map(|mean| mean * mean).sum());
    all.push(params.variances.iter().sum());
    all.push(params.variances[0].ln());
    all.push(params.beta.iter().sum());
    all.push(params.off_diagonal().map(|place| params.beta[place].ln()).sum());
    all
}

/// The largest mean change that `kernel` makes in a statistic, in standard errors.
fn drift(prior: &Prior, mut kernel: impl FnMut(Params, &mut Rng) -> Params) -> f64 {
    let (mut rng, mut moved) = (stream(1, 0, 0), 0);
    let mut sums = [(0.0, 1e-300); 10];
    for _ in 0..REPLICATES {
        let start = draw(prior, &mut rng);
        let end = kernel(start.clone(), &mut rng);
        moved += usize::from(start != end);
        for ((sum, before), after) in sums.iter_mut().zip(statistics(&start)).zip(statistics(&end))
        {
            *sum = (sum.0 + (after - before), sum.1 + (after - before).powi(2));
        }
    }
    assert!(moved > REPLICATES / 10, "only {moved} replicates moved");
    sums.iter().map(|(sum, squares)| sum.abs() / squares.sqrt()).fold(0.0, f64::max)
}

type Term = fn(&Proposal) -> f64;
const PRIOR: Term = |proposal| proposal.prior;
const CHOICE: Term = |proposal| proposal.choice;
const DENSITY: Term = |proposal| proposal.density;
const JACOBIAN: Term = |proposal| proposal.jacobian;

/// With the likelihood off, the move must keep the prior, and lose it without any one of `terms`.
fn check(prior: &Prior, terms: &[Term], propose: impl Fn(&Params, &mut Rng) -> Option<Proposal>) {
    let without = |dropped: Term| {
        drift(prior, |mut params, rng| {
            for _ in 0..12 {
                let proposal = propose(&params, rng).filter(|p| p.log_ratio().is_finite());
                if let Some(taken) = proposal.filter(|p| accept(rng, p.log_ratio() - dropped(p))) {
                    params = taken.next;
                }
            }
            params
        })
    };
    let whole = without(|_| 0.0);
    assert!(whole < AGREES, "a drift of {whole} under {prior:?}");
    for (index, &term) in terms.iter().enumerate() {
        assert!(without(term) > DIFFERS, "term {index} is not missed under {prior:?}");
    }
}

#[test]
fn random_walks_keep_the_prior() {
    for prior in &priors() {
        for block in BLOCKS {
            let terms: &[Term] = if block == Block::Means { &[PRIOR] } else { &[PRIOR, JACOBIAN] };
            check(prior, terms, |now, rng| Some(walk(now, prior, block, 0.8, rng)));
        }
    }
}

#[test]
fn birth_and_death_keep_the_prior() {
    for prior in &priors() {
        check(prior, &[PRIOR, CHOICE], |now, rng| birth_or_death(now, prior, rng));
    }
}

#[test]
fn split_and_combine_keep_the_prior() {
    for prior in &priors() {
        check(prior, &[PRIOR, CHOICE, DENSITY, JACOBIAN], |now, rng| {
            split_or_combine(now, prior, rng)
        });
    }
}

fn target(values: &[f64], gaps: &[f64], prior: &Prior) -> Target {
    let offsets = &[0, values.len() as u32];
    let data =
        Observations { values, weights: None, gaps, offsets, autosomal: &[true], sites: None };
    Target::new(&data, prior.clone(), Isa::new())
}

#[test]
fn jumps_between_modes_keep_the_prior() {
    for prior in &priors() {
        let pilot = Pilot::run(
            &target(&[0.0, 1.0], &[0.0; 2], prior),
            &mut stream(2, 0, 0),
            &Default::default(),
        )
        .unwrap();
        check(prior, &[PRIOR, DENSITY], |now, rng| pilot.jump(now, prior, rng));
    }
}

/// The posterior given 40 probes that are simulated from `params`.
fn simulated(params: &Params, prior: &Prior, rng: &mut Rng) -> Target {
    let gaps: Vec<f64> = (0..40).map(|t| f64::from(t % 5) / 4.0).collect();
    let first = rng.random_range(0..params.k());
    target(&simulate(Isa::new(), params, first, &gaps[1..], rng).1, &gaps, prior)
}

#[test]
fn the_gibbs_step_keeps_the_prior_but_not_with_the_viterbi_path() {
    for prior in &priors() {
        let with = |likeliest: bool| {
            drift(prior, |mut params, rng| {
                for _ in 0..2 {
                    let target = simulated(&params, prior, rng);
                    let hmm = target.hmm(&params);
                    let path = if likeliest { hmm.viterbi() } else { hmm.draw_path(rng).1 };
                    params = gibbs::update(&params, &path, &target, rng);
                }
                params
            })
        };
        assert!(with(false) < AGREES, "{prior:?}");
        assert!(with(true) > DIFFERS, "{prior:?}");
    }
}

#[test]
fn screening_keeps_the_prior() {
    for prior in &priors() {
        let found = drift(prior, |mut params, rng| {
            let target = simulated(&params, prior, rng);
            let log_likelihood = |params: &Params| target.hmm(params).log_likelihood();
            for _ in 0..6 {
                let proposal = birth_or_death(&params, prior, rng);
                let Some(passed) = proposal.and_then(|p| p.screen(&params, &target, rng)) else {
                    continue;
                };
                let change = log_likelihood(&passed.next) - log_likelihood(&params);
                if accept(rng, change + passed.log_ratio()) {
                    params = passed.next;
                }
            }
            params
        });
        assert!(found < AGREES, "a drift of {found} under {prior:?}");
    }
}

#[test]
fn the_priors_of_a_variance_integrate_to_one() {
    for prior in priors() {
        let density = |i: u32| {
            let sd = (f64::from(i) + 0.5) * 1e-5;
            2.0 * sd * prior.variance.log_density(sd * sd).exp() * 1e-5
        };
        assert!(((0..110_000).map(density).sum::<f64>() - 1.0).abs() < 1e-6);
    }
}
