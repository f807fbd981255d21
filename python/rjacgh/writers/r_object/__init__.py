"""Fits as an object of R's class ``RJaCGH``, written without R."""

import gzip
import logging
import os
import re
import secrets
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rjacgh._util.arrays import Floats, Mask
from rjacgh._util.atomic import refuse_folder
from rjacgh._util.fork import require_threads
from rjacgh.errors import InputError
from rjacgh.models.distances import scaled_gaps
from rjacgh.posterior import Posterior, likeliest
from rjacgh.writers.r_object.paths import occupancy, path_lines, runs_of
from rjacgh.writers.r_object.slots import Slots, regroup
from rjacgh.writers.r_object.states import by_states
from rjacgh.writers.rds import Attributed, write_rds

log = logging.getLogger(__name__)

_LABELS = ["Loss", "Normal", "Gain"]
#: R looks these up among the arrays' names.
_FIELDS = (
    "array.names", "Pos", "Pos.rel", "Chrom", "Start", "End", "Dist", "Dist.for.model", "temp.dir",
    "probe.names", "call", "model",
)  # fmt: skip
_OUR_FILE = re.compile(r"rjacgh_(seq|part)_[0-9a-f]{8}_\d+\.(gz|rds)")


class _Folder:
    """The files to which the object refers. Those of each write have names of their own."""

    def __init__(self, path: Path, stored: str) -> None:
        self.path, self.stored = path, stored
        self._token = secrets.token_hex(4)
        self.written: set[Path] = set()

    def handle(self, value: Any) -> dict[str, str]:
        file = self._new("part", "rds")
        write_rds(value, file)
        return {"tmpdir": self.stored, "fname": file.name}

    def paths(self, lines: list[str], n_draws: int) -> dict[str, Any]:
        file = self._new("seq", "gz")
        file.write_bytes(gzip.compress("".join(lines).encode(), 1))
        return {
            "num_sequences": len(lines),
            "sum_mcmc_iter": n_draws,
            "gzipped_filename": file.name,
        }

    def _new(self, kind: str, suffix: str) -> Path:
        file = self.path / f"rjacgh_{kind}_{self._token}_{len(self.written)}.{suffix}"
        self.written.add(file)
        return file


def write_r_object(
    fits: Posterior | Iterable[Posterior] | Mapping[str, Posterior],
    path: str | os.PathLike[str],
    *,
    portable: bool = False,
    force: bool = False,
) -> list[Path]:
    """Write fits for the R package: ``readRDS(path)`` gives an object of class ``RJaCGH``.

    Parameters
    ----------
    fits
        A fit, or several on the same probes, such as a cohort. Any model will do.
    path
        ``NAME.rds``. The draws go to a folder ``NAME_files`` beside it.
    portable
        Store the folder's name in place of its absolute path. The two can then be moved, but
        R's working directory must be the one that holds them.
    force
        Replace a file that rjacgh did not write.

    Returns
    -------
    list of pathlib.Path
        The file and the folder.
    """
    require_threads()
    given = [fits] if isinstance(fits, Posterior) else fits
    arrays = list(given.values() if isinstance(given, Mapping) else given)
    path = Path(path).expanduser().absolute()
    refuse_folder(path)
    rows = _common_rows(arrays)
    home = path.with_name(f"{path.stem}_files")
    home.mkdir(parents=True, exist_ok=True)
    folder = _Folder(home, home.name if portable else home.as_posix())
    try:
        write_rds(_object(arrays, rows, folder), path, force)
    except BaseException:
        for file in folder.written:
            file.unlink(missing_ok=True)
        raise
    for file in set(home.iterdir()) - folder.written:
        if _OUR_FILE.fullmatch(file.name):
            file.unlink()
    return [path, home]


def _common_rows(fits: list[Posterior]) -> Mask:
    """The rows of the table that have a value in some fit and results in all, if the fits match."""
    if not fits:
        raise InputError("There are no fits to write.")
    first, place = fits[0], ["chrom", "start", "end"]
    counts = Counter(fit.sample for fit in fits)
    for fit in fits:
        if fit.sample in _FIELDS or counts[fit.sample] > 1:
            why = "a field of R's object" if fit.sample in _FIELDS else "another sample"
            raise InputError(f"Sample {fit.sample!r} has the name of {why}. Rename it.")
        if fit.settings.scope != first.settings.scope or not fit.table[place].equals(
            first.table[place]
        ):
            raise InputError(
                f"Samples {first.sample!r} and {fit.sample!r} differ in their probes or scope, "
                "which all arrays of an RJaCGH object share. Write each to a file of its own."
            )
    rows: Mask = np.logical_and.reduce([_called(fit) for fit in fits])
    measured = np.logical_or.reduce([fit.table["log2"].is_not_null().to_numpy() for fit in fits])
    rows &= measured
    if not rows.any():
        raise InputError("No probe has results in every sample. Write each to a file of its own.")
    if partial := int(measured.sum() - rows.sum()):
        log.warning("%d probes are left out, since a sample has no call there", partial)
    return rows


def _called(fit: Posterior) -> Mask:
    """The rows that have a call. R has no way to mark the others.

    The model ``cran`` stands in for R's own fit, which has all chromosomes whatever the sex.
    """
    rows = fit.signal.rows.copy()
    if fit.undetermined is not None and fit.settings.model != "cran":
        rows[fit.signal.rows] = ~fit.undetermined
    return rows


def _object(fits: list[Posterior], rows: Mask, folder: _Folder) -> Attributed:
    probes = fits[0].table.filter(pl.Series(rows))
    start, end = probes["start"].to_numpy(), probes["end"].to_numpy()
    position = (start + end) // 2
    is_last = np.append((probes["chrom"][1:] != probes["chrom"][:-1]).to_numpy(), True)
    distances = scaled_gaps(fits[0].model)[rows[fits[0].signal.rows]]
    fields = {
        "array.names": pl.Series([fit.sample for fit in fits]),
        "Pos": (position + np.roll(position * is_last, 1).cumsum() - position[-1]).astype(float),
        "Pos.rel": position,
        "Start": start,
        "End": end,
        "Chrom": probes["chrom"].cast(pl.String),
        "Dist.for.model": np.where(is_last, -1, np.roll(distances, -1)),
        "temp.dir": folder.stored,
    }
    arrays = {fit.sample: _array(fit, rows[fit.signal.rows], folder) for fit in fits}
    return Attributed(arrays | fields, {"class": "RJaCGH"})


def _array(fit: Posterior, kept: Mask, folder: _Folder) -> Attributed:
    fit = by_states(fit)
    draws, signal = fit.draws, fit.signal
    held = draws.occupancy(signal.offsets)
    parts = [regroup(fit, part, held) for part in range(draws.n_parts)]
    runs = runs_of(fit, parts, kept)
    # R's plots fail on NA.
    values = np.where(np.isnan(signal.values), fit.marginals.level, signal.values)[kept]
    paths = [folder.paths(lines, draws.n_draws) for lines in path_lines(runs, draws.n_draws)]
    k_max = max(max(part) for part in parts)
    if fit.model.part_names is None:
        whole = _part(fit, 0, parts[0], k_max, runs, values, folder) | {"viterbi": paths}
        return Attributed(whole, {"class": pl.Series(["RJaCGH.Genome", "iRJaCGH"])})
    chromosomes: dict[str, Any] = {}
    for (part,), own in runs.group_by("chrom", maintain_order=True):
        fields = _part(
            fit, part, parts[part], k_max, own, values[own["first"][0] : own["last"][-1]], folder
        )
        chromosomes[signal.chroms[part]] = Attributed(fields, {"class": "iRJaCGH"})
    viterbi = dict(zip(chromosomes, paths, strict=True))
    return Attributed(chromosomes | {"viterbi": viterbi}, {"class": "RJaCGH.Chrom"})


def _part(
    fit: Posterior,
    part: int,
    groups: dict[int, Slots],
    k_max: int,
    runs: pl.DataFrame,
    values: Floats,
    folder: _Folder,
) -> dict[str, Any]:
    """The fields of class ``iRJaCGH``: one parameter set."""
    draws = fit.draws
    trace, models = np.zeros(draws.n_draws, np.int32), list[dict[str, Any]]()
    for k in range(1, k_max + 1):
        if k not in groups:
            models.append({"state.labels": _labels(np.full((k, 3), -9.0), None)})
            continue
        slots = groups[k]
        trace[slots.draws] = k
        arrays = {
            "mu": slots.levels,
            "sigma.2": draws.sds[np.take_along_axis(slots.rows, slots.nearest, axis=1)] ** 2,
            "beta": fit.model.beta(draws, part, slots.draws, slots.nearest).transpose(1, 2, 0),
            "loglik": draws.trace("log_likelihood")[slots.draws, part],
            "prob.states": occupancy(runs, k),
        }
        models.append(
            {name: folder.handle(array) for name, array in arrays.items()}
            | {"stat": np.full(k, 1 / k), "state.labels": _labels(slots.labels, _names(slots))}
        )
    levels = pl.Series(range(1, k_max + 1)).cast(pl.String)
    y = pl.Series(values)
    return {
        "k": Attributed(trace, {"levels": levels, "class": "factor"}),
        "y": folder.handle(y),
        "sdY": y.std() or 0.0,
        "lengthY": len(y),
        "fit.k": models,
    }


def _names(slots: Slots) -> pl.Series:
    """Each slot is named after its label, and namesakes are numbered from the lowest up."""
    names = [_LABELS[call] for call in likeliest(*slots.labels.T[::2])]
    return pl.Series(
        f"{name}-{names[: i + 1].count(name)}" if names.count(name) > 1 else name
        for i, name in enumerate(names)
    )


def _labels(weights: Floats, names: pl.Series | None) -> Attributed:
    return Attributed(weights, {"dimnames": [names, pl.Series(_LABELS)]})
