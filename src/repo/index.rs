//! The index as one sorted list of paths, whether it is stored whole, split or sparse.

use std::io;
use std::path::Path;

use gix::hash::Kind as HashKind;

use super::binary::malformed;
use super::error::{Error, Result};
use super::index_file::{self, IndexFile};
use super::objects::Objects;
use super::trees::{Item, Mode, Trees, is_valid_name};
use super::{ObjectId, file};
use crate::limits::{self, Limit};

#[derive(Clone, Copy, Debug)]
pub(crate) struct IndexEntry {
    /// Start and end in [`Index::names`].
    pub(super) name: (u32, u32),
    pub(crate) item: Item,
    /// Not 0 in a conflict.
    pub(crate) stage: u8,
    pub(crate) assume_unchanged: bool,
    pub(crate) skip_worktree: bool,
    pub(crate) intent_to_add: bool,
    pub(crate) stat: CachedStat,
}

/// What `git status` compares, in whole seconds. Here it only explains a finding.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CachedStat {
    pub(crate) status_changed: u32,
    pub(crate) modified: u32,
    pub(crate) size: u32,
}

#[derive(Default)]
pub(crate) struct Index {
    names: Vec<u8>,
    /// Sorted by path, then stage.
    pub(crate) entries: Vec<IndexEntry>,
    /// When the file was written. Git re-reads a file that is no older than that.
    pub(crate) written: u32,
}

impl Index {
    pub(super) fn load(git_dir: &Path, objects: &Objects, hash: HashKind) -> Result<Self> {
        let path = git_dir.join("index");
        // As in Git, no index is an empty one.
        let Some(IndexFile { mut index, link, .. }) = read(&path, hash)? else { return Ok(Self::default()) };
        if let Some(link) = link {
            let split = link.split_at_checked(hash.len_in_bytes());
            let (id, bitmaps) = split.ok_or_else(|| Error::damaged_file(&path, "its link is cut short"))?;
            let id = ObjectId::from_bytes_or_panic(id);
            if !id.is_null() {
                let shared_path = git_dir.join(format!("sharedindex.{id}"));
                let shared =
                    read(&shared_path, hash)?.filter(|shared| shared.checksum == id && shared.link.is_none());
                let shared =
                    shared.ok_or_else(|| Error::damaged_file(&shared_path, "it is missing or replaced"))?;
                index = shared.index.amended_by(&index, bitmaps).map_err(Error::parsing(&path))?;
            }
        }
        if index.entries.iter().any(|entry| entry.item.mode == Mode::Tree) {
            index = index.unfolded(objects)?;
        }
        index.validate().map_err(Error::parsing(&path))?;
        Ok(index)
    }

    pub(crate) fn path(&self, entry: &IndexEntry) -> &[u8] {
        &self.names[entry.name.0 as usize..entry.name.1 as usize]
    }

    pub(super) fn push(&mut self, path: &[u8], entry: IndexEntry) -> std::result::Result<(), Limit> {
        let start = self.names.len();
        if (start + path.len()) as u64 > limits::PATH_BYTES {
            return Err(Limit::PathBytes);
        }
        // Doubling could ask for twice the limit.
        if self.names.capacity() < start + path.len() {
            self.names.reserve_exact(start.max(path.len()).min(limits::PATH_BYTES as usize - start));
        }
        self.names.extend_from_slice(path);
        self.entries.push(IndexEntry { name: (start as u32, self.names.len() as u32), ..entry });
        Ok(())
    }

    /// Applies the changing half of a split index to this, its shared half.
    pub(super) fn amended_by(mut self, changes: &Self, bitmaps: &[u8]) -> io::Result<Self> {
        let mut changed = changes.entries.iter();
        if !bitmaps.is_empty() {
            let broken = || malformed("its link does not fit the shared index");
            let (deletions, rest) = gix_bitmap::ewah::decode(bitmaps).map_err(|_| broken())?;
            let (replacements, _) = gix_bitmap::ewah::decode(rest).map_err(|_| broken())?;
            let replace = |position: usize| {
                let entry = self.entries.get_mut(position)?;
                let nameless = changed.next().filter(|entry| changes.path(entry).is_empty())?;
                *entry = IndexEntry { name: entry.name, ..*nameless };
                Some(())
            };
            replacements.for_each_set_bit(replace).ok_or_else(broken)?;
            let mut kept = vec![true; self.entries.len()];
            let delete = |position: usize| kept.get_mut(position).map(|kept| *kept = false);
            deletions.for_each_set_bit(delete).ok_or_else(broken)?;
            self.entries = self
                .entries
                .into_iter()
                .zip(kept)
                .filter_map(|(entry, kept)| kept.then_some(entry))
                .collect();
        }
        for added in changed {
            self.push(changes.path(added), *added).map_err(io::Error::other)?;
        }
        let mut entries = std::mem::take(&mut self.entries);
        entries.sort_by_key(|entry| self.key(entry));
        entries.dedup_by(|later, earlier| {
            let supersedes = self.key(later) == self.key(earlier);
            if supersedes {
                *earlier = *later;
            }
            supersedes
        });
        Ok(Self { entries, written: changes.written, ..self })
    }

    /// Replaces each folded directory of a sparse index with the entries of its tree.
    fn unfolded(self, objects: &Objects) -> Result<Self> {
        let folded = self.entries.iter().filter(|entry| entry.item.mode == Mode::Tree);
        let trees = Trees::load(objects, folded.map(|entry| entry.item.id))?.into_first_error()?;
        let mut whole = Self { written: self.written, ..Self::default() };
        for entry in &self.entries {
            let unfolding = whole.unfold(&mut self.path(entry).to_vec(), *entry, &trees);
            unfolding.map_err(|limit| Error::limit("the index", limit))?;
        }
        Ok(whole)
    }

    /// The path of a folded directory ends in a slash.
    fn unfold(
        &mut self,
        path: &mut Vec<u8>,
        entry: IndexEntry,
        trees: &Trees,
    ) -> std::result::Result<(), Limit> {
        if entry.item.mode != Mode::Tree {
            return self.push(path, entry);
        }
        let length = path.len();
        for (name, item) in trees.get(entry.item.id).expect("every tree was read").entries() {
            path.truncate(length);
            path.extend_from_slice(name);
            path.extend((item.mode == Mode::Tree).then_some(b'/'));
            self.unfold(path, IndexEntry { item, ..entry }, trees)?;
        }
        Ok(())
    }

    pub(super) fn validate(&self) -> io::Result<()> {
        if !self.entries.is_sorted_by(|earlier, later| self.key(earlier) < self.key(later)) {
            return Err(malformed("its entries are repeated or out of order"));
        }
        if !self.entries.iter().all(|entry| self.path(entry).split(|&byte| byte == b'/').all(is_valid_name)) {
            return Err(malformed("an entry has a path that no file can have"));
        }
        Ok(())
    }

    fn key(&self, entry: &IndexEntry) -> (&[u8], u8) {
        (self.path(entry), entry.stage)
    }
}

fn read(path: &Path, hash: HashKind) -> Result<Option<IndexFile>> {
    let Some((file, state)) = file::open(path)? else { return Ok(None) };
    let mut parsed = index_file::parse(file, state.size, hash).map_err(Error::parsing(path))?;
    parsed.index.written = state.modified.0 as u32;
    Ok(Some(parsed))
}
