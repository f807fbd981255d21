//! Bindings of the summaries that every fit needs: averages, the baseline, segments, diagnostics.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use rjacgh_core::labels::{Anchor, Labelling};
use rjacgh_core::{diagnostics, segments};

use crate::convert::{Array, LayoutArg, PathsArg, RuleArg, raise};
use crate::sampling::pool;

type Out<'py, T> = Bound<'py, PyArray1<T>>;

#[pyfunction]
fn check_paths(draws: PathsArg, n_probes: usize, n_states: usize) -> PyResult<()> {
    draws.view()?.check(n_probes, n_states).map_err(raise)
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
    let held = draws.view()?.occupancy(n_states, offsets.as_slice()?, chosen.as_slice()?);
    Ok(held.into_pyarray(offsets.py()))
}

/// Baseline, threshold, whether the baseline is ambiguous, and each peak's level and share.
type Labelled = (f64, f64, bool, Vec<(f64, f64)>);

#[pyfunction]
fn labelling(
    draws: PathsArg,
    levels: Array<f64>,
    layout: LayoutArg,
    rule: RuleArg,
    free: bool,
) -> PyResult<Labelled> {
    let (py, paths, levels, data) =
        (levels.py(), draws.view()?, levels.as_slice()?, layout.view()?);
    let found = py.detach(|| {
        let mut anchor = Anchor::new(&data);
        anchor.free |= free;
        Labelling::new(&paths, levels, &data, &anchor, &rule.into())
    });
    let peaks = found.peaks.iter().map(|peak| (peak.level, peak.share)).collect();
    Ok((found.baseline, found.min_shift, found.ambiguous, peaks))
}

#[pyfunction]
fn segment_starts<'py>(
    forced: Array<'py, bool>,
    altered: Array<bool>,
    levels: Array<f64>,
    values: Array<f64>,
    precisions: Array<f64>,
    min_step: f64,
) -> PyResult<Out<'py, u32>> {
    let profile = segments::Profile {
        forced: forced.as_slice()?,
        altered: altered.as_slice()?,
        levels: levels.as_slice()?,
        values: values.as_slice()?,
        precisions: precisions.as_slice()?,
    };
    let py = forced.py();
    Ok(py.detach(|| segments::starts(&profile, min_step)).into_pyarray(py))
}

#[pyfunction]
fn rhat_and_ess(trace: Array<f64>, chains: usize) -> PyResult<(f64, f64)> {
    let trace = trace.as_slice()?;
    Ok((diagnostics::rhat(trace, chains), diagnostics::ess(trace, chains)))
}

#[pyfunction]
fn disagreement(draws: PathsArg, loss: Array<f64>, gain: Array<f64>) -> PyResult<f64> {
    let (py, paths, loss, gain) = (loss.py(), draws.view()?, loss.as_slice()?, gain.as_slice()?);
    let pool = pool(Some(1))?;
    Ok(py.detach(|| pool.install(|| diagnostics::disagreement(&paths, loss, gain, 0.0))))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(check_paths, module)?)?;
    module.add_function(wrap_pyfunction!(average, module)?)?;
    module.add_function(wrap_pyfunction!(occupancy, module)?)?;
    module.add_function(wrap_pyfunction!(labelling, module)?)?;
    module.add_function(wrap_pyfunction!(segment_starts, module)?)?;
    module.add_function(wrap_pyfunction!(rhat_and_ess, module)?)?;
    module.add_function(wrap_pyfunction!(disagreement, module)?)
}
