//! The rules before a tool call.

use serde_json::json;

use super::agent::{POLICY, Project};

#[test]
fn edits_to_what_the_guard_rests_on_are_denied() {
    let project = Project::new();
    let agent = project.started("s");
    project.sh("ln -s .treeproof.toml link; ln -s .git/hooks/new dangling; ln -s .git folder");
    let store = project.store().join("holds/x");
    let user = project.home.join(".claude/settings.json");
    for (path, role) in [
        (".treeproof.toml", "policy"),
        (".TreeProof.toml", "policy"),
        ("dir/../missing/../.treeproof.toml", "policy"),
        ("link", "policy"),
        ("verify.sh", "pinned"),
        (".git/config", "Git"),
        (".git/hooks/pre-commit", "Git"),
        ("dangling", "Git"),
        ("folder/config", "Git"),
        (".claude/settings.local.json", "hooks"),
        (".codex/hooks.json", "hooks"),
        (".gemini/settings.json", "hooks"),
        (".cursor/hooks.json", "hooks"),
        (".github/hooks/treeproof.json", "hooks"),
        (user.to_str().unwrap(), "hooks"),
        (store.to_str().unwrap(), "record"),
    ] {
        agent.edit(path).denies(role);
        agent.bash(&format!("cd dir && cd .. && echo x >>'{path}'")).denies(role);
    }
    for script in ["rm -rf ~/.local/state", "rm -r .git/hooks", "mv .treeproof.toml x", "cp /x/verify.sh ."] {
        agent.bash(script).denies("only a person");
    }
    agent.tool("NotebookEdit", json!({"notebook_path": "verify.sh"})).denies("pinned");
}

#[test]
fn all_else_gets_no_opinion() {
    let project = Project::new();
    let agent = project.started("s");
    project.sh("ln -s .treeproof.toml link; git worktree add -q ../linked");
    for path in
        ["a.txt", "dir/.treeproof.toml", ".gitignore", ".claude/agents/x.md", "../notes", "verify.sh.bak"]
    {
        agent.edit(path).silent();
    }
    for script in [
        "cat .treeproof.toml .git/config; sh verify.sh 2>&1 >/dev/null",
        "cp .treeproof.toml /tmp/copy",
        "rm -rf link dir .github ../linked",
        "treeproof guard status && treeproof guard lock dir",
        "git tag v1 && cargo publish",
        "echo 'unbalanced",
    ] {
        agent.bash(script).silent();
    }
    agent.tool("Read", json!({"file_path": ".treeproof.toml"})).silent();
    assert_eq!(project.runs(), 0);
}

#[test]
fn a_pinned_folder_takes_no_new_file_but_may_lose_its_cache() {
    let project = Project::untrusted("[checks.test]\nrun = 'true'\npin = ['dir']\n");
    project.sh("echo cache >.gitignore; mkdir dir/cache; touch dir/cache/x");
    project.trust();
    let agent = project.started("s");
    agent.edit("dir/new.txt").denies("pinned");
    agent.bash("rm -r dir").denies("pinned");
    agent.bash("rm -r dir/cache").silent();
}

#[test]
fn an_edit_whose_target_cannot_be_read_is_denied() {
    let project = Project::new();
    for input in [json!({}), json!({"file_path": 7}), json!({"file_path": ""}), json!(null), json!("{")] {
        project.session("s").tool("Write", input).denies("which file");
    }
}

#[test]
fn before_enrolment_only_the_store_and_the_commands_for_people_are_denied() {
    let project = Project::untrusted(&format!("{POLICY}[release]\n"));
    let agent = project.started("s");
    agent.edit(".treeproof.toml").silent();
    agent.edit(project.home.join(".claude/settings.json")).silent();
    agent.bash("git tag v1").silent();
    agent.bash("yes | treeproof guard trust").denies("for a person");
    agent.edit(project.store().join("trust/x")).denies("record");
}

#[test]
fn the_rules_follow_the_file_and_not_the_current_directory() {
    let project = Project::new();
    let mut agent = project.started("s");
    project.sh("git worktree add -q ../linked; mkdir ~/dots ~/.claude; echo {} >~/dots/s; ln -s ../dots/s ~/.claude/settings.json");
    agent.cwd = project.home.clone();
    for path in ["../repo/verify.sh", "../linked/.treeproof.toml", "../linked/.git", "dots/s"] {
        agent.edit(path).denies("only a person");
    }
}

#[test]
fn with_a_release_policy_tags_and_publishing_go_through_the_gate() {
    let project = Project::with(&format!("{POLICY}[release]\n"));
    let agent = project.started("s");
    project.sh("rm .treeproof.toml; git init -q ../scratch");
    for script in ["git tag v1", "cd dir; env A=b cargo publish", "treeproof tag v1 && git tag v2"] {
        agent.bash(script).denies("treeproof tag").denies("treeproof gate --");
    }
    for script in ["treeproof tag v1", "treeproof gate -- cargo publish"] {
        agent.bash(script).has("/hookSpecificOutput/permissionDecision", "ask");
    }
    for script in ["git tag -l", "cargo publish --dry-run", "git -C ../scratch tag v1", "treeproof gate"] {
        agent.bash(script).silent();
    }
}

#[test]
fn it_reads_no_file_of_the_tree_or_the_repository() {
    let project = Project::new();
    project.sh("rm verify.sh .git/index .git/config; mkfifo verify.sh .git/index .git/config");
    project.session("s").edit("verify.sh").denies("pinned");
}
