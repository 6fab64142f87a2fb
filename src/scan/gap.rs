//! Evidence that could not be had.

use std::sync::Arc;
use std::{fmt, io};

use bstr::BString;

use crate::limits::Limit;
use crate::repo;
use crate::text::quoted;

/// A piece of evidence that could not be had.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Gap {
    /// Relative to the top work tree; empty where the gap is in all of it.
    pub path: BString,
    /// The kind of cause.
    pub kind: GapKind,
    /// The cause, in words.
    pub detail: Arc<str>,
}

/// Why evidence could not be had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum GapKind {
    /// An I/O error.
    Unreadable,
    /// A FIFO, socket or device is at a tracked path.
    SpecialFile,
    /// It changed while it was read.
    Changing,
    /// The directory is in no work tree.
    NoRepository,
    /// `core.worktree` names another directory.
    Redirected,
    /// The repository is damaged, or of a format that is not known.
    Repository,
    /// HEAD moved during the measurement.
    HeadMoved,
    /// A pathspec or revision is not valid, or names nothing.
    Argument,
    /// The committed `.treeproof.toml` is not valid.
    Policy,
    /// A limit or the timeout was passed.
    Limit,
}

impl fmt::Display for Gap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(out, "{}: ", quoted(&self.path))?;
        }
        out.write_str(&self.detail)
    }
}

impl std::error::Error for Gap {}

impl Gap {
    pub(crate) fn new(path: &[u8], kind: GapKind, detail: impl ToString) -> Self {
        Self { path: path.strip_suffix(b"/").unwrap_or(path).into(), kind, detail: detail.to_string().into() }
    }

    pub(crate) fn limit(path: &[u8], limit: Limit) -> Self {
        Self::new(path, GapKind::Limit, limit)
    }

    /// For a path that its directory has listed.
    pub(super) fn io(path: &[u8], error: io::Error) -> Self {
        match error.downcast::<Limit>() {
            Ok(limit) => Self::limit(path, limit),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Self::new(path, GapKind::Changing, "it was removed during the measurement")
            }
            Err(error) => Self::new(path, GapKind::Unreadable, error),
        }
    }

    pub(crate) fn repository(path: &[u8], error: &repo::Error) -> Self {
        use repo::Error::*;
        let kind = match error {
            Limit { .. } => GapKind::Limit,
            NoRepository(_) | NoWorkTree(_) => GapKind::NoRepository,
            Revision { .. } => GapKind::Argument,
            Redirected(_) => GapKind::Redirected,
            Io { .. } | Damaged { .. } | Missing(_) | Unsupported(_) => GapKind::Repository,
        };
        Self::new(path, kind, error)
    }
}
