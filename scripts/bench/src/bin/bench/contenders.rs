//! The commands that are timed.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Result;

pub const GIT: &str = "Git reading every file";
pub const GIX: &str = "gix status, fresh index";
pub const CHARTED: [&str; 6] = [GIT, GIX, "check", "fingerprint", "bare read", "git status, reading none"];

#[derive(Clone)]
pub struct Contender {
    pub name: &'static str,
    words: Vec<OsString>,
    directory: PathBuf,
    variables: Vec<(&'static str, OsString)>,
    input: Option<PathBuf>,
}

impl Contender {
    pub fn command(&self) -> Result<Command> {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).current_dir(&self.directory).envs(self.variables.iter().cloned());
        command.stdin(self.input.as_ref().map(File::open).transpose()?.map_or(Stdio::null(), Stdio::from));
        Ok(command)
    }

    fn with(&self, name: &'static str, arguments: &[&str]) -> Self {
        let words = self.words.iter().cloned().chain(arguments.iter().map(OsString::from)).collect();
        Self { name, words, ..self.clone() }
    }

    fn output(&self) -> Result<String> {
        Ok(String::from_utf8(self.command()?.output()?.stdout)?)
    }
}

/// Passes and guard state go to `scratch`, never to the user's store.
pub fn all(binary: &Path, repository: &Path, scratch: &Path, every_command: bool) -> Result<Vec<Contender>> {
    let program = |name, path: PathBuf| Contender {
        name,
        words: vec![path.into()],
        directory: repository.into(),
        variables: vec![("TREEPROOF_STATE_DIR", scratch.join("state").into())],
        input: None,
    };
    let here = std::env::current_exe()?;
    let treeproof = program("", binary.into());
    let bare_read = program("bare read", here.with_file_name("bare-read"));
    let git_fresh_index = concat!(env!("CARGO_MANIFEST_DIR"), "/../../test-repos/peers/git-fresh-index");
    let mut contenders = vec![
        program("", "bash".into()).with(GIT, &[git_fresh_index]),
        program(GIX, here.with_file_name("gix-status")),
        treeproof.with("check", &["check"]),
        treeproof.with("fingerprint", &["fingerprint"]),
        bare_read.with("bare read with blob ids", &["blob-id"]),
        bare_read.with("bare read with BLAKE3", &["blake3"]),
        bare_read,
        program("", "git".into())
            .with("git status, reading none", &["--no-optional-locks", "status", "--porcelain"]),
    ];
    if !every_command {
        return Ok(contenders);
    }
    let stamp = treeproof.with("", &["fingerprint"]).output()?;
    contenders.extend([
        treeproof.with("check --jobs 1", &["check", "--jobs", "1"]),
        treeproof.with("fingerprint --jobs 1", &["fingerprint", "--jobs", "1"]),
        treeproof.with("check -q", &["check", "-q"]),
        treeproof.with("check --json", &["check", "--json"]),
        treeproof.with("check --format github", &["check", "--format", "github"]),
        treeproof.with("fingerprint --manifest", &["fingerprint", "--manifest"]),
        treeproof.with("compare", &["compare", &stamp]),
        program("the library's check", here.with_file_name("library-call")),
        treeproof.with("--version", &["--version"]),
    ]);
    if repository.join(".treeproof.toml").try_exists()? {
        contenders.extend(with_policy(treeproof, scratch)?);
    }
    Ok(contenders)
}

/// The first, untimed round records the passes.
fn with_policy(mut treeproof: Contender, scratch: &Path) -> Result<Vec<Contender>> {
    let status: serde_json::Value =
        serde_json::from_str(&treeproof.with("", &["guard", "status", "--json"]).output()?)?;
    let digest = status["policy_digest"].as_str().ok_or("guard status gave no policy_digest")?;
    treeproof.variables.push(("TREEPROOF_TRUST", digest.into()));
    let hook = |name, event, event_name| -> Result<Contender> {
        let payload = serde_json::json!({
            "session_id": "bench",
            "cwd": treeproof.directory,
            "hook_event_name": event_name,
            "tool_name": "Bash",
            "tool_input": {"command": "cargo test && git log --oneline | head"},
        });
        let input = scratch.join(event_name);
        std::fs::write(&input, payload.to_string())?;
        Ok(Contender { input: Some(input), ..treeproof.with(name, &["hook", event]) })
    };
    Ok(vec![
        treeproof.with("run, pass on record", &["run"]),
        treeproof.with("status", &["status"]),
        hook("hook start", "start", "UserPromptSubmit")?,
        hook("hook pre-tool", "pre-tool", "PreToolUse")?,
        hook("hook stop", "stop", "Stop")?,
        treeproof.with("gate", &["gate"]),
        treeproof.with("prove", &["prove"]),
    ])
}
