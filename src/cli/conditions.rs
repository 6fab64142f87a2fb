//! What `gate`, `tag` and `prove` share: the gate's options, its report as text, and the log.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use super::context::{Context, Exit, pathspecs};
use super::findings::write_findings;
use super::style::{self, DIM, GREEN, RED, YELLOW};
use crate::check::{Allowance, Options};
use crate::release::{Condition, Gate, GateReport, Passes, Proven, State, Verdict};
use crate::store::{LogEntry, Store};
use crate::text::inert;

#[derive(clap::Args)]
#[command(next_help_heading = "Gate options")]
pub(super) struct GateOptions {
    /// Run the required checks now, whatever passes are on record
    #[arg(long, conflicts_with_all = ["proof", "no_checks"])]
    run: bool,
    /// Take the passes from another job's signed proof of this commit
    #[arg(long, value_name = "FILE", requires = "signers", conflicts_with = "no_checks")]
    proof: Option<PathBuf>,
    /// The keys that may sign that proof, in ssh-keygen's allowed signers format
    #[arg(long, value_name = "FILE", requires = "proof")]
    signers: Option<PathBuf>,
    /// Waive the required checks. That is recorded
    #[arg(long)]
    no_checks: bool,
    /// Accept a kind of missing evidence; never a difference. That is recorded
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    allow: Vec<Allowance>,
    /// Demand that HEAD is this commit: an id or a ref, with ~N or ^N
    #[arg(long, value_name = "REV")]
    commit: Option<String>,
    /// Count ignored files as differences too
    #[arg(long)]
    ignored: bool,
    /// Accept no conversion, and no excuse from core.fileMode or core.symlinks
    #[arg(long)]
    exact: bool,
    /// Demand a clean tree only within these paths, as in ':!dist'. That is recorded
    #[arg(value_name = "PATHSPEC", help_heading = None::<&str>)]
    pathspecs: Vec<OsString>,
}

impl GateOptions {
    pub(super) fn into_gate(self, context: &Context) -> Gate<'_> {
        let Self { run, proof, signers, no_checks, allow, commit, ignored, exact, .. } = self;
        let directory = context.directory();
        let passes = match proof.zip(signers) {
            Some((file, signers)) => {
                Passes::Proof { file: directory.join(file), signers: directory.join(signers) }
            }
            None if no_checks => Passes::Waived,
            None if run => Passes::Fresh,
            None => Passes::Recorded,
        };
        Gate {
            directory,
            settings: context.settings(),
            pathspecs: pathspecs(self.pathspecs),
            options: Options {
                allow: allow.into_iter().collect(),
                commit,
                ignored,
                exact,
                ..Options::default()
            },
            passes,
            tag: None,
            makes_tag: false,
            whole_commit: false,
        }
    }
}

/// Checks that are run now write to standard error, since standard output may be a proof or a command's.
pub(super) fn judge(gate: &Gate, context: &Context) -> (GateReport, Option<Proven>) {
    let output =
        if context.common.quiet { crate::run::Output::Capture } else { crate::run::Output::StreamToStderr };
    gate.judge(output, &|event| super::run::announce(context, event))
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Passed => Self::Yes,
            Verdict::Refused | Verdict::Failed | Verdict::Changed => Self::No,
            Verdict::Unknown => Self::Unknown,
        }
    }
}

pub(super) fn write_headline(out: &mut dyn Write, verdict: Verdict, text: &str) -> io::Result<()> {
    writeln!(
        out,
        "{}  {}",
        style::verdict(&verdict.name().to_uppercase(), verdict.into()),
        inert(text.as_bytes())
    )
}

pub(super) fn headline(report: &GateReport) -> String {
    let commit =
        report.commit.as_ref().map_or_else(|| "this tree".to_owned(), |id| format!("commit {}", &id[..12]));
    match report.verdict {
        Verdict::Passed => format!("the gate holds for {commit}"),
        Verdict::Unknown => format!("{commit} is not proven fit for release"),
        Verdict::Refused | Verdict::Failed | Verdict::Changed => format!("{commit} may not be released"),
    }
}

pub(super) fn write_gate(out: &mut dyn Write, report: &GateReport) -> io::Result<()> {
    write_headline(out, report.verdict, &headline(report))?;
    let width = report.conditions.iter().map(|condition| condition.state.name().len()).max().unwrap_or(0);
    for Condition { state, detail, remedy, .. } in &report.conditions {
        let colour = match state {
            State::Held => GREEN,
            State::Refused => RED,
            State::NotMeasured => YELLOW,
        };
        writeln!(out, "  {colour}{:width$}{colour:#}  {}", state.name(), inert(detail.as_bytes()))?;
        remedy
            .iter()
            .try_for_each(|remedy| writeln!(out, "  {:width$}  {}", "", inert(remedy.as_bytes())))?;
    }
    write_findings(out, &report.check.findings)?;
    report.check.notes.iter().try_for_each(|note| writeln!(out, "{DIM}note:{DIM:#} {note}"))
}

/// Prints a text report to standard error, where standard output belongs to something else.
pub(super) fn tell(context: &Context, text: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    if context.common.quiet || context.common.json { Ok(()) } else { text(&mut anstream::stderr().lock()) }
}

/// What was done cannot be undone, so a log that cannot be written is a warning.
pub(super) fn log(context: &Context, event: &str, report: &GateReport, what: &str) -> io::Result<()> {
    let Ok(location) = crate::repo::locate(context.directory()) else { return Ok(()) };
    let mut detail = vec![what.to_owned()];
    detail.extend(report.commit.iter().map(|commit| format!("commit {commit}")));
    detail.extend(report.checks_waived.then(|| "checks waived (--no-checks)".to_owned()));
    detail.extend(report.check.allowed.iter().map(|allowance| format!("allowed {}", allowance.name())));
    detail.extend(report.check.scope.iter().map(|pathspec| format!("scope {pathspec}")));
    detail.extend(
        report.conditions.iter().filter(|each| each.state != State::Held).map(|each| each.detail.clone()),
    );
    let entry = LogEntry::new(&location.root, event, report.verdict.name(), &detail.join("; "));
    match Store::for_work_tree(&location.root).and_then(|store| store.append(entry)) {
        Ok(()) => Ok(()),
        Err(error) => writeln!(anstream::stderr(), "treeproof: nothing was logged: {error}"),
    }
}
