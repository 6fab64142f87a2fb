//! The policy as HEAD's commit has it, which no edit on disk can loosen.

use std::path::Path;

use super::{FILE_NAME, Policy};
use crate::check::Options;
use crate::repo::{ObjectId, Repo};
use crate::scan::{Gap, GapKind, Scope};

pub(crate) struct Committed {
    /// `None` before the first commit.
    pub(crate) commit: Option<ObjectId>,
    /// The default where the commit has none.
    pub(crate) policy: Policy,
}

impl Committed {
    pub(crate) fn read(repo: &Repo) -> Result<Self, Gap> {
        Self::at(repo, repo.head().map_err(damaged)?)
    }

    pub(crate) fn at(repo: &Repo, commit: Option<ObjectId>) -> Result<Self, Gap> {
        let text =
            commit.map(|commit| repo.committed_file(commit, FILE_NAME)).transpose().map_err(damaged)?;
        let policy = text.flatten().map_or_else(|| Ok(Policy::default()), |text| Policy::parse(&text));
        Ok(Self { commit, policy: policy.map_err(invalid)? })
    }

    /// Adds `[check] allow` and `scope` to the options. Pathspecs that include replace those of the policy.
    pub(crate) fn apply(&self, repo: &Repo, mut options: Options) -> Result<Options, Gap> {
        let standing = &self.policy.check;
        let scope = Scope::parse(&standing.scope, Path::new(""), &repo.location().root).map_err(invalid)?;
        options.allow.extend(&standing.allow);
        Ok(Options { scope: options.scope.over(scope), policy_commit: self.commit, ..options })
    }
}

fn damaged(error: crate::repo::Error) -> Gap {
    Gap::repository(b"", &error)
}

fn invalid(error: impl std::fmt::Display) -> Gap {
    Gap::new(FILE_NAME.as_bytes(), GapKind::Policy, format_args!("as committed: {error}"))
}
