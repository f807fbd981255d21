"""Checks of the options that several cohort methods share."""

from typing import Any

from rjacgh.errors import InputError
from rjacgh.settings import checked_number

ALTERATIONS = ("gain", "loss")


def whole(name: str, value: Any, low: int, high: int) -> int:
    return int(checked_number(name, value, low, high, int))


def real(name: str, value: Any, low: float, high: float) -> float:
    return float(checked_number(name, value, low, high, float))


def seed_of(value: Any) -> int:
    return whole("seed", value, 0, 2**64 - 1)


def choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    """The option in lower case, if it is one of the choices."""
    plain = str(value).strip().lower()
    if plain not in choices:
        raise InputError(f"{name} is {value!r}; use one of {', '.join(choices)}.")
    return plain
