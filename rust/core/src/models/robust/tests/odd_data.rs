//! Inputs and priors at the edges still give finite draws and whole paths.

use super::super::{Options, Robust};
use super::Input;
use crate::data::observations::Observations;
use crate::mcmc::monitor::Monitor;
use crate::mcmc::run::{Schedule, run};
use crate::mcmc::{normal, stream};
use crate::posterior::interpretation::Rule;
use crate::simd::Isa;

const N: usize = 300;

/// A gain and a loss, with each value then changed by `change`.
fn profile(change: fn(usize, f64) -> f64) -> Input {
    let mut rng = stream(12, 0, 0);
    let value = |t| change(t, [0.0, 0.6, 0.0, -1.0, 0.0][5 * t / N] + 0.15 * normal(&mut rng));
    Input::new(&(0..N).map(value).collect::<Vec<_>>())
}

fn check(name: &str, input: &Input, options: &Options) {
    let schedule = Schedule { seed: 12, chains: 2, burn_in: None, draws: Some(100) };
    let build = |data: &Observations, _: &Monitor| Robust::new(data, options, Isa::new());
    let sampled =
        run(&input.view(), false, build, &schedule, &Rule::default(), &Monitor::default());
    let (draws, tracks) =
        sampled.map(|sampled| (sampled.draws, sampled.tracks.unwrap())).expect(name);
    assert!(
        [draws.run_levels.clone(), tracks.outliers, tracks.wave]
            .concat()
            .iter()
            .all(|x| x.is_finite()),
        "{name}"
    );
    draws.paths().check(input.values.len(), draws.levels.len()).expect(name);
    let numbers = [draws.levels, draws.sds, draws.transition, draws.scalars].concat();
    assert!(numbers.iter().all(|x| x.is_finite()), "{name}");
}

#[test]
fn odd_values_weights_and_gaps() {
    let plain = profile(|_, y| y);
    let powers = |step: i32| (0..N as i32).map(|t| 10_f64.powi(step * (t * 7 % 5 - 2))).collect();
    for (name, input) in [
        ("two probes", Input::new(&[0.0, 1.0])),
        ("constant", profile(|_, _| 0.25)),
        ("rounded", profile(|_, y| y.round())),
        ("one value", profile(|t, y| if t == 7 { y } else { f64::NAN })),
        ("sentinels", profile(|t, y| if t % 3 == 0 { -20.0 } else { y })),
        ("huge", profile(|t, y| if t % 50 == 0 { 1e300 } else { y })),
        ("not logarithms", profile(|_, y| 100.0 * y)),
        ("weights", Input { weights: powers(100), ..plain.clone() }),
        ("gaps", Input { gaps: powers(100), ..plain.clone() }),
        ("an empty chromosome", profile(|t, y| if t < 2 * N / 3 { f64::NAN } else { y })),
        ("one position", Input { gaps: vec![0.0; N], ..plain.clone() }),
    ] {
        check(name, &input, &Options::default());
    }
}

#[test]
fn odd_priors() {
    let (input, usual) = (profile(|_, y| y), Options::default);
    let only_32 = Some((1..=32).map(|k| f64::from(k == 32)).collect());
    for options in [
        Options { k_max: Some(1), ..usual() },
        Options { k: only_32, level_gap: Some(0.8), ..usual() },
        Options { level_gap: Some(0.0), max_correlation: Some(0.0), ..usual() },
        Options { level_mean: Some(100.0), level_sd: Some(1e3), ..usual() },
        Options { noise_sd: Some(1e-4), outlier_odds: Some(1e9), redraws: Some(1e-3), ..usual() },
        Options { noise_sd: Some(100.0), outlier_odds: Some(1.0), redraws: Some(1e9), ..usual() },
    ] {
        check(&format!("{options:?}"), &input, &options);
    }
}
