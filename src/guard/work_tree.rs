//! A work tree as the guard remembers it, which may be after its `.git` was damaged or removed.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::paths;
use crate::repo::Location;

/// How long the records of a work tree outlast it.
const REMEMBERED_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// Canonical paths.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct WorkTree {
    #[serde(with = "any_path")]
    pub(crate) root: PathBuf,
    /// The Git directory that all linked worktrees share. Trust belongs to it.
    #[serde(with = "any_path")]
    pub(crate) repository: PathBuf,
}

impl From<&Location> for WorkTree {
    fn from(location: &Location) -> Self {
        Self { root: location.root.clone(), repository: location.common_dir.clone() }
    }
}

impl WorkTree {
    /// The work trees whose content includes `path`, the nearest first: an edit in a submodule or a
    /// nested repository changes the tree around it too.
    pub(super) fn around(path: &Path) -> Vec<Self> {
        let mut trees: Vec<Self> = Vec::new();
        for root in paths::resolve(path).ancestors().filter(|root| !is_absent(&root.join(".git"))) {
            let tree = match Location::at(root) {
                Ok(location) => Self::from(&location),
                // Damage is no way out. Measuring will report it.
                Err(_) => Self { root: root.to_owned(), repository: root.join(".git") },
            };
            // A linked worktree is no part of another work tree of its repository.
            if trees.iter().all(|inner| inner.repository != tree.repository) {
                trees.push(tree);
            }
        }
        trees
    }

    pub(super) fn key(&self) -> &[u8] {
        self.root.as_os_str().as_encoded_bytes()
    }

    pub(super) fn repository_key(&self) -> &[u8] {
        self.repository.as_os_str().as_encoded_bytes()
    }

    /// Whether a record of it that was last `written` then may be dropped.
    pub(super) fn is_long_gone(&self, written: SystemTime) -> bool {
        written.elapsed().is_ok_and(|age| age > REMEMBERED_FOR) && is_absent(&self.root)
    }

    /// Removed or moved, which is how work in a linked worktree usually ends.
    pub(super) fn is_retired(&self) -> bool {
        is_absent(&self.root)
    }
}

/// Only where the system says for certain that there is nothing.
pub(super) fn is_absent(path: &Path) -> bool {
    path.symlink_metadata()
        .is_err_and(|error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory))
}

/// serde refuses a `Path` that is not UTF-8, but takes any `OsStr`.
mod any_path {
    use std::ffi::OsString;
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(super) fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        path.as_os_str().serialize(serializer)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        OsString::deserialize(deserializer).map(PathBuf::from)
    }
}
