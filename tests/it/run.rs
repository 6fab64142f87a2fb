//! `init`, `run` and `status`.

use std::fs;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::sandbox::{BINARY, Ran, Sandbox};

/// A repository whose check `test` counts its runs outside the tree, then runs `script`.
pub(crate) fn with_check(script: &str, more: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", ".env*\n/target\n");
    sandbox
        .write(".treeproof.toml", format!("[checks.test]\nrun = '''echo >>../runs; {script} '''\n{more}\n"));
    sandbox.commit();
    sandbox
}

pub(crate) fn runs(sandbox: &Sandbox) -> usize {
    sandbox.sh("touch ../runs; wc -l <../runs").trim().parse().unwrap()
}

fn start(sandbox: &Sandbox, args: &[&str]) -> Child {
    sandbox.command(BINARY).args(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[track_caller]
fn eventually(sandbox: &Sandbox, condition: &str) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !sandbox.command("bash").args(["-c", condition]).output().unwrap().status.success() {
        assert!(Instant::now() < deadline, "never true: {condition}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

const GRANDCHILD: &str = "(trap '' INT TERM; exec sleep 600) & echo $! >../pid; wait";
/// An orphan stays a zombie where the first process of a container reaps nothing.
const GRANDCHILD_IS_GONE: &str = "! grep -qs '^State:.[^Z]' /proc/$(cat ../pid)/status";

#[test]
fn a_pass_survives_a_commit_and_returns_with_a_revert() {
    let sandbox = with_check("echo streamed", "");
    sandbox.treeproof(&["status"]).exits(1).says("has not passed");
    sandbox.write("a.txt", "edited\n");
    sandbox.treeproof(&["run"]).exits(0).says("streamed");
    sandbox.commit();
    sandbox.treeproof(&["status"]).exits(0);
    sandbox.sh("echo other >a.txt; echo new >new.txt; rm dir/b.txt");
    sandbox.treeproof(&["status"]).exits(1).says("a.txt").says("new.txt").says("dir/b.txt");
    sandbox.treeproof(&["run"]).exits(0);
    sandbox.sh("git checkout -q . && rm new.txt");
    let report = sandbox.treeproof(&["run", "--json", "-C", "dir"]).exits(0).json();
    assert_eq!((&report["checks"][0]["result"], runs(&sandbox)), (&"already-passed".into(), 2));
}

#[test]
fn an_edit_hidden_from_git_status_ends_the_pass() {
    let sandbox = with_check("true", "");
    sandbox.treeproof(&["run"]).exits(0);
    sandbox.sh("git update-index --assume-unchanged a.txt && echo gamma >a.txt");
    assert_eq!(sandbox.sh("git status --porcelain"), "");
    sandbox.treeproof(&["status"]).exits(1).says("a.txt");
}

#[test]
fn a_later_failure_cancels_the_pass() {
    let sandbox = with_check("test ! -e ../broken || exit 7", "");
    sandbox.treeproof(&["run"]).exits(0);
    sandbox.sh("touch ../broken");
    sandbox.treeproof(&["run"]).exits(0);
    let report = sandbox.treeproof(&["run", "--force", "--json"]).exits(1).json();
    assert_eq!(report["checks"][0]["exit_code"], 7);
    sandbox.treeproof(&["status"]).exits(1);
    sandbox.treeproof(&["run"]).exits(1);
}

#[test]
fn a_formatter_gets_a_second_run_and_no_third() {
    let sandbox = with_check("echo formatted >a.txt", "");
    sandbox.treeproof(&["run"]).exits(0).says("a.txt");
    assert_eq!(runs(&sandbox), 2);
    sandbox.treeproof(&["status"]).exits(0);
    sandbox.sh("git checkout -q .");
    sandbox.treeproof(&["status"]).exits(1);

    let sandbox = with_check("echo more >>a.txt", "");
    let report = sandbox.treeproof(&["run", "--json"]).exits(1).json();
    assert_eq!(report["checks"][0]["result"], "unstable");
    assert_eq!((&report["checks"][0]["changes"][0]["path"], runs(&sandbox)), (&"a.txt".into(), 2));
    sandbox.treeproof(&["status"]).exits(1);
}

#[test]
fn a_check_is_run_again_when_a_later_one_changes_its_tree() {
    let sandbox = with_check("grep alpha a.txt", "[checks.tidy]\nrun = 'echo tidy >a.txt'");
    sandbox.treeproof(&["run", "test", "tidy"]).exits(1);
    assert_eq!(runs(&sandbox), 2);

    let fighting = with_check("echo one >a.txt", "[checks.tidy]\nrun = 'echo two >a.txt'");
    fighting.treeproof(&["run"]).exits(1).says("unstable");
}

#[test]
fn a_script_that_rewrites_its_pin_is_not_run_again() {
    let sandbox = with_check("sh verify.sh", "pin = ['verify.sh']");
    sandbox.write("verify.sh", "echo 'touch ../rewritten' >verify.sh");
    sandbox.treeproof(&["run"]).exits(1).says("verify.sh");
    assert!(!sandbox.top.join("rewritten").exists());
}

#[test]
fn each_part_of_the_key_counts_and_nothing_else_does() {
    let more = "inputs = ['dir']\nwatch = ['.env*']\nenv = ['TOKEN']\npin = ['target/verify.sh']";
    let sandbox = with_check("true", more);
    sandbox.write("target/verify.sh", "true");
    sandbox.treeproof(&["run"]).exits(0);
    sandbox
        .sh("echo edit >a.txt; touch dir/b.txt target/other; cp -a . ../pristine; OTHER=1 treeproof status");
    for (change, named) in [
        ("echo edit >dir/b.txt", "dir/b.txt"),
        ("chmod +x dir/b.txt", "dir/b.txt"),
        ("echo A=1 >.env.local", ".env.local"),
        ("echo false >target/verify.sh", "target/verify.sh"),
        ("echo new.txt >>.gitignore; echo hidden >dir/new.txt", ".gitignore"),
        ("export TOKEN=", "TOKEN"),
        ("sed -i.bak 's/true/:/' .treeproof.toml", "definition"),
        ("mkdir -p ~/.config/git; echo new.txt >~/.config/git/ignore", "global ignore"),
    ] {
        let output = sandbox.sh(&format!("{change}; treeproof status || echo exit $?"));
        assert!(output.ends_with("exit 1") && output.contains(named), "{change}: {output}");
        sandbox.sh(
            "rm -rf ~/.config dir .env.local; cp -a ../pristine/{dir,target,.gitignore,.treeproof.toml} .",
        );
        sandbox.treeproof(&["status"]).exits(0);
    }
}

#[test]
fn one_checks_watch_list_does_not_touch_anothers_key() {
    let more = "watch = ['.env*', ':!.env.local']\n[checks.other]\nrun = 'true'\nwatch = ['.env.local']";
    let sandbox = with_check("true", more);
    sandbox.sh("echo 1 >.env; echo 1 >.env.local; treeproof run test; treeproof run other; treeproof status");
    sandbox.sh("echo 2 >.env.local");
    let report = sandbox.treeproof(&["status", "--json"]).exits(1).json();
    assert_eq!([&report["checks"][0]["state"], &report["checks"][1]["state"]], ["no-pass", "passed"]);
}

#[test]
fn inputs_or_pins_that_select_nothing_are_an_error() {
    for more in ["inputs = ['dir', 'scr']", "inputs = [':!*']", "pin = ['gone.sh']"] {
        let sandbox = with_check("true", more);
        sandbox.treeproof(&["run"]).exits(2).says("no file");
        sandbox.treeproof(&["status"]).exits(2);
        assert_eq!(runs(&sandbox), 0);
    }
}

#[test]
fn a_pass_belongs_to_one_name_and_one_work_tree() {
    let sandbox = Sandbox::new();
    sandbox.write(".treeproof.toml", "checks.'a/b'.run = ['true']\nchecks.a_b.run = ['true']");
    sandbox.treeproof(&["run", "A/B"]).exits(2).says("\"a/b\"");
    sandbox.sh("treeproof run -- true; treeproof run a/b; treeproof status a/b; cp -a . ../copy");
    sandbox.treeproof(&["status", "a_b"]).exits(1);
    sandbox.treeproof(&["-C", "../copy", "status", "a/b"]).exits(1);
}

#[test]
fn a_bare_command_needs_no_policy() {
    let sandbox = Sandbox::new();
    sandbox.treeproof(&["run"]).exits(2).says("treeproof init");
    sandbox.treeproof(&["status"]).exits(2).says("treeproof init");
    let script = format!("echo >>{}/runs; test -e a.txt", sandbox.top.display());
    sandbox.treeproof(&["run", "--", "sh", "-c", &script]).exits(0);
    sandbox.treeproof(&["run", "--", "sh", "-c", &script]).exits(0);
    assert_eq!(runs(&sandbox), 1);
    sandbox.treeproof(&["-C", "dir", "run", "--", "sh", "-c", &script]).exits(1);
    sandbox.treeproof(&["run", "--", "no-such-program"]).exits(1).says("no-such-program");
}

#[test]
fn a_policy_without_checks_or_with_a_typo_never_passes() {
    let sandbox = Sandbox::new();
    for (policy, message) in [("", "no checks"), ("[checks.t]\nrun = 'true'\nwacth = []", "line 3")] {
        sandbox.write(".treeproof.toml", policy);
        sandbox.treeproof(&["run"]).exits(2).says(message);
        sandbox.treeproof(&["status"]).exits(2).says(message);
    }
}

#[test]
fn secrets_reach_neither_the_store_nor_a_report() {
    let sandbox = with_check("true", "env = ['TOKEN']\nwatch = ['.env']");
    let output = sandbox.sh("echo hunter2 >.env; TOKEN=hunter2 treeproof run --json; treeproof run -- true hunter2 >/dev/null 2>&1
        treeproof status --json || true; cat $(find ~/.local/state -type f)");
    assert!(output.contains("TOKEN") && !output.contains("hunter2"), "{output}");
}

#[test]
fn a_timeout_kills_the_whole_group() {
    let sandbox = with_check(GRANDCHILD, "timeout = '2s'");
    sandbox.treeproof(&["run"]).exits(1).says("timed out");
    eventually(&sandbox, GRANDCHILD_IS_GONE);
}

#[test]
fn a_signal_to_treeproof_kills_the_whole_group_and_records_nothing() {
    for signal in ["INT", "TERM", "KILL"] {
        let sandbox = with_check(&format!("trap 'exit 0' INT TERM; {GRANDCHILD}"), "");
        let child = start(&sandbox, &["run"]);
        // Its two children are the check and the watchdog.
        let children = format!("grep -ls '^PPid:.{}$' /proc/[0-9]*/status | wc -l", child.id());
        eventually(&sandbox, &format!("test -s ../pid && test $({children}) = 2"));
        sandbox.sh(&format!("kill -{signal} {}", child.id()));
        let ran = Ran::from(child.wait_with_output().unwrap());
        assert_eq!(ran.code, (signal != "KILL").then_some(2), "{ran:#?}");
        eventually(&sandbox, GRANDCHILD_IS_GONE);
        sandbox.treeproof(&["status"]).exits(1);
    }
}

#[test]
fn racing_runs_share_one_result() {
    let sandbox = with_check("sleep 0.2", "");
    let children: Vec<_> = (0..8).map(|_| start(&sandbox, &["run"])).collect();
    for child in children {
        Ran::from(child.wait_with_output().unwrap()).exits(0);
    }
    assert_eq!(runs(&sandbox), 1);
}

#[test]
fn a_check_may_call_treeproof_run() {
    let sandbox = with_check("treeproof run inner", "timeout = 60\n[checks.inner]\nrun = 'true'");
    sandbox.treeproof(&["run", "test"]).exits(0);
    sandbox.treeproof(&["status"]).exits(0);
}

#[test]
fn a_damaged_store_holds_no_pass_and_heals() {
    let sandbox = with_check("true", "");
    sandbox.treeproof(&["run"]).exits(0);
    sandbox.sh("for file in $(find ~/.local/state -type f); do echo garbage >$file; done");
    sandbox.treeproof(&["status"]).exits(1);
    sandbox.treeproof(&["run"]).exits(0);
    sandbox.treeproof(&["status"]).exits(0);
}

#[test]
fn without_a_usable_store_the_check_still_runs() {
    let sandbox = with_check("true", "");
    for store in ["/dev/null/state", "state"] {
        let ran = sandbox.command(BINARY).arg("run").env("TREEPROOF_STATE_DIR", store).output().unwrap();
        Ran::from(ran).exits(0).says("nothing was recorded");
    }
    assert_eq!((runs(&sandbox), sandbox.sh("git status --porcelain")), (2, String::new()));
}

#[test]
fn init_writes_a_policy_that_runs_and_never_overwrites() {
    let sandbox = Sandbox::new();
    sandbox.write("Makefile", "test:\n\t@echo from make\n");
    sandbox.treeproof(&["-C", "dir", "init"]).exits(0).says("make test");
    if sandbox.can("make --version") {
        sandbox.treeproof(&["run"]).exits(0).says("from make");
    }
    sandbox.write(".treeproof.toml", "# mine");
    sandbox.treeproof(&["init"]).exits(1).says("already");
    assert_eq!(fs::read_to_string(sandbox.repo.join(".treeproof.toml")).unwrap(), "# mine");
}

#[test]
fn a_wildcard_among_the_inputs_covers_the_submodule_that_it_matches() {
    let sandbox = with_check("true", "inputs = [':(glob)dir/*']");
    sandbox.sh("git clone -q . dir/sub; git add -A; treeproof run; echo edited >>dir/sub/dir/b.txt");
    sandbox.treeproof(&["status"]).exits(1).says("dir/sub/dir/b.txt");
}
