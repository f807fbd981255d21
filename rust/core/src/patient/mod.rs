//! The loops behind the joint fit of a patient's samples. See docs/patients.md.

pub mod phased;
pub mod splice;
