//! The models, each a [`crate::mcmc::chain::Model`].

pub mod paper;
