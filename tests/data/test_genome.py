import pytest
from hypothesis import given
from hypothesis import strategies as st

from rjacgh.data.genome import (
    CHROMOSOME_LENGTHS,
    chromosome_key,
    chromosome_order,
    is_human,
    matching_keys,
    sex_chromosomes,
)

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
    ("names", "human", "stated", "expected"),
    [
        ([*NUMBERS, "chrX", "y", "XY"], False, None, {"chrX": "X", "y": "Y", "XY": "XY"}),
        ([*NUMBERS, "23", "24"], False, None, {}),
        ([*NUMBERS, "23", "24", "25"], True, None, {"23": "X", "24": "Y", "25": "XY"}),
        ([*NUMBERS, "23", "X"], True, None, {"X": "X"}),
        ([*NUMBERS, "chrZ", "chrW"], False, None, {"chrZ": "Z", "chrW": "W"}),
        ([*NUMBERS, "X"], True, "none", {}),
        ([*NUMBERS, "X"], False, "W=chr8,Z=7", {"7": "Z", "8": "W"}),
        (YEAST, False, None, {}),
        ([*YEAST[:5], "X"], False, None, {"X": "X"}),
    ],
)
def test_sex_chromosomes(names, human, stated, expected):
    assert sex_chromosomes(names, human, stated) == expected


def test_lengths_tell_whether_a_genome_is_human():
    ends = dict(zip(map(str, range(1, 25)), CHROMOSOME_LENGTHS["hg38"].values(), strict=True))
    assert is_human(ends) and is_human({name: end / 1000 for name, end in ends.items()})
    assert is_human(ends | {"21": 10**6, "24": 10**7})
    assert not is_human(dict.fromkeys(ends, 50_000_000))
    assert not is_human(ends | {"38": 24_000_000})
    assert not is_human({"scaffold1": 249_000_000})


def test_a_human_23_matches_x():
    assert matching_keys(["chr1", "chr23"]) == {"chr1": "1", "chr23": "X"}
