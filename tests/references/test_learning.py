"""What a reference takes out of a sample, and what it leaves."""

import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh import InputError, build_reference

#: The sd of the log2 of a count of 200, where depths differ as an `Assay`'s do.
POISSON = 0.105


def waves(values):
    return np.nanmean(values[:2400].reshape(-1, 60), axis=1).std()


def test_little_but_the_noise_of_counting_is_left(assay, reference, adjusted):
    counts = assay.counts(loadings=[1.5, -1, 1])
    assert waves(np.log2(counts / assay.depth + 1e-9)) > 0.2
    values = adjusted(assay.table(count=counts), reference)
    assert reference.n_components == 3
    assert values[:2400].std() < 1.35 * POISSON
    assert waves(values) < 0.03


def test_samples_that_share_nothing_get_no_components(make_assay):
    assay = make_assay(components=0)
    assert build_reference(assay.normals(12), tracks=assay.track).n_components == 0


def test_weights_follow_each_bins_noise(make_assay, prepared):
    assay = make_assay(components=0)
    noise = np.where(np.arange(3000) % 10 == 0, 0.4, 0.0)
    normals = assay.table(**{f"N{i}": assay.counts(noise=noise) for i in range(16)})
    table = prepared(assay.table(count=assay.counts(noise=noise)), build_reference(normals)).table
    weight, value = (table[name].to_numpy()[:2400] for name in ("weight", "adjusted"))
    z, deep = value * weight**0.5, assay.depth[:2400] > 200
    assert np.nanmedian(weight[::10]) < 0.25
    for part in (noise[:2400] > 0, deep, ~deep):
        assert np.nanstd(z[part]) == pytest.approx(np.nanstd(z), rel=0.3)


@pytest.mark.parametrize("span", [(300, 600), (640, 790), (1000, 1010)])
def test_an_event_keeps_its_height_under_a_large_component_of_its_shape(make_assay, adjusted, span):
    assay = make_assay(components=0.5)
    assay.patterns[0] += assay.event(*span, 0.5)
    reference, counts = build_reference(assay.normals(16)), assay.counts()
    added = np.round(counts * 2 ** assay.event(*span, 0.4))
    change = adjusted(assay.table(count=added), reference) - adjusted(
        assay.table(count=counts), reference
    )
    assert np.nanmedian(change[slice(*span)]) - np.nanmedian(change) == pytest.approx(0.4, rel=0.05)


@pytest.mark.parametrize(("n", "males"), [(6, 3), (6, 0), (6, 6), (1, 0), (1, 1)])
@pytest.mark.parametrize("male", [False, True])
def test_x_and_y_need_no_sexes(make_assay, prepared, n, males, male):
    assay = make_assay(components=0.03)
    reference = build_reference(assay.normals(n, males), tracks=assay.track)
    assert reference.summary()["sex"].to_list() == ["male"] * males + ["female"] * (n - males)
    counts = assay.counts(assay.event(2600, 2680, 0.58), male=male)
    signal = prepared(assay.table(count=counts), reference)
    values = signal.table["adjusted"].to_numpy()
    assert signal.notes["sex"] == ("male" if male else "female")
    assert np.nanmedian(values[2400:2600]) == pytest.approx(0, abs=0.08)
    assert np.nanmedian(values[2600:2680]) == pytest.approx(0.58, abs=0.1)
    assert ("Y" in signal.chroms) == (male and males > 0)
    if "Y" in signal.chroms:
        assert np.nanmedian(values[2700:]) == pytest.approx(0, abs=0.08)


def test_a_variant_that_most_of_a_batch_carries(assay, adjusted):
    copies = [1, 1, 1, 1, 1, 0, 2, 2] + [2] * 10 + [1, 1]
    columns = {
        f"N{i}": assay.counts(
            assay.event(1000, 1008, np.log2(n / 2 + 1e-3)),
            loadings=[2 * (i < 8) - 1, *assay.rng.normal(size=2)],
        )
        for i, n in enumerate(copies)
    }
    cohort = assay.table(**columns)
    reference = build_reference(cohort)
    levels = [np.median(adjusted(cohort, reference, sample=name)[1000:1008]) for name in columns]
    assert 2 * 2 ** np.array(levels) == pytest.approx(copies, abs=0.25)


@pytest.mark.parametrize("fault", ["noisy", "shuffled", "tumour", "empty"])
def test_a_bad_normal_is_named_and_left_out(make_assay, caplog, fault):
    assay = make_assay(components=0.05)
    bad = {
        "noisy": assay.counts(noise=0.6),
        "shuffled": assay.rng.permutation(assay.counts()),
        "tumour": assay.counts(assay.event(0, 500, 0.5) + assay.event(900, 1200, -0.6)),
        "empty": np.zeros(3000),
    }[fault]
    normals = assay.normals(16)
    reference = build_reference(normals.with_columns(odd=bad))
    assert reference.summary().drop_nulls("left_out")["sample"].to_list() == ["odd"]
    assert "left out sample 'odd'" in caplog.text
    assert reference.digest == build_reference(normals).digest


def test_a_stretch_that_varies_both_ways_counts_as_one_bin(make_assay, prepared):
    assay = make_assay(components=0)
    levels = np.linspace(-0.5, 0.5, 16)
    columns = {f"N{i}": assay.counts(assay.event(1000, 1006, x)) for i, x in enumerate(levels)}
    reference = build_reference(assay.table(**columns))
    table = prepared(assay.table(count=assay.counts()), reference).table
    sd = table["adjusted"][:2400].std() / table["weight"][1000:1006].sum() ** 0.5
    assert 3 * POISSON / 6**0.5 < sd < levels.std()


def test_its_own_samples_seem_no_quieter_than_others(make_assay, adjusted):
    assay = make_assay(components=0)
    normals = assay.normals(3)
    reference = build_reference(normals, tracks=assay.track)
    own = adjusted(normals.select("chrom", "start", "end", other_name="N0"), reference)
    new = adjusted(assay.table(count=assay.counts()), reference)
    # Two others predict it, and three a new one.
    assert own[:2400].std() / new[:2400].std() == pytest.approx((1.5 / (4 / 3)) ** 0.5, rel=0.08)


def test_empty_and_erratic_bins_are_masked(assay, prepared):
    assay.depth[100:110] = 0.5
    noise = assay.event(500, 501, 2.0)
    normals = assay.table(**{f"N{i}": assay.counts(noise=noise) for i in range(20)})
    fit = rjacgh.fit(assay.table(count=assay.counts()), reference=build_reference(normals))
    masked = fit.probes().with_row_index().filter(set_aside="unreliable")
    assert masked["index"].to_list() == [*range(100, 110), 500]
    assert set(masked["call"]) == {"normal"}


@pytest.mark.parametrize("kind", ["ratios", "depths"])
def test_tumours_keep_their_recurrent_events(make_assay, adjusted, kind):
    assay = make_assay(components=0.1, spread=0.15 if kind == "ratios" else 0.5)
    truth, columns = {}, {}
    for i in range(24):
        height, first = assay.rng.uniform(0.25, 0.6), assay.rng.integers(1500, 2200)
        truth[f"T{i}"] = (
            assay.event(0, 150, height * (i % 3 > 0))
            + assay.event(600, 900, -height * (i % 2))
            + assay.event(first, first + 100, height * (-1) ** i)
        )
        counts = assay.counts(truth[f"T{i}"])
        columns[f"T{i}"] = np.log2(counts / 200 + 0.01) if kind == "ratios" else counts
    cohort = assay.table(**columns)
    reference = build_reference(cohort)
    assert reference.summary()["left_out"].null_count() == 24
    levels = np.array(list(truth.values()))[:, :2400]
    errors = np.array([adjusted(cohort, reference, sample=name)[:2400] for name in truth]) - levels
    errors -= np.median(errors, axis=1, keepdims=True)
    assert errors.std() < 1.2 * POISSON
    for part in (slice(0, 150), slice(600, 900), slice(1500, 2300)):
        lost = (errors * levels)[:, part].sum() / (levels**2)[:, part].sum()
        assert abs(lost) < 0.15


def test_counts_depths_and_logs_agree(assay, adjusted):
    normals, counts = assay.normals(8, 0), assay.table(T=assay.counts())
    values = pl.exclude("chrom", "start", "end")

    def on(scale):
        reference = build_reference(normals.with_columns(scale))
        return adjusted(counts.with_columns(scale), reference)[:2700]

    for scale in (
        values * 0.37,
        values / 211,
        values.log(2),
        values.log(2) - 7.6,
        (values + 1).log(2),
    ):
        assert np.abs(on(scale) - on(values)).mean() < 0.02


def test_order_and_spelling_do_not_matter(assay, reference, adjusted):
    sample = assay.table(count=assay.counts())
    other = sample.with_columns(chrom="chr" + pl.col("chrom")).sample(fraction=1, shuffle=True)
    assert np.array_equal(adjusted(sample, reference), adjusted(other, reference), equal_nan=True)


def test_other_bins_are_refused(assay, reference, prepared):
    sample = assay.table(count=assay.counts())
    moved = sample.with_columns(pl.col("end") - (pl.int_range(3000) == 7))
    with pytest.raises(InputError, match=r"1 of its 3,000 bins are not in the ref.*1:70001-79999"):
        prepared(moved, reference)
    with pytest.raises(InputError, match="only 1,500 of the 3,000 bins"):
        prepared(sample.gather_every(2), reference)
    with pytest.raises(
        InputError, match="'sample': 3,000 of its 3,000 bins are not in sample 'N0'"
    ):
        build_reference([assay.normals(2), sample.with_columns(pl.col("end") - 1)])
    assert prepared(sample.head(900), reference).chroms == ["1", "2", "3"]


def test_ratios_are_refused_by_a_reference_of_depths(assay, reference, prepared):
    with pytest.raises(InputError, match="ratios already"):
        prepared(assay.table(log2=assay.rng.normal(0, 0.1, 3000)), reference)


def test_arrays_may_lack_other_probes_each(assay):
    bias = assay.rng.normal(0, 0.2, 3000)
    arrays = [
        assay.table(sample=pl.lit(f"A{i}"), log2=bias + assay.rng.normal(0, 0.05, 3000)).filter(
            assay.rng.random(3000) > 0.05
        )
        for i in range(6)
    ]
    learned = build_reference(pl.concat(arrays)).bins()
    assert learned.select("chrom", "start", "end").equals(assay.place)
    assert (learned["log2"].to_numpy() - bias)[:2400].std() < 0.03


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda n: [], "no samples"),
        (lambda n: [n, n], "Two samples are called 'N0'"),
        (lambda n: n.head(5), "at least 20 bins"),
        (lambda n: n.with_columns(pl.col("N1").log(2) - 8), "on one scale"),
        (lambda n: n.select("chrom", "start", count=-pl.col("N0")), "cannot be negative"),
    ],
)
def test_unusable_normals(assay, make, message):
    with pytest.raises(InputError, match=message):
        build_reference(make(assay.normals(2)))
