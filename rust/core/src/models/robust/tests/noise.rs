//! What is learnt of the noise before sampling.

use super::super::noise::{Fixed, Loci};
use super::{Input, NOISE};
use crate::data::scale::mean;
use crate::mcmc::{normal, stream};

const N: usize = 12_000;

/// The loci of values that `make` builds from each probe's number, the value before and new noise.
fn loci(gap: fn(usize) -> f64, mut make: impl FnMut(usize, f64, f64) -> f64) -> Loci {
    let (mut rng, mut values) = (stream(5, 0, 0), vec![0.0]);
    (1..N).for_each(|t| values.push(make(t, values[t - 1], NOISE * normal(&mut rng))));
    let input =
        Input { weights: vec![1.0; N], gaps: (0..N).map(gap).collect(), ..Input::new(&values) };
    Loci::new(&input.view(), &Fixed { centre: Some(0.0), noise: None, max_correlation: 0.98 })
}

/// The mean precision of the loci whose first probe is chosen, over that of plain noise.
fn precision(loci: &Loci, chosen: fn(usize) -> bool) -> f64 {
    let weights = loci.probes.iter().zip(&loci.weights).filter(|(t, _)| chosen(**t as usize));
    mean(&weights.map(|(_, &weight)| f64::from(weight)).collect::<Vec<_>>())
        * (NOISE / loci.noise).powi(2)
}

/// Scales are known to a few percent from this many probes.
fn assert_near(found: f64, expected: f64) {
    assert!((found / expected).ln().abs() < 0.25, "{found} for {expected}");
}

#[test]
fn white_noise_with_breakpoints_is_left_as_it_is() {
    let loci = loci(|_| 1.0, |t, _, noise| 0.3 * (t / 200 % 2) as f64 + noise);
    assert_eq!(loci.correlation, 0.0);
    assert!(loci.weights.iter().filter(|weight| (*weight - 1.0).abs() > 0.03).count() < N / 500);
}

#[test]
fn correlated_noise_counts_for_less() {
    let loci = loci(|_| 1.0, |_, before, noise| 0.6 * before + 0.8 * noise);
    assert_near(loci.correlation, 0.6);
    // Breakpoints must not pass for correlation, so the estimate errs low. The waves take the rest.
    assert!((0.25..0.45).contains(&precision(&loci, |_| true)));
}

#[test]
fn close_probes_are_told_to_share_an_error_or_to_be_precise() {
    let gap = |t: usize| if t % 20 < 12 { 1.0 } else { 0.001 };
    let shared = loci(
        gap,
        |t, before, noise| if t % 20 < 12 { noise } else { 0.9 * before + 0.436 * noise },
    );
    assert!(precision(&shared, |t| t % 20 >= 12) < 0.15);
    let precise = loci(gap, |t, _, noise| if t % 20 < 11 { noise } else { 0.5 * noise });
    assert!(precision(&precise, |t| t % 20 >= 12) > 2.5 * precision(&precise, |t| t % 20 < 11));
}

#[test]
fn noisy_patches_count_for_less() {
    let loci = loci(|_| 1.0, |t, _, noise| if t % 1000 < 200 { 2.0 * noise } else { noise });
    assert_near(precision(&loci, |t| (40..160).contains(&(t % 1000))), 0.27);
    assert_near(precision(&loci, |t| (300..900).contains(&(t % 1000))), 1.0);
}

#[test]
fn probes_at_one_locus_count_as_far_as_they_differ() {
    let gap = |t: usize| if t % 20 < 16 { 1.0 } else { 0.0 };
    let copies =
        loci(gap, |t, before, noise| if t % 20 < 16 { noise } else { before + 0.01 * noise });
    assert_eq!(copies.tied.len(), N / 5);
    assert_near(precision(&copies, |t| t % 20 == 15), 1.0);
    assert!(precision(&loci(gap, |_, _, noise| noise), |t| t % 20 == 15) > 3.5);
}
