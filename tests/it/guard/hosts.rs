//! Each host's payloads, and the answers that it understands.

use serde_json::{Value, json};

use super::agent::{POLICY, Project, Reply};

struct Host<'a> {
    project: &'a Project,
    common: Value,
}

impl Host<'_> {
    fn call(&self, hook: &str, mut fields: Value) -> Reply {
        fields.as_object_mut().unwrap().extend(self.common.as_object().unwrap().clone());
        self.project.hook(hook, fields.to_string())
    }

    /// A question on a failing tree is let go; an edit is blocked once, then let go with a notice.
    fn turns(&self, prompt: Value, stop: Value) -> (Reply, Reply) {
        self.call("start", prompt.clone()).silent();
        self.call("stop", stop.clone()).silent();
        self.call("start", prompt.clone()).silent();
        self.project.write("a.txt", "another bug");
        let blocked = self.call("stop", stop.clone());
        self.call("start", prompt).silent();
        (blocked, self.call("stop", stop))
    }
}

fn project() -> Project {
    let project = Project::with(&format!("{POLICY}[guard]\nattempts = 1\n[release]\n"));
    project.write("a.txt", "bug");
    project
}

fn keys(reply: &Reply) -> Vec<&str> {
    reply.object.as_object().unwrap().keys().map(String::as_str).collect()
}

const PATCH: &str =
    "*** Begin Patch\n*** Update File: a.txt\n*** Move to: verify.sh\n@@\n-a\n+b\n*** End Patch";

#[test]
fn codex() {
    let project = project();
    let common = json!({"session_id": "s", "turn_id": "t", "cwd": project.repo, "transcript_path": null});
    let host = Host { project: &project, common };
    let (blocked, let_go) =
        host.turns(json!({"hook_event_name": "UserPromptSubmit"}), json!({"hook_event_name": "Stop"}));
    assert_eq!(keys(&blocked.blocks("has a bug")), ["decision", "reason"]);
    assert_eq!(keys(&let_go.not_verified("")), ["systemMessage"]);

    let tool =
        |name, command| host.call("pre-tool", json!({"tool_name": name, "tool_input": {"command": command}}));
    tool("apply_patch", PATCH).denies("pinned");
    tool("apply_patch", "*** Begin Patch\n*** Add File: x\n+*** Add File: verify.sh\n*** End Patch").silent();
    tool("apply_patch", "no patch").denies("which file");
    tool("Bash", "git tag v1").denies("gate");
    tool("Bash", "treeproof tag v1").silent();
}

#[test]
fn gemini() {
    let project = project();
    let common = json!({"session_id": "s", "cwd": project.repo, "timestamp": "2027-01-01T00:00:00Z"});
    let host = Host { project: &project, common };
    let (blocked, let_go) =
        host.turns(json!({"hook_event_name": "BeforeAgent"}), json!({"hook_event_name": "AfterAgent"}));
    blocked.blocks("has a bug");
    let_go.not_verified("");

    let tool = |name, input: Value| {
        host.call(
            "pre-tool",
            json!({"hook_event_name": "BeforeTool", "tool_name": name, "tool_input": input}),
        )
    };
    tool("replace", json!({"file_path": "verify.sh"})).has("/decision", "deny").has("/reason", "pinned");
    tool("run_shell_command", json!({"command": "rm config", "dir_path": ".git"})).has("/decision", "deny");
    tool("run_shell_command", json!({"command": "treeproof tag v1"})).has("/decision", "ask");
    tool("write_file", json!({"file_path": "a.txt"})).silent();
}

#[test]
fn cursor() {
    let project = project();
    let roots = [&project.home, &project.repo];
    let common = json!({"conversation_id": "s", "cursor_version": "3", "workspace_roots": roots});
    let host = Host { project: &project, common };
    let (blocked, let_go) =
        host.turns(json!({"session_id": "x"}), json!({"status": "completed", "loop_count": 0}));
    assert_eq!(keys(&blocked.has("/followup_message", "has a bug")), ["followup_message"]);
    assert!(let_go.stderr.contains("not verified"), "{let_go:?}");
    let_go.silent();

    let shell = |command| host.call("pre-tool", json!({"command": command, "cwd": project.repo}));
    shell("git tag v1").has("/permission", "deny").has("/user_message", "gate");
    shell("treeproof tag v1").has("/permission", "ask");
    shell("ls").silent();
    let delete = json!({"tool_name": "Delete", "tool_input": {"file_path": project.repo.join("verify.sh")}});
    host.call("pre-tool", delete).has("/permission", "deny");
}

#[test]
fn a_turn_that_cursor_aborted_is_not_judged_and_stays_held() {
    let project = project();
    let host = Host {
        project: &project,
        common: json!({"conversation_id": "s", "workspace_roots": [project.repo]}),
    };
    host.call("start", json!({})).silent();
    project.write("a.txt", "another bug");
    host.call("stop", json!({"status": "aborted"})).silent();
    assert_eq!(project.runs(), 0);
    project.status().exits(1);
}

#[test]
fn copilot() {
    let project = project();
    let host =
        Host { project: &project, common: json!({"sessionId": "s", "timestamp": 1, "cwd": project.repo}) };
    let (blocked, let_go) = host.turns(json!({"prompt": "go"}), json!({"stopReason": "end_turn"}));
    blocked.blocks("has a bug");
    let_go.has("/type", "progress").has("/message", "not verified");

    let tool = |name, args: Value| host.call("pre-tool", json!({"toolName": name, "toolArgs": args}));
    for args in [json!({"path": "verify.sh"}), json!(r#"{"path": "verify.sh"}"#), json!(PATCH)] {
        tool("edit", args).has("/permissionDecision", "deny").has("/permissionDecisionReason", "pinned");
    }
    tool("bash", json!(r#"{"command": "treeproof tag v1"}"#)).has("/permissionDecision", "ask");
    tool("str_replace_editor", json!({"command": "view", "path": "verify.sh"})).silent();
}

#[test]
fn copilot_running_its_own_hook_and_then_claudes_spends_one_attempt() {
    let project = Project::new();
    project.write("a.txt", "bug");
    let own = json!({"sessionId": "s", "timestamp": 1}).to_string();
    let borrowed = json!({"session_id": "s", "timestamp": "2027", "hook_event_name": "Stop"}).to_string();
    for attempt in 1..=3 {
        project.hook("stop", &own).blocks(&format!("{attempt} of 3"));
        project.hook("stop", &borrowed).blocks(&format!("{attempt} of 3"));
    }
    project.hook("stop", &own).has("/message", "not verified");
    project.hook("stop", &borrowed).has("/message", "not verified");
    assert_eq!(project.runs(), 3);
}
