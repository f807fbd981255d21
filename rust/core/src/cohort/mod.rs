//! Questions about many samples: loops over their draws and permutations.
