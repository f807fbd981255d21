//! Bindings of `rjacgh_core::depth`.

use numpy::{IntoPyArray, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use rjacgh_core::depth;

use crate::convert::{Array, Out};

/// The length and the level of each step, through chromosomes that start at `offsets`.
#[pyfunction]
fn steps<'py>(
    values: Array<'py, f32>,
    weights: Array<f32>,
    offsets: Vec<usize>,
    price: f32,
) -> PyResult<(Out<'py, i64>, Out<'py, f32>)> {
    let (py, values, weights) = (values.py(), values.as_slice()?, weights.as_slice()?);
    let (lengths, levels): (Vec<_>, Vec<_>) = py.detach(|| {
        let chromosomes = offsets.windows(2).map(|pair| pair[0]..pair[1]);
        chromosomes
            .flat_map(|on| depth::steps::steps(&values[on.clone()], &weights[on], price))
            .map(|(length, level)| (length as i64, level))
            .unzip()
    });
    Ok((lengths.into_pyarray(py), levels.into_pyarray(py)))
}

#[pyfunction]
fn pools<'py>(reads: Array<'py, f64>, groups: Array<u32>, least: f64) -> PyResult<Out<'py, u32>> {
    Ok(depth::pools::pools(reads.as_slice()?, groups.as_slice()?, least).into_pyarray(reads.py()))
}

/// `left @ right.T`, flattened. Both are in C's order, and have columns.
#[pyfunction]
fn products<'py>(
    left: PyReadonlyArray2<'py, f32>,
    right: PyReadonlyArray2<f32>,
) -> PyResult<Out<'py, f64>> {
    let (py, width, left, right) =
        (left.py(), left.shape()[1], left.as_slice()?, right.as_slice()?);
    Ok(py.detach(|| depth::products::products(left, right, width)).into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(steps, module)?)?;
    module.add_function(wrap_pyfunction!(products, module)?)?;
    module.add_function(wrap_pyfunction!(pools, module)?)
}
