//! Runs any model on a thread pool while the calling thread waits, reports progress and polls Ctrl-C.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use numpy::IntoPyArray;
use pyo3::exceptions::{PyOSError, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};
use rayon::{ThreadPool, ThreadPoolBuilder};
use rjacgh_core::data::observations::Observations;
use rjacgh_core::error::Result;
use rjacgh_core::mcmc::chain::{Model, Priors, Tracks};
use rjacgh_core::mcmc::monitor::Monitor;
use rjacgh_core::mcmc::run::{Schedule, run};
use rjacgh_core::simd::{self, Isa};

use crate::convert::{InputError, ObservationsArg, RuleArg, raise};

const POLL: Duration = Duration::from_millis(100);

/// A `rjacgh.models.Model`, its observations, the number of threads, and what to tell of progress.
pub type Job<'py> = (Bound<'py, PyAny>, ObservationsArg<'py>, Option<usize>, Option<Py<PyAny>>);

#[derive(FromPyObject)]
struct ScheduleArg {
    seed: u64,
    chains: usize,
    burn_in: Option<usize>,
    draws: Option<usize>,
    scope: String,
}

/// The instruction set to use: the best, unless `RJACGH_SIMD` names another.
pub fn isa() -> PyResult<(&'static str, Isa)> {
    let levels = simd::levels();
    let Ok(wanted) = std::env::var("RJACGH_SIMD") else { return Ok(levels[0]) };
    levels.into_iter().find(|(name, _)| *name == wanted).ok_or_else(|| {
        let known = simd_levels().join(", ");
        InputError::new_err(format!("RJACGH_SIMD is {wanted:?}, but this CPU runs: {known}."))
    })
}

/// The process's pool of `threads` threads. Call it while holding the GIL.
///
/// Samples fitted from several Python threads share it. Threads do not survive `fork`, so a child
/// makes its own; the GIL keeps a fork from happening while the lock is held.
pub fn pool(threads: Option<usize>) -> PyResult<Arc<ThreadPool>> {
    type Entry = (u32, Option<usize>, Arc<ThreadPool>);
    static POOLS: Mutex<Vec<Entry>> = Mutex::new(Vec::new());
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    let process = std::process::id();
    if let Some((.., pool)) = pools.iter().find(|pool| (pool.0, pool.1) == (process, threads)) {
        return Ok(pool.clone());
    }
    let built =
        ThreadPoolBuilder::new().num_threads(threads.unwrap_or_else(available_threads)).build();
    let pool = Arc::new(built.map_err(|error| PyOSError::new_err(error.to_string()))?);
    pools.push((process, threads, pool.clone()));
    Ok(pool)
}

/// Samples the model that `build` makes, and returns the fields of a `rjacgh.models.Draws`.
pub fn sample<'py, M: Model>(
    (model, data, threads, progress): &Job<'py>,
    build: impl Fn(&Observations, &Monitor) -> Result<M> + Sync + Send,
) -> PyResult<Bound<'py, PyDict>> {
    let py = model.py();
    let ScheduleArg { seed, chains, burn_in, draws, scope } =
        model.getattr("settings")?.extract()?;
    let schedule = Schedule { seed, chains, burn_in, draws };
    let rule = model.extract::<RuleArg>()?.into();
    let (data, pool) = (data.view()?, pool(*threads)?);
    let monitor = Monitor::default();
    let poll = |py: Python| {
        py.check_signals()?;
        let counts = (monitor.done.load(Relaxed), monitor.planned.load(Relaxed));
        progress.as_ref().map_or(Ok(()), |report| report.call1(py, counts).map(drop))
    };
    let sampled = py.detach(|| {
        pool.in_place_scope(|tasks| {
            let (sender, receiver) = mpsc::channel();
            let (data, monitor, by_chromosome) = (&data, &monitor, scope == "chromosome");
            tasks.spawn(move |_| {
                drop(sender.send(run(data, by_chromosome, build, &schedule, &rule, monitor)))
            });
            loop {
                match receiver.recv_timeout(POLL) {
                    Ok(result) => return result.map_err(raise),
                    Err(mpsc::RecvTimeoutError::Timeout) => {
                        Python::attach(poll)
                            .inspect_err(|_| monitor.cancelled.store(true, Relaxed))?;
                    }
                    Err(error) => return Err(PyRuntimeError::new_err(error.to_string())),
                }
            }
        })
    })?;

    let (fields, draws) = (PyDict::new(py), sampled.draws);
    fields.set_item("run_offsets", draws.run_offsets.into_pyarray(py))?;
    fields.set_item("run_ends", draws.run_ends.into_pyarray(py))?;
    fields.set_item("run_states", draws.run_states.into_pyarray(py))?;
    fields.set_item("state_offsets", draws.state_offsets.into_pyarray(py))?;
    fields.set_item("levels", draws.levels.into_pyarray(py))?;
    fields.set_item("sds", draws.sds.into_pyarray(py))?;
    fields.set_item("transition", draws.transition.into_pyarray(py))?;
    fields.set_item("scalars", draws.scalars.into_pyarray(py))?;
    if !draws.run_levels.is_empty() {
        fields.set_item("run_levels", draws.run_levels.into_pyarray(py))?;
        fields.set_item("run_means", draws.run_means.into_pyarray(py))?;
        fields.set_item("run_errors", draws.run_errors.into_pyarray(py))?;
    }
    if !draws.shares.is_empty() {
        fields.set_item("shares", draws.shares.into_pyarray(py))?;
    }
    if !draws.thresholds.is_empty() {
        fields.set_item("thresholds", draws.thresholds.into_pyarray(py))?;
    }
    match sampled.tracks {
        Some(Tracks { outliers, wave }) => {
            fields.set_item("outliers", outliers.into_pyarray(py))?;
            fields.set_item("wave", wave.into_pyarray(py))?;
        }
        None => fields.set_item("outliers", vec![0.0_f32; data.len()].into_pyarray(py))?,
    }
    fields.set_item("scalar_names", sampled.scalar_names)?;
    fields.set_item("n_chains", chains)?;
    fields.set_item("sweeps", sampled.sweeps)?;
    fields.set_item("converged", sampled.converged)?;
    let priors = sampled.priors.into_iter().map(|priors| priors_by_name(py, priors));
    fields.set_item("priors", priors.collect::<PyResult<Vec<_>>>()?)?;
    Ok(fields)
}

fn priors_by_name(py: Python, priors: Priors) -> PyResult<Bound<PyDict>> {
    let by_name = priors.numbers.into_py_dict(py)?;
    if !priors.k.is_empty() {
        by_name.set_item("k", priors.k)?;
    }
    Ok(by_name)
}

/// The cores that this process may use, given its CPU affinity and container quota.
#[pyfunction]
fn available_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

#[pyfunction]
fn simd_levels() -> Vec<&'static str> {
    simd::levels().into_iter().map(|(name, _)| name).collect()
}

#[pyfunction]
fn simd_level() -> PyResult<&'static str> {
    Ok(isa()?.0)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(available_threads, module)?)?;
    module.add_function(wrap_pyfunction!(simd_levels, module)?)?;
    module.add_function(wrap_pyfunction!(simd_level, module)?)
}
