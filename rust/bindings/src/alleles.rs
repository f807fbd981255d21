//! Bindings of `rjacgh_core::alleles`.

use numpy::{IntoPyArray, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use rjacgh_core::alleles::noise::{Measured, weigh};
use rjacgh_core::error::ensure;

use crate::convert::{Array, Out, SitesArg, raise};
use crate::sampling::isa;

#[pyfunction]
fn weigh_sites<'py>(
    shares: Array<'py, f32>,
    depths: Option<Array<'py, f32>>,
    bias: f64,
    genotyped: bool,
) -> PyResult<[Out<'py, f32>; 3]> {
    let (py, isa) = (shares.py(), isa()?.1);
    let (shares, depths) = (shares.as_slice()?, depths.as_ref().map(Array::as_slice).transpose()?);
    ensure(depths.is_none_or(|depths| depths.len() == shares.len()), "each site needs a depth")
        .map_err(raise)?;
    let columns = py.detach(|| weigh(isa, &Measured { shares, depths, bias, genotyped }));
    Ok(columns.map(|column| column.into_pyarray(py)))
}

#[pyfunction]
fn allele_table<'py>(
    sites: SitesArg<'py>,
    borders: Array<'py, u32>,
    shares: Array<'py, f64>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (py, isa, sites) = (shares.py(), isa()?.1, sites.view()?);
    let (borders, shares) = (borders.as_slice()?, shares.as_slice()?);
    sites.check(usize::MAX).map_err(raise)?;
    let table = py.detach(|| sites.table(isa, borders, shares));
    table.into_pyarray(py).reshape([borders.len().saturating_sub(1), shares.len()])
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(weigh_sites, module)?)?;
    module.add_function(wrap_pyfunction!(allele_table, module)?)
}
