//! The filter on a tiny input, against a list of all its paths.

use super::super::blocks::{Block, Openings};
use super::super::filter::{Filter, Kernel};
use super::super::params::Params;
use super::super::sums::Prefix;
use super::twin::{self, Event, Twin};
use super::{CAUGHT, Input, Mean, TOLERANCE, fixed_priors, params_at, worst};
use crate::mcmc::chain::Model;
use crate::mcmc::stream;
use fearless_simd::Level;

const CHANCES: [f32; 7] = [0.5, 0.25, 0.5, 0.125, 0.25, 0.75, 0.25];
const LEVELS: [f64; 2] = [-0.1, 0.4];

/// Probe 2 is too far out to be linked to probe 3, and probe 5 is missing.
fn input() -> Input {
    Input::new(&[0.1, 0.3, 1.15, 0.25, -0.05, f64::NAN, 0.2])
}

/// The mean of a function of the path, over all paths.
fn exact(paths: &[(Vec<Event>, f64)], of: impl Fn(&[Event]) -> bool) -> f64 {
    let part: f64 = paths.iter().filter(|(events, _)| of(events)).map(|(_, p)| p).sum();
    part / paths.iter().map(|(_, p)| p).sum::<f64>()
}

/// A block for every probe.
pub fn all_open(input: &Input, params: &Params) -> Vec<Block> {
    let data = input.data();
    let prefix = Prefix::new(&data, &params.correlation);
    (0..data.n_probes()).map(|t| Block::new(&data, &prefix, t, t + 1, 1.0)).collect()
}

#[test]
fn the_likelihood_is_the_sum_over_paths() {
    let input = input();
    for levels in [&[0.2][..], &LEVELS, &[-0.3, 0.2, 1.0]] {
        let params = params_at(levels);
        let twin = Twin { input: &input, params: &params };
        let expected = twin.enumerate().iter().map(|(_, p)| p).sum::<f64>().ln();
        assert!((twin.log_likelihood() - expected).abs() < 1e-10);

        let data = input.data();
        let kernel = Kernel::new(&data, &params, &params.states);
        let got = Filter::new(Level::new()).log_likelihood(&kernel, &all_open(&input, &params));
        assert!((got + data.log_constant - expected).abs() < 1e-5, "{got}, {expected}");
    }
}

#[test]
fn smoothing_gives_the_marginals_over_paths() {
    let (input, params) = (input(), params_at(&LEVELS));
    let paths = Twin { input: &input, params: &params }.enumerate();
    let (kernel, mut seen) = (Kernel::new(&input.data(), &params, &params.states), 0);
    Filter::new(Level::new()).smooth(&kernel, &all_open(&input, &params), |t, smoothed| {
        let change = exact(&paths, |events| t == 0 || events[t].state != events[t - 1].state);
        let outlier = exact(&paths, |events| events[t].outlier);
        assert!((f64::from(smoothed.change) - change).abs() < 1e-5, "probe {t}");
        assert!((f64::from(smoothed.outlier) - outlier).abs() < 1e-5, "probe {t}");
        seen += 1;
    });
    assert_eq!(seen, input.values.len());
}

#[test]
fn the_recorded_log_likelihood_is_that_of_the_path() {
    let (input, params) = (input(), params_at(&LEVELS));
    let (model, twin) = (input.model(&fixed_priors()), Twin { input: &input, params: &params });
    let mut walker = model.walker(params.clone());
    for (events, _) in twin.enumerate().iter().step_by(7) {
        walker.path = twin::path(events);
        walker.path.reduce(&model.data, &walker.prefix, &mut walker.segments);
        let (got, expected) =
            (model.record(&mut walker).scalars[0], twin.log_likelihood_of(&walker.path));
        assert!((got - expected).abs() < 1e-4, "{events:?}: {got}, {expected}");
    }
}

/// Draws open probes and paths in turn, and compares each probe's states, redraws and outlier flags
/// with the exact ones. `spoil` may change each block.
fn error_of_drawn_paths(chances: [f32; 7], spoil: impl Fn(&mut Block)) -> (String, f64) {
    let (input, params) = (input(), params_at(&LEVELS));
    let (data, paths) = (input.data(), Twin { input: &input, params: &params }.enumerate());
    let (prefix, kernel) =
        (Prefix::new(&data, &params.correlation), Kernel::new(&data, &params, &params.states));
    let mut openings = Openings::all(chances.len());
    chances.iter().enumerate().for_each(|(t, &chance)| openings.set(t, chance));

    let (mut rng, mut filter) = (stream(1, 0, 0), Filter::new(Level::new()));
    let (mut path, mut blocks) = (twin::path(&paths[0].0), Vec::new());
    let draw = |_| {
        openings.draw(Level::new(), &data, &prefix, &path, &mut rng, &mut blocks);
        blocks.iter_mut().for_each(&spoil);
        filter.draw(&kernel, &blocks, &mut rng, &mut path);
        twin::events(&path)
    };
    let drawn: Vec<_> = (0..100_000).map(draw).collect();

    type Statement = fn(&[Event], usize) -> bool;
    let statements: [(&str, Statement); 5] = [
        ("state", |events, t| events[t].state == 0),
        ("redraw", |events, t| events[t].redraw),
        ("outlier", |events, t| events[t].outlier),
        ("both", |events, t| events[t].redraw && events[t].outlier),
        ("state of the first", |events, t| events[t].state == events[0].state),
    ];
    let cases = statements.into_iter().flat_map(|case| (0..chances.len()).map(move |t| (case, t)));
    worst(cases.map(|((name, holds), t)| {
        let trace: Vec<f64> = drawn.iter().map(|events| f64::from(holds(events, t))).collect();
        let z = Mean::of_chain(&trace).z(exact(&paths, |events| holds(events, t)));
        (format!("{name} at probe {t}"), z)
    }))
}

#[test]
fn drawn_paths_have_the_exact_distribution() {
    for chances in [[1.0; 7], CHANCES] {
        let (name, z) = error_of_drawn_paths(chances, |_| ());
        assert!(z < TOLERANCE, "{chances:?}: {name} is off by {z} standard errors");
    }
}

#[test]
fn dropping_the_chance_of_opening_is_caught() {
    let drop = |block: &mut Block| block.stayed.gain /= CHANCES[block.probe as usize];
    assert!(error_of_drawn_paths(CHANCES, drop).1 > CAUGHT);
}
