//! For `guard doctor`: when each hook last fired in a repository, and whether the store takes a write.
//! Nothing is decided from either.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Hook, WorkTree, patience};
use crate::platform::private;
use crate::store::{self, Document, Store};

const FOLDER: &str = "fired";
const MARKERS: usize = 1000;

/// An empty file whose time is the record: before each tool call there is no time for a durable write.
fn marker(store: &Store, tree: &WorkTree, hook: Hook) -> PathBuf {
    let repository = blake3::hash(tree.repository_key()).to_hex();
    store.directory().join(FOLDER).join(format!("{}-{}", &repository[..40], hook.name()))
}

pub(super) fn record_firing(store: &Store, tree: &WorkTree, hook: Hook) -> io::Result<()> {
    let path = marker(store, tree, hook);
    match private::file_options().create(false).open(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        marker => return marker?.set_modified(SystemTime::now()),
    }
    private::create_directories(&store.directory().join(FOLDER))?;
    private::file_options().open(&path)?;
    store::evict(&path, MARKERS).map_err(io::Error::other)
}

pub(crate) fn last_firing(store: &Store, tree: &WorkTree, hook: Hook) -> io::Result<Option<SystemTime>> {
    match marker(store, tree, hook).metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        found => found?.modified().map(Some),
    }
}

#[derive(Serialize, Deserialize)]
struct Probe;

impl Document for Probe {
    const KIND: &'static str = "probe";
    const VERSION: u32 = 1;
    const KEEP: Option<usize> = None;
}

pub(crate) fn probe_store(store: &Store) -> Result<(), store::Error> {
    let edit = store.edit(b"", patience())?;
    edit.write(&Probe).and_then(|()| edit.remove())
}
