//! Finds the work tree and its Git directories.

use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::error::{Error, Result};
use super::file;
use crate::platform::files::canonical;

/// Canonical paths.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Location {
    pub(crate) root: PathBuf,
    /// This work tree's own: HEAD and the index.
    pub(crate) git_dir: PathBuf,
    /// Shared by a repository's linked worktrees: objects, refs and config.
    pub(crate) common_dir: PathBuf,
}

/// The nearest `.git` decides, so a damaged one is an error and an outer repository never answers for it.
pub(crate) fn locate(directory: &Path) -> Result<Location> {
    let start = canonical(directory).map_err(Error::io(directory))?;
    for candidate in start.ancestors() {
        if holds(candidate, ".git")? {
            return Location::at(candidate);
        }
        if holds(candidate, "HEAD")? && holds(candidate, "objects")? && holds(candidate, "refs")? {
            return Err(Error::NoWorkTree(candidate.to_owned()));
        }
    }
    Err(Error::NoRepository(start))
}

fn holds(directory: &Path, name: &str) -> Result<bool> {
    let path = directory.join(name);
    Ok(file::present(&path, path.symlink_metadata())?.is_some())
}

impl Location {
    /// The repository whose `.git` is in `root`, a canonical path.
    pub(crate) fn at(root: &Path) -> Result<Self> {
        let entry = root.join(".git");
        let named = if fs::metadata(&entry).map_err(Error::io(&entry))?.is_dir() {
            entry
        } else {
            let text = file::read(&entry)?;
            let target = text.as_deref().and_then(|text| text.strip_prefix(b"gitdir: "));
            pointed_at(root, target.ok_or_else(|| Error::damaged_file(&entry, "it names no Git directory"))?)?
        };
        let git_dir = canonical(&named).map_err(Error::io(&named))?;
        let common_dir = match file::read(&git_dir.join("commondir"))? {
            Some(text) => {
                let named = pointed_at(&git_dir, &text)?;
                canonical(&named).map_err(Error::io(&named))?
            }
            None => git_dir.clone(),
        };
        Ok(Self { root: root.to_owned(), git_dir, common_dir })
    }

    pub(crate) fn is_linked(&self) -> bool {
        self.git_dir != self.common_dir
    }

    /// Whether this is a linked worktree of `other`'s repository whose registration points back here.
    /// A copy of one has the same `.git` file, and is not.
    pub(crate) fn is_linked_worktree_of(&self, other: &Self) -> Result<bool> {
        if self.common_dir != other.common_dir
            || self.git_dir.parent() != Some(&self.common_dir.join("worktrees"))
        {
            return Ok(false);
        }
        let Some(text) = file::read(&self.git_dir.join("gitdir"))? else { return Ok(false) };
        let registered = pointed_at(&self.git_dir, &text)?;
        Ok(file::present(&registered, canonical(&registered))? == Some(self.root.join(".git")))
    }

    /// `directory` relative to the root, which is where pathspecs typed in it start.
    pub(crate) fn prefix_of(&self, directory: &Path) -> Result<PathBuf> {
        let directory = canonical(directory).map_err(Error::io(directory))?;
        let prefix = directory.strip_prefix(&self.root).map(Path::to_owned);
        prefix.map_err(|_| Error::NoRepository(directory))
    }
}

fn pointed_at(base: &Path, line: &[u8]) -> Result<PathBuf> {
    file::join(base, line.trim_end_with(|c| c == '\n' || c == '\r'))
}
