import io

import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh.cli import main
from rjacgh.data.genes import named_genes


def bins(names, column="probe", step=1000, chrom="1"):
    start = np.arange(len(names)) * step + 1
    return pl.DataFrame({"chrom": chrom, "start": start, "end": start + 99, column: names})


def spans(*tables):
    found = named_genes(tables)
    return None if found is None else found.drop("chrom").rows()


def test_a_gene_spans_the_bins_that_name_it():
    names = ["A", "Antitarget", "A,B", "B ; C", "-", None, "CGH", "CGH", "1:5-9", "d", *"DDDDD"]
    expected = [("A", 1, 2100), ("B", 2001, 3100), ("C", 3001, 3100), ("D", 9001, 14100)]
    assert spans(bins(names)) == spans(bins(names, "gene")) == expected


def test_names_of_probes_are_not_genes():
    assert spans(bins(["rs1", "rs2", "rs3"])) is None
    assert spans(bins(["c1", "c1", "c2", "c2"], step=0)) is None
    assert spans(bins([None, None]).cast({"probe": pl.String})) is None
    assert len(spans(bins(["A", "B", "C"], "gene"))) == 3


def test_a_name_that_returns_far_away_is_another_locus():
    assert [row[0] for row in spans(bins(["A", "B", "B", "A"], "gene", 2_000_000))] == [*"ABA"]


def test_samples_pool_their_genes_in_any_spelling():
    first, second = bins(["A", "A"]), bins(["A", "A", "A", "B", "B"], chrom="chr1")
    assert spans(first, first, second) == [("A", 1, 2100), ("B", 3001, 4100)]


def test_the_command_gives_a_row_per_gene_of_a_cnr(tmp_path, capsys):
    rng = np.random.default_rng(1)
    table = bins([f"G{i // 10}" for i in range(300)], "gene").rename({"chrom": "chromosome"})
    log2, weight = rng.normal(0, 0.1, 300) + (np.arange(300) // 10 == 7), rng.uniform(0.5, 1, 300)
    table.with_columns(log2=log2, weight=weight).write_csv(tmp_path / "t.cnr", separator="\t")
    assert main(["call", str(tmp_path / "t.cnr"), "-o", str(tmp_path / "out")]) == 0
    assert main(["regions", str(tmp_path / "out")]) == 0
    found = pl.read_csv(io.StringIO(capsys.readouterr().out), separator="\t")
    assert found["name"].to_list() == [f"G{i}" for i in range(30)]
    assert found.filter(call="gain")["name"].to_list() == ["G7"]
    expected = np.average(log2.reshape(30, 10), 1, weight.reshape(30, 10))
    assert found["observed"].to_numpy() == pytest.approx(expected, abs=1e-4)


def test_a_column_of_genes_is_kept_beside_the_probes_names(tmp_path):
    table = bins([f"p{i}" for i in range(40)]).with_columns(
        Symbol=pl.Series(np.repeat(["A", "B"], 20)),
        log2=np.random.default_rng(1).normal(0, 0.1, 40),
    )
    rjacgh.fit(table).save(tmp_path / "t.rjacgh")
    fit = rjacgh.load(tmp_path / "t.rjacgh")
    assert fit.regions().select("name", "n_probes").rows() == [("A", 20), ("B", 20)]
    assert fit.regions("1:200-300")["observed"].to_list() == [None]
