//! One table of segments from the posterior: runs of one call, split at material steps.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A step is supported when it is this many standard errors of the difference.
const MIN_Z: f64 = 4.0;

/// What the posterior says of each probe.
pub struct Profile<'a> {
    /// Whether a segment must start here: a new chromosome or a new call.
    pub forced: &'a [bool],
    /// Whether the probe is called altered. Neutral stretches are never split.
    pub altered: &'a [bool],
    /// The posterior mean level.
    pub levels: &'a [f64],
    pub values: &'a [f64],
    /// The precision that each value adds to the mean of a segment; 0 if it is missing.
    pub precisions: &'a [f64],
}

#[derive(Clone, Copy, Default)]
struct Piece {
    count: f64,
    level_sum: f64,
    precision: f64,
    value_sum: f64,
}

impl Piece {
    fn absorb(&mut self, other: Self) {
        self.count += other.count;
        self.level_sum += other.level_sum;
        self.precision += other.precision;
        self.value_sum += other.value_sum;
    }

    /// What joining would add to the squared error of the levels; `None` if the two stay apart.
    fn cost(&self, next: &Self, min_step: f64) -> Option<u64> {
        let fitted = (self.level_sum / self.count - next.level_sum / next.count).abs();
        let seen = (self.value_sum / self.precision - next.value_sum / next.precision).abs();
        let error = (1.0 / self.precision + 1.0 / next.precision).sqrt();
        let apart = fitted > 0.5 * min_step && seen > min_step && seen > MIN_Z * error;
        // Non-negative floats sort as their bits do.
        (!apart).then(|| (fitted * fitted / (1.0 / self.count + 1.0 / next.count)).to_bits())
    }
}

/// The first probe of each segment.
///
/// Stretches of equal posterior mean are joined, the most alike first, until every step left
/// inside a call is larger than `min_step` and supported by the segments' own probes.
pub fn starts(profile: &Profile, min_step: f64) -> Vec<u32> {
    let (mut first, mut pieces) = (Vec::new(), Vec::<Piece>::new());
    for (t, &level) in profile.levels.iter().enumerate() {
        if t == 0
            || profile.forced[t]
            || profile.altered[t] && (level - profile.levels[t - 1]).abs() > 1e-3
        {
            first.push(t);
            pieces.push(Piece::default());
        }
        let precision = profile.precisions[t];
        let value_sum = if precision > 0.0 { precision * profile.values[t] } else { 0.0 };
        pieces[first.len() - 1].absorb(Piece {
            count: 1.0,
            level_sum: level,
            precision,
            value_sum,
        });
    }

    // A doubly linked list of pieces; `cost` is that of joining a piece to the one before it.
    let n = pieces.len();
    let mut before: Vec<usize> = (0..n).map(|i| i.saturating_sub(1)).collect();
    let mut after: Vec<usize> = (1..=n).collect();
    let mut alive = vec![true; n];
    let cost = |pieces: &[Piece], before: &[usize], i: usize| {
        (0 < i && i < n && !profile.forced[first[i]])
            .then(|| pieces[before[i]].cost(&pieces[i], min_step))?
    };
    let mut queue: BinaryHeap<_> =
        (0..n).filter_map(|i| Some(Reverse((cost(&pieces, &before, i)?, i)))).collect();
    while let Some(Reverse((queued, i))) = queue.pop() {
        if !alive[i] || cost(&pieces, &before, i) != Some(queued) {
            continue;
        }
        let (left, right, piece) = (before[i], after[i], pieces[i]);
        pieces[left].absorb(piece);
        (alive[i], after[left]) = (false, right);
        if right < n {
            before[right] = left;
        }
        queue.extend(
            [left, right]
                .into_iter()
                .filter_map(|i| Some(Reverse((cost(&pieces, &before, i)?, i)))),
        );
    }
    (0..n).filter(|&i| alive[i]).map(|i| first[i] as u32).collect()
}
