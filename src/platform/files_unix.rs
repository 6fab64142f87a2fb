//! Reading a tree through directory descriptors.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::{AtFlags, FileType, Mode, OFlags};

use super::files::{DiskKind, FileState};

/// Apple's file systems take both Unicode forms of a name for the same file.
pub(crate) const FOLDS_UNICODE: bool = cfg!(target_vendor = "apple");

/// A FIFO must not block the open, nor a terminal become ours.
const READ: OFlags = OFlags::RDONLY.union(OFlags::CLOEXEC).union(OFlags::NONBLOCK).union(OFlags::NOCTTY);
/// Below the smallest `PATH_MAX`.
const LONGEST_STEP: usize = 1000;

pub(crate) struct Dir(OwnedFd);

impl Dir {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(rustix::fs::open(path, READ | OFlags::DIRECTORY, Mode::empty())?))
    }

    /// Opens the directory at a relative path of any length; the empty path is this one.
    pub(crate) fn descend(&self, path: &[u8]) -> io::Result<Self> {
        let mut rest = if path.is_empty() { b"." } else { path };
        let mut reached: Option<Self> = None;
        loop {
            let cut = rest.get(..LONGEST_STEP).and_then(|start| memchr::memrchr(b'/', start));
            let step = &rest[..cut.unwrap_or(rest.len())];
            let flags = READ | OFlags::DIRECTORY | OFlags::NOFOLLOW;
            let next =
                Self(rustix::fs::openat(&reached.as_ref().unwrap_or(self).0, step, flags, Mode::empty())?);
            let Some(cut) = cut else { return Ok(next) };
            (reached, rest) = (Some(next), &rest[cut + 1..]);
        }
    }

    /// Lists the entries, once for each `Dir`.
    pub(crate) fn list(&self, mut each: impl FnMut(&[u8], DiskKind) -> io::Result<()>) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        let mut buffer = [std::mem::MaybeUninit::uninit(); 32 * 1024];
        #[cfg(target_os = "linux")]
        let mut entries = rustix::fs::RawDir::new(&self.0, &mut buffer);
        #[cfg(not(target_os = "linux"))]
        let mut entries = rustix::fs::Dir::read_from(&self.0)?;
        loop {
            let Some(entry) = entries.next().transpose()? else { return Ok(()) };
            let name = entry.file_name().to_bytes();
            if name == b"." || name == b".." {
                continue;
            }
            let mut file_type = entry.file_type();
            if file_type == FileType::Unknown {
                let stat = rustix::fs::statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW)?;
                file_type = FileType::from_raw_mode(stat.st_mode);
            }
            each(name, kind_of(file_type))?;
        }
    }

    pub(crate) fn open_file(&self, name: &[u8]) -> io::Result<File> {
        Ok(rustix::fs::openat(&self.0, name, READ | OFlags::NOFOLLOW, Mode::empty())?.into())
    }

    pub(crate) fn read_link(&self, name: &[u8]) -> io::Result<Vec<u8>> {
        Ok(rustix::fs::readlinkat(&self.0, name, Vec::new())?.into_bytes())
    }
}

fn kind_of(file_type: FileType) -> DiskKind {
    match file_type {
        FileType::RegularFile => DiskKind::File,
        FileType::Symlink => DiskKind::Symlink,
        FileType::Directory => DiskKind::Directory,
        FileType::Fifo
        | FileType::Socket
        | FileType::CharacterDevice
        | FileType::BlockDevice
        | FileType::Unknown => DiskKind::Special,
    }
}

/// Opens one of Git's own files, following links.
pub(crate) fn open_without_blocking(path: &Path) -> io::Result<File> {
    Ok(rustix::fs::open(path, READ, Mode::empty())?.into())
}

#[allow(clippy::unnecessary_cast, reason = "the widths of these fields differ between systems")]
pub(crate) fn state_of(file: &File) -> io::Result<FileState> {
    let stat = rustix::fs::fstat(file)?;
    Ok(FileState {
        kind: kind_of(FileType::from_raw_mode(stat.st_mode)),
        size: stat.st_size as u64,
        executable: stat.st_mode & 0o100 != 0,
        modified: (stat.st_mtime as i64, stat.st_mtime_nsec as i64),
        status_changed: (stat.st_ctime as i64, stat.st_ctime_nsec as i64),
    })
}

pub(crate) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(buffer, offset)
}

/// People point a setting at `/dev/null` to say "no file".
pub(crate) fn is_null_device(file: &File) -> io::Result<bool> {
    let metadata = file.metadata()?;
    Ok(metadata.file_type().is_char_device() && metadata.rdev() == std::fs::metadata("/dev/null")?.rdev())
}

/// Whether `.GIT` in this work tree is its `.git`.
pub(crate) fn folds_case(root: &Path) -> io::Result<bool> {
    let real = root.join(".git").symlink_metadata()?;
    match root.join(".GIT").symlink_metadata() {
        Ok(other) => Ok((other.dev(), other.ino()) == (real.dev(), real.ino())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(error),
    }
}

/// Where installations of Git keep `gitconfig` and `gitattributes`; the first with a `gitconfig` is used.
pub(crate) fn system_git_directories() -> Vec<PathBuf> {
    let apple = [
        "/opt/homebrew/etc",
        "/usr/local/etc",
        "/etc",
        "/Library/Developer/CommandLineTools/usr/share/git-core",
        "/Applications/Xcode.app/Contents/Developer/usr/share/git-core",
    ];
    let directories: &[&str] =
        if cfg!(target_vendor = "apple") { &apple } else { &["/etc", "/usr/local/etc"] };
    directories.iter().map(PathBuf::from).collect()
}

/// Processor time that this process has used, where the system tells.
pub(crate) fn processor_time() -> Option<Duration> {
    rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime).try_into().ok()
}

pub(crate) fn canonical(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}
