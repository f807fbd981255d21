//! Bindings of the default model.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use rjacgh_core::robust::{Options, Robust};

use crate::sampling::{Job, level, sample};

#[pyfunction]
fn sample_robust<'py>(job: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyDict>> {
    let settings = job.getattr("settings")?;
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
    let (_, level) = level()?;
    sample(&job.extract::<Job>()?, |data| Robust::new(data, &options, level))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(sample_robust, module)?)
}
