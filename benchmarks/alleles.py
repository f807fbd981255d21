"""CPU time to read a million sites, beside a bare polars.read_csv, and to prepare 20,000.

python benchmarks/alleles.py
"""

import gzip
import logging
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from contamination import INPUTS, tumour
from timing import cpu_seconds

import rjacgh
from rjacgh.data.probes import to_probes
from rjacgh.prepare import prepare

c, lit = pl.col, pl.lit


def inputs(table: pl.DataFrame) -> Iterator[tuple[str, bytes]]:
    def text(*columns: str, **named: object) -> bytes:
        return table.select("chrom", "pos", *columns, **named).write_csv(separator="\t").encode()

    def sample(whose: str) -> pl.Expr:
        return pl.format("0/1:{},{}:80:99:1035,0,1186", whose + "ref", whose + "alt")

    yield "table.tsv", text("log2", "ref", "alt", "normal_ref", "normal_alt")
    yield "baf.tsv", text("log2", "baf")
    files = {"File1R": "normal_ref", "File1A": "normal_alt", "File2R": "ref", "File2A": "alt"}
    others = {f"File{i}{kind}": 0 for i in "12" for kind in "ED"}
    yield "pileup.tsv", text(Ref=lit("A"), Alt=lit("G"), **files, **others)
    bases = {"REF_NUCLEOTIDE": lit("A"), "ALT_NUCLEOTIDE": lit("G")}
    yield "gatk.tsv", text(REF_COUNT="ref", ALT_COUNT="alt", **bases)
    yield "allelecounter.tsv", text(Count_A="ref", Count_C=0, Count_G="alt", Count_T=0)
    fixed = {"ID": ".", "REF": "A", "ALT": "G", "QUAL": "996.23", "FILTER": "PASS"}
    fixed |= {"INFO": "AC=1;AF=0.5;DP=160;FS=0.0;MQ=60.0;QD=14.2", "FORMAT": "GT:AD:DP:GQ:PL"}
    body = text(**{k: lit(v) for k, v in fixed.items()}, TUMOR=sample(""), NORMAL=sample("normal_"))
    vcf = b"##fileformat=VCFv4.2\n" + body.replace(b"chrom\tpos", b"#CHROM\tPOS", 1)
    yield "pair.vcf", vcf
    yield "pair.vcf.gz", gzip.compress(vcf, 1)


def main() -> None:
    logging.disable(logging.WARNING)
    one = tumour(np.random.default_rng(1), 0).with_columns(c("log2", "baf").round(4))
    table = pl.concat(one.with_columns(chrom=i + 1) for i in range(50))
    with tempfile.TemporaryDirectory() as folder:
        for name, content in inputs(table):
            (path := Path(folder, name)).write_bytes(content)
            bare = partial(pl.read_csv, path, separator="\t", comment_prefix="##")
            ours, polars = cpu_seconds(partial(rjacgh.read, path), bare)
            print(f"read {name:20} {ours:.3f} s, {ours / polars:.1f} times polars")
    for name, form in INPUTS.items():
        (seconds,) = cpu_seconds(partial(prepare, to_probes(form(one)), rjacgh.Settings()))
        print(f"prepare {name:20} {1000 * seconds:.1f} ms")


if __name__ == "__main__":
    main()
