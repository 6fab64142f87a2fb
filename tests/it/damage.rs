//! Git's own files, damaged: nothing hangs, dies by a signal or passes wrongly.

use std::fs;
use std::path::PathBuf;

use fastrand::Rng;

use crate::sandbox::{BINARY, Ran, Sandbox};

/// It needs Git 2.45.
const REFTABLE: &str = "git init -q --ref-format=reftable";

fn capped(sandbox: &Sandbox, args: &[&str]) -> Ran {
    let mut command = sandbox.command("prlimit");
    command.args(["--data=1000000000", "timeout", "60", BINARY, "--jobs", "1"]).args(args);
    command.output().unwrap().into()
}

fn files(sandbox: &Sandbox, patterns: &str) -> Vec<PathBuf> {
    sandbox.sh(&format!("ls -d {patterns}")).lines().map(|path| sandbox.repo.join(path)).collect()
}

#[test]
fn a_fifo_or_device_in_place_of_any_of_gits_files_is_unknown() {
    if !Sandbox::empty().can(REFTABLE) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.sh(r#"mkdir -p ~/.config/git; touch ~/.config/git/{config,ignore,attributes}
        echo '*.log' >.gitignore; echo '* text' >.gitattributes; git add -A; git commit -qm rules
        mv .git ../main; git -C ../main config core.bare true; rm -r * .git*; git -C ../main gc -q
        git -C ../main worktree add -q -f ../repo main; git commit -q --allow-empty -m loose
        git config core.bare false; git config extensions.worktreeConfig true; git config include.path more
        git config --worktree core.splitIndex true; git update-index --split-index
        git branch packed; git pack-refs --all; git commit -q --allow-empty -m unpacked
        touch ../main/{more,info/attributes,objects/info/alternates} x.log; printf 'alpha\r\n' >a.txt
        git update-ref refs/heads/packed HEAD; git pack-refs --exclude refs/heads/main --all"#);
    let head = sandbox.sh("git rev-parse HEAD");
    let patterns = format!(
        ".git ~/.gitconfig ~/.config/git/* ../main/{{config,more,packed-refs,refs/heads/main}} \
         ../main/info/{{exclude,attributes}} ../main/objects/{{info/alternates,pack/*.idx,pack/*.pack,{}/{}}} \
         ../main/worktrees/repo/{{HEAD,commondir,config.worktree,index,sharedindex.$(git rev-parse --shared-index-path | sed 's/.*[.]//')}}",
        &head[..2],
        &head[2..]
    );
    replace_each(&sandbox, &patterns, &["check", "--commit", "packed"]);

    let sandbox = Sandbox::empty();
    sandbox.sh("git init -q --ref-format=reftable && git commit -q --allow-empty -m first");
    replace_each(&sandbox, ".git/reftable/*", &["check"]);
}

fn replace_each(sandbox: &Sandbox, patterns: &str, args: &[&str]) {
    let saved = sandbox.top.join("saved");
    for path in files(sandbox, patterns) {
        capped(sandbox, args).exits(0);
        fs::rename(&path, &saved).unwrap();
        for replace in ["mkfifo", "ln -s /dev/zero"] {
            sandbox.sh(&format!("{replace} '{}'", path.display()));
            capped(sandbox, args).exits(2).says("not a regular file");
            fs::remove_file(&path).unwrap();
        }
        fs::rename(&saved, &path).unwrap();
    }
}

/// Similar trees and commits, so that a pack holds deltas, and one edit that must never be missed.
fn edited(init_options: &str, script: &str) -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.sh(&format!(
        "git init -q {init_options}; mkdir dir; echo '* text' >.gitattributes
        for name in $(seq 8); do echo $name | tee $name >dir/$name; done
        for name in 1 2 3; do echo again >>dir/$name; git add -A; git commit -qm $name; git tag -am tag v$name; done
        {script}; echo edit >>dir/8"
    ));
    sandbox
}

fn damaged(rng: &mut Rng, mut bytes: Vec<u8>) -> Vec<u8> {
    for _ in 0..rng.usize(1..=3) {
        // Most of a pack index is one table, so the end gets its share.
        let start = if rng.bool() { 0 } else { bytes.len().saturating_sub(700) };
        let position = rng.usize(start..bytes.len());
        match rng.usize(..10) {
            0 => bytes.truncate(position + 1),
            1 => bytes[position..].iter_mut().take(4).for_each(|byte| *byte = 0xff),
            2 => bytes[position] = 0,
            _ => bytes[position] ^= 1 << rng.usize(..8),
        }
    }
    bytes
}

/// `TREEPROOF_ROUNDS` sets how often each file is damaged.
fn damage_each(sandbox: &Sandbox, patterns: &str) {
    let rounds = std::env::var("TREEPROOF_ROUNDS").map_or(40, |text| text.parse().unwrap());
    let digest = capped(sandbox, &["fingerprint", "--json"]).exits(0).json()["digest"].clone();
    let mut wrong = Vec::new();
    for path in files(sandbox, patterns) {
        let intact = fs::read(&path).unwrap();
        fs::remove_file(&path).unwrap();
        for seed in 0..rounds {
            fs::write(&path, damaged(&mut Rng::with_seed(seed), intact.clone())).unwrap();
            let command = if seed % 4 == 0 { "fingerprint" } else { "check" };
            let ran = capped(sandbox, &[command, "--json"]);
            let is_right = ran.stderr.is_empty()
                && match ran.code {
                    Some(0) => command == "fingerprint" && ran.json()["digest"] == digest,
                    Some(1) => ran.json()["verdict"] == "dirty",
                    Some(2) => ran.json()["verdict"] == "unknown",
                    Some(_) | None => false,
                };
            if !is_right {
                wrong.push(format!("{} with seed {seed}: {ran:?}", path.display()));
            }
        }
        fs::write(&path, intact).unwrap();
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn flipped_bytes_in_an_index() {
    damage_each(&edited("", "true"), ".git/index");
    // Without a checksum, the parser alone stands between the damage and the walk.
    let unhashed = "git config index.skipHash true; git update-index --index-version";
    damage_each(&edited("", &format!("{unhashed} 4")), ".git/index");
    damage_each(
        &edited("", &format!("{unhashed} 3; git sparse-checkout set --sparse-index; mkdir dir")),
        ".git/index",
    );
    let split = "git update-index --split-index; git rm -q --cached 1; git add 1
        truncate -s -20 .git/index; truncate -s +20 .git/index";
    damage_each(&edited("", split), ".git/index .git/sharedindex.*");
}

#[test]
fn flipped_bytes_in_a_pack() {
    for offsets in ["true", "false"] {
        let repack = format!("git -c repack.useDeltaBaseOffset={offsets} repack -qadf");
        damage_each(&edited("", &repack), ".git/objects/pack/*.pack .git/objects/pack/*.idx");
    }
    damage_each(&edited("", "true"), "$(git rev-parse HEAD HEAD:dir | sed 's|..|.git/objects/&/|')");
}

#[test]
fn flipped_bytes_in_refs() {
    damage_each(&edited("", "true"), ".git/HEAD .git/refs/heads/*");
    damage_each(&edited("", "git pack-refs --all"), ".git/packed-refs");
    if Sandbox::empty().can(REFTABLE) {
        damage_each(&edited("--ref-format=reftable", "git pack-refs"), ".git/reftable/*");
    }
}
