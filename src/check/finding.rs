//! One reason why a tree is not CLEAN, with what to do about it.

use std::sync::Arc;

use bstr::BString;
use serde::{Deserialize, Serialize};

use crate::scan::{Gap, GapKind, Sides};
use crate::text::JsonPath;

/// A difference, or a piece of missing evidence.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Finding {
    /// Relative to the top work tree; empty where the finding is about all of it.
    #[serde(flatten, serialize_with = "JsonPath::serialize_bytes")]
    #[cfg_attr(test, schemars(with = "JsonPath"))]
    pub path: BString,
    /// What was found.
    pub kind: Kind,
    /// Why `git status` would miss it, where that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hidden_by: Option<HiddenBy>,
    /// More about this path, such as an error message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<Arc<str>>,
    /// What to do about it.
    pub remedy: &'static str,
    /// The difference as a unified diff, where one was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<Box<str>>,
}

/// What was found. The kinds up to `WrongCommit` are differences; the others are missing evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// The content on disk is not the committed content.
    Modified,
    /// A committed path is not on disk.
    Deleted,
    /// A file, symlink or submodule has become something else.
    TypeChanged,
    /// The executable bit differs.
    ModeChanged,
    /// The index differs from the commit.
    Staged,
    /// The index holds an unresolved conflict.
    Conflicted,
    /// A file or nested repository is in neither the commit nor the index, and is not ignored.
    Untracked,
    /// HEAD, here or in a submodule, is not the commit that it should be.
    WrongCommit,
    /// A file that matches is marked assume-unchanged or skip-worktree.
    IndexFlag,
    /// A sparse checkout leaves the path out.
    Sparse,
    /// A submodule is not checked out.
    MissingSubmodule,
    /// A file is hidden by an ignore rule that is not part of the tree.
    LocallyIgnored,
    /// The bytes differ, and only a program or an uncommitted attribute could explain it.
    Filtered,
    /// An I/O error.
    Unreadable,
    /// A FIFO, socket or device is at a tracked path.
    SpecialFile,
    /// It changed while it was read.
    Changing,
    /// There is no usable repository or commit, or an argument names nothing in it.
    Repository,
    /// A limit or the timeout was passed.
    Limit,
}

impl Kind {
    /// Whether this kind makes a tree DIRTY, and not only UNKNOWN.
    pub fn is_difference(self) -> bool {
        self <= Self::WrongCommit
    }

    /// The name in reports, such as `type-changed`.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Modified => ("modified", COMMIT_OR_RESTORE),
            Self::Deleted => ("deleted", COMMIT_OR_RESTORE),
            Self::TypeChanged => ("type-changed", COMMIT_OR_RESTORE),
            Self::ModeChanged => ("mode-changed", "Commit the new mode, or undo it with `chmod`."),
            Self::Staged => ("staged", "Commit it, or unstage it with `git restore --staged -- PATH`."),
            Self::Conflicted => {
                ("conflicted", "Resolve the conflict and commit, or abort the merge or rebase.")
            }
            Self::Untracked => (
                "untracked",
                "Commit it, remove it, add it to .gitignore, or leave it out with the pathspec ':!PATH'.",
            ),
            Self::WrongCommit => (
                "wrong-commit",
                "Run `git submodule update --recursive`, or commit the submodule's new position.",
            ),
            Self::IndexFlag => (
                "index-flag",
                "Clear the mark with `git update-index --no-assume-unchanged -- PATH` or `--no-skip-worktree`, \
                 or pass --allow index-flags.",
            ),
            Self::Sparse => ("sparse", "Run `git sparse-checkout disable`, or pass --allow sparse."),
            Self::MissingSubmodule => (
                "missing-submodule",
                "Run `git submodule update --init --recursive`, or pass --allow missing-submodules.",
            ),
            Self::LocallyIgnored => (
                "locally-ignored",
                "Move the rule to a committed .gitignore or your global ignore file, or pass --allow local-ignores.",
            ),
            Self::Filtered => (
                "filtered",
                "Check it by hand and leave it out with the pathspec ':!PATH', or commit the attribute.",
            ),
            Self::Unreadable => {
                ("unreadable", "Make it readable, or leave it out with the pathspec ':!PATH'.")
            }
            Self::SpecialFile => ("special-file", "Remove it, then run `git restore -- PATH`."),
            Self::Changing => ("changing", "Wait until nothing writes to it, and measure again."),
            Self::Repository => {
                ("repository", "Repair what is named (`git fsck` may help), or clone the repository again.")
            }
            Self::Limit => {
                ("limit", "Raise --timeout, narrow the run with pathspecs, or remove what is too large.")
            }
        }
    }
}

const COMMIT_OR_RESTORE: &str = "Commit the change, or discard it with `git restore --source=HEAD -- PATH`.";

/// Why `git status` would miss a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum HiddenBy {
    /// The index marks the file assume-unchanged.
    AssumeUnchanged,
    /// The index marks the file skip-worktree.
    SkipWorktree,
    /// The file's size and times are those in the index.
    StatCache,
    /// `core.fileMode` is false.
    FileMode,
    /// `core.symlinks` is false.
    Symlinks,
    /// `status.showUntrackedFiles` is off.
    StatusConfig,
    /// `submodule.*.ignore` or `diff.ignoreSubmodules` is set.
    SubmoduleIgnore,
    /// An ignore rule that is not part of the tree.
    LocalIgnore,
    /// An ignore rule that counts, where ignored files were asked for.
    IgnoreRule,
}

impl HiddenBy {
    /// The reason as a clause, such as "core.fileMode is false".
    pub fn explanation(self) -> &'static str {
        match self {
            Self::AssumeUnchanged => "the index marks it assume-unchanged",
            Self::SkipWorktree => "the index marks it skip-worktree",
            Self::StatCache => "its size and times are those in the index, so Git does not read it",
            Self::FileMode => "core.fileMode is false",
            Self::Symlinks => "core.symlinks is false",
            Self::StatusConfig => "status.showUntrackedFiles is off",
            Self::SubmoduleIgnore => "it is set to ignore changes in that submodule",
            Self::LocalIgnore => "a rule that only this clone has ignores it",
            Self::IgnoreRule => "it is ignored",
        }
    }

    fn remedy(self) -> Option<&'static str> {
        match self {
            Self::AssumeUnchanged => {
                Some("Run `git update-index --no-assume-unchanged -- PATH`, then commit or restore it.")
            }
            Self::SkipWorktree => {
                Some("Run `git update-index --no-skip-worktree -- PATH`, then commit or restore it.")
            }
            Self::StatCache => Some("Run `touch PATH` to make Git read it, then commit or restore it."),
            Self::Symlinks => Some("Check it out again with core.symlinks=true."),
            Self::IgnoreRule => {
                Some("Remove it (`git clean -ndX` lists ignored files), or leave out --ignored.")
            }
            Self::FileMode | Self::StatusConfig | Self::SubmoduleIgnore | Self::LocalIgnore => None,
        }
    }
}

/// A kind of missing evidence that may be accepted. None excuses a difference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Allowance {
    /// assume-unchanged or skip-worktree on a file that matches
    IndexFlags,
    /// Files that a sparse checkout leaves out
    Sparse,
    /// Empty submodule directories
    MissingSubmodules,
    /// Files hidden by a rule that is not part of the tree
    LocalIgnores,
    /// Git LFS pointers in place of their content, which only the release gate refuses
    LfsPointers,
}

impl Allowance {
    /// The name on the command line, such as `index-flags`.
    pub fn name(self) -> &'static str {
        match self {
            Self::IndexFlags => "index-flags",
            Self::Sparse => "sparse",
            Self::MissingSubmodules => "missing-submodules",
            Self::LocalIgnores => "local-ignores",
            Self::LfsPointers => "lfs-pointers",
        }
    }
}

impl Finding {
    pub(super) fn new(path: &[u8], kind: Kind) -> Self {
        Self { path: path.into(), kind, hidden_by: None, detail: None, remedy: kind.words().1, diff: None }
    }

    pub(super) fn hidden_by(self, hidden_by: Option<HiddenBy>) -> Self {
        Self { hidden_by, remedy: hidden_by.and_then(HiddenBy::remedy).unwrap_or(self.remedy), ..self }
    }

    pub(super) fn detail(self, detail: impl ToString) -> Self {
        Self { detail: Some(detail.to_string().into()), ..self }
    }

    pub(super) fn diff(self, sides: Option<&Sides>) -> Self {
        Self { diff: sides.map(|sides| super::diff::unified(&self.path, sides).into()), ..self }
    }

    pub(super) fn remedy(self, remedy: &'static str) -> Self {
        Self { remedy, ..self }
    }

    pub(super) fn no_commit(path: &[u8]) -> Self {
        Self::new(path, Kind::Repository).detail("there is no commit yet").remedy("Make the first commit.")
    }
}

impl From<Gap> for Finding {
    fn from(gap: Gap) -> Self {
        let of_kind = |kind| Self { detail: Some(gap.detail.clone()), ..Self::new(&gap.path, kind) };
        match gap.kind {
            GapKind::Unreadable => of_kind(Kind::Unreadable),
            GapKind::SpecialFile => of_kind(Kind::SpecialFile),
            GapKind::Changing => of_kind(Kind::Changing),
            GapKind::Limit => of_kind(Kind::Limit),
            GapKind::Repository => of_kind(Kind::Repository),
            GapKind::NoRepository => {
                of_kind(Kind::Repository).remedy("Run it in a Git work tree, or name one with -C DIR.")
            }
            GapKind::Redirected => {
                of_kind(Kind::Repository).remedy("Run `git config --unset core.worktree` there.")
            }
            GapKind::HeadMoved => {
                of_kind(Kind::Repository).remedy("Wait for Git to finish, and measure again.")
            }
            GapKind::Argument => of_kind(Kind::Repository).remedy("Correct the argument."),
            GapKind::Policy => of_kind(Kind::Repository).remedy("Correct .treeproof.toml, and commit it."),
        }
    }
}
