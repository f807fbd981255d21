//! The reads of each allele in the records of a VCF file, under the usual callers' keys.
//!
//! noodles splits the records. Their values are taken as text, since callers break the types that
//! their own headers declare, and disagree on those of `AD` and `RD`.

use noodles_vcf::{Record, io::Reader};
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::InputError;

/// A sample with more than this share of reads on further alleles has no counts at the site.
const MOST_OTHER: f32 = 0.05;
const KEYS: [&str; 10] = ["AD", "RD", "RO", "AO", "AU", "CU", "GU", "TU", "GT", "FA"];

type Reads = [f32; 2];
const NO_READS: Reads = [f32::NAN; 2];

/// The single-base sites of a file.
#[derive(Default)]
struct Sites {
    /// The name of each run of sites on one chromosome.
    chroms: Vec<String>,
    run: Vec<u32>,
    pos: Vec<i64>,
    /// In upper-case ASCII, and `N` where the record names none.
    alt: Vec<u8>,
    /// By site, sample and allele.
    reads: Vec<f32>,
    /// By site and sample: whether it has the genotype `0` that MuTect 1 gives its normal.
    mutect_normal: Vec<bool>,
    n_records: usize,
}

fn base(allele: &str) -> Option<u8> {
    match allele.as_bytes() {
        [base] if b"ACGTacgt".contains(base) => Some(base.to_ascii_uppercase()),
        _ => None,
    }
}

fn count(text: &str) -> Result<f32, String> {
    match text.parse::<f32>() {
        Ok(count) if count.is_finite() && count >= 0.0 => Ok(count),
        _ if matches!(text, "." | "") => Ok(f32::NAN),
        _ => Err(format!("{text:.40} is not a count of reads")),
    }
}

fn first(list: &str) -> Result<f32, String> {
    count(list.split(',').next().unwrap_or(list))
}

/// The reference's reads, and a list of those of each other allele.
fn of_first_alt(reference: &str, others: &str) -> Result<Reads, String> {
    let (reference, mut others) = (count(reference)?, others.split(',').map(count));
    let alt = others.next().unwrap_or(Ok(f32::NAN))?;
    let further: f32 = others.sum::<Result<_, _>>()?;
    Ok(if further > MOST_OTHER * (reference + alt) { NO_READS } else { [reference, alt] })
}

/// From one sample's values, in the order of `KEYS`.
fn reads(values: [Option<&str>; KEYS.len()], bases: [u8; 2]) -> Result<Reads, String> {
    let [ad, rd, ro, ao, a, c, g, t, ..] = values;
    let tiers = bases.map(|base| match base {
        b'A' => a,
        b'C' => c,
        b'G' => g,
        b'T' => t,
        _ => None,
    });
    if let Some((reference, others)) = ad.and_then(|list| list.split_once(',')) {
        of_first_alt(reference, others)
    } else if let (Some(reference), Some(alt)) = (ro, ao) {
        of_first_alt(reference, alt) // FreeBayes.
    } else if let (Some(reference), Some(alt)) = (rd.filter(|one| !one.contains(',')), ad) {
        of_first_alt(reference, alt) // VarScan.
    } else if let [Some(reference), Some(alt)] = tiers {
        Ok([first(reference)?, first(alt)?]) // Strelka's somatic calls.
    } else if let (Some(reference), b'N') = (ad, bases[1]) {
        of_first_alt(reference, "0")
    } else {
        Ok(NO_READS)
    }
}

impl Sites {
    fn add(&mut self, record: &Record, n_samples: usize) -> Result<(), String> {
        let (samples, alts) = (record.samples(), record.alternate_bases());
        if samples.iter().count() != n_samples {
            return Err(format!("it lacks a column for each of {n_samples} samples"));
        }
        let alt = match alts.as_ref().split(',').next() {
            None | Some("" | "." | "<*>" | "<X>" | "<NON_REF>") => Some(b'N'),
            Some(allele) => base(allele),
        };
        let (Some(reference), Some(alt)) = (base(record.reference_bases()), alt) else {
            return Ok(());
        };
        let pos = record.variant_start().transpose().map_err(|_| "POS is not a whole number")?;
        let slots: Vec<_> =
            samples.keys().iter().map(|key| KEYS.iter().position(|&known| known == key)).collect();
        for sample in samples.iter() {
            let mut values = [None; KEYS.len()];
            for (slot, value) in slots.iter().zip(sample.as_ref().split(':')) {
                if let Some(slot) = *slot {
                    values[slot] = Some(value);
                }
            }
            self.reads.extend(reads(values, [reference, alt])?);
            self.mutect_normal.push(matches!(values, [.., Some("0"), Some(_)]));
        }
        let chrom = record.reference_sequence_name();
        if self.chroms.last().is_none_or(|last| last != chrom) {
            self.chroms.push(chrom.to_owned());
        }
        self.run.push(self.chroms.len() as u32 - 1);
        self.pos.push(pos.map_or(0, |pos| pos.get().try_into().unwrap_or(i64::MAX)));
        self.alt.push(alt);
        Ok(())
    }

    fn of(body: &[u8], first_line: usize, n_samples: usize) -> Result<Self, String> {
        let (mut sites, mut record) = (Self::default(), Record::default());
        let mut reader = Reader::new(body);
        let mut line = first_line;
        while let Some(&byte) = reader.get_ref().first() {
            if byte.is_ascii_whitespace() {
                line += usize::from(byte == b'\n');
                *reader.get_mut() = &reader.get_ref()[1..];
                continue;
            }
            reader
                .read_record(&mut record)
                .map_err(|error| format!("it is not a record of tab-separated fields ({error})"))
                .and_then(|_| sites.add(&record, n_samples))
                .map_err(|fault| format!("line {line}: {fault}. Write or copy the file again."))?;
            sites.n_records += 1;
            line += 1;
        }
        Ok(sites)
    }
}

/// The sites in the records that start at the byte `start`, on the line `first_line`.
#[pyfunction]
fn vcf_sites<'py>(
    py: Python<'py>,
    data: &[u8],
    start: usize,
    first_line: usize,
    n_samples: usize,
) -> PyResult<Bound<'py, PyDict>> {
    let body = data.get(start..).unwrap_or_default();
    let sites =
        py.detach(|| Sites::of(body, first_line, n_samples)).map_err(InputError::new_err)?;
    let found = PyDict::new(py);
    found.set_item("chroms", sites.chroms)?;
    found.set_item("run", sites.run.into_pyarray(py))?;
    found.set_item("pos", sites.pos.into_pyarray(py))?;
    found.set_item("alt", sites.alt.into_pyarray(py))?;
    found.set_item("reads", sites.reads.into_pyarray(py))?;
    found.set_item("mutect_normal", sites.mutect_normal.into_pyarray(py))?;
    found.set_item("n_records", sites.n_records)?;
    Ok(found)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(vcf_sites, module)?)
}
