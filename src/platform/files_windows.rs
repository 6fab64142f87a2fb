//! Reading a tree through paths.

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::files::{DiskKind, FileState};

pub(crate) const FOLDS_UNICODE: bool = false;

const FILE_FLAG_OPEN_REPARSE_POINT: u32 = 0x0020_0000;

pub(crate) struct Dir(PathBuf);

impl Dir {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        // The verbatim form has no length limit, and takes names such as `nul` literally.
        Ok(Self(path.canonicalize()?))
    }

    pub(crate) fn descend(&self, path: &[u8]) -> io::Result<Self> {
        Ok(Self(self.join(path)?))
    }

    pub(crate) fn list(&self, mut each: impl FnMut(&[u8], DiskKind) -> io::Result<()>) -> io::Result<()> {
        for entry in fs::read_dir(&self.0)? {
            let entry = entry?;
            each(entry.file_name().as_encoded_bytes(), kind_of(entry.file_type()?))?;
        }
        Ok(())
    }

    pub(crate) fn open_file(&self, name: &[u8]) -> io::Result<File> {
        let path = self.join(name)?;
        let entry = File::options().read(true).custom_flags(FILE_FLAG_OPEN_REPARSE_POINT).open(&path)?;
        // Other reparse points, such as cloud and deduplicated files, give their content only to a plain open.
        if entry.metadata()?.is_symlink() { Ok(entry) } else { File::open(path) }
    }

    pub(crate) fn read_link(&self, name: &[u8]) -> io::Result<Vec<u8>> {
        let target = fs::read_link(self.join(name)?)?.into_os_string().into_encoded_bytes();
        Ok(target.into_iter().map(|byte| if byte == b'\\' { b'/' } else { byte }).collect())
    }

    fn join(&self, path: &[u8]) -> io::Result<PathBuf> {
        let mut joined = self.0.clone();
        joined.extend(str::from_utf8(path).map_err(io::Error::other)?.split_terminator('/'));
        Ok(joined)
    }
}

fn kind_of(file_type: fs::FileType) -> DiskKind {
    if file_type.is_symlink() {
        DiskKind::Symlink
    } else if file_type.is_dir() {
        DiskKind::Directory
    } else {
        DiskKind::File
    }
}

pub(crate) fn open_without_blocking(path: &Path) -> io::Result<File> {
    if path.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { File::open(path) }
}

pub(crate) fn state_of(file: &File) -> io::Result<FileState> {
    const TICKS_A_SECOND: i64 = 10_000_000;
    const SECONDS_BEFORE_1970: i64 = 11_644_473_600;
    let unix_time = |ticks: u64| {
        (ticks as i64 / TICKS_A_SECOND - SECONDS_BEFORE_1970, ticks as i64 % TICKS_A_SECOND * 100)
    };
    let metadata = file.metadata()?;
    Ok(FileState {
        kind: kind_of(metadata.file_type()),
        size: metadata.len(),
        executable: false,
        modified: unix_time(metadata.last_write_time()),
        status_changed: unix_time(metadata.creation_time()),
    })
}

pub(crate) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.seek_read(buffer, offset)
}

pub(crate) fn is_null_device(_: &File) -> io::Result<bool> {
    Ok(false)
}

pub(crate) fn folds_case(root: &Path) -> io::Result<bool> {
    let other = root.join(".GIT");
    Ok(other.try_exists()? && other.canonicalize()? == root.join(".git").canonicalize()?)
}

/// Git for Windows keeps `etc` one or two levels above a `git.exe` on the `PATH`.
pub(crate) fn system_git_directories() -> Vec<PathBuf> {
    let on_path =
        std::env::var_os("PATH").map_or_else(Vec::new, |path| std::env::split_paths(&path).collect());
    let beside_git = on_path.iter().filter(|directory| directory.join("git.exe").is_file());
    let installations =
        beside_git.flat_map(|directory| directory.ancestors().skip(1).take(2)).map(PathBuf::from);
    let standard = std::env::var_os("ProgramFiles").map(|programs| Path::new(&programs).join("Git"));
    installations.chain(standard).map(|installation| installation.join("etc")).collect()
}

pub(crate) fn processor_time() -> Option<Duration> {
    None
}

/// Without the verbatim prefix, which Git and shells do not take.
pub(crate) fn canonical(path: &Path) -> io::Result<PathBuf> {
    dunce::canonicalize(path)
}
