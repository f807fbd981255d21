"""The report, as a reader meets it in headless Chromium."""

import numpy as np
import pytest

import rjacgh
from rjacgh import cli, report

pytest.importorskip("plotly")
NAME = "</script><img src=x onerror=alert(1)> $title é"
CONTIG = "<a href='x'>Un</a>"


def fitted(name, n=3000, seed=1):
    """Four contigs of n probes, 1 kb apart: a 3-probe gain on the second, a loss on the third."""
    values = np.random.default_rng(seed).normal(0, 0.1, (4, n))
    values[1, 99:102] += 1.2
    values[2, 20:60] -= 0.6
    values[0, 5] = np.nan
    chrom, pos = np.repeat(["1", "2", "3", CONTIG], n), np.tile(np.arange(1, n + 1) * 1000, 4)
    return rjacgh.fit(values.ravel(), chrom=chrom, pos=pos, sample=name)


@pytest.fixture(scope="module")
def fit():
    return fitted(NAME)


@pytest.fixture(scope="module")
def cohort():
    fits = [fitted(name, 200, seed) for seed, name in enumerate([NAME, *"bcdef"])]
    return rjacgh.Cohort(fits, {"<i>broken</i>": "no <u>values</u>"})


def test_it_opens_with_findings_and_keeps_names_as_text(show, fit):
    page = show(fit)
    assert page.find("h1").text == f"Copy number of {NAME}"
    assert "1 gained segment and 1 lost segment" in page.lines()["Found"]
    assert "passes every check" in page.lines()["Quality"]
    assert page.find("#no-genes").is_displayed() and not page.find("#search").is_displayed()
    said = page.lines("findings")
    assert all(topic in said for topic in ("Baseline", "Sex", "Noise", "Convergence"))
    assert CONTIG in page.find("#genome .xaxislayer-above").text
    assert page.value("document.querySelectorAll('img, .xaxislayer-above a').length") == 0


def test_a_click_on_a_segment_shows_its_probes(show, fit):
    page = show(fit)
    assert page.traces()[0]["mode"] == "density"
    page.find("#segments tbody tr").click()
    left, right = np.array(page.view()) - 3_000_001
    assert 50_000 < left < 100_000 < 102_000 < right < 150_000
    gained = [trace for trace in page.traces() if trace["mode"] == "markers"][2]
    expected = fit.probes().filter(call="gain")
    assert gained["x"] == (expected["start"] + 3_000_001).to_list()
    assert gained["y"] == pytest.approx(expected["log2"].to_list(), abs=5e-4)


def test_segments_sort_by_number(show, fit):
    page = show(fit)
    assert page.column("segments", 2) == ["gain", "loss"]
    page.find("#with-normal").click()
    sizes = sorted(fit.segments()["n_probes"])
    for expected in (sizes, sizes[::-1]):
        page.press("segments", "Probes")
        assert page.column("segments", 7) == [f"{size:,}" for size in expected]


def test_dragging_zooms_and_hovering_tells(show, fit, driver):
    from selenium.webdriver import ActionChains

    page = show(fit)
    whole = page.view()
    mouse = ActionChains(driver).move_to_element_with_offset(page.find("#genome .nsewdrag"), 20, 0)
    mouse.click_and_hold().move_by_offset(30, 0).move_by_offset(30, 0).release().perform()
    page.until("document.querySelector('#genome select').value == '3'")
    assert np.ptp(page.view()) < whole[1] / 10
    point = page.find("#genome .points path:nth-child(20)")
    ActionChains(driver).move_to_element(point).perform()
    page.until("document.querySelector('.hovertext')?.textContent.includes('P(gain)')")
    page.press("genome", "Whole genome")
    assert page.view() == whole


def test_thinning_keeps_a_short_event(show, fit, monkeypatch):
    monkeypatch.setattr(report, "MAX_DRAWN", 400)
    page = show(fit)
    counts = [len(trace["x"]) for trace in page.traces() if trace["mode"] == "markers"]
    assert counts[2] == 3
    assert 250 < sum(counts) < 350
    assert "of 12,000 probes" in page.find("#thinned").text


@pytest.mark.parametrize("width", [1280, 375])
def test_a_cohort_leads_to_its_regions_and_samples(show, cohort, width):
    page = show(cohort, width)
    assert "'<i>broken</i>': no <u>values</u>" in page.find("#cohort-findings").text
    assert page.column("quality", 1) == list(cohort)
    assert sorted(page.column("recurrent", 2)) == sorted(cohort.recurrent()["alteration"]) != []
    page.find("#recurrent td").click()
    assert page.find("#frequency select").get_property("value") == "2"
    page.find("#quality tr:nth-child(3) td").click()
    page.until("document.getElementById('sample-choice').value == 'c'")
    assert page.value("document.documentElement.scrollWidth") <= width


def test_a_lone_probe_makes_a_page(show):
    assert "No gain or loss" in show(rjacgh.fit([0.0])).find("#opening").text


def test_the_command_writes_into_the_folder(tmp_path):
    rjacgh.simulate_tumour(500).drop("copies").write_csv(tmp_path / "in.csv")
    assert cli.main(["call", str(tmp_path / "in.csv"), "-o", str(tmp_path / "out")]) == 0
    assert cli.main(["report", str(tmp_path / "out")]) == 0
    assert "<h1>Copy number of tumour</h1>" in (tmp_path / "out/report.html").read_text("utf-8")
    assert cli.main(["report", str(tmp_path / "absent")]) != 0


def test_nothing_to_report_is_an_error(tmp_path):
    with pytest.raises(rjacgh.InputError, match="no fitted sample"):
        report.write_report([], tmp_path / "report.html")
