//! Views of the Python layer's objects as the core's, and the core's errors as Python's.

use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use rjacgh_core::draws::Paths;
use rjacgh_core::error::Error;
use rjacgh_core::labels::Rule;
use rjacgh_core::observations::Observations;
use rjacgh_core::threshold;

pyo3::import_exception!(rjacgh.errors, InputError);

pub type Array<'py, T> = PyReadonlyArray1<'py, T>;

pub fn raise(error: Error) -> PyErr {
    match error {
        Error::Invalid(rule) => InputError::new_err(rule),
        Error::Cancelled => PyKeyboardInterrupt::new_err(()),
    }
}

/// The attributes of a `rjacgh.layout.Layout`.
#[derive(FromPyObject)]
pub struct LayoutArg<'py> {
    values: Array<'py, f64>,
    weights: Option<Array<'py, f64>>,
    gaps: Array<'py, f64>,
    offsets: Array<'py, u32>,
    autosomal: Array<'py, bool>,
}

impl LayoutArg<'_> {
    pub fn view(&self) -> PyResult<Observations<'_>> {
        Ok(Observations {
            values: self.values.as_slice()?,
            weights: self.weights.as_ref().map(Array::as_slice).transpose()?,
            gaps: self.gaps.as_slice()?,
            offsets: self.offsets.as_slice()?,
            autosomal: self.autosomal.as_slice()?,
        })
    }
}

/// The paths of a `rjacgh.draws.Draws`.
#[derive(FromPyObject)]
pub struct PathsArg<'py> {
    run_offsets: Array<'py, u64>,
    run_ends: Array<'py, u32>,
    run_states: Array<'py, u32>,
}

impl PathsArg<'_> {
    pub fn view(&self) -> PyResult<Paths<'_>> {
        Ok(Paths {
            offsets: self.run_offsets.as_slice()?,
            ends: self.run_ends.as_slice()?,
            states: self.run_states.as_slice()?,
        })
    }
}

/// The labelling options of a `rjacgh.settings.Settings`.
#[derive(FromPyObject)]
pub struct RuleArg {
    model: String,
    baseline: Option<f64>,
    min_shift: Option<f64>,
}

impl From<RuleArg> for Rule {
    fn from(rule: RuleArg) -> Self {
        // Only the default model keeps its levels apart, without which a low threshold is unsafe.
        let fixed = (rule.model != "robust").then_some(threshold::WAVY);
        Self { baseline: rule.baseline, min_shift: rule.min_shift.or(fixed) }
    }
}
