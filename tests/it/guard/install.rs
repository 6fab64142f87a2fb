//! Hooks going into and out of settings files.

use std::fs;

use serde_json::{Value, json};

use super::agent::{POLICY, Project, Reply, feed};
use crate::sandbox::BINARY;

const HOSTS: [(&str, &str, &str); 5] = [
    ("claude", ".claude/settings.json", "/hooks/Stop/0/hooks/0"),
    ("codex", ".codex/hooks.json", "/hooks/Stop/0/hooks/0"),
    ("gemini", ".gemini/settings.json", "/hooks/AfterAgent/0/hooks/0"),
    ("cursor", ".cursor/hooks.json", "/hooks/stop/0"),
    ("copilot", ".github/hooks/treeproof.json", "/hooks/agentStop/0"),
];

fn read(project: &Project, file: &str) -> String {
    fs::read_to_string(project.repo.join(file)).unwrap()
}

#[test]
fn each_host_gets_hooks_that_work_and_outlast_the_deadline() {
    let project = Project::new();
    project.write("a.txt", "bug");
    for (host, file, stop) in HOSTS {
        project.treeproof(&["-C", "dir", "guard", "install", "--host", host]).exits(0).says(file);
        let text = read(&project, file);
        assert!(text.contains("treeproof hook start") && text.contains("treeproof hook pre-tool"));
        let settings: Value = serde_json::from_str(&text).unwrap();
        assert_eq!(settings["version"] == 1, matches!(host, "cursor" | "copilot"));
        let stop = settings.pointer(stop).unwrap();
        let timeout = stop[if host == "copilot" { "timeoutSec" } else { "timeout" }].as_u64().unwrap();
        assert_eq!(timeout, if host == "gemini" { 660_000 } else { 660 });

        let mut shell = project.command("sh");
        shell.args(["-c", stop[if host == "copilot" { "bash" } else { "command" }].as_str().unwrap()]);
        Reply::of(feed(shell, json!({"session_id": host}).to_string().as_bytes())).blocks("has a bug");
    }
    project.person(&["guard", "uninstall"], "").exits(0);
    assert_eq!(project.sh("ls -A | sort | xargs"), ".git .treeproof.toml a.txt dir verify.sh");
}

#[test]
fn the_rest_of_a_file_stays_as_it_was() {
    let project = Project::untrusted(POLICY);
    let other = r#"{"hooks": [{"type": "command", "command": "echo treeproof hook stop"}]}"#;
    for original in [
        r#"{"z":1e3,"a":"\u00e9\/"}"#.to_owned(),
        "{}".to_owned(),
        "\u{feff}{\r\n\t\"z\": [1,\r\n\t\t2],\r\n\t\"a\": 1.50\r\n}\r\n".to_owned(),
        "// top\n{\n    \"a\": 1 // why, and how\n    /* end */\n}".to_owned(),
        "{\n  // nothing yet\n}\n".to_owned(),
        format!(
            "{{\n \"hooks\": {{\n  \"AfterAgent\": [\n   {other} // mine\n  ]\n }},\n \"b\": {{}}\n}}\n\n"
        ),
        format!("{{\"hooks\": {{\"AfterAgent\": [ {other} ]}}}}\n"),
    ] {
        project.write(".gemini/settings.json", &original);
        project.treeproof(&["guard", "install", "--host", "gemini"]).exits(0);
        let installed = read(&project, ".gemini/settings.json");
        let mut rest = installed.chars();
        assert!(original.chars().all(|kept| rest.any(|next| next == kept)), "{installed}");
        assert_eq!(installed.matches("\"treeproof hook").count(), 3, "{installed}");
        if original.contains('\r') {
            assert_eq!(installed.matches('\n').count(), installed.matches("\r\n").count());
            assert!(!installed.contains("  "), "{installed}");
        }
        project.treeproof(&["guard", "install", "--host", "gemini"]).exits(0).says("already");
        assert_eq!(read(&project, ".gemini/settings.json"), installed);
        project.person(&["guard", "uninstall"], "").exits(0);
        assert_eq!(read(&project, ".gemini/settings.json"), original);
    }
}

#[test]
fn hooks_that_were_added_beside_the_guards_stay() {
    let project = Project::untrusted(POLICY);
    let (ours, theirs) = (json!({"command": "/old/treeproof hook stop"}), json!({"command": "say done"}));
    let settings = json!({"hooks": {"Stop": [{"hooks": [ours]}, {"hooks": [ours, theirs, ours]}]}, "z": 1});
    project.write(".claude/settings.json", format!("{settings:#}"));
    project.treeproof(&["guard", "install"]).exits(0);
    assert_eq!(read(&project, ".claude/settings.json").matches("hook stop").count(), 1);
    project.person(&["guard", "uninstall"], "").exits(0);
    let left = json!({"hooks": {"Stop": [{"hooks": [theirs]}]}, "z": 1});
    assert_eq!(read(&project, ".claude/settings.json"), format!("{left:#}"));
}

#[test]
fn a_file_that_the_host_could_not_read_is_left_alone() {
    let project = Project::untrusted(POLICY);
    for (content, reason) in [
        (&b"{\n\"a\": 1,,\n}"[..], "line 2"),
        (b"{\"a\": 1} // note", "omments"),
        (b"[]", "not an object"),
        (b"null", "line"),
        (b"{\"hooks\": []}", "not an object"),
        (b"{\"hooks\": {\"Stop\": {}}}", "not a list"),
        (b"\xff\xfe{\0}\0", "UTF-8"),
    ] {
        project.write(".claude/settings.json", content);
        project.treeproof(&["guard", "install"]).exits(2).says("settings.json").says(reason);
        assert_eq!(fs::read(project.repo.join(".claude/settings.json")).unwrap(), content);
    }
}

#[test]
fn a_linked_file_stays_linked_and_keeps_its_mode() {
    let project = Project::untrusted(POLICY);
    project
        .sh("mkdir ~/.claude; : >~/dotfile; chmod 600 ~/dotfile; ln -s ../dotfile ~/.claude/settings.json");
    project.treeproof(&["-C", "..", "guard", "install", "--user"]).exits(0);
    let state = "test -L ~/.claude/settings.json; ls -l ~/dotfile | cut -c1-10; grep -c hook ~/dotfile || :";
    assert_eq!(project.sh(state), "-rw-------\n7");
    project.person(&["guard", "uninstall", "--user"], "").exits(0);
    assert_eq!(project.sh(state), "-rw-------\n0");
}

#[test]
fn a_binary_that_is_not_on_the_path_is_named_in_full() {
    let project = Project::untrusted(POLICY);
    assert!(
        project
            .command(BINARY)
            .args(["guard", "install"])
            .env("PATH", "/none")
            .output()
            .unwrap()
            .status
            .success()
    );
    assert!(read(&project, ".claude/settings.json").contains("/treeproof hook stop"));
}

#[test]
fn a_hook_that_was_given_options_is_still_the_guards() {
    let project = Project::new();
    let original = "{\n  \"hooks\": {\"Other\": []}\n}\n";
    project.write(".claude/settings.json", original);
    project.sh("treeproof guard install; sed -i 's/hook stop/& --timeout 5m/' .claude/settings.json");
    project.treeproof(&["guard", "install"]).exits(0).says("already");
    project.person(&["guard", "uninstall"], "").exits(0);
    assert_eq!(read(&project, ".claude/settings.json"), original);
}

#[test]
fn the_doctor_sees_hooks_that_copilot_would_run_twice() {
    let project = Project::new();
    project.sh("treeproof guard install --host copilot; treeproof guard doctor");
    project.sh("treeproof guard install --host copilot --user");
    project.treeproof(&["guard", "doctor"]).exits(1).says("two attempts");
}
