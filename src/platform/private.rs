//! Files and folders that only their owner can read, and renames that outlast a power cut.

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::path::Path;

/// On Windows, what is made under the user's profile inherits its private access list.
pub(crate) fn create_directories(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Options that create a missing file and open it to read and write.
pub(crate) fn file_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create(true);
    options
}

/// Windows cannot open a directory as a file, and journals its renames.
pub(crate) fn sync_directory(path: &Path) -> io::Result<()> {
    if cfg!(unix) { std::fs::File::open(path)?.sync_all() } else { Ok(()) }
}
