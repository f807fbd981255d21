//! Whole chains, started and tuned as a run does it.

use super::super::{Robust, Walker};
use super::simulate::{self, World, features};
use super::twin::Twin;
use super::{Input, Mean, TOLERANCE, fixed_priors, worst};
use crate::mcmc::chain::{Chain, Model};
use crate::mcmc::monitor::Monitor;
use crate::mcmc::{Rng, stream, uniform};

fn burnt_in(model: &Robust, rng: Rng) -> Walker {
    Chain::burn_in(model, rng, 100, &Monitor::default()).unwrap().state
}

/// The posterior is the prior weighted by the likelihood, which the twin sums over all paths.
#[test]
fn p_of_k_and_posterior_means_match_integration_over_the_prior() {
    let input = Input::new(&[0.05, -0.1, 0.7, 0.9, f64::NAN, 0.1, -0.8, -0.6]);
    let statistics = |params: &super::Params| {
        let indicators = ["k = 1", "k = 2", "k = 3", "k = 4"].into_iter().zip(1..);
        let indicators = indicators.map(|(name, k)| (name, f64::from(params.states.len() == k)));
        indicators.chain(features(params)).collect::<Vec<_>>()
    };
    let mut rng = stream(10, 0, 0);
    let weigh = |_| {
        let params = simulate::params(&input, &mut rng);
        (Twin { input: &input, params: &params }.log_likelihood().exp(), statistics(&params))
    };
    let weighted: Vec<_> = (0..300_000).map(weigh).collect();
    let total: f64 = weighted.iter().map(|(weight, _)| weight).sum();

    let model = input.model(&fixed_priors());
    let mut walker = burnt_in(&model, stream(10, 0, 1));
    let draw = |_| {
        (0..4).for_each(|_| model.sweep(&mut walker, &mut rng));
        statistics(&walker.params)
    };
    let drawn: Vec<_> = (0..60_000).map(draw).collect();

    let (name, z) = worst(drawn[0].iter().enumerate().map(|(i, &(name, _))| {
        let terms = || weighted.iter().map(|(weight, values)| (weight / total, values[i].1));
        let exact: f64 = terms().map(|(share, value)| share * value).sum();
        let variance: f64 = terms().map(|(share, value)| (share * (value - exact)).powi(2)).sum();
        let chain = Mean::of_chain(&drawn.iter().map(|values| values[i].1).collect::<Vec<_>>());
        let error = variance.sqrt().hypot(chain.error());
        assert!(i >= 4 || error < 0.012, "too few draws to tell: {name} ± {error}");
        (name, (chain.value() - exact).abs() / error)
    }));
    assert!(z < TOLERANCE, "{name} is off by {z} standard errors");
}

/// Simulation-based calibration (Talts et al. 2018): the truth's rank among the draws is uniform.
#[test]
fn the_truth_ranks_uniformly_among_the_draws() {
    const DRAWS: usize = 5;
    const THIN: usize = 64;
    let (design, mut rng) = (simulate::design(30), stream(11, 0, 0));
    let mut moments = Vec::new();
    for trial in 0..1_500 {
        let World { input, params, path } = World::new(&design, &mut rng);
        let statistics = |params: &super::Params, path: &super::super::Path| {
            let of_path = [
                ("likelihood", Twin { input: &input, params }.log_likelihood_of(path)),
                ("first level", params.states[path.states[0] as usize].level),
                ("segments", path.states.len() as f64),
                ("outliers", path.outliers.len() as f64),
            ];
            features(params).into_iter().chain(of_path).collect::<Vec<_>>()
        };
        let model = input.model(&fixed_priors());
        let mut walker = burnt_in(&model, stream(11, 1, trial));
        let drawn: [_; DRAWS] = std::array::from_fn(|_| {
            (0..THIN).for_each(|_| model.sweep(&mut walker, &mut rng));
            statistics(&walker.params, &walker.path)
        });
        let truth = statistics(&params, &path);
        moments.resize(truth.len(), ("", [Mean::default(); 2]));
        for (i, (name, value)) in truth.into_iter().enumerate() {
            // Ties are broken at random, and the rank is spread over its share of (0, 1).
            let below = drawn.iter().filter(|draw| draw[i].1 < value).count() as f64;
            let ties = drawn.iter().filter(|draw| draw[i].1 == value).count() as f64;
            let rank = (below + (ties + 1.0) * uniform(&mut rng)) / (DRAWS + 1) as f64;
            moments[i].0 = name;
            moments[i].1[0].add(rank);
            moments[i].1[1].add((rank - 0.5).powi(2));
        }
    }
    let errors =
        moments.iter().map(|(name, [mean, spread])| (name, mean.z(0.5).max(spread.z(1.0 / 12.0))));
    let (name, z) = worst(errors);
    assert!(z < TOLERANCE, "the ranks of {name} are off by {z} standard errors");
}
