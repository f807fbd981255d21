"""The benchmark sets, made by the scripts of the shared folder, and their scorer."""

import importlib.util
from pathlib import Path
from types import ModuleType

import polars as pl

import rjacgh

SHARED = Path(__file__).resolve().parents[2] / "shared"
DENSE = (
    "swgs_30kb", "roma_breast", "pscbs_chr1", "penncnv_trio", "acnr_h1395", "acnr_hcc1143",
    "titan_wgs_chr2",
)  # fmt: skip


def script(name: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, SHARED / "bench" / f"{name}.py")
    if spec is None or spec.loader is None or not SHARED.is_dir():
        raise SystemExit(f"The benchmark sets are expected in {SHARED}.")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def tumours(seed: int, count: int) -> pl.DataFrame:
    recipe = script("tumours")
    return _named(pl.concat(recipe.profile(seed, number) for number in range(count)))


def impure(seed: int, count: int) -> pl.DataFrame:
    """The same tumours with the same noise, at 12-20% tumour content."""

    def signal(purity: pl.Expr) -> pl.Expr:
        return (pl.col("copies") * purity / 2 + 1 - purity).log(2)

    low = 0.12 + (pl.col("purity") - 0.3) / 5
    return tumours(seed, count).with_columns(
        pl.col("log2") - signal(pl.col("purity")) + signal(low)
    )


def spiked(seed: int, count: int, repeats: int = 1) -> pl.DataFrame:
    recipe = script("spiked")
    return _named(pl.concat(recipe.profile(seed, number, repeats) for number in range(count)))


def wavy(noise: str, seed: int, count: int, events: int = 25) -> pl.DataFrame:
    recipe = script("wavy")
    return _named(pl.concat(recipe.profile(noise, seed, number, events) for number in range(count)))


def regime(name: str, seed: int, count: int) -> pl.DataFrame:
    recipe = script("regimes")
    return _named(pl.concat(recipe.profile(name, seed, number) for number in range(count)))


def snijders() -> pl.DataFrame:
    return _named(pl.read_csv(SHARED / "bench/snijders.tsv.gz", separator="\t"))


def real(name: str) -> pl.DataFrame:
    return rjacgh.read(SHARED / "data/real" / f"{name}.tsv.gz")


def score(truth: pl.DataFrame, calls: pl.DataFrame) -> dict[str, object]:
    """Wrong calls, FDR and sensitivity in percent, the Brier score and the calibration error."""
    scorer = script("score")
    tie = pl.int_range(pl.len()).over(scorer.KEY).alias("tie")
    truth, calls = (table.rename({"start": "pos"}).with_columns(tie) for table in (truth, calls))
    return dict(scorer.score(truth, calls))


def _named(table: pl.DataFrame) -> pl.DataFrame:
    return table.rename({"pos": "start"}).with_columns(pl.col("chrom").cast(pl.String))
