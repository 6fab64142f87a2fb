//! `gate -- COMMAND`: the command, and the second proof after it.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::ExitStatus;

use serde::Serialize;

use super::{Proven, Verdict};
use crate::check::{self, Options, Report};
use crate::fingerprint::{Change, Coverage};
use crate::repo::Repo;
use crate::run::{Interrupts, program};
use crate::scan::{Gap, Settings};
use crate::text::quoted;

/// What became of the command after `--`.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct CommandReport {
    pub(crate) outcome: CommandOutcome,
    /// The outcome in words. It names the program and none of its arguments, which may be secret.
    pub(crate) detail: String,
    /// Null where it did not run, or a signal ended it.
    exit_code: Option<i32>,
    /// The check that followed it.
    pub(crate) after: Option<Report>,
    /// Files whose bytes changed although they still match the commit, as by new line endings.
    pub(crate) changes: Vec<Change>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum CommandOutcome {
    /// The gate did not hold.
    NotRun,
    /// Exit 0, and the tree is as it was.
    Succeeded,
    /// It could not be started or did not exit 0, and the tree is as it was.
    Failed,
    /// It ran, and the tree or HEAD changed.
    TreeChanged,
    /// It ran, and the tree could not be measured after it.
    TreeUnknown,
}

impl CommandOutcome {
    pub(crate) fn verdict(self, gate: Verdict) -> Verdict {
        match self {
            Self::NotRun | Self::Succeeded => gate,
            Self::Failed => Verdict::Failed,
            Self::TreeChanged => Verdict::Changed,
            Self::TreeUnknown => Verdict::Unknown,
        }
    }
}

/// Runs `words`, which is not empty, if the gate held. With `spare_stdout` its output goes to standard error.
pub(crate) fn run_gated(
    proven: Option<&Proven>,
    words: &[OsString],
    directory: &Path,
    spare_stdout: bool,
    settings: &Settings,
) -> CommandReport {
    let name = quoted(words[0].as_encoded_bytes());
    let report = |outcome, detail: &str| CommandReport {
        outcome,
        detail: format!("{name} {detail}"),
        exit_code: None,
        after: None,
        changes: Vec::new(),
    };
    let Some(proven) = proven else { return report(CommandOutcome::NotRun, "was not run") };
    let status = match execute(proven, words, directory, spare_stdout) {
        Ok(status) => status,
        Err(error) => return report(CommandOutcome::Failed, &format!("could not be started: {error}")),
    };
    let (after, changes) = measure_again(proven, settings);
    let (outcome, tree) = match (after.verdict, changes.as_deref()) {
        (check::Verdict::Clean, Some([])) if status.success() => (CommandOutcome::Succeeded, "is as it was"),
        (check::Verdict::Clean, Some([])) => (CommandOutcome::Failed, "is as it was"),
        (check::Verdict::Dirty, _) | (_, Some([_, ..])) => {
            (CommandOutcome::TreeChanged, "changed: what it released may not be the commit")
        }
        (check::Verdict::Unknown, _) | (_, None) => {
            (CommandOutcome::TreeUnknown, "could not be proven after it")
        }
    };
    CommandReport {
        exit_code: status.code(),
        changes: changes.filter(|_| after.verdict != check::Verdict::Dirty).unwrap_or_default(),
        after: Some(after),
        ..report(outcome, &format!("ran ({status}), and the tree {tree}"))
    }
}

/// The command shares the terminal, since a publisher may ask for a password. So Ctrl-C reaches it directly.
fn execute(
    proven: &Proven,
    words: &[OsString],
    directory: &Path,
    spare_stdout: bool,
) -> io::Result<ExitStatus> {
    let mut command = program(&std::path::absolute(directory)?, &words[0], &words[1..]);
    command.env("TREEPROOF_COMMIT", proven.commit.id.to_string());
    if spare_stdout {
        command.stdout(io::stderr());
    }
    Interrupts::catch()?.wait_for(command.spawn()?)
}

/// The changes are `None` where there is no fingerprint.
fn measure_again(proven: &Proven, settings: &Settings) -> (Report, Option<Vec<Change>>) {
    let options =
        Options { commit: Some(proven.commit.id.to_string()), policy_commit: None, ..proven.options.clone() };
    match Repo::discover(&proven.repo.location().root, &settings.user) {
        Err(error) => (Report::unmeasured(&options, Gap::repository(b"", &error)), None),
        Ok(repo) => {
            let coverage = Coverage { scope: options.scope.clone(), ..Coverage::default() };
            let (report, now) = check::measure_with_fingerprint(&repo, &options, &coverage, settings);
            let now = now.map(|now| now.manifest.select(|path| options.scope.contains(path)));
            (report, now.map(|now| now.changes_from(&proven.manifest)).ok())
        }
    }
}
