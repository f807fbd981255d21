//! Questions about whole paths: loops over the draws.
