"""A fit in one row."""

from typing import Any

from rjacgh.posterior import NORMAL, Posterior
from rjacgh.posterior.calls import fraction_table
from rjacgh.posterior.diagnostics import convergence
from rjacgh.posterior.flags import as_cell, flags
from rjacgh.posterior.member import Member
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
        **_patient(fit),
        "normal_ploidy": settings.normal_ploidy,
        "n_set_aside": sum(set_aside.values()),
        **{f"n_{reason}": count for reason, count in set_aside.items()},
        **_alleles(fit),
    }


def _tumour(fit: Posterior) -> dict[str, Any]:
    """From ratios alone, ploidy is the stated one, and purity is estimated unless it was stated."""
    settings = fit.settings
    names = ("purity", "purity_low", "purity_high", "ploidy", "p_solution", "p_doubled", "p_tumour")
    row = dict.fromkeys(names) | {"purity": fit.interpretation.purity, "ploidy": settings.ploidy}
    if solved := fit.interpretation.solutions:
        chosen = solved.chosen(settings.solution)
        row["ploidy"], row["p_solution"] = chosen["ploidy"], min(chosen["probability"], 1.0)
        given = (
            max(solved.p_tumour, 1e-300)
            if fit.member and fit.member.lead and not settings.solution
            else 1
        )
        row["p_doubled"] = min(
            float(solved.weights(settings.solution) @ solved.doubled) / given, 1.0
        )
        if settings.purity:
            row["purity_low"] = row["purity_high"] = settings.purity
    if not settings.purity and (found := fit.lattice):
        row["purity"], row["p_tumour"] = found.chosen(settings.solution)["purity"], found.p_tumour
        row["purity_low"], row["purity_high"] = found.interval(settings.solution)
    return row


def _patient(fit: Posterior) -> dict[str, Any]:
    """Without a patient, the summary has none of these."""
    if fit.patient is None:
        return {}
    member = fit.member or Member(samples=[fit.sample])
    return {"patient": fit.patient, "lead": member.lead, "p_related": member.p_related}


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
