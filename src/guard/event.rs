//! What a host tells the guard and what the guard answers, in no host's own terms.

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

/// The three moments at which a host calls the guard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Hook {
    /// A prompt was submitted
    Start,
    /// The agent wants to end its turn
    Stop,
    /// The agent is about to use a tool
    PreTool,
}

impl Hook {
    pub(crate) const ALL: [Self; 3] = [Self::Start, Self::Stop, Self::PreTool];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Stop => "stop",
            Self::PreTool => "pre-tool",
        }
    }

    /// One deadline covers waiting, measuring and running.
    pub(crate) fn deadline(self) -> Duration {
        Duration::from_secs(match self {
            Self::Start | Self::Stop => 600,
            Self::PreTool => 20,
        })
    }

    /// When a hook that is stuck past its deadline answers without a result.
    pub(crate) fn last_moment(self) -> Duration {
        self.deadline() + self.deadline() / 20
    }

    /// The host's own timeout, in seconds. A host that gives up allows in silence, so the guard must come first.
    pub(crate) fn host_timeout(self) -> u64 {
        match self {
            Self::Start | Self::Stop => 660,
            Self::PreTool => 30,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Event {
    pub(crate) session: Option<String>,
    /// Where the agent works: its current directory first, then any other roots of its workspace.
    pub(crate) directories: Vec<PathBuf>,
    pub(crate) tool: ToolCall,
    /// The turn was cut short, so the agent does not claim to be done.
    pub(crate) interrupted: bool,
    /// Set where a host that runs hooks one after another reached this one through another host's settings.
    pub(crate) borrowed_settings: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum ToolCall {
    /// No tool, or one that neither runs commands nor edits files.
    Other,
    Shell {
        script: String,
        /// Where it runs, if not in the current directory.
        directory: Option<PathBuf>,
    },
    /// The files that it writes or deletes. Empty if they could not be read from the call.
    Edit(Vec<PathBuf>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    /// Allow the stop, or have no opinion on the tool.
    Silent,
    /// Allow, and tell the person this.
    Notice(String),
    /// Send the agent back to work with this.
    Block(String),
    Deny(String),
    /// Let the person decide whether the tool runs.
    Ask(String),
}

/// The files that a patch in the `apply_patch` format adds, changes, moves or deletes.
pub(crate) fn patched_files(patch: &str) -> Vec<PathBuf> {
    const HEADERS: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
    patch
        .lines()
        .filter_map(|line| HEADERS.iter().find_map(|header| line.trim_start().strip_prefix(header)))
        .map(|path| PathBuf::from(path.trim()))
        .collect()
}
