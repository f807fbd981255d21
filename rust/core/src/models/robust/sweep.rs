//! One chain's position, and the moves of a sweep.

use super::data::START;
use super::filter::Filter;
use super::jumps::{Jump, Jumps, Targets};
use super::lanes::Lanes;
use super::marginal::Edge;
use super::mixture::Mixture;
use super::openings::Openings;
use super::params::{FOCAL, Params, State};
use super::path::Path;
use super::record::Totals;
use super::regroup::regroup;
use super::repaint::{Canvas, Mark};
use super::residuals::Residuals;
use super::segments::{Evidence, Segments};
use super::tuning::Tuning;
use super::waves::{Course, Smoother, Workspace};
use super::{Robust, update};
use crate::mcmc::{Rng, accept};

/// Jumps wait this many sweeps, while the levels settle and the segments form.
const SETTLING: usize = 3;
/// The fewest jumps in a sweep, plain and thorough, and the most. Long segments make them cheap.
const FEWEST_JUMPS: [usize; 2] = [8, 32];
const MOST_JUMPS: usize = 40;

/// One chain's position, and its working memory.
pub struct Walker {
    pub(super) params: Params,
    pub(super) path: Path,
    pub(super) wave: Course,
    /// What the waves add to Σvy².
    pub(super) wave_squares: f64,
    pub(super) residuals: Residuals,
    pub(super) log_likelihood: f64,
    pub(super) totals: Totals,
    /// A fading mean of the waves' variance.
    pub(super) wave_variance: f64,
    pub(super) sweeps: usize,

    pub(super) lanes: Lanes,
    pub(super) space: Workspace,
    pub(super) smoother: Smoother,
    pub(super) segments: Segments,
    openings: Openings,
    filter: Filter,
    old_outliers: Vec<u32>,
    mean: Course,
    edges: Vec<Edge>,
    marks: Vec<Mark>,
    evidence: Vec<Evidence>,
    targets: Targets,
    mixture: Mixture,
    proposed: Vec<State>,
    levels: Vec<f64>,
}

impl Walker {
    /// At `params`, with a segment for each chromosome and no waves.
    pub(super) fn new(model: &Robust, params: Params) -> Self {
        let (starts, mut lanes) = (model.data.offsets.clone(), Lanes::default());
        lanes.set(&model.data, &model.prior, &params);
        Self {
            params,
            path: Path {
                states: vec![FOCAL as u8; starts.len() - 1],
                starts,
                outliers: Vec::new(),
            },
            wave: Course::flat(&model.waves),
            wave_squares: 0.0,
            residuals: Residuals::new(&model.waves.grid),
            log_likelihood: 0.0,
            totals: Totals::new(model),
            wave_variance: 0.0,
            sweeps: 0,
            lanes,
            space: model.waves.workspace(),
            smoother: Smoother::default(),
            segments: Segments::default(),
            openings: Openings::default(),
            filter: Filter::new(model.isa),
            old_outliers: Vec::new(),
            mean: Course::flat(&model.waves),
            edges: Vec::new(),
            marks: Vec::new(),
            evidence: Vec::new(),
            targets: Targets::default(),
            mixture: Mixture::new(model.isa),
            proposed: Vec::new(),
            levels: Vec::new(),
        }
    }

    pub(super) fn sweep(&mut self, model: &Robust, rng: &mut Rng) {
        self.sweeps += 1;
        // Given the waves.
        self.redraw_path(model, rng);
        self.update_noise(model, rng);
        // With the waves summed out.
        self.transform(model);
        self.update_amplitudes(model, rng);
        self.sum_out_waves(model);
        self.repaint(model, rng);
        if self.sweeps > SETTLING {
            self.jump(model, rng);
        }
        if model.tuning.thorough {
            self.regroup(model, rng);
        }
        self.update_levels(model, rng);
        self.update_transitions(model, rng);
        self.draw_waves(model, rng);

        let share = (self.sweeps as f64).recip().max(0.25);
        self.wave_variance +=
            share * (model.waviness(&self.params, 0.0).powi(2) - self.wave_variance);
    }

    /// A new path. It leaves the outliers out of order, and their stand-ins stale.
    pub(super) fn redraw_path(&mut self, model: &Robust, rng: &mut Rng) {
        let Self { path, lanes, filter, .. } = self;
        let tuning = &model.tuning;
        self.openings.draw(model.isa, &tuning.filter, tuning.filter_floor, path.starts.iter(), rng);
        model.data.fetch(&self.openings.probes);
        path.starts.drain(..path.starts.len() - 1);
        path.states.clear();
        std::mem::swap(&mut path.outliers, &mut self.old_outliers);
        path.outliers.clear();
        let outliers = (self.old_outliers.as_slice(), self.residuals.corrections());
        let mut open = self.openings.probes.as_slice();
        for probes in model.data.chromosomes().rev() {
            let first = open.partition_point(|&t| (t as usize) < probes.start);
            let chance = |t| tuning.filter.of(t, tuning.filter_floor);
            filter.load(
                model.given(&self.wave),
                lanes,
                outliers,
                &open[first..],
                chance,
                &mut path.outliers,
            );
            filter.draw(lanes, rng, path);
            open = &open[..=first];
        }
        path.starts.reverse();
        path.states.reverse();
    }

    /// The outliers, σ and ε, and then stand-ins for the outliers.
    pub(super) fn update_noise(&mut self, model: &Robust, rng: &mut Rng) {
        let Self { params, path, lanes, residuals, openings, wave, .. } = self;
        let (Robust { data, prior, tuning, .. }, given) = (model, model.given(wave));
        openings.draw(model.isa, &tuning.outliers, tuning.outlier_floor, path.outliers.iter(), rng);
        data.fetch(&openings.probes);
        let chance = |t| tuning.outliers.of(t, tuning.outlier_floor);
        residuals.flag(model.isa, given, lanes, &openings.probes, chance, path, rng);
        let fit = residuals.measure(given, self.wave_squares, lanes, path);
        self.log_likelihood = fit.log_constant
            + data.n_observed * ((1.0 - params.outlier_rate) / params.sigma).ln()
            - 0.5 * fit.squares / params.sigma.powi(2);
        let count = data.n_observed - path.outliers.len() as f64;
        update::sigma(params, prior, count, fit.squares, rng);
        update::outlier_rate(params, prior, data, path, rng);
        if let Some(table) = &data.alleles {
            let bits =
                path.segments().map(|(probes, state)| table.bits(probes, lanes.column(state)));
            self.log_likelihood += std::f64::consts::LN_2 * bits.sum::<f64>();
        }
        lanes.set_noise(params);
        residuals.impute(data, &model.waves.grid, params.sigma, rng);
    }

    /// The cosine terms of what the path leaves of the values.
    pub(super) fn transform(&mut self, model: &Robust) {
        self.residuals.by_block(
            &model.data,
            &model.waves.grid,
            &self.lanes,
            &self.path,
            &mut self.space.residuals,
        );
        model.waves.transform(&mut self.space);
    }

    pub(super) fn update_amplitudes(&mut self, model: &Robust, rng: &mut Rng) {
        let Params { amplitudes, sigma, .. } = &mut self.params;
        model.waves.spectrum.update(
            model.isa,
            amplitudes,
            *sigma,
            &model.waves.squares(&self.space),
            rng,
        );
    }

    pub(super) fn sum_out_waves(&mut self, model: &Robust) {
        let gains = model.waves.gains(&self.params.amplitudes, self.params.sigma);
        model.waves.mean(&gains, &mut self.space, &mut self.mean);
        model.waves.tabulate(&gains, &mut self.space, &mut self.smoother);
    }

    /// Repaints each chromosome, and leaves its segments for the moves that follow.
    pub(super) fn repaint(&mut self, model: &Robust, rng: &mut Rng) {
        let Self {
            path, lanes, openings, residuals, mean, edges, marks, segments, smoother, ..
        } = self;
        let (data, marginal) = (&model.data, model.marginal(smoother));
        let (chances, floor) = (&model.tuning.repaint, Tuning::repaint_floor(model, rng));
        openings.draw(model.isa, chances, floor, path.starts.iter(), rng);
        edges.clear();
        marks.clear();
        for (edge, segment) in
            marginal.edges((lanes, path, residuals, mean), openings.probes.iter().copied())
        {
            let t = edge.probe as usize;
            edges.push(edge);
            marks.push(Mark {
                state: path.states[segment.min(path.states.len() - 1)],
                class: data.probes[t].class,
                redrawn: path.starts[segment] == edge.probe,
                chance: chances.of(t.min(data.n_probes() - 1), floor),
            });
        }
        segments.clear();
        path.states.clear();
        let mut first = 0;
        while first + 1 < marks.len() {
            let count =
                1 + marks[first + 1..].iter().take_while(|mark| mark.class != START).count();
            let (edges, marks) =
                (&mut edges[first..=first + count], &mut marks[first..=first + count]);
            // The last edge is also the next chromosome's first, which must not see these changes.
            let last = edges[count];
            Canvas { marginal, lanes, edges, marks }.repaint(model.isa, rng);
            let redrawn = || edges.iter().zip(marks.iter()).filter(|(_, mark)| mark.redrawn);
            segments.push_chromosome(marginal, redrawn().map(|(edge, _)| *edge));
            path.states.extend(redrawn().map(|(_, mark)| mark.state));
            path.states.pop();
            edges[count] = last;
            first += count;
        }
        path.starts.clear();
        path.starts.extend(segments.edges.iter().map(|edge| edge.probe));
    }

    /// Jumps with the segments' states summed out, then new states for the segments.
    pub(super) fn jump(&mut self, model: &Robust, rng: &mut Rng) {
        self.note_levels();
        let Self { params, path, lanes, evidence, targets, mixture, proposed, .. } = self;
        self.segments.decouple(&self.levels, params.sigma, rng, evidence);
        mixture.load(&model.data, lanes, path, evidence);
        let column = |(probes, _)| model.prior.columns.likeliest(model.data.scores(probes));
        targets.set(evidence.iter().map(|evidence| evidence.mean).zip(path.segments().map(column)));
        let jumps = Jumps { prior: &model.prior, targets, segments: evidence.len() as f64 };
        let mut now = mixture.log_likelihood(&params.states);
        let fewest = FEWEST_JUMPS[usize::from(model.tuning.thorough)];
        let count = (model.data.n_probes() / (8 * evidence.len())).clamp(fewest, MOST_JUMPS);
        for jump in [Jump::BirthDeath, Jump::SplitCombine].into_iter().cycle().take(count) {
            let Some(ratio) = jumps.propose(jump, &params.states, proposed, rng) else { continue };
            let next = mixture.log_likelihood(proposed);
            if accept(rng, next - now + ratio.total()) {
                std::mem::swap(&mut params.states, proposed);
                now = next;
            }
        }
        mixture.relabel(lanes, &params.states, rng, &mut path.states);
        self.follow_levels(model);
    }

    pub(super) fn regroup(&mut self, model: &Robust, rng: &mut Rng) {
        regroup(&model.data, &self.lanes, &mut self.path, &mut self.segments, rng);
    }

    pub(super) fn update_levels(&mut self, model: &Robust, rng: &mut Rng) {
        self.note_levels();
        update::levels(&mut self.params, &model.prior, &self.path, &self.segments, rng);
        if model.data.alleles.is_some() {
            update::columns(&mut self.params.states, &model.prior, &model.data, &self.path, rng);
            update::reorder(&mut self.params.states, &mut self.path);
        }
        self.follow_levels(model);
    }

    /// Notes each segment's level, before a move that changes it.
    fn note_levels(&mut self) {
        self.levels.clear();
        self.levels
            .extend(self.path.states.iter().map(|&state| self.lanes.level(usize::from(state))));
    }

    /// Brings the lanes and the segments' pulls up to date, after such a move.
    fn follow_levels(&mut self, model: &Robust) {
        self.lanes.set_states(&model.prior, &self.params.states);
        for (level, &state) in self.levels.iter_mut().zip(&self.path.states) {
            *level = self.lanes.level(usize::from(state)) - *level;
        }
        self.segments.raise(&self.levels);
    }

    pub(super) fn update_transitions(&mut self, model: &Robust, rng: &mut Rng) {
        update::weights(&mut self.params, &self.path, rng);
        update::rates(&mut self.params, &model.prior, &model.data, &self.path, rng);
        self.lanes.set(&model.data, &model.prior, &self.params);
    }

    pub(super) fn draw_waves(&mut self, model: &Robust, rng: &mut Rng) {
        self.transform(model);
        let gains = model.waves.gains(&self.params.amplitudes, self.params.sigma);
        self.wave_squares =
            model.waves.draw(&gains, self.params.sigma, &mut self.space, rng, &mut self.wave);
    }
}
