//! Exclusion between processes, with a deadline.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use super::{Error, Store, file_name};
use crate::platform::private;

/// Held until dropped, or until the process dies. A child process does not inherit it.
#[derive(Debug)]
pub(crate) struct Lock {
    _file: File,
    path: PathBuf,
}

impl Store {
    /// Waits for the lock named by `purpose` and `key`. It is tried once even if the deadline has passed.
    pub(crate) fn lock(&self, purpose: &str, key: &[u8], deadline: Instant) -> Result<Lock, Error> {
        let folder = self.directory.join("locks");
        private::create_directories(&folder).map_err(Error::io(&folder))?;
        let path = folder.join(format!("{purpose}-{}", file_name(key)));
        let mut pause = Duration::from_millis(1);
        loop {
            if let Some(file) = try_lock(&path).map_err(Error::io(&path))? {
                return Ok(Lock { _file: file, path });
            }
            match deadline.checked_duration_since(Instant::now()) {
                Some(left) => thread::sleep(pause.min(left)),
                None => return Err(Error::Busy { path }),
            }
            pause = (pause * 2).min(Duration::from_millis(25));
        }
    }
}

fn try_lock(path: &Path) -> io::Result<Option<File>> {
    let file = private::file_options().open(path)?;
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => return Ok(None),
        Err(TryLockError::Error(error)) => return Err(error),
    }
    // The last holder may have removed this file after it was opened here.
    match same_file::Handle::from_path(path) {
        Ok(named) => Ok((named == same_file::Handle::from_file(file.try_clone()?)?).then_some(file)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Windows would refuse the next opener while the removal is pending.
        if cfg!(unix) {
            // A file left behind is empty, and the next holder removes it.
            let _ = fs::remove_file(&self.path);
        }
    }
}
