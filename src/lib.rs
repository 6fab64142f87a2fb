//! Proves what is in a Git work tree by reading every file.

mod api;
mod check;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod fingerprint;
#[cfg(fuzzing)]
pub mod fuzzing;
#[cfg(feature = "cli")]
mod guard;
#[cfg(feature = "cli")]
mod hosts;
mod limits;
mod platform;
mod policy;
#[cfg(feature = "cli")]
mod release;
mod repo;
#[cfg(feature = "cli")]
mod run;
mod scan;
#[cfg(feature = "cli")]
mod store;
mod text;

pub use api::{CheckOptions, CompareError, FingerprintOptions, check, compare, fingerprint};
pub use bstr::BString;
pub use check::{Allowance, Finding, HiddenBy, Kind, Read, Report, Verdict};
pub use fingerprint::{
    Basis, Change, ChangeKind, Comparison, Fingerprint, Manifest, OtherProject, Record, Stamp, StampError,
    Unknown,
};
pub use repo::UserDirs;
pub use scan::{FileKind, Gap, GapKind, Progress, Settings};
