"""A fit in one row."""

from typing import Any

from rjacgh.posterior import NORMAL, Posterior
from rjacgh.posterior.calls import fraction_table
from rjacgh.posterior.diagnostics import convergence
from rjacgh.posterior.flags import as_cell, flags
from rjacgh.posterior.quality import quality
from rjacgh.posterior.scars import scar_columns
from rjacgh.prepare import sex
from rjacgh.prepare.alleles.selection import REASONS

#: From this share of probes, shifts that are too small to be called deserve a note.
_FAINT_SHARE = 0.05


def summary_row(fit: Posterior) -> dict[str, Any]:
    settings, meaning, found = fit.settings, fit.interpretation, fit.marginals
    faint = (abs(found.level - meaning.baseline) > meaning.min_shift / 2) & (found.call == NORMAL)
    altered = fraction_table(fit, 0.95).row(0, named=True)
    notes = {"sex": settings.sex, "reference_sex": settings.reference_sex} | fit.notes
    set_aside, measured = fit.signal.set_aside, quality(fit)
    return {
        "sample": fit.sample,
        "model": settings.model,
        "seed": settings.seed,
        "n_probes": fit.table.height,
        "fraction_altered": altered["fraction"],
        "fraction_altered_low": altered["low"],
        "fraction_altered_high": altered["high"],
        "k": float(fit.draws.k.mean()),
        "baseline": meaning.baseline,
        "baseline_ambiguous": meaning.ambiguous,
        "min_shift": meaning.min_shift,
        "levels_under_threshold": bool(faint.mean() >= _FAINT_SHARE),
        **convergence(fit),
        **measured,
        "flags": as_cell(flags(fit, measured)),
        **{key: notes.get(key) for key in (*sex.NOTES, "reference", "covariates", "covariate_sd")},
        **_tumour(fit),
        "normal_ploidy": settings.normal_ploidy,
        "n_set_aside": sum(set_aside.values()),
        **{f"n_{reason}": count for reason, count in set_aside.items()},
        **_alleles(fit),
    }


def _tumour(fit: Posterior) -> dict[str, Any]:
    """Without fitted alleles, purity and ploidy are those that were stated."""
    settings = fit.settings
    names = ("purity", "purity_low", "purity_high", "ploidy", "p_solution", "p_doubled", "p_tumour")
    row = dict.fromkeys(names) | {"purity": fit.interpretation.purity, "ploidy": settings.ploidy}
    if (found := fit.interpretation.solutions) is None:
        return row
    chosen = {name: float(means[settings.solution or 0]) for name, means in found.means.items()}
    row["ploidy"], row["p_solution"] = chosen["ploidy"], min(chosen["probability"], 1.0)
    row["p_doubled"] = min(float(found.weights(settings.solution) @ found.doubled), 1.0)
    if settings.purity:
        row["purity_low"] = row["purity_high"] = settings.purity
    else:
        row["purity"] = chosen["purity"]
        row["purity_low"], row["purity_high"] = found.interval(settings.solution)
        row["p_tumour"] = min(float(found.weight @ (found.purity > 0)), 1.0)
    return row


def _alleles(fit: Posterior) -> dict[str, Any]:
    """Without alleles, the summary has none of these."""
    if (counts := fit.notes.get("sites_set_aside")) is None:
        return {}
    found = fit.signal.alleles
    return {
        "n_sites": len(found.pos) if found else 0,
        "genotyped": found and found.genotyped,
        "folded": found and found.folded,
        "allele_bias": found and found.bias,
        "contamination": found and found.contamination,
        "contaminated": found and found.contaminated,
        "contamination_evidence": found and found.contamination_evidence,
        "n_sites_set_aside": sum(counts.values()),
        **{f"n_sites_{reason}": counts.get(reason, 0) for reason in REASONS},
        **scar_columns(fit),
    }
