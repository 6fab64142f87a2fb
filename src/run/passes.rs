//! Passes in the store. Only the runner can record one.

use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};

use super::{Key, Snapshot, Task};
use crate::fingerprint::{Change, Fingerprint, Manifest};
use crate::store::{self, Document, Store, Stored};

/// Trees remembered for each check.
const TREES: usize = 100;
const PATIENCE: Duration = Duration::from_secs(10);

/// The passes of one check in one work tree, oldest first. Bare commands have a folder of their own, so that
/// no number of them pushes out the passes of a named check.
#[derive(Default, Serialize, Deserialize)]
struct Passes<const NAMED: bool> {
    passes: Vec<Pass>,
}

#[derive(Serialize, Deserialize)]
struct Pass {
    key: String,
    time: SystemTime,
}

impl<const NAMED: bool> Document for Passes<NAMED> {
    const KIND: &'static str = if NAMED { "passes" } else { "command-passes" };
    const VERSION: u32 = 1;
    const KEEP: Option<usize> = Some(if NAMED { 1000 } else { 250 });
}

/// What a named check last passed on, with its two manifests as the annex. It explains and never decides.
#[derive(Serialize, Deserialize)]
struct LastPass {
    key: Key,
    time: u64,
    /// Where the manifest of ignored files starts.
    split: usize,
}

impl Document for LastPass {
    const KIND: &'static str = "last-passes";
    const VERSION: u32 = 1;
    const KEEP: Option<usize> = Some(250);
}

/// When the pass for this key was earned, if there is one. Damage is no pass.
pub(crate) fn passed_at(store: &Store, key: &Key) -> Option<u64> {
    earned_at(store, key).map(store::seconds)
}

/// As [`passed_at`], and exact enough to tell whether the pass came after a test lock.
pub(crate) fn earned_at(store: &Store, key: &Key) -> Option<SystemTime> {
    let slot = key.slot();
    let passes = match key.name {
        Some(_) => intact::<true>(store.read(slot.as_bytes())),
        None => intact::<false>(store.read(slot.as_bytes())),
    };
    let id = key.id();
    passes.into_iter().find(|pass| pass.key == id).map(|pass| pass.time)
}

fn intact<const NAMED: bool>(stored: Stored<Passes<NAMED>>) -> Vec<Pass> {
    match stored {
        Stored::Intact(document) => document.passes,
        Stored::Absent | Stored::Damaged(_) => Vec::new(),
    }
}

pub(super) fn record(store: &Store, task: &Task, key: &Key, snapshot: &Snapshot) -> Result<(), store::Error> {
    if key.name.is_none() {
        return add::<false>(store, key);
    }
    add::<true>(store, key)?;
    let Fingerprint { manifest, watched, .. } = &snapshot.fingerprint;
    let mut annex = manifest.to_bytes(|path| task.counts(path));
    let last = LastPass { key: key.clone(), time: store::now(), split: annex.len() };
    annex.extend(watched.to_bytes(|path| task.counts_ignored(path)));
    let edit = store.edit(key.slot().as_bytes(), Instant::now() + PATIENCE);
    // The pass stands without this. `status` then compares with an earlier one, and says which.
    let _ = edit.and_then(|edit| edit.write_with_annex(&last, &annex));
    Ok(())
}

fn add<const NAMED: bool>(store: &Store, key: &Key) -> Result<(), store::Error> {
    let edit = store.edit::<Passes<NAMED>>(key.slot().as_bytes(), Instant::now() + PATIENCE)?;
    let (mut passes, id) = (intact(edit.read()), key.id());
    passes.retain(|pass| pass.key != id);
    passes.drain(..passes.len().saturating_sub(TREES - 1));
    passes.push(Pass { key: id, time: SystemTime::now() });
    edit.write(&Passes { passes })
}

pub(super) fn cancel(store: &Store, key: &Key) -> Result<(), store::Error> {
    match passed_at(store, key) {
        None => Ok(()),
        Some(_) if key.name.is_some() => withdraw::<true>(store, key),
        Some(_) => withdraw::<false>(store, key),
    }
}

fn withdraw<const NAMED: bool>(store: &Store, key: &Key) -> Result<(), store::Error> {
    let (slot, id) = (key.slot(), key.id());
    let rewrite = store.edit::<Passes<NAMED>>(slot.as_bytes(), Instant::now() + PATIENCE).and_then(|edit| {
        let mut passes = intact(edit.read());
        passes.retain(|pass| pass.key != id);
        edit.write(&Passes { passes })
    });
    // On a full disk the check's other passes go too.
    rewrite.or_else(|_| store.discard::<Passes<NAMED>>(slot.as_bytes()))
}

/// How a check's key differs from that of its last pass. All of it is empty after a later failure.
pub(crate) struct Drift {
    pub(crate) passed_at: u64,
    pub(crate) definition: bool,
    pub(crate) global_ignore: bool,
    pub(crate) variables: Vec<String>,
    pub(crate) files: Vec<Change>,
}

/// `None` where no earlier pass is on record.
pub(crate) fn drift(
    store: &Store,
    task: &Task,
    key: &Key,
    now: &Snapshot,
) -> Result<Option<Drift>, store::Error> {
    let (last, annex) = match store.read_with_annex::<LastPass>(key.slot().as_bytes()) {
        Stored::Intact(found) => found,
        Stored::Absent => return Ok(None),
        Stored::Damaged(error) => return Err(error),
    };
    let manifests = annex
        .split_at_checked(last.split)
        .and_then(|(files, ignored)| Some([Manifest::parse(files)?, Manifest::parse(ignored)?]));
    let manifests = manifests.ok_or_else(|| store.malformed::<LastPass>(key.slot().as_bytes()))?;
    let variables = key.variables.iter().filter(|(name, value)| last.key.variables.get(*name) != Some(value));
    Ok(Some(Drift {
        passed_at: last.time,
        definition: key.definition != last.key.definition,
        global_ignore: key.global_ignore != last.key.global_ignore,
        variables: variables.map(|(name, _)| name.clone()).collect(),
        files: task.changes(&manifests, now),
    }))
}
