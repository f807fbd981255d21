"""Tables as people save them read as the clean one does, and damaged ones fail cleanly."""

import contextlib
import random

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rjacgh.errors import InputError
from rjacgh.readers import read, read_table
from rjacgh.readers.intervals import read_cytobands, read_intervals

ROWS = st.lists(
    st.tuples(
        st.sampled_from(["007", "tumour A", "Zoë"]),
        st.sampled_from(["1", "chr2", "X"]),
        st.integers(1_000_000, 250_000_000),
        st.none() | st.integers(-30000, 30000).map(lambda n: n / 10000),
    ),
    min_size=1,
    max_size=12,
)
POSITIONS = [
    str,
    "{:,}".format,
    "{:.9E}".format,
    lambda n: f"{n:,}".replace(",", "."),
    "{}.0".format,
]


@settings(max_examples=150)
@given(ROWS, st.data())
def test_saved_forms_read_alike(tmp_path_factory, rows, data):
    def pick(*choices):
        return data.draw(st.sampled_from(choices))

    separator, position, missing = pick("\t", ",", ";"), pick(*POSITIONS), pick("", "NA", "#N/A")
    point, wrap, case = pick(".", ","), pick("{}", " {} ", '"{}"'), pick(str.upper, str.title)
    table = [list(map(case, ["chrom", "sample", "pos", "log2"]))] + [
        [chrom, name, position(pos), missing if y is None else f"{y:.4f}".replace(".", point)]
        for name, chrom, pos, y in rows
    ]
    lines = [
        separator.join(f'"{cell}"' if separator in cell else wrap.format(cell) for cell in row)
        for row in table
    ]
    lines.insert(data.draw(st.integers(0, len(lines))), pick("", separator * 3, "# a note", "  "))
    title = pick([], ["Results of the array"], [f"Made by{separator}lab 4", ""])
    text = pick("", "\ufeff") + pick("\n", "\r\n", "\r").join([*title, *lines, *pick([], ["", ""])])
    path = tmp_path_factory.getbasetemp() / "saved.csv"
    path.write_bytes(text.encode())
    assert read(path).select("sample", "chrom", "start", "log2").rows() == rows


def test_types_may_change_below_the_first_lines(saved):
    text = "chrom,pos,log2\n" + "1,5,0\n" * 500 + "X,1.2E+06, n/a\n"
    assert read(saved(text)).row(-1)[1:] == ("X", 1200000, 1200000, None)


def test_a_sample_sheet(saved):
    path = saved("Cohort 4;;;;\n\nPatient;Sex;Purity;Age;\n007; F ;0,65;70;\n010;NA;;61;\n")
    table = read_table(path)
    assert table.rows() == [("007", "F", 0.65, 70), ("010", None, None, 61)]
    assert table.dtypes == [pl.String, pl.String, pl.Float64, pl.Int64]


def test_a_minus_is_a_label_unless_among_numbers(saved):
    table = read_table(saved("sample,ER,drug,age\na,+,None,70\nb,-,taxol,-\nc,NA,,61\n"))
    assert table.rows() == [
        ("a", "+", "None", 70),
        ("b", "-", "taxol", None),
        ("c", None, None, 61),
    ]


def test_a_matrix_with_numbers_for_names(saved):
    assert read_table(saved("gene,101,102\nMYC,1.5,2\n")).columns == ["gene", "101", "102"]


def test_a_named_encoding(saved):
    path = saved("chrom\tpos\tZoë\n1\t1\t0\n".encode("utf-16"))
    assert read(path, encoding="utf-16")["sample"][0] == "Zoë"


SEEDS = [
    "sample,chrom,pos,log2,weight\na,1,100,0.5,1\na,X,200,-0.5,0.5\nb,2,5,NA,1\n",
    "chrom;start;end;A;B\n1;1;9;0,5;-1\n1;10;19;-0,25;0\n",
    "chromosome\tstart\tend\tgene\tlog2\tdepth\tweight\nchr1\t0\t9\t-\t-1\t3\t1\n",
    "fixedStep chrom=1 start=1 step=5 span=5\n0.1\n-1\nvariableStep chrom=2\n5 1\n",
    'track name="a"\n1\t0\t9\t-1\n1\t9\t19\t0.5\n',
    "Chromosome\tStart\tRatio\tMedianRatio\n1\t1\t1.5\t1\n1\t11\t-1\t1\n",
    "FEATURES\tControlType\tSystematicName\tLogRatio\nDATA\t0\tchr1:1-60\t0.1\n",
    "SNP\tChromosome\tPhysicalPosition\tA\np\t1\t9\t2\nq\t1\t19\t3\n",
    '1\tx\tgene\t1\t9\t.\t+\t.\tgene_id "A";\n1\tx\texon\t1\t9\t.\t+\t.\tgene_id "A";\n',
    "MYC\tNM_1\tchr8\t+\t0\t9\t0\t9\t1\t0,\t9,\n",
    "chr1\t0\t9\tp11\tacen\nchr1\t9\t19\tq11\tgneg\n",
]
TOKENS = [*'\t,;" \n\r#:-.\0', "", "9" * 25, "1e999", "-inf", "NA", "\xff", "chr", "track", "pos"]


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data) + 1)
        copied = data[rng.randrange(len(data) + 1) :][: rng.randrange(40)]
        new = rng.choice([rng.choice(TOKENS).encode("latin-1")] * 3 + [copied])
        data[at : at + rng.choice([0, 0, 1, 1, 5, 30, 999])] = new
    return bytes(data)


@pytest.mark.parametrize("seed", range(len(SEEDS)))
def test_mutated_text_is_read_or_refused(saved, seed):
    rng = random.Random(seed)
    for _ in range(60):
        path = saved(mutated(SEEDS[seed].encode(), rng))
        with contextlib.suppress(InputError):
            probes = read(path)
            assert probes.to_series(4).is_finite().all()
            assert (probes["start"] <= probes["end"]).all()
        for reader in (read_table, read_intervals, read_cytobands):
            with contextlib.suppress(InputError):
                reader(path)


@pytest.mark.parametrize("kind", ["parquet", "xlsx", "rds"])
def test_mutated_binary_files_are_read_or_refused(tmp_path, saved, kind):
    from rjacgh.writers.rds import write_rds

    for module in {"xlsx": ["xlsxwriter", "fastexcel"], "rds": ["rdata"]}.get(kind, []):
        pytest.importorskip(module)
    frame, path = pl.read_csv(SEEDS[0].encode()), tmp_path / f"whole.{kind}"
    writers = {"parquet": pl.DataFrame.write_parquet, "xlsx": pl.DataFrame.write_excel}
    writers.get(kind, write_rds)(frame, path)
    rng = random.Random(1)
    for _ in range(40):
        with contextlib.suppress(InputError):
            assert read(saved(mutated(path.read_bytes(), rng))).height <= 3
