"""The lines that open a sample's report: its altered genes and arms."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from rjacgh.errors import counted
from rjacgh.fitting.result import Fit
from rjacgh.posterior.findings import Finding
from rjacgh.report.annotation import Annotation
from rjacgh.report.arms import judged_arms
from rjacgh.report.cancer_genes import is_target
from rjacgh.report.genes import EVENTS, usual_copies

#: Besides the known genes, of which it leaves out none, a line names up to this many.
_MOST_ITEMS = 6
_MOST_RIVALS = 3
_MOST_BRIEF = 4
#: With fewer of the arms judged than this, their lines say so. The acrocentric ones never are.
_MOST_ARMS = 0.75
#: Draws never show certainty, so a probability is given only as over this.
_SURE = 0.99
#: An event of no more probes than this may be a common variant or an artefact, so it says how many.
_FEW_PROBES = 5
#: An event without a known gene goes by this many of its genes.
_GENES_OF_LOCUS = 3


class Item(NamedTuple):
    """A gene or place, to which a click leads."""

    label: str
    note: str
    chrom: str
    start: int
    end: int
    #: Whether it is a gene whose finding comes from the probes beside it.
    unprobed: bool = False


class Line(NamedTuple):
    topic: str
    change: str
    items: list[Item]
    #: What follows the items, or stands in their place.
    rest: str = ""
    #: A few genes and places, for a cohort's table.
    brief: str = ""


def opening(
    fit: Fit, loci: pl.DataFrame, genes: pl.DataFrame | None, annotation: Annotation
) -> list[Line]:
    """From the sample's `event_loci` and `gene_findings`."""
    usual = usual_copies(fit)
    if loci.height:
        loci = loci.with_columns(annotation.places(loci))
    lines = [
        _events("Amplified", "gain", "amplification", loci, genes),
        _events("Deep deletion", "loss", "deep_deletion", loci, genes),
    ]
    if genes is not None:
        finding = pl.col("finding")
        lost = genes.filter(finding.is_in(["loss", "partly lost"]), ~(pl.col("p_loh") > 0.5))
        gained = genes.filter(finding.is_in(["gain", "partly gained"]))
        if usual:
            # Nearly all is gained for certain, so the probability is that of the state, if any.
            chance = pl.when(pl.col("p_state") > 0.5).then("p_state").otherwise("probability")
            gained = gained.filter(pl.col("copies") > usual).with_columns(probability=chance)
        if fit.interpretation.karyotypes:
            lines += [_loh(genes), _genes("Other genes lost", "loss", lost)]
        else:
            lines += [_genes("Genes lost", "loss", lost)]
        lines += [
            _genes(_changed("Genes", "gain", usual), "gain", gained),
            _outliers(genes.filter("target", finding.is_in(["high outlier", "low outlier"]))),
        ]
    return [line for line in (*lines, *_arms(fit, annotation, usual)) if line.items or line.rest]


def rivals(fit: Fit) -> list[Finding]:
    """The solutions of purity and ploidy that the findings leave out: at least the next one."""
    if found := fit.interpretation.solutions:
        others = pl.col("solution") != found.number(fit.settings.solution)
        texts = _solutions(fit.solutions().filter(others))
        return [Finding("Rivals", f"Or {texts}." if texts else "No other purity fits.")]
    if fit.settings.purity:
        return [Finding("Tumour", f"Purity {fit.settings.purity:.2f}, as given.")]
    if fit.lattice is None or fit.lattice.p_tumour < 0.5:
        return []
    return [
        Finding("Ploidy", f"The ratios allow {_solutions(fit.solutions())}. No call rests on it.")
    ]


def _solutions(table: pl.DataFrame) -> str:
    count = min(max(int((table["probability"] >= 1 - _SURE).sum()), 1), _MOST_RIVALS)
    texts = []
    for row in table.head(count).iter_rows(named=True):
        text = f"purity {row['purity']:.2f} and ploidy {row['ploidy']:.2f}, "
        text = f"{text}{'not ' * (not row['doubled'])}doubled" if row["purity"] else "no tumour"
        texts.append(f"{text} (solution {row['solution']}, {_chance(row['probability'])})")
    return "; or ".join(texts)


def _events(
    topic: str, change: str, event: str, loci: pl.DataFrame, genes: pl.DataFrame | None
) -> Line:
    """The known genes that have the event, and then the loci that have no known gene."""
    loci = loci.filter(event=event).sort("mean", descending=change == "gain")
    items, named, n_genes = [], set(), 0
    if genes is not None:
        genes = genes.filter(pl.col("finding").is_in(EVENTS[event]))
        # A gene between probes may have the event outside any segment that has.
        shown = genes.filter("target") if loci.height else genes.head(_MOST_ITEMS)
        rows = shown.iter_rows(named=True)
        items = [_gene(row, _size(row), _chance(row["probability"])) for row in rows]
        named, n_genes = set(shown["locus"]), genes.height - len(items)
    others = [row for row in loci.iter_rows(named=True) if row["locus"] not in named]
    brief = list(
        dict.fromkeys([*(item.label for item in items), *(row["place"] for row in others)])
    )
    for row in others[:_MOST_ITEMS]:
        names = []
        if genes is not None:
            inside = genes.filter(locus=row["locus"]).sort(-pl.col("n_probes"), "row")
            names = inside["name"].head(_GENES_OF_LOCUS).to_list()
        n_genes -= len(names)
        few = counted(row["n_probes"], "probe") * (row["n_probes"] <= _FEW_PROBES)
        figures = (row["place"] * bool(names), _size(row), few, _chance(row["probability"]))
        items.append(_item(", ".join(names) or row["place"], row, *figures))
    counts = {"other gene": n_genes, "other place": len(others[_MOST_ITEMS:])}
    rest = " and ".join(counted(count, what) for what, count in counts.items() if count)
    rest = f"and {rest}" if rest else "" if items else "None found"
    brief[_MOST_BRIEF:] = ["…"] * (len(brief) > _MOST_BRIEF)
    return Line(topic, change, items, rest, ", ".join(brief))


def _genes(topic: str, change: str, genes: pl.DataFrame) -> Line:
    """The known genes among these, or all if they are few."""
    shown = genes if genes.height <= _MOST_ITEMS else genes.filter("target")
    items = [
        _gene(row, _state(row), _doubt(row["probability"])) for row in shown.iter_rows(named=True)
    ]
    count = genes.height - shown.height
    rest = f"and {counted(count, 'other')}" if items else f"{counted(count, 'gene')}; see the table"
    return Line(topic, change, items, rest if count else "")


def _outliers(genes: pl.DataFrame) -> Line:
    items = [
        _item(row["name"], row, f"log2 {row['observed']:+.1f}")
        for row in genes.head(_MOST_ITEMS).iter_rows(named=True)
    ]
    rest = "Lone probes: a tiny event, or an artefact" if items else ""
    return Line("To confirm", "normal", items, rest)


def _loh(genes: pl.DataFrame) -> Line:
    """Those that have lost every copy are named as deleted."""
    genes = genes.filter(pl.col("p_loh") > 0.5, pl.col("finding") != "deep deletion").sort("name")
    is_known = is_target(pl.col("name"), "loss")
    genes = genes.with_columns(target=is_known, probability="p_loh", finding=pl.lit("LOH"))
    line = _genes("Genes with LOH", "loss", genes)
    return line._replace(rest=line.rest or "None found" * (not line.items))


def _arms(fit: Fit, annotation: Annotation, usual: int | None) -> Iterator[Line]:
    arms = judged_arms(fit, annotation.arms, usual)
    what, count = "Chromosomes" if arms.are_whole else "Arms", arms.table.height
    few = f"; only {count} can be judged" * (count < _MOST_ARMS * arms.total)
    # A whole chromosome is taken to end at its last probe, which is far from true of a small panel.
    if not count or (few and arms.are_whole):
        yield Line(what, "normal", [], "The probes cover too little of them to judge them whole.")
        return
    kinds = [("p_gain", _changed(what, "gain", usual)), ("p_loss", _changed(what, "loss", usual))]
    kinds += [("p_loh", f"{what} with LOH")] * bool(fit.interpretation.karyotypes)
    for chance, topic in kinds:
        rows = arms.table.filter(pl.col(chance) > 0.5).iter_rows(named=True)
        items = [_item(row["arm"], row, _doubt(row[chance])) for row in rows]
        rest = few.removeprefix("; ") if items else f"None found{few}"
        yield Line(topic, "gain" if chance == "p_gain" else "loss", items, rest)


def _changed(what: str, change: str, usual: int | None) -> str:
    if usual:
        return f"{what} {'over' if change == 'gain' else 'under'} {usual} copies"
    return f"{what} {'gained' if change == 'gain' else 'lost'}"


def _gene(row: dict[str, Any], size: str, chance: str) -> Item:
    size = "in part" if row["finding"].startswith("partly") else size
    return _item(row["name"], row, size, chance)._replace(unprobed=row["n_probes"] == 0)


def _item(label: str, row: dict[str, Any], *figures: str) -> Item:
    return Item(label, ", ".join(filter(None, figures)), row["chrom"], row["start"], row["end"])


def _state(row: dict[str, Any]) -> str:
    if (minor := row["minor"]) is None:
        return _size(row)
    return f"{row['copies'] - minor}+{minor}" if row["p_state"] > 0.5 else "copies unsure"


def _size(row: dict[str, Any]) -> str:
    if row["copies"] is None:
        return f"log2 {row['mean']:+.1f}"
    return f"{row['copies']} {'copy' if row['copies'] == 1 else 'copies'}"


def _chance(probability: float) -> str:
    return _doubt(probability) or f"P > {_SURE}"


def _doubt(probability: float) -> str:
    if probability < 1 - _SURE:
        return f"P < {1 - _SURE:.2f}"
    return f"P = {probability:.2f}" * (probability <= _SURE)
