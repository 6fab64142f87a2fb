//! What the walk tells its consumers. These are facts; the consumers judge them.

use std::ops::ControlFlow;

use super::checkout::Checkout;
use super::ignore::Standing;
use crate::platform::files::FileState;
use crate::repo::{IndexEntry, Item, ObjectId};

/// Each thread has a consumer of its own, and they are merged at the end.
pub(crate) trait Consumer: Send + Sized + 'static {
    /// A break ends the walk, which leaves the ledger open.
    fn take(&mut self, event: &Event<'_>) -> ControlFlow<()>;

    /// The result may not depend on which part saw which event. There is at least one part.
    fn merge(parts: Vec<Self>) -> Self;
}

impl<A: Consumer, B: Consumer> Consumer for (A, B) {
    fn take(&mut self, event: &Event<'_>) -> ControlFlow<()> {
        self.0.take(event)?;
        self.1.take(event)
    }

    fn merge(parts: Vec<Self>) -> Self {
        let (firsts, seconds) = parts.into_iter().unzip();
        (A::merge(firsts), B::merge(seconds))
    }
}

/// Paths are relative to the top work tree.
pub(crate) enum Event<'a> {
    /// For the comparing lens: a path of the commit or the index.
    Tracked(Tracked<'a>),
    /// For the comparing lens: a file or nested repository that is in neither.
    Untracked { path: &'a [u8], standing: &'a Standing, checkout: &'a Checkout },
    /// For the comparing lens: a tool directory or linked worktree in which a local rule was let count.
    Excused { path: &'a [u8] },
    /// For the recording lens: a file's content. A watched one is ignored, and read on request.
    Content { path: &'a [u8], kind: FileKind, hash: [u8; 32], watched: bool },
}

pub(crate) struct Tracked<'a> {
    pub(crate) path: &'a [u8],
    pub(crate) committed: Option<Item>,
    /// One entry for each stage, or `None` if the index could not be read.
    pub(crate) staged: Option<&'a [IndexEntry]>,
    pub(crate) found: Found,
    pub(crate) checkout: &'a Checkout,
}

/// What is on disk at a tracked path.
pub(crate) enum Found {
    Nothing,
    /// A gap is on record for it, or for a directory above.
    Unseen,
    /// Something of another type than the commit has there.
    Other,
    EmptySubmodule,
    Submodule {
        head: Option<ObjectId>,
    },
    Symlink(Comparison),
    File(Comparison, FileState),
}

/// Bytes on disk against a committed blob.
pub(crate) enum Comparison {
    Same,
    /// The same after line endings, ident or an encoding were converted.
    Converted,
    /// The blob is an LFS pointer, and the file is what it describes.
    LfsContent,
    /// The blob is an LFS pointer, and so is the file.
    LfsPointer,
    Differs(Option<Sides>),
    /// They differ, for a reason that may be harmless and cannot be checked.
    Unexplained(String, Option<Sides>),
}

/// The committed content and that on disk, if there is any, or why they cannot be shown.
pub(crate) type Sides = Result<(Vec<u8>, Option<Vec<u8>>), String>;

/// The type of a file in a manifest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FileKind {
    /// A regular file: `f`.
    File,
    /// A regular file that its owner may execute: `x`.
    Executable,
    /// A symbolic link: `l`.
    Symlink,
}
