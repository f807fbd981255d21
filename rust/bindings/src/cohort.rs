//! Bindings of `rjacgh_core::cohort`.

use numpy::{IntoPyArray, PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::prelude::*;
use rayon::prelude::*;
use rjacgh_core::cohort::association::Pair;
use rjacgh_core::cohort::prec;
use rjacgh_core::cohort::shifts::{self, Track};
use rjacgh_core::cohort::stretches::{self, WeightedRun};
use rjacgh_core::mcmc::stream;

use crate::convert::{Array, Out, PathsArg, column, raise};
use crate::sampling::pool;

type WeightedRuns<'py> = (Out<'py, u32>, Out<'py, u32>, Out<'py, f64>);

fn columns<'py>(py: Python<'py>, all: &[WeightedRun]) -> WeightedRuns<'py> {
    (column(py, all, |s| s.start), column(py, all, |s| s.end), column(py, all, |s| s.weight))
}

#[pyfunction]
fn distinct_stretches<'py>(
    draws: PathsArg,
    values: Array<'py, f64>,
    breaks: Array<u32>,
) -> PyResult<WeightedRuns<'py>> {
    let (py, paths, values, breaks) =
        (values.py(), draws.view()?, values.as_slice()?, breaks.as_slice()?);
    Ok(columns(py, &py.detach(|| stretches::distinct(&paths, values, breaks))))
}

#[pyfunction]
fn focal_average<'py>(
    draws: PathsArg,
    values: Array<'py, f64>,
    offsets: Array<u32>,
    starts: Array<i64>,
    ends: Array<i64>,
    limit: f64,
) -> PyResult<Out<'py, f64>> {
    let (py, paths, values) = (values.py(), draws.view()?, values.as_slice()?);
    let (offsets, places) = (offsets.as_slice()?, (starts.as_slice()?, ends.as_slice()?));
    let average = py.detach(|| stretches::focal_average(&paths, values, offsets, places, limit));
    Ok(average.into_pyarray(py))
}

#[pyfunction]
fn sums_before<'py>(
    draws: PathsArg,
    values: Array<'py, f64>,
    chosen: Array<u32>,
    edges: Array<u32>,
) -> PyResult<Out<'py, f64>> {
    let (py, paths, values) = (values.py(), draws.view()?, values.as_slice()?);
    let sums = stretches::sums_before(&paths, values, chosen.as_slice()?, edges.as_slice()?);
    Ok(sums.into_pyarray(py))
}

#[pyfunction]
fn probable_runs<'py>(
    starts: Array<'py, u32>,
    ends: Array<u32>,
    weights: Array<f64>,
    p: f64,
    overlap: bool,
) -> PyResult<WeightedRuns<'py>> {
    let rows = starts.as_slice()?.iter().zip(ends.as_slice()?).zip(weights.as_slice()?);
    let mut all: Vec<_> =
        rows.map(|((&start, &end), &weight)| WeightedRun { start, end, weight }).collect();
    all.sort_by_key(|stretch| stretch.start);
    Ok(columns(starts.py(), &prec::probable_runs(&all, p, overlap)))
}

#[pyfunction]
fn shared_runs<'py>(
    starts: Array<'py, u32>,
    ends: Array<u32>,
    samples: Array<u32>,
    min_samples: usize,
) -> PyResult<[Out<'py, u32>; 4]> {
    let rows = starts.as_slice()?.iter().zip(ends.as_slice()?).zip(samples.as_slice()?);
    let mut runs: Vec<_> = rows.map(|((&start, &end), &sample)| (start, end, sample)).collect();
    runs.sort_unstable();
    let py = starts.py();
    let found = py.detach(|| prec::shared_runs(&runs, min_samples)).map_err(raise)?;
    Ok([found.starts, found.ends, found.counts, found.members].map(|each| each.into_pyarray(py)))
}

/// The attributes of a `rjacgh.cohort.layers.Track`.
#[derive(FromPyObject)]
struct TrackArg<'py> {
    ends: Array<'py, u32>,
    values: Array<'py, u8>,
    blocks: Array<'py, u32>,
}

impl TrackArg<'_> {
    fn view(&self) -> PyResult<Track<'_>> {
        Ok(Track {
            ends: self.ends.as_slice()?,
            values: self.values.as_slice()?,
            blocks: self.blocks.as_slice()?,
        })
    }
}

#[pyfunction]
fn peak_summits<'py>(profile: Array<'py, i32>, offsets: Array<u32>) -> PyResult<Out<'py, i64>> {
    let mut summits = Vec::new();
    shifts::peaks(profile.as_slice()?, offsets.as_slice()?, |at, _| summits.push(at as i64));
    Ok(summits.into_pyarray(profile.py()))
}

#[pyfunction]
fn null_heights<'py>(
    tracks: Vec<TrackArg>,
    expected: Array<'py, i32>,
    offsets: Array<u32>,
    first: usize,
    last: usize,
    seed: u64,
) -> PyResult<Out<'py, i32>> {
    let tracks = tracks.iter().map(TrackArg::view).collect::<PyResult<Vec<_>>>()?;
    let (py, expected, offsets) = (expected.py(), expected.as_slice()?, offsets.as_slice()?);
    let pool = pool(None)?;
    let run = || shifts::null_heights(&tracks, expected, offsets, first..last, seed);
    Ok(py.detach(|| pool.install(run)).into_pyarray(py))
}

/// The attributes of a `rjacgh.cohort.statistics.Tests`.
#[derive(FromPyObject)]
struct TestsArg<'py> {
    copies: PyReadonlyArray3<'py, f32>,
    traits: PyReadonlyArray3<'py, f32>,
    region: Array<'py, u32>,
    outcome: Array<'py, u32>,
}

impl TestsArg<'_> {
    /// Applies `work` to each test, with its region and outcome.
    fn map<T: Send>(&self, work: impl Fn(Pair, usize, usize) -> T + Sync) -> PyResult<Vec<T>> {
        let n = self.copies.shape()[2];
        let sizes = (self.copies.shape()[1] * n, self.traits.shape()[1] * n);
        let (copies, traits) = (self.copies.as_slice()?, self.traits.as_slice()?);
        let tests = self.region.as_slice()?.par_iter().zip(self.outcome.as_slice()?);
        let one = |(&region, &outcome): (&u32, &u32)| {
            let (i, j) = (region as usize, outcome as usize);
            let sides = (&copies[i * sizes.0..][..sizes.0], &traits[j * sizes.1..][..sizes.1]);
            work(Pair::new(sides.0, sides.1, n), i, j)
        };
        let pool = pool(None)?;
        Ok(self.copies.py().detach(|| pool.install(|| tests.map(one).collect())))
    }
}

#[pyfunction]
fn correlations<'py>(py: Python<'py>, tests: TestsArg) -> PyResult<[Out<'py, f64>; 4]> {
    let all = tests.map(|pair, _, _| pair.correlation())?;
    Ok([
        column(py, &all, |found| found.n_samples as f64),
        column(py, &all, |found| found.row as f64),
        column(py, &all, |found| found.z),
        column(py, &all, |found| found.z_variance),
    ])
}

#[pyfunction]
fn permutation_p_values<'py>(
    py: Python<'py>,
    tests: TestsArg,
    most: u64,
    seed: u64,
) -> PyResult<(Out<'py, f64>, Out<'py, bool>)> {
    let all = tests.map(|pair, i, j| pair.p_value(most, &mut stream(seed, i, j)))?;
    Ok((column(py, &all, |found| found.0), column(py, &all, |found| found.1)))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(distinct_stretches, module)?)?;
    module.add_function(wrap_pyfunction!(focal_average, module)?)?;
    module.add_function(wrap_pyfunction!(sums_before, module)?)?;
    module.add_function(wrap_pyfunction!(probable_runs, module)?)?;
    module.add_function(wrap_pyfunction!(shared_runs, module)?)?;
    module.add_function(wrap_pyfunction!(peak_summits, module)?)?;
    module.add_function(wrap_pyfunction!(null_heights, module)?)?;
    module.add_function(wrap_pyfunction!(correlations, module)?)?;
    module.add_function(wrap_pyfunction!(permutation_p_values, module)?)
}
