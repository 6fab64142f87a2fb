//! What became of a check, in words and as JSON.

use serde::Serialize;

use super::{Attempt, Outcome, Task};
use crate::fingerprint::Change;

/// What became of one check.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct CheckRun {
    /// The check's name, or the program of a bare command.
    pub(crate) name: String,
    pub(crate) result: RunResult,
    /// The result in words.
    pub(crate) detail: String,
    /// The exit code of a command that failed; null otherwise, and after a signal.
    exit_code: Option<i32>,
    /// How often the command was started.
    runs: u32,
    /// The files that kept it from passing by changing.
    pub(crate) changes: Vec<Change>,
    /// Why the store does not reflect this result; null where it does.
    pub(crate) unrecorded: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum RunResult {
    Passed,
    AlreadyPassed,
    Failed,
    TimedOut,
    Unstable,
    Interrupted,
    Unknown,
}

impl RunResult {
    /// Whether the check holds; `None` where that was not measured.
    pub(crate) fn holds(self) -> Option<bool> {
        match self {
            Self::Passed | Self::AlreadyPassed => Some(true),
            Self::Failed | Self::TimedOut | Self::Unstable => Some(false),
            Self::Interrupted | Self::Unknown => None,
        }
    }
}

impl CheckRun {
    /// One for each task. Those beyond the attempts were not reached.
    pub(crate) fn all(tasks: &[Task], attempts: Vec<Attempt>) -> Vec<Self> {
        let mut attempts = attempts.into_iter();
        tasks.iter().map(|task| Self::new(task, attempts.next())).collect()
    }

    fn new(task: &Task, attempt: Option<Attempt>) -> Self {
        let (outcome, runs, unrecorded) = match attempt {
            Some(Attempt { outcome, runs, unrecorded, .. }) => (outcome, runs, unrecorded),
            None => (Outcome::Interrupted, 0, None),
        };
        let (mut exit_code, mut changes) = (None, Vec::new());
        let (result, detail) = match outcome {
            Outcome::Passed => (RunResult::Passed, "passed".into()),
            Outcome::AlreadyPassed => {
                (RunResult::AlreadyPassed, "has passed on this tree; --force runs it again".into())
            }
            Outcome::Failed(status) => {
                exit_code = status.code();
                (RunResult::Failed, format!("failed ({status})"))
            }
            Outcome::NotStarted(error) => (RunResult::Failed, format!("could not be started: {error}")),
            Outcome::TimedOut => {
                let limit =
                    task.timeout.map(|timeout| format!(" after {}", humantime::format_duration(timeout)));
                (RunResult::TimedOut, format!("timed out{}", limit.unwrap_or_default()))
            }
            Outcome::OutOfTime => (RunResult::Unknown, "did not fit in the time that was left".into()),
            Outcome::Interrupted => (RunResult::Interrupted, "was interrupted".into()),
            Outcome::Unstable(changed) => {
                changes = changed;
                (
                    RunResult::Unstable,
                    "is unstable: the tree keeps changing; ignore such files, or leave them out of `inputs`"
                        .into(),
                )
            }
            Outcome::PinChanged(changed) => {
                changes = changed;
                (
                    RunResult::Unstable,
                    "is unstable: a pinned file changed meanwhile; review it, and run again".into(),
                )
            }
            Outcome::Unknown(error) => (RunResult::Unknown, format!("has no result: {error}")),
        };
        Self { name: task.name.clone(), result, detail, exit_code, runs, changes, unrecorded }
    }
}
