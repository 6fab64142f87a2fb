//! Reads any host's payload. Cursor and Copilot also run hooks from Claude Code's settings, so only the
//! payload can tell which host is calling.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::Host;
use crate::guard::{Event, ToolCall, patched_files};
use crate::platform::files::from_uri_path;

const SHELL_TOOLS: [&str; 6] =
    ["bash", "shell", "powershell", "monitor", "run_shell_command", "exec_command"];
const EDIT_TOOLS: [&str; 10] = [
    "edit",
    "multiedit",
    "write",
    "notebookedit",
    "delete",
    "create",
    "write_file",
    "replace",
    "apply_patch",
    "str_replace_editor",
];

/// A JSON object whose values are decoded on demand, so that one odd field spoils no other.
struct Fields<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Fields<'a> {
    /// What is not an object has no fields. The guard takes a missing field as missing evidence.
    fn of(json: &'a str) -> Self {
        Self(serde_json::from_str(json).unwrap_or_else(|_| BTreeMap::new()))
    }

    fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    fn get<T: Deserialize<'a>>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.0.get(name)?.get()).ok()
    }

    /// The first of `names` that holds some text.
    fn text(&self, names: &[&str]) -> Option<String> {
        names.iter().filter_map(|name| self.get::<String>(name)).find(|text| !text.is_empty())
    }
}

/// Never fails. `started_in` is the hook's own directory, which stands in where the payload names none.
pub(crate) fn read(payload: &[u8], started_in: &Path) -> (Host, Event) {
    let payload = String::from_utf8_lossy(payload);
    let fields = Fields::of(payload.trim_start_matches('\u{feff}'));
    let host = host(&fields);
    let roots = fields.get::<Vec<String>>("workspace_roots").into_iter().flatten();
    let mut directories: Vec<_> = fields
        .text(&["cwd"])
        .into_iter()
        .chain(roots)
        .map(|path| started_in.join(from_uri_path(&path)))
        .collect();
    if directories.is_empty() {
        directories.push(started_in.to_owned());
    }
    let event = Event {
        session: fields.text(&["conversation_id", "session_id", "sessionId"]),
        directories,
        tool: tool(&fields),
        interrupted: host == Host::Cursor
            && matches!(fields.text(&["status"]).as_deref(), Some("aborted" | "error")),
        borrowed_settings: host == Host::Copilot && fields.has("hook_event_name"),
    };
    (host, event)
}

fn host(fields: &Fields) -> Host {
    let event = fields.text(&["hook_event_name"]);
    if fields.has("cursor_version") || fields.has("conversation_id") {
        Host::Cursor
    } else if matches!(event.as_deref(), Some("BeforeAgent" | "AfterAgent" | "BeforeTool")) {
        Host::Gemini
    } else if fields.has("turn_id") {
        Host::Codex
    } else if fields.has("timestamp") || fields.has("sessionId") || fields.has("toolName") {
        Host::Copilot
    } else {
        Host::Claude
    }
}

fn tool(fields: &Fields) -> ToolCall {
    let Some(name) = fields.text(&["tool_name", "toolName"]).map(|name| name.to_ascii_lowercase()) else {
        // Cursor's `beforeShellExecution` names no tool.
        return shell(fields, None);
    };
    // Copilot may send the arguments as a string that holds JSON, or a patch as it is.
    let text = fields.text(&["tool_input", "toolArgs"]);
    let raw = ["tool_input", "toolArgs"].iter().find_map(|name| fields.0.get(*name)).map(|raw| raw.get());
    let input = Fields::of(text.as_deref().or(raw).unwrap_or(""));
    if SHELL_TOOLS.contains(&name.as_str()) {
        shell(&input, input.text(&["dir_path", "cwd", "workdir"]))
    } else if !EDIT_TOOLS.contains(&name.as_str()) || input.text(&["command"]).as_deref() == Some("view") {
        ToolCall::Other
    } else {
        let paths = ["file_path", "notebook_path", "path"].iter().filter_map(|name| input.text(&[name]));
        let patches = input.text(&["command", "input", "patch"]).into_iter().chain(text.clone());
        ToolCall::Edit(
            paths.map(PathBuf::from).chain(patches.flat_map(|patch| patched_files(&patch))).collect(),
        )
    }
}

fn shell(input: &Fields, directory: Option<String>) -> ToolCall {
    let words = || Some(shell_words::join(input.get::<Vec<String>>("command")?));
    match input.text(&["command", "cmd"]).or_else(words) {
        Some(script) => ToolCall::Shell { script, directory: directory.map(PathBuf::from) },
        None => ToolCall::Other,
    }
}
