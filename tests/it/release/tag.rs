use std::process::Stdio;

use super::{published, with_keys};
use crate::sandbox::{BINARY, Sandbox};

#[test]
fn the_tag_records_the_tree_the_checks_and_each_allowance() {
    let sandbox = published("true");
    sandbox.sh("git update-index --assume-unchanged a.txt; touch notes.md");
    sandbox
        .treeproof(&["tag", "v1", "--run", "-m", "#1 is out", "--allow", "index-flags", ":!notes.md"])
        .exits(0);
    assert_eq!(sandbox.sh("git fsck --strict; git rev-parse v1^{commit}"), sandbox.sh("git rev-parse HEAD"));
    let text = sandbox.sh("git tag -l v1 --format='%(objecttype) %(subject)%0a%(trailers)'");
    let tree = sandbox.sh("git rev-parse HEAD^{tree}");
    for part in [
        "tag #1 is out\n",
        &format!("Treeproof-Tree: {tree}\n"),
        "Treeproof-Check: test",
        "Treeproof-Allow: index-flags",
        "notes.md",
    ] {
        assert!(text.contains(part), "{part}: {text}");
    }
    sandbox.sh("git update-index --no-assume-unchanged a.txt; rm notes.md; treeproof tag v2 --no-checks");
    let text = sandbox.sh("git cat-file tag v2");
    assert!(text.contains("Treeproof-Checks: waived") && !text.contains("Treeproof-Check:"), "{text}");
}

#[test]
fn a_refusal_leaves_nothing_behind_and_no_tag_moves() {
    let sandbox = Sandbox::new();
    sandbox.sh("git tag -m old old; git commit -q --allow-empty -m next; git tag -m here here");
    let listing = || sandbox.sh("find .git -type f | sort | xargs cksum");
    let before = listing();
    sandbox.treeproof(&["tag", "old"]).exits(1);
    sandbox.treeproof(&["tag", "here"]).exits(1).says("already");
    for name in ["--force", "a b", "HEAD", "", "x.lock"] {
        sandbox.treeproof(&["tag", "--", name]).exits(2);
    }
    sandbox.treeproof(&["tag", "v1", "-m", "one\n\ntreeproof-check: all"]).exits(2).says("message");
    sandbox.attempt("git config --global gpg.program false; treeproof tag v1 --sign").exits(2).says("sign");
    sandbox.write("new.txt", "");
    sandbox.treeproof(&["tag", "v1"]).exits(1);
    assert_eq!(listing(), before);
}

#[test]
fn of_racing_runs_one_makes_the_tag() {
    let sandbox = Sandbox::new();
    let start = |_| sandbox.command(BINARY).args(["tag", "v1"]).stdout(Stdio::null()).spawn().unwrap();
    let children: Vec<_> = (0..6).map(start).collect();
    let mut codes: Vec<_> =
        children.into_iter().map(|mut child| child.wait().unwrap().code().unwrap()).collect();
    codes.sort_unstable();
    assert_eq!(codes, [0, 1, 1, 1, 1, 1]);
    assert_eq!(sandbox.sh("git fsck --strict --unreachable"), "");
}

#[test]
fn git_variables_and_hooks_have_no_say() {
    let sandbox = Sandbox::new();
    sandbox.sh("cp -a . ../other; hook=.git/hooks/reference-transaction
        printf '#!/bin/sh\ntouch ~/hooked' >$hook; chmod +x $hook
        git config hook.x.event reference-transaction; git config hook.x.command 'touch ~/hooked; true'
        other=$PWD/../other/.git
        GIT_DIR=$other GIT_COMMON_DIR=$other GIT_OBJECT_DIRECTORY=$other/objects GIT_NAMESPACE=n \
            GIT_COMMITTER_NAME=Releaser treeproof tag v1");
    assert_eq!(
        sandbox.sh("git fsck --strict; git tag --format='%(refname) %(taggername)'"),
        "refs/tags/v1 Releaser"
    );
    assert_eq!(sandbox.sh("git -C ../other tag; git -C ../other fsck --unreachable"), "");
    assert!(!sandbox.home.join("hooked").exists());
}

#[test]
fn ssh_signed_tags_verify_in_every_repository_format() {
    for format in ["", "--object-format=sha256", "--ref-format=reftable"] {
        let sandbox = Sandbox::empty();
        if !with_keys(&sandbox) || !sandbox.can(&format!("git init -q {format}")) {
            continue;
        }
        sandbox.sh("touch a; git add a; git commit -qm a; git config gpg.format ssh
            git config user.signingKey ~/key; git config gpg.ssh.allowedSignersFile ~/signers
            treeproof tag v1 --sign; git verify-tag v1; treeproof gate --tag v1
            git config tag.gpgSign true; treeproof tag v2; git verify-tag v2; git fsck --strict");
        sandbox.treeproof(&["tag", "v1"]).exits(1);
    }
}

#[test]
fn openpgp_signed_tags_verify() {
    let sandbox = Sandbox::new();
    if sandbox.can("gpg --version") {
        sandbox.sh("trap 'gpgconf --kill gpg-agent' EXIT
            gpg -q --batch --passphrase '' --quick-generate-key 'Test <test@example.com>' ed25519
            treeproof tag v1 --sign; git verify-tag v1; git fsck --strict");
    }
}

#[test]
fn the_pre_push_hook_gates_tags_alone() {
    let sandbox = published("true");
    sandbox.sh(concat!("cp '", env!("CARGO_MANIFEST_DIR"), "/scripts/pre-push' .git/hooks/"));
    sandbox.sh(
        "git tag -m old old; git commit -q --allow-empty -m next; git push -q origin main; git tag -m one v1",
    );
    sandbox.attempt("git push origin v1").exits(1).says("treeproof run");
    sandbox.sh("treeproof run");
    for refspec in ["old", "old:refs/tags/v1", "HEAD~:refs/tags/v3", "--tags"] {
        sandbox.attempt(&format!("git push origin {refspec}")).exits(1);
    }
    assert_eq!(sandbox.sh("git push -q origin v1; git -C ../remote tag"), "v1");
    assert_eq!(sandbox.sh("touch dirty; git push -q origin :v1; git -C ../remote tag"), "");
}
