//! How a run tells of its progress, and hears that it should stop.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::error::{Error, Result};

/// Progress and cancellation, shared with the thread that waits for the run.
#[derive(Debug, Default)]
pub struct Monitor {
    pub done: AtomicU64,
    /// Sweeps planned so far; it grows with each round.
    pub planned: AtomicU64,
    pub cancelled: AtomicBool,
}

impl Monitor {
    pub(crate) fn tick(&self) -> Result<()> {
        self.done.fetch_add(1, Relaxed);
        self.check()
    }

    /// Fails once the run has been cancelled.
    pub(crate) fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub(crate) fn plan(&self, sweeps: usize) {
        self.planned.fetch_add(sweeps as u64, Relaxed);
    }
}
