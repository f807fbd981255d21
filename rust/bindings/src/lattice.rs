//! Bindings of the lattice: purity, ploidy, and the copies of each run.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rjacgh_core::lattice::evidence::{AlleleSums, Evidence};
use rjacgh_core::lattice::labels::Labels;
use rjacgh_core::lattice::params::{Kind, Known, Platform};
use rjacgh_core::lattice::solutions::{Posterior, Sample};
use rjacgh_core::mcmc::stream;
use rjacgh_core::posterior::karyotypes::Karyotypes;
use rjacgh_core::posterior::scars;

use crate::convert::{Array, Out, PathsArg, SitesArg};
use crate::sampling::isa;

/// The part whose random stream the lattice takes. No sampler has so many.
const STREAM: usize = u32::MAX as usize;

/// A `rjacgh.posterior.lattice.Problem`.
#[derive(FromPyObject)]
struct ProblemArg<'py> {
    draws: PathsArg<'py>,
    means: Array<'py, f32>,
    errors: Array<'py, f32>,
    offsets: Array<'py, u32>,
    autosomal: Array<'py, bool>,
    bases_before: Array<'py, f64>,
    sites: Option<SitesArg<'py>>,
    single: Array<'py, bool>,
    platform: Option<String>,
    genotyped: bool,
    binned: bool,
    purity: Option<f32>,
    ploidy: Option<f32>,
    baseline: Option<f32>,
    p_tumour: f32,
    p_doubled: f32,
    solution: Option<usize>,
    seed: u64,
}

/// The weighted samples of the posterior, and with sites and a solution that exists, the labels.
#[pyfunction]
fn solve_lattice<'py>(
    py: Python<'py>,
    problem: ProblemArg<'py>,
) -> PyResult<[Bound<'py, PyDict>; 2]> {
    let ProblemArg { genotyped, binned, purity, ploidy, baseline, solution, seed, .. } = problem;
    let (isa, single) = (isa()?.1, problem.single.as_slice()?);
    let sites = problem.sites.as_ref().map(SitesArg::view).transpose()?;
    let known = Known {
        platform: match problem.platform.as_deref() {
            Some("sequencing") => Platform::Sequencing,
            Some("array") => Platform::Array,
            _ => Platform::Unknown,
        },
        has_alleles: sites.is_some(),
        p_tumour: problem.p_tumour,
        p_doubled: problem.p_doubled,
        genotyped,
        binned,
        purity,
        ploidy,
        baseline,
    };
    let mut evidence = Evidence {
        paths: problem.draws.view()?,
        means: problem.means.as_slice()?,
        errors: problem.errors.as_slice()?,
        offsets: problem.offsets.as_slice()?,
        autosomal: problem.autosomal.as_slice()?,
        bases_before: problem.bases_before.as_slice()?,
        sums: None,
    };
    let (posterior, labels) = py.detach(|| {
        let mut rng = stream(seed, STREAM, 0);
        evidence.sums = sites.map(|sites| AlleleSums::new(isa, &sites, evidence.offsets));
        let posterior = Posterior::new(isa, evidence.consensus(), known, &mut rng);
        let exists = posterior.samples.iter().any(|s| s.solution == solution.unwrap_or(0));
        let labels = (known.has_alleles && exists)
            .then(|| Labels::new(isa, (&evidence, &posterior), solution, single, &mut rng));
        (posterior, labels)
    });

    let [samples, runs] = [PyDict::new(py), PyDict::new(py)];
    let column = |of: fn(&Sample) -> f64| PyArray1::from_iter(py, posterior.samples.iter().map(of));
    samples.set_item("purity", column(|sample| sample.purity))?;
    samples.set_item("ploidy", column(|sample| sample.ploidy))?;
    samples.set_item("baseline", column(|sample| sample.params.offset.into()))?;
    samples.set_item("weight", column(|sample| sample.weight))?;
    let each = posterior.samples.iter();
    let doubled = each.clone().map(|sample| sample.params.kind == Kind::Doubled);
    samples.set_item("doubled", PyArray1::from_iter(py, doubled))?;
    samples.set_item("solution", PyArray1::from_iter(py, each.map(|s| s.solution as u8)))?;
    samples.set_item("limit", posterior.limit)?;
    if let Some(Labels { states, fractions, others, calls }) = labels {
        runs.set_item("states", states.into_pyarray(py))?;
        runs.set_item("fractions", fractions.into_pyarray(py))?;
        runs.set_item("others", others.into_pyarray(py))?;
        runs.set_item("calls", calls.into_pyarray(py))?;
    }
    Ok([samples, runs])
}

/// The paths of some draws, with a state for each run.
fn with_states<'a>(draws: &'a PathsArg, states: &'a Array<u16>) -> PyResult<Karyotypes<'a>> {
    Ok(Karyotypes { paths: draws.view()?, states: states.as_slice()? })
}

#[pyfunction]
fn likeliest_states<'py>(
    draws: PathsArg,
    states: Array<'py, u16>,
    calls: Array<u8>,
) -> PyResult<(Out<'py, u16>, Out<'py, f64>)> {
    let (py, karyotypes, calls) = (states.py(), with_states(&draws, &states)?, calls.as_slice()?);
    let (best, chances) = py.detach(|| karyotypes.likeliest(calls));
    Ok((best.into_pyarray(py), chances.into_pyarray(py)))
}

/// `regions` has the first probe of each, the one after its last, and its state.
#[pyfunction]
fn state_shares<'py>(
    draws: PathsArg,
    states: Array<'py, u16>,
    values: Option<Array<f32>>,
    regions: (Array<i64>, Array<i64>, Array<u16>),
    size_before: Array<f64>,
    least: f64,
) -> PyResult<[Out<'py, f64>; 2]> {
    let (py, karyotypes, sizes) =
        (states.py(), with_states(&draws, &states)?, size_before.as_slice()?);
    let values = values.as_ref().map(Array::as_slice).transpose()?;
    let ends = regions.0.as_array().into_iter().zip(regions.1.as_array());
    let probes = ends.map(|(&first, &last)| first as usize..last as usize);
    let regions: Vec<_> = probes.zip(regions.2.as_array().into_iter().copied()).collect();
    let found = py.detach(|| karyotypes.shares(values, &regions, sizes, least));
    Ok([0, 1].map(|i| PyArray1::from_iter(py, found.iter().map(|pair| pair[i]))))
}

/// `chromosomes` has the probes of each, and where its centromere starts and ends.
#[pyfunction]
fn count_scars<'py>(
    draws: PathsArg,
    states: Array<'py, u16>,
    places: (Array<i64>, Array<i64>),
    chromosomes: Vec<(usize, usize, i64, i64)>,
) -> PyResult<Vec<[u32; 3]>> {
    let karyotypes = with_states(&draws, &states)?;
    let places = [places.0.as_slice()?, places.1.as_slice()?];
    let chromosomes: Vec<_> = chromosomes.into_iter().map(|(a, b, c, d)| (a..b, [c, d])).collect();
    Ok(states.py().detach(|| scars::count(&karyotypes, places, &chromosomes)))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(likeliest_states, module)?)?;
    module.add_function(wrap_pyfunction!(state_shares, module)?)?;
    module.add_function(wrap_pyfunction!(count_scars, module)?)?;
    module.add_function(wrap_pyfunction!(solve_lattice, module)?)
}
