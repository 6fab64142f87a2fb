//! `treeproof run`.

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

use super::changes::write_changes;
use super::context::{Context, Exit, Outcome};
use super::style::{self, DIM};
use crate::guard::{Gauge, locks};
use crate::policy::{FILE_NAME, Policy};
use crate::run::{CheckRun, Event, Output, Runner, Task};
use crate::store::Store;
use crate::text::{counted, inert, quoted};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  treeproof run test\n  treeproof run -- cargo test")]
pub(super) struct Args {
    /// Checks of .treeproof.toml [default: all]
    #[arg(value_name = "NAME", conflicts_with = "command")]
    names: Vec<String>,
    /// A command to run here, in place of the policy's checks. It satisfies no `require`
    #[arg(value_name = "COMMAND", last = true)]
    command: Vec<OsString>,
    /// Run even where a pass is on record
    #[arg(long)]
    force: bool,
}

/// The result of `treeproof run`.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct RunReport {
    /// The version of this format: 1.
    schema: u32,
    verdict: Verdict,
    /// Why no check could be tried; null otherwise.
    reason: Option<String>,
    /// In the order in which they were run.
    checks: Vec<CheckRun>,
}

/// Whether every check holds for the tree as it is.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(super) enum Verdict {
    Passed,
    Failed,
    Unknown,
}

impl Verdict {
    /// From whether each check holds. A failure outweighs missing evidence, and no checks are no pass.
    pub(super) fn of(holds: &[Option<bool>]) -> Self {
        if holds.contains(&Some(false)) {
            Self::Failed
        } else if holds.is_empty() || holds.contains(&None) {
            Self::Unknown
        } else {
            Self::Passed
        }
    }

    pub(super) fn exit(self) -> Exit {
        match self {
            Self::Passed => Exit::Yes,
            Self::Failed => Exit::No,
            Self::Unknown => Exit::Unknown,
        }
    }
}

pub(super) fn run(args: Args, context: &Context) -> Outcome {
    let (checks, reason) = match run_checks(args, context) {
        Ok(checks) => (checks, None),
        Err(error) if context.common.json => (Vec::new(), Some(error.to_string())),
        Err(error) => return Err(error),
    };
    let verdict = Verdict::of(&checks.iter().map(|check| check.result.holds()).collect::<Vec<_>>());
    let report = RunReport { schema: 1, verdict, reason, checks };
    if let Some(cause) = report.checks.iter().find_map(|check| check.unrecorded.as_ref()) {
        writeln!(anstream::stderr(), "treeproof: nothing was recorded: {cause}")?;
    }
    context.report(&report, |out| write_report(out, &report))?;
    Ok(verdict.exit())
}

fn run_checks(args: Args, context: &Context) -> Result<Vec<CheckRun>, Box<dyn Error>> {
    let location = crate::repo::locate(context.directory())?;
    let root = &location.root;
    let tasks = if args.command.is_empty() {
        named_tasks(root, &args.names)?
    } else {
        vec![Task::bare(root, &location.prefix_of(context.directory())?, args.command)]
    };
    let runner = Runner {
        root,
        tasks: &tasks,
        store: &Store::for_work_tree(root),
        settings: &context.settings(),
        output: output(context),
        force: args.force,
        deadline: None,
        observe: &|event| announce(context, event),
    };
    let checks = CheckRun::all(&tasks, runner.run(None));
    let end_lock = |store| locks::end_after_run(store, &Gauge::new(context.settings()), &(&location).into());
    match runner.store.as_ref().map_or(Ok(false), end_lock) {
        Ok(true) if !context.common.quiet => {
            writeln!(anstream::stderr(), "treeproof: this pass ends the test lock")?
        }
        Ok(_) => {}
        Err(error) => writeln!(anstream::stderr(), "treeproof: the test lock stays: {error}")?,
    }
    Ok(checks)
}

/// The checks of the policy on disk that have these names, or all of them. There is at least one.
pub(super) fn named_tasks(root: &Path, names: &[String]) -> Result<Vec<Task>, Box<dyn Error>> {
    let policy = Policy::from_work_tree(root)?
        .ok_or_else(|| format!("this work tree has no {FILE_NAME}; `treeproof init` writes one"))?;
    if let Some(name) = names.iter().find(|name| !policy.checks.contains_key(*name)) {
        return Err(policy.no_such_check(name).into());
    }
    let checks = policy.select((!names.is_empty()).then_some(names));
    if checks.is_empty() {
        return Err(format!("{FILE_NAME} has no checks; add a [checks.NAME] table with a `run` key").into());
    }
    Ok(Task::all(root, &checks)?)
}

fn output(context: &Context) -> Output {
    match (context.common.quiet, context.common.json) {
        (true, _) => Output::Capture,
        (false, true) => Output::StreamToStderr,
        (false, false) => Output::Stream,
    }
}

pub(super) fn announce(context: &Context, event: Event) {
    if context.common.quiet {
        return;
    }
    let out = &mut anstream::stderr();
    // Progress that cannot be shown changes no result.
    let _ = match event {
        Event::Waiting => writeln!(out, "{DIM}waiting for another check in this work tree{DIM:#}"),
        Event::Starting(task) => writeln!(out, "{DIM}running {}{DIM:#}", quoted(task.name.as_bytes())),
        Event::Changed(task, changes) => writeln!(
            out,
            "{DIM}the tree changed while {} ran, so it runs once more:{DIM:#}",
            quoted(task.name.as_bytes())
        )
        .and_then(|()| write_changes(out, changes)),
    };
}

fn write_report(out: &mut dyn Write, report: &RunReport) -> io::Result<()> {
    let word = match report.verdict {
        Verdict::Passed => "PASSED",
        Verdict::Failed => "FAILED",
        Verdict::Unknown => "UNKNOWN",
    };
    let passed = report.checks.iter().filter(|check| check.result.holds() == Some(true)).count();
    write_headline(out, word, report.verdict, passed, report.checks.len())?;
    for check in &report.checks {
        writeln!(out, "  {} {}", quoted(check.name.as_bytes()), inert(check.detail.as_bytes()))?;
        write_changes(out, &check.changes)?;
    }
    Ok(())
}

pub(super) fn write_headline(
    out: &mut dyn Write,
    word: &str,
    verdict: Verdict,
    passed: usize,
    all: usize,
) -> io::Result<()> {
    writeln!(
        out,
        "{}  {passed} of {} passed on this tree",
        style::verdict(word, verdict.exit()),
        counted(all as u64, "check")
    )
}
