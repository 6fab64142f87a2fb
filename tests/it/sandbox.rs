//! A scratch folder with its own home, in which real Git and the binary run on an emptied environment.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

const GITCONFIG: &str = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n\
    [protocol \"file\"]\nallow = always\n[maintenance]\nauto = false\n[gc]\nauto = 0\n";

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_treeproof");

pub(crate) struct Sandbox {
    _scratch: TempDir,
    /// Holds `home` and `repo`.
    pub(crate) top: PathBuf,
    pub(crate) home: PathBuf,
    /// Where commands run.
    pub(crate) repo: PathBuf,
}

impl Sandbox {
    /// `repo` is an empty folder.
    pub(crate) fn empty() -> Self {
        let scratch = TempDir::new().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        let (home, repo) = (top.join("home"), top.join("repo"));
        fs::create_dir(&home).unwrap();
        fs::create_dir(&repo).unwrap();
        fs::write(home.join(".gitconfig"), GITCONFIG).unwrap();
        Self { _scratch: scratch, top, home, repo }
    }

    /// `repo` holds `a.txt` and `dir/b.txt`, committed.
    pub(crate) fn new() -> Self {
        let sandbox = Self::empty();
        sandbox.sh("git init -q && mkdir dir && echo alpha >a.txt && echo beta >dir/b.txt");
        sandbox.commit();
        sandbox
    }

    /// A command in `repo`, with the binary under test first on its `PATH`.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut path = Path::new(BINARY).parent().unwrap().as_os_str().to_owned();
        path.push(":");
        path.push(std::env::var_os("PATH").unwrap());
        let mut command = Command::new(program);
        command
            .current_dir(&self.repo)
            .stdin(Stdio::null())
            .env_clear()
            .env("PATH", path)
            .env("HOME", &self.home)
            .env("LANG", "C.UTF-8")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    /// Runs a script that must succeed, and returns its output without the last line end.
    #[track_caller]
    pub(crate) fn sh(&self, script: &str) -> String {
        let ran = self.attempt(script);
        assert_eq!(ran.code, Some(0), "{script}\n{ran:#?}");
        ran.stdout.trim_end().to_owned()
    }

    /// Runs a script that may fail.
    pub(crate) fn attempt(&self, script: &str) -> Ran {
        self.command("bash").args(["-ec", script]).output().unwrap().into()
    }

    /// Whether `probe` succeeds. If not, the test says that it is skipped.
    pub(crate) fn can(&self, probe: &str) -> bool {
        let works = self.attempt(probe).code == Some(0);
        if !works {
            // Past the harness's capture, so that it shows in a run that passes.
            std::io::stderr().write_all(format!("skipped: needs `{probe}`\n").as_bytes()).unwrap();
        }
        works
    }

    pub(crate) fn commit(&self) {
        self.sh("git add -A && git commit -q --allow-empty -m commit");
    }

    pub(crate) fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.repo.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub(crate) fn treeproof(&self, args: &[&str]) -> Ran {
        self.command(BINARY).args(args).output().unwrap().into()
    }
}

#[derive(Debug)]
pub(crate) struct Ran {
    /// `None` after a signal.
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Ran {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    /// Standard output or standard error holds `text`.
    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "no {text:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}
