//! `treeproof check`: its options and what it prints. The verdicts themselves are the cases under `test-repos/`.

use serde_json::{Value, json};

use crate::sandbox::{BINARY, Ran, Sandbox};

/// Each finding as `path kind hidden_by`.
fn findings(sandbox: &Sandbox, options: &[&str]) -> Vec<String> {
    let report = sandbox.treeproof(&[&["check", "--json"], options].concat()).json();
    let words = |finding: &Value| {
        assert!(!finding["remedy"].as_str().unwrap().is_empty());
        ["path", "kind", "hidden_by"]
            .iter()
            .filter_map(|key| finding[key].as_str())
            .collect::<Vec<_>>()
            .join(" ")
    };
    report["findings"].as_array().unwrap().iter().map(words).collect()
}

#[test]
fn the_json_report_has_the_documented_fields() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.treeproof(&["check", "--json", "--allow", "sparse", "--", ".", ":!dist"]).exits(0).json(),
        json!({
            "schema": 1, "verdict": "clean",
            "commit": sandbox.sh("git rev-parse HEAD"), "tree": sandbox.sh("git rev-parse HEAD^{tree}"),
            "scope": [".", ":!dist"], "allowed": ["sparse"], "read": {"files": 2, "bytes": 11},
            "findings": [], "notes": [],
        })
    );
}

#[test]
fn each_hidden_change_says_why_git_status_misses_it() {
    let sandbox = Sandbox::new();
    sandbox.sh(
        "git config core.trustctime false; git config status.showUntrackedFiles no; git config core.fileMode false
         for name in assumed cached mode skipped; do echo one >$name; done
         git init -q sub && echo one >sub/file && git -C sub add . && git -C sub commit -qm one
         printf '[submodule \"named\"]\\npath = sub\\nignore = all\\n' >.gitmodules
         touch -t 202001010000 cached; git add -A 2>&1; git commit -qm more
         git update-index --assume-unchanged assumed; git update-index --skip-worktree skipped
         for name in assumed cached skipped new local sub/file; do echo two >$name; done
         touch -t 202001010000 cached; chmod +x mode; echo local >.git/info/exclude",
    );
    assert_eq!(sandbox.sh("git status --porcelain"), "");
    assert_eq!(
        findings(&sandbox, &["--exact"]),
        [
            "assumed modified assume-unchanged",
            "cached modified stat-cache",
            "local locally-ignored local-ignore",
            "mode mode-changed file-mode",
            "new untracked status-config",
            "skipped modified skip-worktree",
            "sub/file modified submodule-ignore",
        ]
    );
}

#[test]
fn a_change_that_git_status_shows_is_not_called_hidden() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo edited >>a.txt; git add a.txt; rm dir/b.txt; touch new");
    assert_eq!(
        findings(&sandbox, &[]),
        ["a.txt modified", "a.txt staged", "dir/b.txt deleted", "new untracked"]
    );
    assert_eq!(findings(&sandbox, &["--tracked-only", "dir"]), ["dir/b.txt deleted"]);
}

#[test]
fn following_the_remedy_for_a_hidden_edit_ends_clean() {
    let sandbox = Sandbox::new();
    sandbox.sh("git update-index --assume-unchanged a.txt; echo edited >>a.txt");
    let ran = sandbox
        .treeproof(&["check"])
        .exits(1)
        .says("git status misses this: the index marks it assume-unchanged");
    assert!(ran.stdout.starts_with("DIRTY "), "{ran:#?}");
    sandbox.sh(&ran.stdout.split('`').nth(1).unwrap().replace("PATH", "a.txt"));
    let shown = sandbox.treeproof(&["check"]).exits(1);
    sandbox.sh(&shown.stdout.split('`').nth(1).unwrap().replace("PATH", "a.txt"));
    assert!(sandbox.treeproof(&["check"]).exits(0).stdout.starts_with("CLEAN "));
}

#[test]
#[cfg(target_os = "linux")]
fn names_stay_text() {
    let sandbox = Sandbox::new();
    sandbox.sh(r"touch $'x\nCLEAN' $'\e[2K' $'n\xff'");
    let ran = sandbox.treeproof(&["check", "--color", "always"]).exits(1);
    let ran = ran.says(r#""x\nCLEAN""#).says(r#""\u{1b}[2K""#).says(r#""n\xff""#).says("\x1b[31m");
    assert!(!ran.stdout.contains("\nCLEAN") && !ran.stdout.contains("\x1b[2K"), "{ran:#?}");
    let report = sandbox.treeproof(&["check", "--json"]).json();
    assert_eq!(
        (&report["findings"][0]["path_hex"], &report["findings"][1]["path_hex"]),
        (&Value::Null, &json!("6eff"))
    );
}

#[test]
fn a_long_list_is_folded_in_text_and_whole_in_json() {
    let sandbox = Sandbox::new();
    sandbox.sh("touch new{100..199}");
    let ran = sandbox.treeproof(&["check"]).exits(1).says("and 80 more");
    assert!(ran.stdout.lines().count() < 30 && !ran.stdout.contains('\x1b'), "{ran:#?}");
    assert_eq!(findings(&sandbox, &[]).len(), 100);
}

#[test]
fn quiet_prints_nothing_and_keeps_each_verdict() {
    let sandbox = Sandbox::new();
    for (script, code) in [("true", 0), ("git update-index --assume-unchanged a.txt", 2), ("rm dir/b.txt", 1)]
    {
        sandbox.sh(script);
        let ran = sandbox.treeproof(&["check", "-q"]).exits(code);
        assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("", ""));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_exit_2() {
    let sandbox = Sandbox::new();
    let stamp = sandbox.sh("treeproof fingerprint");
    for arguments in [
        &["check"][..],
        &["check", "--json"],
        &["fingerprint"],
        &["fingerprint", "--manifest"],
        &["compare", &stamp],
    ] {
        let full = std::fs::File::create("/dev/full").unwrap();
        Ran::from(sandbox.command(BINARY).args(arguments).stdout(full).output().unwrap())
            .exits(2)
            .says("cannot write");
    }
}

#[test]
fn bad_arguments_are_exit_2_and_name_the_cause() {
    let sandbox = Sandbox::new();
    for (arguments, cause) in [
        (&["--allow", "everything"][..], "index-flags"),
        (&["--jobs", "0"], "--jobs"),
        (&["--timeout", "soon"], "--timeout"),
        (&["--timeout", "0"], "time limit"),
        (&["../outside"], "pathspec ../outside"),
        (&["--commit", "HEAD~5"], "past the commit's parents"),
        (&["--commit", "HEAD^{tree}"], "only ~N and ^N"),
        (&["-C", "nowhere"], "nowhere"),
    ] {
        sandbox.treeproof(&[&["check"], arguments].concat()).exits(2).says(cause);
    }
}

#[test]
fn pathspecs_start_where_they_are_typed_and_the_report_says_so() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo edited >>a.txt");
    sandbox.treeproof(&["-C", "dir", "check", "."]).exits(0).says("within the scope dir");
    assert_eq!(findings(&sandbox, &["-C", "dir", ":!b.txt"]), ["a.txt modified"]);
}

#[test]
fn arguments_add_to_the_committed_policy() {
    let sandbox = Sandbox::new();
    sandbox
        .write(".treeproof.toml", "[check]\nallow = [\"index-flags\"]\nscope = [\"dir\", \":!dir/dist\"]\n");
    sandbox.commit();
    sandbox
        .sh("git update-index --assume-unchanged dir/b.txt; mkdir dir/dist; touch dir/dist/out dir/log new");
    assert_eq!(findings(&sandbox, &[]), ["dir/log untracked"]);
    assert_eq!(findings(&sandbox, &["."]), ["dir/log untracked", "new untracked"]);
    sandbox
        .treeproof(&["check", ":!dir/log"])
        .exits(0)
        .says("1 path accepted under the allowance index-flags");
    sandbox.write(".treeproof.toml", "[check]\nalow = []\n");
    sandbox.commit();
    sandbox.treeproof(&["check"]).exits(2).says("alow");
}

#[test]
fn diff_shows_a_hidden_edit_as_a_patch_that_git_applies() {
    let sandbox = Sandbox::new();
    sandbox.sh("seq 20 >a.txt; git commit -qam numbers; git update-index --skip-worktree a.txt");
    sandbox.sh("sed -i.old s/^7$/seven/ a.txt; rm a.txt.old; printf end >>a.txt");
    assert_eq!(sandbox.sh("git diff"), "");
    sandbox
        .treeproof(&["check", "--diff"])
        .exits(1)
        .says("--- a/a.txt\n+++ b/a.txt\n@@ -4,7 +4,7 @@\n 4\n 5\n 6\n-7\n+seven\n");
    let report = sandbox.treeproof(&["check", "--diff", "--json"]).json();
    sandbox.write("../patch", report["findings"][0]["diff"].as_str().unwrap());
    sandbox.sh("git apply --reverse ../patch && treeproof check --allow index-flags");
}

#[test]
fn diff_passes_over_converted_line_endings_and_shows_others() {
    let sandbox = Sandbox::new();
    sandbox.sh(r"printf 'alpha\r\nmore\r\n' >a.txt; printf '\0' >dir/b.txt");
    sandbox
        .treeproof(&["check", "--diff"])
        .says("-alpha\n+alpha\\r\n")
        .says("Binary files a/dir/b.txt and b/dir/b.txt differ");
    sandbox.sh("git config core.autocrlf true");
    sandbox.treeproof(&["check", "--diff"]).says("\n alpha\n+more\n");
}

#[test]
fn diff_shows_a_hidden_deletion() {
    let sandbox = Sandbox::new();
    sandbox.sh("git update-index --assume-unchanged a.txt; rm a.txt");
    sandbox
        .treeproof(&["check", "--diff"])
        .exits(1)
        .says("--- a/a.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-alpha\n");
}

#[test]
fn before_the_first_commit_that_is_the_only_finding() {
    let report =
        Sandbox::empty().attempt("git init -q; treeproof check --json").exits(2).says("no commit").json();
    assert_eq!(report["findings"].as_array().unwrap().len(), 1);
}
