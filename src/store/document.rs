//! Typed records, one to a file: a line of `treeproof VERSION CHECKSUM`, a line of JSON, then any annex.

use std::fs;
use std::io::{ErrorKind, Write};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use bstr::ByteSlice;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Error, Lock, Store, file_name};
use crate::platform::private;

/// Writers of one folder take turns, so one name serves, and a killed writer leaves at most one file.
const DRAFT: &str = "draft";

/// Room for the largest manifest that a measurement can give.
const FILE_LIMIT: u64 = 1 << 30;

/// For a kind that sets [`Document::KEEP`], the bytes to keep. The newest record stays whatever its size.
const FOLDER_LIMIT: u64 = 256 << 20;

pub(crate) trait Document: Serialize + DeserializeOwned {
    /// The folder in the store that holds this kind.
    const KIND: &'static str;
    /// A record of any other version reads as damaged.
    const VERSION: u32;
    /// How many records to keep; the longest unwritten go first. `None` where absence would excuse something.
    const KEEP: Option<usize>;
}

#[derive(Debug)]
pub(crate) enum Stored<D> {
    /// The system said that there is no such file.
    Absent,
    Intact(D),
    /// Unreadable, cut short, altered, or of another version.
    Damaged(Error),
}

/// The sole right to write records of one kind, until dropped. Hold it briefly, and never two of one kind.
pub(crate) struct Edit<D> {
    path: PathBuf,
    _lock: Lock,
    kind: PhantomData<D>,
}

impl Store {
    pub(crate) fn read<D: Document>(&self, key: &[u8]) -> Stored<D> {
        read_document(&self.path_of::<D>(key))
    }

    /// The annex is bytes that would not suit JSON, such as a manifest.
    pub(crate) fn read_with_annex<D: Document>(&self, key: &[u8]) -> Stored<(D, Vec<u8>)> {
        read_annexed(&self.path_of::<D>(key))
    }

    /// The error for a record whose annex cannot be parsed.
    pub(crate) fn malformed<D: Document>(&self, key: &[u8]) -> Error {
        Error::Damaged { path: self.path_of::<D>(key), reason: "it is malformed" }
    }

    /// Removes a record without the lock, whose file a full disk may have no room for.
    pub(crate) fn discard<D: Document>(&self, key: &[u8]) -> Result<(), Error> {
        remove(&self.path_of::<D>(key))
    }

    fn path_of<D: Document>(&self, key: &[u8]) -> PathBuf {
        self.directory.join(D::KIND).join(file_name(key))
    }

    /// Starts a read-modify-write of the record under `key`.
    pub(crate) fn edit<D: Document>(&self, key: &[u8], deadline: Instant) -> Result<Edit<D>, Error> {
        let (folder, lock) = self.writable_folder(D::KIND, deadline)?;
        Ok(Edit { path: folder.join(file_name(key)), _lock: lock, kind: PhantomData })
    }

    /// Every record of a kind, the last written first.
    pub(crate) fn all<D: Document>(&self) -> Result<Vec<Stored<D>>, Error> {
        Ok(list(&self.directory.join(D::KIND))?.iter().map(|file| read_document(&file.path)).collect())
    }

    pub(super) fn writable_folder(&self, kind: &str, deadline: Instant) -> Result<(PathBuf, Lock), Error> {
        let folder = self.directory.join(kind);
        private::create_directories(&folder).map_err(Error::io(&folder))?;
        Ok((folder, self.lock(kind, b"", deadline)?))
    }
}

impl<D: Document> Edit<D> {
    pub(crate) fn read(&self) -> Stored<D> {
        read_document(&self.path)
    }

    /// Once this returns, the record is on the disk. After an error, the old or the new one is there whole.
    pub(crate) fn write(&self, document: &D) -> Result<(), Error> {
        self.write_with_annex(document, b"")
    }

    pub(crate) fn write_with_annex(&self, document: &D, annex: &[u8]) -> Result<(), Error> {
        let json = serde_json::to_vec(document).map_err(|error| Error::io(&self.path)(error.into()))?;
        write_sealed(&self.path, D::VERSION, &[&json, b"\n", annex])?;
        match D::KEEP {
            Some(count) => evict(&self.path, count),
            None => Ok(()),
        }
    }

    /// Needs no free space.
    pub(crate) fn remove(&self) -> Result<(), Error> {
        remove(&self.path)?;
        private::sync_directory(folder_of(&self.path)).map_err(Error::io(&self.path))
    }

    /// Removes the other records of this kind that `keep` refuses, given each and when it was last written.
    pub(crate) fn retain_others(
        &self,
        mut keep: impl FnMut(Stored<D>, SystemTime) -> bool,
    ) -> Result<(), Error> {
        list(folder_of(&self.path))?
            .iter()
            .filter(|file| file.path != self.path && !keep(read_document(&file.path), file.written))
            .try_for_each(|file| remove(&file.path))
    }
}

fn read_document<D: Document>(path: &Path) -> Stored<D> {
    match read_annexed(path) {
        Stored::Absent => Stored::Absent,
        Stored::Intact((document, _)) => Stored::Intact(document),
        Stored::Damaged(error) => Stored::Damaged(error),
    }
}

fn read_annexed<D: Document>(path: &Path) -> Stored<(D, Vec<u8>)> {
    match read_sealed(path, D::VERSION) {
        Ok(None) => Stored::Absent,
        Ok(Some(mut json)) => {
            let annex = after_first_line(&mut json);
            match serde_json::from_slice(&json) {
                Ok(document) => Stored::Intact((document, annex)),
                Err(error) => Stored::Damaged(Error::io(path)(error.into())),
            }
        }
        Err(error) => Stored::Damaged(error),
    }
}

/// Leaves the first line in `bytes`, or nothing if no line ends.
fn after_first_line(bytes: &mut Vec<u8>) -> Vec<u8> {
    bytes.split_off(bytes.find_byte(b'\n').map_or(0, |end| end + 1))
}

/// The checksum covers the file's name, so a record copied to another key is damage too.
fn seal(path: &Path, version: u32, body: &[&[u8]]) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in path.iter().rev().take(2) {
        hasher.update(part.as_encoded_bytes()).update(b"\0");
    }
    for part in body {
        hasher.update(part);
    }
    format!("treeproof {version} {}\n", hasher.finalize())
}

/// The content of a regular file, or `None` where it is certain that there is none.
pub(super) fn read_regular(path: &Path, limit: u64) -> Result<Option<Vec<u8>>, Error> {
    let damaged = |reason| Err(Error::Damaged { path: path.to_owned(), reason });
    let read = match fs::symlink_metadata(path) {
        Ok(file) if !file.is_file() => return damaged("it is not a regular file"),
        Ok(file) if file.len() > limit => return damaged("it is larger than any record"),
        Ok(_) => fs::read(path),
        Err(error) => Err(error),
    };
    match read {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::io(path)(error)),
    }
}

fn read_sealed(path: &Path, version: u32) -> Result<Option<Vec<u8>>, Error> {
    let Some(mut header) = read_regular(path, FILE_LIMIT)? else { return Ok(None) };
    let body = after_first_line(&mut header);
    if header == seal(path, version, &[&body]).as_bytes() {
        return Ok(Some(body));
    }
    let reason = match header.strip_prefix(b"treeproof ") {
        Some(rest) if !rest.starts_with(format!("{version} ").as_bytes()) => {
            "another version of treeproof wrote it"
        }
        Some(_) | None => "it does not match its checksum",
    };
    Err(Error::Damaged { path: path.to_owned(), reason })
}

/// The caller holds the folder's lock.
fn write_sealed(path: &Path, version: u32, body: &[&[u8]]) -> Result<(), Error> {
    let draft = path.with_file_name(DRAFT);
    let header = seal(path, version, body);
    if (header.len() + body.iter().map(|part| part.len()).sum::<usize>()) as u64 > FILE_LIMIT {
        return Err(Error::io(path)(ErrorKind::FileTooLarge.into()));
    }
    remove(&draft)?;
    let write = || {
        let mut file = private::file_options().create_new(true).open(&draft)?;
        file.write_all(header.as_bytes())?;
        body.iter().try_for_each(|part| file.write_all(part))?;
        file.sync_all()?;
        fs::rename(&draft, path)?;
        private::sync_directory(folder_of(path))
    };
    write().map_err(Error::io(path))
}

/// Removes the oldest neighbours of `newest`, until the folder holds `count` files within its limit.
pub(crate) fn evict(newest: &Path, count: usize) -> Result<(), Error> {
    let mut files = list(folder_of(newest))?;
    files.sort_by_key(|file| file.path != newest);
    let mut total = 0;
    for (index, file) in files.iter().enumerate() {
        total += file.size;
        if index > 0 && (index >= count || total > FOLDER_LIMIT) {
            remove(&file.path)?;
        }
    }
    Ok(())
}

struct Listed {
    path: PathBuf,
    written: SystemTime,
    size: u64,
}

/// The last written first.
fn list(folder: &Path) -> Result<Vec<Listed>, Error> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(Error::io(folder))?,
    };
    let mut files = Vec::new();
    for entry in entries {
        let entry = entry.map_err(Error::io(folder))?;
        let path = entry.path();
        match entry.metadata().and_then(|file| Ok((file.modified()?, file.len()))) {
            Ok(_) if entry.file_name() == DRAFT => {}
            Ok((written, size)) => files.push(Listed { path, written, size }),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(Error::io(&path)(error)),
        }
    }
    files.sort_by_key(|file| std::cmp::Reverse(file.written));
    Ok(files)
}

fn remove(path: &Path) -> Result<(), Error> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(Error::io(path)),
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().expect("a record's path is a folder joined with a name")
}
