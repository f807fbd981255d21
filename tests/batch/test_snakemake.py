import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rjacgh


@pytest.mark.skipif(not shutil.which("snakemake"), reason="snakemake is not installed")
def test_the_manuals_rule_runs(inputs, tmp_path):
    page = (Path(__file__).parents[2] / "docs/pipelines.md").read_text("utf-8")
    (tmp_path / "Snakefile").write_text(re.search(r"```snakemake\n(.*?)```", page, re.DOTALL)[1])
    inputs.rename(tmp_path / "ratios")
    (command := tmp_path / "rjacgh").write_text(
        f'#!/bin/sh\nexec "{sys.executable}" -m rjacgh "$@"'
    )
    command.chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    for flags, told in [([], "6 fitted"), (["--forceall"], "6 unchanged")]:
        done = subprocess.run(
            ["snakemake", "--cores", "1", *flags],
            cwd=tmp_path, env=environment, capture_output=True, text=True,
        )  # fmt: skip
        assert done.returncode == 0 and told in done.stderr, done.stderr
    assert len(rjacgh.load(tmp_path / "calls")) == 6
