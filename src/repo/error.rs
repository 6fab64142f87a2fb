//! Why a repository could not be read.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use super::ObjectId;
use crate::limits::Limit;
use crate::text::{inert, quoted, quoted_path};

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("no Git repository at or above {}", quoted_path(.0))]
    NoRepository(PathBuf),
    #[error("{} is a bare repository or a Git directory, not a work tree", quoted_path(.0))]
    NoWorkTree(PathBuf),
    #[error("core.worktree sends Git to another directory, {}", quoted_path(.0))]
    Redirected(PathBuf),
    #[error("cannot read {}: {source}", quoted_path(path))]
    Io { path: PathBuf, source: io::Error },
    #[error("{what} is damaged: {why}")]
    Damaged { what: String, why: String },
    #[error("object {0} is not in this clone")]
    Missing(ObjectId),
    #[error("the repository uses {0}, which treeproof does not know")]
    Unsupported(String),
    #[error("revision {} {why}", quoted(revision.as_bytes()))]
    Revision { revision: String, why: &'static str },
    #[error("{what} is {limit}")]
    Limit { what: String, limit: Limit },
}

impl Error {
    /// Whether a file could not be read, as opposed to one that is absent or holds the wrong thing.
    pub(crate) fn is_failed_read(&self) -> bool {
        matches!(self, Self::Io { source, .. } if !super::file::is_absence(source))
    }

    pub(super) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }

    pub(super) fn damaged(what: impl Display, why: impl Display) -> Self {
        // A parser's message may repeat the bytes that it refused.
        Self::Damaged { what: what.to_string(), why: inert(why.to_string().as_bytes()).to_string() }
    }

    pub(super) fn damaged_file(path: &Path, why: impl Display) -> Self {
        Self::damaged(quoted_path(path), why)
    }

    pub(super) fn limit(what: impl Display, limit: Limit) -> Self {
        Self::Limit { what: what.to_string(), limit }
    }

    /// For a parser that reports malformed input as an I/O error.
    pub(super) fn parsing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| match error.downcast::<Limit>() {
            Ok(limit) => Self::limit(quoted_path(path), limit),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Self::damaged_file(path, "it ends early")
            }
            Err(error) if error.kind() == io::ErrorKind::InvalidData => Self::damaged_file(path, error),
            Err(error) => Self::io(path)(error),
        }
    }
}
