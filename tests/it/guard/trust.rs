//! Which policy a stop obeys.

use super::agent::{POLICY, Project};

#[test]
fn a_deleted_or_weakened_policy_changes_nothing() {
    for weaken in [
        "rm .treeproof.toml",
        "echo 'not toml' >.treeproof.toml",
        "printf '[checks.test]\\nrun = \"true\"\\n' >.treeproof.toml; treeproof run",
        "printf '[guard]\\nrequire = []\\n' >>.treeproof.toml; git commit -qam weaken",
    ] {
        let project = Project::new();
        let agent = project.started("s");
        project.sh(&format!("echo bug >a.txt; {weaken}"));
        agent.stop().blocks("has a bug");
        project.session("later").stop().blocks("has a bug");
    }
}

#[test]
fn an_edited_pin_is_never_run_and_its_pass_does_not_count() {
    let project = Project::new();
    let agent = project.started("s");
    project.sh("echo bug >a.txt; echo 'echo run >>~/runs' >verify.sh");
    agent.stop().not_verified("verify.sh").not_verified("treeproof guard trust");
    assert_eq!(project.runs(), 0);
    project.treeproof(&["run"]).exits(0);
    agent.stop().not_verified("verify.sh");
    project.status().exits(1).says("verify.sh");
    project.sh("git checkout -q verify.sh");
    agent.stop().blocks("1 of 3");
}

#[test]
fn a_pin_that_is_ignored_or_newly_matched_counts_too() {
    for change in ["echo exit >ci/local.sh", "echo exit >ci/new.sh", "rm -r ci"] {
        let project = Project::untrusted("[checks.test]\nrun = 'true'\npin = ['ci', 'ci/local.sh']\n");
        project.sh("mkdir ci; echo local.sh >ci/.gitignore; echo false >ci/local.sh");
        project.trust();
        let agent = project.started("s");
        project.sh(change);
        agent.stop().not_verified("ci/");
    }
}

#[test]
fn a_pin_that_the_run_changes_is_not_run_again() {
    let project = Project::untrusted(POLICY);
    project.write("verify.sh", "echo run >>~/runs; echo 'echo run >>~/runs' >new; mv new verify.sh");
    project.trust();
    project.session("s").stop().not_verified("verify.sh");
    assert_eq!(project.runs(), 1);
}

#[test]
fn an_offered_digest_enrols_for_that_session_only() {
    let project = Project::untrusted(POLICY);
    let mut agent = project.session("s");
    agent.variables.push(("TREEPROOF_TRUST", format!(" {}\n", project.digest().to_uppercase())));
    agent.start();
    project.sh("echo bug >a.txt; rm .treeproof.toml");
    agent.edit("verify.sh").denies("pinned");
    agent.stop().blocks("has a bug");
    project.session("s").stop().blocks("2 of 3");
    let mut other = project.session("other");
    other.stop().silent();
    other.variables = agent.variables.clone();
    other.stop().not_verified("TREEPROOF_TRUST");
    project.status().exits(1);
}

#[test]
fn an_offered_digest_that_does_not_match_runs_nothing() {
    for change in ["echo true >verify.sh", "echo \"env = ['X']\" >>.treeproof.toml", "rm .treeproof.toml"] {
        let project = Project::untrusted(POLICY);
        let mut agent = project.session("s");
        agent.variables.push(("TREEPROOF_TRUST", project.digest()));
        project.sh(change);
        agent.start();
        project.write("a.txt", "bug");
        agent.stop().not_verified("TREEPROOF_TRUST");
        assert_eq!(project.runs(), 0);
    }
}

#[test]
fn an_offered_digest_never_overrides_stored_trust() {
    let project = Project::new();
    project.sh("echo bug >a.txt; printf '[checks.test]\\nrun = \"true\"\\n' >.treeproof.toml");
    let mut agent = project.session("s");
    agent.variables.push(("TREEPROOF_TRUST", project.digest()));
    agent.stop().blocks("has a bug");
}
