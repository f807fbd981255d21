//! Bindings of `rjacgh_core::data::scale`.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use rjacgh_core::data::scale;

use crate::convert::{Array, Out};

#[pyfunction]
fn block_medians<'py>(
    values: Array<'py, f64>,
    blocks: usize,
    least: usize,
) -> PyResult<Out<'py, f64>> {
    Ok(scale::block_medians(values.as_slice()?, blocks, least).into_pyarray(values.py()))
}

#[pyfunction]
fn spread(deviations: Array<f64>) -> PyResult<f64> {
    Ok(scale::spread(deviations.as_slice()?.iter().copied()))
}

#[pyfunction]
fn noise(values: Array<f64>) -> PyResult<f64> {
    Ok(scale::noise(values.as_slice()?))
}

#[pyfunction]
fn common_level(values: Array<f64>, target: f64, share: f64, pool: f64) -> PyResult<Option<f64>> {
    Ok(scale::common_level(values.as_slice()?, target, share, pool))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(block_medians, module)?)?;
    module.add_function(wrap_pyfunction!(spread, module)?)?;
    module.add_function(wrap_pyfunction!(noise, module)?)?;
    module.add_function(wrap_pyfunction!(common_level, module)?)
}
