//! What differs between operating systems.

#[cfg(feature = "cli")]
pub(crate) mod file_size_limit;
pub(crate) mod files;
#[cfg(unix)]
mod files_unix;
#[cfg(windows)]
mod files_windows;
#[cfg(feature = "cli")]
pub(crate) mod private;
#[cfg(feature = "cli")]
pub(crate) mod process_group;
#[cfg(feature = "cli")]
pub(crate) mod programs;
