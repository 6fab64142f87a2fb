//! Visits one directory: lists it, and hands out its rows as tasks.
//!
//! No task waits for another, and a directory stays open only until its own files are read. So
//! neither the stack nor the number of descriptors grows with the depth of the tree.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bstr::BString;

use super::checkout::Checkout;
use super::event::{Consumer, Found};
use super::gap::Gap;
use super::lens::Regard;
use super::place::{Place, RuleFile};
use super::rows::{self, Listing, Row, Rows};
use super::settle::Directory;
use super::walk::{Walk, Worker};
use crate::limits::{self, Limit};
use crate::platform::files::{Dir, DiskKind};
use crate::repo::ObjectId;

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
    pub(super) compare: Option<Regard>,
    pub(super) record: Option<Regard>,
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
    /// An untracked repository that is only partly in scope, so that its files are reported one by one.
    PartOfRepository,
    /// With its row in the directory above, which is settled once the submodule's HEAD is known.
    Submodule(Row),
}

impl Visit {
    pub(super) fn root(
        checkout: Arc<Checkout>,
        depth: usize,
        compare: Option<Regard>,
        record: Option<Regard>,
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
                let is_plain = self.record.as_ref().is_some_and(|record| record.standing.is_ignored());
                if !self.meet_untracked_repository(walk, tasks) {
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
            Role::Root | Role::Tracked | Role::Untracked | Role::PartOfRepository => {}
        }
        let count = rows.rows.len() as u64;
        if let Err(gap) = walk.admit(count, count * self.path.len() as u64 + rows.name_bytes() as u64) {
            return walk.worker().gap(gap);
        }
        self.hand_out(rows, opened, walk, tasks);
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
            holds_tracked: !matches!(self.role, Role::Untracked | Role::PartOfRepository),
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
            compare: self.compare.map(|compare| compare.lens),
            record: self.record.map(|record| record.lens),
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
    pub(super) fn name(&self) -> &[u8] {
        self.path.strip_suffix(b"/").unwrap_or(b"")
    }
}

fn list(top: &Dir, path: &[u8]) -> std::io::Result<(Dir, Listing)> {
    let opened = top.descend(path)?;
    let listing = Listing::read(&opened)?;
    Ok((opened, listing))
}
