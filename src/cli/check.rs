//! `treeproof check`.

use std::ffi::OsString;
use std::io::{self, Write};

use super::context::{Context, Exit, Outcome, pathspecs};
use super::findings::write_findings;
use super::github::{self, Format};
use super::style::{self, DIM, GREEN, RED};
use crate::text::{counted, quoted};
use crate::{Allowance, CheckOptions, Report, Verdict};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  treeproof check --commit v1.2.0 ':!dist'")]
pub(super) struct Args {
    /// Check only these paths, as in Git: src ':!dist'
    #[arg(value_name = "PATHSPEC")]
    pathspecs: Vec<OsString>,
    /// Accept a kind of missing evidence; never a difference
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    allow: Vec<Allowance>,
    /// Demand that HEAD is this commit: an id or a ref, with ~N or ^N
    #[arg(long, value_name = "REV")]
    commit: Option<String>,
    /// Pass over untracked files
    #[arg(long, conflicts_with = "ignored")]
    tracked_only: bool,
    /// Count ignored files as differences too
    #[arg(long)]
    ignored: bool,
    /// Accept no conversion, and no excuse from core.fileMode or core.symlinks
    #[arg(long)]
    exact: bool,
    /// Show each change of content as a unified diff, even where `git diff` would not
    #[arg(long)]
    diff: bool,
    /// How to report
    #[arg(long, value_name = "FORMAT", default_value = "text", conflicts_with = "json")]
    format: Format,
}

pub(super) fn run(args: Args, context: &Context) -> Outcome {
    let options = CheckOptions {
        pathspecs: pathspecs(args.pathspecs),
        allow: args.allow,
        commit: args.commit,
        tracked_only: args.tracked_only,
        ignored: args.ignored,
        exact: args.exact,
        diff: args.diff,
        stop_early: context.common.quiet && !context.common.json && args.format == Format::Text,
    };
    let report = crate::check(context.directory(), &options, &context.settings());
    match args.format {
        Format::Text => context.report(&report, |out| write_report(out, &report))?,
        Format::Github => github::publish(&github::Step::of_check(&report))?,
    }
    Ok(report.verdict.into())
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Clean => Self::Yes,
            Verdict::Dirty => Self::No,
            Verdict::Unknown => Self::Unknown,
        }
    }
}

pub(super) fn write_report(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let (word, relation) = match report.verdict {
        Verdict::Clean => ("CLEAN", "is"),
        Verdict::Dirty => ("DIRTY", "differs from"),
        Verdict::Unknown => ("UNKNOWN", "is not proven to be"),
    };
    write!(out, "{}  the work tree ", style::verdict(word, report.verdict.into()))?;
    match &report.commit {
        Some(commit) => write!(out, "{relation} commit {}", &commit[..12])?,
        None => write!(out, "was not measured")?,
    }
    if !report.scope.is_empty() {
        let scope: Vec<_> =
            report.scope.iter().map(|pathspec| quoted(pathspec.as_bytes()).to_string()).collect();
        write!(out, " within the scope {}", scope.join(" "))?;
    }
    if report.commit.is_some() {
        write!(out, " {DIM}({} read){DIM:#}", counted(report.read.files, "file"))?;
    }
    writeln!(out)?;
    write_findings(out, &report.findings)?;
    for diff in report.findings.iter().filter_map(|finding| finding.diff.as_deref()) {
        writeln!(out)?;
        for line in diff.lines() {
            let colour = match line.bytes().next() {
                Some(b'-') => RED,
                Some(b'+') => GREEN,
                Some(_) | None => anstyle::Style::new(),
            };
            writeln!(out, "{colour}{line}{colour:#}")?;
        }
    }
    if !report.findings.is_empty() && !report.notes.is_empty() {
        writeln!(out)?;
    }
    report.notes.iter().try_for_each(|note| writeln!(out, "{DIM}note:{DIM:#} {note}"))
}
