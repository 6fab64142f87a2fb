//! What must hold of the verdict and the digest in any repository.

use std::fs::File;
use std::time::{Duration, SystemTime};

use bstr::BString;
use treeproof::{CheckOptions, FileKind, FingerprintOptions, Report, Stamp, Verdict};

use crate::differential::world::World;
use crate::differential::{for_each_seed, words};

fn check(world: &World, jobs: usize) -> Report {
    treeproof::check(&world.sandbox.repo, &CheckOptions::default(), &world.settings(jobs))
}

fn stamp(world: &World, jobs: usize) -> Stamp {
    let options = FingerprintOptions::default();
    treeproof::fingerprint(&world.sandbox.repo, &options, &world.settings(jobs)).unwrap().stamp
}

fn disturb(world: &mut World) {
    for _ in 0..6 {
        world.edit();
        world.add_file();
    }
}

#[test]
fn every_change_to_a_file_is_found_and_changes_the_digest() {
    for_each_seed(25, |world| {
        let (verdict, before) = (check(world, 1).verdict, stamp(world, 1));
        let path = world.committed_path();
        let (kind, content) = world.read(&path).unwrap();
        let mut flipped = if content.is_empty() { vec![0] } else { content.clone() };
        // No conversion undoes this bit, and it makes no NUL of a link's target.
        flipped[world.rng.usize(..content.len().max(1))] ^= 0x80;
        let renamed = BString::from([&path[..], b"~"].concat());
        let mut changes = vec![(&path, kind, flipped), (&renamed, kind, content.clone())];
        for other in [FileKind::File, FileKind::Executable, FileKind::Symlink] {
            let can_be_target = (1..255).contains(&content.len()) && !content.contains(&0);
            if other != kind && (other != FileKind::Symlink || can_be_target) {
                changes.push((&path, other, content.clone()));
            }
        }
        for (new_path, new_kind, new_content) in changes {
            world.remove(&path);
            world.put(new_path, (new_kind, new_content));
            let report = check(world, 1);
            assert_eq!(report.verdict, Verdict::Dirty);
            assert!(report.findings.iter().any(|finding| finding.path == path), "{path:?}: {report:#?}");
            assert_ne!(stamp(world, 1).digest(), before.digest(), "{new_path:?} as {new_kind:?}");
            world.remove(new_path);
        }
        world.put(&path, (kind, content));
        assert_eq!((check(world, 1).verdict, stamp(world, 1)), (verdict, before));
    });
}

#[test]
fn touch_add_and_commit_change_no_digest() {
    for_each_seed(25, |world| {
        disturb(world);
        let before = stamp(world, 1);
        for path in world.committed.keys() {
            if world.read(path).is_some_and(|(kind, _)| kind != FileKind::Symlink) {
                let time = SystemTime::UNIX_EPOCH + Duration::from_secs(world.rng.u64(..1 << 31));
                File::open(world.at(path)).unwrap().set_modified(time).unwrap();
            }
        }
        assert_eq!(stamp(world, 1), before, "touch");
        // Git refuses to add a file that is not in its declared encoding.
        world.sandbox.write(".git/info/attributes", "* !working-tree-encoding");
        let which = words::pick(&mut world.rng, &["-A", "-u"]);
        world.git(&["add", which]);
        assert_eq!(stamp(world, 1), before, "git add");
        world.git(&["commit", "-q", "--allow-empty", "-m", "edits"]);
        let after = stamp(world, 1);
        assert_eq!((after.count(), after.digest()), (before.count(), before.digest()), "git commit");
        assert_ne!(after.head(), before.head());
    });
}

#[test]
fn the_thread_count_changes_no_output() {
    for_each_seed(10, |world| {
        disturb(world);
        world.change_index();
        // Enough for every thread to have a share.
        for _ in 0..200 {
            world.add_file();
        }
        world.sandbox.write(".git/info/exclude", words::ignore_rules(&mut world.rng));
        let output = |jobs| (format!("{:?}", check(world, jobs)), stamp(world, jobs));
        let alone = output(1);
        for jobs in [2, 3, 16] {
            assert_eq!(output(jobs), alone, "on {jobs} threads");
        }
    });
}
