//! A guarded project, and a host that calls the hooks for one session in it.

use std::fs;
use std::io::Write;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::terminal::at_terminal;
use crate::sandbox::{BINARY, Ran, Sandbox};

/// Counts its runs, waits while `~/pause` exists, and fails while `a.txt` holds "bug".
const VERIFY: &str = "echo run >>\"$HOME/runs\"\n\
    while [ -e \"$HOME/pause\" ]; do sleep 0.02; done\n\
    if grep bug a.txt; then echo 'a.txt has a bug' >&2; exit 7; fi\n";

pub(super) const POLICY: &str = "[checks.test]\nrun = 'sh verify.sh'\npin = ['verify.sh']\n";

pub(super) struct Project(Sandbox);

impl Deref for Project {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Project {
    pub(super) fn untrusted(policy: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("verify.sh", VERIFY);
        sandbox.write(".treeproof.toml", policy);
        sandbox.commit();
        Self(sandbox)
    }

    pub(super) fn with(policy: &str) -> Self {
        let project = Self::untrusted(policy);
        project.trust();
        project
    }

    pub(super) fn new() -> Self {
        Self::with(POLICY)
    }

    pub(super) fn digest(&self) -> String {
        self.treeproof(&["guard", "status", "--json"]).json()["policy_digest"].as_str().unwrap().to_owned()
    }

    pub(super) fn trust(&self) {
        self.person(&["guard", "trust"], &format!("{}\n", &self.digest()[..8])).exits(0);
    }

    pub(super) fn person(&self, args: &[&str], typed: &str) -> Ran {
        let mut command = self.command(BINARY);
        command.args(args);
        at_terminal(command, typed)
    }

    pub(super) fn status(&self) -> Ran {
        self.treeproof(&["guard", "status"])
    }

    pub(super) fn store(&self) -> PathBuf {
        self.home.join(".local/state/treeproof")
    }

    /// How often the check has started.
    pub(super) fn runs(&self) -> usize {
        fs::read_to_string(self.home.join("runs")).map_or(0, |runs| runs.lines().count())
    }

    /// A session whose first prompt has not been submitted.
    pub(super) fn session(&self, id: &str) -> Agent<'_> {
        Agent { project: self, id: id.to_owned(), cwd: self.repo.clone(), variables: Vec::new() }
    }

    pub(super) fn started(&self, id: &str) -> Agent<'_> {
        let agent = self.session(id);
        agent.start();
        agent
    }

    /// Calls a hook with any bytes for a payload.
    pub(super) fn hook(&self, name: &str, payload: impl AsRef<[u8]>) -> Reply {
        let mut command = self.command(BINARY);
        command.args(["hook", name]);
        Reply::of(feed(command, payload.as_ref()))
    }
}

pub(super) fn feed(mut command: Command, payload: &[u8]) -> Child {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A hook that is called wrongly need not read.
    let _ = child.stdin.take().unwrap().write_all(payload);
    child
}

#[track_caller]
pub(super) fn wait_until(done: impl Fn() -> bool) {
    let began = Instant::now();
    while !done() {
        assert!(began.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Claude Code, as far as the hooks can tell.
pub(super) struct Agent<'a> {
    project: &'a Project,
    id: String,
    pub(super) cwd: PathBuf,
    pub(super) variables: Vec<(&'static str, String)>,
}

impl Agent<'_> {
    pub(super) fn payload(&self, mut fields: Value) -> Vec<u8> {
        fields["session_id"] = self.id.as_str().into();
        fields["cwd"] = self.cwd.to_str().unwrap().into();
        fields.to_string().into_bytes()
    }

    pub(super) fn spawn(&self, args: &[&str], fields: Value) -> Child {
        let mut command = self.project.command(BINARY);
        command.current_dir(&self.project.home).arg("hook").args(args).envs(self.variables.clone());
        feed(command, &self.payload(fields))
    }

    #[track_caller]
    pub(super) fn start(&self) {
        Reply::of(self.spawn(&["start"], json!({"hook_event_name": "UserPromptSubmit", "prompt": "go"})))
            .silent();
    }

    pub(super) fn stopping(&self) -> Child {
        self.spawn(&["stop"], json!({"hook_event_name": "Stop", "stop_hook_active": false}))
    }

    pub(super) fn stop(&self) -> Reply {
        Reply::of(self.stopping())
    }

    /// Stops until it is let go, which must be as not verified. Returns how often it was blocked.
    #[track_caller]
    pub(super) fn blocks_left(&self) -> usize {
        for blocks in 0..12 {
            let reply = self.stop();
            if !reply.is_block() {
                reply.not_verified("");
                return blocks;
            }
        }
        panic!("blocked without end");
    }

    pub(super) fn tool(&self, name: &str, input: Value) -> Reply {
        let fields = json!({"hook_event_name": "PreToolUse", "tool_name": name, "tool_input": input});
        Reply::of(self.spawn(&["pre-tool"], fields))
    }

    pub(super) fn bash(&self, command: &str) -> Reply {
        self.tool("Bash", json!({"command": command}))
    }

    pub(super) fn edit(&self, path: impl AsRef<Path>) -> Reply {
        self.tool("Edit", json!({"file_path": path.as_ref(), "old_string": "a", "new_string": "b"}))
    }
}

/// Making one asserts that the hook exited 0 with exactly one JSON object.
#[derive(Debug)]
pub(super) struct Reply {
    pub(super) object: Value,
    pub(super) stderr: String,
}

impl Reply {
    #[track_caller]
    pub(super) fn of(hook: Child) -> Self {
        let ran = Ran::from(hook.wait_with_output().unwrap()).exits(0);
        assert!(ran.json().is_object(), "{ran:#?}");
        Self { object: ran.json(), stderr: ran.stderr }
    }

    pub(super) fn is_block(&self) -> bool {
        self.object["decision"] == "block"
    }

    #[track_caller]
    pub(super) fn silent(self) {
        assert_eq!(self.object, json!({}), "{self:#?}");
    }

    #[track_caller]
    pub(super) fn has(self, pointer: &str, text: &str) -> Self {
        let found = self.object.pointer(pointer).and_then(Value::as_str);
        assert!(found.is_some_and(|found| found.contains(text)), "no {text:?} at {pointer} in {self:#?}");
        self
    }

    #[track_caller]
    pub(super) fn blocks(self, text: &str) -> Self {
        self.has("/decision", "block").has("/reason", text)
    }

    #[track_caller]
    pub(super) fn not_verified(self, text: &str) -> Self {
        assert!(!self.is_block(), "{self:#?}");
        self.has("/systemMessage", "not verified").has("/systemMessage", text)
    }

    #[track_caller]
    pub(super) fn denies(self, text: &str) -> Self {
        self.has("/hookSpecificOutput/permissionDecision", "deny")
            .has("/hookSpecificOutput/permissionDecisionReason", text)
    }
}
