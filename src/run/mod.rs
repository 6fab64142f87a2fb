//! Running checks, and the passes that they earn.

mod interrupt;
mod key;
mod passes;
mod process;
mod report;
mod runner;
mod task;

pub(crate) use interrupt::Interrupts;
pub(crate) use key::{Key, Snapshot};
pub(crate) use passes::{Drift, drift, earned_at, passed_at};
pub(crate) use process::Output;
pub(crate) use report::CheckRun;
pub(crate) use runner::{Attempt, Event, Outcome, Runner};
pub(crate) use task::{Task, coverage, definition, program};

use crate::fingerprint::Unknown;
use crate::text::quoted;

/// Why a check can be neither run nor found to have passed.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("check {}, `{key}`: {why}", quoted(check.as_bytes()))]
    Pathspec { check: String, key: &'static str, why: String },
    #[error("the tree could not be measured: {0}")]
    Unmeasured(#[from] Unknown),
    #[error("check {} runs itself", quoted(.0.as_bytes()))]
    Recursion(String),
}
