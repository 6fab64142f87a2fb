//! Files and what they held: the pins of a policy, or a test lock.

use std::collections::BTreeMap;

use bstr::{ByteSlice, ByteVec};
use serde::{Deserialize, Serialize};

use crate::fingerprint::{Manifest, Record, digest_of};

/// For each path, escaped so that JSON can hold it, the digest of its record.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Files(BTreeMap<String, String>);

fn entry(record: &Record) -> (String, String) {
    (record.path.escape_bytes().to_string(), hex::encode(digest_of([record])))
}

impl Files {
    /// Never replaces what is recorded for a path.
    pub(super) fn add<'a>(&mut self, records: impl IntoIterator<Item = &'a Record>) {
        for (path, digest) in records.into_iter().map(entry) {
            self.0.entry(path).or_insert(digest);
        }
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn paths(&self) -> Vec<Vec<u8>> {
        self.0.keys().map(Vec::unescape_bytes).collect()
    }

    /// Whether `path` is one of them or, with `as_directory`, holds one.
    pub(super) fn include(&self, path: &[u8], as_directory: bool) -> bool {
        let path = path.escape_bytes().to_string();
        let below = format!("{path}/");
        self.0.contains_key(&path) || (as_directory && self.0.keys().any(|file| file.starts_with(&below)))
    }

    /// Those of them that `manifest` lacks or has otherwise.
    pub(super) fn changed_in(&self, manifest: &Manifest) -> Vec<Vec<u8>> {
        let records = manifest.records();
        let mut now = Self::default();
        now.add(self.paths().iter().flat_map(|path| {
            records.binary_search_by(|record| record.path.as_bytes().cmp(path)).map(|at| &records[at])
        }));
        self.differences(&now)
    }

    /// The paths that only one side has, or that the two have differently.
    pub(super) fn differences(&self, other: &Self) -> Vec<Vec<u8>> {
        let changed = self.0.iter().filter(|(path, digest)| other.0.get(*path) != Some(digest));
        let added = other.0.iter().filter(|(path, _)| !self.0.contains_key(*path));
        changed.chain(added).map(|(path, _)| Vec::unescape_bytes(path)).collect()
    }
}
