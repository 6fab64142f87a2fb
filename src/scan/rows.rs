//! Lines up one directory: each name with what the commit, the index and the disk have under it.

use std::collections::HashMap;
use std::io;
use std::ops::Range;

use bstr::ByteSlice;
use rayon::prelude::*;

use super::checkout::Checkout;
use crate::limits::{self, Limit};
use crate::platform::files::{Dir, DiskKind};
use crate::repo::{Folding, Index, IndexEntry, Item, Mode, ObjectId, Tree};

#[derive(Clone, Debug)]
pub(super) struct Row {
    name: Range<u32>,
    pub(super) committed: Option<Item>,
    /// Index entries at this path, one for each stage.
    staged: Range<u32>,
    /// Index entries below it.
    pub(super) beneath: Range<u32>,
    pub(super) disk: Option<DiskKind>,
}

impl Row {
    pub(super) fn committed_leaf(&self) -> Option<Item> {
        self.committed.filter(|item| item.mode != Mode::Tree)
    }

    pub(super) fn committed_tree(&self) -> Option<ObjectId> {
        self.committed.filter(|item| item.mode == Mode::Tree).map(|item| item.id)
    }

    pub(super) fn is_tracked_leaf(&self) -> bool {
        self.committed_leaf().is_some() || !self.staged.is_empty()
    }

    pub(super) fn is_tracked_directory(&self) -> bool {
        self.committed_tree().is_some() || !self.beneath.is_empty()
    }

    /// `None` if the index could not be read.
    pub(super) fn staged_entries<'a>(&self, checkout: &'a Checkout) -> Option<&'a [IndexEntry]> {
        checkout.index.as_ref().ok().map(|index| &index.entries[wide(&self.staged)])
    }

    /// The index decides, so that committing what is staged changes nothing.
    pub(super) fn is_submodule(&self, checkout: &Checkout) -> bool {
        let is_gitlink = |item: Item| item.mode == Mode::Gitlink;
        self.staged_entries(checkout)
            .is_some_and(|entries| entries.iter().any(|entry| is_gitlink(entry.item)))
            || (self.committed.is_some_and(is_gitlink) && self.beneath.is_empty())
    }
}

/// In a directory with this many entries, lining up is itself worth sharing between threads.
pub(super) const MANY: usize = 4096;

#[derive(Default)]
pub(super) struct Listing {
    names: Vec<u8>,
    entries: Vec<(Range<u32>, DiskKind)>,
}

impl Listing {
    pub(super) fn read(directory: &Dir) -> io::Result<Self> {
        let mut listing = Self::default();
        directory.list(|name, kind| listing.push(name, kind).map_err(io::Error::other))?;
        Ok(listing)
    }

    fn push(&mut self, name: &[u8], kind: DiskKind) -> Result<(), Limit> {
        if self.entries.len() as u64 == limits::PATHS {
            return Err(Limit::Paths);
        }
        let start = self.names.len() as u32;
        self.names.extend_from_slice(name);
        self.entries.push((start..self.names.len() as u32, kind));
        Ok(())
    }
}

/// The tracked rows come first, sorted by name; the untracked ones follow in the order of the listing.
#[derive(Default)]
pub(super) struct Rows {
    names: Vec<u8>,
    pub(super) rows: Vec<Row>,
    tracked: usize,
}

impl Rows {
    /// `staged` are the index entries below the directory, whose paths all start with `skip` bytes of it.
    pub(super) fn tracked(
        tree: Option<&Tree>,
        index: Option<&Index>,
        staged: Range<u32>,
        skip: usize,
    ) -> Self {
        let mut rows = Self { rows: Vec::with_capacity(tree.map_or(0, Tree::len)), ..Self::default() };
        for (name, item) in tree.into_iter().flat_map(Tree::entries) {
            rows.push(name).committed = Some(item);
        }
        rows.sort();
        let Some(index) = index else { return rows };
        let (mut next, mut guess) = (staged.start, 0);
        while next < staged.end {
            let rest = &index.entries[wide(&(next..staged.end))];
            let below = |entry: &IndexEntry| &index.path(entry)[skip..];
            let first = below(&rest[0]);
            let slash = first.find_byte(b'/');
            let length = match slash {
                Some(slash) => rest.partition_point(|entry| below(entry).starts_with(&first[..=slash])),
                None => rest.iter().take_while(|entry| below(entry) == first).count(),
            };
            let name = &first[..slash.unwrap_or(first.len())];
            let position = if guess < rows.tracked && rows.name_at(guess) == name {
                Some(guess)
            } else {
                rows.position(name)
            };
            guess = position.map_or(guess, |position| position + 1);
            let row = match position {
                Some(position) => &mut rows.rows[position],
                None => rows.push(name),
            };
            *if slash.is_some() { &mut row.beneath } else { &mut row.staged } = next..next + length as u32;
            next += length as u32;
        }
        if rows.tracked < rows.rows.len() {
            rows.sort();
        }
        rows
    }

    pub(super) fn add_listing(&mut self, listing: &Listing, folding: Folding) {
        let name = |range| &listing.names[wide(range)];
        let entries = listing.entries.par_iter().with_min_len(MANY);
        let positions: Vec<_> = entries.map(|(range, _)| self.position(name(range))).collect();
        for ((range, kind), position) in listing.entries.iter().zip(positions) {
            match position {
                Some(position) => self.rows[position].disk = Some(*kind),
                None => self.push(name(range)).disk = Some(*kind),
            }
        }
        if folding.case || folding.unicode {
            self.fold(folding);
        }
    }

    /// On a file system that folds names, a file may be listed in another spelling than Git tracks it in.
    fn fold(&mut self, folding: Folding) {
        let composed = |name: &[u8]| {
            if folding.unicode {
                gix::utils::str::precompose_bstr(name.as_bstr().into()).to_vec()
            } else {
                name.to_vec()
            }
        };
        let key = |name: &[u8]| match String::from_utf8(composed(name)) {
            Ok(text) if folding.case => text.to_lowercase().into_bytes(),
            Ok(text) => text.into_bytes(),
            Err(error) => error.into_bytes(),
        };
        let unlisted = (0..self.tracked).filter(|&position| self.rows[position].disk.is_none());
        let mut unlisted: HashMap<_, _> =
            unlisted.map(|position| (key(self.name_at(position)), position)).collect();
        for row in self.rows.split_off(self.tracked) {
            match unlisted.remove(&key(self.name(&row))) {
                Some(position) => self.rows[position].disk = row.disk,
                // Spelled as `git add` would, so that adding it changes no digest.
                None => self.push(&composed(self.name(&row))).disk = row.disk,
            }
        }
    }

    pub(super) fn name(&self, row: &Row) -> &[u8] {
        &self.names[wide(&row.name)]
    }

    pub(super) fn find(&self, name: &[u8]) -> Option<&Row> {
        let tracked = self.position(name).map(|position| &self.rows[position]);
        tracked.or_else(|| self.rows[self.tracked..].iter().find(|row| self.name(row) == name))
    }

    /// Takes the repository's own `.git` out, and says whether there was one. No tracked path has that name.
    pub(super) fn remove_git_entry(&mut self) -> bool {
        let position = (self.tracked..self.rows.len()).find(|&position| self.name_at(position) == b".git");
        position.map(|position| self.rows.swap_remove(position)).is_some()
    }

    pub(super) fn name_bytes(&self) -> usize {
        self.names.len()
    }

    fn name_at(&self, position: usize) -> &[u8] {
        self.name(&self.rows[position])
    }

    fn position(&self, name: &[u8]) -> Option<usize> {
        self.rows[..self.tracked].binary_search_by(|row| self.name(row).cmp(name)).ok()
    }

    fn push(&mut self, name: &[u8]) -> &mut Row {
        let start = self.names.len() as u32;
        self.names.extend_from_slice(name);
        let row = Row {
            name: start..self.names.len() as u32,
            committed: None,
            staged: 0..0,
            beneath: 0..0,
            disk: None,
        };
        self.rows.push_mut(row)
    }

    /// Makes all rows so far the tracked ones.
    fn sort(&mut self) {
        let name = |row: &Row| &self.names[wide(&row.name)];
        self.rows.sort_by(|left, right| name(left).cmp(name(right)));
        // In a conflict, the index may have a file and then a directory of one name.
        self.rows.dedup_by(|directory, file| {
            let is_same = name(directory) == name(file);
            if is_same {
                file.beneath = directory.beneath.clone();
            }
            is_same
        });
        self.tracked = self.rows.len();
    }
}

fn wide(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each row's name, and whether it is on disk.
    fn line_up(tracked: &[&str], listed: &[&str], folding: Folding) -> Vec<(String, bool)> {
        let mut rows = Rows::default();
        for name in tracked {
            rows.push(name.as_bytes());
        }
        rows.sort();
        let mut listing = Listing::default();
        for name in listed {
            listing.push(name.as_bytes(), DiskKind::File).unwrap();
        }
        rows.add_listing(&listing, folding);
        rows.rows
            .iter()
            .map(|row| (rows.name(row).to_str().unwrap().to_owned(), row.disk.is_some()))
            .collect()
    }

    #[test]
    fn spellings_meet_only_where_the_file_system_folds_them() {
        let (case, unicode) =
            (Folding { case: true, unicode: false }, Folding { case: false, unicode: true });
        let both = Folding { case: true, unicode: true };
        let rows =
            |rows: &[(&str, bool)]| rows.iter().map(|&(name, is)| (name.to_owned(), is)).collect::<Vec<_>>();
        assert_eq!(line_up(&["Readme"], &["README"], case), rows(&[("Readme", true)]));
        assert_eq!(line_up(&["Readme"], &["README"], unicode), rows(&[("Readme", false), ("README", true)]));
        assert_eq!(line_up(&["é"], &["e\u{301}"], unicode), rows(&[("é", true)]));
        assert_eq!(line_up(&["é"], &["e\u{301}"], case), rows(&[("é", false), ("e\u{301}", true)]));
        assert_eq!(line_up(&["é"], &["E\u{301}"], both), rows(&[("é", true)]));
        assert_eq!(line_up(&[], &["e\u{301}"], both), rows(&[("é", true)]));
        // One file cannot be two, and a second spelling beside the tracked one is another file.
        assert_eq!(line_up(&["A", "a"], &["a"], case), rows(&[("A", false), ("a", true)]));
        assert_eq!(line_up(&["a"], &["a", "A"], case), rows(&[("a", true), ("A", true)]));
    }
}
