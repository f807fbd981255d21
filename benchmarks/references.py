"""References and counts: accuracy on real panels, what survives a reference, and speed.

Usage: references.py [PART...], of melanoma, cnvkit, germline, plasma, heights, cohorts and scale.
The part cnvkit needs `cnvkit.py` and R's DNAcopy.
"""

import logging
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import polars as pl
import sets
from timing import RJACGH, measure

import rjacgh

DATA = sets.SHARED / "data"
PANELS = DATA / "panels"
GSTT1 = {"NA12829": 0, "NA12842": 0} | dict.fromkeys(
    ("NA07347", "NA11918", "NA11930", "NA12399", "NA12400", "NA12889"), 1
)


def table(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, separator="\t", null_values="NA", schema_overrides={"chrom": str})


def probes(data: object, **options: object) -> pl.DataFrame:
    return rjacgh.fit_cohort(data, **options).probes()  # type: ignore[arg-type]


def cost(*commands: tuple[object, ...]) -> float:
    """The CPU seconds of some commands."""
    return sum(measure(*command).cpu for command in commands)


def panel_score(calls: pl.DataFrame) -> dict[str, float]:
    scorer = sets.script("score_panel")
    chrom = pl.col("chrom").str.strip_prefix("chr").cast(int, strict=False)
    autosomal = calls.with_columns(chrom).drop_nulls("chrom").sort("start")
    return dict(scorer.score(scorer.read(PANELS / "melanoma_cases.arrays.tsv.gz"), autosomal))


def melanoma() -> None:
    normals, cases = (table(PANELS / f"melanoma_{name}.tsv.gz") for name in ("normals", "cases"))
    for title, given, samples in (
        ("27 normals", normals, cases),
        ("5 normals", normals[:, :11], cases),
        ("1 normal", normals[:, :7], cases),
        ("27 normals, without GC", normals.drop("gc", "rmask"), cases.drop("gc", "rmask")),
    ):
        reference = rjacgh.build_reference(given)
        print(f"melanoma, {title}: {reference}")
        cohort = rjacgh.fit_cohort(samples, reference=reference)
        calls = cohort.probes()
        print("  by default:", panel_score(calls))
        cut = (fit.relabel(min_shift=0.15).probes() for fit in cohort.values())
        print("  at min_shift 0.15:", panel_score(pl.concat(cut, how="diagonal")))
        tissue = calls.filter(
            pl.col("sample").str.ends_with("_N"), ~pl.col("chrom").is_in(["X", "Y"])
        )
        shares = tissue.group_by("sample").agg((100 * (pl.col("call") != "normal").mean()).round(2))
        print("  percent of each normal called:", dict(sorted(shares.rows())))


def _write_cnn(name: str, folder: Path) -> list[str]:
    wide = table(PANELS / f"melanoma_{name}.tsv.gz")
    folder.mkdir()
    for sample in wide.columns[6:]:
        for (on,), rows in wide.group_by("target"):
            file = folder / f"{sample}.{'' if on else 'anti'}targetcoverage.cnn"
            rows.select(
                chromosome="chr" + pl.col("chrom"), start=pl.col("start") - 1, end="end",
                gene=pl.lit("-" if on else "Antitarget"),
                depth=2 ** pl.col(sample) * (pl.col(sample) > -20), log2=sample, gc="gc",
            ).write_csv(file, separator="\t")  # fmt: skip
    return wide.columns[6:]


def cnvkit() -> None:
    """Both start from .cnn files, and each bin's GC is in them."""
    if not (program := shutil.which("cnvkit.py")):
        print("cnvkit: skipped, since there is no cnvkit.py")
        return
    with tempfile.TemporaryDirectory() as scratch:
        here = Path(scratch)
        _write_cnn("normals", here / "normals")
        samples = _write_cnn("cases", here / "cases")
        theirs, ours = here / "reference.cnn", here / "panel.rjref"
        built = (
            cost((program, "reference", *sorted((here / "normals").iterdir()), "-o", theirs)),
            cost((*RJACGH, "reference", here / "normals", "-o", ours)),
        )
        seconds, levels = 0.0, []
        for sample in samples:
            pair = (here / f"cases/{sample}.{kind}targetcoverage.cnn" for kind in ("", "anti"))
            cnr, cns = here / f"{sample}.cnr", here / f"{sample}.cns"
            seconds += cost(
                (program, "fix", *pair, theirs, "-o", cnr), (program, "segment", cnr, "-o", cns)
            )
            bins = table(cnr).select(pl.lit(sample).alias("sample"), "chromosome", "start")
            found = table(cns).select("chromosome", "start", mean="log2")
            levels.append(
                bins.join_asof(found, on="start", by="chromosome", check_sortedness=False)
            )
        print(
            "CNVkit, cut at 0.15:", panel_score(pl.concat(levels).rename({"chromosome": "chrom"}))
        )
        call = (*RJACGH, "call", "--reference", ours, "-o")
        batch = cost((*call, here / "out", here / "cases"))
        print("rjacgh:", panel_score(table(here / "out/probes.tsv")))
        single = cost(*((*call, here / s, here / f"cases/{s}.targetcoverage.cnn") for s in samples))
    print(f"CPU seconds for the reference: CNVkit {built[0]:.1f}, rjacgh {built[1]:.1f}")
    print(f"CPU seconds a sample: CNVkit {seconds / len(samples):.2f}")
    for title, own in (("all samples in one command", batch), ("a command a sample", single)):
        print(f"  rjacgh, {title}: {own / len(samples):.2f}, {seconds / own:.0f} times faster")


def _within(name: str, start: int, end: int) -> pl.DataFrame:
    """For each sample against its own cohort: the share of a region that is lost, and its level."""
    path = PANELS / f"{name}.tsv.gz"
    found = probes(path, reference=rjacgh.build_reference(path))
    inside = (pl.col("start") >= start) & (pl.col("end") <= end)
    return found.group_by("sample", maintain_order=True).agg(
        lost=(pl.col("call") == "loss").filter(inside).mean(),
        copies=2 * 2 ** pl.col("mean").filter(inside).median(),
        elsewhere=(pl.col("call") != "normal").filter(~inside).mean(),
    )


def germline() -> None:
    carriers = table(PANELS / "codex2_spikein_counts.truth.tsv.gz")["sample"].implode()
    found = _within("codex2_spikein_counts", 1_580_000, 1_620_100)
    lost, is_carrier = found["lost"] > 0.5, found["sample"].is_in(carriers)
    print(
        f"spiked loss: {(lost & is_carrier).sum()} of {is_carrier.sum()} carriers, and "
        f"{(lost & ~is_carrier).sum()} of the other {(~is_carrier).sum()}; "
        f"{found['elsewhere'].mean():.2%} of other bins called"
    )
    found = _within("cnmops_1000g_chr22_counts", 24_370_000, 24_390_000)
    right = sum(
        round(copies) == GSTT1.get(name, 2) and (lost > 0.5) == (name in GSTT1)
        for name, lost, copies, _ in found.rows()
    )
    print(
        f"GSTT1: right in {right} of {found.height}, with copies of",
        *found["copies"].sort().round(1),
        f"; {found['elsewhere'].mean():.2%} of other bins called",
    )
    for name, lost, copies, elsewhere in _within(
        "exomedepth_chr1_counts", 25_599_000, 25_656_000
    ).rows():
        print(f"RHD in {name}: {lost:.0%} lost, {copies:.1f} copies; {elsewhere:.1%} elsewhere")


def plasma() -> None:
    counts = rjacgh.read(DATA / "formats/MBC_315.ctDNA.reads.wig")
    ours = rjacgh.fit(counts, tracks=DATA / "tracks/track_hg19_1000kb.tsv.gz").probes()
    theirs = rjacgh.fit(rjacgh.read(DATA / "formats/ichorcna_MBC_315.correctedDepth.txt")).probes()
    both = ours.join(theirs, on=["chrom", "start"]).drop_nulls(["mean", "mean_right", "log2_right"])
    print(f"plasma: levels correlate at {both.select(pl.corr('mean', 'mean_right')).item():.3f}")


def heights() -> None:
    """Events are added to each tumour, and measured in the values that the sampler is given."""
    normals, cases = (table(PANELS / f"melanoma_{name}.tsv.gz") for name in ("normals", "cases"))
    tumours = [name for name in cases.columns if name.endswith("_T")]
    reference = rjacgh.build_reference(normals)

    def values(data: pl.DataFrame, sample: str, reference: rjacgh.Reference) -> np.ndarray:
        fit = rjacgh.fit(data, sample=sample, reference=reference, burn_in=0, draws=4, chains=1)
        return fit.table["adjusted"].to_numpy()

    for title, chrom, start, end, height in (
        ("1q", "1", 145e6, 250e6, 0.4),
        ("19, which is rich in GC", "19", 0, 60e6, -0.3),
        ("17p, faintly", "17", 0, 22e6, 0.1),
        ("3 Mb around CDKN2A", "9", 20.5e6, 23.5e6, -1.0),
    ):
        inside = (cases["chrom"] == chrom) & cases["start"].is_between(start, end)
        for own in (False, True):
            kept = []
            for sample in tumours[::4] if own else tumours:
                added = cases.with_columns(pl.col(sample) + height * inside)
                pair = (cases, added)
                used = [rjacgh.build_reference(each) if own else reference for each in pair]
                before, after = map(values, pair, [sample] * 2, used)
                change, on = after - before, inside.to_numpy()
                kept.append((np.nanmedian(change[on]) - np.nanmedian(change[~on])) / height)
            whose = "its own cohort" if own else "the normals"
            print(f"{title}, against {whose}: keeps {np.mean(kept):.1%}, at least {min(kept):.1%}")


def cohorts() -> None:
    """The events that a third of the tumours have without a reference, measured again with one."""
    for name in ("colorectal", "horlings_breast"):
        data = sets.real(name)
        before, after = probes(data), probes(data, reference=rjacgh.build_reference(data))
        both = before.with_columns(later=after["call"], level=after["mean"])
        shares = pl.len().over("chrom", "start", "call") / pl.len().over("chrom", "start")
        both = both.filter(pl.col("call") != "normal", shares >= 1 / 3, pl.col("chrom") != "23")
        noise = [
            each.group_by("sample").agg(pl.col(column).diff().abs().median())[column].median()
            for each, column in ((before, "log2"), (after, "adjusted"))
        ]
        print(
            f"{name}: {(both['call'] == both['later']).mean():.1%} of recurrent calls stay, at "
            f"{(both['level'] * both['mean']).sum() / (both['mean'] ** 2).sum():.1%} of their "
            f"height; neighbours differ by {noise[1]:.3f} in place of {noise[0]:.3f}"
        )


def scale() -> None:
    """200 normals of 300,000 bins with five components, as one table and as a file each."""
    rng, n = np.random.default_rng(1), 300_000
    chrom, index = np.divmod(np.arange(n), n // 20)
    gc, depth = rng.normal(0.45, 0.08, n).round(3), rng.normal(7, 0.7, n)
    place = pl.DataFrame({"chrom": chrom + 1, "start": index * 9000 + 1, "end": index * 9000 + 200})
    patterns = np.vstack([rng.normal(0, 0.1, (5, n)), gc - 0.45])
    with tempfile.TemporaryDirectory() as scratch:
        here, wide = Path(scratch), place.with_columns(gc=gc)
        (here / "files").mkdir()
        for i in range(200):
            counts = rng.poisson(2 ** (depth + rng.normal(size=6) @ patterns)).astype(np.int32)
            wide = wide.with_columns(pl.Series(f"N{i}", counts))
            place.with_columns(count=counts).write_csv(here / f"files/N{i}.tsv", separator="\t")
        wide.write_csv(here / "table.tsv", separator="\t")
        # A fresh process reports the peak of its one child.
        probe = (
            "import resource as r, subprocess, sys; subprocess.run(sys.argv[1:], check=True, "
            "capture_output=True); u = r.getrusage(r.RUSAGE_CHILDREN); "
            "print(f'{u.ru_utime + u.ru_stime:.1f} CPU seconds, {u.ru_maxrss / 2**20:.2f} GiB')"
        )
        for given in ("table.tsv", "files"):
            print(f"200 normals of 300,000 bins, from {given}: ", end="", flush=True)
            command = (*RJACGH, "reference", here / given, "-o", here / "big.rjref")
            subprocess.run([sys.executable, "-c", probe, *map(str, command)], check=True)
        print(rjacgh.load(here / "big.rjref"))


if __name__ == "__main__":
    logging.disable()
    warnings.simplefilter("ignore", rjacgh.ConvergenceWarning)
    parts = (melanoma, cnvkit, germline, plasma, heights, cohorts, scale)
    for part in parts:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
