"""Learn a reference from normals, or from a cohort of tumours, for `call --reference`.

examples:
  rjacgh reference normals/ --track genome.fa -o panel.rjref
  rjacgh call tumours/ --reference panel.rjref -o out

Prints a row for each sample: its sex, noise and share of altered bins, and why it was left
out if it was.
"""

import argparse
import logging
import sys
from pathlib import Path

from rjacgh._util import tsv
from rjacgh._util.atomic import check_replaceable
from rjacgh.cli.fit_options import add_options, given_options
from rjacgh.cli.read_options import add_read_options, add_tracks, read_options
from rjacgh.references import build_reference
from rjacgh.store.reference import recognises

log = logging.getLogger(__name__)

_OPTIONS = ("build", "sex_chromosomes")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s NORMALS... -o FILE [options]"
    add = parser.add_argument
    add("normals", nargs="+", metavar="NORMALS", help="files or folders of counts or depths")
    add("-o", "--output", required=True, metavar="FILE", help="the reference, such as panel.rjref")
    add("--force", action="store_true", help="replace FILE even if it is not a reference")
    add_tracks(add)
    add_options(add, _OPTIONS)
    add_read_options(parser)


def run(args: argparse.Namespace) -> int:
    out = Path(args.output).expanduser()
    if not args.force:
        check_replaceable(out, recognises)
    reference = build_reference(
        args.normals,
        tracks=args.tracks,
        read_options=read_options(args),
        **given_options(args, _OPTIONS),
    )
    reference.save(out, force=args.force)
    sys.stdout.write(tsv.encode(tsv.tidy(reference.summary()), header=True).decode())
    log.info("wrote %s: %r", args.output, reference)
    return 0
