import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh.posterior.findings import findings


@pytest.fixture(scope="module")
def fit():
    values = np.random.default_rng(1).normal(0, 0.1, 600)
    values[100:150] += 0.6
    values[400:410] -= 1
    return rjacgh.fit(values, chrom=np.repeat(np.arange(1, 7), 100), sample="<b>T&1</b>")


def cautions(fit, **changes):
    said = findings(fit.summary() | changes, fit.segments())
    return {finding.topic: finding.text for finding in said if finding.caution}


def test_a_fit_says_what_was_found(fit):
    assert "1 gained segment and 1 lost segment in 600 probes. 10.0% of" in repr(fit)
    assert cautions(fit) == {}


@pytest.mark.parametrize(
    ("changes", "topic", "words"),
    [
        ({"converged": False}, "Convergence", "did not converge"),
        ({"baseline_ambiguous": True}, "Baseline", "ploidy"),
        ({"quality": "poor", "quality_reason": "too wavy"}, "Noise", "too wavy"),
    ],
)
def test_each_doubt_is_a_caution(fit, changes, topic, words):
    found = cautions(fit, **changes)
    assert list(found) == [topic]
    assert words in found[topic]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"levels_under_threshold": True}, "try a smaller min_shift"),
        ({"x_status": "undetermined", "sex_evidence": "no Y"}, "Give sex and reference_sex"),
        ({"rhat": 1.84, "ess": 6}, "R-hat 1.84, 6 effective draws). They have not mixed"),
    ],
)
def test_common_findings_are_said_but_are_no_cautions(fit, changes, words):
    said = findings(fit.summary() | changes, fit.segments())
    assert any(words in finding.text for finding in said)
    assert cautions(fit, **changes) == {}


def test_names_stay_text_in_notebooks(fit):
    cohort = rjacgh.Cohort([fit], {"<i>": "<script>"})
    for page in (fit._repr_html_(), cohort._repr_html_()):
        assert "&lt;b&gt;T&amp;1" in page
        assert not any(tag in page for tag in ("<b>", "<i>", "<script>"))


def test_a_cohort_lists_its_failures(fit):
    text = repr(rjacgh.Cohort([fit], {f"bad{i}": "no values" for i in range(12)}))
    assert "Cohort of 1 sample\n" in text
    assert text.count("no values") == 10
    assert "2 more" in text


@pytest.mark.parametrize("draws", [51, 300])
@pytest.mark.parametrize("scope", ["genome", "chromosome"])
@pytest.mark.filterwarnings("ignore::rjacgh.ConvergenceWarning", "ignore::FutureWarning")
def test_rhat_and_ess_are_those_of_arviz(scope, draws):
    arviz = pytest.importorskip("arviz")
    probes = rjacgh.simulate_tumour(3000).filter(pl.col("chrom").is_in(["chr1", "chr2"]))
    fit = rjacgh.fit(probes, scope=scope, chains=3, draws=draws)
    data = fit.to_arviz()
    assert (data.posterior.sizes["chain"], data.posterior.sizes["draw"]) == (3, draws)
    theirs = {"rhat": arviz.rhat(data), "ess": arviz.ess(data)}
    rows = fit.diagnostics().filter(pl.col("sd") > 0).rows(named=True)
    assert len(rows) >= 5
    for row in rows:
        name = row["quantity"].replace("log_likelihood", "total_log_likelihood")
        for statistic, values in theirs.items():
            value = values[name].sel(chrom=row["chrom"]) if "chrom" in row else values[name]
            assert row[statistic] == pytest.approx(float(value), rel=1e-6), (name, statistic)
