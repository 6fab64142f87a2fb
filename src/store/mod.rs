//! Durable state, private to the user and outside every repository.
//!
//! A reader takes no lock and writes nothing. A writer replaces a whole file by renaming, under a lock
//! that the system drops when its process dies.

mod document;
mod lock;
mod log;
mod saved;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};
use std::{env, io};

pub(crate) use document::{Document, Stored, evict};
pub(crate) use lock::Lock;
pub(crate) use log::LogEntry;
pub(crate) use saved::SavedName;

use crate::platform::files::canonical_start;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("there is no home directory to keep state in; set TREEPROOF_STATE_DIR")]
    NoDirectory,
    #[error("the store {0:?} is inside the work tree; set TREEPROOF_STATE_DIR to a directory outside it")]
    InWorkTree(PathBuf),
    #[error("cannot use {path:?} in the store: {source}")]
    Io { path: PathBuf, source: io::Error },
    #[error("another treeproof process still holds {path:?}")]
    Busy { path: PathBuf },
    #[error("{path:?} in the store is damaged: {reason}")]
    Damaged { path: PathBuf, reason: &'static str },
}

impl Error {
    fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Store {
    directory: PathBuf,
}

impl Store {
    /// Nothing is created until something is written.
    pub(crate) fn at(directory: PathBuf) -> Self {
        Self { directory }
    }

    /// `TREEPROOF_STATE_DIR`, or `treeproof` in the user's state directory. Touches no file.
    pub(crate) fn from_env() -> Result<Self, Error> {
        let path = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        if let Some(directory) = path("TREEPROOF_STATE_DIR") {
            return std::path::absolute(&directory).map(Self::at).map_err(Error::io(&directory));
        }
        path(if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_STATE_HOME" })
            .filter(|state| state.is_absolute())
            .or_else(|| {
                env::home_dir().filter(|home| home.is_absolute()).map(|home| home.join(".local/state"))
            })
            .map(|state| Self::at(state.join("treeproof")))
            .ok_or(Error::NoDirectory)
    }

    /// The store for work in the tree at `root`. Inside that tree it would change what it records, and a
    /// commit could bring passes along. A home directory kept in Git holds the user's store, and ignores it.
    pub(crate) fn for_work_tree(root: &Path) -> Result<Self, Error> {
        Self::from_env()?.outside(root)
    }

    pub(crate) fn outside(self, root: &Path) -> Result<Self, Error> {
        let is_inside = |path: &Path| {
            canonical_start(path)
                .is_some_and(|path| path.starts_with(root) && !path.starts_with(root.join(".git")))
        };
        if is_inside(&self.directory) && !env::home_dir().is_some_and(|home| is_inside(&home)) {
            return Err(Error::InWorkTree(self.directory));
        }
        Ok(self)
    }

    pub(crate) fn directory(&self) -> &Path {
        &self.directory
    }
}

/// Seconds since 1970. Such times are shown to people and decide nothing.
pub(crate) fn now() -> u64 {
    seconds(SystemTime::now())
}

pub(crate) fn seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs())
}

/// Keys are anyone's bytes, so they never reach the file system as they are.
fn file_name(key: &[u8]) -> String {
    hex::encode(&blake3::hash(key).as_bytes()[..20])
}
