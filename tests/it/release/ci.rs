//! Checkouts as CI services make them, and GitHub's formats.

use std::fs;

use super::{condition, published};
use crate::sandbox::{Ran, Sandbox};

/// Replaces the work tree by what `script` makes of an empty repository with the same remote.
fn check_out(sandbox: &Sandbox, script: &str) {
    sandbox.sh(&format!(
        "find . -mindepth 1 -delete; git init -q; git remote add origin file://$PWD/../remote; {script}"
    ));
}

const SHALLOW_MAIN: &str = "git fetch -q --depth 1 --no-tags origin main; git checkout -q origin/main";

fn gate(sandbox: &Sandbox, more: &[&str]) -> Ran {
    sandbox.treeproof(&[&["gate", "--no-checks", "--json"], more].concat())
}

/// Runs the first command that a remedy puts in backticks.
#[track_caller]
fn follow(sandbox: &Sandbox, remedy: &serde_json::Value) {
    sandbox.sh(remedy.as_str().unwrap().split('`').nth(1).unwrap());
}

#[test]
fn a_shallow_checkout_of_a_tag_is_unknown_until_its_remedy_is_followed() {
    for more in ["", "git fetch -q --depth 1 origin main"] {
        let sandbox = published("true");
        sandbox.sh("git tag -m one v1; for n in 1 2 3; do git commit -q --allow-empty -m $n; done; git push -q origin main v1");
        check_out(&sandbox, &format!("git fetch -q --depth 1 origin tag v1; git checkout -q v1; {more}"));
        sandbox.treeproof(&["check"]).exits(0);
        let ran = gate(&sandbox, &["--tag", "v1"]).exits(2).says("fetch-depth: 0");
        follow(&sandbox, &condition(&ran, "branch")["remedy"]);
        gate(&sandbox, &["--tag", "v1"]).exits(0);
    }
}

#[test]
fn a_tag_that_the_checkout_made_lightweight_is_pointed_out() {
    let sandbox = published("true");
    sandbox.sh("git tag -m one v1; git push -q origin v1");
    check_out(&sandbox, &format!("{SHALLOW_MAIN}; git tag v1"));
    let ran = gate(&sandbox, &["--tag", "v1"]).exits(0).says("lightweight");
    follow(&sandbox, &condition(&ran, "tag")["remedy"]);
    gate(&sandbox, &["--tag", "v1"]).exits(0).says("annotated");
}

#[test]
fn a_tag_that_moved_after_the_trigger_is_refused() {
    let sandbox = published("true");
    let trigger = sandbox.sh("git rev-parse HEAD");
    sandbox.sh("git commit -q --allow-empty -m later; git tag -m one v1; git push -q origin main v1");
    check_out(&sandbox, "git fetch -q origin; git checkout -q v1");
    gate(&sandbox, &["--tag", "v1", "--commit", &trigger]).exits(1).says("wrong-commit");
    sandbox.sh(&format!("git checkout -q {trigger}"));
    let ran = gate(&sandbox, &["--tag", "v1"]).exits(1);
    follow(&sandbox, &condition(&ran, "tag")["remedy"]);
    gate(&sandbox, &["--tag", "v1"]).exits(0);
}

#[test]
fn a_pull_requests_merge_commit_is_clean_and_on_no_branch() {
    let sandbox = published("true");
    sandbox.sh("git checkout -qb topic; git commit -q --allow-empty -m topic; git checkout -q --detach main
        git merge -q --no-ff -m merge topic; git push -q origin HEAD:refs/pull/1/merge");
    check_out(
        &sandbox,
        "git fetch -q origin main refs/pull/1/merge:refs/remotes/pull/1/merge; git checkout -q pull/1/merge",
    );
    let ran = gate(&sandbox, &[]).exits(1);
    assert_eq!(condition(&ran, "clean")["state"], "held");
    assert_eq!(ran.json()["tree"], sandbox.sh("git rev-parse HEAD^{tree}"));
    sandbox.sh("git push -q origin HEAD:main");
    gate(&sandbox, &[]).exits(0);
}

#[test]
fn a_checkout_of_another_owner_is_measured_and_git_keeps_its_say_on_tagging() {
    let sandbox = published("true");
    if sandbox.can("test $(id -u) = 0; chown -R 65534 .") {
        gate(&sandbox, &[]).exits(0);
        sandbox.treeproof(&["tag", "v1", "--no-checks"]).exits(2).says("safe.directory");
        sandbox.sh("git config --global --add safe.directory $PWD; treeproof tag v1 --no-checks");
    }
}

#[test]
fn a_sparse_blobless_checkout_needs_an_allowance_or_a_scope() {
    let sandbox = published("true");
    sandbox.sh("git -C ../remote config uploadpack.allowFilter true");
    check_out(
        &sandbox,
        "git fetch -q --filter=blob:none origin main; git sparse-checkout set other; git checkout -q origin/main",
    );
    gate(&sandbox, &[]).exits(2).says("--allow sparse");
    gate(&sandbox, &["--allow", "sparse"]).exits(0);
    gate(&sandbox, &[":!dir"]).exits(0);
}

#[test]
fn lfs_pointers_are_not_the_content() {
    let sandbox = published("true");
    if sandbox.can("git lfs install --skip-repo") {
        sandbox.sh("git lfs track '*.bin'; echo content >big.bin; git add -A; git commit -qm lfs; git push -q origin main");
        check_out(&sandbox, &format!("export GIT_LFS_SKIP_SMUDGE=1; {SHALLOW_MAIN}"));
        let ran = gate(&sandbox, &[]).exits(1).says("big.bin");
        gate(&sandbox, &["--allow", "lfs-pointers"]).exits(0);
        follow(&sandbox, &condition(&ran, "lfs")["remedy"]);
        gate(&sandbox, &[]).exits(0);
    }
}

#[test]
fn empty_submodules_need_fetching_or_an_allowance() {
    let sandbox = published("true");
    sandbox.sh("git clone -q . ../sub; git submodule -q add $PWD/../sub sub; git commit -qm sub; git push -q origin main");
    check_out(&sandbox, SHALLOW_MAIN);
    gate(&sandbox, &[]).exits(2).says("git submodule update --init");
    gate(&sandbox, &["--allow", "missing-submodules"]).exits(0);
    sandbox.sh("git submodule update --init");
    gate(&sandbox, &[]).exits(0);
}

#[test]
fn an_archive_is_never_a_checkout() {
    let sandbox = published("true");
    sandbox.sh("mkdir ../archive target; git archive HEAD | tar -xC ../archive; cp -r ../archive target/");
    gate(&sandbox, &["-C", "../archive"]).exits(2).says("no Git repository");
    // Inside an ignored folder, the enclosing repository is clean and says nothing of these files.
    gate(&sandbox, &["-C", "target/archive"]).exits(2).says("target/archive");
}

#[test]
fn files_left_by_other_steps_are_named_unread_and_can_be_excluded() {
    let sandbox = published("true");
    sandbox.sh("echo hunter2 >gha-creds-1a.json; git clone -q . tools");
    let ran = sandbox
        .treeproof(&["gate", "--no-checks"])
        .exits(1)
        .says("gha-creds-1a.json")
        .says("tools")
        .says("':!");
    assert!(!ran.stdout.contains("hunter2"));
    assert_eq!(
        gate(&sandbox, &[":!gha-creds-*.json", ":!tools"]).exits(0).json()["check"]["scope"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

const RUNNER: &str = "export GITHUB_OUTPUT=~/output GITHUB_STEP_SUMMARY=~/summary; echo earlier=1 >~/output";

#[test]
fn file_names_stay_text_in_annotations_and_summaries() {
    for (command, verdict) in [("check", "dirty"), ("gate", "refused")] {
        let sandbox = Sandbox::new();
        sandbox.write("a,b:%0A\n::error::x|<b>`[y](z)", "");
        sandbox.write("##[error]old", "");
        let ran = sandbox.attempt(&format!("{RUNNER}; treeproof {command} --format github")).exits(1);
        assert!(ran.stdout.contains("::error file=a%2Cb%3A%250A%0A%3A%3Aerror%3A%3Ax|"), "{ran:#?}");
        let (_, annotations) = ran.stdout.split_once('\n').unwrap();
        assert!(
            annotations
                .lines()
                .all(|line| line.starts_with("::error file=") || line.starts_with("::error title=")),
            "{ran:#?}"
        );
        let output = fs::read_to_string(sandbox.home.join("output")).unwrap();
        let commit = sandbox.sh("git rev-parse HEAD");
        assert!(output.starts_with(&format!("earlier=1\nverdict={verdict}\ncommit={commit}\n")), "{output}");
        let summary = fs::read_to_string(sandbox.home.join("summary")).unwrap();
        assert!(
            summary.contains("untracked")
                && !summary.contains("<b>")
                && !summary.contains("x|")
                && !summary.contains("[y](z)"),
            "{summary}"
        );
    }
    Sandbox::new().attempt("GITHUB_OUTPUT=/dev/null/x treeproof check --format github").exits(2);
}

#[test]
fn the_action_passes_each_line_as_one_argument() {
    let sandbox = Sandbox::new();
    sandbox.write("release notes $(id).md", "");
    let action = |command: &str, args: &str| {
        let inputs = format!(
            "TREEPROOF_ACTION_BINARY=treeproof TREEPROOF_ACTION_COMMAND={command} TREEPROOF_ACTION_ARGS='{args}'"
        );
        sandbox.attempt(&format!("{RUNNER}; {inputs} bash '{}/scripts/action'", env!("CARGO_MANIFEST_DIR")))
    };
    action("check", "").exits(1);
    action("run", "").exits(2);
    action("gate", "--exact \r\n\n  :!release notes $(id).md\n").exits(0);
    assert!(sandbox.sh("cat ~/output").contains("verdict=passed"));
}

#[test]
fn actionlint_accepts_a_workflow_that_uses_the_action() {
    let sandbox = Sandbox::new();
    if sandbox.can("actionlint -version") {
        sandbox.write("tp/action.yml", include_str!("../../../action.yml"));
        let workflow = |output: &str| {
            let steps = format!(
                "{{id: tp, uses: ./tp, with: {{command: gate, args: --run}}}}, {{run: 'echo \"${{{{ steps.tp.outputs.{output} }}}}\"'}}"
            );
            sandbox.write(
                ".github/workflows/release.yml",
                format!("on: push\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps: [{steps}]\n"),
            );
            sandbox.attempt("actionlint")
        };
        workflow("digest").exits(0);
        workflow("absent").exits(1);
    }
}
