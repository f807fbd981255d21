//! Bindings of the summaries that every fit needs: averages, the interpretation, diagnostics.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rjacgh_core::mcmc::convergence;
use rjacgh_core::posterior;
use rjacgh_core::posterior::interpretation::{Interpretation, Rule};

use crate::convert::{Array, ObservationsArg, Out, PathsArg, RuleArg, StatesArg, raise};
use crate::sampling::pool;

#[pyfunction]
fn check_paths(draws: &Bound<'_, PyAny>, offsets: Vec<u32>) -> PyResult<()> {
    let (paths, states) = (draws.extract::<PathsArg>()?, draws.extract::<StatesArg>()?);
    let (paths, states) = (paths.by_state()?, states.view()?);
    let n_probes = offsets.last().map_or(0, |&end| end as usize);
    paths.check(n_probes, states.levels.len()).map_err(raise)?;
    paths.check_parts(&states, &offsets).map_err(raise)
}

#[pyfunction]
fn average<'py>(
    draws: PathsArg,
    values: Array<'py, f64>,
    first: usize,
    last: usize,
) -> PyResult<Out<'py, f64>> {
    let (py, paths, values) = (values.py(), draws.view()?, values.as_slice()?);
    Ok(py.detach(|| paths.average(values, first..last)).into_pyarray(py))
}

#[pyfunction]
fn occupancy<'py>(
    draws: PathsArg,
    n_states: usize,
    offsets: Array<'py, u32>,
    chosen: Array<bool>,
) -> PyResult<Out<'py, f64>> {
    let held = draws.by_state()?.occupancy(n_states, offsets.as_slice()?, chosen.as_slice()?);
    Ok(held.into_pyarray(offsets.py()))
}

/// The fields of a `rjacgh.posterior.interpretation.Interpretation`.
#[pyfunction]
fn interpret<'py>(
    draws: &Bound<'py, PyAny>,
    model: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyDict>> {
    let data: ObservationsArg = model.getattr("signal")?.extract()?;
    let rule = Rule::from(model.extract::<RuleArg>()?);
    let (paths, states) = (draws.extract::<PathsArg>()?, draws.extract::<StatesArg>()?);
    let (py, paths, states, data) = (draws.py(), paths.by_state()?, states.view()?, data.view()?);
    let found = py.detach(|| Interpretation::new(&paths, &states, &data, &rule));
    let fields = PyDict::new(py);
    fields.set_item("baseline", found.baseline)?;
    fields.set_item("ambiguous", found.ambiguous)?;
    fields.set_item("min_shift", found.min_shift)?;
    fields.set_item("diploid", found.diploid)?;
    fields.set_item("purity", found.purity)?;
    fields.set_item("loss", found.loss.into_pyarray(py))?;
    fields.set_item("gain", found.gain.into_pyarray(py))?;
    Ok(fields)
}

/// 0 for a loss, 1 for normal and 2 for a gain.
#[pyfunction]
fn likeliest<'py>(loss: Array<'py, f64>, gain: Array<f64>) -> Out<'py, u8> {
    let pairs = loss.as_array().into_iter().zip(gain.as_array());
    PyArray1::from_iter(
        loss.py(),
        pairs.map(|(&loss, &gain)| posterior::likeliest(loss, gain) as u8),
    )
}

#[pyfunction]
fn rhat_and_ess(trace: Array<f64>, chains: usize) -> PyResult<(f64, f64)> {
    let trace = trace.as_slice()?;
    Ok((convergence::rhat(trace, chains), convergence::ess(trace, chains)))
}

#[pyfunction]
fn disagreement(draws: PathsArg, loss: Array<f64>, gain: Array<f64>) -> PyResult<f64> {
    let (py, paths, loss, gain) = (loss.py(), draws.view()?, loss.as_slice()?, gain.as_slice()?);
    let pool = pool(Some(1))?;
    Ok(py.detach(|| pool.install(|| convergence::disagreement(&paths, loss, gain, 0.0))))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(check_paths, module)?)?;
    module.add_function(wrap_pyfunction!(average, module)?)?;
    module.add_function(wrap_pyfunction!(occupancy, module)?)?;
    module.add_function(wrap_pyfunction!(interpret, module)?)?;
    module.add_function(wrap_pyfunction!(likeliest, module)?)?;
    module.add_function(wrap_pyfunction!(rhat_and_ess, module)?)?;
    module.add_function(wrap_pyfunction!(disagreement, module)?)
}
