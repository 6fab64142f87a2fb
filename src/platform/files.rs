//! What reading a tree needs from the system, in terms that all systems share.

use std::path::{Path, PathBuf};

#[cfg(unix)]
pub(crate) use super::files_unix::*;
#[cfg(windows)]
pub(crate) use super::files_windows::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DiskKind {
    File,
    Symlink,
    Directory,
    /// A FIFO, socket or device.
    #[cfg_attr(windows, expect(dead_code))]
    Special,
}

/// Stat data of an open file. It reveals a change during a read, and never excuses one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FileState {
    pub(crate) kind: DiskKind,
    pub(crate) size: u64,
    pub(crate) executable: bool,
    /// Seconds and nanoseconds.
    pub(crate) modified: (i64, i64),
    pub(crate) status_changed: (i64, i64),
}

/// A path made canonical as far as it exists, with the rest as written.
pub(crate) fn canonical_start(path: &Path) -> Option<PathBuf> {
    path.ancestors().find_map(|known| Some(canonical(known).ok()?.join(path.strip_prefix(known).ok()?)))
}

/// Editors name a folder by the path of its URI, which on Windows has a slash before the drive: `/c:/src`.
#[cfg(feature = "cli")]
pub(crate) fn from_uri_path(path: &str) -> &str {
    if cfg!(windows) && matches!(path.as_bytes(), [b'/', _, b':', ..]) { &path[1..] } else { path }
}
