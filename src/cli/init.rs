//! `treeproof init`.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use serde::Serialize;

use super::context::{Context, Exit, Outcome};
use crate::policy::FILE_NAME;
use crate::policy::starter::{self, Suggestion};
use crate::text::quoted_path;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  treeproof init && treeproof run")]
pub(super) struct Args {}

/// The result of `treeproof init`.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct InitReport {
    /// The version of this format: 1.
    schema: u32,
    /// False where a policy was there already.
    written: bool,
    /// The checks that were written.
    checks: Vec<Suggestion>,
}

pub(super) fn run(Args {}: Args, context: &Context) -> Outcome {
    let root = crate::repo::locate(context.directory())?.root;
    let path = root.join(FILE_NAME);
    let mut checks = starter::suggest(&root)?;
    let written = create(&path, &starter::render(&checks))
        .map_err(|error| format!("cannot write {}: {error}", quoted_path(&path)))?;
    if !written {
        checks.clear();
    }
    let report = InitReport { schema: 1, written, checks };
    context.report(&report, |out| write_report(out, &report))?;
    Ok(if written { Exit::Yes } else { Exit::No })
}

/// False where anything, even a dangling link, has that name.
fn create(path: &Path, text: &str) -> io::Result<bool> {
    let mut file = match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(false),
        file => file?,
    };
    match file.write_all(text.as_bytes()) {
        Ok(()) => Ok(true),
        // Half a policy would be in the way of the next try.
        Err(error) => fs::remove_file(path).and(Err(error)),
    }
}

fn write_report(out: &mut dyn Write, report: &InitReport) -> io::Result<()> {
    if !report.written {
        return writeln!(out, "{FILE_NAME} is there already, and was left as it is.");
    }
    if report.checks.is_empty() {
        writeln!(
            out,
            "Wrote {FILE_NAME} with no check: no test command of Cargo, npm, Python, Go or Make was found."
        )?;
        return writeln!(out, "Put yours under [checks.test], then run `treeproof run`.");
    }
    writeln!(out, "Wrote {FILE_NAME}:")?;
    for Suggestion { name, run, .. } in &report.checks {
        writeln!(out, "  {name}  {run}")?;
    }
    writeln!(out, "Try it with `treeproof run`, and commit it.")
}
