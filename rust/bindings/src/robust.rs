//! Bindings of the default model.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rjacgh_core::models::redraw::Redraw;
use rjacgh_core::models::robust::{Options, Robust};

use crate::convert::{Array, ObservationsArg, Out, raise};
use crate::sampling::{Job, isa, sample};

#[pyfunction]
fn sample_robust<'py>(job: Job<'py>) -> PyResult<Bound<'py, PyDict>> {
    let settings = job.0.getattr("settings")?;
    let priors = settings.getattr("priors")?;
    let number = |name| priors.getattr(name)?.extract();
    let options = Options {
        k_max: settings.getattr("k_max")?.extract()?,
        k: priors.getattr("k")?.extract()?,
        level_mean: number("level_mean")?,
        level_sd: number("level_sd")?,
        level_gap: number("level_gap")?,
        noise_sd: number("noise_sd")?,
        outlier_odds: number("outlier_odds")?,
        max_correlation: number("max_correlation")?,
        redraws: number("redraws")?,
    };
    let (_, isa) = isa()?;
    sample(&job, |data, _| Robust::new(data, &options, isa))
}

fn redraw(model: &Bound<'_, PyAny>) -> PyResult<Redraw> {
    let numbers =
        |name| model.getattr(name)?.extract::<Array<f64>>().map(|array| array.as_array().to_vec());
    let number = |name| model.getattr(name)?.extract();
    Ok(Redraw {
        levels: numbers("means")?,
        sds: numbers("sds")?,
        shares: numbers("shares")?,
        rate: number("rate")?,
        correlation: number("correlation")?,
        reach: number("reach")?,
        outlier_rate: number("outlier_rate")?,
    })
}

#[pyfunction]
fn robust_log_likelihood(data: ObservationsArg, model: &Bound<'_, PyAny>) -> PyResult<f64> {
    let (given, data) = (redraw(model)?, data.view()?);
    model.py().detach(|| given.log_likelihood(&data)).map_err(raise)
}

#[pyfunction]
fn robust_viterbi<'py>(
    data: ObservationsArg,
    model: &Bound<'py, PyAny>,
) -> PyResult<Out<'py, u32>> {
    let (given, data) = (redraw(model)?, data.view()?);
    Ok(model.py().detach(|| given.viterbi(&data)).map_err(raise)?.into_pyarray(model.py()))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(robust_log_likelihood, module)?)?;
    module.add_function(wrap_pyfunction!(robust_viterbi, module)?)?;
    module.add_function(wrap_pyfunction!(sample_robust, module)?)
}
