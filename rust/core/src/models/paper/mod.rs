//! The model of Rueda & Díaz-Uriarte (2007), with the priors of the paper or of the R package.
//!
//! The kernels ([`transitions`], [`filter`]) work on [`lanes`] in either precision. The moves
//! ([`moves`], [`gibbs`], [`pilot`]) leave the [`target`] invariant, and [`sampler`] orders them.

// The kernels index their slices: `zip` is not always inlined into code for another instruction set.
#![allow(clippy::needless_range_loop)]

pub mod filter;
pub mod gibbs;
pub mod lanes;
pub mod moves;
pub mod params;
pub mod pilot;
pub mod prior;
pub mod sampler;
pub mod simulate;
pub mod target;
pub mod transitions;
