//! Claude Code.

use serde_json::{Value, json};

use super::{Adapter, Registration, Reply, block};
use crate::guard::{Answer, Hook};

pub(super) const ADAPTER: Adapter = Adapter {
    title: "Claude Code",
    after_install: None,
    shell_variables: &["CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID", "AI_AGENT"],
    project_files: &[".claude/settings.json", ".claude/settings.local.json"],
    user_folder: (Some("CLAUDE_CONFIG_DIR"), ".claude"),
    user_files: &["settings.json"],
    comments: false,
    versioned: false,
    registrations: &[
        Registration::of(Hook::Start, "UserPromptSubmit"),
        Registration::of(Hook::Stop, "Stop"),
        Registration::tools("PreToolUse", "Bash|PowerShell|Monitor|Edit|MultiEdit|Write|NotebookEdit"),
    ],
    entry,
    answer,
};

pub(super) fn entry(registration: &Registration, command: &str, timeout: u64) -> Value {
    registration.matching(json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]}))
}

pub(super) fn answer(answer: &Answer) -> Reply {
    let tool = |decision, reason| {
        json!({"hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": decision,
            "permissionDecisionReason": reason,
        }})
    };
    Reply::from(match answer {
        // An explicit "allow" would skip the person's own permission prompt.
        Answer::Silent => json!({}),
        Answer::Notice(text) => json!({"systemMessage": text}),
        Answer::Block(reason) => block(reason),
        Answer::Deny(reason) => tool("deny", reason),
        Answer::Ask(reason) => tool("ask", reason),
    })
}
