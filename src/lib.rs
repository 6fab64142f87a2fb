//! Proves what is in a Git work tree by reading every file.

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod platform;
pub mod policy;
#[cfg(feature = "cli")]
mod run;
#[cfg(feature = "cli")]
mod store;
