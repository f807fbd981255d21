"""The usual column names, and which column of a table plays which role."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from rjacgh.errors import InputError, listed

#: The names for each role, best first, as `plain` gives them.
NAMES = {
    "sample": "sample sampleid samplename samples tumorsamplebarcode",
    "chrom": "chrom chr chromosome contig seqnames seqname seqid chromosomename chromname chrname "
    "chrid chromo chrs chromosomescaffoldname",
    "start": "start chromstart startpos startposition posstart locstart binstart chrstart bpstart "
    "rangestart txstart genestart begin from",
    "end": "end chromend endpos endposition posend locend binend chrend bpend stop stoppos "
    "rangeend rangestop txend geneend to",
    "pos": "pos chrposition chromposition chromosomeposition physicalposition position maploc "
    "mapinfo posbase bp basepair bpposition coordinate coord genomicposition midpoint mid "
    "medianbp location loc",
    "log2": "log2 log2ratio log2ratios logratio logratios logrratio logr lrr log2r log2rat l2r "
    "log2copyratio log2tnratiocorrected log2tnratio log2cr log2rr log2fc logfc log2value cnlr",
    "weight": "weight weights",
    "gc": "gc gccontent gcpercent percentgc gcfraction gcpct pctgc",
    "probe": "probe probeid probename probesetname probesetid snp snpname snpid rsid clone cloneid "
    "clonename marker markername feature idref reporter bin name id systematicname",
    "gene": "gene genes genename genesymbol symbol hugosymbol hgncsymbol",
}
_NAMES = {role: names.split() for role, names in NAMES.items()}
PLACE_ROLES = ("chrom", "pos", "start", "end")
LABEL_ROLES = ("sample", "chrom", "probe", "gene")
#: The names of the column that says whose each sample is.
PATIENT = ("patient", "patientid", "patientname")
UNITS = {"bp": 1, "kb": 1_000, "mb": 1_000_000}
_UNIT = re.compile(r"(?:(bp|kb|mb)(?=...))?(.*?)(?:(?:in)?(bp|kb|mb)p?)?")
#: A position's name with more words around it, as in ``Chromosomal.Position`` or ``start_hg19``.
_QUALIFIED = re.compile(
    r"(?:chr|chrom|chromosom(?:e|al)|genom(?:e|ic)|physical|nucleotide|probe|snp|marker|clone|window"
    r"|region|target|exon|interval)?(chr|chrom|chromosome|pos|position|coordinate|start|end|stop)"
    r"(?:(?:hg|grch|ncbi|build|b|mm)\d\d)?"
)
_LOG2 = r"log[ ._]?(?:2|r)?[ ._]?ratio|log2|logr|lrr"
#: One column for each sample, named like ``NA12878.Log R Ratio`` or ``Log2Ratio (NA12878)``.
_PER_SAMPLE = re.compile(rf"(.+?)[ ._:-](?:{_LOG2})|(?:{_LOG2})(?: ?\((.+)\)|[ ._:-](.+))", re.I)
#: Names for the only column of values that say neither whose they are nor that they are log2.
_VALUE = re.compile(
    r"values?|y|(log10|ln|copy|linear)?ratio(corrected)?|log10|copynumber|cn|(read)?counts?|reads"
    r"|depth|coverage"
)


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A column name in lower case, without spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.lower())


def unit_of(name: str) -> int | None:
    """The base pairs in one unit of a column like ``Position (kb)``, if its name says."""
    return UNITS.get(_split_unit(name)[1])


@lru_cache(maxsize=4096)
def _split_unit(name: str) -> tuple[str, str]:
    match = _UNIT.fullmatch(plain(name))
    if match and (unit := match[1] or match[3]):
        stem = match[2] or "pos"
        if any(stem in _NAMES[role] for role in ("pos", "start", "end")):
            return stem, unit
    return plain(name), ""


@lru_cache(maxsize=4096)
def _ranked_role(name: str) -> tuple[str, float] | None:
    """The role that a column name suggests, and its rank among the names for that role."""
    stem, unit = _split_unit(name)
    for role, names in _NAMES.items():
        if stem in names:
            return role, names.index(stem) - (100 + 1 / UNITS[unit] if unit else 0)
    found = _QUALIFIED.fullmatch(stem)
    return next(
        ((r, len(names)) for r, names in _NAMES.items() if found and found[1] in names), None
    )


def role(name: str) -> str:
    """The role that a column name suggests, or the empty string."""
    return (_ranked_role(name) or ("",))[0]


def find_roles(names: Iterable[str], given: Mapping[str, str] | None = None) -> dict[str, str]:
    """Map each role to its column: the one ``given``, or the one with the most usual name."""
    names = list(names)
    roles = {role: find_column(names, name) for role, name in (given or {}).items()}
    ranked = sorted(
        (found, i, name)
        for i, name in enumerate(names)
        if name not in roles.values() and (found := _ranked_role(name))
    )
    settled = set(roles) | ({"start", "end"} if "pos" in roles else set())
    for (role, _), _, name in ranked:
        if role not in settled:
            roles.setdefault(role, name)
    return roles


def has_places(roles: Mapping[str, str]) -> bool:
    """Whether there are columns for chromosomes and for positions."""
    return "chrom" in roles and ("pos" in roles or "start" in roles)


def find_column(names: list[str], wanted: str) -> str:
    """The column called ``wanted``, in any case, or an error that lists the columns."""
    matches = [wanted] if wanted in names else [n for n in names if plain(n) == plain(wanted)]
    if not matches:
        raise InputError(f"there is no column '{wanted}'. The columns are {listed(names)}.")
    return matches[0]


def is_value(name: str) -> bool:
    """Whether a column name means just "the values", and so is not the name of a sample."""
    return bool(_VALUE.fullmatch(plain(name)))


def says_log2(name: str) -> bool:
    """Whether a column name says that it holds log2 ratios."""
    return plain(name) in _NAMES["log2"] or bool(_PER_SAMPLE.fullmatch(name))


def sample_of(name: str) -> str | None:
    """The sample in a column name like ``NA12878.Log R Ratio``."""
    found = _PER_SAMPLE.fullmatch(name)
    return found[found.lastindex or 0] if found else None
