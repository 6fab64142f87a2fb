//! How a work tree stands with the guard. It changes no hold and runs nothing.

use serde::Serialize;

use super::assessment::Assessment;
use super::holds::Holds;
use super::locks::Locks;
use super::messages::Problem;
use super::trust::{Enrolment, Offer, Trusted};
use super::{Gauge, WorkTree};
use crate::store::{Store, Stored};

/// The report of `treeproof guard status`.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Status {
    /// The version of this format.
    schema: u32,
    /// The answer.
    pub(crate) verdict: Standing,
    /// Why the tree is not verified, or was not measured.
    pub(crate) reason: Option<String>,
    /// What a person can do next.
    pub(crate) remedy: Option<String>,
    /// Whose word the guard has for the policy.
    pub(crate) trust: TrustState,
    /// The digest of the policy and its pinned files as they are on disk: the value for `TREEPROOF_TRUST`.
    pub(crate) policy_digest: Option<String>,
    /// Why the policy on disk has no digest.
    pub(crate) policy_error: Option<String>,
    /// The digest of the copy that the guard obeys.
    pub(crate) trusted_digest: Option<String>,
    /// Required checks that have no pass for this tree.
    pub(crate) missing_checks: Vec<String>,
    /// Sessions with an open hold or spent attempts.
    pub(crate) holds: Vec<Hold>,
    /// Whether the record of holds was damaged or overfull, so that any session counts as held and spent.
    pub(crate) holds_lost: bool,
    /// How many files the test lock holds.
    pub(crate) locked_files: usize,
}

/// How a work tree stands with the guard.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Standing {
    /// Each required check has a pass for this tree, and locked files are intact.
    Verified,
    /// There is no pass, but no session has left changes either.
    NotHeld,
    /// The guard has no say in this repository.
    NotEnrolled,
    /// A session left changes that have not passed, a locked file changed, or trust is broken.
    NotVerified,
    /// The tree could not be measured.
    Unknown,
}

/// Whose word the guard has for the policy.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum TrustState {
    /// Nobody's.
    None,
    /// A person ran `treeproof guard trust`.
    Trusted,
    /// `TREEPROOF_TRUST` matches.
    Session,
    /// A pin changed, or the enrolment is damaged or does not match.
    Broken,
}

/// One session's claim on the work tree.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Hold {
    /// The host's id for the session.
    pub(crate) session: String,
    /// Whether its hold is open.
    pub(crate) open: bool,
    /// Whether the tree differs from the hold's baseline, or it has none.
    pub(crate) changed: bool,
    /// How many attempts it has spent in this work tree.
    pub(crate) attempts_spent: u32,
    /// When the hold opened, in seconds since 1970.
    pub(crate) since: u64,
}

pub(crate) fn status(store: &Store, gauge: &Gauge, tree: &WorkTree, offer: Option<&Offer>) -> Status {
    let holds = Holds::read(store, tree);
    let enrolment = Enrolment::read(store, tree, offer);
    // Holds of sessions that were enrolled by `TREEPROOF_TRUST` show here too.
    let open = holds.sessions.iter().filter(|(_, session)| session.open);
    let latest =
        open.filter(|(_, session)| session.offered.is_some()).max_by_key(|(_, session)| session.since);
    let borrowed =
        latest.and_then(|(id, it)| Enrolment::read(store, tree, Offer::to(id, it.offered.clone()).as_ref()));
    let assessment =
        enrolment.as_ref().or(borrowed.as_ref()).map(|it| Assessment::take(store, gauge, tree, it));
    let trusted = assessment.as_ref().filter(|_| enrolment.is_some()).map(|assessment| &assessment.trusted);
    let content = assessment.as_ref().and_then(Assessment::content);

    let held = holds.held_against(content, None);
    let (verdict, problem) = match &assessment {
        None => (Standing::NotEnrolled, None),
        Some(assessment) => match assessment.obstacle() {
            Some(problem) if assessment.trusted.is_ok() && content.is_none() && !held => {
                (Standing::Unknown, Some(problem.clone()))
            }
            Some(problem) => (Standing::NotVerified, Some(problem.clone())),
            None if assessment.is_verified(store) => (Standing::Verified, None),
            None if !held => (Standing::NotHeld, None),
            None => {
                let last = holds.last_failure.iter().find(|last| last.trial == assessment.trial());
                let unpassed = || if holds.lost { Problem::held(true) } else { Problem::unpassed() };
                (Standing::NotVerified, Some(last.map_or_else(unpassed, |last| last.problem.clone())))
            }
        },
    };
    let on_disk = match trusted {
        Some(Ok(trusted)) if content.is_some() && trusted.is_on_disk(tree) => Ok(trusted.digest()),
        Some(_) | None => Trusted::propose(gauge, tree).map(|proposed| proposed.digest()),
    };
    let owing = holds.sessions.iter().filter(|(_, session)| session.open || session.spent > 0);
    Status {
        schema: 1,
        verdict,
        reason: problem.as_ref().map(|problem| problem.summary.clone()),
        remedy: problem.map(|problem| problem.for_person),
        trust: match (&enrolment, trusted) {
            (None, _) | (_, None) => TrustState::None,
            (Some(_), Some(Err(_))) => TrustState::Broken,
            (Some(Enrolment::Trusted(_)), Some(Ok(_))) => TrustState::Trusted,
            (Some(_), Some(Ok(_))) => TrustState::Session,
        },
        policy_error: on_disk.as_ref().err().cloned(),
        policy_digest: on_disk.ok(),
        trusted_digest: match (&enrolment, trusted) {
            (Some(Enrolment::Trusted(trusted) | Enrolment::Session(trusted)), _) | (_, Some(Ok(trusted))) => {
                Some(trusted.digest())
            }
            (_, Some(Err(_)) | None) => None,
        },
        missing_checks: assessment
            .iter()
            .flat_map(|it| &it.evidence)
            .flat_map(|it| it.missing(store))
            .map(|task| task.name.clone())
            .collect(),
        holds: owing
            .map(|(id, session)| Hold {
                session: id.clone(),
                open: session.open,
                changed: !session.began_on(content),
                attempts_spent: session.spent,
                since: session.since,
            })
            .collect(),
        holds_lost: holds.lost,
        locked_files: match Locks::read(store, tree) {
            Stored::Intact(locks) => locks.files.count(),
            Stored::Absent | Stored::Damaged(_) => 0,
        },
    }
}
