//! The loops that turning depths into ratios needs. The method is in `docs/references.md`.

pub mod pools;
pub mod products;
pub mod steps;
