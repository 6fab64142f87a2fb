//! What differs between operating systems.

#[cfg(feature = "cli")]
pub(crate) mod private;
