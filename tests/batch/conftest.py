import subprocess
import sys

import polars as pl
import pytest

import rjacgh


@pytest.fixture(scope="session")
def tumours():
    """Six small samples, by name."""
    tables = (rjacgh.simulate_tumour(300, seed=i, sample=f"s{i}") for i in range(6))
    return {table["sample"][0]: table.drop("copies") for table in tables}


@pytest.fixture
def inputs(tmp_path, tumours):
    """A folder with a file for each of s0, s1 and s2, and one for the other three."""
    folder, tables = tmp_path / "inputs", list(tumours.values())
    folder.mkdir()
    for i, table in enumerate([*tables[:3], pl.concat(tables[3:])]):
        table.write_csv(folder / f"s{i}.tsv", separator="\t")
    return folder


@pytest.fixture(scope="session")
def contents():
    """Every file of a folder, hidden ones too, with its bytes."""
    return lambda folder: {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


@pytest.fixture
def launch():
    """Start `rjacgh call` in a process that does not outlive the test."""
    started = []

    def start(*words, **options):
        command = [sys.executable, "-m", "rjacgh", "call", *map(str, words)]
        started.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stderr.close()
