//! The three counts of scars that deficient homologous recombination leaves.
//!
//! They are those of Abkevich, Birkbak and Popova et al. (each 2012).

use std::ops::Range;

use super::karyotypes::Karyotypes;

/// LOH counts if it is longer than this many bases.
const LONG_LOH: i64 = 15_000_000;
/// Shorter segments are left out before telomeric imbalance is looked for.
const LEAST_IMBALANCE: i64 = 1_000_000;
/// A transition lies between two segments this long.
const LARGE: i64 = 10_000_000;
/// Shorter segments are smoothed away before LOH and transitions are looked for.
const SMALL: i64 = 3_000_000;

#[derive(Debug, Clone, Copy)]
struct Segment {
    start: i64,
    end: i64,
    major: u8,
    minor: u8,
}

impl Segment {
    fn length(&self) -> i64 {
        self.end - self.start
    }

    fn total(&self) -> u16 {
        u16::from(self.major) + u16::from(self.minor)
    }
}

/// For each draw: long LOH, telomeric imbalances and large-scale transitions. Each of the
/// `chromosomes`, in order, has its probes and the two edges of its centromere.
pub fn count(
    karyotypes: &Karyotypes,
    [starts, ends]: [&[i64]; 2],
    chromosomes: &[(Range<usize>, [i64; 2])],
) -> Vec<[u32; 3]> {
    let of_draw = |draw| {
        let (mut runs, mut sums) = (karyotypes.runs(draw).peekable(), [0; 3]);
        for (probes, centromere) in chromosomes {
            let own = std::iter::from_fn(|| runs.next_if(|(run, _)| run.start < probes.end));
            let segments =
                joined(own.filter(|(run, _)| run.start >= probes.start).map(|(run, i)| {
                    let [major, minor] = karyotypes.states[i].to_be_bytes();
                    Segment { start: starts[run.start], end: ends[run.end - 1], major, minor }
                }));
            sums[0] += long_loh(&segments);
            sums[1] += telomeric(&segments, *centromere);
            sums[2] += transitions(&segments, *centromere);
        }
        sums
    };
    (0..karyotypes.paths.n_draws()).map(of_draw).collect()
}

/// Neighbours with equal copies become one.
fn joined(segments: impl Iterator<Item = Segment>) -> Vec<Segment> {
    let mut all: Vec<Segment> = Vec::new();
    for new in segments {
        match all.last_mut() {
            Some(last) if (last.major, last.minor) == (new.major, new.minor) => last.end = new.end,
            _ => all.push(new),
        }
    }
    all
}

/// Leaves out the small segments, the shortest first, and joins equal neighbours after each.
fn smoothed(segments: impl Iterator<Item = Segment>) -> Vec<Segment> {
    // The small segments that wait at the end of this are each shorter than the one before.
    let mut all: Vec<Segment> = Vec::new();
    for mut new in joined(segments) {
        while all.pop_if(|last| last.length() < SMALL.min(new.length() + 1)).is_some() {
            let equal = all.pop_if(|last| (last.major, last.minor) == (new.major, new.minor));
            new.start = equal.map_or(new.start, |last| last.start);
        }
        all.push(new);
    }
    all.retain(|segment| segment.length() >= SMALL);
    all
}

/// Stretches with one allele alone, in any number of copies, that are not the whole chromosome.
fn long_loh(segments: &[Segment]) -> u32 {
    let alleles = |&s: &Segment| Segment { major: s.major.min(1), minor: s.minor.min(1), ..s };
    let merged = smoothed(segments.iter().map(alleles));
    if merged.iter().all(|segment| segment.minor == 0) {
        return 0;
    }
    merged.iter().filter(|s| (s.major, s.minor) == (1, 0) && s.length() > LONG_LOH).count() as u32
}

/// The chromosome's ends that are imbalanced, in a segment that stops short of the centromere.
fn telomeric(segments: &[Segment], centromere: [i64; 2]) -> u32 {
    let segments = joined(segments.iter().copied().filter(|s| s.length() >= LEAST_IMBALANCE));
    let [first, .., last] = &segments[..] else { return 0 };
    let bases =
        |total| segments.iter().filter(|s| s.total() == total).map(Segment::length).sum::<i64>();
    let totals = segments.iter().map(Segment::total).filter(|&total| total > 0);
    let usual = totals.max_by_key(|&total| bases(total)).unwrap_or(2);
    // Where most of a chromosome has three or five copies, those count as balanced, short of LOH.
    let imbalanced = |s: &Segment| match usual > 1 && usual % 2 == 1 {
        true => s.total() != usual || s.minor == 0,
        false => s.major != s.minor,
    };
    u32::from(imbalanced(first) && first.end < centromere[0])
        + u32::from(imbalanced(last) && last.start > centromere[1])
}

/// The breaks within an arm between two large segments.
fn transitions(segments: &[Segment], centromere: [i64; 2]) -> u32 {
    let within = |(from, to): (i64, i64)| {
        let cut =
            segments.iter().map(|&s| Segment { start: s.start.max(from), end: s.end.min(to), ..s });
        let arm = smoothed(cut.filter(|segment| segment.length() >= 0));
        let is_large = |pair: &&[Segment]| {
            pair.iter().all(|s| s.length() >= LARGE) && pair[1].start - pair[0].end < SMALL
        };
        arm.windows(2).filter(is_large).count() as u32
    };
    within((0, centromere[0])) + within((centromere[1], i64::MAX))
}
