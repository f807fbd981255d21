import pickle
import weakref
from collections.abc import Mapping

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rjacgh
from rjacgh import Cohort, InputError


def test_a_cohort_is_a_mapping(make_fit):
    cohort = Cohort([make_fit([0, 0.2], name="a"), make_fit([0, 0], name="b")], {"c": "empty"})
    assert list(cohort) == ["a", "b"] and "c" not in cohort and cohort.get("c") is None
    assert list(cohort.select(["b"])) == ["b"]
    assert list(pickle.loads(pickle.dumps(cohort.select("a")))) == ["a"]
    assert cohort.frequency()["gain"].to_list() == [0, 0.5]
    assert cohort.relabel(min_shift=0.3).frequency()["gain"].to_list() == [0, 0]
    with pytest.raises(KeyError, match="failed: empty"):
        cohort["c"]
    with pytest.raises(InputError, match="needs a new fit"):
        cohort.relabel(seed=2)
    with pytest.raises(InputError, match="Two fits are named"):
        Cohort([cohort["a"], cohort["a"]])


@pytest.mark.filterwarnings("ignore::rjacgh.ConvergenceWarning")
@pytest.mark.parametrize("scope", ["genome", "chromosome"])
@pytest.mark.parametrize("model", ["robust", "paper", "cran"])
def test_every_model_answers(model, scope):
    rng, probe = np.random.default_rng(1), np.arange(300)
    truth = (probe >= 40) & (probe < 55)
    options = {"model": model, "scope": scope, "burn_in": 150, "draws": 25}
    cohort = Cohort(
        rjacgh.fit(rng.normal(truth, 0.1), chrom=probe // 100 + 1, sample=f"s{i}", **options)
        for i in range(5)
    )
    mean = cohort.probes()["p_gain"].to_numpy().reshape(5, -1).mean(axis=0)
    assert cohort.frequency()["gain"].to_numpy() == pytest.approx(mean)
    for table in (cohort.prec_a("gain"), cohort.prec_s("gain"), cohort.recurrent()):
        assert table.select("chrom", "start", "end").rows() == [("1", 41, 55)]
    assert cohort.regions("chr1:45-50")["call"].to_list() == ["gain"] * 5
    assert cohort.summary().height == cohort.segments()["sample"].n_unique() == 5


def test_fits_are_taken_one_at_a_time(make_fit):
    alive = weakref.WeakSet()

    class OnDemand(Mapping):
        def __getitem__(self, name):
            assert len(alive) <= 1
            alive.add(fit := make_fit(np.roll([1, 0, 0, 0], int(name)), name=name))
            return fit

        def __iter__(self):
            return iter("012345")

        def __len__(self):
            return 6

    cohort = Cohort(OnDemand())
    assert cohort.frequency()["gain"].sum() == pytest.approx(1)
    assert cohort.recurrent().is_empty()
    assert cohort.prec_a("gain", p=0.3).height == cohort.prec_s("gain").height == 2
    assert cohort.matrix().shape == (6, 5)


def test_platforms_and_spellings_are_joined(make_fit):
    dense = make_fit([1, 1, 0, 0, -1], chrom=["chr2"] * 4 + ["chrX"], pos=[10, 20, 30, 40, 5])
    sparse = make_fit([0, 0, 1, -1], chrom=[1, 2, 2, 23], pos=[7, 12, 42, 5])
    assert Cohort({"a": dense, "b": sparse}).frequency().drop("end").rows() == [
        ("1", 7, 1, 0, 0),
        *[("chr2", pos, 2, 0, 0.5) for pos in (10, 12, 20, 30, 40, 42)],
        ("chrX", 5, 2, 1, 0),
    ]


def test_probes_that_share_a_position_stay_apart(make_cohort):
    found = make_cohort([[1, 0, -1], [1, 0, 0]], pos=[5, 5, 5]).frequency()
    assert found.select("loss", "gain").rows() == [(0, 1), (0, 0), (0.5, 0)]


def test_a_sample_is_silent_where_it_has_no_evidence(make_fit):
    pos, probe = np.arange(1, 201) * 100_000, np.arange(200)
    hole = (probe >= 20) & (probe < 80)
    fits = {
        "whole": make_fit(np.zeros(200), pos=pos),
        "holed": make_fit(np.ones(200), pos=pos, missing=hole),
        "short": make_fit(np.zeros(100), pos=pos[:100]),
    }
    cohort = Cohort(fits)
    assert cohort.frequency()["n_samples"].to_list() == (1 + ~hole + (probe < 110)).tolist()
    assert cohort.prec_s("gain", min_samples=1)["n_probes"].to_list() == [20, 120]
    found = cohort.matrix({"hole": "1:4M-5M", "far": "1:19M-20M"}).drop("sample")
    assert found.rows() == [(0, 0), (None, 1), (0, None)]


def test_an_undetermined_x_is_no_evidence(make_cohort):
    cohort = make_cohort([[0, 0, 1, 1], [0, 0, 0, 1]], chrom=[1, 1, "X", "X"])
    vars(cohort["s0"])["undetermined"] = np.array([False, False, True, True])
    assert cohort.frequency().select("n_samples", "gain").rows()[2:] == [(1, 0), (1, 1)]
    assert cohort.prec_s("gain", min_samples=1)["samples"].to_list() == [["s1"]]
    assert cohort.matrix("X:1-9000")["X:1-9000"].to_list() == [None, 0.5]


@given(st.integers(0, 2**32))
def test_frequency_is_that_of_the_nearest_probes(make_fit, seed):
    rng = np.random.default_rng(seed)
    # No power of 2 is halfway between two others.
    places = [np.sort(rng.choice(2 ** np.arange(12), rng.integers(1, 9), False)) for _ in "abc"]
    gained = [rng.integers(2, size=len(pos)) for pos in places]
    cohort = Cohort({n: make_fit(y, pos=x) for n, x, y in zip("abc", places, gained, strict=True)})
    loci = np.unique(np.concatenate(places))
    nearest = [
        y[abs(x - loci[:, None]).argmin(axis=1)] for x, y in zip(places, gained, strict=True)
    ]
    assert cohort.frequency()["gain"].to_numpy() == pytest.approx(np.mean(nearest, axis=0))
    assert cohort.prec_a("gain", p=1)["n_probes"].sum() == np.all(nearest, axis=0).sum()
    assert cohort.recurrent(q=1, shifts=100)["frequency"].is_between(0.6, 1).all()


def test_distinct_probes_are_thinned(make_fit):
    levels = np.repeat([0, 1], 50)
    cohort = Cohort({str(i): make_fit(levels, pos=np.arange(100) * 100 + i) for i in range(30)})
    found = cohort.frequency()
    assert found.height == 400 and (found["n_samples"] == 30).all()
    assert found.filter(pl.col("start") < 4950)["gain"].max() == 0
    assert found.filter(pl.col("start") > 4980)["gain"].min() == 1


def test_matrix(make_cohort):
    cohort = make_cohort([[[0, 0.6, 0.6, -1], [0, 0, 0.6, -1]], [0.1] * 4], chrom=[1, 1, 1, "X"])
    regions = {
        "name": ["a", "a", "sample"],
        "chrom": ["chr1", "chr1", "23"],
        "start": [1500, 2600, 1],
        "end": [3000, 2700, 5000],
    }
    assert cohort.matrix(regions).columns == ["sample", "a", "a_2", "sample_2"]
    assert cohort.matrix(regions).rows() == [("s0", 0.45, 0.6, -1), ("s1", 0.1, 0.1, 0.1)]
    assert cohort.matrix(regions, value="call").row(0) == ("s0", 0.75, 1, -1)
    assert cohort.matrix(regions, value="p_loss").row(0) == ("s0", 0, 0, 1)
    with pytest.raises(InputError, match="genome build"):
        cohort.matrix("chr9:1-100")


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda c: c.prec_a("amplified"), "gain, loss"),
        (lambda c: c.prec_a("gain", p=50), "p is 50"),
        (lambda c: c.prec_a("gain", weights=[1]), "one per sample"),
        (lambda c: c.prec_a("gain", weights={"s0": 1, "x": 1}), "'s1', 'x'"),
        (lambda c: c.recurrent(q=5), "q is 5"),
        (lambda c: c.recurrent(genes="7:1-9"), "No gene"),
        (lambda c: c.matrix(value="log2"), "shift, call"),
        (lambda c: c.subgroups(), "from 3"),
        (lambda c: c.select("x"), "has no 'x'"),
        (lambda c: c.select([]).recurrent(), "no fits"),
    ],
)
def test_bad_options(make_cohort, ask, message):
    with pytest.raises(InputError, match=message):
        ask(make_cohort([[0, 1], [1, 0]]))


def test_builds_cannot_be_mixed(make_fit):
    with pytest.raises(InputError, match=r"hg38.*hg19"):
        Cohort({build: make_fit([0], build=build) for build in ("hg19", "hg38")}).frequency()
