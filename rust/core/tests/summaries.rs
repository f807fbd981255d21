//! From draws to answers: paths, the baseline, segments, and the slice step.

use rjacgh_core::data::draws::{Draw, Draws, Paths, Run};
use rjacgh_core::data::observations::Observations;
use rjacgh_core::mcmc::{Rng, exponential, slice, stream};
use rjacgh_core::posterior::band::Band;
use rjacgh_core::posterior::interpretation::{Interpretation, Rule};
use rjacgh_core::posterior::{Call, likeliest};

/// A draw from the end and the level of each run, with a state for each run.
fn draw(runs: &[(u32, f64)]) -> Draw {
    Draw {
        levels: runs.iter().map(|run| run.1).collect(),
        sds: vec![0.1; runs.len()],
        runs: (0..).zip(runs).map(|(state, &(end, _))| Run { end, state }).collect(),
        ..Draw::default()
    }
}

/// Two draws of two parts, of three and two probes.
fn two_draws() -> Draws {
    Draws::gather([
        [draw(&[(1, 1.0), (3, 0.0)]), draw(&[(2, -2.0)])],
        [draw(&[(3, 4.0)]), draw(&[(1, 4.0), (2, 0.0)])],
    ])
}

#[test]
fn averages_cover_the_parts_and_the_chosen_draws() {
    let draws = two_draws();
    assert_eq!(draws.state_offsets, [0, 2, 3, 4, 6]);
    assert_eq!(draws.paths().average(&draws.levels, 0..2), [2.5, 2.0, 2.0, 1.0, -1.0]);
    assert_eq!(draws.paths().average(&draws.levels, 1..2), [4.0, 4.0, 4.0, 4.0, 0.0]);
}

#[test]
fn occupancy_counts_only_the_chosen_chromosomes() {
    let held = two_draws().paths().occupancy(6, &[0, 3, 5], &[false, true]);
    assert_eq!(held, [0.0, 0.0, 2.0, 0.0, 1.0, 1.0]);
}

#[test]
fn malformed_paths_are_refused() {
    let good = Paths { offsets: &[0, 2, 3], ends: &[2, 5, 5], states: &[0, 1, 2] };
    assert!(good.check(5, 3).is_ok());
    assert!(good.check(6, 3).is_err() && good.check(5, 2).is_err());
    for offsets in [&[][..], &[0], &[1, 2, 3], &[0, 2, 2, 3], &[0, 9, 3], &[0, 2, 4], &[0, 1, 3]] {
        assert!(Paths { offsets, ..good }.check(5, 3).is_err(), "{offsets:?}");
    }
    for ends in [[0, 5, 5], [5, 5, 5], [6, 5, 5], [2, 4, 5]] {
        assert!(Paths { ends: &ends, ..good }.check(5, 3).is_err(), "{ends:?}");
    }
    assert!(Paths { states: &[0, 1], ..good }.check(5, 3).is_err());
}

#[test]
fn runs_must_keep_to_their_chromosome_and_their_draw() {
    let mut draws = two_draws();
    assert!(draws.paths().check_parts(&draws.states(), &[0, 3, 5]).is_ok());
    assert!(draws.paths().check_parts(&draws.states(), &[0, 2, 5]).is_err());
    draws.run_states[0] = 3;
    assert!(draws.paths().check_parts(&draws.states(), &[0, 3, 5]).is_err());
}

/// The interpretation of chromosomes of ten probes, each at one level. The last `sex` are not autosomes.
fn label(levels: &[f64], sex: usize, rule: Rule) -> Interpretation {
    let values: Vec<f64> = levels.iter().flat_map(|&level| [level; 10]).collect();
    let offsets: Vec<u32> = (0..=levels.len() as u32).map(|i| 10 * i).collect();
    let autosomal: Vec<bool> = (0..levels.len()).map(|i| i + sex < levels.len()).collect();
    let data = Observations {
        sites: None,
        values: &values,
        weights: None,
        gaps: &vec![1.0; values.len()],
        offsets: &offsets,
        autosomal: &autosomal,
    };
    let runs: Vec<_> = offsets[1..].iter().copied().zip(levels.iter().copied()).collect();
    let draws = Draws::gather([[draw(&runs)]]);
    Interpretation::new(&draws.paths(), &draws.states(), &data, &rule)
}

fn assert_baseline(found: &Interpretation, expected: f64) {
    assert!((found.baseline - expected).abs() < 2e-3, "{found:?}");
}

#[test]
fn an_offset_moves_the_baseline_and_no_call() {
    for offset in [0.0, 0.37, -3.0] {
        let levels = [0.0, 0.0, 0.6, 0.0, -1.0, 0.0, 0.0].map(|level| level + offset);
        let found = label(&levels, 0, Rule::default());
        assert_baseline(&found, offset);
        assert!(!found.ambiguous);
        assert_eq!(found.gain, [0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0]);
        assert_eq!(found.loss, [0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0]);
    }
}

#[test]
fn near_duplicate_levels_are_pooled() {
    let found = label(&[0.19, 0.21, 0.19, 0.21, 0.19, 0.21], 0, Rule::default());
    assert_baseline(&found, 0.2);
}

#[test]
fn sex_chromosomes_do_not_set_the_baseline() {
    assert_baseline(&label(&[[0.3; 5], [-0.7; 5], [-0.7; 5]].concat(), 10, Rule::default()), 0.3);
}

#[test]
fn a_few_chromosomes_keep_the_baseline_near_zero() {
    assert_baseline(&label(&[0.6, 0.6, 0.05], 0, Rule::default()), 0.05);
    assert_baseline(&label(&[0.6, 0.6, 0.6], 0, Rule::default()), 0.0);
}

#[test]
fn a_rival_level_is_reported_unless_the_user_has_chosen() {
    let levels = [&[0.0; 5][..], &[0.5; 4]].concat();
    assert!(label(&levels, 0, Rule::default()).ambiguous);
    let chosen =
        label(&levels, 0, Rule { baseline: Some(0.5), min_shift: Some(0.3), ..Rule::default() });
    assert!(!chosen.ambiguous);
    assert_eq!(chosen.loss, [&[1.0; 5][..], &[0.0; 4]].concat());
}

#[test]
fn a_sizeable_level_at_zero_is_a_rival_too() {
    assert!(label(&[&[0.58; 7][..], &[0.0; 3]].concat(), 0, Rule::default()).ambiguous);
    assert!(!label(&[&[0.0; 7][..], &[-0.58; 3]].concat(), 0, Rule::default()).ambiguous);
}

#[test]
fn a_purity_calls_the_nearer_copy_number() {
    let levels = [0.0, 0.0, 0.0, 0.0, 0.0, 0.3, 0.35, -0.4, -0.45];
    let found = label(&levels, 0, Rule { purity: Some(1.0), ..Rule::default() });
    assert_eq!([&found.gain[5..], &found.loss[5..]], [[0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 0.0, 1.0]]);
}

#[test]
fn a_ploidy_moves_the_baseline_to_two_copies() {
    let copies = [3.0, 3.0, 3.0, 3.0, 2.0, 4.0];
    let levels = copies.map(|copies: f64| (0.8 * copies / 2.0 + 0.2).log2() - 0.5);
    let found = label(&levels, 0, Rule { ploidy: Some(3.0), purity: Some(0.8), ..Rule::default() });
    assert_baseline(&found, -0.5);
    assert_eq!((found.diploid, found.purity), (found.baseline, Some(0.8)));
    assert_eq!(found.gain, [1.0, 1.0, 1.0, 1.0, 0.0, 1.0]);
}

#[test]
fn a_band_labels_by_the_tails_of_each_state() {
    // A band of no width cuts a state that lies one sd above it at 16%.
    let band = Band { centre: 0.2, window: 0.0, single_state: false, limits: (-5.0, 10.0) };
    let with = |band| label(&[0.2, 0.3], 0, Rule { band: Some(band), ..Rule::default() });
    let found = with(band);
    assert_eq!((found.baseline, found.loss[0], found.gain[0]), (0.2, 0.5, 0.5));
    assert!((found.loss[1] - 0.158_655).abs() < 1e-6);
    assert_eq!(with(Band { single_state: true, ..band }).gain[1], 1.0);
}

#[test]
fn normal_wins_a_tie_and_then_loss() {
    let calls = [(0.5, 0.0), (0.0, 0.5), (0.5, 0.5), (0.3, 0.4)].map(|(a, b)| likeliest(a, b));
    assert_eq!(calls, [Call::Normal, Call::Normal, Call::Loss, Call::Gain]);
}

#[test]
fn a_slice_step_keeps_its_target_at_any_width() {
    const TRIALS: usize = 50_000;
    // Gamma(2, 1), whose density is NaN outside its support here. Its sd is √2, and that of its
    // logarithm is 0.803.
    let exact = |rng: &mut Rng| exponential(rng) + exponential(rng);
    let mut rng = stream(1, 0, 0);
    for width in [0.3, 3.0, 300.0] {
        let (mut sum, mut logs) = (0.0, 0.0);
        for _ in 0..TRIALS {
            let start = exact(&mut rng);
            let end = (0..5).fold(start, |x, _| slice(&mut rng, x, width, |x| x.ln() - x));
            assert!(end > 0.0 && end != start);
            (sum, logs) = (sum + end, logs + end.ln());
        }
        let (n, tolerance) = (TRIALS as f64, 4.5 / (TRIALS as f64).sqrt());
        assert!((sum / n - 2.0).abs() < 2_f64.sqrt() * tolerance, "width {width}");
        assert!((logs / n - 0.422_784).abs() < 0.803 * tolerance, "width {width}");
    }
}

#[test]
fn a_slice_step_with_nowhere_to_go_stays() {
    assert_eq!(slice(&mut stream(1, 0, 0), 1.5, 1.0, |_| f64::NAN), 1.5);
}
