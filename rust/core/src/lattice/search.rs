//! Finds the modes of the posterior, and draws weighted samples about them.
//!
//! No chain would cross between the modes. So a grid over purity and ploidy gives starts, Newton's
//! method climbs from each, and importance sampling weighs what it finds.

use super::params::{
    BALANCE, Coordinates, DIMENSIONS, EVENTS, FRACTION, GAMMA, Kind, Known, LEVEL_SCATTER, LOSSES,
    OFFSET, PURITY, Params, Platform, SHARE_SCATTER, SHARED,
};
use super::target::Target;
use crate::mcmc::{Rng, normal};

type Matrix = [Coordinates; DIMENSIONS];

/// How hard to look.
#[derive(Debug, Clone, Copy)]
pub struct Effort {
    /// The grid's steps in purity and in ploidy.
    pub grid: (usize, usize),
    /// The starts for each kind of tumour, and the most steps from each.
    pub starts: usize,
    pub steps: usize,
    pub samples: usize,
}

/// The grid's range of ploidies, for an undoubled and a doubled genome.
const PLOIDIES: [(f32, f32); 2] = [(1.3, 3.5), (2.2, 5.6)];
/// The step of a numerical derivative.
const STEP: f32 = 1e-3;
/// That of a second derivative.
const STRIDE: f32 = 0.03;
/// So many of the weightiest modes are starts for the other kind of tumour.
const CROSSED: usize = 2;
/// A climb goes on while each step makes up this share of what it lacks of the best height, less this.
const PACE: (f32, f32) = (0.2, 4.0);
/// Samples spread this much wider than a mode's curvature says. Every fourth has the second factor.
const WIDER: [f32; 2] = [1.05, 1.5];
/// A mode gets samples by this power of its mass.
const ALLOTMENT: f32 = 0.3;

/// A Gaussian about a mode.
#[derive(Debug, Clone)]
pub struct Mode {
    pub kind: Kind,
    pub centre: Coordinates,
    /// Its purity and ploidy.
    pub place: [f64; 2],
    /// L, where LLᵀ is the precision.
    factor: Matrix,
    /// ln of the density at the centre, and of det L.
    height: f32,
    sharpness: f32,
    known: Known,
    /// How purity and the offset move with the coordinate of γ.
    ridge: Coordinates,
}

#[derive(Debug, Clone, Copy)]
pub struct Sample {
    pub params: Params,
    /// Purity and ploidy.
    pub place: [f64; 2],
    pub log_weight: f32,
}

/// The distinct modes, the weightiest first.
pub fn modes(target: &mut Target, effort: Effort) -> Vec<Mode> {
    let mut found: Vec<Mode> = Vec::new();
    for kind in [Kind::NoTumour, Kind::Undoubled, Kind::Doubled] {
        if target.known.prior(kind) > 0.0 {
            for start in starts(target, kind, effort) {
                let mode = climb(target, kind, start, effort.steps, &found);
                found.extend(mode);
            }
        }
    }
    let weightiest = |a: &Mode, b: &Mode| b.log_mass().total_cmp(&a.log_mass());
    found.sort_by(weightiest);
    // The two kinds of tumour have the same lattice, so each may have missed a mode of the other.
    for index in 0..found.len().min(CROSSED) {
        let Mode { kind, centre, place: [_, ploidy], .. } = found[index];
        let other = if kind == Kind::Doubled { Kind::Undoubled } else { Kind::Doubled };
        let (low, high) = PLOIDIES[usize::from(other == Kind::Doubled)];
        let suits = kind != Kind::NoTumour && (low..high).contains(&(ploidy as f32));
        if suits && target.known.prior(other) > 0.0 {
            let mut start = centre;
            start[EVENTS..=LOSSES].fill(0.0);
            let mode = climb(target, other, start, effort.steps, &found);
            found.extend(mode);
        }
    }
    found.sort_by(weightiest);
    found
}

fn starts(target: &mut Target, kind: Kind, effort: Effort) -> Vec<Coordinates> {
    let (known, mut z) = (target.known, Coordinates::default());
    let mut flat = z;
    if known.has_alleles {
        // From too small a balance, a climb would end where every stretch is slightly altered.
        let with =
            |i: i32| std::array::from_fn(|j| if j == BALANCE { 0.25 * i as f32 } else { 0.0 });
        let tried = (-4..=14).map(with).map(|z| (target.log_density(Kind::NoTumour, &z), z));
        flat = highest(tried).unwrap_or(z);
    }
    if kind == Kind::NoTumour {
        return if flat == z { vec![z] } else { vec![flat, z] };
    }
    let rows = if known.matters(PURITY, kind) { effort.grid.0 } else { 1 };
    let columns = if known.is_flat(OFFSET) { effort.grid.1 } else { 1 };
    let (low, high) = PLOIDIES[usize::from(kind == Kind::Doubled)];
    let compressed = known.has_alleles && known.platform != Platform::Sequencing;
    // The coordinates of γ and of the shared subclone in each grid, and the most starts that it gives.
    let mut grids = match compressed {
        true => [-0.5, 1.2].map(|gamma| (gamma, -1.0, effort.starts / 2 + 1)).to_vec(),
        false => vec![(0.0, -1.0, effort.starts)],
    };
    if known.has_alleles && kind == Kind::Undoubled {
        // What looks doubled may instead have a subclone in much of the genome.
        grids.push((0.0, 2.0, effort.starts / 2));
    }
    let mut starts = Vec::new();
    for (gamma, shared, most) in grids {
        let mut peaks = Vec::new();
        let mut cells = Vec::with_capacity(rows * columns);
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |i| (row, i))) {
            let purity = known.purity.unwrap_or(((row as f32 + 0.7) / rows as f32).powf(1.3));
            let ploidy = low + (high - low) * (column as f32 + 0.5) / columns as f32;
            // The scatter is wide enough that no mode hides between the cells.
            (z[GAMMA], z[SHARED]) = (gamma, shared);
            (z[LEVEL_SCATTER], z[SHARE_SCATTER]) = (0.6 + purity, 1.0 + 1.5 * purity);
            let z = known.place(z, purity, ploidy, target.centre);
            cells.push((target.log_likelihood(&target.params(kind, &z)), z));
        }
        for (index, &(height, z)) in cells.iter().enumerate() {
            let near = |at: usize, size: usize| at.saturating_sub(1)..size.min(at + 2);
            let mut around = near(index / columns, rows)
                .flat_map(|row| near(index % columns, columns).map(move |i| row * columns + i));
            if around.all(|other| cells[other].0 <= height) {
                peaks.push((height, z));
            }
        }
        peaks.sort_by(|a, b| b.0.total_cmp(&a.0));
        starts.extend(peaks.into_iter().take(most).map(|(_, z)| z));
    }
    if rows > 1 && kind == Kind::Undoubled {
        // A tumour too faint to show is no peak of the likelihood, but has its share of the prior.
        starts.push(known.place(flat, 0.03, 2.0, target.centre));
    }
    starts
}

fn highest(tried: impl Iterator<Item = (f32, Coordinates)>) -> Option<Coordinates> {
    tried.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, z)| z)
}

/// The mode above a start, unless it is one of those `found`.
fn climb(
    target: &mut Target,
    kind: Kind,
    mut z: Coordinates,
    steps: usize,
    found: &[Mode],
) -> Option<Mode> {
    let (mut step, mut rise) = (0, f32::INFINITY);
    let best = found.iter().fold(f32::MIN, |best, other| best.max(other.height));
    loop {
        // The subclone's size has modes of its own.
        if kind != Kind::NoTumour && step == 2 {
            let with = |i: i32| {
                let mut z = z;
                (z[FRACTION], z[SHARED]) = (0.3 * i as f32, z[SHARED].max(0.3));
                z
            };
            let tried = (-4..=6).map(with).map(|z| (target.log_density(kind, &z), z));
            z = highest(tried).unwrap_or(z);
        }
        let (mode, direction) = newton(target, kind, z);
        if found.iter().any(|other| other.holds(&mode)) {
            return None;
        }
        let behind = (best - mode.height - PACE.1).max(0.0);
        if step == steps || step > 2 && rise < 0.05 + PACE.0 * behind {
            return Some(mode);
        }
        let along = |by: f32| mode.shifted(direction.map(|x| by * x)).map(|x| x.clamp(-8.0, 8.0));
        let mut best = (target.log_density(kind, &along(1.0)), 1.0);
        let factor = if best.0 > mode.height { 2.0 } else { 0.4 };
        for _ in 0..4 {
            let next = (target.log_density(kind, &along(best.1 * factor)), best.1 * factor);
            if next.0 <= best.0 && best.0 > mode.height {
                break;
            }
            best = next;
        }
        rise = best.0 - mode.height;
        z = if rise > 0.0 { along(best.1) } else { z };
        step += 1;
    }
}

/// The Gaussian at `z`, and the step to its peak. The curvature is the sum of the outer products of
/// the stretches' gradients (Berndt et al. 1974), which needs no second derivative.
fn newton(target: &mut Target, kind: Kind, z: Coordinates) -> (Mode, Coordinates) {
    let height = target.log_density(kind, &z);
    let params = target.params(kind, &z);
    let (place, mut rises) = (target.place(&params), Coordinates::default());
    let (terms, weights) = (target.terms.as_flattened().to_vec(), target.weights.concat());
    let (mut precision, mut gradient) = (Matrix::default(), Coordinates::default());
    let mut slopes: Vec<(usize, Vec<f32>)> = Vec::with_capacity(DIMENSIONS);
    for i in 0..DIMENSIONS {
        (precision[i][i], gradient[i]) =
            if target.known.is_flat(i) { (0.1, 0.0) } else { (1.0, -z[i]) };
        if target.known.matters(i, kind) {
            let mut moved = z;
            moved[i] += STEP;
            target.log_density(kind, &moved);
            let levels = [params, target.params(kind, &moved)].map(|p| p.level(place[1] as f32));
            rises[i] = (levels[1] - levels[0]) / STEP;
            let changes = target.terms.as_flattened().iter().zip(&terms);
            let own: Vec<f32> = changes.map(|(after, before)| (after - before) / STEP).collect();
            let weighted: Vec<f32> = own.iter().zip(&weights).map(|(a, b)| a * b).collect();
            gradient[i] += weighted.iter().sum::<f32>();
            slopes.push((i, own));
            slopes.iter().for_each(|(j, other)| precision[i][*j] += dot(&weighted, other));
        }
    }
    if target.known.is_flat(OFFSET) {
        // Stretches that lie right at their points have no gradient, and yet they fix the mean level.
        let mut moved = z;
        moved[OFFSET] += STRIDE;
        let fall = height + STRIDE * gradient[OFFSET] - target.log_density(kind, &moved);
        let missed = (2.0 * fall / STRIDE.powi(2) - precision[OFFSET][OFFSET]).max(0.0);
        let rises = rises.map(|rise| rise / rises[OFFSET]);
        for (i, row) in precision.iter_mut().enumerate() {
            (0..=i).for_each(|j| row[j] += missed * rises[i] * rises[j]);
        }
    }
    let factor = cholesky(precision);
    let sharpness = (0..DIMENSIONS).map(|i| factor[i][i].ln()).sum();
    let (known, ridge) = (target.known, Coordinates::default());
    let mut mode = Mode { kind, centre: z, place, factor, height, sharpness, known, ridge };
    let with_gamma = mode.solve(std::array::from_fn(|i| f32::from(i == GAMMA)));
    for i in [PURITY, OFFSET] {
        mode.ridge[i] = with_gamma[i] / with_gamma[GAMMA];
    }
    let direction = mode.solve(gradient);
    (mode, direction)
}

/// Samples of the posterior. Each mode gets a few, and the rest go by its mass.
pub fn sample(target: &mut Target, modes: &[Mode], effort: Effort, rng: &mut Rng) -> Vec<Sample> {
    let shares: Vec<f32> = modes
        .iter()
        .map(|mode| (ALLOTMENT * (mode.log_mass() - modes[0].log_mass())).exp())
        .collect();
    let scale = effort.samples as f32 / shares.iter().sum::<f32>();
    let counts: Vec<usize> = shares.iter().map(|x| 8 * (1 + (x * scale / 8.0) as usize)).collect();
    let mut samples = Vec::with_capacity(counts.iter().sum());
    for (mode, &count) in modes.iter().zip(&counts) {
        let mut shift = Coordinates::default();
        for index in 0..count {
            let wider = WIDER[usize::from(index % 8 >= 6)];
            shift = match index % 2 {
                0 => mode.unwhiten(std::array::from_fn(|_| wider * normal(rng) as f32)),
                _ => shift.map(|x| -x),
            };
            let z = mode.shifted(shift);
            let rivals = modes.iter().zip(&counts).filter(|(other, _)| other.kind == mode.kind);
            let proposed: f64 = rivals.map(|(other, &n)| n as f64 * other.density(&z)).sum();
            let mut log_weight = target.log_density(mode.kind, &z) - proposed.ln() as f32;
            log_weight += target.known.prior(mode.kind).ln();
            log_weight += if mode.kind == Kind::NoTumour { 0.0 } else { target.log_altered() };
            let params = target.params(mode.kind, &z);
            samples.push(Sample { params, place: target.place(&params), log_weight });
        }
    }
    samples
}

impl Mode {
    pub fn log_mass(&self) -> f32 {
        self.height - self.sharpness
    }

    /// Whether another point is on the slope of this mode.
    fn holds(&self, other: &Self) -> bool {
        self.kind == other.kind
            && other.height < self.height + 0.5
            && self.distance(&other.centre) < 6.0
    }

    /// How far the ridge has bent away from its tangent, in multiples of `ridge`, at a coordinate of
    /// γ. A greater purity makes up for a smaller γ, so the ridge is nearly straight in 1/γ.
    fn bend(&self, coordinate: f32) -> f32 {
        let (at, from) = (|z: f32| self.known.gamma(z).recip(), self.centre[GAMMA]);
        let slope = (at(from + STRIDE) - at(from - STRIDE)) / (2.0 * STRIDE);
        (at(coordinate) - at(from) - slope * (coordinate - from)) / (slope + 0.002)
    }

    /// The point at a shift from the centre, along the ridge. That leaves volumes as they are.
    fn shifted(&self, shift: Coordinates) -> Coordinates {
        let bend = self.bend(self.centre[GAMMA] + shift[GAMMA]);
        std::array::from_fn(|i| self.centre[i] + shift[i] + bend * self.ridge[i])
    }

    /// The covariance times x.
    fn solve(&self, mut x: Coordinates) -> Coordinates {
        for (i, row) in self.factor.iter().enumerate() {
            x[i] = (x[i] - dot(&row[..i], &x[..i])) / row[i];
        }
        self.unwhiten(x)
    }

    /// L⁻ᵀx.
    fn unwhiten(&self, mut x: Coordinates) -> Coordinates {
        for i in (0..DIMENSIONS).rev() {
            x[i] /= self.factor[i][i];
            (0..i).for_each(|j| x[j] -= self.factor[i][j] * x[i]);
        }
        x
    }

    /// The square of Mahalanobis's distance.
    fn distance(&self, z: &Coordinates) -> f32 {
        let (mut white, bend) = (Coordinates::default(), self.bend(z[GAMMA]));
        for (i, row) in self.factor.iter().enumerate() {
            let shift = z[i] - self.centre[i] - bend * self.ridge[i];
            (0..DIMENSIONS).for_each(|j| white[j] += row[j] * shift);
        }
        dot(&white, &white)
    }

    /// That of its samples, up to a constant.
    fn density(&self, z: &Coordinates) -> f64 {
        let distance = self.distance(z);
        let part = |wider: f32| {
            let log = self.sharpness - 0.5 * distance / (wider * wider);
            f64::from(log).exp() / f64::from(wider).powi(DIMENSIONS as i32)
        };
        0.75 * part(WIDER[0]) + 0.25 * part(WIDER[1])
    }
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    let (mut sums, (a, rest), (b, more)) = ([0.0; 8], a.as_chunks::<8>(), b.as_chunks::<8>());
    a.iter().zip(b).for_each(|(a, b)| (0..8).for_each(|i| sums[i] += a[i] * b[i]));
    sums.iter().sum::<f32>() + rest.iter().zip(more).map(|(a, b)| a * b).sum::<f32>()
}

/// From the lower triangle of a precision. No pivot is under that of the flat prior.
fn cholesky(mut matrix: Matrix) -> Matrix {
    for i in 0..DIMENSIONS {
        for j in 0..=i {
            let left = matrix[i][j] - dot(&matrix[i][..j], &matrix[j][..j]);
            matrix[i][j] = if i == j { left.max(0.1).sqrt() } else { left / matrix[j][j] };
        }
    }
    matrix
}
