//! Reversible-jump samplers over distance-aware hidden Markov models of DNA copy number.
//!
//! One of the [`models`] takes observations ([`data`]). [`mcmc`] runs its
//! chains until they agree on what [`posterior`] makes of their draws. [`cohort`] compares samples.
//! The crate knows no Python and no files.

pub mod alleles;
pub mod cohort;
pub mod data;
pub mod depth;
pub mod error;
pub mod lattice;
pub mod mcmc;
pub mod models;
pub mod patient;
pub mod posterior;
pub mod simd;
