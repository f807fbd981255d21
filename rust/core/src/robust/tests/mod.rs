//! The sampler against enumeration, a scalar twin, the prior and simulation.
