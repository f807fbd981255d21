//! Reversible-jump samplers over distance-aware hidden Markov models of DNA copy number.
//!
//! Data flows one way: [`observations`] → a model ([`robust`] or [`paper`]) → chains ([`chain`],
//! driven by [`run`]) → [`draws`] → summaries. The crate knows no Python and no files.

pub mod chain;
pub mod cohort;
pub mod diagnostics;
pub mod draws;
pub mod error;
pub mod labels;
pub mod mcmc;
pub mod observations;
pub mod paper;
pub mod queries;
pub mod robust;
pub mod run;
pub mod segments;
pub mod simd;
pub mod threshold;
