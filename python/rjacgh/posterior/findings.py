"""A fit or a cohort in plain words, for terminals, notebooks and the report."""

from collections.abc import Iterator, Mapping
from html import escape
from typing import Any, NamedTuple

import polars as pl

from rjacgh.errors import counted
from rjacgh.posterior.member import is_unrelated
from rjacgh.settings import OPTIONS

_LISTED = 10
#: Past these usual limits, chains have not mixed, whether or not their calls agree.
_MAX_RHAT, _MIN_ESS = 1.1, 40
_SEX_STATUS = {
    "as_given": "is called as it was measured",
    "adjusted": "is corrected for the difference in sex",
    "undetermined": "has no call where its normal level is in doubt",
    "absent": "is absent from the sample or the reference, and has no call",
}


class Finding(NamedTuple):
    """One statement about a fit."""

    topic: str
    text: str
    #: Whether it is a reason to doubt the calls: one of the fit's flags.
    caution: bool = False


def findings(summary: Mapping[str, Any], segments: pl.DataFrame) -> list[Finding]:
    """What was found and whether to trust it, from a fit's summary and segments."""
    return [
        _found(summary, segments),
        *(_calling if summary["p_solution"] is None else _tumour)(summary, segments),
        *kinship(summary),
        _sex(summary),
        *_alleles(summary),
        _noise(summary),
        _convergence(summary),
    ]


def _found(summary: Mapping[str, Any], segments: pl.DataFrame) -> Finding:
    gains, losses = (int((segments["call"] == call).sum()) for call in ("gain", "loss"))
    if not gains + losses:
        text = f"No gain or loss in {counted(summary['n_probes'], 'probe')}."
        return Finding(
            "Found", text if summary["p_tumour"] is None else f"{text} {fraction(summary)}"
        )
    text = f"{counted(gains, 'gained segment')} and {counted(losses, 'lost segment')} in "
    text += f"{counted(summary['n_probes'], 'probe')}."
    if summary["fraction_altered"] is not None:
        text += f" {summary['fraction_altered']:.1%} of the autosomal genome is altered."
    return Finding("Found", text)


def fraction(summary: Mapping[str, Any]) -> str:
    """The tumour fraction, or how large a one might have gone unseen."""
    purity, low, high, p = (summary[n] for n in ("purity", "purity_low", "purity_high", "p_tumour"))
    if p is None:
        return f"The tumour fraction is {f'given as {purity:.1%}' if purity else 'not known'}."
    text = f"A tumour fraction of up to {high:.1%} might have gone unseen"
    if purity:
        text = f"The tumour fraction is {purity:.1%} ({low:.1%} to {high:.1%})"
    return f"{text}; the probability of a tumour is {p:.2f}."


def kinship(summary: Mapping[str, Any]) -> Iterator[Finding]:
    """How a sample stands to the others of its patient."""
    patient, lead, related = (summary.get(name) for name in ("patient", "lead", "p_related"))
    if "other_person" in (summary["flags"] or ""):
        text = f"Its genotypes are not those of {patient!r}, so it was fitted without them."
        yield Finding("Other person", text, True)
    elif related is not None and is_unrelated(
        related, summary["p_tumour"] or summary["purity"] > 0
    ):
        text = f"Its tumour is related to that of {lead!r} with probability {related:.2f}"
        yield Finding("Unrelated", f"{text}, so its calls are its own.")
    elif lead:
        yield Finding("Patient", f"Of {patient!r}. Where its data say little, it follows {lead!r}.")


def _calling(summary: Mapping[str, Any], segments: pl.DataFrame) -> Iterator[Finding]:
    if summary["p_tumour"] is not None and segments["call"].is_in(["gain", "loss"]).any():
        yield Finding("Tumour", f"{fraction(summary)} That is from the ratios alone.")
    text = f"A log2 ratio of {summary['baseline']:z.2f} counts as normal"
    if summary["model"] in OPTIONS["min_shift"].models:
        text += f", and a level more than {summary['min_shift']:.2g} from it as a gain or loss"
    if summary["baseline_ambiguous"]:
        text += ". Another level could as well be the normal one: set baseline or ploidy if known"
    yield Finding("Baseline", text + ".", summary["baseline_ambiguous"])
    if summary["levels_under_threshold"]:
        yield Finding(
            "Faint changes",
            "Part of the genome is shifted by too little to be called. If the tumour content is "
            "low, try a smaller min_shift.",
        )


def _tumour(summary: Mapping[str, Any], segments: pl.DataFrame) -> Iterator[Finding]:
    """What the alleles say, on which the calls then rest."""
    text = f"None, with probability {summary['p_solution']:.2f}. One with a purity under "
    text += f"{_share(summary['purity_high'])} might have gone unseen."
    if summary["purity"]:
        text = f"Purity {_share(summary['purity'])}"
        if summary["p_tumour"] is not None:
            text += f" ({_share(summary['purity_low'])} to {_share(summary['purity_high'])})"
        text += (
            f" and ploidy {summary['ploidy']:.2f}, with probability {summary['p_solution']:.2f}. "
        )
        doubled = summary["p_doubled"]
        text += f"The genome is {'not ' * (doubled <= 0.5)}doubled, "
        text += f"with probability {max(doubled, 1 - doubled):.2f}."
    if summary["baseline_ambiguous"]:
        text += " Other solutions give other calls: look at them, and choose one or give ploidy."
    yield Finding("Tumour", text, summary["baseline_ambiguous"])
    mixed = counted(int((segments["p_subclonal"] > 0.5).sum()), "segment")
    text = f"{summary['fraction_loh']:.1%} of the autosomal genome has one allele alone. "
    text += f"{'Subclonal' if summary['purity'] else 'Mosaic'}: {mixed}."
    if summary["purity"] and summary["hrd_sum"] is not None:
        text += f" The HRD scars add up to {summary['hrd_sum']} "
        text += f"({summary['hrd_sum_low']} to {summary['hrd_sum_high']})."
    yield Finding("LOH", text)


def _share(purity: float) -> str:
    return f"{purity:.3f}" if 0 < purity < 0.1 else f"{purity:.2f}"


def _sex(summary: Mapping[str, Any]) -> Finding:
    if summary["x_status"] is None and summary["y_status"] is None:
        return Finding("Sex", "The data have no sex chromosome.")
    reference = f", against a {summary['reference_sex']} reference" * bool(summary["reference_sex"])
    evidence = summary["sex_evidence"].removeprefix("undecided: ")
    unknown = [name for name in ("sex", "reference_sex") if summary[name] is None]
    parts = [f"{(summary['sex'] or 'not known').capitalize()}{reference}: {evidence}."]
    for role, name in zip("xy", summary["sex_chromosomes"] or "XY", strict=True):
        if status := _SEX_STATUS.get(summary[f"{role}_status"]):
            parts.append(f"{name} {status}.")
    if "undetermined" in (summary["x_status"], summary["y_status"]):
        parts += [f"Give {' and '.join(unknown)}, if known."] * bool(unknown)
    return Finding("Sex", " ".join(parts))


def _alleles(summary: Mapping[str, Any]) -> Iterator[Finding]:
    if "n_sites" not in summary:
        return
    kind = "heterozygous site" if summary["genotyped"] else "site"
    text = f"{counted(summary['n_sites'], kind)}; {summary['n_sites_set_aside']:,} set aside."
    yield Finding("Alleles", text)
    if summary["contaminated"]:
        text = f"About {summary['contamination']:.0%} of the DNA is another person's: "
        yield Finding("Contamination", f"{text}{summary['contamination_evidence']}.", True)


def _noise(summary: Mapping[str, Any]) -> Finding:
    waves = "" if summary["waviness"] is None else f", with waves of {summary['waviness']:.2f}"
    text = f"Probes scatter by {summary['noise']:.2f} (sd){waves}; "
    text += f"{summary['outlier_share']:.1%} are outliers."
    if poor := summary["quality"] == "poor":
        text += f" The sample is too poor to trust: {summary['quality_reason']}."
    return Finding("Noise", text, poor)


def _convergence(summary: Mapping[str, Any]) -> Finding:
    if summary["converged"]:
        text = f"The chains agree on {1 - summary['chain_disagreement']:.1%} of calls"
    else:
        text = "The chains did not converge, so another seed may give other calls; ask for more "
        text += f"draws. They differ on {summary['chain_disagreement']:.1%} of calls"
    figures = f"R-hat {summary['rhat']:.2f}, {summary['ess']:,.0f} effective draws"
    text += f" ({figures})."
    if summary["converged"] and (summary["rhat"] >= _MAX_RHAT or summary["ess"] < _MIN_ESS):
        text += (
            " They have not mixed in the model's parameters, so levels and probabilities are less "
            "exact than they look; more draws would help."
        )
    return Finding("Convergence", text, not summary["converged"])


def failures(failed: Mapping[str, str]) -> list[Finding]:
    """The first few samples that could not be fitted, each with its reason."""
    lines = [
        Finding("Failed", f"{name!r}: {failed[name]}", True) for name in list(failed)[:_LISTED]
    ]
    if len(failed) > _LISTED:
        lines.append(Finding("Failed", f"{len(failed) - _LISTED:,} more.", True))
    return lines


class Described:
    """Shows its findings in a terminal, and in Jupyter."""

    def _findings(self) -> tuple[str, list[Finding]]:
        """A title, and the lines under it."""
        raise NotImplementedError

    def __repr__(self) -> str:
        title, lines = self._findings()
        width = max((len(line.topic) for line in lines), default=0)
        rows = (f"{'!' if doubt else ' '} {topic:{width}}  {text}" for topic, text, doubt in lines)
        return "\n".join([title, *rows])

    def _repr_html_(self) -> str:
        (title, lines), left = self._findings(), 'style="text-align: left"'
        rows = "".join(
            f"<tr><th {left}>{'⚠ ' * caution}{topic}</th><td {left}>{escape(text)}</td></tr>"
            for topic, text, caution in lines
        )
        # The classes keep Jupyter from typesetting a name with dollar signs as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><strong>{escape(title)}</strong>'
            f"<table>{rows}</table></div>"
        )
