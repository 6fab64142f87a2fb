//! One line of the gate's report.

use std::fmt::Display;

use bstr::ByteSlice;
use serde::Serialize;

/// One thing that the gate demands.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Condition {
    pub(crate) condition: Subject,
    pub(crate) state: State,
    /// What was found.
    pub(crate) detail: String,
    /// What to do about it; null where there is nothing to do.
    pub(crate) remedy: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Subject {
    /// `check` is CLEAN.
    Clean,
    /// The directory that the gate was started in holds files of the commit.
    Directory,
    /// No LFS pointer is in place of its content.
    Lfs,
    /// The scope of a proof holds every committed file.
    Scope,
    /// No merge, rebase, cherry-pick or revert is under way.
    Operation,
    /// A release branch of the remote holds the commit.
    Branch,
    /// The tag's name is free, or is on this commit.
    Tag,
    /// Another job's proof is trusted, and is for this commit.
    Proof,
    /// A required check has a pass.
    Check,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum State {
    Held,
    Refused,
    NotMeasured,
}

impl State {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Held => "held",
            Self::Refused => "refused",
            Self::NotMeasured => "not measured",
        }
    }
}

impl Subject {
    pub(super) fn held(self, detail: impl Display) -> Condition {
        Condition { condition: self, state: State::Held, detail: detail.to_string(), remedy: None }
    }

    pub(super) fn refused(self, detail: impl Display) -> Condition {
        Condition { state: State::Refused, ..self.held(detail) }
    }

    pub(super) fn not_measured(self, detail: impl Display) -> Condition {
        Condition { state: State::NotMeasured, ..self.held(detail) }
    }

    /// A repository that cannot be read gives no answer.
    pub(super) fn judged(self, result: Result<Condition, crate::repo::Error>) -> Condition {
        result.unwrap_or_else(|error| {
            self.not_measured(error).remedy("Repair the repository (`git fsck` may help), or clone it again.")
        })
    }
}

impl Condition {
    pub(super) fn remedy(self, remedy: impl Display) -> Self {
        Self { remedy: Some(remedy.to_string()), ..self }
    }

    pub(super) fn holds(&self) -> bool {
        self.state == State::Held
    }
}

/// What a program printed, made fit for a condition's detail.
pub(super) fn one_line(output: &[u8]) -> String {
    let lines = output.lines().map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    crate::text::inert(&bstr::join(" ", lines)).to_string()
}
