"""``python -m rjacgh`` is the ``rjacgh`` command."""

from rjacgh.cli import program

if __name__ == "__main__":
    program()
