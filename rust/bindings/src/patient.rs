//! Bindings of `rjacgh_core::patient`.

use numpy::{PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rjacgh_core::error::ensure;
use rjacgh_core::mcmc::stream;
use rjacgh_core::patient::phased::Curves;
use rjacgh_core::patient::splice::{Alleles, MOST_SOURCES, Sample, Source};

use crate::convert::{Array, Out, PathsArg, SitesArg, raise};
use crate::sampling::isa;

/// The part whose random stream splicing takes. No sampler has so many.
const STREAM: usize = u32::MAX as usize - 1;

/// A `rjacgh.patient.alleles.Phased`.
#[derive(FromPyObject)]
struct PhasedArg<'py> {
    sites: SitesArg<'py>,
    phases: Array<'py, f32>,
    precision_before: Array<'py, f64>,
    scatter: f64,
}

impl PhasedArg<'_> {
    fn curves(&self, offsets: &[u32], phased: bool) -> PyResult<Curves> {
        let phases = self.phases.as_slice()?;
        let phase = |site: usize| if phased { phases[site] } else { 0.5 };
        Ok(Curves::new(isa()?.1, &self.sites.view()?, offsets, phase))
    }
}

/// A `rjacgh.patient.splice.Source`.
#[derive(FromPyObject)]
struct SourceArg<'py> {
    draws: PathsArg<'py>,
    nearest: Array<'py, u32>,
    levels: Array<'py, f32>,
    deviations: Option<Array<'py, f32>>,
    priors: Array<'py, f32>,
}

impl SourceArg<'_> {
    fn view(&self) -> PyResult<Source<'_>> {
        Ok(Source {
            paths: self.draws.view()?,
            nearest: self.nearest.as_slice()?,
            levels: self.levels.as_slice()?,
            deviations: self.deviations.as_ref().map(Array::as_slice).transpose()?,
            priors: self.priors.as_slice()?,
        })
    }
}

/// A `rjacgh.patient.splice.Sample`.
#[derive(FromPyObject)]
struct SampleArg<'py> {
    offsets: Array<'py, u32>,
    weight_before: Array<'py, f64>,
    sum_before: Array<'py, f64>,
    means: Array<'py, f32>,
    errors: Array<'py, f32>,
    waviness: f64,
    baseline: f64,
    alleles: Option<PhasedArg<'py>>,
    led: Array<'py, bool>,
}

/// ln of the likelihood of the stretches between `borders`, each at its row of `deviations`; flat.
#[pyfunction]
fn phased_table<'py>(
    sites: PhasedArg<'py>,
    offsets: Array<'py, u32>,
    borders: Array<'py, u32>,
    deviations: PyReadonlyArray2<'py, f64>,
) -> PyResult<Out<'py, f64>> {
    let (curves, rows) = (sites.curves(offsets.as_slice()?, true)?, deviations.as_array());
    let mut table = Vec::with_capacity(rows.len());
    for (ends, row) in borders.as_slice()?.windows(2).zip(rows.rows()) {
        table.extend(row.iter().map(|&d| curves.at(&(ends[0] as usize..ends[1] as usize), d)));
    }
    Ok(PyArray1::from_vec(borders.py(), table))
}

#[pyfunction]
fn splice<'py>(
    given: SampleArg<'py>,
    sources: Vec<SourceArg<'py>>,
    seed: u64,
) -> PyResult<Bound<'py, PyDict>> {
    ensure((1..=MOST_SOURCES).contains(&sources.len()), "there are one to three sources")
        .map_err(raise)?;
    let (py, offsets) = (given.led.py(), given.offsets.as_slice()?);
    let sources = sources.iter().map(SourceArg::view).collect::<PyResult<Vec<_>>>()?;
    let alleles = match &given.alleles {
        Some(sites) => Some(Alleles {
            phased: sites.curves(offsets, true)?,
            unphased: sites.curves(offsets, false)?,
            precision_before: sites.precision_before.as_slice()?,
            scatter: sites.scatter,
        }),
        None => None,
    };
    let sample = Sample {
        offsets,
        weight_before: given.weight_before.as_slice()?,
        sum_before: given.sum_before.as_slice()?,
        means: given.means.as_slice()?,
        errors: given.errors.as_slice()?,
        waviness: given.waviness,
        baseline: given.baseline,
        led: given.led.as_slice()?,
        alleles,
    };
    let (starts, runs) = py.detach(|| sample.splice(&sources, &mut stream(seed, STREAM, 0)));
    let found = PyDict::new(py);
    found.set_item("run_offsets", PyArray1::from_vec(py, starts))?;
    macro_rules! columns {
        ($($name:literal: $field:ident),*) => {
            $(found.set_item($name, PyArray1::from_iter(py, runs.iter().map(|run| run.$field)))?;)*
        };
    }
    columns!("run_ends": end, "run_levels": level, "run_means": mean, "run_errors": error);
    columns!("source": source, "run": run, "own": own);
    Ok(found)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(phased_table, module)?)?;
    module.add_function(wrap_pyfunction!(splice, module)?)
}
