//! Is this the same tree that I saw before?

mod manifest;
mod stamp;

use std::fmt;
use std::ops::ControlFlow;
use std::path::Path;

#[cfg(feature = "cli")]
pub(crate) use manifest::digest_of;
pub use manifest::{Change, ChangeKind, Manifest, Record};
use rayon::slice::ParallelSliceMut;
use sha2::{Digest, Sha256};
pub use stamp::{Basis, Comparison, OtherProject, Stamp, StampError};

use crate::repo::Repo;
use crate::scan::{self, Consumer, Event, FullAccount, Gap, Request, Scanned, Scope, Settings, Untracked};

/// Which files a fingerprint covers. The default is all that are not ignored.
#[derive(Clone, Debug, Default)]
pub(crate) struct Coverage {
    pub(crate) scope: Scope,
    pub(crate) ignored: bool,
    /// Ignored files to read in the same walk. They are no part of the stamp.
    pub(crate) watch: Option<Scope>,
}

impl Coverage {
    pub(crate) fn request(&self) -> Request {
        let untracked = match &self.watch {
            _ if self.ignored => Untracked::All,
            Some(watch) => Untracked::Watched(watch.clone()),
            None => Untracked::NotIgnored,
        };
        Request { compare: None, record: Some((self.scope.clone(), untracked)) }
    }

    /// `root` is the canonical path of the work tree.
    pub(crate) fn project(&self, root: &Path) -> [u8; 16] {
        let mut hasher = Sha256::new_with_prefix("treeproof project v1\0");
        hasher.update(root.as_os_str().as_encoded_bytes());
        for pathspec in self.scope.pathspecs() {
            hasher.update("\0pathspec ");
            hasher.update(pathspec);
        }
        if self.ignored {
            hasher.update("\0ignored");
        }
        *hasher.finalize().first_chunk().expect("SHA-256 has 32 bytes")
    }
}

/// What is on disk, in short and in full.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fingerprint {
    /// The short form, to keep and compare.
    pub stamp: Stamp,
    /// The files that the stamp's digest was taken from.
    pub manifest: Manifest,
    /// The ignored files that [`Coverage::watch`] selects.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub(crate) watched: Manifest,
}

/// Evidence is missing, so there is no fingerprint.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unknown {
    /// What is missing, sorted by path. There is at least one.
    pub gaps: Vec<Gap>,
}

impl From<Gap> for Unknown {
    fn from(gap: Gap) -> Self {
        Self { gaps: vec![gap] }
    }
}

impl fmt::Display for Unknown {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 3;
        let shown: Vec<_> = self.gaps.iter().take(SHOWN).map(Gap::to_string).collect();
        out.write_str(&shown.join("; "))?;
        match self.gaps.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            rest => write!(out, "; and {rest} more"),
        }
    }
}

impl std::error::Error for Unknown {}

pub(crate) fn measure(repo: &Repo, coverage: &Coverage, settings: &Settings) -> Result<Fingerprint, Unknown> {
    Fingerprint::conclude(repo, coverage, scan::scan(repo, coverage.request(), settings, Recorder::default)?)
}

impl Fingerprint {
    pub(crate) fn conclude(
        repo: &Repo,
        coverage: &Coverage,
        scanned: Scanned<Recorder>,
    ) -> Result<Self, Unknown> {
        let FullAccount { .. } = scanned.ledger.close().map_err(|gaps| Unknown { gaps })?;
        let manifest = Manifest(scanned.consumer.covered);
        let stamp = Stamp {
            head: scanned.head.map_or(repo.hash().null(), |commit| commit.id),
            count: manifest.0.len() as u64,
            digest: manifest.digest(),
            project: coverage.project(&repo.location().root),
        };
        Ok(Self { stamp, manifest, watched: Manifest(scanned.consumer.watched) })
    }
}

#[derive(Default)]
pub(crate) struct Recorder {
    covered: Vec<Record>,
    watched: Vec<Record>,
}

impl Consumer for Recorder {
    fn take(&mut self, event: &Event<'_>) -> ControlFlow<()> {
        if let Event::Content { path, kind, hash, watched } = *event {
            if watched { &mut self.watched } else { &mut self.covered }.push(Record {
                path: path.into(),
                kind,
                hash,
            });
        }
        ControlFlow::Continue(())
    }

    fn merge(parts: Vec<Self>) -> Self {
        let sorted = |lists: Vec<Vec<Record>>| {
            let mut lists = lists.into_iter();
            let mut records = lists.next().unwrap_or_default();
            lists.for_each(|list| records.extend(list));
            records.par_sort_unstable();
            // A directory that is written to while it is listed may give a name twice.
            records.dedup_by(|later, earlier| later.path == earlier.path);
            records
        };
        let (covered, watched) = parts.into_iter().map(|part| (part.covered, part.watched)).unzip();
        Self { covered: sorted(covered), watched: sorted(watched) }
    }
}
