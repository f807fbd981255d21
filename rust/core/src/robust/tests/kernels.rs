//! The vector kernels against the twin, on every instruction set and for every width of row.

use super::super::blocks::Openings;
use super::super::filter::{Filter, Kernel};
use super::super::mixture::Mixture;
use super::super::params::{Params, total_weight};
use super::super::sums::Prefix;
use super::paths::all_open;
use super::simulate::{self, World};
use super::twin::{self, Event, Twin};
use super::{Mean, TOLERANCE, params_at};
use crate::mcmc::stream;
use crate::simd::levels;

const SIZES: [usize; 10] = [1, 2, 4, 5, 8, 9, 16, 17, 25, 32];

/// k states from −1 to 1, moved by `shift`.
fn ladder(k: usize, shift: f64) -> Params {
    let levels: Vec<f64> = (0..k).map(|i| shift - 1.0 + (2 * i + 1) as f64 / k as f64).collect();
    params_at(&levels)
}

fn world(k: usize, n: usize) -> World {
    let (mut input, params) = (simulate::design(n), ladder(k, 0.0));
    let path = simulate::values(&mut input, &params, &mut stream(2, k, 0));
    World { input, params, path }
}

#[test]
fn the_filter_sums_over_the_paths_that_the_open_probes_allow() {
    const N: usize = 700;
    let chance = |t: usize| [1, 30, 256, 90][t % 4] as f32 / 256.0;
    for k in SIZES {
        let (World { input, params, path }, other) = (world(k, N), ladder(k.max(2) - 1, 0.03));
        let (data, mut openings, mut blocks) = (input.data(), Openings::all(N), Vec::new());
        let prefix = Prefix::new(&data, &params.correlation);
        (0..N).for_each(|t| openings.set(t, chance(t) - 1e-4));
        for (name, level) in levels() {
            openings.draw(level, &data, &prefix, &path, &mut stream(3, k, 0), &mut blocks);
            assert!(blocks.len() < 3 * N / 4);
            let mut quiet = vec![0.0; N];
            for t in blocks.iter().map(|block| block.probe as usize) {
                quiet[t] = f64::from(chance(t));
            }
            let factor = |t: usize, _, event: Event| match (quiet[t] > 0.0, event.is_quiet()) {
                (true, true) => quiet[t],
                (false, false) => 0.0,
                _ => 1.0,
            };
            // Both leave out terms that do not depend on the states.
            let [first, second] = [&params, &other].map(|params| {
                let kernel = Kernel::new(&data, params, &params.states);
                Filter::new(level).log_likelihood(&kernel, &blocks)
                    - Twin { input: &input, params }.forward(factor)
            });
            assert!((first - second).abs() < 1e-3, "{name}, k = {k}: {first}, {second}");
        }
    }
}

#[test]
fn smoothing_and_drawing_match_the_twin() {
    const N: usize = 12;
    const DRAWS: usize = 4_000;
    for k in SIZES {
        let World { input, params, mut path } = world(k, N);
        let (twin, blocks) = (Twin { input: &input, params: &params }, all_open(&input, &params));
        let kernel = Kernel::new(&input.data(), &params, &params.states);
        let mean_state = |t| {
            (0..k).map(|i| i as f64 * twin.probability(t, |_, event| event.state == i)).sum::<f64>()
        };
        let expected = (mean_state(1) + mean_state(N - 2)) / k as f64;
        for (name, level) in levels() {
            let (mut filter, mut rng, mut mean) =
                (Filter::new(level), stream(4, k, 0), Mean::default());
            filter.smooth(&kernel, &blocks, |t, smoothed| {
                let change = twin.probability(t, |before, event| t == 0 || event.state != before);
                let outlier = twin.probability(t, |_, event| event.outlier);
                assert!((f64::from(smoothed.change) - change).abs() < 1e-5, "{name}, k = {k}");
                assert!((f64::from(smoothed.outlier) - outlier).abs() < 1e-5, "{name}, k = {k}");
            });
            for _ in 0..DRAWS {
                filter.draw(&kernel, &blocks, &mut rng, &mut path);
                let events = twin::events(&path);
                mean.add((events[1].state + events[N - 2].state) as f64 / k as f64);
            }
            assert!(mean.z(expected) < TOLERANCE, "{name}, k = {k}");
        }
    }
}

/// For each segment and state, π times the density of the segment's values in that state.
fn segment_terms(world: &World, params: &Params) -> Vec<Vec<f64>> {
    let (twin, events) = (Twin { input: &world.input, params }, twin::events(&world.path));
    let terms = |probes: std::ops::Range<usize>| {
        let term = |state: usize| {
            let emission = |t: usize| twin.emission(t, Event { state, ..events[t] });
            params.states[state].weight / total_weight(&params.states)
                * probes.clone().map(emission).product::<f64>()
        };
        (0..params.states.len()).map(term).collect()
    };
    world.path.segments().map(|(probes, ..)| terms(probes)).collect()
}

#[test]
fn the_mixture_of_segments_matches_the_twin() {
    for k in SIZES {
        let (world, other) = (world(k, 300), ladder(k.max(2) - 1, 0.03));
        let (data, params, mut sums) = (world.input.data(), &world.params, Vec::new());
        world.path.reduce(&data, &Prefix::new(&data, &params.correlation), &mut sums);
        let mean_label = |terms: &Vec<f64>| {
            (0..).zip(terms).map(|(i, term)| f64::from(i) * term).sum::<f64>()
                / terms.iter().sum::<f64>()
        };
        let expected: f64 = segment_terms(&world, params).iter().map(mean_label).sum();
        for (name, level) in levels() {
            let mut mixture = Mixture::new(level);
            mixture.load(&sums, params.sigma);
            let [first, second] = [params, &other].map(|params| {
                let terms = segment_terms(&world, params);
                mixture.log_likelihood(&params.states)
                    - terms.iter().map(|terms| terms.iter().sum::<f64>().ln()).sum::<f64>()
            });
            assert!((first - second).abs() < 1e-3, "{name}, k = {k}: {first}, {second}");

            let (mut rng, mut labels, mut mean) =
                (stream(5, k, 0), vec![0; sums.len()], Mean::default());
            for _ in 0..1_000 {
                mixture.relabel(&params.states, &mut rng, &mut labels);
                mean.add(f64::from(labels.iter().sum::<u32>()));
            }
            assert!(mean.z(expected) < TOLERANCE, "{name}, k = {k}");
        }
    }
}
