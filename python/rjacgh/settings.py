"""The options of a fit: frozen, checked, and saved with it."""

import dataclasses
import difflib
import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rjacgh.errors import InputError

MAX_STATES = 32
MAX_CHAINS = 1024
MAX_SWEEPS = 10_000_000
#: The options that `Fit.relabel` may change, since they play no part in the posterior.
LABEL_OPTIONS = (
    "min_shift", "baseline", "ploidy", "purity", "relative",
    "window", "normal_reference", "single_state",
)  # fmt: skip
CHOICES = {
    "model": ("robust", "paper", "cran"),
    "scope": ("genome", "chromosome"),
    "distance": ("midpoints", "end_to_start"),
    "sex": ("female", "male"),
    "reference_sex": ("female", "male"),
    "build": ("hg19", "hg38"),
}
_WHOLE = {
    "seed": (0, 2**64 - 1),
    "chains": (1, MAX_CHAINS),
    "burn_in": (0, MAX_SWEEPS),
    "draws": (4, MAX_SWEEPS),
    "k_max": (1, MAX_STATES),
}
_POSITIVE = (1e-12, 1e12)
_REAL = {
    "min_shift": (0, 10),
    "baseline": (-100, 100),
    "ploidy": (0.5, 12),
    "purity": (0.01, 1),
    "max_distance": _POSITIVE,
    "window": (0, 1e6),
    "normal_reference": (-100, 100),
    "level_mean": (-100, 100),
    "level_sd": (1e-3, 1e3),
    "level_gap": (0, 1),
    "noise_sd": (1e-4, 100),
    "outlier_odds": (1, 1e9),
    "max_correlation": (0, 0.99),
    "redraws": (1e-3, 1e9),
    "max_variance": _POSITIVE,
}


@dataclass(frozen=True, kw_only=True)
class Priors:
    """Priors; those left as None come from the data or the model.

    Attributes
    ----------
    k
        Relative prior probabilities of 1, 2, … states.
    level_mean, level_sd
        The normal prior of each state's level.
    level_gap
        The least distance between two levels (``"robust"``).
    noise_sd
        s in σ² ~ InvGamma(2, s²) (``"robust"``).
    outlier_odds
        b in ε ~ Beta(1, b) (``"robust"``).
    max_correlation
        The upper limit of the noise's correlation φ (``"robust"``).
    redraws
        The prior mean number of redraws along the genome (``"robust"``).
    max_variance
        The cap on variances (``"paper"`` and ``"cran"``).
    """

    k: tuple[float, ...] | None = None
    level_mean: float | None = None
    level_sd: float | None = None
    level_gap: float | None = None
    noise_sd: float | None = None
    outlier_odds: float | None = None
    max_correlation: float | None = None
    redraws: float | None = None
    max_variance: float | None = None

    def __post_init__(self) -> None:
        _check_fields(self)
        if self.k is not None:
            weights = tuple(
                checked_number("priors.k", weight, 0, 1e300, float) for weight in self.k
            )
            support = [i for i, weight in enumerate(weights) if weight > 0]
            if not support or support[-1] - support[0] >= len(support) or len(weights) > MAX_STATES:
                raise InputError(
                    f"priors.k is {self.k!r}. It needs at most {MAX_STATES} weights, whose "
                    "positive ones are next to each other, since k moves by one at a time."
                )
            object.__setattr__(self, "k", weights)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Every option of `rjacgh.fit`. Those left as None follow the model or the data.

    Attributes
    ----------
    model
        ``"robust"``, the published ``"paper"``, or ``"cran"`` with the R package's priors.
    scope
        ``"genome"`` shares the parameters among chromosomes; ``"chromosome"`` fits each alone.
    seed
        One seed gives one result, at any thread count.
    chains, burn_in, draws
        Sweeps are counted per chain. Unless ``draws`` is set, chains run until they agree.
    k_max
        The most states: 16 for ``"robust"``, and 6 for the others.
    priors
        A `Priors`, or a mapping of its fields.
    min_shift
        A state is a loss or a gain if its level is further than this from the baseline.
        By default 0.15, and as low as 0.06 for an impure sample without waves.
    baseline
        The log2 ratio that counts as normal.
    relative
        Call each chromosome against its own level. Needs ``scope="chromosome"``.
    purity, ploidy
        The share of tumour cells, and their mean copy number. Together they give integer copy
        numbers. ``ploidy`` also settles the baseline.
    sex, reference_sex
        ``"female"`` or ``"male"``: of the sample, and of the reference that it was divided by.
    build
        ``"hg19"`` or ``"hg38"``, for human data.
    covariates
        Columns to regress out, besides ``gc``.
    distance, max_distance
        Distances run between ``"midpoints"`` or ``"end_to_start"``. ``"paper"`` and ``"cran"``
        take probes ``max_distance`` apart as independent.
    equal_variance
        One variance for all states: the default of ``"cran"``, but not of ``"paper"``.
    window, normal_reference, single_state
        The labelling rule of ``"cran"``.
    """

    model: str = "robust"
    scope: str = "genome"
    seed: int = 1
    chains: int = 4
    burn_in: int | None = None
    draws: int | None = None
    k_max: int | None = None
    priors: Priors = dataclasses.field(default_factory=Priors)
    min_shift: float | None = None
    baseline: float | None = None
    relative: bool = False
    purity: float | None = None
    ploidy: float | None = None
    sex: str | None = None
    reference_sex: str | None = None
    build: str | None = None
    covariates: tuple[str, ...] = ()
    distance: str = "midpoints"
    max_distance: float | None = None
    equal_variance: bool | None = None
    window: float = 1.0
    normal_reference: float = 0.0
    single_state: bool = False

    def __post_init__(self) -> None:
        _check_fields(self)
        priors: object = self.priors
        if isinstance(priors, Mapping):
            object.__setattr__(self, "priors", Priors(**_known(Priors, priors)))
        elif not isinstance(priors, Priors):
            raise InputError(f"priors is {priors!r}; use a Priors, or a mapping of its fields.")
        names = (self.covariates,) if isinstance(self.covariates, str) else self.covariates
        object.__setattr__(self, "covariates", tuple(map(str, names)))
        if self.priors.k is not None and self.k_max not in (None, len(self.priors.k)):
            raise InputError(
                f"priors.k has {len(self.priors.k)} weights, but k_max is {self.k_max}."
            )
        if self.relative and self.scope != "chromosome":
            raise InputError("relative=True needs a fit with scope='chromosome'.")

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Settings":
        """Settings from keywords or from `dataclasses.asdict`. None asks for the default."""
        return cls(**_known(cls, options))


def _known(kind: type, options: Mapping[str, Any]) -> dict[str, Any]:
    names = [field.name for field in dataclasses.fields(kind)]
    for name in options:
        if name not in names:
            near = difflib.get_close_matches(name, names, 1)
            hint = f"Did you mean '{near[0]}'?" if near else f"The options are {', '.join(names)}."
            raise InputError(f"There is no option '{name}'. {hint}")
    return {name: value for name, value in options.items() if value is not None}


def _check_fields(options: object) -> None:
    """Check each field, and give it the plain Python type that JSON keeps."""
    for name, value in list(vars(options).items()):
        if value is None:
            continue
        if name in CHOICES:
            value = str(value).strip().lower()
            if value not in CHOICES[name]:
                raise InputError(f"{name} is {value!r}; use one of {', '.join(CHOICES[name])}.")
        elif name in _WHOLE:
            value = checked_number(name, value, *_WHOLE[name], int)
        elif name in _REAL:
            value = checked_number(name, value, *_REAL[name], float)
        elif name in ("relative", "equal_variance", "single_state"):
            if value not in (True, False):
                raise InputError(f"{name} is {value!r}; use True or False.")
            value = bool(value)
        object.__setattr__(options, name, value)


def checked_number(name: str, value: Any, low: float, high: float, kind: type) -> Any:
    if not (
        isinstance(value, numbers.Real)
        and low <= value <= high  # type: ignore[operator]
        and (kind is float or value == math.floor(value))
    ):
        what = (
            f"whole number from {low:,} to {high:,}"
            if kind is int
            else f"number from {low:g} to {high:g}"
        )
        raise InputError(f"{name} is {value!r}; it must be a {what}.")
    return kind(value)
