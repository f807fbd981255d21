//! Bindings of the questions about whole paths.

use std::collections::HashMap;

use numpy::IntoPyArray;
use pyo3::prelude::*;
use rjacgh_core::posterior::bridge::{Transitions, Unprobed};
use rjacgh_core::posterior::regions::Region;
use rjacgh_core::posterior::{self, LabelledPaths, breakpoints, regions};

use crate::convert::{Array, Out, PathsArg, StatesArg, column};

type Columns<'py> = HashMap<&'static str, Out<'py, f64>>;

/// The attributes of a `rjacgh.posterior.Posterior`.
#[derive(FromPyObject)]
struct PosteriorArg<'py> {
    #[pyo3(attribute("draws"))]
    paths: PathsArg<'py>,
    #[pyo3(attribute("draws"))]
    states: StatesArg<'py>,
    draws: LevelsArg<'py>,
    interpretation: LabelsArg<'py>,
    signal: OffsetsArg<'py>,
}

#[derive(FromPyObject)]
struct LevelsArg<'py> {
    row_levels: Array<'py, f64>,
}

#[derive(FromPyObject)]
struct LabelsArg<'py> {
    loss: Array<'py, f64>,
    gain: Array<'py, f64>,
}

#[derive(FromPyObject)]
struct OffsetsArg<'py> {
    offsets: Array<'py, u32>,
}

impl PosteriorArg<'_> {
    fn view(&self, min_step: f64) -> PyResult<LabelledPaths<'_>> {
        Ok(LabelledPaths {
            paths: self.paths.view()?,
            levels: self.draws.row_levels.as_slice()?,
            loss: self.interpretation.loss.as_slice()?,
            gain: self.interpretation.gain.as_slice()?,
            offsets: self.signal.offsets.as_slice()?,
            min_step,
        })
    }
}

/// The attributes of a `rjacgh.posterior.locate.Located`.
#[derive(FromPyObject)]
struct LocatedArg<'py> {
    chromosome: Array<'py, i64>,
    first: Array<'py, i64>,
    last: Array<'py, i64>,
    flank_before: Array<'py, f64>,
    flank_after: Array<'py, f64>,
    before: Array<'py, f64>,
    length: Array<'py, f64>,
    after: Array<'py, f64>,
}

impl LocatedArg<'_> {
    fn regions(&self) -> Vec<Region> {
        let [chromosome, first, last] =
            [&self.chromosome, &self.first, &self.last].map(|column| column.as_array());
        let [flank_before, flank_after, before, length, after] =
            [&self.flank_before, &self.flank_after, &self.before, &self.length, &self.after]
                .map(|column| column.as_array());
        let region = |i: usize| Region {
            chromosome: chromosome[i] as usize,
            probes: first[i] as usize..last[i] as usize,
            flanks: [flank_before[i], flank_after[i]],
            stretch: Unprobed { before: before[i], length: length[i], after: after[i] },
        };
        (0..first.len()).map(region).collect()
    }
}

fn columns<'py, const N: usize>(
    py: Python<'py>,
    names: [&'static str; N],
    rows: &[[f64; N]],
) -> Columns<'py> {
    names.into_iter().enumerate().map(|(i, name)| (name, column(py, rows, |row| row[i]))).collect()
}

#[pyfunction]
fn summarise_regions<'py>(
    posterior: PosteriorArg,
    min_step: f64,
    transitions: (Array<f64>, Option<Array<f64>>),
    located: LocatedArg,
    size_before: Array<'py, f64>,
    min_fraction: f64,
) -> PyResult<Columns<'py>> {
    let transitions = Transitions {
        state_offsets: posterior.states.view()?.offsets,
        parameters: transitions.0.as_slice()?,
        rates: transitions.1.as_ref().map(Array::as_slice).transpose()?,
        run_states: posterior.paths.by_state()?.states,
    };
    let (py, posterior, located, size_before) =
        (size_before.py(), posterior.view(min_step)?, located.regions(), size_before.as_slice()?);
    let rows = py.detach(|| {
        regions::summarise(&posterior, &transitions, &located, size_before, min_fraction)
    });
    Ok(columns(py, regions::COLUMNS, &rows))
}

#[pyfunction]
fn find_breakpoints<'py>(
    posterior: PosteriorArg,
    levels: Array<'py, f64>,
    min_step: f64,
    variances: Array<'py, f64>,
    min_probability: f64,
    credibility: f64,
) -> PyResult<Columns<'py>> {
    let (py, variances) = (variances.py(), variances.as_slice()?);
    let posterior = LabelledPaths { levels: levels.as_slice()?, ..posterior.view(min_step)? };
    let rows = py.detach(|| breakpoints::find(&posterior, variances, min_probability, credibility));
    Ok(columns(py, breakpoints::COLUMNS, &rows))
}

#[pyfunction]
fn lone_probes<'py>(
    py: Python<'py>,
    posterior: PosteriorArg,
    min_step: f64,
) -> PyResult<Out<'py, f64>> {
    let posterior = posterior.view(min_step)?;
    Ok(py.detach(|| posterior.lone_probes()).into_pyarray(py))
}

#[pyfunction]
fn totals<'py>(
    draws: PathsArg,
    values: Array<'py, f64>,
    size_before: Array<f64>,
) -> PyResult<Out<'py, f64>> {
    let sums = posterior::totals(&draws.view()?, values.as_slice()?, size_before.as_slice()?);
    Ok(sums.into_pyarray(values.py()))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(summarise_regions, module)?)?;
    module.add_function(wrap_pyfunction!(find_breakpoints, module)?)?;
    module.add_function(wrap_pyfunction!(lone_probes, module)?)?;
    module.add_function(wrap_pyfunction!(totals, module)?)
}
