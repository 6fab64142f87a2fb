//! Cursor.

use serde_json::{Value, json};

use super::{Adapter, Registration, Reply};
use crate::guard::{Answer, Hook};

pub(super) const ADAPTER: Adapter = Adapter {
    title: "Cursor",
    after_install: Some("Cursor shows no message when a stop is not verified: see `treeproof guard status`."),
    shell_variables: &["CURSOR_AGENT", "CURSOR_CONVERSATION_ID"],
    project_files: &[".cursor/hooks.json"],
    user_folder: (None, ".cursor"),
    user_files: &["hooks.json"],
    comments: true,
    versioned: true,
    registrations: &[
        Registration::of(Hook::Start, "beforeSubmitPrompt"),
        Registration::of(Hook::Stop, "stop"),
        // Cursor acts on "ask" only at this event.
        Registration::of(Hook::PreTool, "beforeShellExecution"),
        Registration::tools("preToolUse", "^(Write|Delete)$"),
    ],
    entry,
    answer,
};

fn entry(registration: &Registration, command: &str, timeout: u64) -> Value {
    let mut entry = json!({"command": command, "timeout": timeout});
    if registration.hook == Hook::Stop {
        // The guard counts attempts itself. At its own limit Cursor would not run the hook at all.
        entry["loop_limit"] = Value::Null;
    }
    registration.matching(entry)
}

fn answer(answer: &Answer) -> Reply {
    let tool =
        |permission, text| json!({"permission": permission, "user_message": text, "agent_message": text});
    match answer {
        Answer::Silent => json!({}).into(),
        Answer::Notice(text) => Reply { object: json!({}), aside: Some(text.clone()) },
        Answer::Block(reason) => json!({"followup_message": reason}).into(),
        Answer::Deny(reason) => tool("deny", reason).into(),
        Answer::Ask(reason) => tool("ask", reason).into(),
    }
}
