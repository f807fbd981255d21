//! The models. Their mathematics differs, so they share only what [`crate::mcmc`] provides.

pub mod paper;
pub mod redraw;
pub mod robust;
