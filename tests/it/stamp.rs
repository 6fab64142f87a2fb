//! The stamp as a format, and `fingerprint` and `compare` through the binary.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::sandbox::Sandbox;

/// A second implementation, written from docs/stamp-format.md, that shares no code with the first.
fn manifest_and_stamp(sandbox: &Sandbox, project_suffix: &str, pathspec: &str) -> (String, String) {
    let listed = sandbox.sh(&format!("git ls-files -z --cached --others --exclude-standard {pathspec}"));
    let mut paths: Vec<_> = listed.split_terminator('\0').collect();
    paths.sort_unstable();
    let record = |path: &&str| {
        let on_disk = sandbox.repo.join(path);
        let metadata = on_disk.symlink_metadata().ok()?;
        let (kind, bytes) = match metadata.permissions().mode() & 0o100 {
            _ if metadata.is_symlink() => ('l', on_disk.read_link().unwrap().as_os_str().as_bytes().to_vec()),
            0 => ('f', std::fs::read(on_disk).unwrap()),
            _ => ('x', std::fs::read(on_disk).unwrap()),
        };
        Some(format!("{kind} {} {path}\0", blake3::hash(&bytes)))
    };
    let records: Vec<_> = paths.iter().filter_map(record).collect();
    let sha256 = |text: String| hex::encode(Sha256::digest(text));
    let digest = sha256(format!("treeproof tree v1\0{}", records.concat()));
    let project = sha256(format!("treeproof project v1\0{}{project_suffix}", Path::display(&sandbox.repo)));
    let head = sandbox.sh("git rev-parse HEAD");
    (records.concat(), format!("{head}:{}.{}@{}", records.len(), &digest[..48], &project[..32]))
}

#[test]
fn a_second_implementation_agrees_to_the_byte() {
    for hash in ["sha1", "sha256"] {
        let sandbox = Sandbox::empty();
        sandbox.sh(&format!("git init -q --object-format={hash}"));
        sandbox.sh("mkdir -p dir/deep; echo '*.o' >.gitignore; seq 99999 >dir/large; touch dir.c dir0 dir/deep/é gone");
        sandbox.commit();
        sandbox.sh(
            r"rm gone; touch main.o $'new\nline'; ln -s nowhere dir/link; chmod u+x dir.c; chmod go+x dir0",
        );
        let (manifest, stamp) = manifest_and_stamp(&sandbox, "", "");
        assert_eq!(sandbox.treeproof(&["fingerprint", "--manifest"]).exits(0).stdout, manifest);
        assert_eq!(sandbox.treeproof(&["fingerprint"]).exits(0).stdout, format!("{stamp}\n"));
        assert_eq!(sandbox.treeproof(&["fingerprint", "--json"]).exits(0).json()["stamp"], stamp);
        let (_, narrowed) =
            manifest_and_stamp(&sandbox, "\0pathspec dir\0pathspec :!dir/deep\0ignored", "dir :!dir/deep");
        assert_eq!(sandbox.sh("cd dir; treeproof fingerprint --ignored :^deep ."), narrowed);
    }
}

#[test]
fn missing_evidence_prints_unknown_and_no_stamp() {
    let sandbox = Sandbox::new();
    sandbox.sh("rm a.txt; mkfifo a.txt");
    for arguments in [&["fingerprint"][..], &["fingerprint", "--manifest"]] {
        let ran = sandbox.treeproof(arguments).exits(2);
        assert_eq!(ran.stdout, "UNKNOWN\n");
        assert!(ran.stderr.contains("special-file  a.txt"), "{ran:#?}");
    }
    assert!(sandbox.treeproof(&["fingerprint", "--json"]).exits(2).json()["stamp"].is_null());
}

#[test]
fn two_stamps_compare_outside_any_repository() {
    let sandbox = Sandbox::new();
    let first = sandbox.sh("treeproof fingerprint");
    let committed = sandbox.sh("git commit -q --allow-empty -m empty; treeproof fingerprint");
    let edited = sandbox.sh("echo edited >>a.txt; treeproof fingerprint");
    let narrowed = sandbox.sh("treeproof fingerprint dir");
    let (bare, long) = (first.split('@').next().unwrap(), first.repeat(2));
    for (arguments, code, said) in [
        (&[&first, &first.to_uppercase()[..]][..], 0, "UNCHANGED"),
        (&[&first, &committed], 1, "HEAD is another commit"),
        (&[&first, &committed, "--content"], 0, "UNCHANGED"),
        (&[&first, &edited, "--content"], 1, "CHANGED"),
        (&[&edited, &narrowed], 2, "different pathspecs"),
        (&[bare, bare], 2, "names no project"),
        (&[&long, &long], 2, "160 characters"),
        (&["UNKNOWN", "UNKNOWN"], 2, "not measured"),
    ] {
        sandbox.treeproof(&[&["-C", "../home", "compare"], arguments].concat()).exits(code).says(said);
    }
}
