"""The options of a fit: frozen, checked, and saved with it.

Each is declared here alone. The command line takes its flags from the fields, and their help from
the docstring of `Settings`.
"""

import dataclasses
import difflib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from rjacgh._util.checks import choice, real, whole
from rjacgh.errors import InputError

MAX_STATES = 32
MAX_CHAINS = 1024
MAX_SWEEPS = 10_000_000
SEXES = ("female", "male")
_REGION = re.compile(r".+:[0-9]{1,18}-[0-9]{1,18}")
_MODELS = ("robust", "paper", "cran")
_ROBUST = ("robust",)
_PUBLISHED = ("paper", "cran")
_CRAN = ("cran",)
_NOT_CRAN = ("robust", "paper")


class Option(NamedTuple):
    """What there is to know of a field, besides its default."""

    #: "sample", "model", "sampler", or "calling" for those that play no part in the posterior.
    group: str
    kind: type
    #: The choices of a string, or the least and the greatest number.
    allowed: tuple[Any, ...]
    #: The models that it applies to.
    models: tuple[str, ...]


def _option(
    group: str, kind: type, *allowed: Any, default: Any = None, only: tuple[str, ...] = _MODELS
) -> Any:
    metadata = {"option": Option(group, kind, allowed, only)}
    return dataclasses.field(default=default, metadata=metadata)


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
        The prior mean number of redraws along the genome, and their bound under waves
        (``"robust"``).
    max_variance
        The cap on variances (``"paper"`` and ``"cran"``).
    """

    k: tuple[float, ...] | None = _option("model", tuple)
    level_mean: float | None = _option("model", float, -100, 100)
    level_sd: float | None = _option("model", float, 1e-3, 1e3)
    level_gap: float | None = _option("model", float, 0, 1, only=_ROBUST)
    noise_sd: float | None = _option("model", float, 1e-4, 100, only=_ROBUST)
    outlier_odds: float | None = _option("model", float, 1, 1e9, only=_ROBUST)
    max_correlation: float | None = _option("model", float, 0, 0.99, only=_ROBUST)
    redraws: float | None = _option("model", float, 1e-3, 1e9, only=_ROBUST)
    max_variance: float | None = _option("model", float, 1e-12, 1e12, only=_PUBLISHED)

    def __post_init__(self) -> None:
        _check_fields(self)
        if self.k is not None:
            weights = tuple(real("priors.k", weight, 0, 1e300) for weight in self.k)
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

    An option that does not apply to the chosen model is refused.

    Attributes
    ----------
    patient
        Whose the samples are. Those of one patient are fitted together. By default, the column
        `patient` of the input tells, if there is one.
    sex
        `female` or `male`. By default it is inferred.
    reference_sex
        That of the reference that the sample was divided by, or `mixed` for a pool of both.
    sex_chromosomes
        `XY`, `ZW`, `none`, or names such as `X=LG7,Y=LG8` or `Z=33`. By default the letters are
        recognised, and 23 and 24 in human data.
    build
        `hg19` or `hg38`, for human data.
    covariates
        Columns to regress out, besides `gc`.
    exclude
        Regions to leave out, such as a blacklist: a BED file, or any form that `regions` takes.
    min_shift
        A loss or gain lies further than this from the baseline, in log2. By default it follows
        the waves, from 0.05 to 0.2, and is 0.15 for `paper`. Not for `cran`.
    baseline
        The log2 ratio that counts as normal. By default it is inferred. Not for `cran`.
    relative
        Call each chromosome against its own level. Needs the scope `chromosome`. Not for `cran`.
    purity
        The share of tumour cells, up to 1. It gives integer copy numbers. With alleles, it is
        inferred by default.
    ploidy
        The mean copy number of the tumour cells. It settles the baseline. With alleles, it is
        inferred by default.
    solution
        With alleles: take this row of the solutions as given, counting from 0. By default, every
        probability is averaged over them all.
    normal_ploidy
        The copies of each autosome in the normal cells and in the reference.
    window
        For `cran`: the half-width of the normal band, in standard deviations.
    normal_reference
        For `cran`: the middle of the normal band.
    single_state
        For `cran`: give each state its likeliest label alone.
    model
        `robust`, the published `paper`, or `cran` with the R package's priors and labels.
    scope
        `genome` shares the parameters among chromosomes; `chromosome` fits each alone.
    k_max
        The most states: by default 16 for `robust` (32 with alleles), and 6 for the others.
    priors
        A `Priors`, or a mapping of its fields.
    distance
        Distances between probes run between `midpoints`, or `end_to_start`.
    max_distance
        For `paper` and `cran`: probes this far apart are independent.
    equal_variance
        For `paper` and `cran`: one variance for all states, which is the default of `cran` only.
    seed
        One seed gives one result, at any thread count.
    chains
        The number of independent chains.
    burn_in
        The sweeps of each chain to discard.
    draws
        The sweeps of each chain to keep. By default, chains run until they agree.
    """

    patient: str | None = _option("sample", object)
    sex: str | None = _option("sample", str, *SEXES)
    reference_sex: str | None = _option("sample", str, *SEXES, "mixed")
    sex_chromosomes: str | None = _option("sample", object)
    build: str | None = _option("sample", str, "hg19", "hg38")
    covariates: tuple[str, ...] = _option("sample", tuple, default=())
    exclude: tuple[str, ...] = _option("sample", list, default=())
    min_shift: float | None = _option("calling", float, 0, 10, only=_NOT_CRAN)
    baseline: float | None = _option("calling", float, -100, 100, only=_NOT_CRAN)
    relative: bool = _option("calling", bool, default=False, only=_NOT_CRAN)
    purity: float | None = _option("calling", float, 0.01, 1)
    ploidy: float | None = _option("calling", float, 0.5, 12)
    solution: int | None = _option("calling", int, 0, 255, only=_ROBUST)
    normal_ploidy: int = _option("calling", int, 1, 12, default=2)
    window: float = _option("calling", float, 0, 1e6, default=1.0, only=_CRAN)
    normal_reference: float = _option("calling", float, -100, 100, default=0.0, only=_CRAN)
    single_state: bool = _option("calling", bool, default=False, only=_CRAN)
    model: str = _option("model", str, *_MODELS, default="robust")
    scope: str = _option("model", str, "genome", "chromosome", default="genome")
    k_max: int | None = _option("model", int, 1, MAX_STATES)
    priors: Priors = dataclasses.field(default_factory=Priors)
    distance: str = _option("model", str, "midpoints", "end_to_start", default="midpoints")
    max_distance: float | None = _option("model", float, 1e-12, 1e12, only=_PUBLISHED)
    equal_variance: bool | None = _option("model", bool, only=_PUBLISHED)
    seed: int = _option("sampler", int, 0, 2**64 - 1, default=1)
    chains: int = _option("sampler", int, 1, MAX_CHAINS, default=4)
    burn_in: int | None = _option("sampler", int, 0, MAX_SWEEPS)
    draws: int | None = _option("sampler", int, 4, MAX_SWEEPS)

    def __post_init__(self) -> None:
        _check_fields(self)
        priors: object = self.priors
        if isinstance(priors, Mapping):
            object.__setattr__(self, "priors", Priors(**_known(Priors, priors)))
        elif not isinstance(priors, Priors):
            raise InputError(f"priors is {priors!r}; use a Priors, or a mapping of its fields.")
        names = (self.covariates,) if isinstance(self.covariates, str) else self.covariates
        object.__setattr__(self, "covariates", tuple(map(str, names)))
        object.__setattr__(self, "exclude", tuple(self.exclude))
        if not all(_REGION.fullmatch(str(region)) for region in self.exclude):
            raise InputError(
                "Settings takes exclude as a list like ['1:100-200']; fit reads files."
            )
        if self.patient is not None:
            object.__setattr__(self, "patient", str(self.patient).strip() or None)
        if self.sex_chromosomes is not None:
            object.__setattr__(self, "sex_chromosomes", _sex_chromosomes(self.sex_chromosomes))
        if self.sex_chromosomes == "none" and (self.sex or self.reference_sex):
            raise InputError(
                "sex and reference_sex can have no effect with sex_chromosomes='none'. Leave "
                "them out."
            )
        for name, _, option in (*_given(self), *_given(self.priors)):
            if self.model not in option.models:
                raise InputError(
                    f"{name} does not apply to the model {self.model!r}. Leave it out, or choose "
                    f"the model {' or '.join(map(repr, option.models))}."
                )
        if self.priors.k is not None and self.k_max not in (None, len(self.priors.k)):
            raise InputError(
                f"priors.k has {len(self.priors.k)} weights, but k_max is {self.k_max}."
            )
        if self.relative and self.scope != "chromosome":
            raise InputError("relative=True needs a fit with scope='chromosome'.")

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Settings":
        """Settings from keywords or from `dataclasses.asdict`. None asks for the default."""
        return cls(**known) if (known := _known(cls, options)) else _DEFAULTS

    def sampling_differences(self, other: "Settings") -> list[str]:
        """The options in which the two differ, but for those that only say how calls are made."""
        names = (name for name in vars(self) if name not in CALLING_OPTIONS)
        return [name for name in names if getattr(self, name) != getattr(other, name)]


OPTIONS: dict[str, Option] = {
    field.name: field.metadata["option"] for field in dataclasses.fields(Settings) if field.metadata
}
#: Those that `Fit.relabel` may change.
CALLING_OPTIONS = tuple(name for name, option in OPTIONS.items() if option.group == "calling")


def _known(kind: type[Priors | Settings], options: Mapping[str, Any]) -> dict[str, Any]:
    names = kind.__dataclass_fields__
    for name in options:
        if name not in names:
            near = difflib.get_close_matches(name, names, 1)
            hint = f"Did you mean '{near[0]}'?" if near else f"The options are {', '.join(names)}."
            raise InputError(f"There is no option '{name}'. {hint}")
    return {name: value for name, value in options.items() if value is not None}


def _sex_chromosomes(value: Any) -> str:
    """The option as "XY", "ZW", "none", or like "X=23,Y=24". Bare names are X and then Y."""
    if isinstance(value, Mapping):
        value = [f"{kind}={name}" for kind, name in value.items()]
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    systems = {"XY": "XY", "ZW": "ZW", "Z,W": "ZW", "Z": "ZW", "NONE": "none"}
    if system := systems.get(text.upper().replace(" ", "")):
        return system
    parts = [part.rpartition("=") for part in text.split(",")]
    named = {
        kind.strip().upper() or default: name.strip()
        for (kind, _, name), default in zip(parts, "XY", strict=False)
    }
    is_one_system = "".join(sorted(named)) in (*"XYZW", "XY", "WZ")
    if len(set(named.values()) - {""}) < len(parts) or not is_one_system:
        raise InputError(
            f"sex_chromosomes is {value!r}; use XY, ZW, none, or names such as X=LG7,Y=LG8 or Z=33."
        )
    return ",".join(f"{kind}={name}" for kind, name in sorted(named.items()))


def _given(options: Priors | Settings) -> Iterator[tuple[str, Any, Option]]:
    """The fields that are not at their defaults."""
    for name, value in vars(options).items():
        if value is None or not (field := options.__dataclass_fields__[name]).metadata:
            continue
        if type(value) is not type(field.default) or value != field.default:
            yield name, value, field.metadata["option"]


def _check_fields(options: Priors | Settings) -> None:
    for name, value, (_, kind, allowed, _) in _given(options):
        if kind is str:
            value = choice(name, value, allowed)
        elif kind in (int, float):
            value = (whole if kind is int else real)(name, value, *allowed)
        elif kind is bool:
            if value not in (True, False):
                raise InputError(f"{name} is {value!r}; use True or False.")
            value = bool(value)
        object.__setattr__(options, name, value)


_DEFAULTS = Settings()
