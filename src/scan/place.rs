//! A directory of the walk as the ignore and attribute rules see it.
//!
//! Rules are read the first time that a path needs them, so a clean tree parses none.

use std::sync::{Arc, OnceLock};

use bstr::{BString, ByteSlice};
use gix::glob::Pattern;
use gix::glob::pattern::Case;
use gix::glob::wildmatch::Mode as GlobMode;

use super::attributes::Attributes;
use super::checkout::Checkout;
use super::gap::{Gap, GapKind};
use super::ignore::Ignores;
use super::rows::Rows;
use crate::limits::{self, Limit};
use crate::platform::files::{self, Dir, DiskKind};
use crate::repo::{self, ObjectId};

pub(super) struct Place {
    pub(super) checkout: Arc<Checkout>,
    /// `None` at the root of a repository, where rules start afresh.
    pub(super) parent: Option<Arc<Place>>,
    /// With a trailing slash, or empty for the top.
    pub(super) path: BString,
    pub(super) holds_tracked: bool,
    /// In a submodule's directory that has no `.git`, no repository's rules apply.
    pub(super) is_unruled: bool,
    pub(super) gitignore: RuleFile,
    pub(super) gitattributes: RuleFile,
    pub(super) top: Arc<Dir>,
    /// One for each [`Purpose`](super::lens::Purpose), since the scope bears on which rules count.
    pub(super) ignores: [OnceLock<Result<Ignores, Gap>>; 2],
    pub(super) attributes: OnceLock<Result<Attributes, Gap>>,
}

/// Where a `.gitignore` or `.gitattributes` can be had. As in Git, a symlink is not one.
pub(super) struct RuleFile {
    name: &'static str,
    is_on_disk: bool,
    committed: Option<ObjectId>,
    pub(super) is_tracked: bool,
    pub(super) is_skipped: bool,
}

impl RuleFile {
    pub(super) fn find(name: &'static str, rows: &Rows, checkout: &Checkout) -> Self {
        let row = rows.find(name.as_bytes());
        let staged = row.and_then(|row| row.staged_entries(checkout)).unwrap_or(&[]);
        Self {
            name,
            is_on_disk: row.is_some_and(|row| row.disk == Some(DiskKind::File)),
            committed: row
                .and_then(|row| row.committed)
                .filter(|item| item.mode.is_file())
                .map(|item| item.id),
            is_tracked: row.is_some_and(|row| row.is_tracked_leaf()),
            is_skipped: staged.iter().any(|entry| entry.skip_worktree),
        }
    }
}

impl Place {
    pub(super) fn path_of(&self, file: &RuleFile) -> BString {
        [&self.path, file.name.as_bytes()].concat().into()
    }

    pub(super) fn read_from_disk(&self, file: &RuleFile) -> Result<Option<Vec<u8>>, Gap> {
        if !file.is_on_disk {
            return Ok(None);
        }
        let read = || {
            let directory = self.top.descend(self.path.strip_suffix(b"/").unwrap_or(b""))?;
            let opened = directory.open_file(file.name.as_bytes())?;
            let state = files::state_of(&opened)?;
            (state.kind == DiskKind::File).then(|| repo::read_rules(opened, state)).transpose()
        };
        match read() {
            Ok(Some(text)) => Ok(Some(text)),
            Ok(None) => Err(Gap::new(
                &self.path_of(file),
                GapKind::Changing,
                "it was replaced during the measurement",
            )),
            Err(error) => Err(Gap::io(&self.path_of(file), error)),
        }
    }

    pub(super) fn read_from_commit(&self, file: &RuleFile) -> Result<Option<Vec<u8>>, Gap> {
        let Some(id) = file.committed else { return Ok(None) };
        let path = self.path_of(file);
        let blob = self.checkout.repo.objects().blob(id, limits::RULE_FILE_BYTES);
        let text = blob.map_err(|error| Gap::repository(&path, &error))?.ok_or(Limit::RuleFileBytes);
        text.and_then(|text| limits::check_rule_count(&text).map(|()| Some(text)))
            .map_err(|limit| Gap::limit(&path, limit))
    }
}

/// A path on its way through lists of patterns.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    path: &'a [u8],
    name_start: usize,
    is_directory: bool,
    case: Case,
}

impl<'a> Subject<'a> {
    /// A directory's path ends in a slash.
    pub(super) fn new(path: &'a [u8], checkout: &Checkout) -> Self {
        let (path, is_directory) = path.strip_suffix(b"/").map_or((path, false), |path| (path, true));
        let case = if checkout.repo.traits().folding.case { Case::Fold } else { Case::Sensitive };
        Self { path, name_start: path.rfind_byte(b'/').map_or(0, |slash| slash + 1), is_directory, case }
    }

    pub(super) fn below(&self, base: usize) -> &'a [u8] {
        &self.path[base..]
    }

    /// `base` is the length of the path of the directory that the pattern speaks from.
    pub(super) fn matches(&self, pattern: &Pattern, base: usize) -> bool {
        pattern.matches_repo_relative_path(
            self.below(base).as_bstr(),
            (self.name_start > base).then(|| self.name_start - base),
            Some(self.is_directory),
            self.case,
            GlobMode::NO_MATCH_SLASH_LITERAL,
        )
    }
}

/// The lists of a directory and those above it, innermost first.
pub(super) struct Stack<T>(Option<Arc<(Arc<T>, Stack<T>)>>);

impl<T> Stack<T> {
    pub(super) const EMPTY: Self = Self(None);

    pub(super) fn with(&self, list: Option<Arc<T>>) -> Self {
        let outer = Self(self.0.clone());
        match list {
            Some(list) => Self(Some(Arc::new((list, outer)))),
            None => outer,
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &T> {
        std::iter::successors(self.0.as_deref(), |(_, outer)| outer.0.as_deref()).map(|(list, _)| &**list)
    }
}
