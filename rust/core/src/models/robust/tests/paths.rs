//! The filter against the twin's forward and backward sums, on each instruction set.

use super::super::filter::Filter;
use super::super::params::{FOCAL, Params, State};
use super::super::{Options, Robust, Walker};
use super::twin::Twin;
use super::{CAUGHT, Input, Mean, NOISE, TOLERANCE, fixed_priors};
use crate::mcmc::stream;
use crate::simd::{Isa, levels};

fn input(alleles: bool) -> Input {
    Input::new(&[0.1, 0.5, f64::NAN, 0.7, 1.3, 1.6, -0.1, -0.9, 0.0, 0.3, -0.4, 0.6])
        .with_sites(alleles)
}

fn params(k: usize, model: &Robust) -> Params {
    let state = |i: usize| State {
        level: (i as f64 / k as f64) * 1.5 - 0.5,
        column: 7 * i % model.prior.columns.count,
        weight: 0.4 + (i % 5) as f64,
    };
    Params {
        states: (0..k).map(state).collect(),
        sigma: NOISE,
        outlier_rate: 0.1,
        rate: 0.2,
        focal_share: 0.25,
        amplitudes: vec![1e-9; model.waves.spectrum.lengths.len()],
    }
}

#[test]
fn smoothing_matches_the_twin() {
    let cases = [(1, false), (3, true), (16, false), (17, true), (32, false), (32, true)];
    for ((name, isa), (k, alleles)) in
        levels().into_iter().flat_map(|isa| cases.map(|case| (isa, case)))
    {
        let (input, options) = (input(alleles), Options::default());
        let model = input.plain_model(&options, 2.0, isa);
        let (walker, mut filter, mut found) =
            (Walker::new(&model, params(k, &model)), Filter::new(isa), Vec::new());
        let open: Vec<u32> = (0..=input.values.len() as u32).collect();
        filter.load(
            model.given(&walker.wave),
            &walker.lanes,
            (&[], &[0.0]),
            &open,
            |_| 1.0,
            &mut Vec::new(),
        );
        filter.smooth(&walker.lanes, &mut found);
        let expected = Twin { input: &input, model: &model, params: &walker.params }.marginals();
        for (t, (found, expected)) in found.iter().zip(expected).enumerate().skip(1) {
            for (found, expected) in
                [found.change, found.outlier, found.focal].into_iter().zip(&expected[1..])
            {
                assert!(
                    (f64::from(found) - expected).abs() < if alleles { 1e-3 } else { 1e-4 },
                    "{name}, k = {k}, probe {t}: {found} for {expected}"
                );
            }
        }
    }
}

/// The largest error of the marginals of a chain of paths. The filter is told that each probe was
/// opened with its chance to this `power`. An even `k` has alleles.
fn error_of_drawn_paths(k: usize, isa: Isa, power: i32, count: usize) -> f64 {
    let (input, mut rng) = (input(k.is_multiple_of(2)), stream(3, 0, 0));
    let model = input.plain_model(&fixed_priors(), 2.0, isa);
    let (mut walker, mut filter) = (Walker::new(&model, params(k, &model)), Filter::new(isa));
    let twin = Twin { input: &input, model: &model, params: &params(k, &model) };
    let (mut traces, n) = (vec![Vec::new(); 4 * input.values.len()], input.values.len() as u32);
    let mut openings = super::super::openings::Openings::default();
    for _ in 0..count {
        let Walker { path, lanes, wave, residuals, .. } = &mut walker;
        openings.draw(isa, &model.tuning.filter, 0.2, path.starts.iter(), &mut rng);
        let (old, chance) = (std::mem::take(path), |t| model.tuning.filter.of(t, 0.2).powi(power));
        filter.load(
            model.given(wave),
            lanes,
            (&old.outliers, residuals.corrections()),
            &openings.probes,
            chance,
            &mut path.outliers,
        );
        path.starts.push(n);
        filter.draw(lanes, &mut rng, path);
        path.starts.reverse();
        path.states.reverse();
        openings.draw(isa, &model.tuning.outliers, 0.3, path.outliers.iter(), &mut rng);
        let chance = |t| model.tuning.outliers.of(t, 0.3);
        residuals.flag(isa, model.given(wave), lanes, &openings.probes, chance, path, &mut rng);
        residuals.impute(&model.data, &model.waves.grid, NOISE, &mut rng);
        for (probes, state) in path.segments() {
            for t in probes.clone() {
                let flags = [t == probes.start, path.outliers.contains(&(t as u32)), state < FOCAL]
                    .map(f64::from);
                let values = flags.into_iter().chain([twin.level(state)]);
                traces[4 * t..].iter_mut().zip(values).for_each(|(trace, value)| trace.push(value));
            }
        }
    }
    let expected = twin.marginals().into_iter().flat_map(|at| [at[0], at[2], at[3], at[4]]);
    // Rare events have too few visits for a standard error.
    let checked = traces
        .iter()
        .zip(expected)
        .filter(|(_, expected)| expected.abs() > 0.02 && (expected - 1.0).abs() > 0.02);
    checked.map(|(trace, expected)| Mean::of_chain(trace).z(expected)).fold(0.0, f64::max)
}

#[test]
fn drawn_paths_match_the_twin() {
    for ((name, isa), k) in levels().into_iter().flat_map(|isa| [3, 4, 21].map(|k| (isa, k))) {
        let z = error_of_drawn_paths(k, isa, 1, 200_000);
        assert!(z < TOLERANCE, "{name}, k = {k}: off by {z} standard errors");
    }
}

#[test]
fn dropping_the_chance_of_opening_is_caught() {
    assert!(error_of_drawn_paths(3, Isa::new(), 0, 50_000) > CAUGHT);
}
