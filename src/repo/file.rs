//! Opens Git's own files so that a FIFO, a device or a giant in their place cannot hang the reader.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::error::{Error, Result};
use crate::limits::{self, Limit};
use crate::platform::files::{self, DiskKind, FileState};
use crate::text::quoted_path;

/// `None` only for a definite "not there".
pub(super) fn present<T>(path: &Path, attempt: io::Result<T>) -> Result<Option<T>> {
    match attempt {
        Ok(found) => Ok(Some(found)),
        Err(error) if is_absence(&error) => Ok(None),
        Err(error) => Err(Error::io(path)(error)),
    }
}

pub(super) fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

pub(super) fn open(path: &Path) -> Result<Option<(File, FileState)>> {
    let Some(file) = present(path, files::open_without_blocking(path))? else { return Ok(None) };
    let state = files::state_of(&file).map_err(Error::io(path))?;
    if state.kind != DiskKind::File && !files::is_null_device(&file).map_err(Error::io(path))? {
        return Err(not_regular(path));
    }
    Ok(Some((file, state)))
}

/// Reads a rule, config or ref file whole.
pub(super) fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    open(path)?.map(|(file, state)| read_rules(file, state).map_err(Error::parsing(path))).transpose()
}

/// As in Git, a home directory that belongs to someone else has no settings.
pub(super) fn read_users(path: &Path) -> Result<Option<Vec<u8>>> {
    match read(path) {
        Err(Error::Io { source, .. }) if source.kind() == io::ErrorKind::PermissionDenied => Ok(None),
        outcome => outcome,
    }
}

/// A passed [`Limit`] is inside the error.
pub(crate) fn read_rules(file: File, state: FileState) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other(Limit::RuleFileBytes);
    if state.size > limits::RULE_FILE_BYTES {
        return Err(too_large());
    }
    let mut text = Vec::with_capacity(state.size as usize + 1);
    if file.take(limits::RULE_FILE_BYTES + 1).read_to_end(&mut text)? as u64 > limits::RULE_FILE_BYTES {
        return Err(too_large());
    }
    limits::check_rule_count(&text).map_err(io::Error::other)?;
    Ok(text)
}

/// Whether there is a file that gix may open; it would wait for ever on a FIFO.
pub(super) fn is_there(path: &Path) -> Result<bool> {
    match present(path, fs::metadata(path))? {
        Some(metadata) if !metadata.is_file() => Err(not_regular(path)),
        found => Ok(found.is_some()),
    }
}

/// The entries of a directory that need not exist.
pub(super) fn list(path: &Path) -> Result<Vec<fs::DirEntry>> {
    let Some(entries) = present(path, fs::read_dir(path))? else { return Ok(Vec::new()) };
    entries.collect::<io::Result<_>>().map_err(Error::io(path))
}

/// The path that Git wrote as these bytes, relative to `base` unless it is absolute.
pub(super) fn join(base: &Path, written: &[u8]) -> Result<PathBuf> {
    match bstr::ByteSlice::to_path(written) {
        Ok(path) => Ok(base.join(path)),
        Err(error) => Err(Error::damaged(format_args!("a path below {}", quoted_path(base)), error)),
    }
}

fn not_regular(path: &Path) -> Error {
    Error::damaged_file(path, "it is not a regular file")
}
