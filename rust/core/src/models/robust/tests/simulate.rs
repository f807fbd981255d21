//! Exact draws from the prior, and from the joint distribution with the values.

use std::f64::consts::PI;

use rand::seq::IndexedRandom;

use super::super::params::{FOCAL, Params, State, total_weight};
use super::super::path::Path;
use super::super::prior::{FOCAL_ODDS, MAX_FOCAL_SHARE};
use super::super::shares::{Columns, SHARES};
use super::super::spacing::Spacing;
use super::super::waves::spectrum::{AMPLITUDE_SCALE, TIE};
use super::super::{Robust, Walker};
use super::twin::{Twin, cosine};
use super::{DEPTH, Input, OUTLIER_SCALE, fixed_priors};
use crate::mcmc::{Rng, exponential, gamma, normal, uniform};
use crate::simd::Isa;

/// With the weights of [`Input::new`], and chromosomes of 16 and 8 probes, no probe lies across two blocks.
const PROBES: usize = 24;
const WIDTH: f64 = 2.0;

/// Waves at their usual prior would be lost in the noise of so few probes. Scaling the spectrum up
/// is the same as scaling that prior, and calling a component long gives it the prior of those.
fn model(input: &Input) -> Robust {
    let mut model = input.plain_model(&fixed_priors(), WIDTH, Isa::new());
    let spectrum = &mut model.waves.spectrum;
    spectrum.shapes.push(spectrum.shapes[0].map(|power| power * power));
    spectrum.lengths.push(128.0);
    spectrum.trust.push(0.5);
    spectrum.shapes.as_flattened_mut().iter_mut().for_each(|power| *power *= 50.0);
    model
}

fn cauchy(rng: &mut Rng) -> f64 {
    (PI * (uniform(rng) - 0.5)).tan()
}

fn pick(weights: impl Iterator<Item = f64>, rng: &mut Rng) -> usize {
    let arrivals = weights.map(|weight| exponential(rng) / weight).enumerate();
    arrivals.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0
}

fn until<T>(mut draw: impl FnMut() -> Option<T>) -> T {
    std::iter::repeat_with(&mut draw).flatten().next().unwrap()
}

/// k independent states, which are kept with the chance that their repulsion gives.
pub fn states(
    k: usize,
    sd: f64,
    (spacing, columns): (Spacing, Columns),
    rng: &mut Rng,
) -> Option<Vec<State>> {
    let mut states: Vec<_> = (0..k)
        .map(|_| State {
            level: sd * normal(rng),
            column: columns.draw(rng),
            weight: exponential(rng),
        })
        .collect();
    states.sort_by(|a, b| a.level.total_cmp(&b.level));
    (uniform(rng) < spacing.of(&states)).then_some(states)
}

pub fn params(model: &Robust, rng: &mut Rng) -> Params {
    let (prior, spectrum) = (&model.prior, &model.waves.spectrum);
    let count = |rng: &mut Rng| pick((0..=prior.k_max()).map(|k| prior.log_k(k).exp()), rng);
    let beta = |odds: f64, rng: &mut Rng| 1.0 - uniform(rng).powf(odds.recip());
    let mut shorter = 0.0;
    let amplitude = |j| {
        let long =
            spectrum.prior_variance(j, shorter).map(|variance| variance.sqrt() * normal(rng));
        let amplitude = long.unwrap_or_else(|| AMPLITUDE_SCALE * cauchy(rng)).abs();
        shorter = TIE * (shorter + amplitude * amplitude);
        amplitude
    };
    Params {
        amplitudes: (0..spectrum.lengths.len()).map(amplitude).collect(),
        states: until(|| states(count(rng), prior.level_sd, (prior.spacing, prior.columns), rng)),
        sigma: until(|| {
            Some(prior.noise / gamma(rng, 2.0).sqrt()).filter(|&sigma| sigma > prior.min_sigma)
        }),
        outlier_rate: beta(prior.outlier_odds, rng),
        rate: until(|| Some(prior.rate * exponential(rng)).filter(|&rate| rate < prior.max_rate)),
        focal_share: until(|| Some(beta(FOCAL_ODDS, rng)).filter(|&share| share < MAX_FOCAL_SHARE)),
    }
}

/// Values, and all that made them.
pub struct World {
    pub input: Input,
    pub model: Robust,
    params: Params,
    path: Path,
    /// By block.
    wave: Vec<f64>,
}

impl World {
    /// The model of any such world, which does not depend on the values.
    pub fn design(alleles: bool) -> Robust {
        model(&Input::new(&[0.0; PROBES]).with_sites(alleles))
    }

    pub fn new(design: &Robust, rng: &mut Rng) -> Self {
        let (mut input, params) = (
            Input::new(&[0.0; PROBES]).with_sites(design.data.alleles.is_some()),
            params(design, rng),
        );
        let (twin, mut path, mut wave) =
            (Twin { input: &input, model: design, params: &params }, Path::default(), Vec::new());
        for piece in design.waves.grid.pieces() {
            let count = piece.blocks.len();
            let terms: Vec<f64> =
                (0..count).map(|k| (twin.power(piece, k) / WIDTH).sqrt() * normal(rng)).collect();
            wave.extend(
                (0..count).map(|block| {
                    (0..count).map(|k| terms[k] * cosine(count, k, block)).sum::<f64>()
                }),
            );
        }
        let (mut values, mut shares, mut state) = (Vec::new(), Vec::new(), 0);
        for t in 0..PROBES {
            if uniform(rng) < twin.redraw(t, state) {
                state = pick((0..twin.n_states()).map(|state| twin.pick(t, state)), rng);
                path.starts.push(t as u32);
                path.states.push(state as u8);
            }
            values.push(
                twin.level(state)
                    + wave[t / 2]
                    + params.sigma * normal(rng) / input.weights[t].sqrt(),
            );
            for _ in input.site_probes.iter().filter(|&&probe| probe == t as u32) {
                let chance = *twin.chances(state).choose(rng).unwrap();
                shares.push(
                    (0..DEPTH).filter(|_| uniform(rng) < chance).count() as f32 / DEPTH as f32,
                );
            }
            if uniform(rng) < params.outlier_rate {
                values[t] = OUTLIER_SCALE * cauchy(rng);
                path.outliers.push(t as u32);
            }
        }
        path.starts.push(PROBES as u32);
        (input.values, input.shares) = (values, shares);
        Self { model: model(&input), input, params, path, wave }
    }

    /// A chain that stands at the truth, with stand-ins for its outliers.
    pub fn walker(&self, rng: &mut Rng) -> Walker {
        let (model, mut walker) = (&self.model, Walker::new(&self.model, self.params.clone()));
        let sums: Vec<f32> =
            self.wave.iter().map(|wave| (WIDTH * wave) as f32).chain([0.0]).collect();
        walker.wave.set(&sums);
        let added = |t: usize| {
            self.input.weights[t]
                * self.wave[t / 2]
                * (self.wave[t / 2] - 2.0 * self.input.values[t])
        };
        walker.wave_squares = (0..PROBES).map(added).sum();
        walker.path = self.path.clone();
        // With no chance of being opened, an open probe must be an outlier.
        let Walker { residuals, wave, lanes, path, .. } = &mut walker;
        residuals.flag(
            model.isa,
            model.given(wave),
            lanes,
            &self.path.outliers,
            |_| 0.0,
            path,
            rng,
        );
        residuals.impute(&model.data, &model.waves.grid, self.params.sigma, rng);
        walker
    }
}

pub type Features = Vec<(&'static str, f64)>;

/// Bounded functions of the parameters.
pub fn features(params: &Params) -> Features {
    let (states, last) = (&params.states, params.states.len() - 1);
    let nearest = states.windows(2).map(|pair| pair[1].level - pair[0].level).fold(1.0, f64::min);
    vec![
        ("k", states.len() as f64),
        ("lowest level", states[0].level),
        ("squared levels", states.iter().map(|state| state.level.powi(2)).sum()),
        ("nearest levels", nearest),
        ("shares", states.iter().map(|state| SHARES[state.column]).sum()),
        ("balanced states", states.iter().filter(|state| state.column == 0).count() as f64),
        (
            "nearest shares",
            states
                .windows(2)
                .map(|pair| pair[0].column.abs_diff(pair[1].column))
                .fold(5, usize::min) as f64,
        ),
        ("total weight", total_weight(states)),
        ("last share", states[last].weight / total_weight(states)),
        ("sigma", params.sigma.ln()),
        ("outlier rate", params.outlier_rate),
        ("rate", params.rate),
        ("focal share", params.focal_share),
        ("first amplitude", params.amplitudes[0].ln()),
        ("last amplitude", params.amplitudes[params.amplitudes.len() - 1].ln()),
    ]
}

/// Those of the parameters, and some that tie them to the path, the waves and the values.
pub fn joint_features(World { input, model, .. }: &World, walker: &Walker) -> Features {
    let Walker { params, path, .. } = walker;
    let (twin, wave) =
        (Twin { input, model, params }, walker.wave.by_probe(&model.data, &model.waves.grid));
    let (mut likelihood, mut prior, mut focal, mut levels, mut both) = (0.0, 0.0, 0.0, 0.0, 0.0);
    let mut alleles = 0.0;
    for (probes, state) in path.segments() {
        prior += twin.pick(probes.start, state).ln();
        for t in probes {
            let (level, wave) = (twin.level(state), f64::from(wave[t]));
            let outlier = path.outliers.contains(&(t as u32));
            likelihood += twin.densities(t, level + wave)[usize::from(outlier)].ln().max(-20.0);
            alleles += twin.alleles(t, state).ln();
            focal += f64::from(state < FOCAL);
            levels += (level * input.values[t]).tanh();
            both += (10.0 * level * wave).tanh();
        }
    }
    let roughness =
        wave.windows(2).map(|pair| f64::from(pair[1] - pair[0]).powi(2)).sum::<f64>().sqrt().tanh();
    let (segments, outliers) = (path.states.len() as f64, path.outliers.len() as f64);
    let joint = [
        ("likelihood", likelihood),
        ("alleles", alleles),
        ("picks", prior),
        ("segments", segments),
        ("focal probes", focal),
        ("outliers", outliers),
        ("levels by values", levels),
        ("levels by waves", both),
        ("roughness", roughness),
        ("roughness by amplitude", roughness * params.amplitudes[0].ln()),
        ("segments by rate", segments * params.rate),
        ("outliers by rate", outliers * params.outlier_rate),
        ("focal by share", focal * params.focal_share),
    ];
    features(params).into_iter().chain(joint).collect()
}
