"""Checks of an option's value. Each returns it as the plain Python type that JSON keeps."""

from collections.abc import Collection
from numbers import Real
from typing import Any

from rjacgh.errors import InputError


def whole(name: str, value: Any, low: int, high: int) -> int:
    if not (_within(value, low, high) and value == int(value)):
        raise InputError(
            f"{name} is {value!r}; it must be a whole number from {low:,} to {high:,}."
        )
    return int(value)


def real(name: str, value: Any, low: float, high: float) -> float:
    if not _within(value, low, high):
        raise InputError(f"{name} is {value!r}; it must be a number from {low:g} to {high:g}.")
    return float(value)


def choice(name: str, value: Any, choices: Collection[str]) -> str:
    """The option in lower case, if it is one of the choices."""
    plain = str(value).strip().lower()
    if plain not in choices:
        raise InputError(f"{name} is {value!r}; use one of {', '.join(choices)}.")
    return plain


def seed_of(value: Any) -> int:
    return whole("seed", value, 0, 2**64 - 1)


def _within(value: Any, low: Any, high: Any) -> bool:
    return isinstance(value, Real) and bool(low <= value <= high)
