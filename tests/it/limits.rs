//! Each limit gives an UNKNOWN that names it, and what is within the limits is measured, on little memory.

use crate::sandbox::{BINARY, Ran, Sandbox};

/// `tree MODE ID` makes a tree of the names on its input, and `check_out TREE` points HEAD at one.
const WORDS: &str = r#"
    git config core.looseCompression 1
    blob=$(git rev-parse HEAD:a.txt)
    tree() { sed "s/^/$1 $2\t/" | git mktree; }
    check_out() { git update-ref HEAD "$(git commit-tree -m odd "$1")"; rm -r .git/index a.txt dir; }
    letters() { head -c "$1" /dev/zero | tr '\0' "${2:-a}"; }
    repeat() { yes "$2" | head -n "$1" | tr -d '\n'; }
"#;

fn built(script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("{WORDS}{script}"));
    sandbox
}

fn within(sandbox: &Sandbox, megabytes: u32, args: &[&str]) -> Ran {
    let script = format!("ulimit -d {megabytes}000 -n 256 && exec timeout 120 \"$@\"");
    sandbox.command("bash").args(["-c", &script, "-", BINARY]).args(args).output().unwrap().into()
}

fn capped(sandbox: &Sandbox, args: &[&str]) -> Ran {
    within(sandbox, 1000, args)
}

#[track_caller]
fn is_refused(script: &str, limit: &str) {
    let sandbox = built(script);
    let report = capped(&sandbox, &["check", "--json"]).exits(2).says(limit).json();
    assert_eq!(report["findings"][0]["kind"], "limit", "{script}");
    capped(&sandbox, &["fingerprint"]).exits(2).says(limit);
}

#[test]
fn paths() {
    let expanding = r#"id=$(seq 10 | tree '100644 blob' $blob)
        for _ in $(seq 11); do id=$(seq 10 | tree '040000 tree' $id); done; check_out $id"#;
    is_refused(expanding, "5,000,000 paths");
    is_refused(r"printf '\0\114\113\101' | dd of=.git/index bs=1 seek=8 conv=notrunc", "5,000,000 paths");
}

#[test]
fn path_bytes_in_a_commit() {
    let script = "check_out $(letters 1M | tree '040000 tree' $(seq 600 | tree '100644 blob' $blob))";
    is_refused(script, "512 MiB of path names");
}

/// In version 4, each name takes over all of the one before.
#[test]
fn path_bytes_in_an_index() {
    let sandbox = Sandbox::new();
    let entry = |suffix: &[u8]| {
        [&[0; 24][..], &0o100644u32.to_be_bytes(), &[0; 12], &[1; 20], b"\x0f\xff\0", suffix, b"\0"].concat()
    };
    let (first, others) = (entry(&vec![b'a'; 1_000_000]), entry(b"a").repeat(999));
    sandbox.write(
        ".git/index",
        [b"DIRC\0\0\0\x04", &1000u32.to_be_bytes()[..], &first, &others, &[0; 20]].concat(),
    );
    capped(&sandbox, &["check"]).exits(2).says("512 MiB of path names");
}

/// Git itself cannot check out a path this long.
fn deep(levels: usize) -> String {
    format!(
        r#"printf 'commit refs/heads/main\ncommitter T <t@example.com> 1 +0000\ndata 0\nM 100644 %s %s\n' \
            $blob "$(repeat {levels} dir/)a.txt" | git fast-import --quiet --force
        rm -r a.txt dir; git -c core.maxTreeDepth=4096 read-tree HEAD
        half=$(repeat {} dir/); mkdir -p $half; cd $half; mkdir -p $half; cd $half
        rest=./$(repeat {} dir/); mkdir -p $rest; echo alpha >$rest/a.txt"#,
        1000,
        levels - 2000
    )
}

#[test]
fn directory_depth() {
    is_refused(&deep(2049), "2,048 levels");
    is_refused("mkdir -p $(repeat 2049 d/)", "2,048 levels");
}

#[test]
fn the_deepest_tree_is_measured() {
    let sandbox = built(&deep(2048));
    capped(&sandbox, &["check"]).exits(0).says("1 file read");
    let stamp = capped(&sandbox, &["fingerprint"]).exits(0).stdout;
    // An edit and a new file make it read the rules of every level.
    sandbox.sh(r"find dir -name a.txt -execdir sh -c 'echo edit | tee new >>a.txt' \;");
    capped(&sandbox, &["check"]).exits(1).says("modified").says("untracked");
    capped(&sandbox, &["compare", &stamp]).exits(1);
}

#[test]
fn a_wide_tree_needs_few_descriptors() {
    let sandbox = Sandbox::new();
    for number in 0..1000 {
        sandbox.write(format!("wide/{number}/file"), "same");
        sandbox.write(format!("wide/{number}.txt"), "same");
    }
    sandbox.commit();
    for jobs in ["1", "16", "1000"] {
        within(&sandbox, 2000, &["check", "--jobs", jobs]).exits(0).says("2002 files read");
    }
}

#[test]
fn repository_depth() {
    let sandbox = built(
        r#"innermost=$(repeat 33 s/); mkdir -p $innermost; echo alpha >$innermost/a.txt
        for level in $(seq 33 -1 0); do
            (cd ./$(repeat $level s/) && git init -q --template= && git add -A && git commit -qm level)
        done"#,
    );
    capped(&sandbox, &["-C", "s", "check"]).exits(0).says("1 file read");
    for command in ["check", "fingerprint"] {
        capped(&sandbox, &[command]).exits(2).says("32 levels of nested repositories");
    }
    sandbox.write(format!("{}a.txt", "s/".repeat(33)), "edited");
    capped(&sandbox, &["-C", "s", "check"]).exits(1).says(&format!("{}a.txt", "s/".repeat(32)));
}

#[test]
fn rule_files() {
    for file in [".gitignore", ".git/info/exclude", ".git/config", "~/.gitconfig", "~/.config/git/ignore"] {
        let start = "mkdir -p ~/.config/git; echo '*.log' >dir/.gitignore; git add .; git commit -qm rules
            echo .gitignore >>.git/info/exclude; touch .gitignore dir/x.log";
        let sandbox = built(&format!("{start}; truncate -s 101M {file}"));
        capped(&sandbox, &["check"]).exits(2).says("100 MiB for a rule or config file");
        capped(&sandbox, &["fingerprint"]).exits(2).says("100 MiB for a rule or config file");
    }
    let attributes = built(r"truncate -s 101M .git/info/attributes; printf 'alpha\r\n' >a.txt");
    capped(&attributes, &["check"]).exits(2).says("100 MiB for a rule or config file");
    is_refused("touch new; yes a | head -n 1000001 >.git/info/exclude", "1,000,000 words");
    is_refused("repeat 1000001 '[a]' >>.git/config", "1,000,000 words");
    let attributes = built(r#"yes "* $(repeat 999 'a ')" | head -n 1001 >.git/info/attributes; echo >a.txt"#);
    capped(&attributes, &["check"]).exits(2).says("1,000,000 words");
}

#[test]
fn includes() {
    is_refused("git config include.path config", "10 levels or 1,000 files");
    is_refused("touch .git/more; yes '[include] path = more' | head -n 1001 >>.git/config", "1,000 files");
}

#[test]
fn index_and_packed_refs() {
    is_refused("truncate -s 2049M .git/index", "2 GiB for the index");
    is_refused("git pack-refs --all; truncate -s 2049M .git/packed-refs", "2 GiB for packed refs");
}

#[test]
fn object_bytes() {
    let script =
        "truncate -s 257M ../giant; git hash-object -t commit --literally -w ../giant >.git/refs/heads/main";
    is_refused(script, "256 MiB for a commit or tree");
}

#[test]
fn tree_bytes() {
    let sandbox = built(
        r#"for name in a b c; do
            { printf '100644 '; letters 171M $name; letters 21 '\0'; } >../giant
            printf '040000 tree %s\t%s\n' $(git hash-object -t tree --literally -w ../giant) $name
        done >../top; check_out $(git mktree <../top)"#,
    );
    capped(&sandbox, &["check"]).exits(2).says("512 MiB for the trees");
}

/// The differences are proven, so this one is DIRTY.
#[test]
fn finding_bytes() {
    let sandbox =
        built("check_out $(letters 50K | tree '040000 tree' $(seq 4000 | tree '100644 blob' $blob))");
    capped(&sandbox, &["check"]).exits(1).says("256 MiB of findings");
}

#[test]
fn timeout() {
    let sandbox = built("truncate -s 1T endless");
    capped(&sandbox, &["fingerprint", "--timeout", "100ms"]).exits(2).says("time limit (--timeout) of 100ms");
}

#[test]
fn a_file_larger_than_the_memory_is_streamed() {
    let sandbox = built(
        r"echo 'large text' >.gitattributes; printf 'converted\r\n' >large; truncate -s 80M large
        git add -A; git commit -qm large",
    );
    within(&sandbox, 40, &["check", "--jobs", "1"]).exits(0).says("1 file matched after conversion");
    let stamp = within(&sandbox, 40, &["fingerprint", "--jobs", "1"]).exits(0).stdout;
    sandbox.sh("printf x | dd of=large bs=1 seek=83886079 conv=notrunc");
    within(&sandbox, 40, &["check", "--jobs", "1"]).exits(1);
    within(&sandbox, 40, &["compare", "--jobs", "1", &stamp]).exits(1);
}
