"""``python -m rjacgh`` is the ``rjacgh`` command."""

import sys

from rjacgh.cli import main

if __name__ == "__main__":
    sys.exit(main())
