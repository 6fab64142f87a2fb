//! Random repositories, on which the findings and the manifest must be what real Git lists.
//!
//! `TREEPROOF_ROUNDS` and `TREEPROOF_SEED` set how many rounds there are and the first one's seed.
//! With `TREEPROOF_KEEP`, a round that fails leaves its repository in place.

pub(crate) mod words;
pub(crate) mod world;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use bstr::{BString, ByteSlice};
use treeproof::{Allowance, CheckOptions, FingerprintOptions, Kind, Verdict};

use words::one_in;
use world::{World, output, parents};

type Paths = BTreeSet<BString>;

/// Plays every round, and then names the seeds of those that failed.
#[allow(clippy::print_stderr)]
pub(crate) fn for_each_seed(default_rounds: u64, mut play: impl FnMut(&mut World)) {
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let first = number("TREEPROOF_SEED", 0);
    let mut failed = Vec::new();
    for seed in first..first + number("TREEPROOF_ROUNDS", default_rounds) {
        let mut world = World::new(seed);
        if catch_unwind(AssertUnwindSafe(|| play(&mut world))).is_err() {
            eprintln!("that was TREEPROOF_SEED={seed}, in {}", world.sandbox.repo.display());
            failed.push(seed);
            if std::env::var_os("TREEPROOF_KEEP").is_some() {
                std::mem::forget(world);
            }
        }
    }
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

#[test]
fn findings_and_manifest_are_those_of_git() {
    let mut verdicts = BTreeMap::<_, u64>::new();
    for_each_seed(400, |world| *verdicts.entry(format!("{:?}", play(world))).or_default() += 1);
    println!("{verdicts:?}");
    let rounds: u64 = verdicts.values().sum();
    assert!(rounds < 100 || (verdicts["Clean"] > rounds / 10 && verdicts["Dirty"] > rounds / 10));
}

fn play(world: &mut World) -> Verdict {
    for _ in 0..words::pick(&mut world.rng, &[0, 0, 1, 2, 4, 8]) {
        world.edit();
    }
    for _ in 0..words::pick(&mut world.rng, &[0, 0, 0, 1, 10]) {
        world.add_file();
    }
    for _ in 0..words::pick(&mut world.rng, &[0, 0, 0, 1, 2]) {
        world.change_index();
        world.edit();
    }
    // Git skips a byte order mark in attributes on disk, and trips over it in the index's copy.
    for (path, entry) in &world.committed {
        if path.ends_with(b".gitattributes")
            && entry.1.starts_with_str("\u{feff}")
            && world.read(path).is_none()
        {
            world.put(path, entry.clone());
        }
    }
    let rng = &mut world.rng;
    let has_local_rules = one_in(rng, 6);
    if has_local_rules {
        world.sandbox.write(".git/info/exclude", words::ignore_rules(rng));
    }
    let mut pathspecs = Vec::new();
    for excludes in [false, true] {
        pathspecs.extend(one_in(rng, 5).then(|| words::pathspec(rng, excludes)));
    }
    let ignored = one_in(rng, 10);
    let round = Round { world, pathspecs, ignored, has_local_rules };
    let expected = round.ask_git();
    round.compare_manifest(&expected);
    round.compare_findings(&expected)
}

struct Round<'a> {
    world: &'a World,
    pathspecs: Vec<BString>,
    ignored: bool,
    has_local_rules: bool,
}

/// What Git says, within the pathspecs.
struct Expected {
    /// In the commit or the index.
    tracked: Paths,
    staged: Paths,
    /// Committed, and otherwise on disk.
    changed: Paths,
    untracked: Paths,
    /// `None` where Git cannot be asked, since a `.gitignore` does not count.
    locally_ignored: Option<Paths>,
}

impl Round<'_> {
    fn ask_git(&self) -> Expected {
        let world = self.world;
        let fresh_index = world.sandbox.top.join("fresh-index");
        let with_fresh_index = |args: &[&str]| {
            let mut git = world.sandbox.command("git");
            git.env("GIT_INDEX_FILE", &fresh_index).args(["-c", "core.splitIndex=false"]).args(args);
            git
        };
        output(&mut with_fresh_index(&["read-tree", "HEAD"]));
        let mut status = with_fresh_index(&["status", "--porcelain", "-z", "-uall", "--ignored"]);
        let status = paths(&output(&mut status));
        let marked = |marks: &[&str]| -> Paths {
            let lines = status.iter().filter(|line| marks.iter().any(|mark| line.starts_with_str(mark)));
            lines.map(|line| line[3..].into()).collect()
        };
        // Git shows some intents to add only with the one option, and some only with the other.
        let staged: Paths = ["--ita-visible-in-index", "--ita-invisible-in-index"]
            .into_iter()
            .flat_map(|intents| {
                paths(&world.git(&["diff-index", "--cached", intents, "--name-only", "-z", "HEAD"]))
            })
            .collect();
        let tracked: Paths = world.committed.keys().chain(&staged).cloned().collect();
        let (visible, hidden) = (&marked(&["??"]) - &tracked, &marked(&["!!"]) - &tracked);
        let mut changed = marked(&[" M", " D", " T"]);
        // Below a link that loops, Git only prints an error.
        changed.extend(world.committed.keys().filter(|path| world.read(path).is_none()).cloned());
        // Raw bytes that are the blob's match, whatever the attributes say.
        changed.retain(|path| world.read(path).as_ref() != Some(&world.committed[path]));

        let selected = self.select(tracked.iter().chain(&visible).chain(&hidden));
        let counts = |path: &BString| match world.committed.get(path) {
            _ if selected.contains(path) => !hidden.contains(path),
            committed => world.read(path).as_ref() == committed,
        };
        let every_path = || tracked.iter().chain(&visible).chain(&hidden);
        let locally_ignored = if self.ignored {
            Some(Paths::new())
        } else if !every_path().filter(|path| path.ends_with(b".gitignore")).all(counts) {
            None
        } else if self.has_local_rules {
            let global = format!("--exclude-from={}", world.global_ignore.display());
            let mut shown =
                with_fresh_index(&["ls-files", "-oz", "--exclude-per-directory=.gitignore", &global]);
            Some(&(&paths(&output(&mut shown)) & &hidden) & &selected)
        } else {
            Some(Paths::new())
        };
        let untracked = if self.ignored { &visible | &hidden } else { visible };
        let [tracked, staged, changed, untracked] =
            [tracked, staged, changed, untracked].map(|all| &all & &selected);
        Expected { tracked, staged, changed, untracked, locally_ignored }
    }

    /// Git's walks cut corners with pathspecs, each in its own way. So each pathspec is put alone
    /// to `git ls-files` over an index of all paths, in which stages let a file and a directory share a name.
    fn select<'a>(&self, all: impl Iterator<Item = &'a BString>) -> Paths {
        let mut selected: Paths = all.cloned().collect();
        if self.pathspecs.is_empty() {
            return selected;
        }
        let sandbox = &self.world.sandbox;
        let (index, listing) = (sandbox.top.join("every-path"), sandbox.top.join("listing"));
        let id = self.world.git(&["rev-parse", "HEAD"]);
        let line = |path: &BString| {
            let stage = format!(" {}\t", parents(path).count() + 1);
            [b"100644 ", id.trim(), stage.as_bytes(), path, b"\0"].concat()
        };
        std::fs::write(&listing, selected.iter().flat_map(line).collect::<Vec<_>>()).unwrap();
        let mut git = sandbox.command("git");
        git.env("GIT_INDEX_FILE", &index).args(["update-index", "--no-split-index", "-z", "--index-info"]);
        output(git.stdin(std::fs::File::open(listing).unwrap()));
        for pathspec in &self.pathspecs {
            let mut git = sandbox.command("git");
            git.env("GIT_INDEX_FILE", &index).args(["ls-files", "-z", "--"]);
            git.args(pathspec.contains_str("exclude").then_some(".")).arg(OsStr::from_bytes(pathspec));
            selected = &selected & &paths(&output(&mut git));
        }
        selected
    }

    fn compare_findings(&self, expected: &Expected) -> Verdict {
        let mut options = CheckOptions::default();
        options.pathspecs.clone_from(&self.pathspecs);
        options.allow = vec![Allowance::IndexFlags];
        options.ignored = self.ignored;
        let report = treeproof::check(&self.world.sandbox.repo, &options, &self.world.settings(2));
        let of = |kinds: &[Kind]| -> Paths {
            let findings = report.findings.iter().filter(|finding| kinds.contains(&finding.kind));
            findings.map(|finding| finding.path.clone()).collect()
        };
        let scope = &self.pathspecs;
        let changes = [Kind::Modified, Kind::Deleted, Kind::TypeChanged, Kind::ModeChanged];
        // Expanded keywords can tip Git's guess at "binary", and it then calls its own checkout modified.
        let is_own_checkout = |path: &BString| {
            let world = self.world;
            world.committed[path].1.contains_str("$Id$")
                && world.read(path).as_ref() == Some(&world.checked_out[path])
        };
        let (found, mut changed) = (of(&changes), expected.changed.clone());
        changed.retain(|path| found.contains(path) || !is_own_checkout(path));
        assert_eq!(found, changed, "changed, within {scope:?}");
        assert_eq!(of(&[Kind::Staged]), expected.staged, "staged, within {scope:?}");
        assert_eq!(of(&[Kind::Untracked]), expected.untracked, "untracked, within {scope:?}");
        let locally_ignored = of(&[Kind::LocallyIgnored]);
        if let Some(expected) = &expected.locally_ignored {
            assert_eq!(&locally_ignored, expected, "locally ignored, within {scope:?}");
        }
        let verdict = if [&changed, &expected.staged, &expected.untracked].iter().any(|all| !all.is_empty()) {
            Verdict::Dirty
        } else if self.world.has_outside_attributes && !of(&[Kind::Filtered]).is_empty() {
            // Through a macro they can ask for `ident`, which counts only where it is committed.
            Verdict::Unknown
        } else if !locally_ignored.is_empty() || (expected.tracked.is_empty() && !scope.is_empty()) {
            Verdict::Unknown
        } else {
            Verdict::Clean
        };
        assert_eq!(report.verdict, verdict, "{report:#?}");
        verdict
    }

    fn compare_manifest(&self, expected: &Expected) {
        let mut options = FingerprintOptions::default();
        options.pathspecs.clone_from(&self.pathspecs);
        options.ignored = self.ignored;
        let world = self.world;
        let mut listed = &expected.tracked | &expected.untracked;
        listed.extend(expected.locally_ignored.iter().flatten().cloned());
        let manifest = match treeproof::fingerprint(&world.sandbox.repo, &options, &world.settings(2)) {
            Ok(fingerprint) => fingerprint.manifest,
            Err(unknown) => {
                return assert!(
                    listed.is_empty() && unknown.to_string().ends_with("selects nothing"),
                    "{unknown}"
                );
            }
        };
        if self.pathspecs.is_empty() && !self.ignored {
            let files = paths(&world.git(&["ls-files", "-coz", "--exclude-standard"]));
            assert!(files.is_subset(&listed), "git ls-files has more: {:?}", &files - &listed);
        }
        listed.retain(|path| world.read(path).is_some());
        let mut recorded = Paths::new();
        for record in manifest.records() {
            let (kind, content) = world.read(&record.path).unwrap();
            assert_eq!(
                (record.kind, record.hash),
                (kind, blake3::hash(&content).into()),
                "{:?}",
                record.path
            );
            recorded.insert(record.path.clone());
        }
        if expected.locally_ignored.is_none() {
            recorded = &recorded & &listed;
        }
        assert_eq!(recorded, listed, "the manifest, within {:?}", self.pathspecs);
    }
}

fn paths(listing: &[u8]) -> Paths {
    listing.split_str("\0").filter(|path| !path.is_empty()).map(BString::from).collect()
}
