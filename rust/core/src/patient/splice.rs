//! Draws a sample's paths from its own and from those of the patient's clearer samples.
//!
//! A path of each *source* is laid over the sample, which cuts it into *pieces*. A hidden Markov
//! chain along the pieces picks a source for each, by how well that explains the piece's probes.

use std::ops::Range;

use super::phased::Curves;
use crate::data::draws::Paths;
use crate::mcmc::{Rng, log_normal_density, normal, uniform};

/// The sample's own paths, and those of up to two others.
pub const MOST_SOURCES: usize = 3;
/// The chance that a piece picks its source anew, and that it then picks the sample itself.
const REDRAW: f64 = 0.5;
const OWN: f64 = 0.1;
/// The sd of a level about the expected one, however many probes it has: at the baseline, and its
/// growth with the distance from there. Subclones differ that much between samples.
const LEVEL_SCATTER: (f64, f64) = (0.015, 0.1);
/// The same growth for the alleles' deviation from ½.
const SHARE_SCATTER: f64 = 0.08;

type Weights = [f64; MOST_SOURCES];

pub struct Source<'a> {
    pub paths: Paths<'a>,
    /// For each probe of the sample, the nearest one of the source. It rises along a chromosome,
    /// and is past the last on one that the source lacks.
    pub nearest: &'a [u32],
    /// By run: the level and the deviation that the sample would show, and its prior weight
    /// among the other samples.
    pub levels: &'a [f32],
    pub deviations: Option<&'a [f32]>,
    pub priors: &'a [f32],
}

pub struct Alleles<'a> {
    pub phased: Curves,
    pub unphased: Curves,
    /// The running total of the sites' precisions, by probe.
    pub precision_before: &'a [f64],
    /// The scatter of a balanced stretch's deviation.
    pub scatter: f64,
}

pub struct Sample<'a> {
    pub offsets: &'a [u32],
    /// The running totals of the probes' precisions, and of those times their values.
    pub weight_before: &'a [f64],
    pub sum_before: &'a [f64],
    /// The level that each own run's probes give with the waves summed out, and its error.
    pub means: &'a [f32],
    pub errors: &'a [f32],
    pub waviness: f64,
    pub baseline: f64,
    pub alleles: Option<Alleles<'a>>,
    /// The draws in which the sample holds the patient's tumour. The others stay as they are.
    pub led: &'a [bool],
}

#[derive(Debug, Clone, Copy)]
pub struct Run {
    pub end: u32,
    pub source: u8,
    /// Its number among the runs of that source, and that of the own run in which it ends.
    pub run: u32,
    pub own: u32,
    pub level: f32,
    pub mean: f32,
    pub error: f32,
}

struct Piece {
    probes: Range<usize>,
    runs: [Option<usize>; MOST_SOURCES],
    mean: f64,
    variance: f64,
    /// The chance of each source, given the pieces up to this one; and the prior.
    filtered: Weights,
    prior: Weights,
    source: usize,
}

impl Source<'_> {
    /// The run of a draw at the first of some probes of one chromosome, and the probe after it.
    fn run_at(&self, draw: usize, probes: Range<usize>) -> (Option<usize>, usize) {
        let (draw, nearest) = (draw % self.paths.n_draws(), &self.nearest[probes.clone()]);
        let ends = self.paths.path(draw).0;
        let index = ends.partition_point(|&end| end <= nearest[0]);
        ends.get(index).map_or((None, probes.end), |&end| {
            let run = self.paths.offsets[draw] as usize + index;
            (Some(run), probes.start + nearest.partition_point(|&probe| probe < end).max(1))
        })
    }
}

impl Sample<'_> {
    /// Where each draw's runs begin, and the runs. The first source is the sample itself.
    pub fn splice(&self, sources: &[Source], rng: &mut Rng) -> (Vec<u64>, Vec<Run>) {
        let (mut offsets, mut runs, mut pieces) = (vec![0], Vec::new(), Vec::new());
        for (draw, &led) in self.led.iter().enumerate() {
            let sources = if led { sources } else { &sources[..1] };
            for ends in self.offsets.windows(2) {
                self.filter(sources, draw, ends[0] as usize..ends[1] as usize, &mut pieces);
                pick_sources(&mut pieces, rng);
                let taken = |piece: &Piece| (piece.source, piece.runs[piece.source]);
                let stretches = pieces.chunk_by(|a, b| taken(a) == taken(b));
                runs.extend(stretches.map(|pieces| self.run(sources, pieces, rng)));
            }
            offsets.push(runs.len() as u64);
        }
        (offsets, runs)
    }

    fn filter(&self, sources: &[Source], draw: usize, all: Range<usize>, pieces: &mut Vec<Piece>) {
        pieces.clear();
        let (mut first, mut own) = (all.start, all.start..all.start);
        let mut current = [(None, first); MOST_SOURCES];
        while first < all.end {
            for (source, current) in sources.iter().zip(&mut current) {
                if current.1 == first {
                    *current = source.run_at(draw, first..all.end);
                }
            }
            own = if own.end == first { first..current[0].1 } else { own };
            let end = current[..sources.len()].iter().fold(all.end, |end, run| end.min(run.1));
            let mut piece = self.piece(first..end, &own, current.map(|run| run.0));
            let mut logs = [f64::NEG_INFINITY; MOST_SOURCES];
            for (index, source) in sources.iter().enumerate() {
                if let Some(run) = piece.runs[index] {
                    piece.prior[index] = f64::from(source.priors[run]);
                    logs[index] = self.level_likelihood(&piece, source.levels[run]);
                }
            }
            self.add_alleles(sources, &piece, &mut logs);
            let others: f64 = piece.prior[1..].iter().sum();
            piece.prior[0] = OWN / (1.0 - OWN) * others.max(1e-30);
            normalise(&mut piece.prior);
            let before = pieces.last().map_or(piece.prior, |before| before.filtered);
            let best = logs.iter().copied().fold(f64::MIN, f64::max);
            piece.filtered = std::array::from_fn(|i| {
                (REDRAW * piece.prior[i] + (1.0 - REDRAW) * before[i]) * (logs[i] - best).exp()
            });
            normalise(&mut piece.filtered);
            pieces.push(piece);
            first = end;
        }
    }

    fn weight(&self, probes: &Range<usize>) -> f64 {
        self.weight_before[probes.end] - self.weight_before[probes.start]
    }

    /// A piece's level is that of its own run, plus what sets its probes apart from the rest of it.
    fn piece(
        &self,
        probes: Range<usize>,
        own: &Range<usize>,
        runs: [Option<usize>; MOST_SOURCES],
    ) -> Piece {
        let run = runs[0].expect("the sample's own paths cover it");
        let (mut mean, mut variance) =
            (self.means[run].into(), f64::from(self.errors[run]).powi(2));
        if probes != *own {
            let [part, whole] = [&probes, own].map(|probes| self.weight(probes) + 1e-3);
            let sum =
                |probes: &Range<usize>| self.sum_before[probes.end] - self.sum_before[probes.start];
            mean += sum(&probes) / part - sum(own) / whole;
            variance += (part.recip() + self.waviness.powi(2)) * (1.0 - part / whole).max(0.0);
        }
        let (filtered, prior) = Default::default();
        Piece { probes, runs, mean, variance, filtered, prior, source: 0 }
    }

    fn scatter(&self, level: f32) -> f64 {
        LEVEL_SCATTER.0 + LEVEL_SCATTER.1 * (f64::from(level) - self.baseline).abs()
    }

    fn level_likelihood(&self, piece: &Piece, level: f32) -> f64 {
        let sd = (piece.variance + self.scatter(level).powi(2)).sqrt();
        log_normal_density(piece.mean - f64::from(level), sd)
    }

    /// The sites count for less where they are more precise than the scatter. The sample's own
    /// runs may have lost the other allele, so they need not keep the phase.
    fn add_alleles(&self, sources: &[Source], piece: &Piece, logs: &mut Weights) {
        let (Some(alleles), probes) = (&self.alleles, &piece.probes) else { return };
        let precision =
            alleles.precision_before[probes.end] - alleles.precision_before[probes.start];
        let deviations: [Option<f64>; MOST_SOURCES] =
            std::array::from_fn(|i| Some(sources.get(i)?.deviations?[piece.runs[i]?].into()));
        let largest = deviations.iter().flatten().copied().fold(0.0, f64::max);
        let scatter = alleles.scatter + SHARE_SCATTER * largest;
        let own = deviations[0].unwrap_or(0.0);
        let own = alleles.phased.at(probes, own).max(alleles.unphased.at(probes, own));
        for (log, deviation) in logs.iter_mut().zip(deviations).skip(1) {
            let gain = deviation.map_or(0.0, |d| alleles.phased.at(probes, d) - own);
            *log += gain / (1.0 + 4.0 * precision * scatter * scatter);
        }
    }

    /// One run from the pieces that took it. Another sample's level is only the prior of its own.
    fn run(&self, sources: &[Source], pieces: &[Piece], rng: &mut Rng) -> Run {
        let last = &pieces[pieces.len() - 1];
        let [own, run] = [0, last.source].map(|i| last.runs[i].expect("a picked source has a run"));
        let mut level = sources[last.source].levels[run];
        let (mut mean, mut error) = (self.means[own], self.errors[own]);
        if last.source > 0 {
            let precision: f64 = pieces.iter().map(|piece| piece.variance.recip()).sum();
            let seen = pieces.iter().map(|p| p.mean / p.variance).sum::<f64>() / precision;
            let variance = pieces.iter().map(|piece| piece.variance).fold(f64::MAX, f64::min);
            let pull = (1.0 + variance / self.scatter(level).powi(2)).recip();
            let rise = pull * (seen - f64::from(level)) + (pull * variance).sqrt() * normal(rng);
            (level, mean, error) = (level + rise as f32, seen as f32, variance.sqrt() as f32);
        }
        let [end, run, own] = [last.probes.end, run, own].map(|number| number as u32);
        Run { end, source: last.source as u8, run, own, level, mean, error }
    }
}

/// Draws backwards, given the filter.
fn pick_sources(pieces: &mut [Piece], rng: &mut Rng) {
    let mut next: Option<(usize, f64)> = None;
    for piece in pieces.iter_mut().rev() {
        let mut weights = piece.filtered;
        if let Some((source, prior)) = next {
            weights[source] *= 1.0 + (1.0 - REDRAW) / (REDRAW * prior).max(1e-12);
        }
        let mut left = uniform(rng) * weights.iter().sum::<f64>();
        let passes = |weight: &f64| {
            left -= weight;
            left < 0.0
        };
        piece.source = weights.iter().position(passes).unwrap_or(0);
        next = Some((piece.source, piece.prior[piece.source]));
    }
}

fn normalise(weights: &mut Weights) {
    let total: f64 = weights.iter().sum();
    *weights = weights.map(|weight| weight / total);
}
