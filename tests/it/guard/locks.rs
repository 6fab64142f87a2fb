//! The test lock.

use super::agent::Project;

fn lock(project: &Project) {
    project.treeproof(&["guard", "lock", "dir"]).exits(0);
}

#[test]
fn a_locked_test_changed_from_the_shell_refuses_done_even_with_a_pass() {
    for change in ["echo weak >dir/b.txt", "rm dir/b.txt", "git mv dir/b.txt c.txt", "chmod +x dir/b.txt"] {
        let project = Project::new();
        let agent = project.started("s");
        lock(&project);
        project.sh(&format!("{change}; treeproof run; git commit -qam weaken"));
        agent.stop().blocks("locked").blocks("dir/b.txt");
        assert_eq!((agent.blocks_left(), project.runs()), (2, 1));
        project.status().exits(1).says("dir/b.txt");
    }
}

#[test]
fn a_changed_lock_is_not_an_unchanged_tree() {
    let project = Project::new();
    lock(&project);
    project.write("dir/b.txt", "weak");
    project.started("s").stop().blocks("locked");
}

#[test]
fn locking_again_adds_files_and_replaces_no_record() {
    let project = Project::new();
    lock(&project);
    project.sh("echo weak >dir/b.txt; echo new >dir/c.txt");
    project.treeproof(&["guard", "lock", "dir"]).exits(1).says("dir/b.txt");
    project.sh("git checkout -q dir; echo weak >dir/c.txt");
    project.session("s").stop().blocks("dir/c.txt");
}

#[test]
fn only_a_pass_earned_after_the_lock_ends_it() {
    let project = Project::new();
    let agent = project.started("s");
    project.treeproof(&["run"]).exits(0);
    lock(&project);
    agent.stop().silent();
    agent.edit("dir/b.txt").denies("locked");

    project.write("a.txt", "better");
    agent.stop().silent();
    agent.edit("dir/b.txt").silent();
    project.write("dir/b.txt", "free again");
    agent.stop().silent();
}

#[test]
fn the_agents_own_run_ends_it_unless_the_check_was_weakened() {
    let project = Project::new();
    let agent = project.started("s");
    lock(&project);
    project.sh(
        "printf '[checks.test]\\nrun = \"true\"\\n' >.treeproof.toml; treeproof run; treeproof run -- true",
    );
    agent.edit("dir/b.txt").denies("locked");
    project.attempt("git checkout -q .; treeproof run").exits(0).says("ends the test lock");
    project.treeproof(&["guard", "log"]).says("ended");
    agent.edit("dir/b.txt").silent();
}

#[test]
fn a_check_that_rewrites_a_locked_file_blocks() {
    let project = Project::with("[checks.test]\nrun = 'echo blessed >dir/b.txt'\n");
    lock(&project);
    project.session("s").stop().blocks("dir/b.txt");
}

#[test]
fn a_damaged_lock_holds_until_a_person_unlocks() {
    let project = Project::new();
    let agent = project.started("s");
    lock(&project);
    project.sh("truncate -s 10 ~/.local/state/treeproof/test-locks/*");
    project.treeproof(&["guard", "lock", "dir"]).exits(2).says("damaged");
    agent.stop().blocks("damaged");
    project.person(&["guard", "unlock"], "").exits(0);
    agent.stop().silent();
}

#[test]
fn pathspecs_start_in_the_current_directory_and_must_select_something() {
    let project = Project::new();
    project.treeproof(&["guard", "lock", "b.txt"]).exits(2).says("b.txt");
    let locked = project.treeproof(&["-C", "dir", "guard", "lock", "b.txt", "--json"]).exits(0).json();
    assert_eq!(locked["locked"], 1);
    project.session("s").edit("dir/b.txt").denies("locked");
}
