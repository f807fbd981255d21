"""Fits written as objects of class RJaCGH: read by plain R, and used by the R package."""

import shutil

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import rjacgh
from rjacgh.compat import write_r_object

pytestmark = pytest.mark.filterwarnings("ignore::rjacgh.ConvergenceWarning")
SHORT = {"burn_in": 100, "draws": 100, "chains": 2}
PROBABILITIES = ["p_loss", "p_normal", "p_gain"]

# Model averaging in plain R, once from the shares of states and once from the path files.
AVERAGE = """
o <- readRDS(commandArgs(TRUE)[1]); a <- o[[1]]
stopifnot(class(o) == "RJaCGH", names(o)[1] == o$array.names[1], is.factor(a$k))
fetch <- function(h) readRDS(file.path(h$tmpdir, h$fname))
w <- prop.table(table(a$k))
p <- Reduce(`+`, lapply(which(w > 0), function(k) {
  m <- a$fit.k[[k]]
  stopifnot(dim(fetch(m$beta)) == c(k, k, nrow(fetch(m$mu))), fetch(m$beta) >= 0)
  w[[k]] * fetch(m$prob.states) %*% m$state.labels[, c("Loss", "Normal", "Gain"), drop = FALSE]
}))
q <- do.call(rbind, lapply(a$viterbi, function(v) {
  lines <- strsplit(readLines(file.path(o$temp.dir, v$gzipped_filename)), " ")
  stopifnot(length(lines) == v$num_sequences)
  Reduce(`+`, lapply(lapply(lines, as.numeric), function(x) {
    runs <- matrix(x[-(1:5)], 2)
    states <- rep(runs[1, ], diff(c(0, runs[2, ])))
    x[2] * x[4] / (x[3] * x[5]) * a$fit.k[[x[1]]]$state.labels[states, , drop = FALSE]
  }))
}))
cat(sprintf("%.15g", c(t(p), t(q))))
"""


@pytest.mark.parametrize(
    ("model", "height", "k_max"),
    [("robust", 0.2, None), ("robust", 0.17, 2), ("paper", 0.2, None), ("cran", 0.8, None)],
)
def test_plain_r_finds_our_probabilities(rscript, steps, tmp_path, model, height, k_max):
    # Levels near the threshold make the labels of the states differ from draw to draw.
    fit = rjacgh.fit(steps(height=height, noise=0.2), model=model, k_max=k_max, **SHORT)
    write_r_object(fit, tmp_path / "fit.rds")
    found = np.array(rscript(AVERAGE, tmp_path / "fit.rds"), float).reshape(2, -1, 3)
    assert_allclose(found, [fit.probes()[PROBABILITIES].to_numpy()] * 2, atol=1e-12)


def test_parameters_are_the_draws(rscript, steps, tmp_path):
    fit = rjacgh.fit(steps(), model="cran", priors={"k": (0, 0, 1)}, **SHORT)
    write_r_object(fit, tmp_path / "fit.rds")
    code = """m <- readRDS("fit.rds")[[1]]$fit.k[[3]]
    fetch <- function(h) readRDS(file.path(h$tmpdir, h$fname))
    cat(rownames(m$state.labels), sprintf("%.17g", c(fetch(m$mu)[2, ], fetch(m$sigma.2)[2, ],
        t(fetch(m$beta)[, , 2]))))"""
    words, draws = rscript(code, cwd=tmp_path), fit.draws
    assert words[:3] == ["Loss", "Normal", "Gain"]
    expected = [*draws.levels[3:6], *draws.sds[3:6] ** 2, *draws.transition[9:18]]
    assert_allclose(np.array(words[3:], float), expected)


def test_probes_without_values_are_left_out(rscript, steps, tmp_path, caplog):
    def fit(sample, missing):
        log2 = pl.when(~pl.int_range(160).is_in(missing)).then("log2")
        return rjacgh.fit(steps(sample=sample).with_columns(log2), **SHORT)

    fits = [fit("a", [0, 5, 89]), fit("b", [0, 89, *range(95, 150)])]
    write_r_object(fits, tmp_path / "fit.rds")
    assert "55 probes are left out" in caplog.text
    found = np.array(rscript(AVERAGE, tmp_path / "fit.rds"), float).reshape(2, -1, 3)
    kept = np.setdiff1d(range(160), [0, 89, *range(95, 150)])
    assert_allclose(found, [fits[0].probes()[kept][PROBABILITIES].to_numpy()] * 2, atol=1e-12)


def test_a_portable_object_can_be_moved(rscript, steps, tmp_path):
    write_r_object(rjacgh.fit(steps(), **SHORT), tmp_path / "here/é 1.rds", portable=True)
    shutil.move(tmp_path / "here", tmp_path / "there")
    assert len(rscript(AVERAGE, "é 1.rds", cwd=tmp_path / "there")) == 2 * 160 * 3


def test_writing_again_removes_only_our_own_files(steps, tmp_path):
    fit = rjacgh.fit(steps(), **SHORT)
    _, folder = write_r_object(fit, tmp_path / "fit.rds")
    before = set(folder.iterdir())
    (folder / "notes.rds").write_text("mine")
    write_r_object(fit, tmp_path / "fit.rds")
    assert len(set(folder.iterdir()) - before) == len(list(folder.iterdir())) == len(before) + 1
    assert (folder / "notes.rds").read_text() == "mine"


def test_what_r_cannot_hold_is_refused(steps, tmp_path):
    a, other = (rjacgh.fit(each, **SHORT) for each in (steps(), steps(sample="b")[1:]))
    cases = {
        "no fits": [],
        "another sample": [a, a],
        "differ in their probes": [a, other],
        "a field of R's object": [rjacgh.fit(steps(sample="Pos"), **SHORT)],
    }
    for message, fits in cases.items():
        with pytest.raises(rjacgh.InputError, match=message):
            write_r_object(fits, tmp_path / "fit.rds")
    assert not list(tmp_path.iterdir())


USE = """function(path, chrom) {
  o <- readRDS(path); first <- o$array.names[1]
  pdf(NULL); print(summary(o)); states(o, Chrom = chrom); plot(o, array = first); plot(o)
  trace.plot(o, array = first, Chrom = chrom); relabelStates(o, window = 2)
  averages <- if (is.null(chrom)) modelAveraging(o)[1] else modelAveraging(o)[[1]]
  column <- function(found, name) unlist(lapply(found, lapply, `[[`, name))
  a <- pREC_A(o, 0.6, "Gain"); s <- pREC_S(o, 0.7, 2, "Loss")
  list(probabilities = do.call(rbind, lapply(averages, `[[`, "prob.states")),
       means = smoothMeans(o)[, 1], a = lapply(c("start", "end", "prob"), column, found = a),
       s = lapply(c("start", "end"), column, found = s))
}"""


@pytest.mark.parametrize("model", ["robust", "paper", "cran"])
@pytest.mark.parametrize("scope", ["genome", "chromosome"])
def test_the_r_package_gives_our_answers(r_package, steps, tmp_path, model, scope):
    # "Endo" would be taken for a missing field End, by R's partial matching.
    samples = [steps(i, name, 0.5, 0.15) for i, name in enumerate(["Endo", "tumeur é", "3"])]
    cohort = rjacgh.Cohort([rjacgh.fit(s, model=model, scope=scope, **SHORT) for s in samples])
    write_r_object(cohort, tmp_path / "fit.rds")
    chrom = "chr11" if scope == "chromosome" else None
    found, probes = (
        r_package(USE, path=str(tmp_path / "fit.rds"), chrom=chrom),
        cohort["Endo"].probes(),
    )
    assert_allclose(found["probabilities"], probes[PROBABILITIES].to_numpy(), atol=1e-12)
    assert np.abs(found["means"] - probes["mean"].to_numpy()).mean() < 0.02
    regions = cohort.prec_a("gain", p=0.6)["start", "end", "probability"]
    assert_allclose(np.transpose(found["a"]), regions.to_numpy(), rtol=0, atol=1e-6)
    shared = cohort.prec_s("loss", p=0.7, min_samples=2)["start", "end"]
    assert np.transpose(found["s"]).tolist() == shared.to_numpy().tolist()
