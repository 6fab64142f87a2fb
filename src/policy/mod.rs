//! `.treeproof.toml`: what a project allows, which checks it has, and which of them it requires.

mod committed;
mod parse;
#[cfg(feature = "cli")]
mod required;
#[cfg(feature = "cli")]
pub(crate) mod starter;
mod values;

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::check::Allowance;

pub(crate) use committed::Committed;
pub(crate) use values::Run;

/// The policy's name, at the top of the work tree.
pub(crate) const FILE_NAME: &str = ".treeproof.toml";

/// The largest policy that is read, in bytes.
const SIZE_LIMIT: u64 = 1024 * 1024;

/// A project's `.treeproof.toml`. Every table is optional.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Policy {
    /// `[check]`
    pub(crate) check: CheckSettings,
    /// `[checks.NAME]`, by exact name.
    pub(crate) checks: BTreeMap<String, Check>,
    /// `[guard]`
    pub(crate) guard: Guard,
    /// `[release]`, where the file has that table.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) release: Option<Release>,
}

/// Standing options for `treeproof check` and the release gate.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub(crate) struct CheckSettings {
    /// Kinds of missing evidence that are accepted.
    pub(crate) allow: Vec<Allowance>,
    /// Pathspecs, from the top of the tree.
    pub(crate) scope: Vec<String>,
}

/// A command that judges the tree, and all that its result depends on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table such as [checks.test], with a `run` key")]
pub(crate) struct Check {
    /// The command, run at the top of the work tree.
    pub(crate) run: Run,
    /// How long one run may take: a duration such as "90s" or "5m", or a number of seconds.
    #[serde(default, with = "values::timeout", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<serde_json::Value>", extend("type" = ["string", "integer"])))]
    pub(crate) timeout: Option<Duration>,
    /// Pathspecs of the files that count; the whole tree when empty.
    #[serde(default)]
    pub(crate) inputs: Vec<String>,
    /// Pathspecs of ignored files that count too.
    #[serde(default)]
    pub(crate) watch: Vec<String>,
    /// Variables whose values count too.
    #[serde(default, deserialize_with = "values::variables")]
    pub(crate) env: Vec<String>,
    /// Pathspecs of files that are part of the check itself.
    #[serde(default)]
    pub(crate) pin: Vec<String>,
}

/// What the Stop guard demands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub(crate) struct Guard {
    /// Names of checks; every check unless set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) require: Option<Vec<String>>,
    /// How often one session is sent back to work, from 1 to 10.
    #[serde(deserialize_with = "values::attempts")]
    #[cfg_attr(test, schemars(range(min = 1, max = 10)))]
    pub(crate) attempts: u32,
}

impl Default for Guard {
    fn default() -> Self {
        Self { require: None, attempts: 3 }
    }
}

/// What the release gate demands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub(crate) struct Release {
    /// Names of checks; every check unless set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) require: Option<Vec<String>>,
    /// Patterns for the branches of `remote`, one of which must hold the commit. Any commit when empty.
    pub(crate) branches: Vec<String>,
    /// The remote whose branches count.
    pub(crate) remote: String,
}

impl Default for Release {
    fn default() -> Self {
        Self { require: None, branches: Vec::new(), remote: "origin".to_owned() }
    }
}
