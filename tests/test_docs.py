"""Every example of the README and the manual runs, in order, beside the practice files."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
# The commands of benchmarks.md measure for minutes, and need other programs.
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {ROOT / "docs/benchmarks.md"})]
BLOCK = re.compile(r"^```(python|bash)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# Installing and the scripts of a checkout are steps of CI, and a fixture makes the practice files.
NOT_RUN = re.compile(r"^.*(pip install|git clone|scripts/|practice\.py).*\n", re.MULTILINE)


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


@pytest.fixture(scope="module")
def practice(tmp_path_factory):
    folder = tmp_path_factory.mktemp("practice")
    subprocess.run([sys.executable, "-P", ROOT / "docs/practice.py"], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize("page", [p for p in PAGES if as_script(p)], ids=lambda page: page.stem)
def test_examples_run(page, tmp_path, practice):
    script, folder, command = tmp_path / f"{page.stem}.py", tmp_path / "files", tmp_path / "rjacgh"
    script.write_text(as_script(page), "utf-8")
    shutil.copytree(practice, folder)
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


def test_the_index_leads_to_every_page():
    linked = set(re.findall(r"\(([\w-]+\.md)", (ROOT / "docs/index.md").read_text("utf-8")))
    assert linked == {page.name for page in ROOT.glob("docs/*.md")} - {"index.md"}


def test_links_from_outside_the_manual_resolve():
    sources = [*ROOT.glob("*.md"), *ROOT.glob("python/**/*.py"), *ROOT.glob("rust/*/src/**/*.rs")]
    text = "".join(source.read_text("utf-8") for source in sources)
    linked = set(re.findall(r"\bdocs/[\w/-]+\.(?:md|png|py)", text))
    assert len(linked) > 10
    assert [link for link in linked if not (ROOT / link).exists()] == []
