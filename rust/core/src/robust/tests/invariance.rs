//! Each move alone keeps the prior, and with values the joint distribution (Geweke 2004).
//!
//! Every trial starts from an exact draw, so the trials are independent and a move need not be able
//! to reach every state by itself. The mean change of any function must be 0.

use super::super::jumps::{Jump, Jumps, Ratio};
use super::super::params::Params;
use super::super::prior::Prior;
use super::super::sites::Sites;
use super::super::spacing::Step;
use super::super::update::{self, Totals};
use super::super::{Robust, Walker};
use super::simulate::{self, World, features};
use super::twin::Twin;
use super::{CAUGHT, Input, Mean, TOLERANCE, fixed_priors, worst};
use crate::mcmc::chain::Model;
use crate::mcmc::{Rng, accept, stream};

type Features = Vec<(&'static str, f64)>;

#[derive(Default)]
struct Changes {
    means: Vec<(&'static str, Mean)>,
    moved: usize,
}

impl Changes {
    fn add(&mut self, before: &Features, after: &Features) {
        self.means.resize(before.len(), Default::default());
        for (slot, (&(name, old), (_, new))) in self.means.iter_mut().zip(before.iter().zip(after))
        {
            slot.0 = name;
            slot.1.add(new - old);
        }
        self.moved += usize::from(before != after);
    }

    fn worst(&self) -> (&'static str, f64) {
        assert!(self.moved > 200, "only {} trials moved", self.moved);
        worst(self.means.iter().map(|(name, mean)| (*name, mean.z(0.0))))
    }
}

/// The drift under one kind of jump with no likelihood, if it is accepted by `log_ratio`.
fn drift(jump: Jump, trials: usize, log_ratio: fn(&Ratio) -> f64) -> (&'static str, f64) {
    let (input, mut rng) = (Input::missing(12), stream(6, 0, 0));
    let model = input.model(&fixed_priors());
    let ramp: Vec<f64> = (0..40).map(|i| (f64::from(i) / 30.0).powi(2) * 1.5 - 1.2).collect();
    let sites = Sites::new(&Input::new(&ramp).data());
    let (mut changes, mut next) = (Changes::default(), Vec::new());
    for _ in 0..trials {
        let mut params = simulate::params(&input, &mut rng);
        let (before, jumps) = (features(&params), Jumps { sites: &sites, ..model.jumps(&params) });
        for _ in 0..20 {
            let ratio = jumps.propose(jump, &params.states, &mut next, &mut rng);
            if ratio.is_some_and(|ratio| accept(&mut rng, log_ratio(&ratio))) {
                std::mem::swap(&mut params.states, &mut next);
            }
        }
        changes.add(&before, &features(&params));
    }
    changes.worst()
}

const JUMPS: [Jump; 3] = [Jump::BirthDeath, Jump::Aimed, Jump::SplitCombine];

#[test]
fn each_jump_keeps_the_prior() {
    for jump in JUMPS {
        let (name, z) = drift(jump, 60_000, Ratio::total);
        assert!(z < TOLERANCE, "{jump:?}: {name} drifts by {z} standard errors");
    }
}

#[test]
fn dropping_a_term_of_a_ratio_is_caught() {
    for jump in JUMPS {
        assert!(drift(jump, 5_000, |ratio| ratio.total() - ratio.prior).1 > CAUGHT, "{jump:?}");
        assert!(drift(jump, 5_000, |ratio| ratio.total() - ratio.proposal).1 > CAUGHT, "{jump:?}");
    }
    assert!(drift(Jump::SplitCombine, 10_000, |ratio| ratio.total() - ratio.jacobian).1 > CAUGHT);
}

type Move = fn(&Robust, &mut Walker, &Totals, &mut Rng);

const MOVES: [(&str, Move); 13] = [
    ("levels", |m, w, totals, rng| update::levels(&mut w.params, &m.prior, totals, rng)),
    ("packed", |m, w, totals, rng| update::packed_levels(&mut w.params, &m.prior, totals, rng)),
    ("spreads", |_, w, totals, rng| update::spreads(&mut w.params, totals, rng)),
    ("weights", |_, w, totals, rng| update::weights(&mut w.params, totals, rng)),
    ("sigma", |m, w, totals, rng| update::sigma(&mut w.params, &m.prior, totals, rng)),
    ("common sigma", |m, w, _, rng| update::common_sigma(&mut w.params, &m.prior, rng)),
    ("outlier rate", |m, w, _, rng| {
        update::outlier_rate(&mut w.params, &m.prior, &m.data, &w.path, rng);
    }),
    ("rate", |m, w, _, rng| update::rate(&mut w.params, &m.prior, &m.data, &w.path, rng)),
    ("correlation", |m, w, _, rng| m.update_correlation(w, rng)),
    ("path", |m, w, _, rng| m.redraw_path(w, false, rng)),
    ("aimed jump", |m, w, _, rng| m.redraw_path(w, true, rng)),
    ("jumps on segments", |m, w, _, rng| m.jump_on_segments(w, rng)),
    ("sweep", |m, w, _, rng| m.sweep(w, rng)),
];

/// The features of the parameters, and some that tie them to the path and to the values.
fn joint_features(input: &Input, Walker { params, path, .. }: &Walker) -> Features {
    let (segments, outliers) = (path.states.len() as f64, path.outliers.len() as f64);
    let total: f64 = params.states.iter().map(|state| state.weight).sum();
    let share = path.states.iter().map(|&i| params.states[i as usize].weight / total).sum();
    let joint = [
        ("likelihood", Twin { input, params }.log_likelihood_of(path)),
        ("segments", segments),
        ("outliers", outliers),
        ("segments by rate", segments * params.rate.ln()),
        ("outliers by rate", outliers * params.outlier_rate),
        ("weight of segments", share),
    ];
    features(params).into_iter().chain(joint).collect()
}

fn check_moves(design: &Input, trials: usize) {
    let (mut rng, mut changes) = (stream(7, 0, 0), MOVES.map(|_| Changes::default()));
    for _ in 0..trials {
        let World { input, params, path } = World::new(design, &mut rng);
        let model = input.model(&fixed_priors());
        let mut before = None;
        for ((_, step), changes) in MOVES.iter().zip(&mut changes) {
            let mut walker = Walker { path: path.clone(), ..model.walker(params.clone()) };
            (0..input.values.len()).for_each(|t| walker.openings.set(t, [0.2, 0.6][t % 2]));
            walker.path.reduce(&model.data, &walker.prefix, &mut walker.segments);
            let before = before.get_or_insert_with(|| joint_features(&input, &walker));
            for _ in 0..3 {
                let totals = Totals::new(&walker.path, &walker.segments);
                step(&model, &mut walker, &totals, &mut rng);
            }
            changes.add(before, &joint_features(&input, &walker));
        }
    }
    for ((step, _), changes) in MOVES.iter().zip(changes) {
        let (name, z) = changes.worst();
        assert!(z < TOLERANCE, "{step}: {name} drifts by {z} standard errors");
    }
}

#[test]
fn each_update_keeps_the_prior_without_values() {
    check_moves(&Input::missing(12), 10_000);
}

#[test]
fn each_update_keeps_the_joint_distribution() {
    check_moves(&simulate::design(16), 20_000);
}

/// Short steps show a fault only after many repeats, from draws in which they can act.
fn check_short_steps(acts: impl Fn(&Params) -> bool, step: impl Fn(&mut Params, &Prior, &mut Rng)) {
    let (input, mut rng) = (Input::missing(12), stream(8, 0, 0));
    let (model, mut changes) = (input.model(&fixed_priors()), Changes::default());
    for _ in 0..3_000 {
        let draws = std::iter::repeat_with(|| simulate::params(&input, &mut rng));
        let mut params = draws.take(10_000).find(&acts).unwrap();
        let before = features(&params);
        (0..400).for_each(|_| step(&mut params, &model.prior, &mut rng));
        changes.add(&before, &features(&params));
    }
    let (name, z) = changes.worst();
    assert!(z < TOLERANCE, "{name} drifts by {z} standard errors");
}

#[test]
fn sliding_packed_levels_keeps_the_prior() {
    let near = Step::new(fixed_priors().level_gap.unwrap() + 0.01);
    let totals = Totals::new(&Default::default(), &[]);
    check_short_steps(
        |params| !near.separates(&params.states),
        |params, prior, rng| update::packed_levels(params, prior, &totals, rng),
    );
}

#[test]
fn moving_the_common_sigma_keeps_the_prior() {
    // A level near the centre ties σ to its own sd.
    let is_loose = |params: &Params| params.states.iter().all(|state| state.level.abs() > 0.8);
    check_short_steps(is_loose, update::common_sigma);
}

#[test]
fn the_chance_that_levels_keep_their_distance_matches_simulation() {
    let mut rng = stream(9, 0, 0);
    for (sd, gap, k_max) in [(0.5, 0.1, 8), (3.0, 0.1, 12), (0.7, 0.0, 3)] {
        let chances = Step::new(gap).log_chances(sd, k_max);
        for k in [1, 2, k_max / 2, k_max] {
            let mut mean = Mean::default();
            for _ in 0..100_000 {
                mean.add(f64::from(simulate::levels(k, sd, gap, &mut rng).is_some()));
            }
            assert!(mean.z(chances[k - 1].exp()) < TOLERANCE, "sd {sd}, gap {gap}, k = {k}");
        }
    }
}
