import pytest
from hypothesis import given
from hypothesis import strategies as st

from rjacgh.data.genome import chromosome_key, chromosome_order, matching_keys, sex_chromosomes

NUMBERS = [str(n) for n in range(1, 23)]
YEAST = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI"]


@pytest.mark.parametrize(
    ("key", "spellings"),
    [
        ("1", ["chr1", "Chr1", "CHR01", " 1 ", "1.0", "chromosome_1", "NC_000001.11"]),
        ("X", ["chrx", "x", "NC_000023.10"]),
        ("MT", ["chrM", "MT", "m"]),
        ("23", ["chr23"]),
    ],
)
def test_spellings_share_a_key(key, spellings):
    assert {chromosome_key(name) for name in spellings} == {key}


@given(st.data())
def test_order_ignores_spelling_and_input_order(data):
    keys = ["1", "2", "2L", "2R", "10", "X", "Y", "MT", "1_random", "scaffold9", "scaffold10"]
    names = [data.draw(st.sampled_from(["", "chr", "Chr"])) + key for key in keys]
    assert chromosome_order(data.draw(st.permutations(names))) == names


def test_roman_numerals_are_in_numeric_order():
    assert chromosome_order(sorted(YEAST)) == YEAST


@pytest.mark.parametrize(
    ("names", "build", "expected"),
    [
        ([*NUMBERS, "chrX", "y"], None, {"chrX": "X", "y": "Y"}),
        ([*NUMBERS, "23", "24"], None, {"23": "X", "24": "Y"}),
        ([*NUMBERS, "23", "24", "25"], None, {}),
        ([*NUMBERS, "23", "24", "25"], "hg38", {"23": "X", "24": "Y"}),
        ([*NUMBERS, "23", "X"], None, {"X": "X"}),
        (YEAST, None, {}),
        ([*YEAST[:5], "X"], None, {"X": "X"}),
    ],
)
def test_sex_chromosomes(names, build, expected):
    assert sex_chromosomes(names, build) == expected


def test_a_human_23_matches_x():
    assert matching_keys(["chr1", "chr23"]) == {"chr1": "1", "chr23": "X"}
