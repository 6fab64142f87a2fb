//! Proves what is in a Git work tree by reading every file.

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
