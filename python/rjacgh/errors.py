"""The exceptions and warnings of the package, pieces of their messages, and optional imports."""

import importlib
from collections.abc import Iterable
from types import ModuleType


class RjacghError(Exception):
    """Base of every error that rjacgh raises on purpose."""


class InputError(RjacghError, ValueError):
    """The data or a setting cannot be used. The message says where, what, and what to do."""


class MissingExtraError(RjacghError, ImportError):
    """An optional dependency is not installed."""


class RjacghWarning(UserWarning):
    """Base of every warning that rjacgh gives."""


class ConvergenceWarning(RjacghWarning):
    """The chains stopped before they agreed."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra provides it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs {module.partition('.')[0]}, which could not be imported ({error}). "
            f"Install rjacgh with its '{extra}' extra: pip install '.[{extra}]' in the source "
            f"folder, or pip install 'WHEEL_FILE[{extra}]'."
        ) from error


def listed(names: Iterable[object], most: int = 12) -> str:
    """Some names, quoted, for a message."""
    shown = [repr(name)[:60] for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if shown[most:] else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
