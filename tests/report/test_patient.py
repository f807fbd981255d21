"""A patient's samples in the report."""

import numpy as np
import polars as pl

import rjacgh

PATIENT, LATE = "<i>P</i>", "<b>l8"


def sample(name, patient, purity, amplified, seed):
    """Six chromosomes of 150 bins. The second is lost, and MYC may be amplified."""
    copies = np.full(900, 2)
    copies[150:300], copies[450:600], copies[50:60] = 1, 3, 12 if amplified else 2
    log2 = np.log2(purity * copies / 2 + 1 - purity) + np.random.default_rng(seed).normal(
        0, 0.08, 900
    )
    gene = ["MYC" if 50 <= i < 60 else None for i in range(900)]
    place = {"chrom": np.arange(900) // 150 + 1, "pos": (np.arange(900) % 150 + 1) * 500_000}
    return pl.DataFrame({"sample": name, "patient": patient, **place, "gene": gene, "log2": log2})


def test_a_sample_is_shown_beside_those_of_its_patient_alone(show):
    rows = [("early", PATIENT, 0.4, False), (LATE, PATIENT, 0.8, True), ("other", "Q", 0.6, False)]
    cohort = rjacgh.fit_cohort(pl.concat(sample(*row, seed) for seed, row in enumerate(rows)))
    page = show(cohort.select(["early", LATE]))
    assert page.find("h1").text == f"Copy number of 2 samples of {PATIENT}"
    assert list(page.lines("cohort-findings"))[:2] == ["early", LATE]
    assert not page.find("#recurrence").is_displayed()
    assert page.find("#sample-choice").get_property("value") == LATE
    assert page.find("#genes th:last-child").text == "In early"
    assert page.column("genes", 3) == ["amplified"]
    assert page.find("#genes td:last-child").text == "normal"
    assert sorted(page.trace("gain")[1][::3]) == [0, 0, 1]
    assert LATE in page.find("#genome .plot").text
    assert page.printed_pages() <= 2

    page = show(cohort)
    assert set(page.trace("loss")[1][::3]) == {0, 1}
    page.find("#quality tr:nth-child(3) td").click()
    page.until("document.getElementById('others').hidden")
    assert f"ploidy {cohort['other'].solutions()['ploidy'][0]:.2f}" in page.lines()["Ploidy"]
