//! The commands that need a person, in a real pseudo-terminal, and those that report to one.

use super::agent::{POLICY, Project};
use super::terminal::at_terminal;
use crate::sandbox::BINARY;

fn trust_state(project: &Project) -> String {
    project.treeproof(&["guard", "status", "--json"]).json()["trust"].as_str().unwrap().to_owned()
}

#[test]
fn trust_shows_the_commands_and_wants_the_start_of_the_digest() {
    let project = Project::untrusted(POLICY);
    let digest = project.digest();
    for typed in ["\n", "y\n", "\x04", &format!("{}\n", &digest[..3]), "zzzzzzzz\n"] {
        project.person(&["guard", "trust"], typed).exits(1).says("sh verify.sh").says(&digest);
        assert_eq!(trust_state(&project), "none");
    }
    project.person(&["guard", "trust"], &format!(" {} \n", digest[..8].to_uppercase())).exits(0);
    assert_eq!((trust_state(&project).as_str(), project.runs()), ("trusted", 0));
}

#[test]
fn a_policy_cannot_hide_its_command_from_the_person() {
    let project = Project::untrusted("[checks.test]\nrun = \"./harm \\r\\u001b[2Kcargo test\"\n");
    let shown = project.person(&["guard", "trust"], "\n").says("./harm").stdout;
    assert!(!shown.contains(['\x1b', '\r']), "{shown:?}");
}

#[test]
fn there_must_be_something_to_trust() {
    for (policy, reason) in [("", "no check"), ("[checks.a]\nrun = 'true'\npin = ['typo.sh']\n", "typo.sh")] {
        Project::untrusted(policy).person(&["guard", "trust"], "\n").exits(2).says(reason);
    }
}

#[test]
fn the_digest_follows_checks_settings_and_pins_alone() {
    let project = Project::untrusted(POLICY);
    let mut seen = vec![project.digest()];
    project
        .sh("echo '# note' >>.treeproof.toml; echo more >>a.txt; git commit -qam x; git clone -q . ../clone");
    let elsewhere = project.treeproof(&["-C", "../clone", "guard", "status", "--json"]).json();
    assert_eq!(elsewhere["policy_digest"], seen[0].as_str());
    for change in [
        "echo : >>verify.sh",
        "echo \"inputs = ['dir']\" >>.treeproof.toml",
        "printf '[guard]\\nattempts = 1\\n' >>.treeproof.toml",
        "echo '[release]' >>.treeproof.toml",
    ] {
        project.sh(change);
        assert!(!seen.contains(&project.digest()), "{change}");
        seen.push(project.digest());
    }
}

#[test]
fn commands_for_people_refuse_a_pipe_and_an_agents_terminal() {
    let project = Project::new();
    let agent = project.started("s");
    project.sh("echo bug >a.txt; treeproof guard install; treeproof guard lock dir");
    for name in ["trust", "untrust", "release", "unlock", "uninstall"] {
        project.treeproof(&["guard", name]).exits(1).says("terminal");
        for variable in ["CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "CURSOR_AGENT", "COPILOT_CLI"] {
            let mut command = project.command(BINARY);
            command.args(["guard", name]).env(variable, "1");
            at_terminal(command, "\n").exits(1).says(variable);
        }
    }
    assert!(project.repo.join(".claude/settings.json").is_file());
    agent.edit("dir/b.txt").denies("locked");
    agent.stop().blocks("has a bug");
}

#[test]
fn release_lifts_the_holds_and_returns_the_attempts_but_grants_no_pass() {
    let project = Project::new();
    let agent = project.started("s");
    project.write("a.txt", "bug");
    assert_eq!(agent.blocks_left(), 3);
    project.person(&["guard", "release"], "").exits(0).says("1 hold");
    project.status().exits(0);
    project.treeproof(&["status"]).exits(1);
    agent.start();
    agent.stop().silent();
    project.write("a.txt", "another bug");
    assert_eq!(agent.blocks_left(), 3);
    project.treeproof(&["guard", "log"]).says("release");
}

#[test]
fn trusting_again_adopts_the_new_policy_and_returns_no_attempt() {
    let project = Project::new();
    let agent = project.started("s");
    project.write("a.txt", "bug");
    agent.stop().blocks("1 of 3");
    project.write(".treeproof.toml", "[checks.other]\nrun = 'false'\n");
    project.status().says("differs from the trusted copy");
    project.trust();
    agent.stop().blocks("`other`").blocks("2 of 3");
}

#[test]
fn untrust_switches_the_guard_off() {
    let project = Project::new();
    let agent = project.started("s");
    project.write("a.txt", "bug");
    project.person(&["guard", "untrust"], "").exits(0);
    agent.stop().silent();
    project.status().exits(0).says("NOT ENROLLED");
}

#[test]
fn doctor_names_each_next_step() {
    let project = Project::untrusted(POLICY);
    let doctor = || project.treeproof(&["guard", "doctor"]);
    project.sh("mv .treeproof.toml ..");
    doctor().exits(1).says("treeproof init");
    project.sh("mv ../.treeproof.toml .");
    doctor().exits(1).says("treeproof guard install");
    project.sh("treeproof guard install");
    doctor().exits(1).says("treeproof guard trust");
    project.trust();
    assert_eq!(doctor().exits(0).stdout.matches("never").count(), 3);
    let agent = project.started("s");
    agent.bash("ls").silent();
    agent.stop().silent();
    assert!(!doctor().exits(0).stdout.contains("never"));

    project.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    doctor().exits(1).says("disableAllHooks");
    project.sh(
        "rm .claude/*.local.json; sed s/660/60/ .claude/settings.json >new; mv new .claude/settings.json",
    );
    doctor().exits(1).says("Stop");
}
