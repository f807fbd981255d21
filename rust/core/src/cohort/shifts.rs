//! Peaks in the sum of the samples' scores, and their null distribution under cyclic shifts.

use std::ops::Range;

use rand::RngExt;
use rayon::prelude::*;

use crate::mcmc::stream;

/// One sample's scores, as a step function over the loci that it covers, closed into a circle.
#[derive(Debug, Clone, Copy)]
pub struct Track<'a> {
    /// Where each step ends, counting covered loci only.
    pub ends: &'a [u32],
    pub values: &'a [u8],
    /// The start and the end of each block of covered loci in turn.
    pub blocks: &'a [u32],
}

impl Track<'_> {
    fn len(&self) -> u32 {
        self.ends.last().map_or(0, |&end| end)
    }

    /// Adds the differences of the track, read round from locus `from`, to those of a profile.
    fn add_to(&self, differences: &mut [i32], mut from: u32) {
        for block in self.blocks.chunks_exact(2) {
            let mut at = block[0];
            while at < block[1] {
                let length = (block[1] - at).min(self.len() - from);
                self.add_part(&mut differences[at as usize..=(at + length) as usize], from);
                (at, from) = (at + length, (from + length) % self.len());
            }
        }
    }

    /// The same without turning, for as many loci as there are `differences`, less one.
    fn add_part(&self, differences: &mut [i32], from: u32) {
        let length = differences.len() - 1;
        let first = self.ends.partition_point(|&end| end <= from);
        let last = self.ends.partition_point(|&end| end < from + length as u32);
        differences[0] += i32::from(self.values[first]);
        for (end, pair) in self.ends[first..last].iter().zip(self.values[first..].windows(2)) {
            differences[(end - from) as usize] += i32::from(pair[1]) - i32::from(pair[0]);
        }
        differences[length] -= i32::from(self.values[last]);
    }
}

/// Visits the first locus and the height of each peak.
///
/// A peak is above 0, and the profile falls to half its height between it and any higher point
/// of its chromosome. `offsets` are where the chromosomes start, then the number of loci.
pub fn peaks(profile: &[i32], offsets: &[u32], mut visit: impl FnMut(usize, i32)) {
    for chromosome in offsets.windows(2) {
        let (mut summit, mut valley) = (None, 0);
        let loci = chromosome[0] as usize..chromosome[1] as usize;
        for (locus, &value) in loci.clone().zip(&profile[loci]) {
            match summit {
                Some((_, height)) if value > height => summit = Some((locus, value)),
                Some((at, height)) if 2 * value <= height => {
                    visit(at, height);
                    (summit, valley) = (None, value);
                }
                Some(_) => {}
                None if value > 0 && value >= 2 * valley => summit = Some((locus, value)),
                None => valley = valley.min(value),
            }
        }
        if let Some((at, height)) = summit {
            visit(at, height);
        }
    }
}

/// The heights of all peaks in the sum of the tracks less `expected`, over the given `shifts`.
///
/// Each shift turns every track by its own random amount, and depends only on its number and
/// the seed.
pub fn null_heights(
    tracks: &[Track],
    expected: &[i32],
    offsets: &[u32],
    shifts: Range<usize>,
    seed: u64,
) -> Vec<i32> {
    let buffer = || vec![0; expected.len() + 1];
    let one = |profile: &mut Vec<i32>, shift| {
        let mut rng = stream(seed, 0, shift);
        profile.fill(0);
        for track in tracks.iter().filter(|track| track.len() > 0) {
            track.add_to(profile, rng.random_range(0..track.len()));
        }
        let mut sum = 0;
        for (value, expected) in profile.iter_mut().zip(expected) {
            sum += *value;
            *value = sum - expected;
        }
        let mut heights = Vec::new();
        peaks(profile, offsets, |_, height| heights.push(height));
        heights
    };
    shifts.into_par_iter().map_init(buffer, one).flatten_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_track_turns_within_the_loci_that_it_covers() {
        let track = Track { ends: &[2, 3, 5], values: &[1, 7, 0], blocks: &[1, 3, 4, 7] };
        let mut profile = [0; 8];
        track.add_to(&mut profile, 1);
        (1..8).for_each(|i| profile[i] += profile[i - 1]);
        assert_eq!(profile, [0, 1, 7, 0, 0, 0, 1, 0]);
    }

    #[test]
    fn shoulders_are_not_peaks() {
        let mut found = Vec::new();
        let profile = [8, 6, 10, 10, 4, 7, 2, 5, 4, -3, -1, -2];
        peaks(&profile, &[0, 8, 12], |at, height| found.push((at, height)));
        assert_eq!(found, [(2, 10), (7, 5), (8, 4)]);
    }
}
