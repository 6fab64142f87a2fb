//! Gives each row of a directory its outcome: a further visit, a reading, or an event.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::compare::Comparer;
use super::content::{BUFFER_BYTES, Content, ReadError};
use super::event::{Consumer, Event, FileKind, Found, Tracked};
use super::gap::{Gap, GapKind};
use super::ignore::Standing;
use super::lens::{Lens, Purpose, Regard};
use super::place::Place;
use super::rows::{Row, Rows};
use super::visit::{Presence, Role, Visit};
use super::walk::{Walk, Worker};
use crate::platform::files::{Dir, DiskKind};
use crate::repo::{Item, Mode};

pub(super) struct Directory {
    pub(super) place: Arc<Place>,
    pub(super) rows: Rows,
    /// `Some` if it is there and was listed.
    pub(super) opened: Option<Dir>,
    pub(super) depth: usize,
    pub(super) presence: Presence,
    /// The lenses that have business here.
    pub(super) compare: Option<Arc<Lens>>,
    pub(super) record: Option<Arc<Lens>>,
}

/// What is wanted of one file's bytes.
#[derive(Clone, Copy)]
struct Wanted {
    compared_with: Option<Item>,
    /// With whether it is only watched.
    recorded: Option<bool>,
}

impl Directory {
    /// Schedules the visits that a row needs as a directory, on disk or tracked.
    pub(super) fn descend<'s, C: Consumer>(
        &self,
        row: &Row,
        walk: &'s Walk<C>,
        worker: &mut Worker<C>,
        tasks: &rayon::Scope<'s>,
    ) {
        let name = self.rows.name(row);
        let path = [&self.place.path, name, b"/"].concat();
        let unslashed = &path[..path.len() - 1];
        let visit = |role, presence, compare, record| Visit {
            checkout: self.place.checkout.clone(),
            parent: Some(self.place.clone()),
            path: path.as_slice().into(),
            depth: self.depth + 1,
            tree: row.committed_tree().filter(|_| matches!(role, Role::Tracked)),
            staged: if matches!(role, Role::Tracked) { row.beneath.clone() } else { 0..0 },
            presence,
            role,
            compare,
            record,
        };
        let is_submodule = self.is_submodule_on_disk(row);
        if is_submodule {
            let enters = |lens: &Option<Arc<Lens>>| {
                let lens = lens
                    .as_ref()
                    .filter(|lens| lens.scope.reaches(&path) && !lens.scope.excludes(unslashed))?;
                lens.note_selected(unslashed);
                lens.note_selected(&path);
                Some(Regard::entering(lens, unslashed))
            };
            let role = Role::Submodule(row.clone());
            visit(role, Presence::There, enters(&self.compare), enters(&self.record))
                .schedule(walk, worker, tasks);
        }
        if row.is_tracked_directory() {
            let presence = match self.presence {
                Presence::There if is_submodule || row.disk != Some(DiskKind::Directory) => Presence::Absent,
                inherited => inherited,
            };
            let enters = |lens: &Option<Arc<Lens>>| {
                lens.as_ref().filter(|lens| lens.scope.reaches(&path)).map(Regard::visible)
            };
            visit(Role::Tracked, presence, enters(&self.compare), enters(&self.record))
                .schedule(walk, worker, tasks);
        } else if !is_submodule {
            let mut regard = |lens: &Option<Arc<Lens>>| {
                let lens = lens.as_ref()?;
                self.untracked(lens, &path, worker).map(|standing| Regard { lens: lens.clone(), standing })
            };
            let (mut compare, record) = (regard(&self.compare), regard(&self.record));
            if let Some(Regard { lens, standing }) = compare.take_if(|_| name == b".git") {
                self.report_untracked(&lens, unslashed, &standing, worker);
            }
            visit(Role::Untracked, Presence::There, compare, record).schedule(walk, worker, tasks);
        }
    }

    /// Settles rows as files. What they are as directories is left to [`Self::descend`].
    pub(super) fn settle<C: Consumer>(&self, batch: Range<usize>, walk: &Walk<C>) {
        let worker = &mut *walk.worker();
        let settled_before = worker.ledger.committed_settled;
        let mut path = self.place.path.to_vec();
        for row in &self.rows.rows[batch] {
            if walk.signals.is_halted() {
                break;
            }
            path.truncate(self.place.path.len());
            path.extend_from_slice(self.rows.name(row));
            let outcome = if !row.is_tracked_leaf() {
                self.settle_untracked(row, &path, walk, worker)
            } else if self.is_submodule_on_disk(row) {
                Some(())
            } else {
                self.settle_tracked(row, &path, walk, worker)
            };
            worker.ledger.steps_done += u64::from(outcome.is_some());
        }
        walk.signals.done.fetch_add(worker.ledger.committed_settled - settled_before, Relaxed);
    }

    fn is_submodule_on_disk(&self, row: &Row) -> bool {
        row.disk == Some(DiskKind::Directory) && row.is_submodule(&self.place.checkout)
    }

    /// `None` if the walk was halted meanwhile.
    fn settle_tracked<C: Consumer>(
        &self,
        row: &Row,
        path: &[u8],
        walk: &Walk<C>,
        worker: &mut Worker<C>,
    ) -> Option<()> {
        let checkout = &*self.place.checkout;
        // A pathspec may name a submodule that has gone as a directory, or something inside it.
        let is_selected = |lens: &Lens| match row.is_submodule(checkout) {
            true if lens.scope.excludes(path) => false,
            true if !lens.scope.reaches(&[path, b"/"].concat()) => row.disk.is_some() && lens.select(path),
            is_submodule => lens.select(path) || is_submodule,
        };
        let is_compared =
            self.compare.as_deref().is_some_and(|lens| lens.scope.is_whole() || is_selected(lens));
        let is_recorded = self.record.as_ref().is_some_and(|lens| lens.select(path));
        let committed = row.committed_leaf();
        let wanted = Wanted {
            compared_with: committed.filter(|_| is_compared),
            recorded: is_recorded.then_some(false),
        };
        let found = match row.disk {
            None if self.presence == Presence::Unseen => Found::Unseen,
            None => Found::Nothing,
            Some(DiskKind::Directory) => Found::Other,
            Some(DiskKind::File | DiskKind::Symlink) => self.read(row, path, wanted, walk, worker)?,
            Some(DiskKind::Special) => {
                if is_compared || is_recorded {
                    worker.gap(Gap::new(path, GapKind::SpecialFile, "it is a FIFO, socket or device"));
                }
                Found::Unseen
            }
        };
        if is_compared {
            let staged = row.staged_entries(checkout);
            worker.tell(&Event::Tracked(Tracked { path, committed, staged, found, checkout }));
        }
        worker.ledger.committed_settled += u64::from(committed.is_some());
        Some(())
    }

    fn settle_untracked<C: Consumer>(
        &self,
        row: &Row,
        path: &[u8],
        walk: &Walk<C>,
        worker: &mut Worker<C>,
    ) -> Option<()> {
        // As in Git, untracked sockets and FIFOs are passed over.
        if !matches!(row.disk, Some(DiskKind::File | DiskKind::Symlink)) {
            return Some(());
        }
        if let Some(lens) = &self.compare
            && let Some(standing) = self.untracked(lens, path, worker)
        {
            self.report_untracked(lens, path, &standing, worker);
        }
        if let Some(lens) = &self.record
            && let Some(standing) = self.untracked(lens, path, worker)
        {
            let is_watched = lens.only_watches(&standing);
            if !is_watched {
                lens.note_selected(path);
            }
            self.read(row, path, Wanted { compared_with: None, recorded: Some(is_watched) }, walk, worker)?;
        }
        Some(())
    }

    /// The standing of an untracked path that the lens wants. A directory's path ends in a slash.
    fn untracked<C: Consumer>(&self, lens: &Lens, path: &[u8], worker: &mut Worker<C>) -> Option<Standing> {
        let standing = lens.standing(&self.place, path).unwrap_or_else(|gap| {
            worker.gap(gap);
            None
        })?;
        if lens.wants(&standing, path) {
            return Some(standing);
        }
        if let (Purpose::Compare, Standing::Excused(length)) = (lens.purpose, standing) {
            worker.tell(&Event::Excused { path: &path[..length - 1] });
        }
        None
    }

    fn report_untracked<C: Consumer>(
        &self,
        lens: &Lens,
        path: &[u8],
        standing: &Standing,
        worker: &mut Worker<C>,
    ) {
        lens.note_selected(path);
        worker.tell(&Event::Untracked { path, standing, checkout: &self.place.checkout });
    }

    /// Reads a file or link once for both lenses, or a second time if it changed during the first.
    fn read<C: Consumer>(
        &self,
        row: &Row,
        path: &[u8],
        wanted: Wanted,
        walk: &Walk<C>,
        worker: &mut Worker<C>,
    ) -> Option<Found> {
        let is_link = row.disk == Some(DiskKind::Symlink);
        let comparable = |item: &Item| item.mode == Mode::Symlink || (item.mode.is_file() && !is_link);
        let wanted = Wanted { compared_with: wanted.compared_with.filter(comparable), ..wanted };
        if wanted.compared_with.is_none() && wanted.recorded.is_none() {
            return Some(Found::Other);
        }
        let mut attempt = || self.read_once(row, path, wanted, walk, worker);
        let outcome = match attempt() {
            Err(ReadError::Changed) => attempt(),
            first => first,
        };
        worker.gap(match outcome {
            Ok(found) => return Some(found),
            Err(ReadError::Halted) => return None,
            Err(ReadError::Changed) => {
                Gap::new(path, GapKind::Changing, "it changed during each of two reads")
            }
            Err(ReadError::Io(error)) => Gap::io(path, error),
            Err(ReadError::Gap(gap)) => gap,
        });
        Some(Found::Unseen)
    }

    fn read_once<C: Consumer>(
        &self,
        row: &Row,
        path: &[u8],
        wanted: Wanted,
        walk: &Walk<C>,
        worker: &mut Worker<C>,
    ) -> Result<Found, ReadError> {
        let (opened, name) =
            (self.opened.as_ref().expect("only a listing puts a row on disk"), self.rows.name(row));
        let comparer =
            |item: Item| Comparer { place: &self.place, path, blob: item.id, strictness: walk.strictness };
        let (found, kind, hash, bytes) = if row.disk == Some(DiskKind::Symlink) {
            let target = opened.read_link(name)?;
            let comparison = wanted.compared_with.map(|item| comparer(item).link(&target)).transpose()?;
            let hash = wanted.recorded.map(|_| blake3::hash(&target).into());
            (comparison.map(Found::Symlink), FileKind::Symlink, hash, target.len() as u64)
        } else {
            if worker.buffer.is_empty() {
                worker.buffer = vec![0; BUFFER_BYTES];
            }
            let mut content =
                Content::open(opened, name, &mut worker.buffer, &walk.signals, wanted.recorded.is_some())?;
            let comparison = match wanted.compared_with {
                Some(item) if item.mode == Mode::Symlink => Some(comparer(item).plain_file(&mut content)?),
                Some(item) => Some(comparer(item).file(&mut content)?),
                None => None,
            };
            let reading = content.finish()?;
            let kind = if reading.state.executable { FileKind::Executable } else { FileKind::File };
            (
                comparison.map(|comparison| Found::File(comparison, reading.state)),
                kind,
                reading.hash,
                reading.bytes_read,
            )
        };
        if let Some(watched) = wanted.recorded {
            worker.tell(&Event::Content { path, kind, hash: hash.expect("it was asked for"), watched });
        }
        worker.ledger.files_read += 1;
        worker.ledger.bytes_read += bytes;
        Ok(found.unwrap_or(Found::Other))
    }
}
