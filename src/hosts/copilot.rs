//! GitHub Copilot CLI.

use serde_json::json;

use super::{Adapter, Registration, Reply, block};
use crate::guard::{Answer, Hook};

pub(super) const ADAPTER: Adapter = Adapter {
    title: "Copilot CLI",
    after_install: None,
    shell_variables: &["COPILOT_CLI", "COPILOT_AGENT_SESSION_ID"],
    project_files: &[
        ".github/hooks/treeproof.json",
        ".github/copilot/settings.json",
        ".github/copilot/settings.local.json",
    ],
    user_folder: (Some("COPILOT_HOME"), ".copilot"),
    user_files: &["hooks/treeproof.json", "settings.json"],
    comments: false,
    versioned: true,
    registrations: &[
        Registration::of(Hook::Start, "userPromptSubmitted"),
        Registration::of(Hook::Stop, "agentStop"),
        Registration::tools("preToolUse", "bash|powershell|edit|create|apply_patch|str_replace_editor"),
    ],
    entry: |registration, command, timeout| {
        registration.matching(
            json!({"type": "command", "bash": command, "powershell": command, "timeoutSec": timeout}),
        )
    },
    answer,
};

fn answer(answer: &Answer) -> Reply {
    let tool = |decision, reason| json!({"permissionDecision": decision, "permissionDecisionReason": reason});
    Reply::from(match answer {
        Answer::Silent => json!({}),
        // Copilot shows a progress line and takes it out of the output. The empty rest allows the stop.
        Answer::Notice(text) => json!({"type": "progress", "message": text}),
        Answer::Block(reason) => block(reason),
        Answer::Deny(reason) => tool("deny", reason),
        Answer::Ask(reason) => tool("ask", reason),
    })
}
