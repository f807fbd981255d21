"""Every example of the README and the manual runs, in order, in an empty folder."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
# The commands of benchmarks.md measure for minutes, and need other programs.
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {ROOT / "docs/benchmarks.md"})]
BLOCK = re.compile(r"^```(python|bash)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# Installing and the scripts of a checkout are steps of CI in their own right.
NOT_RUN = re.compile(r"^.*(pip install|git clone|scripts/).*\n", re.MULTILINE)


def as_script(page):
    """One Python program that runs the page's blocks, with the page's own line numbers."""
    text, lines = page.read_text("utf-8"), []
    for block in BLOCK.finditer(text):
        lines += [""] * (text.count("\n", 0, block.start(2)) - len(lines))
        if block[1] == "python":
            lines += block[2].splitlines()
        else:
            command = ["bash", "-euo", "pipefail", "-c", NOT_RUN.sub("", block[2])]
            lines.append(f"__import__('subprocess').run({command!r}, check=True)")
    return "\n".join(lines)


def own_files(page):
    """The README speaks of the reader's own files, which the first analysis starts by making."""
    making = BLOCK.search((ROOT / "docs/first-analysis.md").read_text("utf-8"))[2]
    return f"exec({making!r}, {{}})" if page.name == "README.md" else ""


@pytest.mark.parametrize("page", [p for p in PAGES if as_script(p)], ids=lambda page: page.stem)
def test_examples_run(page, tmp_path, request):
    script, folder, command = tmp_path / f"{page.stem}.py", tmp_path / "empty", tmp_path / "rjacgh"
    script.write_text(own_files(page) + as_script(page), "utf-8")
    if "../shared/" in as_script(page):
        (tmp_path / "shared").symlink_to(request.getfixturevalue("shared"))
    folder.mkdir()
    command.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m rjacgh "$@"\n')
    command.chmod(0o755)
    path = os.pathsep.join([str(tmp_path), str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-P", script], cwd=folder, capture_output=True, text=True,
        env=os.environ | {"PATH": path, "MPLBACKEND": "Agg"},
    )  # fmt: skip
    if done.returncode and "MissingExtraError" in done.stderr:
        pytest.skip(done.stderr.splitlines()[-1])
    assert done.returncode == 0, f"{page.name} failed:\n{done.stderr[-3000:]}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    linked = set(re.findall(r"\(docs/([\w-]+\.md)", readme))
    assert linked == {page.name for page in ROOT.glob("docs/*.md")} - {"index.md"}
