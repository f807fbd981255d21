//! Views of the Python layer's objects as the core's, and the core's errors as Python's.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use rjacgh_core::alleles::sites::Sites;
use rjacgh_core::data::draws::{Paths, States};
use rjacgh_core::data::observations::Observations;
use rjacgh_core::error::Error;
use rjacgh_core::posterior::band::Band;
use rjacgh_core::posterior::interpretation::Rule;

pyo3::import_exception!(rjacgh.errors, InputError);

pub type Array<'py, T> = PyReadonlyArray1<'py, T>;
pub type Out<'py, T> = Bound<'py, PyArray1<T>>;

/// One field of each row, as an array.
pub fn column<'py, R, T: numpy::Element>(
    py: Python<'py>,
    rows: &[R],
    field: impl Fn(&R) -> T,
) -> Out<'py, T> {
    PyArray1::from_iter(py, rows.iter().map(field))
}

pub fn raise(error: Error) -> PyErr {
    match error {
        Error::Invalid(rule) => InputError::new_err(rule),
        Error::Cancelled => PyKeyboardInterrupt::new_err(()),
    }
}

/// The attributes of a `rjacgh.models.base.Observations`, which a `Signal` has too.
#[derive(FromPyObject)]
pub struct ObservationsArg<'py> {
    values: Array<'py, f64>,
    weights: Option<Array<'py, f64>>,
    gaps: Array<'py, f64>,
    offsets: Array<'py, u32>,
    autosomal: Array<'py, bool>,
    trusted_alleles: Option<SitesArg<'py>>,
}

impl ObservationsArg<'_> {
    pub fn view(&self) -> PyResult<Observations<'_>> {
        Ok(Observations {
            values: self.values.as_slice()?,
            weights: self.weights.as_ref().map(Array::as_slice).transpose()?,
            gaps: self.gaps.as_slice()?,
            offsets: self.offsets.as_slice()?,
            autosomal: self.autosomal.as_slice()?,
            sites: self.trusted_alleles.as_ref().map(SitesArg::view).transpose()?,
        })
    }
}

/// A `rjacgh.prepare.alleles.record.Alleles`.
#[derive(FromPyObject)]
pub struct SitesArg<'py> {
    probe: Array<'py, u32>,
    share: Array<'py, f32>,
    precision: Array<'py, f32>,
    other: Array<'py, f32>,
    bias: f64,
}

impl SitesArg<'_> {
    pub fn view(&self) -> PyResult<Sites<'_>> {
        Ok(Sites {
            probes: self.probe.as_slice()?,
            shares: self.share.as_slice()?,
            precisions: self.precision.as_slice()?,
            others: self.other.as_slice()?,
            bias: self.bias,
        })
    }
}

/// The paths of a `rjacgh.models.Draws`, by the row that has each run's level and labels.
#[derive(FromPyObject)]
pub struct PathsArg<'py> {
    run_offsets: Array<'py, u64>,
    run_ends: Array<'py, u32>,
    run_rows: Array<'py, u32>,
    run_states: Array<'py, u32>,
}

impl PathsArg<'_> {
    pub fn view(&self) -> PyResult<Paths<'_>> {
        Ok(Paths {
            offsets: self.run_offsets.as_slice()?,
            ends: self.run_ends.as_slice()?,
            states: self.run_rows.as_slice()?,
        })
    }

    pub fn by_state(&self) -> PyResult<Paths<'_>> {
        Ok(Paths { states: self.run_states.as_slice()?, ..self.view()? })
    }
}

/// The state table of a `rjacgh.models.Draws`.
#[derive(FromPyObject)]
pub struct StatesArg<'py> {
    state_offsets: Array<'py, u32>,
    levels: Array<'py, f64>,
    sds: Array<'py, f64>,
    run_levels: Option<Array<'py, f32>>,
    thresholds: Option<Array<'py, f64>>,
}

impl StatesArg<'_> {
    pub fn view(&self) -> PyResult<States<'_>> {
        Ok(States {
            offsets: self.state_offsets.as_slice()?,
            levels: self.levels.as_slice()?,
            sds: self.sds.as_slice()?,
            run_levels: self.run_levels.as_ref().map_or(Ok(&[][..]), Array::as_slice)?,
            thresholds: self.thresholds.as_ref().map_or(Ok(&[][..]), Array::as_slice)?,
        })
    }
}

/// How a `rjacgh.models.Model` makes calls.
#[derive(FromPyObject, Clone, Copy)]
pub struct RuleArg {
    settings: CallingArg,
    band: Option<(f64, f64, bool, (f64, f64))>,
}

#[derive(FromPyObject, Clone, Copy)]
struct CallingArg {
    baseline: Option<f64>,
    min_shift: Option<f64>,
    relative: bool,
    purity: Option<f64>,
    ploidy: Option<f64>,
    normal_ploidy: Option<f64>,
}

impl From<RuleArg> for Rule {
    fn from(model: RuleArg) -> Self {
        let CallingArg { baseline, min_shift, relative, purity, ploidy, normal_ploidy } =
            model.settings;
        let band = model.band.map(|(centre, window, single_state, limits)| Band {
            centre,
            window,
            single_state,
            limits,
        });
        Self { baseline, min_shift, relative, purity, ploidy, normal_ploidy, band }
    }
}
