//! Hooks that race, die, or find the store or their input broken. None of it may give a false pass, return
//! a spent attempt, or block without end.

use std::fs;
use std::time::Duration;

use serde_json::json;

use super::agent::{Agent, POLICY, Project, Reply, feed, wait_until};
use crate::sandbox::BINARY;

/// Starts a stop for each agent, and lets the check go on only once all of them wait for it.
fn stop_together(project: &Project, agents: &[&Agent]) -> Vec<Reply> {
    project.sh("touch ~/pause");
    let runs = project.runs();
    let hooks: Vec<_> = agents.iter().map(|agent| agent.stopping()).collect();
    let waiting = || project.treeproof(&["guard", "log"]).stdout.matches("waiting").count();
    wait_until(|| project.runs() > runs && waiting() >= agents.len() - 1);
    project.sh("rm ~/pause");
    hooks.into_iter().map(Reply::of).collect()
}

#[test]
fn a_hook_that_fires_twice_shares_one_run_and_one_attempt() {
    let project = Project::with(&format!("{POLICY}[guard]\nattempts = 2\n"));
    let agent = project.started("s");
    agent.start();
    project.write("a.txt", "bug");
    agent.stop().blocks("1 of 2");
    for reply in stop_together(&project, &[&agent, &agent]) {
        reply.blocks("has a bug").blocks("2 of 2");
    }
    assert_eq!((agent.blocks_left(), project.runs()), (0, 2));
}

#[test]
fn a_stop_that_fires_again_after_an_unchanged_turn_runs_nothing() {
    let project = Project::new();
    project.write("a.txt", "bug");
    let agent = project.started("s");
    agent.stop().silent();
    agent.stop().silent();
    assert_eq!(project.runs(), 0);
}

#[test]
fn sixteen_stops_of_one_session_at_once() {
    let project = Project::new();
    let agent = project.started("s");
    project.write("a.txt", "bug");
    for reply in stop_together(&project, &[&agent; 16]) {
        reply.blocks("1 of 3");
    }
    assert_eq!(project.runs(), 1);
    assert_eq!(agent.blocks_left(), 2);
}

#[test]
fn sixteen_sessions_stop_at_once() {
    for content in ["bug", "fine"] {
        let project = Project::new();
        let agents: Vec<_> = (0..16).map(|number| project.started(&number.to_string())).collect();
        project.write("a.txt", content);
        for reply in stop_together(&project, &agents.iter().collect::<Vec<_>>()) {
            if content == "bug" { drop(reply.blocks("has a bug").blocks("1 of 3")) } else { reply.silent() }
        }
        assert_eq!(project.runs(), 1);
        let holds = project.treeproof(&["guard", "status", "--json"]).json()["holds"].take();
        let spent = holds.as_array().unwrap().iter().filter(|hold| hold["attempts_spent"] == 1).count();
        assert_eq!(spent, if content == "bug" { 16 } else { 0 });
    }
}

#[test]
fn a_stop_killed_during_the_check_has_spent_its_attempt_and_earned_nothing() {
    let project = Project::new();
    let agent = project.started("s");
    project.sh("echo bug >a.txt; touch ~/pause");
    let mut hook = agent.stopping();
    wait_until(|| project.runs() == 1);
    hook.kill().unwrap();
    hook.wait().unwrap();
    project.sh("rm ~/pause");
    project.status().exits(1);
    assert_eq!(agent.blocks_left(), 2);
}

#[test]
fn hooks_killed_at_any_point_leave_the_record_whole() {
    let project = Project::new();
    let mut random = fastrand::Rng::with_seed(9);
    for round in 0..12 {
        let agent = project.started(&round.to_string());
        project.write("a.txt", format!("bug {round}"));
        agent.stop().blocks("1 of 3");
        for name in ["stop", "start", "pre-tool", "stop"] {
            let mut hook = agent.spawn(&[name], json!({}));
            std::thread::sleep(Duration::from_micros(random.u64(..4000 * (round + 1))));
            hook.kill().unwrap();
            hook.wait().unwrap();
        }
        assert!(agent.blocks_left() <= 2);
        let status = project.treeproof(&["guard", "status", "--json"]).exits(1).json();
        assert_eq!((&status["trust"], &status["holds_lost"]), (&json!("trusted"), &json!(false)));
    }
}

#[test]
fn a_full_disk_runs_nothing_and_loses_nothing() {
    let project = Project::new();
    let agent = project.started("s");
    project.write("a.txt", "bug");
    agent.stop().blocks("1 of 3");
    // No file may grow, so each write fails as on a full disk, for root too.
    for (hook, limit) in [("start", ""), ("stop", ""), ("stop", "trap '' XFSZ;")] {
        let mut command = project.command("bash");
        command.args(["-c", &format!("{limit} ulimit -f 0; exec treeproof hook {hook}")]);
        let reply = Reply::of(feed(command, &agent.payload(json!({}))));
        if hook == "stop" {
            reply.not_verified("no attempt could be recorded");
        }
    }
    assert_eq!(project.runs(), 1);
    project.status().exits(1);
    assert_eq!(agent.blocks_left(), 2);
}

const DAMAGE: [&str; 3] = [": >\"$f\"", "truncate -s 90 \"$f\"", "echo '{}' >\"$f\""];

fn damage(project: &Project, folder: &str, how: &str) {
    project.sh(&format!("find ~/.local/state/treeproof/{folder} -type f | while read -r f; do {how}; done"));
}

#[test]
fn a_damaged_store_is_never_nothing_enrolled() {
    for how in DAMAGE {
        let project = Project::new();
        let mut agent = project.started("s");
        project.write("a.txt", "bug");
        damage(&project, "", how);
        agent.cwd = project.home.clone();
        agent.stop().not_verified("damaged");
        project.started("s").stop().not_verified("damaged");
        project.started("new").stop().not_verified("damaged");
        project.session("s").edit(".treeproof.toml").denies("policy");
        project.status().exits(1);
        assert_eq!(project.runs(), 0);

        project.trust();
        project.write("a.txt", "fixed");
        project.session("s").stop().silent();
        project.status().exits(0);
    }
}

#[test]
fn damaged_holds_read_as_held_and_spent() {
    for how in DAMAGE {
        let project = Project::new();
        let agent = project.started("s");
        project.write("a.txt", "bug");
        agent.stop().blocks("1 of 3");
        damage(&project, "holds", how);
        project.status().exits(1);
        agent.start();
        assert_eq!((agent.blocks_left(), project.started("new").blocks_left()), (0, 0));

        project.person(&["guard", "release"], "").exits(0);
        project.status().exits(0);
        assert_eq!(agent.blocks_left(), 3);
    }
}

#[test]
fn a_store_that_is_not_a_folder_is_never_nothing_enrolled() {
    let project = Project::new();
    fs::remove_dir_all(project.store()).unwrap();
    fs::write(project.store(), "junk").unwrap();
    project.started("s").stop().not_verified("store");
}

#[test]
fn a_thousand_unrelated_runs_return_no_attempt_and_lift_no_hold() {
    let project = Project::new();
    let agent = project.started("s");
    project.write("a.txt", "bug");
    agent.stop().blocks("1 of 3");
    project.sh("git init -q ../other; cd ../other; seq 1000 | xargs -P 4 -n 1 treeproof run -q -- true");
    agent.start();
    project.status().exits(1);
    assert_eq!(agent.blocks_left(), 2);
}

#[test]
fn an_empty_or_malformed_payload_is_judged_where_the_hook_runs() {
    let project = Project::new();
    project.write("a.txt", "bug");
    let deep = "[".repeat(100_000);
    let payloads: [&[u8]; 7] =
        [b"", b"{", b"[1]", b"null", b"\xff\xfe\0", br#"{"cwd": 5, "session_id": {}}"#, deep.as_bytes()];
    for (number, payload) in payloads.into_iter().enumerate() {
        project.hook("start", payload).silent();
        project.hook("pre-tool", payload).silent();
        let reply = project.hook("stop", payload);
        if number < 3 {
            reply.blocks("has a bug")
        } else {
            reply.not_verified("`test`")
        };
    }
}

#[test]
fn a_malformed_payload_leaves_no_hold_on_an_untouched_tree() {
    let project = Project::new();
    project.hook("start", "").silent();
    project.hook("pre-tool", "{").silent();
    project.started("s").stop().silent();
}

#[test]
fn a_store_inside_the_tree_enrols_nothing() {
    let project = Project::new();
    project.sh("cp -r ~/.local/state/treeproof .state");
    let mut agent = project.session("s");
    agent.variables.push(("TREEPROOF_STATE_DIR", project.repo.join(".state").display().to_string()));
    agent.stop().not_verified("inside the work tree");
    assert_eq!(project.runs(), 0);
}

#[test]
fn a_work_tree_whose_path_is_not_utf8_is_remembered() {
    let project = Project::new();
    // Not every file system takes such a name.
    if project.sh("git worktree add -q ../$'n\\xff' && ln -s $'n\\xff' ../link || echo refused") == "refused"
    {
        return;
    }
    let mut agent = project.session("s");
    agent.cwd = project.top.join("link");
    agent.start();
    project.write("../link/a.txt", "bug");
    agent.cwd = project.home.clone();
    agent.stop().blocks("n\\xff");
}

#[test]
fn one_odd_field_spoils_no_other() {
    let project = Project::new();
    project.write("a.txt", "bug");
    project.started("s");
    project
        .hook("stop", "\u{feff}{\"session_id\": \"s\", \"last_assistant_message\": \"\\ud83d\"}\r\n")
        .silent();
}

#[test]
fn a_hook_that_is_called_wrongly_never_exits_two() {
    let project = Project::new();
    for args in
        [&["hook"][..], &["hook", "finish"], &["hook", "stop", "--new-flag"], &["-C", ".", "hook", "x"]]
    {
        let mut command = project.command(BINARY);
        command.args(args);
        Reply::of(feed(command, b"{}")).not_verified("called wrongly");
    }
}

#[test]
fn a_command_built_to_overflow_the_parser_gets_an_answer() {
    let project = Project::new();
    let agent = project.started("s");
    for depth in [1900, 100_000] {
        for (open, close) in [("{ ", ";}"), ("if ", ";then :;fi")] {
            agent.bash(&format!("{}true{}", open.repeat(depth), close.repeat(depth))).silent();
        }
    }
}
