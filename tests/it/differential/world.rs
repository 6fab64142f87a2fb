//! A random repository, committed and checked out by real Git, and random edits to it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Command;

use bstr::{BString, ByteSlice, ByteVec};
use fastrand::Rng;
use treeproof::{FileKind, Settings, UserDirs};

use super::words::{self, one_in, pick};
use crate::sandbox::Sandbox;

pub(crate) type Entry = (FileKind, Vec<u8>);

pub(crate) struct World {
    pub(crate) sandbox: Sandbox,
    pub(crate) rng: Rng,
    pub(crate) committed: BTreeMap<BString, Entry>,
    /// The committed paths as Git wrote them to disk.
    pub(crate) checked_out: BTreeMap<BString, Entry>,
    pub(crate) global_ignore: PathBuf,
    pub(crate) has_outside_attributes: bool,
}

impl World {
    pub(crate) fn new(seed: u64) -> Self {
        let sandbox = Sandbox::empty();
        let global_ignore = sandbox.home.join(".config/git/ignore");
        let mut world = Self {
            sandbox,
            rng: Rng::with_seed(seed),
            committed: BTreeMap::new(),
            checked_out: BTreeMap::new(),
            global_ignore,
            has_outside_attributes: false,
        };
        world.configure();
        world.invent_commit();
        world.import_commit();
        world.git(&["reset", "-q", "--hard"]);
        world.checked_out =
            world.committed.keys().map(|path| (path.clone(), world.read(path).unwrap())).collect();
        world
    }

    fn configure(&mut self) {
        let hash = pick(&mut self.rng, &["--object-format=sha1", "--object-format=sha256"]);
        self.git(&["init", "-q", "--template=", hash]);
        let rng = &mut self.rng;
        let mut config = fs::read(self.sandbox.repo.join(".git/config")).unwrap();
        for (setting, values) in [
            ("[core] autocrlf", &["false", "false", "true", "input"][..]),
            ("[core] eol", &["native", "crlf"]),
            ("[core] splitIndex", &["false", "false", "true"]),
            ("[index] version", &["2", "4"]),
            ("[fastimport] unpackLimit", &["0", "0", "100"]),
        ] {
            config.push_str(format!("{setting} = {}\n", pick(rng, values)));
        }
        self.sandbox.write(".git/config", config);
        self.sandbox
            .write(&self.global_ignore, if one_in(rng, 4) { words::ignore_rules(rng) } else { Vec::new() });
        for path in [self.global_ignore.with_file_name("attributes"), ".git/info/attributes".into()] {
            if one_in(rng, 8) {
                self.sandbox.write(path, words::attribute_rules(rng, false));
                self.has_outside_attributes = true;
            }
        }
    }

    fn invent_commit(&mut self) {
        for _ in 0..self.rng.usize(1..12) {
            let (path, entry) = (words::path(&mut self.rng), self.random_entry());
            let overlaps = |other: &BString| is_below(other, &path) || is_below(&path, other);
            if !self.committed.keys().any(overlaps) {
                self.committed.insert(path, entry);
            }
        }
        for _ in 0..self.rng.usize(..4) {
            let rules = (FileKind::File, words::ignore_rules(&mut self.rng));
            let path = self.rule_path(".gitignore");
            self.committed.insert(path, rules);
        }
        for _ in 0..self.rng.usize(..4) {
            let mut rules = words::attribute_rules(&mut self.rng, true);
            // A rule file in another encoding is one that Git itself cannot read.
            rules.push_str("\n.git* !working-tree-encoding\n");
            let path = self.rule_path(".gitattributes");
            self.committed.insert(path, (FileKind::File, rules));
        }
    }

    /// Blobs go in unconverted, as if they were committed before the attributes were.
    fn import_commit(&self) {
        let mut stream = b"commit refs/heads/main\ncommitter T <t@example.com> 1 +0000\ndata 0\n".to_vec();
        for (path, (kind, content)) in &self.committed {
            let mode = ["100644", "100755", "120000"][*kind as usize];
            let octal: String = path.iter().map(|byte| format!("\\{byte:03o}")).collect();
            stream.push_str(format!("M {mode} inline \"{octal}\"\ndata {}\n", content.len()));
            stream.extend(content);
        }
        let file = self.sandbox.top.join("import");
        fs::write(&file, stream).unwrap();
        output(
            self.sandbox.command("git").args(["fast-import", "--quiet"]).stdin(fs::File::open(file).unwrap()),
        );
    }

    fn random_entry(&mut self) -> Entry {
        match self.rng.usize(..8) {
            0 => (FileKind::Symlink, words::path(&mut self.rng).into()),
            1 => (FileKind::Executable, words::content(&mut self.rng)),
            _ => (FileKind::File, words::content(&mut self.rng)),
        }
    }

    pub(crate) fn committed_path(&mut self) -> BString {
        self.rng.choice(self.committed.keys()).unwrap().clone()
    }

    /// At the top, or beside a committed file.
    fn rule_path(&mut self, name: &str) -> BString {
        let beside = self.committed_path();
        let directory = beside.rfind_byte(b'/').filter(|_| self.rng.bool()).map_or(0, |slash| slash + 1);
        [&beside[..directory], name.as_bytes()].concat().into()
    }

    /// Some of these leave the file as Git would store it.
    pub(crate) fn edit(&mut self) {
        let path = self.committed_path();
        let Some((kind, content)) = self.read(&path) else { return };
        let is_plain = kind != FileKind::Symlink;
        match self.rng.usize(..14) {
            0 => self.remove(&path),
            1 => self.put(&path, (kind, [&content[..], b"more\n"].concat())),
            2 if is_plain => self.put(&path, (FileKind::Executable, content)),
            3 => self.put(&path, (FileKind::File, content)),
            4 => self.put(&path, self.committed[&path].clone()),
            5 if is_plain => self.put(&path, (kind, self.committed[&path].1.replace("\n", "\r\n"))),
            6 | 7 if is_plain => self.put(&path, (kind, content.replace("\r\n", "\n"))),
            8 | 9 if is_plain => self.put(&path, (kind, content.replacen("\n", "\r\n", 2))),
            10 if !path.contains_str(".git") => {
                let entry = self.random_entry();
                self.put(&path, entry);
            }
            11 => {
                let (path, rules) = (self.rule_path(".gitignore"), words::ignore_rules(&mut self.rng));
                self.put(&path, (FileKind::File, rules));
            }
            _ => self.add_file(),
        }
    }

    /// It takes the place of whatever is in its way.
    pub(crate) fn add_file(&mut self) {
        let (path, entry) = (words::path(&mut self.rng), self.random_entry());
        self.put(&path, entry);
    }

    /// Git may refuse a step, such as adding a file that is ignored or not in its encoding.
    pub(crate) fn change_index(&mut self) {
        let path = self.committed_path();
        let path = OsStr::from_bytes(&path);
        let mut git = self.sandbox.command("git");
        git.arg("--literal-pathspecs");
        match self.rng.usize(..8) {
            0 => git.args(["add", "-A"]),
            1 => git.args(["add", "-f", "."]),
            2 => git.args(["add", "-N", "."]),
            3 => git.args(["add", "--"]).arg(path),
            4 => git.args(["rm", "-qf", "--cached", "--"]).arg(path),
            5 => git.args(["update-index", "--chmod=+x", "--"]).arg(path),
            6 => git.args(["update-index", "--assume-unchanged", "--"]).arg(path),
            _ if path.as_bytes().contains_str(".git") => return,
            _ => git.args(["update-index", "--skip-worktree", "--"]).arg(path),
        };
        git.output().unwrap();
    }

    pub(crate) fn at(&self, path: &[u8]) -> PathBuf {
        self.sandbox.repo.join(OsStr::from_bytes(path))
    }

    /// The file or link at a path that leads through directories alone.
    pub(crate) fn read(&self, path: &[u8]) -> Option<Entry> {
        if !parents(path).all(|parent| self.is_directory(parent)) {
            return None;
        }
        let path = self.at(path);
        let metadata = path.symlink_metadata().ok().filter(|metadata| !metadata.is_dir())?;
        if metadata.is_symlink() {
            return Some((
                FileKind::Symlink,
                path.read_link().unwrap().into_os_string().into_encoded_bytes(),
            ));
        }
        let is_executable = metadata.permissions().mode() & 0o100 != 0;
        Some((if is_executable { FileKind::Executable } else { FileKind::File }, fs::read(path).unwrap()))
    }

    pub(crate) fn put(&self, path: &[u8], (kind, content): Entry) {
        for parent in parents(path).filter(|parent| !self.is_directory(parent)) {
            self.remove(parent);
            fs::create_dir(self.at(parent)).unwrap();
        }
        self.remove(path);
        if kind == FileKind::Symlink {
            return symlink(OsStr::from_bytes(&content), self.at(path)).unwrap();
        }
        fs::write(self.at(path), content).unwrap();
        let mode = if kind == FileKind::Executable { 0o755 } else { 0o644 };
        fs::set_permissions(self.at(path), Permissions::from_mode(mode)).unwrap();
    }

    pub(crate) fn remove(&self, path: &[u8]) {
        if self.is_directory(path) {
            fs::remove_dir_all(self.at(path)).unwrap();
        } else if self.at(path).symlink_metadata().is_ok() {
            fs::remove_file(self.at(path)).unwrap();
        }
    }

    fn is_directory(&self, path: &[u8]) -> bool {
        self.at(path).symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
    }

    pub(crate) fn git(&self, args: &[&str]) -> Vec<u8> {
        output(self.sandbox.command("git").args(args))
    }

    pub(crate) fn settings(&self, jobs: usize) -> Settings {
        let mut settings =
            Settings::new(UserDirs { home: Some(self.sandbox.home.clone()), ..UserDirs::NONE });
        settings.jobs = Some(jobs.try_into().unwrap());
        settings
    }
}

pub(crate) fn output(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", output.stderr.as_bstr());
    output.stdout
}

pub(crate) fn parents(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    path.find_iter("/").map(|slash| &path[..slash])
}

fn is_below(path: &[u8], directory: &[u8]) -> bool {
    parents(path).any(|parent| parent == directory)
}
