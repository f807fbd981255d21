import io

import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh import plots
from rjacgh.plots.curves import outline
from rjacgh.plots.sample import _level_band

GENES = {"MYC": "2:10.2M-10.3M", r"$\bad$": "chr2:10.4M-10.5M", "FAR": "chr9:1-2"}


@pytest.fixture(scope="module")
def fit():
    """Three probes are gained, at chr2:10.000-10.002 Mb."""
    values = np.random.default_rng(1).normal(0, 0.1, 40_000)
    values[29_999:30_002] += 1.2
    chrom, pos = np.repeat(["chr1", "chr2"], 20_000), np.tile(np.arange(1, 20_001) * 1000, 2)
    return rjacgh.fit(values, chrom=chrom, pos=pos, sample=r"$\bad$")


def test_three_probes_stay_visible_among_many(fit):
    figure = plots.profile(fit)
    figure.canvas.draw()
    pixels = np.asarray(figure.canvas.buffer_rgba())[::-1, :, :3].astype(int)
    x, y = figure.axes[1].transData.transform((30e6, 0.8)).astype(int)
    redness = pixels[y, :, 0] - pixels[y, :, 2]
    assert redness[x - 2 : x + 3].max() > 80
    assert np.abs(np.flatnonzero(redness > 40) - x).max() < 4


def test_an_outline_keeps_every_pixels_extremes():
    x, y = np.arange(10_000), np.random.default_rng(2).normal(size=10_000)
    kept = outline(x, [y], 10)
    assert len(kept) <= 40
    for block in y.reshape(10, -1):
        assert {block.min(), block.max()} <= set(y[kept])


def test_the_band_is_the_middle_of_the_draws(fit):
    probes, draws = np.array([0, 29_998, 29_999, 30_001, 30_002]), fit.draws
    paths = []
    for first, last in zip(draws.run_offsets[:-1], draws.run_offsets[1:], strict=True):
        lengths = np.diff(draws.run_ends[first:last].astype(int), prepend=0)
        paths.append(np.repeat(draws.run_levels[first:last], lengths)[probes])
    low, high = _level_band(draws, probes)
    # 95% of 300 or more draws, within four standard errors.
    assert ((low <= paths) & (paths <= high)).mean(axis=0) == pytest.approx(0.95, abs=0.05)
    assert (low > 0.5).tolist() == [False, False, True, True, False]


@pytest.mark.parametrize(
    ("region", "low", "high"),
    [
        (2, 0.001, 20),
        ("2:9M-11M", 9, 11),
        (("chr2", 9_000_000, 11_000_000), 9, 11),
        ("MYC", 10.17, 10.33),
    ],
)
def test_a_region_sets_the_view(fit, region, low, high):
    ax = plots.profile(fit, region, genes=GENES).axes[-1]
    assert np.array(ax.get_xlim()) / 1e6 - 20 == pytest.approx([low, high], abs=1e-4)
    assert "chromosome 2" in ax.get_xlabel()


@pytest.mark.parametrize("region", ["chr7", "TP53", "chr7:1-100", "chr2:90M-91M", "FAR"])
def test_a_region_that_is_not_there_is_refused(fit, region):
    with pytest.raises(rjacgh.InputError, match=region):
        plots.profile(fit, region, genes=GENES)


def test_genes_and_bands_are_named_as_they_are_written(fit):
    bands = pl.DataFrame(
        {"chrom": ["2"], "start": [1], "end": [10**8], "band": ["p11"], "stain": ["gneg"]}
    )
    figure = plots.profile(fit, "chr2:10M-11M", genes=GENES, cytobands=bands)
    figure.savefig(io.BytesIO(), format="pdf")  # As mathematics, the names would not parse.
    names = [[text.get_text() for text in ax.texts] for ax in figure.axes[2:]]
    assert names == [["MYC", r"\$\bad\$"], ["p11"]]


def test_a_given_panel_is_used(fit, pyplot):
    figure, ax = pyplot.subplots()
    assert plots.profile(fit, "1", ax=ax) is figure
    assert sum(len(line.get_xdata()) for line in ax.lines if line.get_marker() == "o") == 20_000
    assert len(pyplot.get_fignums()) == 1


def test_an_undetermined_x_is_not_drawn_as_gained():
    values = np.random.default_rng(1).normal(0, 0.1, 800) + np.repeat([0, 0.7], [700, 100])
    fit = rjacgh.fit(values, chrom=np.repeat([*"1234567X"], 100))
    probes, probabilities = plots.profile(fit, "X").axes
    assert probes.get_legend_handles_labels()[1][0] == "Undetermined"
    assert probabilities.dataLim.ymax == 0
