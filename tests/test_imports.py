"""Imports point one way. Those inside functions, for types only, and in stubs count too."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "python"
#: Each may import those before it. "" is the package's own `__init__`.
LAYERS = [
    "errors", "_util", "_core", "settings", "data", "readers", "prepare", "models", "posterior",
    "patient", "store", "references", "writers", "fitting", "cohort", "batch", "hmm", "plots",
    "report", "compat", "", "cli", "__main__",
]  # fmt: skip
FILES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for pattern in ("*.py", "*.pyi")
    for path in SOURCE.rglob(pattern)
}


def imported_by(module):
    for node in ast.walk(ast.parse(FILES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                yield name if name in FILES else node.module


IMPORTS = {module: set(imported_by(module)) & FILES.keys() for module in FILES}


def layer(module):
    return LAYERS.index([*module.split("."), ""][1])


def test_no_layer_imports_a_later_one():
    pairs = [(module, other) for module in IMPORTS for other in IMPORTS[module]]
    assert len(pairs) > len(FILES) > 100
    assert [pair for pair in pairs if layer(pair[0]) < layer(pair[1])] == []


def test_no_modules_import_each_other_in_a_circle():
    TopologicalSorter(IMPORTS).prepare()


def test_only_models_start_a_sampler():
    callers = {
        module for module, path in FILES.items() if "_core.sample_" in path.read_text("utf-8")
    }
    assert {LAYERS[layer(module)] for module in callers} == {"models"}


def test_the_migration_uses_no_live_rule():
    own = {module for module in FILES if module.startswith("rjacgh.store.version1")}
    outside = set().union(*(IMPORTS[module] for module in own)) - own
    assert outside == {
        "rjacgh._util.arrays", "rjacgh.errors", "rjacgh.store.container",
    }  # fmt: skip
