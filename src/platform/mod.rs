//! What differs between operating systems.

#[cfg(feature = "cli")]
pub(crate) mod private;
#[cfg(feature = "cli")]
pub(crate) mod process_group;
