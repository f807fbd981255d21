"""Bayesian DNA copy-number calling: the probability that each probe is lost or gained.

examples:
  rjacgh demo
  rjacgh call tumour.cnr -o out
  rjacgh export out -o calls.seg

exit status:
  0    success
  1    a sample or a check failed, a file could not be written, or memory ran out
  2    the command line or the input cannot be used
  70   a fault in rjacgh; --verbose shows where
  130  interrupted
"""

import argparse
import gc
import importlib
import io
import logging
import os
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

from rjacgh._core import __version__
from rjacgh.cli.output import refuse_inputs
from rjacgh.cli.status import FAILED, FAULT, INTERRUPTED, PIPE_CLOSED, UNUSABLE
from rjacgh.errors import RjacghError

log = logging.getLogger("rjacgh")

#: Each is a module here, with `add_arguments` and `run`. Only the one in use is imported.
COMMANDS = (
    "demo", "call", "reference", "report", "export", "regions", "changes", "recurrent", "frequency",
    "prec", "subgroups", "associate", "expression", "matrix", "validate",
)  # fmt: skip


def program() -> NoReturn:
    """Run `main` as a process of its own."""
    if sys.getfilesystemencoding() == "ascii":  # Then no name could have an accent.
        os.execv(
            sys.executable, [sys.executable, "-X", "utf8", "-P", "-m", "rjacgh", *sys.argv[1:]]
        )
    early = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    early.add_argument("--threads", nargs="?", default="")
    threads = early.parse_known_args()[0].threads or ""
    if re.fullmatch("[1-9][0-9]{0,2}", threads):  # These pools are sized when they are imported.
        os.environ["POLARS_MAX_THREADS"] = threads
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        if sys.argv[1:] and sys.argv[1] in COMMANDS:
            _import_for_good(f"rjacgh.cli.{sys.argv[1]}")
        status = main()
    except KeyboardInterrupt:
        status = INTERRUPTED
    if status == INTERRUPTED:
        os._exit(status)  # Without waiting for a thread that is reading a large file.
    sys.exit(status)


def _import_for_good(module: str) -> None:
    """Spare the garbage collector the objects of the libraries, now and at exit."""
    gc.disable()
    importlib.import_module(module)
    gc.freeze()
    gc.enable()


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        args = _parser(words).parse_args(words)
    except SystemExit as stop:
        return int(stop.code or 0)
    with _logging(logging.DEBUG if args.verbose else logging.ERROR if args.quiet else logging.INFO):
        return _run(args)


def _run(args: argparse.Namespace) -> int:
    try:
        refuse_inputs(args)
        status: int = args.run(args)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        log.error("interrupted")
        return INTERRUPTED
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except RjacghError as error:
        log.error("%s", error)
        return UNUSABLE
    except OSError as error:
        log.error("%s", f"{error.filename}: {error.strerror}." if error.filename else error)
        return FAILED
    except MemoryError:
        log.error("out of memory.")
        return FAILED
    except SystemExit:
        raise
    except BaseException as error:  # Rust's panics are not Exceptions.
        advice = "This is a fault in rjacgh. Please report it, with the output of --verbose."
        log.error("%s: %s. %s", type(error).__name__, error, advice, exc_info=args.verbose)
        return FAULT


def _parser(words: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("rjacgh", **_described(__doc__))
    parser.add_argument("--version", action="version", version=f"rjacgh {__version__}")
    if words[:1] == ["--version"]:
        return parser
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in words[:1] if words and words[0] in COMMANDS else COMMANDS:
        module = importlib.import_module(f"rjacgh.cli.{name}")
        texts = _described(module.__doc__)
        command = commands.add_parser(name, help=texts["description"], **texts)
        module.add_arguments(command)
        add = command.add_argument_group("messages").add_argument
        add("-q", "--quiet", action="store_true", help="show only errors")
        add("-v", "--verbose", action="store_true", help="show details")
        command.set_defaults(run=module.run)
    return parser


def _described(docstring: str | None) -> dict[str, Any]:
    summary, _, rest = (docstring or "").partition("\n")
    return {
        "description": summary,
        "epilog": rest.strip("\n"),
        "formatter_class": argparse.RawDescriptionHelpFormatter,
    }


class _Formatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        kind = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        # Names and cells from the input must not drive the terminal.
        text = (c if c.isprintable() or c in "\n\t" else repr(c)[1:-1] for c in record.message)
        return f"rjacgh: {kind}{''.join(text)}"


@contextmanager
def _logging(level: int) -> Iterator[None]:
    """Send the package's messages, and warnings, to standard error."""
    handler, before = logging.StreamHandler(), log.level
    handler.setFormatter(_Formatter())
    log.addHandler(handler)
    log.setLevel(level)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: log.warning("%s", message)
            yield
    finally:
        log.removeHandler(handler)
        log.setLevel(before)
