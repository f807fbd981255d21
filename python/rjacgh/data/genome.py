"""Chromosome names: which spellings are the same, their order, and the sex chromosomes."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

_HUMAN = (*map(str, range(1, 23)), "X", "Y")
_LENGTHS = {
    "hg19": "249250621 243199373 198022430 191154276 180915260 171115067 159138663 146364022 "
    "141213431 135534747 135006516 133851895 115169878 107349540 102531392 90354753 81195210 "
    "78077248 59128983 63025520 48129895 51304566 155270560 59373566",
    "hg38": "248956422 242193529 198295559 190214555 181538259 170805979 159345973 145138636 "
    "138394717 133797422 135086622 133275309 114364328 107043718 101991189 90338345 83257441 "
    "80373285 58617616 64444167 46709983 50818468 156040895 57227415",
}
#: The length of each human chromosome, by build and key.
CHROMOSOME_LENGTHS = {
    build: dict(zip(_HUMAN, map(int, lengths.split()), strict=True))
    for build, lengths in _LENGTHS.items()
}
HUMAN_BUILDS = tuple(CHROMOSOME_LENGTHS)
_CENTROMERES = {
    "hg19": "121.5-128.9 90.5-96.8 87.9-93.9 48.2-52.7 46.1-50.7 58.7-63.3 58-61.7 43.1-48.1 "
    "47.3-50.7 38-42.3 51.6-55.7 33.3-38.2 16.3-19.5 16.1-19.1 15.8-20.7 34.6-38.6 "
    "22.2-25.8 15.4-19 24.4-28.6 25.6-29.4 10.9-14.3 12.2-17.9",
    "hg38": "121.7-125.1 91.8-96 87.8-94 48.2-51.8 46.1-51.4 58.5-62.6 58.1-62.1 43.2-47.2 "
    "42.2-45.5 38-41.6 51-55.8 33.2-37.8 16.5-18.9 16.1-18.2 17.5-20.5 35.3-38.4 "
    "22.7-27.4 15.4-21.5 24.2-28.1 25.7-30.4 10.9-13 13.7-17.4",
}
#: The first and last base of each autosome's centromere, from UCSC's cytoBand, by build and key.
CENTROMERES = {
    build: {
        key: tuple(round(1e6 * float(edge)) for edge in span.split("-"))
        for key, span in zip(_HUMAN, spans.split(), strict=False)
    }
    for build, spans in _CENTROMERES.items()
}

_PREFIX = re.compile(r"^CHR(?:OM(?:OSOME)?)?[ _-]?(?=.)")
_NUMBER = re.compile(r"0*([0-9]+)(?:\.0*)?")  # Spreadsheets and pandas turn 1 into 01 or 1.0.
_HUMAN_REFSEQ = re.compile(r"NC_0000(0[1-9]|1[0-9]|2[0-4])(?:\.[0-9]+)?")
_ARM = re.compile(r"[0-9]+[A-Z]?")  # 7, the chimpanzee's 2A, the fly's 2L.
_HUMAN_NUMBERS = {"23": "X", "24": "Y"}
_AFTER_AUTOSOMES = ("X", "Y", "XY", "Z", "W", "MT")
_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_ROMAN = {"X" * (n // 10) + _UNITS[n % 10]: n for n in range(1, 40)}


@lru_cache(maxsize=4096)
def chromosome_key(name: str) -> str:
    """The name without its spelling: ``chr1``, ``Chr01`` and ``1`` all give ``"1"``.

    No species is assumed, so 23 stays ``"23"``; `matching_keys` turns it into X for human data.
    """
    key = _PREFIX.sub("", unicodedata.normalize("NFKC", str(name)).strip().upper())
    if number := _NUMBER.fullmatch(key):
        return number[1]
    if accession := _HUMAN_REFSEQ.fullmatch(key):
        return _HUMAN_NUMBERS.get(accession[1], accession[1].lstrip("0"))
    return "MT" if key == "M" or key.startswith("NC_012920") else key


def chromosome_order(names: Iterable[str]) -> list[str]:
    """The distinct names in genome order: autosomes by number, X, Y, MT, then other contigs."""
    keys = {name: chromosome_key(name) for name in names}
    numerals = _roman_numerals(set(keys.values()))
    return sorted(keys, key=lambda name: (_rank(numerals.get(keys[name], keys[name])), name))


def human_shares(ends: Mapping[str, float]) -> list[float]:
    """The ends of the chromosomes that humans have too, as shares of the human lengths."""
    keys, lengths = matching_keys(ends), CHROMOSOME_LENGTHS["hg19"]
    return [ends[name] / lengths[key] for name, key in keys.items() if key in lengths]


def is_human(ends: Mapping[str, float]) -> bool:
    """Whether chromosomes that end at these positions, in bp or kb, have the human lengths."""
    shares = human_shares(ends)
    # The probes of old builds, and of panels, stop short of the ends or pass them.
    fitting = max(sum(0.7 < unit * share < 1.3 for share in shares) for unit in (1, 1000))
    return fitting >= 0.75 * max(len(shares), 1) and not _numbered_past(
        map(chromosome_key, ends), "26"
    )


def sex_chromosomes(
    names: Iterable[str], human: bool = False, stated: str | None = None
) -> dict[str, str]:
    """Map the names of sex chromosomes to "X", "Y", "Z" or "W", and Illumina's to "XY".

    ``stated`` is the option `Settings.sex_chromosomes`. 23, 24 and PLINK's 25 count only in
    ``human`` data. Among Roman numerals that go past V, as in yeast, X is number ten.
    """
    keys = {name: chromosome_key(name) for name in names}
    present = set(keys.values())
    meaning = {}
    if stated and "=" in stated:
        meaning = {chromosome_key(part[2:]): part[0] for part in stated.split(",")}
    elif stated in (None, "XY"):
        lettered = present - set(_roman_numerals(present))
        meaning = {key: key for key in lettered & {"X", "Y", "XY"}}
        if human and "23" in present and "X" not in present:
            meaning |= _HUMAN_NUMBERS | {"25": "XY"}
    if stated == "ZW" or (stated is None and not meaning):
        meaning = {"Z": "Z", "W": "W"}
    return {name: meaning[key] for name, key in keys.items() if key in meaning}


def matching_keys(names: Iterable[str], build: str | None = None) -> dict[str, str]:
    """Map the names of one genome to keys for joining tables, in which 23 may be another's X.

    It is so if ``build`` is human, or if the numbers stop at 23 or 24 and no X is named. That only
    matches rows; `sex_chromosomes` says how they are called.
    """
    keys = {name: chromosome_key(name) for name in names}
    present = set(keys.values())
    if build in HUMAN_BUILDS or (
        "23" in present and "X" not in present and not _numbered_past(present, "24")
    ):
        return {name: _HUMAN_NUMBERS.get(key, key) for name, key in keys.items()}
    return keys


def _numbered_past(keys: Iterable[str], last: str) -> bool:
    return any(key.isdecimal() and _rank(key) > _rank(last) for key in keys)


def _roman_numerals(keys: set[str]) -> dict[str, str]:
    """The keys that are Roman numerals, in digits. X after I to V is the worm's X, not ten."""
    numerals = {key: _ROMAN[key] for key in keys if key in _ROMAN}
    if not any(number > 5 for key, number in numerals.items() if key != "X"):
        numerals.pop("X", None)
    return {key: str(number) for key, number in numerals.items()}


@lru_cache(maxsize=4096)
def _rank(key: str) -> tuple[int, list[tuple[int, str]]]:
    if key in _AFTER_AUTOSOMES:
        return 1 + _AFTER_AUTOSOMES.index(key), []
    # Text and runs of digits alternate; the shorter of two runs of digits is the smaller number.
    parts = [(len(part) * (i % 2), part) for i, part in enumerate(re.split("([0-9]+)", key))]
    return (0 if _ARM.fullmatch(key) else 1 + len(_AFTER_AUTOSOMES)), parts
