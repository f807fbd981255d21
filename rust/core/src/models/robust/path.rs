//! The hidden path: segments between redraws, and the probes that are outliers.

use std::ops::Range;

#[derive(Debug, Clone, Default)]
pub struct Path {
    /// The first probe of each segment, then the number of probes.
    pub starts: Vec<u32>,
    /// Each segment's state: a focal one, or a shared one counted from `FOCAL`.
    pub states: Vec<u8>,
    /// In order, except between the filter and the next draw of the outliers.
    pub outliers: Vec<u32>,
}

impl Path {
    /// Each segment's probes and state.
    pub fn segments(&self) -> impl Iterator<Item = (Range<usize>, usize)> {
        let segments = self.starts.windows(2).zip(&self.states);
        segments.map(|(ends, &state)| (ends[0] as usize..ends[1] as usize, usize::from(state)))
    }
}
