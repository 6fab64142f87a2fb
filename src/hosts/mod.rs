//! One small adapter for each agent host: payload in, answer out, settings file.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod jsonc;
mod payload;
pub(crate) mod settings;

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

use crate::guard::{Answer, Hook};
pub(crate) use payload::read;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Host {
    /// Claude Code
    Claude,
    /// Codex CLI
    Codex,
    /// Gemini CLI
    Gemini,
    /// Cursor
    Cursor,
    /// GitHub Copilot CLI
    Copilot,
}

/// All that differs between hosts.
pub(crate) struct Adapter {
    pub(crate) title: &'static str,
    /// What the person must still do before the host runs a new hook.
    pub(crate) after_install: Option<&'static str>,
    /// Set in the shell that the host gives its agent.
    shell_variables: &'static [&'static str],
    /// Files in a work tree that can add or switch off hooks. Hooks are installed in the first.
    project_files: &'static [&'static str],
    /// The variable that moves the user's folder for this host, and that folder's usual name.
    user_folder: (Option<&'static str>, &'static str),
    /// As `project_files`, in the user's folder.
    user_files: &'static [&'static str],
    /// Whether the host reads past comments in its settings.
    comments: bool,
    /// Whether the settings file needs `"version": 1`.
    versioned: bool,
    registrations: &'static [Registration],
    /// An element of an event's list, for a command and a timeout in seconds.
    entry: fn(&Registration, &str, u64) -> Value,
    answer: fn(&Answer) -> Reply,
}

struct Registration {
    hook: Hook,
    event: &'static str,
    matcher: Option<&'static str>,
}

impl Registration {
    const fn of(hook: Hook, event: &'static str) -> Self {
        Self { hook, event, matcher: None }
    }

    const fn tools(event: &'static str, matcher: &'static str) -> Self {
        Self { hook: Hook::PreTool, event, matcher: Some(matcher) }
    }

    fn matching(&self, mut entry: Value) -> Value {
        if let Some(matcher) = self.matcher {
            entry["matcher"] = matcher.into();
        }
        entry
    }
}

pub(crate) struct Reply {
    pub(crate) object: Value,
    /// For standard error, where the host has no field for a message.
    pub(crate) aside: Option<String>,
}

impl From<Value> for Reply {
    fn from(object: Value) -> Self {
        Self { object, aside: None }
    }
}

fn block(reason: &str) -> Value {
    json!({"decision": "block", "reason": reason})
}

impl Host {
    pub(crate) const ALL: [Self; 5] = [Self::Claude, Self::Codex, Self::Gemini, Self::Cursor, Self::Copilot];

    pub(crate) fn adapter(self) -> &'static Adapter {
        match self {
            Self::Claude => &claude::ADAPTER,
            Self::Codex => &codex::ADAPTER,
            Self::Gemini => &gemini::ADAPTER,
            Self::Cursor => &cursor::ADAPTER,
            Self::Copilot => &copilot::ADAPTER,
        }
    }

    pub(crate) fn reply(self, answer: &Answer) -> Reply {
        (self.adapter().answer)(answer)
    }

    /// The settings files in the work tree at `root`. Hooks are installed in the first.
    pub(crate) fn project_files(self, root: &Path) -> Vec<PathBuf> {
        self.adapter().project_files.iter().map(|file| root.join(file)).collect()
    }

    /// The user's own settings files; none without a home. Hooks are installed in the first.
    pub(crate) fn user_files(self) -> Vec<PathBuf> {
        let Adapter { user_folder: (variable, name), user_files, .. } = self.adapter();
        let moved = variable.and_then(std::env::var_os).filter(|folder| !folder.is_empty());
        let folder = moved.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(name)));
        folder.iter().flat_map(|folder| user_files.iter().map(|file| folder.join(file))).collect()
    }
}

/// Every host's settings files in a work tree, relative to its top.
pub(crate) fn project_files() -> Vec<&'static str> {
    Host::ALL.iter().flat_map(|host| host.adapter().project_files).copied().collect()
}

/// A variable of this process which shows that an agent's shell started it.
pub(crate) fn agent_variable() -> Option<&'static str> {
    let names = Host::ALL.iter().flat_map(|host| host.adapter().shell_variables);
    names.copied().find(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
}
