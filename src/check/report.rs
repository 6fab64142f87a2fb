//! The verdict, with its findings. CLEAN is built here and nowhere else.

use bstr::BString;
use serde::Serialize;

use super::Options;
use super::finding::{Allowance, Finding};
use super::judge::Judge;
use crate::limits::Limit;
use crate::repo::Commit;
use crate::scan::{FullAccount, Gap, Ledger};
use crate::text::{counted, quoted};

/// Whether a work tree is exactly its commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Every path was accounted for, and none differs.
    Clean,
    /// At least one difference is proven.
    Dirty,
    /// No difference is proven, and evidence is missing.
    Unknown,
}

/// The result of a check.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
#[must_use]
pub struct Report {
    /// The version of this format: 1.
    pub schema: u32,
    /// The answer. It is CLEAN exactly when there are no findings.
    pub verdict: Verdict,
    /// HEAD's commit id, where it could be read.
    pub commit: Option<String>,
    /// That commit's tree id.
    pub tree: Option<String>,
    /// The pathspecs that narrowed the check, from the top of the tree; none for all of it.
    pub scope: Vec<String>,
    /// The allowances in force.
    pub allowed: Vec<Allowance>,
    /// What was read.
    pub read: Read,
    /// Sorted by path.
    pub findings: Vec<Finding>,
    /// What a reader should know that does not change the verdict.
    pub notes: Vec<String>,
    /// Files that are LFS pointers in place of their content. They match.
    #[serde(skip)]
    pub lfs_pointers: Vec<BString>,
}

/// How much of the work tree was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Read {
    /// Files and symlinks.
    pub files: u64,
    /// Their bytes, each counted once.
    pub bytes: u64,
}

impl Report {
    /// The report of a check that could not start.
    pub(crate) fn unmeasured(options: &Options, gap: Gap) -> Self {
        Self::new(options, None, Ledger::failed(gap), Judge::new(options), Vec::new())
    }

    /// `more` are findings from outside the walk.
    pub(super) fn new(
        options: &Options,
        head: Option<&Commit>,
        ledger: Ledger,
        judge: Judge,
        mut more: Vec<Finding>,
    ) -> Self {
        let read = Read { files: ledger.files_read, bytes: ledger.bytes_read };
        let notes = notes(options, &judge);
        let account = ledger.close().map_err(|gaps| more.extend(gaps.into_iter().map(Finding::from)));
        if judge.has_overflowed() {
            more.push(Gap::limit(b"", Limit::FindingBytes).into());
        }
        let mut findings = judge.findings;
        if !more.is_empty() {
            findings.extend(more);
            findings.sort();
        }
        let verdict = match (account, head, &findings[..]) {
            (Ok(FullAccount { .. }), Some(_), []) => Verdict::Clean,
            (_, _, findings) if findings.iter().any(|finding| finding.kind.is_difference()) => Verdict::Dirty,
            (_, _, _) => Verdict::Unknown,
        };
        Self {
            schema: 1,
            verdict,
            commit: head.map(|commit| commit.id.to_string()),
            tree: head.map(|commit| commit.tree.to_string()),
            scope: options.scope.pathspecs().iter().map(ToString::to_string).collect(),
            allowed: options.allow.iter().copied().collect(),
            read,
            findings,
            notes,
            lfs_pointers: judge.lfs_pointers,
        }
    }
}

fn notes(options: &Options, judge: &Judge) -> Vec<String> {
    let mut notes = Vec::new();
    if options.tracked_only {
        notes.push("untracked files were not looked for (--tracked-only)".into());
    }
    for (allowance, &count) in &judge.allowed {
        notes.push(format!("{} accepted under the allowance {}", counted(count, "path"), allowance.name()));
    }
    if judge.converted > 0 {
        notes.push(format!(
            "{} matched after conversion (line endings, ident or encoding)",
            counted(judge.converted, "file")
        ));
    }
    if judge.lfs_verified > 0 {
        notes.push(format!(
            "{} verified against the committed SHA-256",
            counted(judge.lfs_verified, "Git LFS file")
        ));
    }
    if !judge.lfs_pointers.is_empty() {
        notes.push(format!(
            "a Git LFS pointer is in place of the content: {}",
            some_of(judge.lfs_pointers.iter())
        ));
    }
    if !judge.excused.is_empty() {
        let paths = some_of(judge.excused.iter());
        notes.push(format!("a local ignore rule counts for a tool directory or linked worktree: {paths}"));
    }
    notes
}

fn some_of<'a>(paths: impl ExactSizeIterator<Item = &'a BString>) -> String {
    const SHOWN: usize = 5;
    let rest = paths.len().saturating_sub(SHOWN);
    let shown = paths.take(SHOWN).map(|path| quoted(path).to_string());
    shown.chain((rest > 0).then(|| format!("and {rest} more"))).collect::<Vec<_>>().join(", ")
}
