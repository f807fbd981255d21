//! `rjacgh._core`: converts arrays and errors, frees the GIL and polls Ctrl-C. No statistics.

use pyo3::prelude::*;

mod alleles;
mod cohort;
mod convert;
mod depth;
mod lattice;
mod paper;
mod patient;
mod queries;
mod robust;
mod sampling;
mod scale;
mod summaries;
mod vcf;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    sampling::register(module)?;
    scale::register(module)?;
    alleles::register(module)?;
    depth::register(module)?;
    summaries::register(module)?;
    lattice::register(module)?;
    patient::register(module)?;
    robust::register(module)?;
    paper::register(module)?;
    cohort::register(module)?;
    vcf::register(module)?;
    queries::register(module)
}
