//! The copy of a policy that the guard obeys, and who vouched for it.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::evidence::{Evidence, Gauge};
use super::files::Files;
use super::messages::Problem;
use super::work_tree::is_absent;
use super::{WorkTree, patience};
use crate::policy::{self, Policy};
use crate::run::Task;
use crate::store::{self, Document, Store, Stored};

/// A policy, and its pinned files as they were when it was enrolled.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Trusted {
    pub(crate) policy: Policy,
    pub(crate) pins: Files,
}

impl Document for Trusted {
    const KIND: &'static str = "trust";
    const VERSION: u32 = 1;
    const KEEP: Option<usize> = None;
}

/// A policy that matched `TREEPROOF_TRUST`. Only the session that brought it can find it.
#[derive(Serialize, Deserialize)]
struct SessionCopy(Trusted);

impl Document for SessionCopy {
    const KIND: &'static str = "session-trust";
    const VERSION: u32 = 1;
    /// Without its copy, a session's offer is held against the disk again.
    const KEEP: Option<usize> = Some(512);
}

pub(crate) enum Enrolment {
    Trusted(Trusted),
    Session(Trusted),
    /// A digest that has not been held against the policy on disk, or did not match it.
    Offered(Offer),
    Damaged(String),
}

/// The word of whoever started the host.
#[derive(Clone)]
pub(crate) struct Offer {
    pub(super) digest: String,
    /// `None` outside a hook, where no copy is kept.
    pub(super) session: Option<String>,
}

impl Offer {
    /// For a command that is not a hook.
    pub(crate) fn from_env() -> Option<Self> {
        offered_digest().map(|digest| Self { digest, session: None })
    }

    pub(super) fn to(session: &str, digest: Option<String>) -> Option<Self> {
        digest.map(|digest| Self { digest, session: Some(session.to_owned()) })
    }

    fn key(&self, tree: &WorkTree) -> Option<Vec<u8>> {
        Some(bstr::join(
            "\0",
            [tree.repository_key(), self.digest.as_bytes(), self.session.as_ref()?.as_bytes()],
        ))
    }
}

/// The value of `TREEPROOF_TRUST`, as a digest is spelled.
pub(crate) fn offered_digest() -> Option<String> {
    let value = std::env::var_os("TREEPROOF_TRUST")?;
    // Longer than a digest, it matches none, and is not stored whole.
    let digest: String = value.to_string_lossy().trim().to_ascii_lowercase().chars().take(80).collect();
    (!digest.is_empty()).then_some(digest)
}

impl Enrolment {
    /// `None` only where it is certain that nothing is enrolled.
    pub(crate) fn read(store: &Store, tree: &WorkTree, offer: Option<&Offer>) -> Option<Self> {
        match store.read(tree.repository_key()) {
            Stored::Intact(trusted) => return Some(Self::Trusted(trusted)),
            Stored::Damaged(error) => {
                return Some(Self::Damaged(format!("the enrolment is damaged: {error}")));
            }
            Stored::Absent => {}
        }
        let offer = offer?;
        match offer.key(tree).map_or(Stored::Absent, |key| store.read(&key)) {
            Stored::Intact(SessionCopy(trusted)) => Some(Self::Session(trusted)),
            // The session may pass through repositories that the offer was never meant for.
            Stored::Absent if is_absent(&tree.root.join(policy::FILE_NAME)) => None,
            Stored::Absent | Stored::Damaged(_) => Some(Self::Offered(offer.clone())),
        }
    }

    /// The policy whose pins and release rules apply before a tool call. Without a trusted copy, the one on
    /// disk is taken at its word, since it is only used to deny.
    pub(super) fn rules(&self, tree: &WorkTree) -> Option<Policy> {
        match self {
            Self::Trusted(trusted) | Self::Session(trusted) => Some(trusted.policy.clone()),
            Self::Offered(_) | Self::Damaged(_) => Policy::from_work_tree(&tree.root).ok().flatten(),
        }
    }

    /// Whether writing `path`, or with `removed` deleting all under it, would change a pin.
    pub(super) fn pins(&self, tree: &WorkTree, path: &[u8], removed: bool) -> bool {
        if let Self::Trusted(trusted) | Self::Session(trusted) = self
            && trusted.pins.include(path, removed)
        {
            return true;
        }
        // A new file would be pinned too. What is there and is not on record is ignored, like a cache.
        let tasks =
            self.rules(tree).filter(|_| !removed).map(|policy| Task::all(&tree.root, &policy.guard_checks()));
        tasks.is_some_and(|tasks| tasks.is_ok_and(|tasks| tasks.iter().any(|task| task.would_pin(path))))
    }
}

impl Trusted {
    /// The policy and its pinned files as they are on disk.
    pub(crate) fn propose(gauge: &Gauge, tree: &WorkTree) -> Result<Self, String> {
        let policy = Policy::from_work_tree(&tree.root).map_err(|error| error.to_string())?;
        let policy = policy
            .ok_or_else(|| format!("there is no {}; `treeproof init` writes one", policy::FILE_NAME))?;
        if policy.guard_checks().is_empty() && policy.release.is_none() {
            return Err(format!("{} gives the guard no check to require", policy::FILE_NAME));
        }
        let evidence = Evidence::gather(gauge, tree, &policy).map_err(|error| error.to_string())?;
        evidence.validate().map_err(|error| error.to_string())?;
        Ok(Self { policy, pins: evidence.pins })
    }

    /// Covers the checks, the guard's and the release's settings, and the pinned files. It names no path
    /// outside the tree, so every checkout of one commit has the same.
    pub(crate) fn digest(&self) -> String {
        let Policy { checks, guard, release, check: _ } = &self.policy;
        let body = serde_json::to_vec(&(checks, guard, release, &self.pins)).expect("all keys are strings");
        hex::encode(Sha256::new().chain_update("treeproof policy v1\0").chain_update(body).finalize())
    }

    pub(super) fn is_on_disk(&self, tree: &WorkTree) -> bool {
        Policy::from_work_tree(&tree.root).is_ok_and(|on_disk| on_disk.as_ref() == Some(&self.policy))
    }

    /// On a person's word, for the repository and all its linked worktrees.
    pub(crate) fn enrol(&self, store: &Store, tree: &WorkTree) -> Result<(), store::Error> {
        store.edit(tree.repository_key(), patience())?.write(self)
    }

    /// Keeps a copy for the session, if its offer is this policy's digest.
    pub(super) fn accept(self, store: &Store, tree: &WorkTree, offer: &Offer) -> Result<Self, Problem> {
        if self.digest() != offer.digest {
            return Err(Problem::mismatch());
        }
        let Some(key) = offer.key(tree) else { return Ok(self) };
        let copy = SessionCopy(self);
        let saved = store.edit(&key, patience()).and_then(|edit| edit.write(&copy));
        saved.map(|()| copy.0).map_err(Problem::store)
    }
}

/// Tells whether anything was enrolled.
pub(crate) fn withdraw(store: &Store, tree: &WorkTree) -> Result<bool, store::Error> {
    if matches!(store.read::<Trusted>(tree.repository_key()), Stored::Absent) {
        return Ok(false);
    }
    store.edit::<Trusted>(tree.repository_key(), patience())?.remove().map(|()| true)
}
