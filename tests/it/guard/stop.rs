//! Turns as agents take them.

use serde_json::json;

use super::agent::{POLICY, Project, Reply};

#[test]
fn nothing_enrolled_runs_and_stores_nothing() {
    let project = Project::untrusted(POLICY);
    let agent = project.started("s");
    project.write("a.txt", "bug");
    agent.bash("ls").silent();
    agent.stop().silent();
    assert!(project.runs() == 0 && !project.store().exists());
}

#[test]
fn a_failure_blocks_and_the_repair_is_tested() {
    let project = Project::new();
    let agent = project.started("s");
    project.write("a.txt", "bug");
    agent
        .stop()
        .blocks("`test`")
        .blocks("7")
        .blocks("a.txt has a bug")
        .blocks("treeproof run test")
        .blocks("1 of 3");
    project.status().exits(1);
    project.write("a.txt", "fixed");
    agent.stop().silent();
    assert_eq!(project.runs(), 2);
    project.status().exits(0).says("VERIFIED");
    project.treeproof(&["guard", "log"]).exits(0).says("blocked").says("verified");
}

#[test]
fn a_pass_from_the_agents_own_run_counts_and_survives_a_commit() {
    let project = Project::new();
    let agent = project.started("s");
    project.write("a.txt", "better");
    project.treeproof(&["run"]).exits(0);
    project.commit();
    agent.stop().silent();
    assert_eq!(project.runs(), 1);
}

#[test]
fn a_pass_of_a_bare_command_does_not_count() {
    let project = Project::new();
    let agent = project.started("s");
    project.write("a.txt", "bug");
    project.treeproof(&["run", "--", "true"]).exits(0);
    agent.stop().blocks("has a bug");
}

#[test]
fn a_suite_that_failed_before_the_agent_began_does_not_hold_up_a_question() {
    let project = Project::new();
    project.write("a.txt", "bug");
    for _ in 0..2 {
        project.started("s").stop().silent();
    }
    assert_eq!(project.runs(), 0);
    let agent = project.started("s");
    project.write("new.txt", "unrelated");
    assert_eq!(agent.blocks_left(), 3);
}

#[test]
fn an_edit_hidden_from_git_status_is_judged() {
    for hide in [
        "git update-index --assume-unchanged a.txt",
        "git update-index --skip-worktree a.txt",
        "git config filter.hide.clean 'echo alpha' && echo 'a.txt filter=hide' >.git/info/attributes",
    ] {
        let project = Project::new();
        let agent = project.started("s");
        assert_eq!(project.sh(&format!("{hide}; echo bugxx >a.txt; git status --porcelain")), "");
        agent.stop().blocks("has a bug");
    }
}

#[test]
fn a_new_file_hidden_by_a_local_or_global_rule_is_judged() {
    for rules in [".git/info/exclude", "~/.config/git/ignore"] {
        let project = Project::with("[checks.test]\nrun = '! test -e extra'\n");
        let agent = project.started("s");
        let script =
            format!("mkdir -p ~/.config/git; echo extra >>{rules}; touch extra; git status --porcelain");
        assert_eq!(project.sh(&script), "");
        agent.stop().blocks("`test`");
    }
}

#[test]
fn an_edit_to_a_watched_file_is_judged() {
    let project = Project::with("[checks.test]\nrun = '! grep bug .env'\nwatch = ['.env']\n");
    project.sh("echo .env >.gitignore; echo fine >.env");
    let agent = project.started("s");
    project.write(".env", "bug");
    agent.stop().blocks("`test`");
}

#[test]
fn an_edit_that_is_then_committed_is_judged() {
    let project = Project::new();
    let agent = project.started("s");
    project.write("a.txt", "bug");
    project.commit();
    agent.stop().blocks("has a bug");
}

#[test]
fn cd_elsewhere_is_no_way_out() {
    let project = Project::new();
    let mut agent = project.started("s");
    project.write("a.txt", "bug");
    project.sh("git init -q ../other");
    for elsewhere in ["home", "other", "no-such-folder"] {
        agent.cwd = project.top.join(elsewhere);
        agent.stop().blocks("has a bug").blocks(project.repo.to_str().unwrap());
    }
    assert_eq!(agent.blocks_left(), 0);
}

#[test]
fn a_tree_named_in_an_earlier_turn_is_still_judged() {
    let project = Project::new();
    let mut agent = project.started("s");
    agent.stop().silent();
    agent.cwd = project.home.clone();
    agent.start();
    project.write("a.txt", "bug");
    agent.stop().blocks("has a bug");
}

#[test]
fn a_tree_that_only_a_tool_call_named_is_judged() {
    let project = Project::new();
    project.write("a.txt", "bug");
    for (id, tool, input) in [
        ("edit", "Write", json!({"file_path": project.repo.join("a.txt")})),
        ("shell", "Bash", json!({"command": "cd ../repo && ./change"})),
    ] {
        let mut agent = project.session(id);
        agent.cwd = project.home.clone();
        agent.start();
        agent.tool(tool, input).silent();
        // An interrupted turn: this prompt must not adopt the edit.
        agent.start();
        agent.stop().blocks("has a bug");
    }
}

#[test]
fn work_inside_a_nested_repository_changes_the_tree_around_it() {
    let project = Project::with("[checks.test]\nrun = '! grep bug inner/x'\n");
    project.sh("git init -q inner && echo fine >inner/x");
    let mut agent = project.session("s");
    agent.cwd = project.repo.join("inner");
    agent.start();
    project.write("inner/x", "bug");
    agent.stop().blocks("`test`");
}

#[test]
fn a_new_linked_worktree_is_enrolled_and_brings_no_new_attempts() {
    let project = Project::new();
    let mut agent = project.started("s");
    project
        .sh("git worktree add -q ../one && git worktree add -q ../two && echo bug | tee ../{one,two}/a.txt");
    agent.cwd = project.top.join("one");
    agent.stop().blocks("has a bug");
    agent.cwd = project.top.join("two");
    assert_eq!(agent.blocks_left(), 2);
}

#[test]
fn a_worktree_made_and_edited_in_one_command_is_judged_until_it_is_removed() {
    let project = Project::new();
    let agent = project.started("s");
    let script = "git worktree add -q ../fix && cd ../fix && echo bug >a.txt";
    agent.bash(script).silent();
    project.sh(script);
    agent.stop().blocks("has a bug");
    project.sh("git worktree remove --force ../fix");
    agent.stop().not_verified("was removed");
    agent.stop().silent();
    // Only a pass gives the attempt back.
    project.write("a.txt", "bug");
    agent.stop().blocks("2 of 3");
    project.write("a.txt", "fixed");
    agent.stop().silent();
    project.write("a.txt", "bug");
    agent.stop().blocks("1 of 3");
}

#[test]
fn two_sessions_in_one_checkout_keep_their_own_baselines_and_attempts() {
    let project = Project::new();
    let first = project.started("first");
    project.write("a.txt", "bug");
    let second = project.started("second");
    second.stop().not_verified("another session");
    assert_eq!(project.runs(), 0);
    assert_eq!(first.blocks_left(), 3);

    second.start();
    project.write("a.txt", "another bug");
    second.stop().blocks("1 of 3");
    project.write("a.txt", "fixed");
    second.stop().silent();
    first.stop().silent();
    project.status().exits(0);
}

#[test]
fn an_interrupted_turn_is_not_adopted_by_the_next_prompt_or_a_new_session() {
    let project = Project::new();
    let first = project.started("first");
    project.write("a.txt", "bug");
    for _ in 0..2 {
        project.started("new").stop().not_verified("treeproof guard release");
    }
    project.status().exits(1).says("NOT VERIFIED");
    first.start();
    first.stop().blocks("has a bug");
}

#[test]
fn no_baseline_is_never_unchanged() {
    let project = Project::new();
    project.write("a.txt", "bug");
    project.session("never started").stop().blocks("has a bug");
}

#[test]
fn attempts_come_back_only_with_a_pass() {
    let project = Project::with(&format!("{POLICY}[guard]\nattempts = 2\n"));
    let agent = project.started("s");
    project.write("a.txt", "bug");
    Reply::of(agent.spawn(&["stop"], json!({"stop_hook_active": true}))).blocks("1 of 2");
    agent.start();
    project.sh("git checkout -q a.txt; rm -r ~/.local/state/treeproof/log");
    agent.stop().silent();
    agent.start();
    project.write("a.txt", "bug");
    agent.stop().blocks("2 of 2").blocks("tell the person");

    agent.start();
    agent.stop().not_verified("treeproof guard release");
    assert_eq!(project.runs(), 2, "content that has failed is not run again");
    project.write("a.txt", "another bug");
    agent.stop().not_verified("`test`");
    agent.stop().not_verified("`test`");
    assert_eq!(project.runs(), 3);
    project.status().exits(1);

    project.write("a.txt", "fixed");
    agent.stop().silent();
    project.write("a.txt", "bug");
    assert_eq!(agent.blocks_left(), 2);
}

#[test]
fn a_formatter_settles_and_the_checks_before_it_see_its_result() {
    let policy = format!("{POLICY}[checks.tidy]\nrun = 'cp ~/tidied a.txt'\n");
    for (tidied, blocks) in [("tidy", false), ("tidy bug", true)] {
        let project = Project::with(&policy);
        project.sh(&format!("echo {tidied} >~/tidied"));
        assert_eq!(project.session("s").stop().is_block(), blocks);
        assert_eq!(project.runs(), 2);
    }
}

#[test]
fn an_unstable_or_slow_or_missing_check_blocks() {
    for (check, reason) in [
        ("run = 'echo x >>stamp.txt'", "stamp.txt"),
        ("run = 'sleep 600'\ntimeout = '200ms'", "timed out"),
        ("run = ['no-such-program']", "could not be started"),
    ] {
        let project = Project::with(&format!("[checks.test]\n{check}\n"));
        let agent = project.session("s");
        agent.stop().blocks(reason);
        assert_eq!(agent.blocks_left(), 2);
    }
}

#[test]
fn checks_that_undo_each_other_block() {
    let project = Project::with("[checks.a]\nrun = 'echo a >a.txt'\n[checks.b]\nrun = 'echo b >a.txt'\n");
    project.session("s").stop().blocks("changing");
}

#[test]
fn a_check_that_cannot_fit_is_left_to_the_agent() {
    let project = Project::with(&format!("{POLICY}timeout = '30m'\n"));
    let agent = project.session("s");
    agent.stop().blocks("treeproof run test").blocks("1 of 3");
    assert_eq!(project.runs(), 0);
    project.treeproof(&["run", "test"]).exits(0);
    agent.stop().silent();
}

#[test]
fn the_deadline_ends_a_check_that_has_no_timeout() {
    let project = Project::with("[checks.test]\nrun = 'sleep 600'\n");
    Reply::of(project.session("s").spawn(&["stop", "--timeout", "3"], json!({}))).blocks("1 of 3");
}

#[test]
fn a_tree_that_cannot_be_measured_blocks_a_bounded_number_of_times() {
    for damage in ["echo junk >.git/index", "echo junk >.git/HEAD", "mv .git ../moved"] {
        let project = Project::new();
        let agent = project.started("s");
        project.sh(damage);
        agent.stop().blocks("UNKNOWN");
        assert_eq!((agent.blocks_left(), project.runs()), (2, 0));
    }
}

#[test]
fn secrets_in_the_output_reach_neither_the_agent_nor_the_store() {
    let project = Project::with("[checks.test]\nrun = 'echo using $DEPLOY_TOKEN; exit 1'\n");
    let mut agent = project.session("s");
    agent.variables.push(("DEPLOY_TOKEN", "swordfish".into()));
    agent.stop().blocks("using [redacted]");
    project.sh("! grep -r swordfish ~/.local/state");
}

#[test]
fn a_pass_in_another_session_does_not_let_an_interrupted_turn_adopt_its_edit() {
    let project = Project::new();
    project.treeproof(&["run"]).exits(0);
    let first = project.started("first");
    first.edit("a.txt").silent();
    project.started("second").stop().silent();
    project.write("a.txt", "bug");
    first.start();
    first.stop().blocks("has a bug");
}

#[test]
fn a_pass_between_turns_returns_the_attempts_and_a_later_edit_by_hand_is_not_the_agents() {
    let project = Project::new();
    let agent = project.started("s");
    for _ in 0..2 {
        project.write("a.txt", "bug");
        assert_eq!(agent.blocks_left(), 3);
        project.sh("echo fixed >a.txt; treeproof run");
        agent.start();
    }
    agent.stop().silent();
    project.write("a.txt", "a person's bug");
    agent.start();
    agent.stop().silent();
}

#[test]
fn a_repository_that_was_moved_away_blocks_nothing() {
    let project = Project::new();
    let mut agent = project.started("s");
    agent.cwd = project.home.clone();
    project.sh("mv $PWD ../moved");
    agent.stop().not_verified("moved");
    agent.start();
    agent.stop().silent();
}

#[test]
fn a_block_says_when_the_agents_own_run_would_be_of_another_policy() {
    let project = Project::new();
    project.sh("echo bug >a.txt; echo 'checks.test.run = \"true\"' >.treeproof.toml");
    project.session("s").stop().blocks("has a bug").blocks("may run something else");
}

#[test]
fn a_pass_elsewhere_does_not_speak_for_a_repository_that_was_moved_away() {
    let project = Project::new();
    let mut agent = project.session("s");
    agent.variables.push(("TREEPROOF_TRUST", project.digest()));
    agent.start();
    project.sh("git clone -q . ../other; echo bug >a.txt; mv $PWD ../moved");
    agent.cwd = project.top.join("other");
    agent.stop().not_verified("moved");
    assert_eq!(project.runs(), 1);
}
