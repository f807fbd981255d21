"""No sample is merged, dropped or made up, and no row is swallowed."""

import logging

import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh import read
from rjacgh.data.probes import to_probes
from rjacgh.errors import InputError

N = 240
PLACES = pl.DataFrame({"chrom": np.arange(N) // 40 + 1, "pos": (np.arange(N) % 40 + 1) * 10**6})


def noise(seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, N).round(3)


def table(**columns):
    return PLACES.with_columns(**columns)


def stacked(column, labels, value="log2"):
    parts = (table(**{value: noise(i), column: pl.lit(x)}) for i, x in enumerate(labels))
    return pl.concat(parts).select(column, pl.exclude(column))


def sizes(probes):
    return dict(probes["sample"].value_counts().rows())


@pytest.fixture
def from_file(saved):
    return lambda frame, name="t.tsv", **options: read(
        saved(frame.write_csv(separator="\t"), name), **options
    )


@pytest.fixture(params=["file", "frame"])
def either(request, from_file):
    return from_file if request.param == "file" else to_probes


@pytest.mark.parametrize("column", ["patient", "case_id", "cell_line", "barcode", "name", "who"])
@pytest.mark.parametrize("labels", [["P1", "P2"], [7, 8, 9]])
def test_repeated_positions_are_split_by_any_column(either, column, labels):
    frame = stacked(column, labels)
    for rows in (frame, frame.sort("chrom", "pos"), stacked(column, labels, "ratio")):
        assert sizes(either(rows)) == {str(label): N for label in labels}


def test_samples_need_not_share_their_positions(either):
    frame = stacked("who", ["a", "b"])
    assert sizes(either(frame.head(N + 30))) == {"a": N, "b": 30}
    apart = frame.rename({"who": "patient"}).with_columns(pl.col("pos") + pl.int_range(2 * N))
    assert sizes(either(apart)) == {"a": N, "b": N}


def test_a_second_label_or_none_is_refused(either):
    frame = stacked("time", ["pre", "post"])
    with pytest.raises(InputError, match="column 'time' tells apart"):
        either(frame.with_columns(sample=pl.lit("P1")))
    with pytest.raises(InputError, match="same positions several times"):
        either(frame.drop("time"))
    with pytest.raises(InputError, match="cannot tell which column"):
        either(frame.rename({"log2": "A"}).with_columns(B=-pl.col("A")))


def test_replicate_spots_stay_one_sample(either):
    flags = np.random.default_rng(0).integers(0, 2, 3 * N)
    spots = stacked("block", [1, 2, 3]).sort("chrom", "pos").with_row_index("name")
    assert len(sizes(either(spots.with_columns(suspect=flags, patient=pl.lit("P1"))))) == 1


@pytest.mark.parametrize(
    "labels", [["#1", "#2", "ctrl"], ["ctrl", "# 1"], ["#1"], ["track", "@AB"]]
)
def test_names_that_start_like_comments(from_file, labels):
    assert sizes(from_file(stacked("sample", labels))) == dict.fromkeys(labels, N)


def test_a_row_that_is_commented_out_is_no_chromosome(saved, caplog):
    probes = read(saved("chrom,pos,log2\n#1,1,0.1\n1,2,0.2\n#1,3,0.3\n# a note\n1,4,-0.4\n"))
    assert probes["start"].to_list() == [2, 4]
    assert "dropped 2 rows" in caplog.text


@pytest.mark.parametrize("names", ["AB GC LOC TO", "ID MAP END SD", "Weight Y CN AF", "Bin Sample"])
def test_samples_with_the_names_of_roles(either, names):
    frame = table(**{name: noise(i) for i, name in enumerate(names.split())})
    probes = either(frame)
    assert sizes(probes) == dict.fromkeys(names.split(), N)
    assert probes.width == 5


def test_such_names_with_typographic_numbers(saved):
    text = table(AB=noise(), GC=noise(1)).write_csv(separator=";")
    assert sizes(read(saved(text.replace("-", "−").replace(".", ",")))) == {"AB": N, "GC": N}


def test_such_names_on_the_linear_scale(from_file):
    names = ["A", "GC", "SD3", "AF_2", "Upper_lobe", "State_01"]
    frame = table(**{name: 2 ** noise(i) for i, name in enumerate(names)})
    assert sizes(from_file(frame, scale="linear")).keys() == set(names)


@pytest.mark.parametrize("value", ["ratio", "tumour"])
def test_derived_columns_are_not_samples(either, value):
    y = noise()
    derived = {
        "zscore": y * 9,
        "ratio_median": y / 9,
        "vaf": abs(y),
        "p.value": abs(y),
        "smoothed": y,
    }
    assert either(table(**{value: y}, **derived))["log2"].to_list() == list(y)


def test_derived_columns_of_each_sample(either):
    names = ["A_log2", "A_seg_log2", "B_log2", "log2_sd"]
    frame = table(**{name: noise(i) for i, name in enumerate(names)})
    assert sizes(either(frame.with_columns(pl.col("log2_sd").abs()))) == {"A": N, "B": N}
    assert sizes(either(table(A_mean=noise(), B_mean=noise(1)))).keys() == {"A_mean", "B_mean"}
    with pytest.raises(InputError, match="cannot tell which column"):
        either(table(zscore=noise()))


@pytest.mark.parametrize(
    "name", ["Chromosomal.Position", "SNP position", "start_hg19", "pos.GRCh38"]
)
def test_longer_names_of_positions(either, name):
    assert either(table(A=noise()).rename({"pos": name}))["start"].equals(PLACES["pos"])


@pytest.mark.parametrize("first", [0, 1])
def test_a_bed_with_a_header_counts_as_its_bins_do(from_file, first):
    start = np.arange(N) * 1000
    bins = {"chr": 1, "start": start + first, "end": start + 1000, "ratio": noise()}
    probes = from_file(pl.DataFrame(bins | {"zscore": noise() * 9}), "plasma_bins.bed")
    assert (sizes(probes), probes["start"][0]) == ({"plasma_bins": N}, 1)


@pytest.mark.parametrize(
    "strays",
    [{50: '"5 UTR', 110: '3 UTR"'}, {0: '"a'}, {9: '5" x', 10: '3" y'}, {N - 2: '"a', N - 1: 'b"'}],
)
@pytest.mark.parametrize("at", [0, 3])
def test_stray_quotes_swallow_no_rows(saved, strays, at):
    frame = table(log2=noise())
    frame.insert_column(at, pl.Series("probe", [strays.get(i, f"p{i}") for i in range(N)]))
    probes = read(saved(frame.write_csv(separator="\t", quote_style="never")))
    assert probes["log2"].equals(frame["log2"])


def test_a_quoted_note_may_span_lines(saved):
    probes = read(saved('chrom,pos,log2,note\n1,1,0.1,"two\nlines, even"\n1,2,-0.2,x\n'))
    assert probes["log2"].to_list() == [0.1, -0.2]


@pytest.mark.parametrize("code", [-999, -9999, -99, 999, 99.99, -999.9, -9, -888, -3.4e38, 1e30])
def test_codes_are_missing_values(either, caplog, code):
    y = np.where(np.arange(N) % 3 == 0, code, noise())
    assert either(table(log2=y))["log2"].null_count() == N // 3
    assert f"80 values of {code:g} are missing" in caplog.text


def test_codes_on_other_scales(from_file):
    frame = table(A=np.where(np.arange(N) % 3 == 0, -999, 2 ** noise()))
    with pytest.raises(InputError, match="scale="):
        from_file(frame)
    for scale in ("linear", "log10"):
        assert from_file(frame, scale=scale)["log2"].null_count() == N // 3


def test_empty_bins_and_deep_values_are_no_codes():
    values = [-20, -20, -1022, -28.3, -9, -9, -8.2, 0.1]
    assert to_probes(values)["log2"].to_list() == values


@pytest.mark.parametrize("name", ["LogRatio", "log2", "A.logR"])
def test_linear_ratios_under_the_name_of_logs(from_file, name):
    frame = table(**{name: 2 ** noise()})
    with pytest.raises(InputError, match="scale="):
        from_file(frame)
    assert from_file(frame, scale="linear")["log2"].to_numpy() == pytest.approx(noise())


@pytest.mark.parametrize(
    ("mean", "scale"), [(1600, "linear"), (3, "linear"), (40, "copies"), (12, "log2")]
)
def test_counts_are_no_ratios_on_any_scale(saved, mean, scale):
    counts = np.random.default_rng(0).poisson(mean, N)
    path = saved("fixedStep chrom=1 start=1 step=10\n" + "\n".join(map(str, counts)))
    with pytest.raises(InputError, match="counts"):
        read(path, scale=scale)


CONTIGS = "hs37d5 chrEBV NC_007605 HLA-A*01:01:01:01 JH584304.1 chrM KI270728.1 NT_187361.1 HPV16"


@pytest.mark.parametrize("name", ["t.cnr", "t.tsv"])
def test_contigs_that_are_no_chromosomes(from_file, name):
    kept = ["chr1", "2L", "LG3", "XIV", "B3", "XY", "W"]
    frame = pl.DataFrame({"chromosome": kept * 2 + CONTIGS.split() + ["my_vector"]})
    frame = frame.with_columns(start=pl.int_range(pl.len()), end=99, log2=0.0)
    found = from_file(frame, name)["chrom"].unique(maintain_order=True).to_list()
    assert found == kept + ["my_vector"] * (name == "t.tsv")
    assert from_file(frame, name, format="table").height == frame.height


def test_a_draft_genome_keeps_its_scaffolds(from_file):
    frame = pl.DataFrame({"chrom": ["NW_003159226.1", "AAGW02080000.1"], "pos": 1, "log2": 0.0})
    assert from_file(frame).height == 2


def test_a_folder_of_ichorcna(tmp_path, caplog):
    bins = table(end=pl.col("pos") + 999_999).rename({"chrom": "chr", "pos": "start"})
    for name in "AB":
        texts = {
            "cna.seg": bins.with_columns(pl.Series(f"{name}.logR", noise())),
            "correctedDepth.txt": bins.with_columns(log2_TNratio_corrected=noise()),
        } | dict.fromkeys(["seg", "seg.txt", "params.txt", "RData"], bins)
        for suffix, frame in texts.items():
            frame.write_csv(tmp_path / f"{name}.{suffix}", separator="\t")
    with caplog.at_level(logging.INFO, "rjacgh"):
        cohort = rjacgh.fit_cohort(tmp_path)
    assert (list(cohort), dict(cohort.failed)) == (["A", "B"], {})
    assert "passed over" in caplog.text
