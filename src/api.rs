//! The library's three entry points.

use std::path::Path;

use bstr::BString;

use crate::check::{self, Allowance, Options, Report};
use crate::fingerprint::{self, Basis, Comparison, Coverage, Fingerprint, OtherProject, Stamp, Unknown};
use crate::policy::Committed;
use crate::repo::Repo;
use crate::scan::{Gap, GapKind, Scope, Settings};

/// What [`check`] demands. The default is that of `treeproof check`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// Git pathspecs, relative to the directory that is checked; none for the whole work tree.
    pub pathspecs: Vec<BString>,
    /// Missing evidence to accept, besides what the commit's `.treeproof.toml` accepts.
    pub allow: Vec<Allowance>,
    /// A revision that HEAD must be.
    pub commit: Option<String>,
    /// Pass over untracked files.
    pub tracked_only: bool,
    /// Count ignored files as untracked.
    pub ignored: bool,
    /// Accept no conversion, and no excuse from `core.fileMode` or `core.symlinks`.
    pub exact: bool,
    /// Give each modified file's finding a diff.
    pub diff: bool,
    /// End at the first difference. The verdict is the same, and the findings are not complete.
    pub stop_early: bool,
}

/// What [`fingerprint`] covers. The default is that of `treeproof fingerprint`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FingerprintOptions {
    /// Git pathspecs, relative to the directory that is measured; none for the whole work tree.
    pub pathspecs: Vec<BString>,
    /// Cover ignored files too.
    pub ignored: bool,
}

/// Why [`compare`] has no answer.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CompareError {
    /// The tree could not be measured.
    #[error(transparent)]
    Unknown(#[from] Unknown),
    /// The stamp is of another work tree, or was taken with other options.
    #[error(transparent)]
    OtherProject(#[from] OtherProject),
}

/// Reads every committed file of the work tree around `directory`, and says whether it is exactly HEAD.
///
/// There is no error: whatever goes wrong is a finding, and the verdict is then not CLEAN.
pub fn check(directory: impl AsRef<Path>, options: &CheckOptions, settings: &Settings) -> Report {
    let given = Options {
        allow: options.allow.iter().copied().collect(),
        commit: options.commit.clone(),
        tracked_only: options.tracked_only,
        ignored: options.ignored,
        exact: options.exact,
        diff: options.diff,
        stops_early: options.stop_early,
        ..Options::default()
    };
    let measure = || {
        let (repo, scope) = open(directory.as_ref(), &options.pathspecs, settings)?;
        let options = Committed::read(&repo)?.apply(&repo, Options { scope, ..given.clone() })?;
        Ok(check::measure(&repo, &options, settings))
    };
    measure().unwrap_or_else(|gap| Report::unmeasured(&given, gap))
}

/// Reads every file of the work tree around `directory` that is tracked or not ignored.
pub fn fingerprint(
    directory: impl AsRef<Path>,
    options: &FingerprintOptions,
    settings: &Settings,
) -> Result<Fingerprint, Unknown> {
    let (repo, coverage) = options.open(directory.as_ref(), settings)?;
    fingerprint::measure(&repo, &coverage, settings)
}

/// Measures the work tree around `directory` now, with the options that `stamp` was taken with.
pub fn compare(
    directory: impl AsRef<Path>,
    stamp: &Stamp,
    basis: Basis,
    options: &FingerprintOptions,
    settings: &Settings,
) -> Result<Comparison, CompareError> {
    Ok(stamp.compare(&fingerprint(directory, options, settings)?.stamp, basis)?)
}

impl FingerprintOptions {
    pub(crate) fn open(&self, directory: &Path, settings: &Settings) -> Result<(Repo, Coverage), Gap> {
        let (repo, scope) = open(directory, &self.pathspecs, settings)?;
        Ok((repo, Coverage { scope, ignored: self.ignored, watch: None }))
    }
}

/// Finds the repository, and resolves pathspecs that were typed in `directory`.
pub(crate) fn open(
    directory: &Path,
    pathspecs: &[BString],
    settings: &Settings,
) -> Result<(Repo, Scope), Gap> {
    let unusable = |error| Gap::repository(b"", &error);
    let repo = Repo::discover(directory, &settings.user).map_err(unusable)?;
    let prefix = repo.location().prefix_of(directory).map_err(unusable)?;
    let scope = Scope::parse(pathspecs, &prefix, &repo.location().root);
    Ok((repo, scope.map_err(|error| Gap::new(b"", GapKind::Argument, error))?))
}
