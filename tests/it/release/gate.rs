use super::{condition, published};
use crate::run::{runs, with_check};
use crate::sandbox::Sandbox;

#[test]
fn without_a_policy_it_asks_for_a_clean_tree() {
    let sandbox = Sandbox::new();
    let report = sandbox.treeproof(&["gate", "--json"]).exits(0).json();
    assert_eq!(report["commit"], sandbox.sh("git rev-parse HEAD"));
    assert!(
        sandbox.sh("treeproof fingerprint").contains(&format!(".{}@", report["digest"].as_str().unwrap()))
    );
    sandbox.sh("git update-index --assume-unchanged a.txt");
    sandbox.treeproof(&["gate", "--", "touch", "../ran"]).exits(2).says("not measured");
    sandbox.treeproof(&["gate", "--allow", "index-flags"]).exits(0);
    sandbox.write("a.txt", "edited");
    sandbox.treeproof(&["gate", "--allow", "index-flags", "--", "touch", "../ran"]).exits(1).says("a.txt");
    assert!(!sandbox.top.join("ran").exists());
    Sandbox::new().treeproof(&["gate", "--run"]).exits(0).says("no check is required");
    assert_eq!(Sandbox::empty().treeproof(&["gate", "--json"]).exits(2).json()["verdict"], "unknown");
    Sandbox::empty().attempt("git init -q; treeproof gate").exits(2).says("first commit");
}

#[test]
fn required_checks_need_a_pass_for_this_tree() {
    let sandbox = published("test ! -e ../broken");
    sandbox.treeproof(&["gate"]).exits(1).says("treeproof run test");
    assert_eq!(sandbox.treeproof(&["gate", "--no-checks", "--json"]).exits(0).json()["checks_waived"], true);
    assert_eq!(runs(&sandbox), 0);
    sandbox.sh("treeproof run; treeproof gate; treeproof gate --run");
    assert_eq!(runs(&sandbox), 2);
    sandbox.sh("touch ../broken");
    sandbox.treeproof(&["gate", "--run"]).exits(1);
    sandbox.treeproof(&["gate"]).exits(1);
    sandbox.sh("rm ../broken; TREEPROOF_STATE_DIR=/dev/null/state treeproof gate --run");
}

#[test]
fn the_policy_comes_from_the_commit() {
    let sandbox = with_check("false", "");
    sandbox.sh("echo \"checks.test.run = 'true'\" >.treeproof.toml; treeproof run");
    let ran = sandbox.treeproof(&["gate", "--json", ":!.treeproof.toml"]).exits(1);
    assert_eq!(condition(&ran, "check")["state"], "refused");
    sandbox.write(".treeproof.toml", "[relaese]");
    sandbox.commit();
    sandbox.treeproof(&["gate"]).exits(2).says("relaese");
}

#[test]
fn a_narrowed_gate_takes_the_pass_that_run_recorded() {
    let sandbox = with_check("true", "");
    sandbox.sh("echo notes >notes.md; treeproof run; treeproof gate ':!notes.md'; echo more >>notes.md");
    sandbox.treeproof(&["gate", ":!notes.md"]).exits(1);
}

#[test]
fn a_check_that_leaves_the_commit_does_not_open_the_gate() {
    for script in ["echo formatted >a.txt", "echo formatted >a.txt; git commit -qam moved; true"] {
        with_check(script, "").treeproof(&["gate", "--run"]).exits(1);
    }
}

#[test]
fn an_operation_under_way_refuses() {
    for format in ["", "--ref-format=reftable"] {
        for (start, name) in [
            ("git merge -q --no-commit --no-ff -s ours side", "merge"),
            ("GIT_SEQUENCE_EDITOR='echo break >' git rebase -i HEAD", "rebase"),
            ("git cherry-pick side || true", "cherry-pick"),
            ("git revert -n HEAD", "revert"),
        ] {
            let sandbox = Sandbox::empty();
            if !sandbox.can(&format!("git init -q {format}")) {
                break;
            }
            sandbox.sh("touch a; git add a; git commit -qm a; git checkout -qb side; git commit -q --allow-empty -m b
                git checkout -q main; git commit -q --allow-empty -m c; treeproof gate");
            sandbox.sh(start);
            assert_eq!(sandbox.sh("git status --porcelain"), "");
            sandbox.treeproof(&["gate"]).exits(1).says(&format!("git {name} --abort"));
        }
    }
}

#[test]
fn the_commit_must_be_on_a_release_branch_of_the_remote() {
    let sandbox = published("true");
    let gate = || sandbox.treeproof(&["gate", "--no-checks"]);
    gate().exits(0).says("origin/main");
    sandbox.commit();
    gate().exits(1).says("git push");
    sandbox.sh(
        "git push -q origin HEAD:feature HEAD:release-1 HEAD:mainline; git remote set-head origin feature",
    );
    gate().exits(1);
    sandbox.commit();
    sandbox.sh("git push -q origin HEAD:release/1; git checkout -q HEAD~");
    gate().exits(0).says("origin/release/1");
    sandbox.sh("git remote rename origin upstream");
    gate().exits(2).says("git fetch");
}

#[test]
fn grafts_and_replace_refs_put_no_commit_on_a_branch() {
    for forgery in [
        "git replace --graft origin/main HEAD",
        "mkdir -p .git/info; echo $(git rev-parse origin/main HEAD) >.git/info/grafts",
    ] {
        let sandbox = published("true");
        sandbox.sh(&format!("git checkout -q --orphan unreviewed; git commit -qm other; {forgery}"));
        sandbox.sh("git merge-base --is-ancestor HEAD origin/main");
        sandbox.treeproof(&["gate", "--no-checks"]).exits(1);
    }
}

#[test]
fn ancestry_agrees_with_git_on_random_histories_with_wrong_dates() {
    let sandbox = with_check("true", "[release]\nrequire = []\nbranches = ['*']");
    let tree = sandbox.sh("git rev-parse HEAD^{tree}");
    let mut random = fastrand::Rng::with_seed(5);
    let mut stream = String::new();
    for mark in 1..=40 {
        let date = random.u32(1..8);
        stream += &format!(
            "commit refs/heads/c{mark}\nmark :{mark}\ncommitter a <a@b> {date} +0000\ndata <<.\n{mark}\n.\n"
        );
        for word in ["from", "merge"].iter().take(random.usize(1..=2).min(mark - 1)) {
            stream += &format!("{word} :{}\n", random.usize(mark.saturating_sub(6).max(1)..mark));
        }
        stream += &format!("M 040000 {tree} \"\"\n");
    }
    sandbox.write("../stream", stream);
    let verdicts = sandbox.sh("git fast-import --quiet <../stream
        git update-ref refs/remotes/origin/a c33; git update-ref refs/remotes/origin/b c21
        for n in $(seq 40); do
            git update-ref --no-deref HEAD c$n
            treeproof gate -q && ours=0 || ours=$?
            test -n \"$(git branch -r --contains HEAD)\" && echo 0$ours || echo 1$ours
        done | sort -u");
    assert_eq!(verdicts, "00\n11");
}

#[test]
fn a_tag_name_must_be_free_or_on_this_commit() {
    let sandbox = Sandbox::new();
    sandbox.sh(
        "git tag old; git commit -q --allow-empty -m next; git tag -m one v1; git tag light; git tag group/a
        git update-ref refs/tags/v2 $(git rev-parse v1)",
    );
    for (name, code) in
        [("free", 0), ("v1", 0), ("light", 0), ("old", 1), ("v2", 1), ("group", 1), ("v1/rc", 1), ("a..b", 2)]
    {
        sandbox.treeproof(&["gate", "--tag", name]).exits(code);
    }
}

#[test]
fn a_command_is_followed_by_a_second_proof() {
    let sandbox = Sandbox::new();
    let head = sandbox.sh("git rev-parse HEAD");
    sandbox
        .treeproof(&["-C", "dir", "gate", "--", "sh", "-c", "cat b.txt && echo at $TREEPROOF_COMMIT"])
        .exits(0)
        .says(&format!("at {head}"));
    for (script, outcome) in [
        ("echo noise; exit 3", "failed"),
        ("git commit -q --allow-empty -m moved", "tree-changed"),
        ("git update-index --assume-unchanged a.txt; echo gamma >a.txt", "tree-changed"),
        ("true", "not-run"),
    ] {
        let ran = sandbox.treeproof(&["gate", "--json", "--", "sh", "-c", script]).exits(1);
        assert_eq!(ran.json()["command"]["outcome"], outcome);
    }
    let log = sandbox.sh("cat ~/.local/state/treeproof/log/*");
    assert!(["passed", "failed", "changed", "refused"].iter().all(|word| log.contains(word)), "{log}");
    Sandbox::new().treeproof(&["gate", "--", "rm", ".git/HEAD"]).exits(2).says("ran");
    Sandbox::new().treeproof(&["gate", "--", "no-such-program"]).exits(1).says("no-such-program");
}

#[test]
fn cargo_package_never_runs_in_a_state_that_fools_git_status() {
    let edit = "echo '// evil' >src/lib.rs";
    let states = [
        ("git update-index --assume-unchanged src/lib.rs", edit, ""),
        ("git update-index --skip-worktree src/lib.rs", edit, ""),
        (
            "git config core.trustctime false; git config core.checkStat minimal
             touch -t 202001010000 src/lib.rs; git update-index --refresh",
            "echo '// evil' >src/lib.rs; touch -t 202001010000 src/lib.rs",
            "",
        ),
        (
            "echo 'lib.rs filter=mask' >.git/info/attributes; git config filter.mask.clean 'sed s/evil/good/'",
            edit,
            "",
        ),
        ("git config status.showUntrackedFiles no", "touch src/new.rs", ""),
        ("echo new.rs >.git/info/exclude", "touch src/new.rs", ""),
        ("git config core.fileMode false", "chmod +x src/lib.rs", "--exact"),
    ];
    for (setting, change, flag) in states {
        let sandbox = Sandbox::empty();
        sandbox.write("Cargo.toml", "[package]\nname = 'demo'\nversion = '0.1.0'\nedition = '2021'\n");
        sandbox.write("src/lib.rs", "// good\n");
        sandbox.write(".gitignore", "/target\n/Cargo.lock\n");
        sandbox.sh("git init -q");
        sandbox.commit();
        let package = format!(
            "treeproof gate --allow index-flags {flag} -- '{}' package --offline --no-verify",
            env!("CARGO")
        );
        let rustc = std::path::Path::new(env!("CARGO")).with_file_name("rustc");
        sandbox.sh(&format!(
            "{setting}; RUSTC='{}' {package}; rm target/package/demo-0.1.0.crate; rm -r target",
            rustc.display()
        ));
        assert_eq!(sandbox.sh(&format!("{change}; git status --porcelain")), "", "{setting}");
        let ran = sandbox.attempt(&package).says("was not run");
        assert!(ran.code != Some(0) && !sandbox.repo.join("target").exists(), "{ran:#?}");
    }
}
