//! Moves several segments of one state to another state together, with the waves summed out.
//!
//! Focal events cut a long event into segments, which the waves tie to each other: none can change
//! its state alone. A *group* is the segments of one state within a range that starts and ends with
//! it. If the other state is absent from that range, the move is its own reverse.

use std::f64::consts::LN_2;

use rand::RngExt;

use super::data::{Data, START};
use super::lanes::Lanes;
use super::params::FOCAL;
use super::path::Path;
use super::segments::Segments;
use crate::mcmc::{Rng, accept};

/// The most segments in a range, which keeps the cost linear.
const REACH: usize = 24;
/// The other state is at most this many places away in the order of levels.
const PLACES: usize = 3;

/// From each segment in turn, tries one other state for ever longer ranges.
pub fn regroup(
    data: &Data,
    lanes: &Lanes,
    path: &mut Path,
    segments: &mut Segments,
    rng: &mut Rng,
) {
    let curvature = LN_2 * f64::from(lanes.curvature);
    let mut rises = vec![0.0; path.states.len()];
    for first in 0..path.states.len() {
        let (mut now, places) = (usize::from(path.states[first]), rng.random_range(1..=PLACES));
        let mut other = if rng.random() { now + places } else { now.saturating_sub(places) };
        if now.min(other) < FOCAL || other >= lanes.n_states {
            continue;
        }
        // The group's A and B, its entries of Q with each later segment, and what else it would gain.
        let (mut weight, mut pull, mut shared, mut gain) = (0.0, 0.0, [0.0; REACH], 0.0);
        for last in first..path.states.len().min(first + REACH) {
            let probes = path.starts[last] as usize..path.starts[last + 1] as usize;
            let state = usize::from(path.states[last]);
            if state == other || (last > first && data.probes[probes.start].class == START) {
                break;
            }
            if state != now {
                continue;
            }
            weight += segments.weights[last] + 2.0 * shared[last - first];
            pull += segments.pulls[last];
            let later = shared[last - first + 1..].iter_mut();
            later.zip(segments.row(last)).for_each(|(sum, coupling)| *sum += coupling);
            gain += f64::from((lanes.pi(other) / lanes.pi(now)).ln());
            if let Some(scores) = data.scores(probes) {
                gain += LN_2 * f64::from(scores[lanes.column(other)] - scores[lanes.column(now)]);
            }
            let rise = lanes.level(other) - lanes.level(now);
            if last > first && accept(rng, gain + curvature * rise * (rise * weight - 2.0 * pull)) {
                for g in first..=last {
                    if usize::from(path.states[g]) == now {
                        (path.states[g], rises[g]) = (other as u8, rise);
                    }
                }
                segments.raise(&rises);
                rises.fill(0.0);
                (now, other, gain, pull) = (other, now, -gain, pull - rise * weight);
            }
        }
    }
}
