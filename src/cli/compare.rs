//! `treeproof compare`.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;

use super::changes::write_changes;
use super::context::{Context, Exit, Outcome, pathspecs};
use super::findings::write_findings;
use super::fingerprint::findings_of;
use super::style;
use crate::store::{SavedName, Store};
use crate::text::quoted;
use crate::{Basis, Change, Comparison, Finding, FingerprintOptions, Manifest, Stamp};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  treeproof compare \"$stamp\" --content -- src")]
pub(super) struct Args {
    /// A stamp from `treeproof fingerprint`, or a name from its --save
    #[arg(value_name = "STAMP")]
    before: OsString,
    /// A second stamp or name, to compare with in place of the tree as it is now
    #[arg(value_name = "STAMP", conflicts_with_all = ["pathspecs", "ignored"])]
    after: Option<OsString>,
    /// The pathspecs that the stamp was taken with; a name remembers its own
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
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Unchanged,
    Changed,
    Unknown,
}

/// The result of `treeproof compare`.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
    /// The paths that changed. Null where either side is a bare stamp, which names no paths.
    changes: Option<Vec<Change>>,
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
        changes: None,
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
    let before = resolve(&args.before, context)?;
    report.before = Some(before.stamp);
    let (stamp, manifest) = match args.after {
        Some(text) => resolve(&text, context).map(|after| (after.stamp, after.manifest))?,
        None => {
            let given = FingerprintOptions { pathspecs: pathspecs(args.pathspecs), ignored: args.ignored };
            let (directory, options) = match &before.taken_with {
                Some((root, options)) if given.pathspecs.is_empty() && !given.ignored => (&**root, options),
                Some(_) | None => (context.directory(), &given),
            };
            let not_measured = |unknown| {
                report.findings = findings_of(&unknown);
                "the tree could not be measured"
            };
            let now = crate::fingerprint(directory, options, &context.settings()).map_err(not_measured)?;
            (now.stamp, Some(now.manifest))
        }
    };
    let comparison = before.stamp.compare(report.after.insert(stamp), basis)?;
    report.changes = manifest.zip(before.manifest).map(|(newer, older)| newer.changes_from(&older));
    Ok(comparison)
}

/// A stamp, with all else that a saved one brings.
struct Resolved {
    stamp: Stamp,
    manifest: Option<Manifest>,
    /// The top of the work tree, and the options as they would be typed there.
    taken_with: Option<(PathBuf, FingerprintOptions)>,
}

fn resolve(text: &OsStr, context: &Context) -> Result<Resolved, Box<dyn std::error::Error>> {
    let text = text.to_string_lossy();
    let Ok(name) = text.parse::<SavedName>() else {
        return Ok(Resolved { stamp: text.parse()?, manifest: None, taken_with: None });
    };
    let root = crate::repo::locate(context.directory())?.root;
    let (saved, manifest) = Store::for_work_tree(&root)?.saved(&root, &name)?.ok_or_else(|| {
        format!("{} is neither a stamp nor a name saved in this work tree", quoted(name.as_bytes()))
    })?;
    let pathspecs = saved.pathspecs.into_iter().map(Into::into).collect();
    let options = FingerprintOptions { pathspecs, ignored: saved.ignored };
    Ok(Resolved { stamp: saved.stamp, manifest: Some(manifest), taken_with: Some((root, options)) })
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
    report.changes.iter().try_for_each(|changes| write_changes(out, changes))?;
    write_findings(out, &report.findings)
}
