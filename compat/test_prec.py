"""pREC-A and pREC-S against the answers that R RJaCGH 2.0.4 gave for its own stored paths."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from rjacgh import Cohort, Settings
from rjacgh.compat.running import as_measured

RECORDED = json.loads((Path(__file__).parent / "reference" / "prec.json").read_text())
CHROM, POS = np.array(RECORDED["chrom"]), np.array(RECORDED["pos"])


def replayed(array, labels):
    """What pREC reads of a fit, with a draw for each of R's paths and a run for each probe.

    R weights its paths, and keeps them by chromosome. A minimum is linear in the weight, so each
    draw carries its weight in its labels, which are 0 on the other chromosome.
    """
    shares = {entry["k"]: np.array(entry["probs"]) for entry in labels}
    k_weights = np.array(array["k_counts_used"]) / sum(array["k_counts_used"])
    draws = []
    for chrom, paths in enumerate(array["paths"], 1):
        for path in (path for path in paths if k_weights[path["k"] - 1]):
            k = path["k"]
            weight = path["count"] / array["paths_per_k"][k - 1] * k_weights[k - 1]
            draws.append(np.zeros((len(POS), 3)))
            draws[-1][chrom == CHROM] = weight * shares[k][np.array(path["states"]) - 1]
    loss, _, gain = np.concatenate(draws).T.copy() * len(draws)
    table = pl.DataFrame({"chrom": CHROM.astype(str), "start": POS, "end": POS, "log2": array["y"]})
    return SimpleNamespace(
        table=table,
        settings=Settings(),
        signal=as_measured(table, Settings()),
        patient=None,
        undetermined=None,
        interpretation=SimpleNamespace(loss=loss, gain=gain),
        draws=SimpleNamespace(
            run_offsets=np.arange(0, len(gain) + 1, len(POS), dtype=np.uint64),
            run_ends=np.tile(np.arange(1, len(POS) + 1, dtype=np.uint32), len(draws)),
            run_states=(states := np.arange(len(gain), dtype=np.uint32)),
            run_rows=states,
        ),
    )


def queries(kind):
    for labeling in RECORDED["labelings"]:
        pairs = enumerate(zip(RECORDED["arrays"], labeling["state_labels"], strict=True), 1)
        cohort = Cohort({str(i): replayed(*pair) for i, pair in pairs})
        yield from ((cohort, query) for query in labeling[kind])


def assert_same_places(found, regions):
    assert found.select("chrom", "start", "end", "n_probes").rows() == [
        (str(r["chrom"]), r["start"], r["end"], r["last"] - r["first"] + 1) for r in regions
    ]


@pytest.mark.parametrize(("cohort", "query"), list(queries("prec_a")))
def test_prec_a(cohort, query):
    found = cohort.prec_a(query["alteration"], p=query["p"], weights=query["weights"])
    assert_same_places(found, query["regions"])
    expected = [region["prob"] for region in query["regions"]]
    assert found["probability"].to_list() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("cohort", "query"), list(queries("prec_s")))
def test_prec_s(cohort, query):
    found = cohort.prec_s(query["alteration"], p=query["p"], min_samples=query["min_arrays"])
    assert_same_places(found, query["regions"])
    expected = [region["arrays"] for region in query["regions"]]
    assert found["samples"].cast(pl.List(pl.Int64)).to_list() == expected
