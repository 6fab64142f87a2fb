//! Runs each case under `test-repos/` as a test of its own name.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Completion, Failed, Trial};

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/test-repos");

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut trials = Vec::new();
    // The cases are written for GNU tools.
    let groups: &[&str] =
        if cfg!(target_os = "linux") { &["damaged", "fingerprint", "hidden", "ordinary"] } else { &[] };
    for group in groups {
        for entry in fs::read_dir(Path::new(CASES).join(group))? {
            let case = entry?.path();
            let name = format!("{group}/{}", case.file_stem().unwrap_or_default().display());
            trials.push(Trial::ignorable_test(name, move || run(&case)));
        }
    }
    trials.sort_by(|left, right| left.name().cmp(right.name()));
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

fn run(case: &Path) -> Result<Completion, Failed> {
    let runner = Path::new(CASES).join("run");
    let output = Command::new("bash").arg(runner).arg(env!("CARGO_BIN_EXE_treeproof")).arg(case).output()?;
    let said = String::from_utf8_lossy(&output.stdout);
    if output.status.success() {
        return Ok(Completion::Completed);
    }
    match said.lines().find_map(|line| line.split_once(": SKIP ")) {
        Some((_, reason)) if said.ends_with("0 failed, 1 skipped\n") => Ok(Completion::ignored_with(reason)),
        Some(_) | None => Err(format!("{said}{}", String::from_utf8_lossy(&output.stderr)).into()),
    }
}
