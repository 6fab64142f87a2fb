//! Loads all trees of a commit, and counts its paths before any of them is expanded.

use std::cmp::Ordering;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bstr::ByteSlice;
use gix::hashtable::HashMap;
use gix::objs::{Kind, TreeRefIter};
use rayon::prelude::*;

use super::ObjectId;
use super::error::{Error, Result};
use super::objects::{Decoder, Objects, damaged};
use crate::limits::{self, Limit};
use crate::text::quoted;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    File,
    Executable,
    Symlink,
    Gitlink,
    Tree,
}

impl Mode {
    /// Old versions of Git stored more permission bits; only the owner's execute bit ever counted.
    pub(super) fn from_bits(bits: u32) -> Option<Self> {
        match bits >> 12 {
            0o10 if bits & 0o100 == 0 => Some(Self::File),
            0o10 => Some(Self::Executable),
            0o12 => Some(Self::Symlink),
            0o16 => Some(Self::Gitlink),
            0o04 => Some(Self::Tree),
            _ => None,
        }
    }

    pub(crate) fn is_file(self) -> bool {
        matches!(self, Self::File | Self::Executable)
    }
}

/// What a tree or the index holds under a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Item {
    pub(crate) mode: Mode,
    pub(crate) id: ObjectId,
}

/// A tree that hashes to its id and is well formed.
pub(crate) struct Tree {
    id: ObjectId,
    data: Vec<u8>,
    subtrees: Vec<ObjectId>,
    entry_count: u64,
}

impl Tree {
    pub(super) fn read(objects: &Objects, id: ObjectId, decoder: &mut Decoder) -> Result<Self> {
        let data = objects.read_as(id, Kind::Tree, decoder)?;
        let mut subtrees = Vec::new();
        let mut entry_count = 0;
        let mut previous = None;
        // Files that a tree of the same name could still follow, since `a.c` sorts between `a` and `a/`.
        let mut open_files: Vec<&[u8]> = Vec::new();
        for entry in TreeRefIter::from_bytes(&data, id.kind()) {
            let entry = entry.map_err(|error| damaged(id, error))?;
            let name = entry.filename.as_bytes();
            let refuse = |why| Err(damaged(id, format_args!("its entry {} {why}", quoted(name))));
            let Some(mode) = Mode::from_bits(entry.mode.value().into()) else {
                return refuse("has no known mode");
            };
            if !is_valid_name(name) || name.contains(&b'/') {
                return refuse("has a name that no file can have");
            }
            while open_files.pop_if(|file| !name.starts_with(file)).is_some() {}
            let is_tree = mode == Mode::Tree;
            let in_order = previous.is_none_or(|previous| tree_order(previous, (name, is_tree)).is_lt());
            if !in_order || open_files.last() == Some(&name) {
                return refuse("is repeated or out of order");
            }
            if is_tree {
                subtrees.push(entry.oid.to_owned())
            } else {
                open_files.push(name)
            }
            previous = Some((name, is_tree));
            entry_count += 1;
        }
        Ok(Self { id, data, subtrees, entry_count })
    }

    pub(crate) fn len(&self) -> usize {
        self.entry_count as usize
    }

    /// In the order of the index.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (&[u8], Item)> {
        TreeRefIter::from_bytes(&self.data, self.id.kind()).map(|entry| {
            let entry = entry.expect("parsed when the tree was read");
            let mode = Mode::from_bits(entry.mode.value().into()).expect("checked when the tree was read");
            (entry.filename.as_bytes(), Item { mode, id: entry.oid.to_owned() })
        })
    }
}

pub(super) fn is_valid_name(name: &[u8]) -> bool {
    !matches!(name, b"" | b"." | b"..") && !name.eq_ignore_ascii_case(b".git")
}

/// The order of full paths: a tree sorts as if its name ended in a slash.
fn tree_order((left, left_is_tree): (&[u8], bool), (right, right_is_tree): (&[u8], bool)) -> Ordering {
    let shared = left.len().min(right.len());
    let next = |name: &[u8], is_tree: bool| name.get(shared).copied().or(is_tree.then_some(b'/'));
    left[..shared]
        .cmp(&right[..shared])
        .then_with(|| next(left, left_is_tree).cmp(&next(right, right_is_tree)))
}

/// Each distinct tree below some roots. One that cannot be read leaves the others usable.
#[derive(Default)]
pub(crate) struct Trees {
    trees: HashMap<ObjectId, Result<Tree>>,
    leaves: HashMap<ObjectId, u64>,
}

impl Trees {
    pub(super) fn load(objects: &Objects, roots: impl IntoIterator<Item = ObjectId>) -> Result<Self> {
        let too_large = |limit| Err(Error::limit("the commit", limit));
        let mut loaded = Self::default();
        let mut paths = 0;
        let bytes = AtomicU64::new(0);
        // A level holds each tree once, with the number of paths that lead to it. So a few trees
        // that expand to billions of paths are refused after a few reads.
        let mut levels = Vec::new();
        let mut level = HashMap::<ObjectId, u64>::default();
        roots.into_iter().for_each(|root| *level.entry(root).or_default() += 1);
        while !level.is_empty() {
            if levels.len() > limits::DIRECTORY_DEPTH {
                return too_large(Limit::DirectoryDepth);
            }
            let unread: Vec<_> = level.keys().filter(|id| !loaded.trees.contains_key(*id)).collect();
            let read = unread.into_par_iter().with_min_len(16).map_init(Decoder::default, |decoder, &id| {
                let tree = Tree::read(objects, id, decoder);
                let size = tree.as_ref().map_or(0, |tree| tree.data.len() as u64);
                (bytes.fetch_add(size, Relaxed) + size <= limits::TREE_BYTES).then_some((id, tree))
            });
            let Some(read) = read.collect::<Option<Vec<_>>>() else { return too_large(Limit::TreeBytes) };
            loaded.trees.extend(read);
            let mut next = HashMap::<ObjectId, u64>::default();
            for (id, routes) in &level {
                let Ok(tree) = &loaded.trees[id] else { continue };
                paths += routes * tree.entry_count;
                if paths > limits::PATHS {
                    return too_large(Limit::Paths);
                }
                tree.subtrees.iter().for_each(|&subtree| *next.entry(subtree).or_default() += routes);
            }
            levels.push(std::mem::replace(&mut level, next));
        }
        for id in levels.iter().rev().flat_map(|level| level.keys()) {
            let leaves = loaded.trees[id].as_ref().map_or(0, |tree| {
                let below: u64 = tree.subtrees.iter().map(|subtree| loaded.leaves[subtree]).sum();
                tree.entry_count - tree.subtrees.len() as u64 + below
            });
            loaded.leaves.insert(*id, leaves);
        }
        Ok(loaded)
    }

    /// `id` is a root or lies below one.
    pub(crate) fn get(&self, id: ObjectId) -> std::result::Result<&Tree, &Error> {
        self.trees[&id].as_ref()
    }

    /// Files, links and submodules at any depth below a tree.
    pub(crate) fn leaves(&self, id: ObjectId) -> u64 {
        self.leaves[&id]
    }

    pub(super) fn into_first_error(mut self) -> Result<Self> {
        let failed = self.trees.iter().filter(|(_, tree)| tree.is_err()).map(|(id, _)| *id).min();
        match failed.and_then(|id| self.trees.remove(&id)) {
            Some(Err(error)) => Err(error),
            Some(Ok(_)) | None => Ok(self),
        }
    }
}
