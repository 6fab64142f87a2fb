//! A check made ready to run: its command, and its pathspecs resolved.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use bstr::{BString, ByteSlice};
use sha2::{Digest, Sha256};

use super::Error;
use crate::fingerprint::Coverage;
use crate::platform::programs::{shell, with_extension};
use crate::policy::{Check, Run};
use crate::scan::Scope;

pub(crate) struct Task {
    pub(crate) name: String,
    pub(crate) definition: String,
    pub(crate) timeout: Option<Duration>,
    /// From `run -- COMMAND`. Its passes are kept apart from those of named checks.
    pub(super) is_bare: bool,
    pub(super) inputs: Scope,
    pub(super) watch: Option<Scope>,
    pub(super) pin: Option<Scope>,
    /// Pins that name one file each. Only these reach an ignored file, so that pinning `tests` does not
    /// pin its `__pycache__`.
    pub(super) named_pins: Vec<BString>,
    pub(crate) env: Vec<String>,
    pub(super) root: PathBuf,
    directory: PathBuf,
    line: Line,
}

enum Line {
    Shell(String),
    Arguments(Vec<OsString>),
}

/// The SHA-256 of all that the policy says of a check, however it was spelled in TOML.
pub(crate) fn definition(check: &Check) -> String {
    let json = serde_json::to_vec(check).expect("a check is strings and lists of them");
    hex::encode(Sha256::new_with_prefix("treeproof check v1\0").chain_update(json).finalize())
}

impl Task {
    pub(crate) fn new(root: &Path, name: &str, check: &Check) -> Result<Self, Error> {
        let scope = |key, pathspecs: &[String]| {
            let invalid = |why| Error::Pathspec { check: name.to_owned(), key, why };
            Scope::parse(pathspecs, Path::new(""), root).map_err(|error| invalid(error.to_string()))
        };
        let optional = |key, list: &[String]| (!list.is_empty()).then(|| scope(key, list)).transpose();
        let pin = optional("pin", &check.pin)?;
        let mut named_pins: Vec<_> = pin.iter().flat_map(Scope::pathspecs).collect();
        named_pins
            .retain(|path| path.find_byteset(":*?[\\").is_none() && !root.join(path.to_string()).is_dir());
        Ok(Self {
            name: name.to_owned(),
            definition: definition(check),
            timeout: check.timeout,
            is_bare: false,
            inputs: scope("inputs", &check.inputs)?,
            watch: optional("watch", &check.watch)?,
            pin,
            named_pins,
            env: check.env.clone(),
            root: root.to_owned(),
            directory: root.to_owned(),
            line: match &check.run {
                Run::Shell(script) => Line::Shell(script.clone()),
                Run::Arguments(words) => Line::Arguments(words.iter().map(Into::into).collect()),
            },
        })
    }

    pub(crate) fn all(root: &Path, checks: &[(&str, &Check)]) -> Result<Vec<Self>, Error> {
        checks.iter().map(|(name, check)| Self::new(root, name, check)).collect()
    }

    /// A command with no policy, run where it was typed: in `prefix` below `root`. `words` is not empty.
    pub(crate) fn bare(root: &Path, prefix: &Path, words: Vec<OsString>) -> Self {
        let mut hasher = Sha256::new_with_prefix("treeproof command v1\0");
        for part in [prefix.as_os_str()].into_iter().chain(words.iter().map(OsString::as_os_str)) {
            hasher.update(part.as_encoded_bytes());
            hasher.update("\0");
        }
        Self {
            name: words[0].to_string_lossy().into_owned(),
            definition: hex::encode(hasher.finalize()),
            timeout: None,
            is_bare: true,
            inputs: Scope::default(),
            watch: None,
            pin: None,
            named_pins: Vec::new(),
            env: Vec::new(),
            root: root.to_owned(),
            directory: root.join(prefix),
            line: Line::Arguments(words),
        }
    }

    pub(super) fn command(&self) -> Command {
        match &self.line {
            Line::Arguments(words) => program(&self.directory, &words[0], &words[1..]),
            Line::Shell(script) => {
                let mut command = shell(script);
                command.current_dir(&self.directory);
                command
            }
        }
    }
}

/// A command that runs in `directory`, an absolute path, where a program such as `./build` is found too.
pub(crate) fn program(directory: &Path, name: &OsStr, arguments: &[OsString]) -> Command {
    let is_path = Path::new(name).components().count() > 1;
    let mut command = Command::new(with_extension(if is_path { directory.join(name) } else { name.into() }));
    command.args(arguments).current_dir(directory);
    command
}

/// What one walk must read to give the keys of all these tasks.
pub(crate) fn coverage(tasks: &[Task]) -> Coverage {
    let named = tasks.iter().filter(|task| !task.named_pins.is_empty()).map(|task| {
        Scope::parse(&task.named_pins, Path::new(""), &task.root).expect("these were parsed as `pin`")
    });
    let watched: Vec<_> = tasks.iter().filter_map(|task| task.watch.clone()).chain(named).collect();
    Coverage { watch: (!watched.is_empty()).then(|| Scope::covering(&watched)), ..Coverage::default() }
}
