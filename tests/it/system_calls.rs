//! The binary under `strace`, which lists its system calls, fails them, or stops it in one.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::sandbox::{BINARY, Ran, Sandbox};

/// A clean tree whose measurement reads one of everything.
const EVERYTHING: &str = r#"
    git init -q --ref-format=reftable ../lib
    echo lib >../lib/lib.txt && git -C ../lib add . && git -C ../lib commit -qm lib
    cp -r ../lib lib && git submodule -q add ../lib lib
    echo '*.log' >.gitignore && echo log >dir/ignored.log
    mkdir -p ~/.config/git && echo '*.swp' >~/.config/git/ignore && echo swap >a.swp
    printf '*.bat eol=crlf\n*.bin filter=lfs\n' >.gitattributes && printf 'run\r\n' >run.bat
    printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 6\n' \
        "$(echo large | sha256sum | cut -c-64)" >large.bin
    ln -s a.txt link && head -c 200000 /dev/zero >two-reads
    git add -A && git commit -qm all && git gc -q && git commit -q --allow-empty -m loose
    git update-index --split-index && echo large >large.bin
    git config include.path more && echo '[core] autocrlf = false' >.git/more
    git worktree add -q --no-checkout own && echo /own >.git/info/exclude
    # Before a `..`, the C library makes up for a failed readlink with another call.
    echo "$PWD/.git" >.git/worktrees/own/commondir
"#;

const NEEDED: &str = "strace -qq -o trace true; git init -q --ref-format=reftable";

/// Every call that opens, reads, lists or asks about a file.
const READING: &str = "%file,%fstat,read,pread64,getdents64,lseek,mmap";

fn strace(sandbox: &Sandbox, options: &[&str], args: &[&str]) -> Command {
    let mut command = sandbox.command("strace");
    command.current_dir("/").args(["-f", "-qq", "-y", "-o"]).arg(sandbox.top.join("trace")).args(options);
    command.args([BINARY, "--jobs", "1", "-C"]).arg(&sandbox.repo).args(args);
    command
}

fn run(sandbox: &Sandbox, options: &[&str], args: &[&str]) -> (Ran, String) {
    let ran = strace(sandbox, options, args).output().unwrap().into();
    (ran, fs::read_to_string(sandbox.top.join("trace")).unwrap())
}

/// Each call's thread, name and arguments.
fn calls(trace: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    trace.lines().filter_map(|line| {
        let (thread, call) = line.split_once(' ')?;
        let (name, arguments) = call.trim_start().split_once('(').filter(|(name, _)| !name.contains(' '))?;
        Some((thread, name, arguments))
    })
}

/// strace counts each thread's calls apart, so a call is picked by its name, its file and its number.
fn fail_each_call(sandbox: &Sandbox, args: &[&str]) {
    let (ran, trace) = run(sandbox, &["-e", READING], args);
    ran.exits(0);
    let mut counts = BTreeMap::<_, usize>::new();
    for (thread, name, arguments) in calls(&trace).filter(|(_, name, _)| *name != "execve") {
        if let Some(start) = arguments.find(sandbox.top.to_str().unwrap()) {
            let path = arguments[start..].split(['"', '>']).next().unwrap();
            *counts.entry((thread, name, path)).or_default() += 1;
        }
    }
    let numbered = |((_, name, path), count)| (1..=count).map(move |number| (name, path, number));
    let faults: BTreeSet<_> = counts.into_iter().flat_map(numbered).collect();
    assert!(faults.len() > 100, "{trace}");
    let mut wrong = Vec::new();
    for (name, path, number) in faults {
        let inject = format!("inject={name}:error=EIO:when={number}");
        let (ran, trace) = run(sandbox, &["-P", path, "-e", name, "-e", &inject], args);
        assert!(trace.contains("(INJECTED)"), "{inject} on {path}: {trace}");
        if ran.code != Some(2) || !ran.stdout.starts_with("UNKNOWN") {
            wrong.push(format!("{inject} on {path}: {}{}", ran.stdout, ran.stderr));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn any_failed_call_makes_check_unknown() {
    if !Sandbox::empty().can(NEEDED) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.sh(EVERYTHING);
    fail_each_call(&sandbox, &["check"]);
}

#[test]
fn any_failed_call_makes_compare_unknown() {
    if !Sandbox::empty().can(NEEDED) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.sh(EVERYTHING);
    sandbox.sh("mkdir new && echo new >new/untracked");
    fail_each_call(&sandbox, &["compare", &sandbox.sh("treeproof fingerprint")]);
}

#[test]
fn measuring_runs_no_program_writes_no_file_and_opens_no_socket() {
    if !Sandbox::empty().can(NEEDED) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.sh(EVERYTHING);
    sandbox.sh("git config core.fsmonitor true && git config filter.lfs.process false && echo edit >>a.txt");
    let stamp = sandbox.sh("treeproof fingerprint");
    for (args, code) in [(&["check", "--diff"][..], 1), (&["fingerprint"], 0), (&["compare", &stamp], 0)] {
        let (ran, trace) = run(&sandbox, &["-e", "%file,%desc,%network,%process"], args);
        ran.exits(code);
        assert!(trace.contains("two-reads"));
        // The first is the start of the binary itself.
        for (_, name, arguments) in calls(&trace).skip(1) {
            let is_harmless = match name {
                "open" | "openat" => arguments.contains("O_RDONLY") && !arguments.contains("O_CREAT"),
                "write" => arguments.starts_with("1<"),
                "clone" | "clone3" => arguments.contains("CLONE_THREAD"),
                "mmap" => !(arguments.contains("PROT_WRITE") && arguments.contains("MAP_SHARED")),
                "ioctl" => arguments.contains("TCGETS"),
                "access" | "faccessat" | "faccessat2" | "close" | "exit" | "exit_group" | "fcntl"
                | "getcwd" | "getdents64" | "lseek" | "poll" | "ppoll" | "pread64" | "read" | "readlink"
                | "readlinkat" => true,
                other => other.contains("stat"),
            };
            assert!(is_harmless, "{args:?} calls {name}({arguments}");
        }
    }
}

/// A file that takes three reads, and a submodule that holds another.
fn with_large_files() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("head -c 300000 /dev/zero >large && git init -q lib && cp large lib
        git -C lib add . && git -C lib commit -qm lib");
    sandbox.commit();
    sandbox
}

/// Stops the binary at those reads of `file` that `when` numbers, and runs `script` at each stop.
fn interrupted(sandbox: &Sandbox, file: &str, when: &str, script: &str, args: &[&str]) -> Ran {
    let (path, log) = (sandbox.repo.join(file), sandbox.top.join("trace"));
    let inject = format!("inject=pread64:signal=STOP:when={when}");
    fs::write(&log, "").unwrap();
    let mut command = strace(sandbox, &["-P", path.to_str().unwrap(), "-e", "pread64", "-e", &inject], args);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stops = 0;
    while child.try_wait().unwrap().is_none() {
        let trace = fs::read_to_string(&log).unwrap();
        if let Some((reader, ..)) = calls(&trace).next()
            && trace.lines().filter(|line| line.starts_with(reader) && line.contains("stopped by")).count()
                > stops
        {
            sandbox.sh(&format!("trap 'kill -CONT {reader}' EXIT; {script}"));
            stops += 1;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    assert!(stops > 0);
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_file_that_changes_behind_the_reader_is_read_again() {
    if !Sandbox::empty().can(NEEDED) {
        return;
    }
    let sandbox = with_large_files();
    let stamp = sandbox.sh("treeproof fingerprint");
    for change in [
        "printf x | dd of=large conv=notrunc",
        "touch -r large ../time && printf x | dd of=large conv=notrunc && touch -r ../time large",
        "echo more >>large",
        "truncate -s 200000 large",
        "chmod +x large",
        "echo other >../other && mv ../other large",
    ] {
        for args in [&["check"][..], &["compare", &stamp]] {
            interrupted(&sandbox, "large", "2", change, args).exits(1);
            sandbox.sh("rm large && cp lib/large large");
        }
    }
    interrupted(&sandbox, "large", "2", "touch large", &["check"]).exits(0);
}

#[test]
fn a_file_that_keeps_changing_is_unknown() {
    if !Sandbox::empty().can(NEEDED) {
        return;
    }
    let sandbox = with_large_files();
    for command in ["check", "fingerprint"] {
        interrupted(&sandbox, "large", "1+", "sleep 0.02; touch large", &[command]).exits(2).says("changing");
    }
}

#[test]
fn a_head_that_moves_is_unknown() {
    if !Sandbox::empty().can(NEEDED) {
        return;
    }
    for (repository, file) in [(".", "large"), ("lib", "lib/large")] {
        for command in ["check", "fingerprint"] {
            let commit = format!("git -C {repository} commit -q --allow-empty -m moved");
            interrupted(&with_large_files(), file, "2", &commit, &[command]).exits(2).says("HEAD moved");
        }
    }
}
