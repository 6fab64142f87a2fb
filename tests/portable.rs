//! Each verdict through the binary, with nothing but Git, so that it runs on every system.
#![allow(clippy::unwrap_used)]

use std::fs;

use assert_cmd::Command;
use assert_cmd::assert::Assert;
use serde_json::{Value, json};
use tempfile::TempDir;

struct Project(TempDir);

impl Project {
    fn new() -> Self {
        let project = Self(TempDir::new().unwrap());
        fs::create_dir_all(project.0.path().join("repo/dir")).unwrap();
        project.write(
            "../.gitconfig",
            "[user]\nname = Test\nemail = test@example.com\n[core]\nautocrlf = true\n",
        );
        project.write("dir/café.txt", "one\r\ntwo\r\n");
        project.write(".treeproof.toml", "checks.test.run = 'git grep -q one -- dir'");
        for arguments in ["init -q", "add -A", "commit -qm first"] {
            project.git(arguments);
        }
        project
    }

    fn write(&self, path: &str, text: &str) {
        fs::write(self.0.path().join("repo").join(path), text).unwrap();
    }

    fn command(&self, program: &str, arguments: &str) -> Command {
        let (mut command, home) = (Command::new(program), self.0.path());
        command.args(arguments.split(' ')).current_dir(home.join("repo"));
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_"))
        {
            command.env_remove(name);
        }
        command.env("HOME", home).env("XDG_CONFIG_HOME", home).env("TREEPROOF_STATE_DIR", home.join("state"));
        command
    }

    fn git(&self, arguments: &str) {
        self.command("git", arguments).assert().success();
    }

    fn treeproof(&self, arguments: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_treeproof"), arguments)
    }

    #[track_caller]
    fn expect(&self, code: i32, arguments: &str) -> Assert {
        self.treeproof(arguments).assert().code(code)
    }
}

fn printed(assert: Assert) -> Value {
    serde_json::from_slice(&assert.get_output().stdout).unwrap()
}

#[test]
fn check_sees_an_edit_that_git_is_told_to_overlook() {
    let project = Project::new();
    project.expect(0, "check");
    project.git("update-index --assume-unchanged dir/café.txt");
    project.expect(2, "check");
    project.write("dir/café.txt", "one\r\nTWO\r\n");
    assert_eq!(printed(project.expect(1, "-C dir check --json ."))["findings"][0]["path"], "dir/café.txt");
}

#[test]
fn a_name_in_another_case_counts_as_the_file_system_has_it() {
    let project = Project::new();
    let repo = project.0.path().join("repo");
    let folds = repo.join("DIR").exists();
    fs::rename(repo.join("dir"), repo.join("DIR")).unwrap();
    project.expect(if folds { 0 } else { 1 }, "check");
}

#[test]
fn compare_follows_the_content() {
    let project = Project::new();
    project.expect(0, "fingerprint --save before");
    project.expect(0, "compare before");
    project.write("new.txt", "");
    project.expect(1, "compare before");
    project.expect(2, "compare never-saved");
}

#[test]
fn a_tag_needs_a_pass() {
    let project = Project::new();
    project.expect(1, "tag v1");
    project.expect(0, "run");
    project.expect(0, "tag v1");
    project.git("cat-file tag v1");
}

#[test]
fn a_stop_is_blocked_until_the_check_passes() {
    let project = Project::new();
    let digest =
        printed(project.expect(0, "guard status --json"))["policy_digest"].as_str().unwrap().to_owned();
    let hook = |name: &str| {
        let payload = json!({"session_id": "1", "cwd": project.0.path().join("repo")}).to_string();
        let mut command = project.treeproof(&format!("hook {name}"));
        printed(command.env("TREEPROOF_TRUST", &digest).write_stdin(payload).assert().success())
    };
    hook("start");
    project.write("dir/café.txt", "broken");
    assert_eq!(hook("stop")["decision"], "block");
    project.write("dir/café.txt", "one, repaired");
    assert_eq!(hook("stop"), json!({}));
}
