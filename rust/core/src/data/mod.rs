//! What goes into a sampler and what comes out, as plain arrays.

pub mod draws;
pub mod observations;
pub mod scale;
