//! The likelihood of allele shares at SNPs, given the lesser allele's share b in the sample.

pub mod noise;
pub mod sites;
pub mod sums;
