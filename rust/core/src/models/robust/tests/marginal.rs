//! The likelihood with the waves summed out, against the twin's dense sums.

use super::super::params::{Params, State};
use super::super::{Options, Walker};
use super::twin::Twin;
use super::{Input, NOISE};
use crate::mcmc::{normal, stream, uniform};
use crate::simd::levels;

/// The first chromosome has several pieces. Probes lie across blocks, span several, or are missing.
#[test]
fn pulls_and_couplings_match_the_twin_after_every_move() {
    let mut rng = stream(4, 0, 0);
    let value = |t: usize| {
        [0.0, 0.4, -0.3][t / 70 % 3] + 0.1 * (t as f64 / 25.0).sin() + NOISE * normal(&mut rng)
    };
    let mut input = Input::new(&(0..1500).map(value).collect::<Vec<_>>());
    input
        .weights
        .iter_mut()
        .for_each(|weight| *weight = f64::from((4.0 * uniform(&mut rng).powi(2) + 0.1) as f32));
    input.values.iter_mut().step_by(11).for_each(|value| *value = f64::NAN);
    for (name, isa) in levels() {
        let model = input.plain_model(&Options::default(), 2.3, isa);
        assert!(model.waves.grid.pieces().len() > 2);
        let params = Params {
            states: [-0.3, 0.0, 0.4].map(|level| State { level, column: 0, weight: 1.0 }).to_vec(),
            sigma: NOISE,
            outlier_rate: 1e-12,
            rate: 0.01,
            focal_share: 0.1,
            amplitudes: vec![0.05; model.waves.spectrum.lengths.len()],
        };
        let mut walker = Walker::new(&model, params);
        walker.transform(&model);
        walker.sum_out_waves(&model);
        walker.repaint(&model, &mut rng);
        walker.jump(&model, &mut rng);
        walker.update_levels(&model, &mut rng);

        let (Walker { params, path, segments, .. }, mut left) = (&walker, input.values.clone());
        let twin = Twin { input: &input, model: &model, params };
        let mut indicators = Vec::new();
        for (probes, state) in path.segments() {
            left[probes.clone()].iter_mut().for_each(|value| *value -= twin.level(state));
            indicators
                .push((0..left.len()).map(|t| f64::from(probes.contains(&t))).collect::<Vec<_>>());
        }
        assert!(indicators.len() > 8, "repainting has made {} segments", indicators.len());
        let close = |found: f64, expected: f64| {
            assert!((found - expected).abs() < 2e-3, "{name}: {found} for {expected}")
        };
        segments.for_rows(|g, row| {
            close(segments.pulls[g], twin.product(&indicators[g], &left));
            close(segments.weights[g], twin.product(&indicators[g], &indicators[g]));
            // Entries beyond the row are 0.
            for h in [0, 1, row.len().max(1) - 1, row.len()]
                .into_iter()
                .filter(|h| g + 1 + h < indicators.len())
            {
                close(
                    row.get(h).copied().unwrap_or(0.0),
                    twin.product(&indicators[g], &indicators[g + 1 + h]),
                );
            }
        });
    }
}
