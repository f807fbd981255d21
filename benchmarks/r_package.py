"""The model "cran" beside the R package RJaCGH, which must be installed, with rpy2.

python benchmarks/r_package.py sweeps     CPU time a sweep, at equal numbers of states
python benchmarks/r_package.py mixing     effective samples a CPU second, with default settings
python benchmarks/r_package.py prec       pREC-A and pREC-S on the same draws of one cohort
python benchmarks/r_package.py calls      calls on the Snijders lines, against R's recorded ones
"""

import argparse
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import sets
from timing import timed

import rjacgh
from rjacgh import _core
from rjacgh.compat import run_r, write_r_object
from rjacgh.compat.session import call_r
from rjacgh.compat.validation import held_at

fit_cran = partial(rjacgh.fit, model="cran", threads=1)


def profile(n, k, seed=1, sample="a"):
    """Uneven probes on 22 chromosomes, in 60 segments at k levels."""
    probes = rjacgh.simulate_tumour(n, seed=1, sample=sample).drop("copies")
    rng = np.random.default_rng(seed)
    levels = rng.permutation(np.resize([0, 0, 0, *[0, 0.6, -0.6, 1.2, -1.2, 1.8][1:k]], 60))
    return probes.with_columns(log2=levels[np.arange(n) * 60 // n] + rng.normal(0, 0.15, n))


def sweeps(args):
    """A prior that all but fixes k leaves both programs trying their jumps in every sweep.

    The time is the difference between a long and a short run, so that start-up does not count.
    """
    for n, k in [(2000, 3), (2000, 4), (2000, 6), (20_000, 4)]:
        probes, count = profile(n, k), 2_000_000 // n
        start = held_at(fit_cran(probes, priors={"k": (0,) * (k - 1) + (1,)}), k + 1)
        priors = {"k": [1 if i == k else 1e-300 for i in range(1, k + 2)]}
        ours, r = [], []
        for length in (count // 10, count // 10 + count):
            run = {"priors": priors, "burn_in": count // 2, "draws": length}
            fit, seconds = timed(partial(fit_cran, probes, **run | {"draws": 4 * length}))
            ours.append((seconds, fit.draws.sweeps[0] * fit.draws.n_chains))
            theirs = run_r(probes, r_arguments=start | {"RJ": True}, **run)
            r.append((theirs.seconds, length))
        mine, other = (1e9 * np.divide(*np.diff(each, axis=0)[0]) / n for each in (ours, r))
        yield {
            "probes": n,
            "k": fit.draws.k.mean(),
            "R's k": theirs.parts[0].trace.mean(),
            "ns a probe": mine,
            "R's ns": other,
            "times faster": other / mine,
        }


def mixing(args):
    """R's one chain is split in two for its ESS. Both count the draws at their commonest k."""
    for k in (3, 5):
        probes = profile(2000, k)
        (fit, seconds), theirs = timed(partial(fit_cran, probes)), run_r(probes)
        fixed = fit.draws.k[:, 0] == np.bincount(fit.draws.k[:, 0]).argmax()
        first = fit.draws.state_offsets[:-1][fixed]
        size = fit.draws.k[fixed, 0][0]
        squares = np.cumsum(fit.draws.k[:, 0] ** 2)[fixed] - size**2
        ours = (
            fit.draws.trace("log_likelihood")[fixed],
            fit.draws.levels[first[:, None] + np.arange(size)],
            fit.draws.sds[first, None],
            fit.draws.transition[squares[:, None] + np.flatnonzero(1 - np.eye(size))],
        )
        r_size, model = max(theirs.parts[0].models.items(), key=lambda item: len(item[1].levels))
        r = (
            model.log_likelihood[:, None],
            model.levels,
            model.variances[:, :1],
            model.beta[~np.eye(r_size, dtype=bool)].T,
        )
        for name, mine, other in zip(
            ("log-likelihood", "levels", "sd", "beta"), ours, r, strict=True
        ):
            rates = (
                least_ess(mine, fit.draws.n_chains) / seconds,
                least_ess(other, 2) / theirs.seconds,
            )
            yield {
                "k": size,
                "R's k": r_size,
                "s": seconds,
                "R's s": theirs.seconds,
                "least ESS of": name,
                "a second": rates[0],
                "R's a second": rates[1],
                "times": rates[0] / rates[1],
            }


def least_ess(traces, chains):
    whole = traces[: len(traces) - len(traces) % chains]
    return min(_core.rhat_and_ess(np.ascontiguousarray(t), chains)[1] for t in whole.T)


PREC = """function(path) {
  o <- readRDS(path)
  limits <- function(run) list(seconds = run$seconds, regions = matrix(as.numeric(
    unlist(lapply(run$value, lapply, function(r) c(r$start, r$end)))), 2))
  list(limits(timed(pREC_A(o, 0.21, "Gain"))), limits(timed(pREC_S(o, 0.6, 3, "Gain"))))
}"""


def prec(args):
    """R reads our fits through `write_r_object`; neither the writing nor the fitting is timed."""
    samples = (profile(2000, 3, seed, f"s{seed}") for seed in range(args.samples))
    fits = [fit_cran(probes, burn_in=300, draws=250) for probes in samples]
    with tempfile.TemporaryDirectory() as folder:
        file, _ = write_r_object(fits, Path(folder) / "cohort.rds")
        found = call_r(PREC, path=str(file))
    queries = {
        "pREC-A": lambda: rjacgh.Cohort(fits).prec_a("gain", p=0.21),
        "pREC-S": lambda: rjacgh.Cohort(fits).prec_s("gain", p=0.6, min_samples=3),
    }
    for (name, query), theirs in zip(queries.items(), found, strict=True):
        table, seconds = timed(query)
        yield {
            "query": name,
            "samples": len(fits),
            "regions": table.height,
            "identical": np.array_equal(table["start", "end"].to_numpy(), theirs["regions"].T),
            "s": seconds,
            "R's s": theirs["seconds"].item(),
            "times faster": theirs["seconds"].item() / seconds,
        }


def calls(args):
    """Needs no R. Wrong calls are judged by the karyotypes."""
    lines = pl.read_csv(args.bench / "snijders.tsv.gz", separator="\t")
    recorded = pl.read_csv(args.bench / "peers" / "snijders.r_rjacgh.tsv.gz", separator="\t")
    shares = []
    for (name,), probes in lines.group_by("sample", maintain_order=True):
        fit = fit_cran(probes.drop("truth"), seed=args.seed)
        ours, r = signs(fit.probes()), signs(recorded.filter(sample=name))
        shares.append(100 * np.mean(ours == r))
        yield {
            "line": name,
            "% agree": shares[-1],
            "differ": int((ours != r).sum()),
            "k": fit.draws.k.mean(),
            "converged": fit.draws.converged,
            "wrong": int((ours != probes["truth"].to_numpy()).sum()),
            "R's wrong": int((r != probes["truth"].to_numpy()).sum()),
        }
    yield {"line": "median", "% agree": float(np.median(shares))}


def signs(table):
    loss, gain = table["p_loss"].to_numpy(), table["p_gain"].to_numpy()
    return np.argmax([loss, 1 - loss - gain, gain], axis=0) - 1


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sweeps, mixing, prec, calls)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("--samples", type=int, default=40, help="in the cohort of prec")
    parser.add_argument("--seed", type=int, default=1, help="of our fits in calls")
    parser.add_argument(
        "--bench", type=Path, default=sets.SHARED / "bench", help="the benchmark sets"
    )
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", rjacgh.ConvergenceWarning)
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=140, float_precision=2):
        print(pl.DataFrame(list(parts[arguments.part](arguments))))
