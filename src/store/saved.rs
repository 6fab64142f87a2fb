//! Fingerprints kept under a name, each with its manifest.

use std::path::Path;
use std::str::FromStr;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Document, Error, Store, Stored};
use crate::fingerprint::{Coverage, Fingerprint, Manifest, Stamp};

const PATIENCE: Duration = Duration::from_secs(30);

/// Never a stamp, a part of one, or the `UNKNOWN` that is printed in its place.
#[derive(Clone, Debug)]
pub(crate) struct SavedName(String);

impl FromStr for SavedName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let name = text.trim_start_matches('\u{feff}').trim();
        let is_odd = |c: char| c.is_control() || matches!(c, ':' | '@');
        if (1..=100).contains(&name.len()) && !name.contains(is_odd) && !name.eq_ignore_ascii_case("unknown")
        {
            Ok(Self(name.to_owned()))
        } else {
            Err("a name has 1 to 100 bytes, no : or @ or control character, and is not UNKNOWN")
        }
    }
}

impl SavedName {
    pub(crate) fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }

    fn key(&self, root: &Path) -> Vec<u8> {
        [root.as_os_str().as_encoded_bytes(), b"\0", self.as_bytes()].concat()
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Saved {
    pub(crate) stamp: Stamp,
    /// From the top of the work tree.
    pub(crate) pathspecs: Vec<Vec<u8>>,
    pub(crate) ignored: bool,
}

impl Document for Saved {
    const KIND: &'static str = "fingerprints";
    const VERSION: u32 = 1;
    const KEEP: Option<usize> = Some(1000);
}

impl Store {
    pub(crate) fn save(
        &self,
        root: &Path,
        name: &SavedName,
        coverage: &Coverage,
        fingerprint: &Fingerprint,
    ) -> Result<(), Error> {
        let pathspecs = coverage.scope.pathspecs().into_iter().map(Vec::from).collect();
        let saved = Saved { stamp: fingerprint.stamp, pathspecs, ignored: coverage.ignored };
        self.edit(&name.key(root), Instant::now() + PATIENCE)?
            .write_with_annex(&saved, &fingerprint.manifest.to_bytes(|_| true))
    }

    pub(crate) fn forget(&self, root: &Path, name: &SavedName) -> Result<(), Error> {
        self.discard::<Saved>(&name.key(root))
    }

    pub(crate) fn saved(&self, root: &Path, name: &SavedName) -> Result<Option<(Saved, Manifest)>, Error> {
        let key = name.key(root);
        match self.read_with_annex(&key) {
            Stored::Absent => Ok(None),
            Stored::Damaged(error) => Err(error),
            Stored::Intact((saved, annex)) => {
                Ok(Some((saved, Manifest::parse(&annex).ok_or_else(|| self.malformed::<Saved>(&key))?)))
            }
        }
    }
}
