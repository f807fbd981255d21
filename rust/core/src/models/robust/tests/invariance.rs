//! Each move keeps the prior, and with values the joint distribution (Geweke 2004).
//!
//! Every trial starts from an exact draw, so the trials are independent and a move need not be able
//! to reach every state by itself. The mean change of any function must be 0.

use rayon::prelude::*;

use super::super::jumps::{Jump, Jumps, Ratio, Targets};
use super::super::shares::Columns;
use super::super::spacing::Spacing;
use super::super::{Robust, Walker};
use super::simulate::{self, Features, World, features, joint_features};
use super::{CAUGHT, Mean, TOLERANCE, worst};
use crate::mcmc::chain::Model;
use crate::mcmc::{Rng, accept, stream};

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
fn drift(
    (jump, alleles): (Jump, bool),
    trials: usize,
    log_ratio: fn(&Ratio) -> f64,
) -> (&'static str, f64) {
    let (model, mut rng, mut targets) =
        (World::design(alleles), stream(6, 0, 0), Targets::default());
    let columns = [0, 0, 9, 30, 2].map(|column| column % model.prior.columns.count);
    targets.set([-0.5, 0.02, 0.03, 0.2, 0.61].into_iter().zip(columns));
    let jumps = Jumps { prior: &model.prior, targets: &targets, segments: 5.0 };
    let (mut changes, mut next) = (Changes::default(), Vec::new());
    for _ in 0..trials {
        let mut params = simulate::params(&model, &mut rng);
        let before = features(&params);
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

/// Each kind, without and with alleles.
const JUMPS: [(Jump, bool); 4] = [
    (Jump::BirthDeath, false),
    (Jump::SplitCombine, false),
    (Jump::BirthDeath, true),
    (Jump::SplitCombine, true),
];

#[test]
fn each_jump_keeps_the_prior() {
    for jump in JUMPS {
        let (name, z) = drift(jump, 60_000, Ratio::total);
        assert!(z < TOLERANCE, "{jump:?}: {name} drifts by {z} standard errors");
    }
}

#[test]
fn dropping_a_term_of_a_ratio_is_caught() {
    for &jump in &JUMPS[..3] {
        assert!(drift(jump, 5_000, |ratio| ratio.total() - ratio.prior).1 > CAUGHT, "{jump:?}");
        assert!(drift(jump, 5_000, |ratio| ratio.total() - ratio.proposal).1 > CAUGHT, "{jump:?}");
    }
    assert!(drift(JUMPS[1], 120_000, |ratio| ratio.total() - ratio.jacobian).1 > CAUGHT);
}

type Move = fn(&mut Walker, &Robust, &mut Rng);

/// A move with the waves summed out, between the steps that it needs.
fn summed_out(walker: &mut Walker, model: &Robust, rng: &mut Rng, step: Move) {
    walker.transform(model);
    walker.sum_out_waves(model);
    walker.repaint(model, rng);
    step(walker, model, rng);
    walker.draw_waves(model, rng);
}

const MOVES: [(&str, Move); 10] = [
    ("path", |walker, model, rng| {
        walker.redraw_path(model, rng);
        walker.update_noise(model, rng);
    }),
    ("noise", Walker::update_noise),
    ("transitions", Walker::update_transitions),
    ("waves", Walker::draw_waves),
    ("amplitudes", |walker, model, rng| {
        walker.transform(model);
        walker.update_amplitudes(model, rng);
        walker.draw_waves(model, rng);
    }),
    ("repaint", |walker, model, rng| summed_out(walker, model, rng, |_, _, _| ())),
    ("jumps", |walker, model, rng| summed_out(walker, model, rng, Walker::jump)),
    ("regroup", |walker, model, rng| summed_out(walker, model, rng, Walker::regroup)),
    ("levels", |walker, model, rng| summed_out(walker, model, rng, Walker::update_levels)),
    ("sweep", Walker::sweep),
];

fn joint_drift(step: Move, alleles: bool, trials: usize) -> (&'static str, f64) {
    let (design, mut rng, mut changes) =
        (World::design(alleles), stream(7, 0, 0), Changes::default());
    for _ in 0..trials {
        let world = World::new(&design, &mut rng);
        let mut walker = world.walker(&mut rng);
        let before = joint_features(&world, &walker);
        (0..5).for_each(|_| step(&mut walker, &world.model, &mut rng));
        changes.add(&before, &joint_features(&world, &walker));
    }
    changes.worst()
}

#[test]
fn each_move_keeps_the_joint_distribution() {
    MOVES.par_iter().for_each(|(step, apply)| {
        let (name, z) = joint_drift(*apply, false, 20_000);
        assert!(z < TOLERANCE, "{step}: {name} drifts by {z} standard errors");
    });
}

#[test]
fn each_move_that_reads_the_alleles_keeps_the_joint_distribution() {
    [0, 5, 6, 7, 8, 9].map(|index| MOVES[index]).par_iter().for_each(|(step, apply)| {
        let (name, z) = joint_drift(*apply, true, 12_000);
        assert!(z < TOLERANCE, "{step}: {name} drifts by {z} standard errors");
    });
}

#[test]
fn repainting_without_redrawing_the_waves_is_caught() {
    let stale: Move = |walker, model, rng| {
        walker.transform(model);
        walker.sum_out_waves(model);
        walker.repaint(model, rng);
    };
    assert!(joint_drift(stale, false, 20_000).1 > 0.7 * CAUGHT);
}

/// Simulation-based calibration (Talts et al. 2018): the truth is as likely to be above a draw as
/// below it, also for a chain that knows nothing of it.
#[test]
fn whole_chains_are_calibrated() {
    rayon::join(|| check_calibration(false, 1_500), || check_calibration(true, 1_000));
}

fn check_calibration(alleles: bool, worlds: usize) {
    let (design, mut rng, mut changes) =
        (World::design(alleles), stream(8, 0, 0), Changes::default());
    for _ in 0..worlds {
        let world = World::new(&design, &mut rng);
        let (truth, mut walker) =
            (joint_features(&world, &world.walker(&mut rng)), world.model.start(&mut rng));
        (0..300).for_each(|_| walker.sweep(&world.model, &mut rng));
        let drawn = joint_features(&world, &walker);
        let sign = |(truth, drawn): (&(_, f64), &(_, f64))| {
            (truth.0, f64::from(drawn.1 > truth.1) - f64::from(drawn.1 < truth.1))
        };
        changes.add(
            &truth.iter().map(|&(name, _)| (name, 0.0)).collect(),
            &truth.iter().zip(&drawn).map(sign).collect(),
        );
    }
    let (name, z) = changes.worst();
    assert!(z < TOLERANCE, "{name} is off by {z} standard errors");
}

#[test]
fn the_mean_repulsion_matches_simulation() {
    let mut rng = stream(9, 0, 0);
    for (sd, gap, k_max, alleles) in
        [(0.5, 0.05, 8, false), (3.0, 0.05, 12, false), (0.7, 0.0, 3, false), (0.5, 0.05, 4, true)]
    {
        let columns = Columns::new(alleles);
        let spacing = Spacing::new(gap, columns);
        let means = spacing.log_means(sd, k_max);
        for k in [1, 2, k_max / 2, k_max] {
            let mut mean = Mean::default();
            (0..100_000).for_each(|_| {
                mean.add(f64::from(simulate::states(k, sd, (spacing, columns), &mut rng).is_some()))
            });
            assert!(mean.z(means[k - 1].exp()) < TOLERANCE, "sd {sd}, gap {gap}, k = {k}");
        }
    }
}
