import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh import plots

pytestmark = pytest.mark.filterwarnings("ignore::rjacgh.ConvergenceWarning")
PROBES = rjacgh.simulate_tumour(2000).filter(pl.col("chrom").is_in(["chr1", "chr2", "chr3"]))


@pytest.fixture(scope="module", params=["robust", "paper"])
def fit(request):
    return rjacgh.fit(PROBES, model=request.param, burn_in=100, draws=100)


def test_the_bars_are_the_models(fit):
    bars = plots.models(fit).axes[0].patches
    assert [(round(bar.get_center()[0]), bar.get_height()) for bar in bars] == fit.models().rows()


def test_the_points_are_the_states(fit):
    lines = [line for line in plots.states(fit).axes[0].lines if line.get_marker() == "o"]
    points = np.concatenate([line.get_xydata() for line in lines])
    assert points == pytest.approx(fit.states().select("mean", "sd").to_numpy())


def test_staying_falls_with_distance_towards_independence(fit):
    curves = np.array([line.get_ydata() for line in plots.staying(fit).axes[0].lines])
    assert len(curves) == fit.states().height
    assert (np.diff(curves) <= 1e-12).all()
    if fit.settings.model == "paper":
        assert curves[:, -1] == pytest.approx(1 / len(curves))
    else:
        assert curves[:, 0] == pytest.approx(1)
        assert curves[:, -1].sum() >= 1


def test_traces_have_a_line_per_chain(fit):
    lines = plots.traces(fit).axes[-1].lines
    assert len(lines) == 4
    assert np.concatenate([line.get_ydata() for line in lines]).tolist() == list(fit.draws.k[:, 0])


@pytest.mark.parametrize("draw", [plots.models, plots.states, plots.staying, plots.traces])
def test_a_model_per_chromosome_needs_a_choice(draw):
    fit = rjacgh.fit(PROBES, scope="chromosome", draws=20)
    assert draw(fit, chrom="2").axes[0].has_data()
    with pytest.raises(rjacgh.InputError, match="chrom="):
        draw(fit)
