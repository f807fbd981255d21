import itertools

import numpy as np
import polars as pl
import pytest

from rjacgh import InputError, RjacghWarning

stats = pytest.importorskip("scipy.stats")

NAMES = [f"s{i}" for i in range(30)]


@pytest.fixture(scope="module")
def levels():
    return np.random.default_rng(1).normal(0, 0.3, (30, 20)).round(3)


@pytest.fixture(scope="module")
def cohort(make_cohort, levels):
    return make_cohort(levels)


def by_name(values):
    return dict(zip(NAMES, values, strict=False))


def test_certain_calls_give_the_textbook_statistics(cohort, levels):
    age = 1e9 + 30 * levels[:, 3] + np.arange(30) % 7
    found = cohort.associate(by_name(age))
    for row, copies in zip(found.iter_rows(named=True), levels.T, strict=True):
        expected = stats.pearsonr(copies, age)
        interval = (row["correlation_low"], row["correlation"], row["correlation_high"])
        low, high = expected.confidence_interval()
        assert interval == pytest.approx((low, expected.statistic, high), abs=1e-4)
        assert row["effect"] == pytest.approx(stats.linregress(age, copies).slope, abs=1e-6)
    assert found["q_value"].to_numpy() == pytest.approx(
        stats.false_discovery_control(found["p_value"])
    )
    assert found.filter(pl.col("q_value") < 0.002)["start"].to_list() == [4000]


def test_p_values_match_all_permutations(make_cohort, levels):
    found = make_cohort(levels[:9]).associate(by_name("bbbaaaaaa"))
    centred = levels[:9] - levels[:9].mean(axis=0)
    sums = abs(
        np.array([centred[list(c)].sum(axis=0) for c in itertools.combinations(range(9), 3)])
    )
    exact = (sums >= sums[0] - 1e-9).mean(axis=0)
    # Fifty exceedances give a relative standard error of at most 0.14.
    assert found["p_value"].to_numpy() == pytest.approx(exact, rel=0.5)
    assert found["effect"].to_numpy() == pytest.approx(
        levels[:3].mean(axis=0) - levels[3:9].mean(axis=0), abs=1e-6
    )
    assert found["group"].unique().to_list() == ["b"]


def test_one_altered_sample_in_a_small_group_is_no_discovery(make_cohort):
    found = make_cohort(np.eye(30, 1) * 3).associate(by_name([True] * 2 + [False] * 28))
    assert found["p_value"][0] == pytest.approx(2 / 30, rel=0.5)


def test_false_discoveries_are_controlled(make_cohort):
    rng = np.random.default_rng(2)
    cohort = make_cohort(rng.exponential(1, (30, 2000)) * (rng.random((30, 2000)) < 0.2))
    p = cohort.associate(by_name(rng.exponential(1, 30)))["p_value"]
    for level in (0.01, 0.05):
        assert (p <= level).mean() == pytest.approx(level, abs=3 * np.sqrt(level / 2000))


def test_doubtful_calls_widen_the_interval(make_cohort):
    rng, group = np.random.default_rng(3), np.arange(30) % 2
    draws = (rng.random((30, 32, 1)) < (0.2 + 0.6 * group)[:, None, None]) * 0.5
    row = make_cohort(draws).associate(by_name(group)).row(0, named=True)
    z = np.arctanh([np.corrcoef(draw, group)[0, 1] for draw in draws[:, :, 0].T])
    margin = 1.96 * np.sqrt(1 / 27 + (1 + 1 / 32) * z.var(ddof=1))
    assert row["correlation_low"] == pytest.approx(np.tanh(z.mean() - margin), abs=1e-4)


def test_several_groups(make_cohort, levels):
    stage = np.arange(30) % 3
    cohort = make_cohort(levels + np.outer(stage == 1, np.eye(1, 20, 5)))
    assert cohort.associate(by_name(stage))["q_value"].min() > 0.05
    found = cohort.associate(by_name(stage), groups=True).filter(pl.col("q_value") < 0.01)
    assert found.select("start", "group").rows() == [(6000, "1")]


def test_tables_are_matched_by_name(cohort, levels, tmp_path):
    pandas = pytest.importorskip("pandas")
    values = (levels[:, 0] > 0).astype(int)
    expected = cohort.associate(by_name(values))
    frame = pandas.DataFrame({"age": range(30), "HER2": values}, index=NAMES)[::-1]
    frame.to_csv(tmp_path / "p.csv")
    for source in (frame, frame["HER2"], tmp_path / "p.csv"):
        assert cohort.associate(source, "her2").equals(expected)


def test_unmatched_samples_are_named(cohort):
    phenotype = by_name([None, *range(28)]) | {"stray": 1}
    with pytest.warns(RjacghWarning) as caught:
        found = cohort.associate(phenotype)
    assert [str(each.message).split(": ")[1] for each in caught] == ["'s29'.", "'stray'.", "'s0'."]
    assert found["n_samples"][0] == 28


@pytest.mark.parametrize(
    ("phenotypes", "message"),
    [
        ({"x": 1, "y": 2}, "share 0"),
        (by_name([1] * 30), "fewer than two"),
        (by_name(["yes", "Yes", "no"] * 10), "differ only in case"),
        (by_name(f"n{i}" for i in range(30)), "too many"),
        (by_name([*map(str, range(29)), ">90"]), ">90"),
        ({"sample": [*NAMES, "s1"], "x": range(31)}, "more than one entry for 's1'"),
        ({"sample": NAMES, "x": range(30), "y": range(30)}, "column="),
    ],
)
def test_bad_phenotypes(cohort, phenotypes, message):
    with pytest.raises(InputError, match=message):
        cohort.associate(phenotypes)


def test_cis_and_trans(cohort, levels):
    genes = {"own": "chr1:3000-3000", "target": "chr1:9000-9000"}
    own, target = np.exp(9 * levels[:, 2]), -levels[:, 2]
    own[4] = np.nan
    by_sample = pl.DataFrame({"id": NAMES, "own": own, "target": target, "novel": levels[:, 7]})
    by_gene = by_sample.transpose(include_header=True, column_names="id", header_name="gene")
    for expression in (by_gene, by_sample):
        with pytest.warns(RjacghWarning, match="'novel'"):
            found = cohort.cis(expression, genes)
        assert found.select("gene", "n_samples").rows() == [("own", 29), ("target", 30)]
        expected = stats.pearsonr(levels[:, 8], stats.rankdata(target)).statistic
        assert found["correlation"][1] == pytest.approx(expected, abs=1e-4)
        assert found["correlation"][0] > 0.9
    hits = cohort.trans(by_gene, genes).filter(pl.col("q_value") < 0.01)
    assert hits.select("name", "gene", pl.col("correlation").sign()).rows() == [
        ("own", "own", 1),
        ("own", "target", -1),
    ]
    with pytest.raises(InputError, match="genes="):
        cohort.cis(by_gene)


def test_expression_with_several_names_and_a_blank_sample(cohort, levels):
    values = by_name([[None], *levels[1:, 2:3]])
    expression = pl.DataFrame({"gene_id": ["ENSG01"], "symbol": ["MYC"], **values})
    with pytest.warns(RjacghWarning, match="no expression values .1.: 's0'"):
        found = cohort.cis(expression, {"MYC": "1:3000"})
    assert found.select("gene", "n_samples").rows() == [("MYC", 29)]


def test_a_strong_finding_is_resolved_among_many_weak_ones(make_cohort):
    rng = np.random.default_rng(4)
    trait = rng.normal(size=30)
    levels = rng.normal(size=(30, 200)) + 0.45 * trait[:, None]
    levels[:, 0] = trait
    assert make_cohort(levels).associate(by_name(trait))["q_value"][0] <= 0.001


@pytest.mark.parametrize("labels", [("+", "-"), ("None", "taxol"), ("-", "V600E"), ("ER+", "ER-")])
def test_a_minus_and_none_are_groups(cohort, tmp_path, recwarn, labels):
    values = by_name([*labels] * 15)
    path = tmp_path / "phenotypes.tsv"
    path.write_text("sample\tx\n" + "".join(f"{k}\t{v}\n" for k, v in values.items()))
    for source in (path, values):
        assert cohort.associate(source).select("group", "n_samples").row(0) == (max(labels), 30)
    assert not recwarn


@pytest.mark.parametrize(
    "pair", [("Luminal A", "LuminalA"), ("pos", "positive"), ("Basal", "Bassal"), ("-", "−")]
)
def test_labels_that_nearly_match_get_a_warning(cohort, pair):
    with pytest.warns(RjacghWarning, match="spell them alike"):
        cohort.associate(by_name([*pair, "other"] * 10))


def test_labels_that_differ_by_design_get_none(cohort, recwarn):
    labels = ["Stage I", "Stage II", "male", "female", "treated", "untreated", "LumA", "LumB"]
    cohort.associate(by_name([*labels, "T1", "T2"] * 3))
    assert not recwarn
