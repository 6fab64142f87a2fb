//! All that a pass is keyed on. One reading of the tree gives the key of every check.

use std::collections::BTreeMap;
use std::path::Path;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::{Error, Task, coverage};
use crate::fingerprint::{self, Change, Fingerprint, Manifest, Record, Unknown, digest_of};
use crate::repo::{Repo, RuleFile};
use crate::scan::{Gap, Scope, Settings};
use crate::text::quoted;

/// One reading of a whole work tree, which covers the tasks that it was taken for.
#[derive(Clone)]
pub(crate) struct Snapshot {
    pub(crate) fingerprint: Fingerprint,
    global_ignore: blake3::Hash,
}

impl Snapshot {
    /// Opens the repository anew, since a check may have changed its settings.
    pub(crate) fn take(root: &Path, tasks: &[Task], settings: &Settings) -> Result<Self, Unknown> {
        let repo = crate::repo::Location::at(root).and_then(|location| Repo::open(location, &settings.user));
        let repo = repo.map_err(|error| Gap::repository(b"", &error))?;
        Self::of(&repo, fingerprint::measure(&repo, &coverage(tasks), settings)?)
    }

    /// `fingerprint` was measured with [`coverage`].
    pub(crate) fn of(repo: &Repo, fingerprint: Fingerprint) -> Result<Self, Unknown> {
        let rules = repo.rules(RuleFile::GlobalIgnore).map_err(|error| Gap::repository(b"", &error))?;
        Ok(Self { fingerprint, global_ignore: blake3::hash(&rules) })
    }

    /// Equal for two readings exactly where they found the same files under the same global ignore rules.
    pub(crate) fn content(&self) -> String {
        let Fingerprint { stamp, watched, .. } = &self.fingerprint;
        let parts = [stamp.digest().as_bytes(), &watched.digest(), self.global_ignore.as_bytes()].concat();
        blake3::hash(&parts).to_string()
    }
}

/// Hashes alone: it holds no command and no variable's value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Key {
    project: String,
    /// `None` for a bare command.
    pub(super) name: Option<String>,
    pub(super) definition: String,
    /// The digest of the files that are not ignored and count.
    files: String,
    /// The digest of the ignored files that count.
    ignored_files: String,
    /// `None` for a variable that is not set.
    pub(super) variables: BTreeMap<String, Option<String>>,
    pub(super) global_ignore: String,
}

impl Key {
    pub(crate) fn id(&self) -> String {
        blake3::hash(&serde_json::to_vec(self).expect("a key is strings")).to_string()
    }

    /// What the keys of one check in one work tree share.
    pub(super) fn slot(&self) -> String {
        let name = self.name.as_ref().unwrap_or(&self.definition);
        format!("{}-{}", self.project, &blake3::hash(name.as_bytes()).to_hex()[..32])
    }
}

impl Task {
    pub(crate) fn key(&self, snapshot: &Snapshot) -> Result<Key, Error> {
        let Fingerprint { stamp, manifest, watched } = &snapshot.fingerprint;
        let digest = |all: &Manifest, counts: &dyn Fn(&[u8]) -> bool| {
            hex::encode(digest_of(all.records().iter().filter(|record| counts(&record.path))))
        };
        self.demand("inputs", &self.inputs, manifest.records().iter())?;
        self.pinned(snapshot)?;
        // Salted, so that equal values in two projects do not show as equal.
        let salted = |value: std::ffi::OsString| {
            blake3::Hasher::new()
                .update(&stamp.project)
                .update(value.as_encoded_bytes())
                .finalize()
                .to_string()
        };
        Ok(Key {
            project: stamp.project(),
            name: (!self.is_bare).then(|| self.name.clone()),
            definition: self.definition.clone(),
            files: if self.inputs.is_whole() {
                stamp.digest()
            } else {
                digest(manifest, &|path| self.counts(path))
            },
            ignored_files: digest(watched, &|path| self.counts_ignored(path)),
            variables: self
                .env
                .iter()
                .map(|name| (name.clone(), std::env::var_os(name).map(salted)))
                .collect(),
            global_ignore: snapshot.global_ignore.to_string(),
        })
    }

    /// The files that `pin` selects, sorted. A pathspec that selects none is an error.
    pub(crate) fn pinned(&self, snapshot: &Snapshot) -> Result<Vec<Record>, Error> {
        let Some(pin) = &self.pin else { return Ok(Vec::new()) };
        let pinned = self.pins_present(snapshot);
        self.demand("pin", pin, pinned.iter()).map(|()| pinned)
    }

    /// The files that `pin` selects, sorted, however few.
    pub(crate) fn pins_present(&self, snapshot: &Snapshot) -> Vec<Record> {
        let Some(pin) = &self.pin else { return Vec::new() };
        let Fingerprint { manifest, watched, .. } = &snapshot.fingerprint;
        let ignored = watched.records().iter().filter(|record| self.counts_ignored(&record.path));
        let all = manifest.records().iter().chain(ignored);
        let mut pinned: Vec<_> = all.filter(|record| pin.contains(&record.path)).cloned().collect();
        pinned.sort();
        pinned
    }

    /// Whether `pin` would select a file at `path`, were it not ignored.
    pub(crate) fn would_pin(&self, path: &[u8]) -> bool {
        self.pin.as_ref().is_some_and(|pin| pin.contains(path))
    }

    /// The files that count: those not ignored, and the ignored ones.
    pub(super) fn files(&self, snapshot: &Snapshot) -> [Manifest; 2] {
        let Fingerprint { manifest, watched, .. } = &snapshot.fingerprint;
        [manifest.select(|path| self.counts(path)), watched.select(|path| self.counts_ignored(path))]
    }

    pub(super) fn changes(&self, older: &[Manifest; 2], now: &Snapshot) -> Vec<Change> {
        let pairs = self.files(now).into_iter().zip(older);
        let mut changes: Vec<_> = pairs.flat_map(|(newer, older)| newer.changes_from(older)).collect();
        changes.sort_by(|left, right| left.path.cmp(&right.path));
        changes
    }

    pub(super) fn counts(&self, path: &[u8]) -> bool {
        self.inputs.may_contain(path)
            || self.watch.iter().chain(&self.pin).any(|scope| scope.contains(path))
            || self.could_hide_an_input(path)
    }

    pub(super) fn counts_ignored(&self, path: &[u8]) -> bool {
        self.watch.as_ref().is_some_and(|watch| watch.contains(path))
            || self.named_pins.iter().any(|named| named == path)
    }

    fn could_hide_an_input(&self, path: &[u8]) -> bool {
        let (directory, name) = path.split_at(path.rfind_byte(b'/').map_or(0, |slash| slash + 1));
        name.eq_ignore_ascii_case(b".gitignore")
            && (directory.is_empty()
                || self.inputs.reaches(directory)
                || self.pin.as_ref().is_some_and(|pin| pin.reaches(directory)))
    }

    /// A mistyped pathspec would give a pass that no edit ends.
    fn demand<'a>(
        &self,
        key: &'static str,
        scope: &Scope,
        records: impl Iterator<Item = &'a Record> + Clone,
    ) -> Result<(), Error> {
        for (spelled, alone) in scope.demands() {
            if !records.clone().any(|record| alone.contains(&record.path) && scope.contains(&record.path)) {
                let why = format!("{} selects no file; ignored files go in `watch`", quoted(&spelled));
                return Err(Error::Pathspec { check: self.name.clone(), key, why });
            }
        }
        Ok(())
    }
}
