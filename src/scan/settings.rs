//! How a measurement is run, as opposed to what it covers.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use crate::limits;
use crate::repo::UserDirs;

/// How a measurement is run. Only `user` can bear on its result.
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    /// Where the global Git config and ignore file are.
    pub user: UserDirs,
    /// Threads to read with. `None` is one for each core, and more while they wait for the disk.
    pub jobs: Option<NonZeroUsize>,
    /// When to give up and answer UNKNOWN.
    pub timeout: Duration,
    /// Called on the calling thread, many times a second.
    pub progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
}

impl Settings {
    /// Default threads, a timeout of ten minutes, and no progress reports.
    pub fn new(user: UserDirs) -> Self {
        Self { user, jobs: None, timeout: limits::TIMEOUT, progress: None }
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { user, jobs, timeout, progress: _ } = self;
        out.debug_struct("Settings")
            .field("user", user)
            .field("jobs", jobs)
            .field("timeout", timeout)
            .finish_non_exhaustive()
    }
}

/// How far a measurement has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// Committed paths that are dealt with.
    pub done: u64,
    /// Committed paths known so far; each submodule adds its own.
    pub total: u64,
    /// Time since the measurement began.
    pub elapsed: Duration,
    /// Whether this is the last report of the measurement.
    pub finished: bool,
}
