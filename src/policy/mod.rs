//! `.treeproof.toml`: what a project allows, which checks it has, and which of them it requires.

mod committed;
mod parse;
#[cfg(feature = "cli")]
pub(crate) mod starter;
mod values;

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::check::Allowance;

pub(crate) use committed::Committed;
pub use parse::Error;
pub use values::Run;

/// The policy's name, at the top of the work tree.
pub const FILE_NAME: &str = ".treeproof.toml";

/// The largest policy that is read, in bytes.
pub const SIZE_LIMIT: u64 = 1024 * 1024;

/// A whole policy file. The default is the policy of a project that has none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// `[check]`
    pub check: CheckSettings,
    /// `[checks.NAME]`, by exact name.
    pub checks: BTreeMap<String, Check>,
    /// `[guard]`
    pub guard: Guard,
    /// `[release]`, where the file has that table.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<Release>,
}

/// Standing options for `treeproof check` and the release gate.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct CheckSettings {
    /// Kinds of missing evidence that are accepted.
    pub allow: Vec<Allowance>,
    /// Pathspecs, from the top of the tree.
    pub scope: Vec<String>,
}

/// A command that judges the tree, and all that its result depends on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as [checks.test], with a `run` key")]
pub struct Check {
    /// The command, run at the top of the work tree.
    pub run: Run,
    /// How long one run may take.
    #[serde(default, with = "values::timeout", skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Duration>,
    /// Pathspecs of the files that count; the whole tree when empty.
    #[serde(default)]
    pub inputs: Vec<String>,
    /// Pathspecs of ignored files that count too.
    #[serde(default)]
    pub watch: Vec<String>,
    /// Variables whose values count too.
    #[serde(default, deserialize_with = "values::variables")]
    pub env: Vec<String>,
    /// Pathspecs of files that are part of the check itself.
    #[serde(default)]
    pub pin: Vec<String>,
}

/// What the Stop guard demands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Guard {
    /// Names of checks; every check unless set. See [`Policy::guard_checks`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub require: Option<Vec<String>>,
    /// How often one session is sent back to work, from 1 to 10.
    #[serde(deserialize_with = "values::attempts")]
    pub attempts: u32,
}

impl Default for Guard {
    fn default() -> Self {
        Self { require: None, attempts: 3 }
    }
}

/// What the release gate demands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Release {
    /// Names of checks; every check unless set. See [`Policy::release_checks`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub require: Option<Vec<String>>,
    /// Patterns for the branches of `remote`, one of which must hold the commit. Any commit when empty.
    pub branches: Vec<String>,
    /// The remote whose branches count.
    pub remote: String,
}

impl Default for Release {
    fn default() -> Self {
        Self { require: None, branches: Vec::new(), remote: "origin".to_owned() }
    }
}

impl Policy {
    /// The checks that the Stop guard requires, in the order to run them.
    pub fn guard_checks(&self) -> Vec<(&str, &Check)> {
        self.select(self.guard.require.as_deref())
    }

    /// The checks that the release gate requires, in the order to run them.
    pub fn release_checks(&self) -> Vec<(&str, &Check)> {
        self.select(self.release.as_ref().and_then(|release| release.require.as_deref()))
    }

    /// The checks with these names, in their order and each once; all of them for `None`. A name in a
    /// `require` is always a check's, since [`Policy::parse`] refuses any other.
    pub(crate) fn select(&self, names: Option<&[String]>) -> Vec<(&str, &Check)> {
        let mut checks: Vec<_> = self.checks.iter().map(|(name, check)| (name.as_str(), check)).collect();
        if let Some(names) = names {
            let place = |name: &str| names.iter().position(|required| required == name);
            checks.retain(|(name, _)| place(name).is_some());
            checks.sort_by_key(|(name, _)| place(name));
        }
        checks
    }
}
