//! The vector kernels against enumeration of all paths, and against a scalar recursion.

use rand::RngExt;
use rjacgh_core::data::draws::Run;
use rjacgh_core::data::observations::Observations;
use rjacgh_core::mcmc::{Rng, log_normal_density, normal, stream, uniform};
use rjacgh_core::models::paper::filter::Hmm;
use rjacgh_core::models::paper::lanes::{Lanes, Real};
use rjacgh_core::models::paper::params::Params;
use rjacgh_core::models::paper::target::stretches;
use rjacgh_core::simd::{Isa, levels};

/// Random parameters and probes, with weights, missing values and up to two chromosomes.
struct Case {
    params: Params,
    values: Vec<f64>,
    weights: Vec<f64>,
    gaps: Vec<f64>,
    offsets: Vec<u32>,
}

impl Case {
    /// With `sticky`, states are alike and seldom left, so the filter never forgets its start.
    fn new(k: usize, n: usize, sticky: bool, rng: &mut Rng) -> Self {
        let (spread, least, widest) = if sticky { (0.02, 15.0, 0.1) } else { (1.0, 0.0, 1.0) };
        let mut numbers =
            |count, f: &dyn Fn(&mut Rng) -> f64| (0..count).map(|_| f(rng)).collect::<Vec<_>>();
        let mut params = Params {
            means: numbers(k, &|rng| spread * normal(rng)),
            variances: numbers(k, &|rng| 0.3 + spread * uniform(rng)),
            beta: numbers(k * k, &|rng| least + 4.0 * uniform(rng)),
        };
        params.beta.iter_mut().step_by(k + 1).for_each(|beta| *beta = 0.0);
        let mut values = numbers(n, &|rng| if uniform(rng) < 0.2 { f64::NAN } else { normal(rng) });
        values[0] = 0.5;
        let weights = numbers(n, &|rng| 0.5 + uniform(rng));
        let gaps = numbers(n, &|rng| widest * uniform(rng));
        let mut offsets = vec![0, if sticky { 0 } else { rng.random_range(0..n as u32) }, n as u32];
        offsets.dedup();
        Self { params, values, weights, gaps, offsets }
    }

    fn with<R: Real, T>(&self, isa: Isa, read: impl FnOnce(Hmm<R>) -> T) -> T {
        let (values, gaps, offsets) = (&self.values, &self.gaps, &self.offsets);
        let data = Observations {
            values,
            weights: Some(&self.weights),
            gaps,
            offsets,
            autosomal: &[],
            sites: None,
        };
        read(Hmm { isa, lanes: &Lanes::new(&data), params: &self.params, initial: None })
    }

    /// ln of the chance of going from i to j, and of emitting probe t there.
    fn log_step(&self, t: usize, i: usize, j: usize) -> f64 {
        let Params { means, variances, beta } = &self.params;
        let nearness = if self.offsets.contains(&(t as u32)) { 0.0 } else { 1.0 - self.gaps[t] };
        let weight = |j: usize| (-beta[i * means.len() + j] * nearness).exp();
        let density =
            log_normal_density(self.values[t] - means[j], (variances[j] / self.weights[t]).sqrt());
        (weight(j) / (0..means.len()).map(weight).sum::<f64>()).ln()
            + if density.is_nan() { 0.0 } else { density }
    }

    fn log_joint(&self, path: &[usize]) -> f64 {
        (0..path.len()).map(|t| self.log_step(t, path[t.saturating_sub(1)], path[t])).sum()
    }

    fn paths(&self) -> Vec<Vec<usize>> {
        let (k, n) = (self.params.k(), self.values.len() as u32);
        (0..k.pow(n)).map(|code| (0..n).map(|t| code / k.pow(t) % k).collect()).collect()
    }

    /// The recursion in log space, with routes combined by `join`.
    fn recurse(&self, join: fn(f64, f64) -> f64) -> f64 {
        let k = self.params.k();
        let mut logs: Vec<f64> = (0..k).map(|j| self.log_step(0, 0, j)).collect();
        for t in 1..self.values.len() {
            let into = |j| (0..k).map(|i| logs[i] + self.log_step(t, i, j)).reduce(join).unwrap();
            logs = (0..k).map(into).collect();
        }
        logs.into_iter().reduce(join).unwrap()
    }
}

fn log_add(a: f64, b: f64) -> f64 {
    a.max(b) + (-(a - b).abs()).exp().ln_1p()
}

fn states(path: &[Run]) -> Vec<usize> {
    stretches(path).flat_map(|(probes, state)| probes.map(move |_| state)).collect()
}

/// Both precisions, at every instruction set, must reach these logs of a sum and a maximum.
fn compare(case: &Case, sum: f64, best: f64) {
    fn read<R: Real>(hmm: Hmm<R>) -> (f64, Vec<Run>) {
        (hmm.log_likelihood(), hmm.viterbi())
    }
    let single = 2e-3 + 2e-6 * case.values.len() as f64;
    for (name, isa) in levels() {
        let found = [(case.with(isa, read::<f64>), 1e-9), (case.with(isa, read::<f32>), single)];
        for ((log_likelihood, path), tolerance) in found {
            assert!(
                (log_likelihood - sum).abs() < tolerance,
                "{name}: {log_likelihood}, not {sum}"
            );
            assert!((case.log_joint(&states(&path)) - best).abs() < tolerance, "{name}");
            let needed = |pair: &[Run]| {
                pair[0].state != pair[1].state || case.offsets.contains(&pair[0].end)
            };
            assert!(path.windows(2).all(needed));
            assert!(case.offsets[1..].iter().all(|&end| path.iter().any(|run| run.end == end)));
        }
    }
}

#[test]
fn the_likelihood_and_the_viterbi_path_match_enumeration() {
    let mut rng = stream(1, 0, 0);
    for (k, n) in [(1, 1), (1, 5), (2, 1), (2, 7), (2, 8), (2, 16), (3, 9), (4, 6), (6, 4)] {
        let case = Case::new(k, n, false, &mut rng);
        let logs: Vec<f64> = case.paths().iter().map(|path| case.log_joint(path)).collect();
        let join = |by: fn(f64, f64) -> f64| logs.iter().copied().reduce(by).unwrap();
        compare(&case, join(log_add), join(f64::max));
    }
}

#[test]
fn lanes_join_into_one_recursion_even_if_the_filter_never_forgets() {
    let mut rng = stream(2, 0, 0);
    for (k, n) in [(2, 127), (3, 128), (4, 1_000), (3, 5_003), (32, 200)] {
        for sticky in [false, true] {
            let case = Case::new(k, n, sticky, &mut rng);
            compare(&case, case.recurse(log_add), case.recurse(f64::max));
        }
    }
}

#[test]
fn drawn_paths_follow_their_posterior() {
    const DRAWS: f64 = 40_000.0;
    let mut rng = stream(3, 0, 0);
    let case = Case::new(3, 4, false, &mut rng);
    let drawn: Vec<_> = case.with(Isa::new(), |hmm: Hmm<f32>| {
        (0..DRAWS as usize).map(|_| states(&hmm.draw_path(&mut rng).1)).collect()
    });
    for path in case.paths() {
        let expected = DRAWS * (case.log_joint(&path) - case.recurse(log_add)).exp();
        let seen = drawn.iter().filter(|&other| *other == path).count() as f64;
        assert!(
            (seen - expected).abs() < 4.0 * (expected + 1.0).sqrt(),
            "{path:?}: {seen}, not {expected}"
        );
    }
}
