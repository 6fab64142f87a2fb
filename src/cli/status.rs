//! `treeproof status`.

use std::error::Error;
use std::io::{self, Write};
use std::time::{Duration, UNIX_EPOCH};

use serde::Serialize;

use super::changes::write_changes;
use super::context::{Context, Outcome};
use super::run::{Verdict, named_tasks, write_headline};
use crate::fingerprint::Change;
use crate::run::{self, Drift, Snapshot, Task};
use crate::store::Store;
use crate::text::{inert, quoted};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  treeproof status -q || treeproof run")]
pub(super) struct Args {
    /// Checks of .treeproof.toml [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
}

/// The result of `treeproof status`.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct StatusReport {
    /// The version of this format: 1.
    schema: u32,
    verdict: Verdict,
    /// Why no check could be looked up; null otherwise.
    reason: Option<String>,
    checks: Vec<CheckStatus>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct CheckStatus {
    name: String,
    state: State,
    /// The state in words, with what changed other than files.
    detail: String,
    /// When it passed on this tree or, failing that, on any: an RFC 3339 time, or null.
    passed_at: Option<String>,
    /// The files that changed since it last passed.
    changes: Vec<Change>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
enum State {
    Passed,
    NoPass,
    Unknown,
}

pub(super) fn run(args: Args, context: &Context) -> Outcome {
    let (checks, reason) = match look_up(&args.names, context) {
        Ok(checks) => (checks, None),
        Err(error) if context.common.json => (Vec::new(), Some(error.to_string())),
        Err(error) => return Err(error),
    };
    let holds = |check: &CheckStatus| (check.state != State::Unknown).then_some(check.state == State::Passed);
    let verdict = Verdict::of(&checks.iter().map(holds).collect::<Vec<_>>());
    let report = StatusReport { schema: 1, verdict, reason, checks };
    context.report(&report, |out| write_report(out, &report))?;
    Ok(verdict.exit())
}

fn look_up(names: &[String], context: &Context) -> Result<Vec<CheckStatus>, Box<dyn Error>> {
    let root = crate::repo::locate(context.directory())?.root;
    let tasks = named_tasks(&root, names)?;
    let store = Store::for_work_tree(&root)?;
    let now = Snapshot::take(&root, &tasks, &context.settings()).map_err(run::Error::from)?;
    Ok(tasks.iter().map(|task| status(&store, task, &now)).collect())
}

fn status(store: &Store, task: &Task, now: &Snapshot) -> CheckStatus {
    let status = |state, detail: String, time: Option<u64>, changes| CheckStatus {
        name: task.name.clone(),
        state,
        detail,
        passed_at: time
            .map(|time| humantime::format_rfc3339(UNIX_EPOCH + Duration::from_secs(time)).to_string()),
        changes,
    };
    let key = match task.key(now) {
        Ok(key) => key,
        Err(error) => return status(State::Unknown, format!("has no result: {error}"), None, Vec::new()),
    };
    if let Some(time) = run::passed_at(store, &key) {
        return status(State::Passed, "has passed".into(), Some(time), Vec::new());
    }
    match run::drift(store, task, &key, now) {
        Ok(Some(drift)) => status(State::NoPass, explain(&drift), Some(drift.passed_at), drift.files),
        Ok(None) => status(State::NoPass, "has not passed yet".into(), None, Vec::new()),
        Err(error) => status(State::NoPass, format!("has no pass on record: {error}"), None, Vec::new()),
    }
}

fn explain(drift: &Drift) -> String {
    let mut changed = Vec::new();
    changed.extend(drift.definition.then(|| "its definition".to_owned()));
    changed.extend(drift.global_ignore.then(|| "the global ignore file".to_owned()));
    changed.extend(drift.variables.iter().map(|name| format!("${name}")));
    changed.extend((!drift.files.is_empty()).then(|| "these files".to_owned()));
    if changed.is_empty() {
        "passed on this tree once, and has failed since or lost its record".into()
    } else {
        format!("has not passed since a change to {}", changed.join(", "))
    }
}

fn write_report(out: &mut dyn Write, report: &StatusReport) -> io::Result<()> {
    let word = match report.verdict {
        Verdict::Passed => "PASSED",
        Verdict::Failed => "NOT PASSED",
        Verdict::Unknown => "UNKNOWN",
    };
    let named =
        |state| report.checks.iter().filter(move |check| check.state == state).map(|check| &check.name);
    write_headline(out, word, report.verdict, named(State::Passed).count(), report.checks.len())?;
    for check in &report.checks {
        writeln!(out, "  {} {}", quoted(check.name.as_bytes()), inert(check.detail.as_bytes()))?;
        write_changes(out, &check.changes)?;
    }
    let missing: Vec<_> = named(State::NoPass).map(|name| shell_words::quote(name)).collect();
    if missing.is_empty() {
        Ok(())
    } else {
        writeln!(out, "Run `treeproof run {}`.", inert(missing.join(" ").as_bytes()))
    }
}
