//! Proves what is in a Git work tree by reading every file.
//!
//! [`check()`] says whether the tree is exactly its commit. [`fingerprint()`] and [`compare()`] say whether it is
//! the tree that was seen before. They run no program, write nothing and print nothing, and the user's Git
//! settings come in through [`Settings`]. With `default-features = false`, none of the command line's
//! dependencies are built.
//!
//! # Is the tree its commit?
//!
//! ```
//! use treeproof::{CheckOptions, Kind, Settings, UserDirs, Verdict};
#![doc = include_str!("scratch_repository.txt")]
//!
//! let settings = Settings::new(UserDirs::from_env());
//! let mut options = CheckOptions::default();
//! options.pathspecs.push(":!dist".into());
//! assert_eq!(treeproof::check(repo, &options, &settings).verdict, Verdict::Clean);
//!
//! std::fs::write(repo.join("a.txt"), "edited")?;
//! let report = treeproof::check(repo, &options, &settings);
//! assert_eq!(report.verdict, Verdict::Dirty);
//! assert_eq!(report.findings[0].path, "a.txt");
//! assert_eq!(report.findings[0].kind, Kind::Modified);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Test for [`Verdict::Clean`], never for "not dirty": [`Verdict::Unknown`] means that evidence is missing.
//!
//! # Has the tree changed?
//!
//! ```
//! use treeproof::{Basis, Comparison, FingerprintOptions, Settings, Stamp, UserDirs};
#![doc = include_str!("scratch_repository.txt")]
//!
//! let (options, settings) = (FingerprintOptions::default(), Settings::new(UserDirs::from_env()));
//! let kept: String = treeproof::fingerprint(repo, &options, &settings)?.stamp.to_string();
//!
//! let stamp: Stamp = kept.parse()?;
//! let compare = || treeproof::compare(repo, &stamp, Basis::Content, &options, &settings);
//! assert_eq!(compare()?, Comparison::Unchanged);
//!
//! std::fs::write(repo.join("new.txt"), "")?;
//! assert_eq!(compare()?, Comparison::Changed { head: false, content: true });
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Stamping a build
//!
//! With treeproof under `[build-dependencies]`, this is a whole `build.rs`:
//!
//! ```
#![doc = include_str!("../examples/build.rs")]
//! ```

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
