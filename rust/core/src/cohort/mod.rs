//! Questions about many samples: loops over their draws and permutations.

pub mod association;
pub mod prec;
pub mod shifts;
pub mod stretches;
