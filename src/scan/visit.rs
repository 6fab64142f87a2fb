//! Visits one directory: lists it, enters a repository there, and hands out its rows as tasks.
//!
//! No task waits for another, and a directory stays open only until its own files are read. So
//! neither the stack nor the number of descriptors grows with the depth of the tree.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bstr::{BString, ByteSlice};

use super::checkout::Checkout;
use super::event::{Consumer, Event, Found, Tracked};
use super::gap::Gap;
use super::ignore::Standing;
use super::lens::Lens;
use super::place::{Place, RuleFile};
use super::rows::{self, Listing, Row, Rows};
use super::settle::Directory;
use super::walk::{Walk, Worker};
use crate::limits::{self, Limit};
use crate::platform::files::{Dir, DiskKind};
use crate::repo::{self, Location, ObjectId, Repo};

/// A task is worth about this many bytes of reading, with each row counted as a small file at least.
const TASK_BYTES: u64 = 256 * 1024;
const ROW_BYTES: u64 = 4 * 1024;

pub(super) struct Visit {
    pub(super) checkout: Arc<Checkout>,
    pub(super) parent: Option<Arc<Place>>,
    /// With a trailing slash, or empty for the top.
    pub(super) path: BString,
    pub(super) depth: usize,
    pub(super) tree: Option<ObjectId>,
    pub(super) staged: Range<u32>,
    pub(super) presence: Presence,
    pub(super) role: Role,
    /// How each lens regards the directory, if it has any business there. A tracked one is visible.
    pub(super) compare: Option<Standing>,
    pub(super) record: Option<Standing>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Presence {
    There,
    Absent,
    /// It, or a directory above it, could not be listed.
    Unseen,
}

pub(super) enum Role {
    /// The root of `checkout`.
    Root,
    Tracked,
    Untracked,
    /// With its row in the directory above, which is settled once the submodule's HEAD is known.
    Submodule(Row),
}

impl Visit {
    pub(super) fn top<C>(checkout: Arc<Checkout>, walk: &Walk<C>) -> Self {
        let standing = |lens: &Option<Lens>| lens.as_ref().map(|_| Standing::Visible);
        Self::root(checkout, 0, standing(&walk.compare), standing(&walk.record))
    }

    fn root(
        checkout: Arc<Checkout>,
        depth: usize,
        compare: Option<Standing>,
        record: Option<Standing>,
    ) -> Self {
        Self {
            parent: None,
            path: checkout.prefix.clone(),
            depth,
            tree: checkout.head.as_ref().map(|commit| commit.tree),
            staged: 0..checkout.index.as_ref().map_or(0, |index| index.entries.len() as u32),
            presence: Presence::There,
            role: Role::Root,
            compare,
            record,
            checkout,
        }
    }

    pub(super) fn schedule<'s, C: Consumer>(
        self,
        walk: &'s Walk<C>,
        worker: &mut Worker<C>,
        tasks: &rayon::Scope<'s>,
    ) {
        if self.compare.is_none() && self.record.is_none() {
            return self.pass_over(worker);
        }
        if self.depth > limits::DIRECTORY_DEPTH {
            worker.gap(Gap::limit(&self.path, Limit::DirectoryDepth));
            return self.pass_over(worker);
        }
        worker.ledger.steps_due += 1;
        tasks.spawn(move |tasks| {
            if !walk.signals.is_halted() {
                self.run(walk, tasks);
                walk.worker().ledger.steps_done += 1;
            }
        });
    }

    /// Settles all that is committed here without a look: it is out of scope, or a gap is on record.
    fn pass_over<C>(&self, worker: &mut Worker<C>) {
        worker.ledger.committed_settled += self.tree.map_or(0, |tree| self.checkout.trees.leaves(tree));
        if let Role::Submodule(row) = &self.role {
            worker.ledger.committed_settled += u64::from(row.committed_leaf().is_some());
        }
    }

    fn run<'s, C: Consumer>(mut self, walk: &'s Walk<C>, tasks: &rayon::Scope<'s>) {
        let checkout = self.checkout.clone();
        let tree = match self.tree.map(|id| checkout.trees.get(id)).transpose() {
            Ok(tree) => tree,
            Err(error) => return walk.worker().gap(Gap::repository(&self.path, error)),
        };
        let skip = self.path.len() - checkout.prefix.len();
        let tracked = || Rows::tracked(tree, checkout.index.as_ref().ok(), self.staged.clone(), skip);
        let list = || (self.presence == Presence::There).then(|| list(&walk.top, self.name())).transpose();
        let is_large = tree.is_some_and(|tree| tree.len() >= rows::MANY);
        let (listed, mut rows) = if is_large { rayon::join(list, tracked) } else { (list(), tracked()) };
        let listed = listed.unwrap_or_else(|error| {
            walk.worker().gap(Gap::io(&self.path, error));
            self.presence = Presence::Unseen;
            None
        });
        let opened = listed.map(|(opened, listing)| {
            rows.add_listing(&listing, checkout.repo.traits().folding);
            opened
        });
        let has_git_entry = !matches!(self.role, Role::Tracked) && rows.remove_git_entry();
        match &self.role {
            Role::Submodule(_) | Role::Untracked if has_git_entry => {
                // An ignored repository is only files: none of its rules or tracked paths add anything.
                let is_plain = self.record.as_ref().is_some_and(Standing::is_ignored);
                if !self.meet_untracked_repository(walk) {
                    return;
                }
                if !is_plain {
                    drop(opened);
                    return self.enter_repository(walk, tasks);
                }
            }
            Role::Submodule(_) => {
                let found = if opened.is_some() { Found::EmptySubmodule } else { Found::Unseen };
                self.settle_submodule(walk, found);
            }
            Role::Root | Role::Tracked | Role::Untracked => {}
        }
        let count = rows.rows.len() as u64;
        if let Err(gap) = walk.admit(count, count * self.path.len() as u64 + rows.name_bytes() as u64) {
            return walk.worker().gap(gap);
        }
        self.hand_out(rows, opened, walk, tasks);
    }

    /// Reports an untracked repository as a whole, and says whether anything is left to do in it.
    fn meet_untracked_repository<C: Consumer>(&mut self, walk: &Walk<C>) -> bool {
        if !matches!(self.role, Role::Untracked) {
            return true;
        }
        // One that cannot be shown to be our own is measured like any other.
        let outer = self.checkout.repo.location();
        let is_own = match self.locate(walk).and_then(|inner| inner.is_linked_worktree_of(outer)) {
            Ok(is_own) => is_own,
            Err(error) if error.is_failed_read() => {
                walk.worker().gap(Gap::repository(&self.path, &error));
                false
            }
            Err(_) => false,
        };
        if let (Some(lens), Some(standing)) = (&walk.compare, self.compare.take())
            && !lens.scope.excludes(self.name())
        {
            let path = self.name();
            lens.note_selected(&self.path);
            let is_excused =
                is_own && matches!(standing, Standing::LocallyIgnored(_)) && !lens.wants_ignored();
            let untracked = Event::Untracked { path, standing: &standing, checkout: &self.checkout };
            walk.worker().tell(&if is_excused { Event::Excused { path } } else { untracked });
        }
        self.record.is_some() && !is_own
    }

    fn enter_repository<'s, C: Consumer>(self, walk: &'s Walk<C>, tasks: &rayon::Scope<'s>) {
        let entered = if self.checkout.nesting == limits::REPOSITORY_DEPTH {
            Err(Gap::limit(&self.path, Limit::RepositoryDepth))
        } else {
            let repo = self.locate(walk).and_then(|location| Repo::open(location, walk.top_repo.user()));
            let repo = repo.map_err(|error| Gap::repository(&self.path, &error));
            repo.and_then(|repo| walk.enter(repo, &self.path, Some(self.checkout.clone())))
        };
        match entered {
            Ok(inner) => {
                let head = inner.head.as_ref().map(|commit| commit.id);
                self.settle_submodule(walk, Found::Submodule { head });
                let compare = self.compare.filter(|_| head.is_some());
                let record = self.record.map(|_| Standing::Visible);
                Self::root(inner, self.depth, compare, record).schedule(walk, &mut walk.worker(), tasks);
            }
            Err(gap) => {
                walk.worker().gap(gap);
                self.settle_submodule(walk, Found::Unseen);
            }
        }
    }

    fn locate<C>(&self, walk: &Walk<C>) -> Result<Location, repo::Error> {
        Location::at(&walk.top_repo.location().root.join(self.name().to_path_lossy()))
    }

    fn settle_submodule<C: Consumer>(&self, walk: &Walk<C>, found: Found) {
        let Role::Submodule(row) = &self.role else { return };
        let mut worker = walk.worker();
        if self.compare.is_some() {
            let (checkout, committed) = (&*self.checkout, row.committed_leaf());
            let staged = row.staged_entries(checkout);
            worker.tell(&Event::Tracked(Tracked { path: self.name(), committed, staged, found, checkout }));
        }
        worker.ledger.committed_settled += u64::from(row.committed_leaf().is_some());
    }

    /// Subdirectories are queued before files. A thread takes its newest task first, so it finishes
    /// and closes this directory before it opens another.
    fn hand_out<'s, C: Consumer>(
        self,
        rows: Rows,
        opened: Option<Dir>,
        walk: &'s Walk<C>,
        tasks: &rayon::Scope<'s>,
    ) {
        let is_unruled = matches!(self.role, Role::Submodule(_))
            || self.parent.as_ref().is_some_and(|parent| parent.is_unruled);
        let place = Arc::new(Place {
            gitignore: RuleFile::find(".gitignore", &rows, &self.checkout),
            gitattributes: RuleFile::find(".gitattributes", &rows, &self.checkout),
            holds_tracked: !matches!(self.role, Role::Untracked),
            is_unruled,
            checkout: self.checkout,
            parent: self.parent,
            path: self.path,
            top: walk.top.clone(),
            ignores: [OnceLock::new(), OnceLock::new()],
            attributes: OnceLock::new(),
        });
        let directory = Arc::new(Directory {
            place,
            rows,
            opened,
            depth: self.depth,
            presence: self.presence,
            compare: walk.compare.as_ref().filter(|_| self.compare.is_some()),
            record: walk.record.as_ref().filter(|_| self.record.is_some()),
        });
        let (rows, checkout) = (&directory.rows.rows, &directory.place.checkout);
        let mut worker = walk.worker();
        worker.ledger.steps_due += rows.len() as u64;
        for row in rows
            .iter()
            .rev()
            .filter(|row| row.disk == Some(DiskKind::Directory) || row.is_tracked_directory())
        {
            directory.descend(row, walk, &mut worker, tasks);
        }
        let (mut start, mut bytes) = (0, 0);
        for (position, row) in rows.iter().enumerate() {
            // The index's sizes only shape the tasks.
            let size = row
                .staged_entries(checkout)
                .and_then(<[_]>::first)
                .map_or(ROW_BYTES, |entry| entry.stat.size.into());
            bytes += ROW_BYTES + if row.disk == Some(DiskKind::File) { size } else { 0 };
            if bytes >= TASK_BYTES || position + 1 == rows.len() {
                let (directory, batch) = (directory.clone(), start..position + 1);
                tasks.spawn(move |_| directory.settle(batch, walk));
                (start, bytes) = (position + 1, 0);
            }
        }
    }

    /// The path without its slash.
    fn name(&self) -> &[u8] {
        self.path.strip_suffix(b"/").unwrap_or(b"")
    }
}

fn list(top: &Dir, path: &[u8]) -> std::io::Result<(Dir, Listing)> {
    let opened = top.descend(path)?;
    let listing = Listing::read(&opened)?;
    Ok((opened, listing))
}
