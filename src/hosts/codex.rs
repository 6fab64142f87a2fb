//! Codex CLI, which speaks Claude Code's protocol and rejects any key that it does not know.

use super::{Adapter, Registration, Reply, claude};
use crate::guard::{Answer, Hook};

pub(super) const ADAPTER: Adapter = Adapter {
    title: "Codex CLI",
    after_install: Some("Codex skips new hooks until you trust them: open /hooks in Codex."),
    shell_variables: &["CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_CI", "CODEX_SANDBOX"],
    project_files: &[".codex/hooks.json", ".codex/config.toml"],
    user_folder: (Some("CODEX_HOME"), ".codex"),
    user_files: &["hooks.json", "config.toml"],
    comments: false,
    versioned: false,
    registrations: &[
        Registration::of(Hook::Start, "UserPromptSubmit"),
        Registration::of(Hook::Stop, "Stop"),
        Registration::tools("PreToolUse", "Bash|apply_patch"),
    ],
    entry: claude::entry,
    answer,
};

fn answer(answer: &Answer) -> Reply {
    // Codex cannot ask: it would report a failed hook and run the tool all the same.
    claude::answer(if matches!(answer, Answer::Ask(_)) { &Answer::Silent } else { answer })
}
