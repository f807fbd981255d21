//! Paths and values drawn from given parameters.

use super::params::Params;
use super::transitions::matrices;
use crate::mcmc::{Rng, normal, uniform};
use crate::simd::Isa;

/// The states and values of one chromosome, from its first state and the scaled distances.
pub fn simulate(
    isa: Isa,
    params: &Params,
    first: usize,
    distances: &[f64],
    rng: &mut Rng,
) -> (Vec<u32>, Vec<f64>) {
    let (k, mut state) = (params.k(), first);
    let mut states = vec![first as u32];
    for distances in distances.chunks(64) {
        for matrix in matrices(isa, &params.beta, distances).chunks(k * k) {
            let mut rest = uniform(rng);
            let passed = matrix[state * k..][..k - 1].iter().take_while(|&chance| {
                rest -= chance;
                rest >= 0.0
            });
            state = passed.count();
            states.push(state as u32);
        }
    }
    let value = |&state: &u32| {
        params.means[state as usize] + params.variances[state as usize].sqrt() * normal(rng)
    };
    let values = states.iter().map(value).collect();
    (states, values)
}
