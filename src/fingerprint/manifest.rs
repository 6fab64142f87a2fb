//! The list of files and their hashes that a digest is taken from.

use std::io::{self, Write};

use bstr::{BString, ByteSlice};
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::scan::FileKind;
use crate::text::JsonPath;

/// One file of a manifest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Record {
    /// Relative to the top work tree.
    pub path: BString,
    /// Its type.
    pub kind: FileKind,
    /// The BLAKE3 of its raw bytes, or of a link's target.
    pub hash: [u8; 32],
}

/// Records sorted by the bytes of their paths.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest(pub(super) Vec<Record>);

/// A path that two manifests disagree on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Change {
    /// Relative to the top work tree.
    #[serde(flatten, serialize_with = "JsonPath::serialize_bytes")]
    #[cfg_attr(test, schemars(with = "JsonPath"))]
    pub path: BString,
    /// How it changed.
    pub kind: ChangeKind,
}

/// How a path changed between two manifests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ChangeKind {
    /// Only the newer one has it.
    Added,
    /// Only the older one has it.
    Deleted,
    /// Its content differs.
    Modified,
    /// A file has become a symlink, or the reverse.
    TypeChanged,
    /// Only its executable bit differs.
    ModeChanged,
}

impl ChangeKind {
    /// The name in reports, such as `mode-changed`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Deleted => "deleted",
            Self::Modified => "modified",
            Self::TypeChanged => "type-changed",
            Self::ModeChanged => "mode-changed",
        }
    }
}

const LETTERS: [(FileKind, u8); 3] =
    [(FileKind::File, b'f'), (FileKind::Executable, b'x'), (FileKind::Symlink, b'l')];
/// `KIND SP HASH SP`
const HEAD_BYTES: usize = 67;

impl Record {
    fn head(&self) -> [u8; HEAD_BYTES] {
        let mut head = [b' '; HEAD_BYTES];
        head[0] = LETTERS[self.kind as usize].1;
        head[2..66].copy_from_slice(blake3::Hash::from(self.hash).to_hex().as_bytes());
        head
    }

    fn write_to(&self, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        [&self.head(), self.path.as_bytes(), b"\0"].into_iter().try_for_each(|part| out.write_all(part))
    }

    fn parse(text: &[u8]) -> Option<Self> {
        let (head, path) = text.strip_suffix(b"\0")?.split_first_chunk::<HEAD_BYTES>()?;
        let (kind, _) = LETTERS.into_iter().find(|(_, letter)| *letter == head[0])?;
        let record =
            Self { path: path.into(), kind, hash: blake3::Hash::from_hex(&head[2..66]).ok()?.into() };
        (record.head() == *head && !path.is_empty()).then_some(record)
    }
}

impl Manifest {
    /// Reads what [`Self::write_to`] wrote. `None` if it is anything else.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let records: Vec<_> =
            text.split_inclusive(|&byte| byte == 0).map(Record::parse).collect::<Option<_>>()?;
        records.is_sorted_by(|earlier, later| earlier.path < later.path).then_some(Self(records))
    }

    /// The records, sorted by path.
    pub fn records(&self) -> &[Record] {
        &self.0
    }

    /// Writes `KIND SP HASH SP PATH NUL` for each record.
    pub fn write_to(&self, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        self.0.iter().try_for_each(|record| record.write_to(out))
    }

    /// What [`Self::write_to`] writes for the records for which `keep` holds.
    #[cfg(feature = "cli")]
    pub(crate) fn to_bytes(&self, keep: impl Fn(&[u8]) -> bool) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut kept = self.0.iter().filter(|record| keep(&record.path));
        kept.try_for_each(|record| record.write_to(&mut bytes)).expect("a Vec takes every write");
        bytes
    }

    /// The part of a stamp that depends on content alone.
    pub fn digest(&self) -> [u8; 24] {
        digest_of(&self.0)
    }

    /// The paths on which this manifest differs from an older one, sorted.
    pub fn changes_from(&self, older: &Self) -> Vec<Change> {
        let mut changes = Vec::new();
        let mut note = |record: &Record, kind| changes.push(Change { path: record.path.clone(), kind });
        let mut older = older.0.iter().peekable();
        for new in &self.0 {
            while let Some(old) = older.next_if(|old| old.path < new.path) {
                note(old, ChangeKind::Deleted);
            }
            match older.next_if(|old| old.path == new.path) {
                None => note(new, ChangeKind::Added),
                Some(old) if old == new => {}
                Some(old) if (old.kind == FileKind::Symlink) != (new.kind == FileKind::Symlink) => {
                    note(new, ChangeKind::TypeChanged);
                }
                Some(old) if old.hash == new.hash => note(new, ChangeKind::ModeChanged),
                Some(_) => note(new, ChangeKind::Modified),
            }
        }
        older.for_each(|old| note(old, ChangeKind::Deleted));
        changes
    }

    /// The records for which `keep` holds, as a manifest of their own.
    #[cfg(feature = "cli")]
    pub(crate) fn select(&self, keep: impl Fn(&[u8]) -> bool) -> Self {
        Self(self.0.iter().filter(|record| keep(&record.path)).cloned().collect())
    }
}

/// The digest of a manifest of just these records, which are in order.
pub(crate) fn digest_of<'a>(records: impl IntoIterator<Item = &'a Record>) -> [u8; 24] {
    let mut hasher = Sha256::new_with_prefix("treeproof tree v1\0");
    for record in records {
        hasher.update(record.head());
        hasher.update(&record.path);
        hasher.update(b"\0");
    }
    *hasher.finalize().first_chunk().expect("SHA-256 has 32 bytes")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn manifest(records: &[(&str, FileKind, u8)]) -> Manifest {
        Manifest(
            records
                .iter()
                .map(|&(path, kind, byte)| Record { path: path.into(), kind, hash: [byte; 32] })
                .collect(),
        )
    }

    #[test]
    fn reads_back_only_what_it_wrote() {
        let written = manifest(&[
            ("a b\n", FileKind::File, 0xab),
            ("b", FileKind::Executable, 2),
            ("c", FileKind::Symlink, 3),
        ]);
        let mut text = Vec::new();
        written.write_to(&mut text).unwrap();
        assert_eq!(Manifest::parse(&text), Some(written));
        for damaged in [&text[..text.len() - 1], &text[1..], &text.replace("ab", "AB"), &text.repeat(2)] {
            assert_eq!(Manifest::parse(damaged), None);
        }
    }

    #[test]
    fn names_each_kind_of_change() {
        use FileKind::*;
        let older = manifest(&[
            ("a", File, 1),
            ("c", File, 1),
            ("d", File, 1),
            ("e", File, 1),
            ("f", File, 1),
            ("g", File, 1),
        ]);
        let newer = manifest(&[
            ("b", File, 1),
            ("c", File, 2),
            ("d", Executable, 1),
            ("e", Symlink, 1),
            ("f", File, 1),
        ]);
        let changes: Vec<_> = newer
            .changes_from(&older)
            .iter()
            .map(|change| format!("{} {}", change.path, change.kind.name()))
            .collect();
        assert_eq!(
            changes,
            ["a deleted", "b added", "c modified", "d mode-changed", "e type-changed", "g deleted"]
        );
    }
}
