//! The test lock: files that must stay as they are until the checks pass with them.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::assessment::Assessment;
use super::evidence::{Evidence, Gauge};
use super::files::Files;
use super::trust::{Enrolment, Offer};
use super::{WorkTree, patience};
use crate::fingerprint::Manifest;
use crate::store::{self, Document, LogEntry, Store, Stored};

#[derive(Serialize, Deserialize)]
pub(super) struct Locks {
    tree: WorkTree,
    pub(super) files: Files,
    /// When a file was last added.
    since: SystemTime,
}

impl Document for Locks {
    const KIND: &'static str = "test-locks";
    const VERSION: u32 = 1;
    const KEEP: Option<usize> = None;
}

impl Locks {
    pub(super) fn read(store: &Store, tree: &WorkTree) -> Stored<Self> {
        store.read(tree.key())
    }
}

pub(crate) struct Locked {
    pub(crate) added: usize,
    pub(crate) total: usize,
    /// Selected files that were locked before, and have changed since.
    pub(crate) changed: Vec<Vec<u8>>,
}

pub(crate) fn lock(store: &Store, tree: &WorkTree, selected: &Manifest) -> Result<Locked, store::Error> {
    let edit = store.edit::<Locks>(tree.key(), patience())?;
    let mut files = match edit.read() {
        Stored::Absent => Files::default(),
        Stored::Intact(locks) => locks.files,
        // Locking afresh would replace the records that were lost.
        Stored::Damaged(error) => return Err(error),
    };
    let before = files.count();
    files.add(selected.records());
    let mut changed = files.changed_in(selected);
    changed.retain(|path| {
        selected.records().binary_search_by(|record| record.path.as_slice().cmp(path)).is_ok()
    });
    let locked = Locked { added: files.count() - before, total: files.count(), changed };
    if locked.added > 0 {
        edit.write(&Locks { tree: tree.clone(), files, since: SystemTime::now() })?;
        edit.retain_others(
            |other, written| !matches!(other, Stored::Intact(it) if it.tree.is_long_gone(written)),
        )?;
    }
    Ok(locked)
}

/// Tells whether there was a lock.
pub(crate) fn unlock(store: &Store, tree: &WorkTree) -> Result<bool, store::Error> {
    let edit = store.edit::<Locks>(tree.key(), patience())?;
    if matches!(edit.read(), Stored::Absent) { Ok(false) } else { edit.remove().map(|()| true) }
}

/// After `treeproof run`, whose pass ends a lock as a stop's does. Without a lock it reads no file of the tree.
pub(crate) fn end_after_run(store: &Store, gauge: &Gauge, tree: &WorkTree) -> Result<bool, store::Error> {
    let Stored::Intact(_) = Locks::read(store, tree) else { return Ok(false) };
    let Some(enrolment) = Enrolment::read(store, tree, Offer::from_env().as_ref()) else { return Ok(false) };
    let assessment = Assessment::take(store, gauge, tree, &enrolment);
    match &assessment.evidence {
        Ok(evidence) if assessment.is_verified(store) => end_if_earned(store, tree, evidence),
        Ok(_) | Err(_) => Ok(false),
    }
}

/// `evidence` is of a tree that has all its passes. Tells whether a lock ended.
pub(super) fn end_if_earned(
    store: &Store,
    tree: &WorkTree,
    evidence: &Evidence,
) -> Result<bool, store::Error> {
    let earned = |stored: Stored<Locks>| match stored {
        Stored::Intact(Locks { files, since, .. }) => {
            evidence.passed_after(store, since) && files.changed_in(evidence.manifest()).is_empty()
        }
        Stored::Absent | Stored::Damaged(_) => false,
    };
    if !earned(Locks::read(store, tree)) {
        return Ok(false);
    }
    let edit = store.edit(tree.key(), patience())?;
    if !earned(edit.read()) {
        return Ok(false);
    }
    edit.remove()?;
    // Nothing is decided from the log.
    let _ =
        store.append(LogEntry::new(&tree.root, "lock", "ended", "the checks passed with the files intact"));
    Ok(true)
}
