//! Bindings of `rjacgh_core::models::paper`. Gaps are scaled distances here.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rjacgh_core::error::ensure;
use rjacgh_core::mcmc::stream;
use rjacgh_core::models::paper::filter::Hmm;
use rjacgh_core::models::paper::lanes::Lanes;
use rjacgh_core::models::paper::params::Params;
use rjacgh_core::models::paper::prior::Options;
use rjacgh_core::models::paper::sampler::Paper;
use rjacgh_core::models::paper::simulate::simulate;
use rjacgh_core::models::paper::target::stretches;
use rjacgh_core::models::paper::transitions::matrices;

use crate::convert::{Array, ObservationsArg, Out, raise};
use crate::sampling::{Job, isa, sample};

/// Means, variances and β by rows.
type ParamsArg = (Vec<f64>, Vec<f64>, Vec<f64>);

fn checked((means, variances, beta): ParamsArg) -> PyResult<Params> {
    let params = Params { means, variances, beta };
    params.check().map_err(raise)?;
    Ok(params)
}

#[derive(FromPyObject)]
struct SettingsArg {
    seed: u64,
    equal_variance: Option<bool>,
    priors: PriorsArg,
}

#[derive(FromPyObject)]
struct PriorsArg {
    level_mean: Option<f64>,
    level_sd: Option<f64>,
    max_variance: Option<f64>,
}

#[pyfunction]
fn sample_paper<'py>(
    job: Job<'py>,
    cran: bool,
    k: Vec<f64>,
    limits: (f64, f64),
) -> PyResult<Bound<'py, PyDict>> {
    let SettingsArg { seed, equal_variance, priors } = job.0.getattr("settings")?.extract()?;
    let PriorsArg { level_mean, level_sd, max_variance } = priors;
    let isa = isa()?.1;
    let equal_variance = equal_variance.unwrap_or(cran);
    let options = Options { cran, equal_variance, k, level_mean, level_sd, max_variance, limits };
    sample(&job, |data, monitor| Paper::new(data, &options, isa, seed, monitor))
}

/// Applies `read` to the model in double precision, without the GIL.
fn with_hmm<T: Send>(
    py: Python,
    data: ObservationsArg,
    params: ParamsArg,
    initial: Vec<f64>,
    read: impl FnOnce(Hmm<f64>) -> T + Send,
) -> PyResult<T> {
    let (data, params, isa) = (data.view()?, checked(params)?, isa()?.1);
    data.check().map_err(raise)?;
    ensure(initial.len() == params.k(), "each state needs an initial probability")
        .map_err(raise)?;
    let initial = Some(&initial[..]);
    Ok(py.detach(|| read(Hmm { isa, lanes: &Lanes::new(&data), params: &params, initial })))
}

#[pyfunction]
fn paper_log_likelihood(
    py: Python,
    data: ObservationsArg,
    params: ParamsArg,
    initial: Vec<f64>,
) -> PyResult<f64> {
    with_hmm(py, data, params, initial, |hmm| hmm.log_likelihood())
}

#[pyfunction]
fn paper_viterbi<'py>(
    py: Python<'py>,
    data: ObservationsArg,
    params: ParamsArg,
    initial: Vec<f64>,
) -> PyResult<Out<'py, u32>> {
    let path = with_hmm(py, data, params, initial, |hmm| hmm.viterbi())?;
    let states = stretches(&path).flat_map(|(probes, state)| probes.map(move |_| state as u32));
    Ok(PyArray1::from_iter(py, states))
}

#[pyfunction]
fn paper_transitions<'py>(params: ParamsArg, x: Array<'py, f64>) -> PyResult<Out<'py, f64>> {
    Ok(matrices(isa()?.1, &checked(params)?.beta, x.as_slice()?).into_pyarray(x.py()))
}

#[pyfunction]
fn paper_simulate<'py>(
    params: ParamsArg,
    first: usize,
    x: Array<'py, f64>,
    seed: u64,
) -> PyResult<(Out<'py, u32>, Out<'py, f64>)> {
    let (params, mut rng) = (checked(params)?, stream(seed, 0, 0));
    ensure(first < params.k(), "the first state must be one of the model's").map_err(raise)?;
    let (states, values) = simulate(isa()?.1, &params, first, x.as_slice()?, &mut rng);
    Ok((states.into_pyarray(x.py()), values.into_pyarray(x.py())))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(sample_paper, module)?)?;
    module.add_function(wrap_pyfunction!(paper_log_likelihood, module)?)?;
    module.add_function(wrap_pyfunction!(paper_viterbi, module)?)?;
    module.add_function(wrap_pyfunction!(paper_transitions, module)?)?;
    module.add_function(wrap_pyfunction!(paper_simulate, module)?)
}
