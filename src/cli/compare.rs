//! `treeproof compare`.

use std::ffi::OsString;
use std::io::{self, Write};

use serde::Serialize;

use super::context::{Context, Exit, Outcome, pathspecs};
use super::findings::write_findings;
use super::fingerprint::findings_of;
use super::style;
use crate::{Basis, Comparison, Finding, FingerprintOptions, Stamp};

/// Say whether the tree is the one that a stamp was taken of: UNCHANGED, CHANGED or UNKNOWN
#[derive(clap::Args)]
#[command(after_help = "Example:\n  treeproof compare \"$stamp\" --content -- src")]
pub(super) struct Args {
    /// A stamp from `treeproof fingerprint`
    #[arg(value_name = "STAMP")]
    before: OsString,
    /// A second stamp, to compare with in place of the tree as it is now
    #[arg(value_name = "STAMP", conflicts_with_all = ["pathspecs", "ignored"])]
    after: Option<OsString>,
    /// The pathspecs that the stamp was taken with
    #[arg(value_name = "PATHSPEC", last = true)]
    pathspecs: Vec<OsString>,
    /// The stamp was taken with --ignored
    #[arg(long)]
    ignored: bool,
    /// Compare the files alone, so that a commit in between changes nothing
    #[arg(long)]
    content: bool,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Unchanged,
    Changed,
    Unknown,
}

/// The result of `treeproof compare`.
#[derive(Serialize)]
pub(super) struct CompareReport {
    /// The version of this format: 1.
    schema: u32,
    verdict: Verdict,
    /// What changed, or why that is not known.
    reason: String,
    /// The first stamp, where it could be read.
    before: Option<Stamp>,
    /// The second stamp or that of the tree now, where there is one.
    after: Option<Stamp>,
    /// The evidence that is missing.
    findings: Vec<Finding>,
}

pub(super) fn run(args: Args, context: &Context) -> Outcome {
    let mut report = CompareReport {
        schema: 1,
        verdict: Verdict::Unknown,
        reason: String::new(),
        before: None,
        after: None,
        findings: Vec::new(),
    };
    let basis = if args.content { Basis::Content } else { Basis::HeadAndContent };
    (report.verdict, report.reason) = match compare(args, basis, context, &mut report) {
        Ok(Comparison::Unchanged) if basis == Basis::Content => {
            (Verdict::Unchanged, "the files are the same".into())
        }
        Ok(Comparison::Unchanged) => (Verdict::Unchanged, "the commit and the files are the same".into()),
        Ok(Comparison::Changed { head: false, .. }) => (Verdict::Changed, "the files differ".into()),
        Ok(Comparison::Changed { content: true, .. }) => {
            (Verdict::Changed, "the commit and the files differ".into())
        }
        Ok(Comparison::Changed { content: false, .. }) => (
            Verdict::Changed,
            "HEAD is another commit; the files are the same, which is all that --content asks".into(),
        ),
        Err(error) => (Verdict::Unknown, error.to_string()),
    };
    context.report(&report, |out| write_report(out, &report))?;
    Ok(report.verdict.word_and_exit().1)
}

/// Fills in the report with what it learns on the way.
fn compare(
    args: Args,
    basis: Basis,
    context: &Context,
    report: &mut CompareReport,
) -> Result<Comparison, Box<dyn std::error::Error>> {
    let before = *report.before.insert(args.before.to_string_lossy().parse()?);
    let after = match args.after {
        Some(stamp) => stamp.to_string_lossy().parse()?,
        None => {
            let options = FingerprintOptions { pathspecs: pathspecs(args.pathspecs), ignored: args.ignored };
            let measured = crate::fingerprint(context.directory(), &options, &context.settings());
            let not_measured = |unknown| {
                report.findings = findings_of(&unknown);
                "the tree could not be measured"
            };
            measured.map_err(not_measured)?.stamp
        }
    };
    Ok(before.compare(report.after.insert(after), basis)?)
}

impl Verdict {
    fn word_and_exit(self) -> (&'static str, Exit) {
        match self {
            Self::Unchanged => ("UNCHANGED", Exit::Yes),
            Self::Changed => ("CHANGED", Exit::No),
            Self::Unknown => ("UNKNOWN", Exit::Unknown),
        }
    }
}

fn write_report(out: &mut dyn Write, report: &CompareReport) -> io::Result<()> {
    let (word, exit) = report.verdict.word_and_exit();
    writeln!(out, "{}  {}", style::verdict(word, exit), report.reason)?;
    write_findings(out, &report.findings)
}
