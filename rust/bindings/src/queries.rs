//! Bindings of `rjacgh_core::queries`.

use std::collections::HashMap;

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use rjacgh_core::queries::bridge::{Stretch, Transitions};
use rjacgh_core::queries::regions::Region;
use rjacgh_core::queries::{self, Posterior, breakpoints, regions};

use crate::convert::{Array, PathsArg};

type Floats<'py> = Bound<'py, PyArray1<f64>>;
type Columns<'py> = HashMap<&'static str, Floats<'py>>;

/// The attributes of a `rjacgh.queries.posterior.Posterior`.
#[derive(FromPyObject)]
struct PosteriorArg<'py> {
    draws: PathsArg<'py>,
    levels: Array<'py, f64>,
    loss: Array<'py, f64>,
    gain: Array<'py, f64>,
    offsets: Array<'py, u32>,
    min_step: f64,
}

impl PosteriorArg<'_> {
    fn view(&self) -> PyResult<Posterior<'_>> {
        Ok(Posterior {
            paths: self.draws.view()?,
            levels: self.levels.as_slice()?,
            loss: self.loss.as_slice()?,
            gain: self.gain.as_slice()?,
            offsets: self.offsets.as_slice()?,
            min_step: self.min_step,
        })
    }
}

/// The attributes of a `rjacgh.queries.locate.Places`.
#[derive(FromPyObject)]
struct PlacesArg<'py> {
    chromosome: Array<'py, i64>,
    first: Array<'py, i64>,
    last: Array<'py, i64>,
    flank_before: Array<'py, f64>,
    flank_after: Array<'py, f64>,
    before: Array<'py, f64>,
    length: Array<'py, f64>,
    after: Array<'py, f64>,
}

impl PlacesArg<'_> {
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
            stretch: Stretch { before: before[i], length: length[i], after: after[i] },
        };
        (0..first.len()).map(region).collect()
    }
}

fn columns<'py, const N: usize>(
    py: Python<'py>,
    names: [&'static str; N],
    rows: &[[f64; N]],
) -> Columns<'py> {
    let column = |i: usize| PyArray1::from_iter(py, rows.iter().map(|row| row[i]));
    names.into_iter().enumerate().map(|(i, name)| (name, column(i))).collect()
}

#[pyfunction]
fn summarise_regions<'py>(
    posterior: PosteriorArg,
    transitions: (Array<u32>, Array<f64>, Option<Array<f64>>),
    places: PlacesArg,
    reach: Array<'py, f64>,
    min_fraction: f64,
) -> PyResult<Columns<'py>> {
    let transitions = Transitions {
        state_offsets: transitions.0.as_slice()?,
        parameters: transitions.1.as_slice()?,
        rates: transitions.2.as_ref().map(Array::as_slice).transpose()?,
    };
    let (py, posterior, places, reach) =
        (reach.py(), posterior.view()?, places.regions(), reach.as_slice()?);
    let rows =
        py.detach(|| regions::summarise(&posterior, &transitions, &places, reach, min_fraction));
    Ok(columns(py, regions::COLUMNS, &rows))
}

#[pyfunction]
fn find_breakpoints<'py>(
    posterior: PosteriorArg,
    variances: Array<'py, f64>,
    min_probability: f64,
    credibility: f64,
) -> PyResult<Columns<'py>> {
    let (py, posterior, variances) = (variances.py(), posterior.view()?, variances.as_slice()?);
    let rows = py.detach(|| breakpoints::find(&posterior, variances, min_probability, credibility));
    Ok(columns(py, breakpoints::COLUMNS, &rows))
}

#[pyfunction]
fn lone_probes<'py>(py: Python<'py>, posterior: PosteriorArg) -> PyResult<Floats<'py>> {
    let posterior = posterior.view()?;
    Ok(py.detach(|| posterior.lone_probes()).into_pyarray(py))
}

#[pyfunction]
fn totals<'py>(
    draws: PathsArg,
    values: Array<'py, f64>,
    reach: Array<f64>,
) -> PyResult<Floats<'py>> {
    let sums = queries::totals(&draws.view()?, values.as_slice()?, reach.as_slice()?);
    Ok(sums.into_pyarray(values.py()))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(summarise_regions, module)?)?;
    module.add_function(wrap_pyfunction!(find_breakpoints, module)?)?;
    module.add_function(wrap_pyfunction!(lone_probes, module)?)?;
    module.add_function(wrap_pyfunction!(totals, module)?)
}
