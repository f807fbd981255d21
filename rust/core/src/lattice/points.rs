//! The lattice: the states that a stretch may have, mixtures of two, and the prior of each.

use super::params::{Kind, Params};
use crate::simd::LANES;

/// Major and minor copies.
pub type State = [u8; 2];

/// A state has at most this many copies of each allele, and of both. More lie off the lattice.
const MOST: (State, u8) = ([7, 4], 9);
/// The same for the two states of a mixture.
const MOST_MIXED: u8 = 6;
/// The chances of 0, 1, … copies of one allele.
type Counts = [f32; MOST.0[0] as usize + 1];

/// Cells seldom live without any copy of a long stretch.
const EMPTY: f32 = 1e-5;
/// The share of a subclone's events that are in the other cells instead.
const SIBLING: f32 = 0.2;
/// Without a tumour: the chance that a long stretch has an event in all cells, and that a single sex
/// chromosome has a mosaic one.
const CONSTITUTIONAL: f32 = 0.002;
const SINGLE: f32 = 0.08;
/// The steps in the share of cells that has a mosaic event.
const MOSAIC_STEPS: usize = 31;

/// Two states that one event lies between, and the chance that it is the next from either.
#[derive(Debug, Clone, Copy)]
struct Edge {
    ends: [usize; 2],
    chances: [f32; 2],
}

/// The states, and which are neighbours.
#[derive(Debug, Clone)]
pub struct Lattice {
    pub germline: State,
    /// Without alleles, states with the same total are one, whose minor copies are 0.
    states: Vec<State>,
    /// Every pair of copies, and its place in `states`.
    pairs: Vec<(State, usize)>,
    edges: Vec<Edge>,
    /// The prior of each state in a short stretch, whatever the rest of the genome has.
    broad: Vec<f32>,
}

/// What a stretch is at a point: the state of most cells, their share, and the state of the others.
#[derive(Debug, Clone, Copy)]
pub struct Mixture {
    pub state: State,
    pub fraction: f32,
    pub other: State,
}

impl Mixture {
    /// From two states and the share of the second. Without a tumour, that is the altered one, and
    /// comes first however few its cells are.
    pub fn new(([first, second], share): ([State; 2], f32), kind: Kind) -> Self {
        match share > 0.5 || share > 0.0 && kind == Kind::NoTumour {
            true => Self { state: second, fraction: share, other: first },
            false => Self { state: first, fraction: 1.0 - share, other: second },
        }
    }

    pub fn clonal(state: State) -> Self {
        Self { state, fraction: 1.0, other: state }
    }
}

/// The points of a lattice under some parameters. The first is the unaltered state.
#[derive(Debug, Clone, Default)]
pub struct Points {
    /// Two states, and the share of the cells that have the second.
    mixed: Vec<([State; 2], f32)>,
    /// The mean of major plus minor copies, and of major less minor; padded to whole vectors.
    pub totals: Vec<f32>,
    pub excesses: Vec<f32>,
    /// The prior in a long stretch, and in a short one.
    pub priors: Vec<[f32; 2]>,
    /// The points from this one on each stand for a range of mixtures, with this sd in copies.
    pub first_loose: usize,
    pub looseness: f32,
}

pub fn total(state: State) -> f32 {
    f32::from(state[0]) + f32::from(state[1])
}

fn place<T>(items: &mut Vec<T>, new: T, same: impl Fn(&T) -> bool) -> usize {
    items.iter().position(same).unwrap_or_else(|| {
        items.push(new);
        items.len() - 1
    })
}

impl Lattice {
    pub fn new(germline: State, has_alleles: bool) -> Self {
        let seen = |[a, b]: State| if has_alleles { [a.max(b), a.min(b)] } else { [a + b, 0] };
        let (mut states, mut pairs, mut edges) = (Vec::new(), Vec::new(), Vec::<Edge>::new());
        let mut index = |pair: State| place(&mut states, seen(pair), |&state| state == seen(pair));
        for minor in 0..=MOST.0[1] * germline[1] {
            for major in minor..=MOST.0[0].min(MOST.1 - minor) {
                pairs.push(([major, minor], index([major, minor])));
            }
        }
        for &([a, b], from) in pairs.iter().filter(|([a, b], _)| a + b <= MOST_MIXED && *a > 0) {
            let (major, minor) = (f32::from(a) / total([a, b]), f32::from(b) / total([a, b]));
            let neutral = if b == 1 && a <= 2 && has_alleles { 0.15 } else { 0.0 };
            let events = [
                ([a - 1, b], 0.55 * major),
                ([a + 1, b], 0.45 * major),
                ([a, b.saturating_sub(1)], (0.55 - 2.0 * neutral) * minor),
                ([a, b + 1], 0.45 * minor),
                ([a + 1, 0], 2.0 * neutral * minor),
            ];
            for (to, chance) in events {
                if chance > 0.0 && to[0] + to[1] <= MOST_MIXED {
                    let to = index(to);
                    let ends = [from.min(to), from.max(to)];
                    let at =
                        place(&mut edges, Edge { ends, chances: [0.0; 2] }, |e| e.ends == ends);
                    let merged = pairs.iter().filter(|pair| pair.1 == from).count();
                    edges[at].chances[usize::from(from > to)] += chance / merged as f32;
                }
            }
        }
        let mut broad = vec![0.0; states.len()];
        for &(pair, state) in &pairs {
            let distance = (0..2).map(|i| pair[i].abs_diff(germline[i])).sum::<u8>();
            broad[state] += (1.0 + f32::from(distance)).powi(-2);
        }
        normalise(&mut broad);
        Self { germline: seen(germline), states, pairs, edges, broad }
    }

    fn is_single(&self) -> bool {
        total(self.germline) < 2.0
    }

    /// `steps` points stand for the mixtures of two states in a subclone of any size.
    pub fn lay_out(&self, params: &Params, steps: usize, points: &mut Points) {
        points.mixed.clear();
        points.priors.clear();
        match params.kind {
            Kind::NoTumour => self.normal(params, points),
            _ => self.tumour(params, steps, points),
        }
        let mean = |of: fn(State) -> f32| {
            move |&([a, b], x): &([State; 2], f32)| of(a) + x * (of(b) - of(a))
        };
        let excess: fn(State) -> f32 = |state| f32::from(state[0] - state[1]);
        for (values, of) in [(&mut points.totals, total as _), (&mut points.excesses, excess)] {
            values.clear();
            values.extend(points.mixed.iter().map(mean(of)));
            values.resize(values.len().next_multiple_of(LANES), 1.0);
        }
    }

    fn tumour(&self, params: &Params, steps: usize, points: &mut Points) {
        let prior = self.prior(params);
        let unaltered = self.germline.map(|n| n << u8::from(params.kind == Kind::Doubled));
        let empty = if self.is_single() { 1.0 } else { EMPTY };
        let clonal = (1.0 - params.shared) * (1.0 - params.diffuse);
        for (index, &state) in self.states.iter().enumerate() {
            let long = clonal * prior[index];
            points.push([state; 2], 0.0, [long, 0.5 * (long + self.broad[index])]);
        }
        points.put_first(unaltered);
        let flows = |edge: &Edge| {
            let ends = edge.ends.map(|end| self.states[end]);
            let viable = if ends[0] == [0, 0] { empty } else { 1.0 };
            (ends, [0, 1].map(|i| viable * prior[edge.ends[i]] * edge.chances[i]))
        };
        let shared = params.shared * (1.0 - params.diffuse);
        for (ends, [forth, back]) in self.edges.iter().map(flows) {
            for (x, own, other) in
                [(params.fraction, forth, back), (1.0 - params.fraction, back, forth)]
            {
                let long = shared * (own + SIBLING * (other - own));
                points.push(ends, x, [long, 0.5 * long]);
            }
        }
        let shares = points.loosen(steps);
        for (ends, [forth, back]) in self.edges.iter().map(flows) {
            for x in shares.clone() {
                // Small subclones are the commoner.
                let long = params.diffuse * (forth * (1.5 - x) + back * (0.5 + x)) / steps as f32;
                points.push(ends, x, [long, 0.5 * long]);
            }
        }
    }

    /// Germline variants, runs of homozygosity and mosaic events.
    fn normal(&self, params: &Params, points: &mut Points) {
        let germline = self.germline;
        for (&state, &broad) in self.states.iter().zip(&self.broad) {
            let mut priors = [CONSTITUTIONAL * broad, 0.3 * broad];
            if state == germline {
                priors = [1.0 - params.autozygous, 0.4];
            } else if state == [2, 0] && germline == [1, 1] {
                priors = [priors[0] + params.autozygous, priors[1] + homozygosity(params)[1]];
            }
            points.push([state; 2], 0.0, priors);
        }
        points.put_first(germline);
        let shares = points.loosen(MOSAIC_STEPS);
        for edge in &self.edges {
            let ends = edge.ends.map(|end| self.states[end]);
            if let Some(from) = ends.iter().position(|&end| end == germline) {
                let rate = if self.is_single() { SINGLE } else { params.mosaic };
                let each = [rate, 0.3].map(|rate| rate * edge.chances[from] / MOSAIC_STEPS as f32);
                shares.clone().for_each(|x| points.push([germline, ends[1 - from]], x, each));
            }
        }
    }

    /// Each copy is gained and lost on its own, as in a birth and death process.
    fn prior(&self, params: &Params) -> [f32; 32] {
        let mut counts = descendants(params.events, params.losses);
        if params.kind == Kind::Doubled {
            let one = descendants(params.late_events, 0.5 + 0.4 * params.losses);
            let (two, early) = (convolve(&one, &one), counts);
            let mut power = Counts::default();
            (power[0], counts) = (1.0, Counts::default());
            for chance in &early[..4] {
                (0..counts.len()).for_each(|i| counts[i] += chance * power[i]);
                power = convolve(&power, &two);
            }
        }
        let mut prior = [0.0; 32];
        for &([a, b], state) in &self.pairs {
            let [major, minor] = [a, b].map(|copies| counts[usize::from(copies)]);
            let chance = match (self.is_single(), a == b) {
                (true, _) => major,
                (_, true) => major * minor * if a == 0 { EMPTY } else { 1.0 },
                _ => 2.0 * major * minor,
            };
            // The first pairs are those with 0, 1, … copies of one allele alone.
            let copied = b == 0 && 2 * a <= MOST.0[0] && !self.is_single();
            let moved = if copied { params.neutral * chance } else { 0.0 };
            prior[state] += chance - moved;
            prior[self.pairs[usize::from(2 * a * u8::from(copied))].1] += moved;
        }
        normalise(&mut prior);
        prior
    }
}

/// The chance of a run of homozygosity in a long stretch, and in a short one.
pub fn homozygosity(params: &Params) -> [f32; 2] {
    [params.autozygous, if params.autozygous > 0.0 { 0.4 } else { 0.0 }]
}

/// The copies that one becomes after a number of events, of which a share are losses (Kendall 1948).
fn descendants(events: f32, losses: f32) -> Counts {
    let growth = events * (1.0 - 2.0 * losses);
    let time = events * if growth.abs() < 1e-4 { 1.0 } else { growth.exp_m1() / growth };
    let [none, ratio] = [losses, 1.0 - losses].map(|x| x * time / (1.0 + (1.0 - losses) * time));
    let mut counts = [none; 8];
    counts[1] = (1.0 - none) * (1.0 - ratio);
    (2..counts.len()).for_each(|i| counts[i] = counts[i - 1] * ratio);
    counts
}

fn convolve(a: &Counts, b: &Counts) -> Counts {
    std::array::from_fn(|sum| (0..=sum).map(|i| a[i] * b[sum - i]).sum())
}

fn normalise(chances: &mut [f32]) {
    let scale = chances.iter().sum::<f32>().recip();
    chances.iter_mut().for_each(|chance| *chance *= scale);
}

impl Points {
    fn push(&mut self, states: [State; 2], share: f32, priors: [f32; 2]) {
        self.mixed.push((states, share));
        // The floor keeps products clear of slow subnormal numbers.
        self.priors.push(priors.map(|prior| prior.max(1e-12)));
    }

    fn put_first(&mut self, state: State) {
        let at = self.mixed.iter().position(|([own, _], _)| *own == state).unwrap_or(0);
        self.mixed.swap(0, at);
        self.priors.swap(0, at);
    }

    /// Starts the loose points, and gives their shares along an edge.
    fn loosen(&mut self, steps: usize) -> impl Iterator<Item = f32> + Clone + use<> {
        let step = (steps as f32 + 1.0).recip();
        (self.first_loose, self.looseness) = (self.mixed.len(), 0.45 * step);
        (1..=steps).map(move |i| i as f32 * step)
    }

    pub fn mixture(&self, point: usize, kind: Kind) -> Mixture {
        Mixture::new(self.mixed[point], kind)
    }
}
