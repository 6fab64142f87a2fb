//! Gemini CLI.

use serde_json::json;

use super::{Adapter, Registration, Reply, block, claude};
use crate::guard::{Answer, Hook};

pub(super) const ADAPTER: Adapter = Adapter {
    title: "Gemini CLI",
    after_install: None,
    shell_variables: &["GEMINI_CLI"],
    project_files: &[".gemini/settings.json"],
    user_folder: (None, ".gemini"),
    user_files: &["settings.json"],
    comments: true,
    versioned: false,
    registrations: &[
        Registration::of(Hook::Start, "BeforeAgent"),
        Registration::of(Hook::Stop, "AfterAgent"),
        Registration::tools("BeforeTool", "^(run_shell_command|write_file|replace)$"),
    ],
    entry: |registration, command, seconds| claude::entry(registration, command, seconds * 1000),
    answer,
};

fn answer(answer: &Answer) -> Reply {
    Reply::from(match answer {
        Answer::Silent => json!({}),
        Answer::Notice(text) => json!({"systemMessage": text}),
        Answer::Block(reason) => block(reason),
        Answer::Deny(reason) => json!({"decision": "deny", "reason": reason}),
        Answer::Ask(reason) => json!({"decision": "ask", "systemMessage": reason}),
    })
}
