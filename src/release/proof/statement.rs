//! The in-toto statement that a proof makes.

use serde::{Deserialize, Serialize};

use crate::check::Allowance;
use crate::release::Proven;

pub(super) const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";
pub(super) const PREDICATE_TYPE: &str = "urn:treeproof:proof:v1";

/// The payload of a proof.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Statement<P = Predicate> {
    /// `https://in-toto.io/Statement/v1`
    #[serde(rename = "_type")]
    pub(super) statement_type: String,
    /// The first is the commit.
    pub(super) subject: Vec<Subject>,
    /// `urn:treeproof:proof:v1`
    pub(super) predicate_type: String,
    pub(super) predicate: P,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Subject {
    pub(super) digest: Ids,
}

#[derive(Serialize, Deserialize, Default)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Ids {
    pub(super) git_commit: String,
    pub(super) git_tree: String,
}

/// A work tree was found to be exactly this commit, and these checks had passed on it.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Predicate {
    /// The commit's id.
    pub(crate) commit: String,
    /// Its tree's id.
    pub(crate) tree: String,
    /// The digest of the files in scope, as `treeproof fingerprint` gives it.
    pub(crate) digest: String,
    pub(crate) counts: Counts,
    /// The required checks, which had all passed; none where they were waived.
    pub(crate) checks: Vec<PassedCheck>,
    /// Whether --no-checks was given.
    pub(crate) checks_waived: bool,
    /// The pathspecs that left out files, none of them committed.
    pub(crate) scope: Vec<String>,
    /// The allowances in force.
    pub(crate) allowed: Vec<Allowance>,
    /// Whether --exact was given.
    pub(crate) exact: bool,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Counts {
    /// The files that the digest covers.
    pub(crate) files: u64,
    /// The bytes that were read.
    pub(crate) bytes: u64,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct PassedCheck {
    pub(crate) name: String,
    /// The SHA-256 of its definition, which may itself hold paths or secrets.
    pub(crate) definition: String,
}

impl From<&Proven> for Statement {
    fn from(proven: &Proven) -> Self {
        let (commit, tree) = (proven.commit.id.to_string(), proven.commit.tree.to_string());
        Self {
            statement_type: STATEMENT_TYPE.to_owned(),
            subject: vec![Subject { digest: Ids { git_commit: commit.clone(), git_tree: tree.clone() } }],
            predicate_type: PREDICATE_TYPE.to_owned(),
            predicate: Predicate {
                commit,
                tree,
                digest: proven.digest.clone(),
                counts: Counts { files: proven.manifest.records().len() as u64, bytes: proven.read.bytes },
                checks: proven.checks.clone(),
                checks_waived: proven.checks_waived,
                scope: proven.scope.clone(),
                allowed: proven.allowed.iter().copied().collect(),
                exact: proven.options.exact,
            },
        }
    }
}
