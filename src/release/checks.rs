//! The conditions on the required checks, wherever their passes come from.

use std::path::PathBuf;

use super::condition::{Condition, Subject};
use super::proof::Accepted;
use crate::run::{self, Attempt, CheckRun, Key, Snapshot, Task};
use crate::store::Store;
use crate::text::quoted;

/// Where the passes of the required checks come from.
pub(crate) enum Passes {
    Recorded,
    /// The checks are run now.
    Fresh,
    Proof {
        file: PathBuf,
        signers: PathBuf,
    },
    Waived,
}

/// `now` is `None` where the tree could not be measured.
pub(super) fn recorded(
    task: &Task,
    now: Option<&Snapshot>,
    store: &Result<Store, crate::store::Error>,
) -> Condition {
    with_key(task, now, |key| match store {
        Err(error) => Subject::Check
            .not_measured(about(task, format_args!("cannot be looked up: {error}")))
            .remedy("Pass --run."),
        Ok(store) if run::passed_at(store, &key).is_some() => {
            Subject::Check.held(about(task, "has passed on this tree"))
        }
        Ok(_) => Subject::Check
            .refused(about(task, "has no pass for this tree"))
            .remedy(format_args!("Run `treeproof run {}`, or pass --run.", shell_words::quote(&task.name))),
    })
}

pub(super) fn not_run(task: &Task) -> Condition {
    Subject::Check.not_measured(about(task, "was not run, since another condition does not hold"))
}

/// A pass counts only for the tree that the gate read after all checks had run.
pub(super) fn fresh(tasks: &[Task], attempts: Vec<Attempt>, now: Option<&Snapshot>) -> Vec<Condition> {
    let passed: Vec<_> = attempts.iter().map(|attempt| attempt.passed_key().cloned()).collect();
    let judge = |(index, (task, run)): (usize, (&Task, CheckRun))| match run.result.holds() {
        None => Subject::Check.not_measured(about(task, run.detail)),
        Some(false) => Subject::Check.refused(about(task, run.detail)).remedy("Commit a fix, and try again."),
        Some(true) => with_key(task, now, |key| match passed[index] == Some(key) {
            true => Subject::Check.held(about(task, "passed just now")),
            false => Subject::Check
                .refused(about(task, "passed, and the tree changed after that"))
                .remedy("Stop what writes to the tree, and try again."),
        }),
    };
    tasks.iter().zip(CheckRun::all(tasks, attempts)).enumerate().map(judge).collect()
}

pub(super) fn proven(task: &Task, proof: &Accepted) -> Condition {
    let checks = &proof.predicate.checks;
    if checks.iter().any(|check| check.name == task.name && check.definition == task.definition) {
        return Subject::Check.held(about(task, "has passed, by the proof"));
    }
    let why = if proof.predicate.checks_waived { ", whose checks were waived" } else { "" };
    Subject::Check
        .refused(about(task, format_args!("is not in the proof{why}")))
        .remedy("Make the proof with `treeproof prove --run`.")
}

fn with_key(task: &Task, now: Option<&Snapshot>, judge: impl FnOnce(Key) -> Condition) -> Condition {
    match now.map(|now| task.key(now)) {
        Some(Ok(key)) => judge(key),
        Some(Err(error)) => misdefined(&error),
        None => {
            Subject::Check.not_measured(about(task, "has no result, since the tree could not be measured"))
        }
    }
}

pub(super) fn misdefined(error: &run::Error) -> Condition {
    Subject::Check.not_measured(error).remedy("Correct .treeproof.toml, and commit it.")
}

fn about(task: &Task, predicate: impl std::fmt::Display) -> String {
    format!("check {} {predicate}", quoted(task.name.as_bytes()))
}
