//! One reading of a work tree, held against its enrolment and its locks.

use super::WorkTree;
use super::decision::Trust;
use super::evidence::{Evidence, Gauge};
use super::locks::Locks;
use super::messages::{Problem, listing};
use super::trust::{Enrolment, Trusted};
use crate::policy::Policy;
use crate::store::{Store, Stored};

pub(super) struct Assessment {
    /// The policy to obey, or why nothing may be run.
    pub(super) trusted: Result<Trusted, Problem>,
    pub(super) evidence: Result<Evidence, Problem>,
    /// Set if locked files are not intact.
    pub(super) changed_lock: Option<Problem>,
}

impl Assessment {
    /// Reads the tree once, however many checks there are.
    pub(super) fn take(store: &Store, gauge: &Gauge, tree: &WorkTree, enrolment: &Enrolment) -> Self {
        let gather = |policy: &Policy| Evidence::gather(gauge, tree, policy).map_err(Problem::unmeasured);
        // An earlier reading may have accepted the offer.
        let accepted = match enrolment {
            Enrolment::Offered(offer) => Enrolment::read(store, tree, Some(offer)),
            Enrolment::Trusted(_) | Enrolment::Session(_) | Enrolment::Damaged(_) => None,
        };
        let (trusted, evidence) = match accepted.as_ref().unwrap_or(enrolment) {
            Enrolment::Trusted(trusted) | Enrolment::Session(trusted) => {
                let evidence = gather(&trusted.policy);
                let changed = evidence.as_ref().map_or(Vec::new(), |now| trusted.pins.differences(&now.pins));
                let broken =
                    || Problem::broken_trust(format!("a pinned file changed: {}", listing(&changed)));
                (if changed.is_empty() { Ok(trusted.clone()) } else { Err(broken()) }, evidence)
            }
            Enrolment::Damaged(reason) => (Err(Problem::broken_trust(reason)), gather(&Policy::default())),
            Enrolment::Offered(offer) => match Policy::from_work_tree(&tree.root) {
                Ok(Some(policy)) => {
                    let evidence = gather(&policy);
                    let found = evidence.as_ref().map(|now| Trusted { policy, pins: now.pins.clone() });
                    (
                        found.map_err(Problem::clone).and_then(|found| found.accept(store, tree, offer)),
                        evidence,
                    )
                }
                Ok(None) | Err(_) => (Err(Problem::mismatch()), gather(&Policy::default())),
            },
        };
        // A store inside the tree could have come with it, enrolment and all.
        let trusted = store.clone().outside(&tree.root).map_err(Problem::store).and(trusted);
        let changed_lock = match (Locks::read(store, tree), &evidence) {
            (Stored::Damaged(error), _) => {
                Some(Problem::changed_lock(format!("the test lock is damaged: {error}")))
            }
            (Stored::Intact(locks), Ok(evidence)) => {
                Some(locks.files.changed_in(evidence.manifest())).filter(|changed| !changed.is_empty()).map(
                    |changed| Problem::changed_lock(format!("a locked file changed: {}", listing(&changed))),
                )
            }
            (Stored::Intact(_), Err(unmeasured)) => Some(unmeasured.clone()),
            (Stored::Absent, _) => None,
        };
        Self { trusted, evidence, changed_lock }
    }

    /// `None` where the tree could not be measured.
    pub(super) fn content(&self) -> Option<&str> {
        self.evidence.as_ref().map(|evidence| evidence.content.as_str()).ok()
    }

    pub(super) fn trust(&self) -> Trust {
        if self.trusted.is_ok() { Trust::Intact } else { Trust::Broken }
    }

    /// What stands in the way before any check is looked at, the gravest first.
    pub(super) fn obstacle(&self) -> Option<&Problem> {
        self.trusted.as_ref().err().or(self.evidence.as_ref().err()).or(self.changed_lock.as_ref())
    }

    /// Content fails or passes under one policy, and may do otherwise under the next.
    pub(super) fn trial(&self) -> Option<String> {
        Some(format!("{}-{}", self.content()?, &self.trusted.as_ref().ok()?.digest()[..16]))
    }

    /// The evidence, if no obstacle keeps its checks from counting.
    pub(super) fn sound(&self) -> Result<&Evidence, &Problem> {
        self.obstacle().map_or(self.evidence.as_ref(), Err)
    }

    pub(super) fn is_verified(&self, store: &Store) -> bool {
        self.sound().is_ok_and(|evidence| evidence.missing(store).next().is_none())
    }
}
