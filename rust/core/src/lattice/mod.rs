//! Purity, ploidy and the copies of each allele, given the draws of the default model.
//!
//! A stretch of the genome shows a level and a lesser share. In a tumour these lie near the points
//! of a lattice, whose place and spacing give ploidy and purity. See docs/purity.md.

pub mod evidence;
pub mod labels;
mod likelihood;
pub mod params;
mod points;
mod search;
pub mod solutions;
mod target;
#[cfg(test)]
mod tests;
