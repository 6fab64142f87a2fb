//! `treeproof guard lock` and `unlock`.

use std::ffi::OsString;

use serde::Serialize;

use super::Project;
use crate::cli::context::{Exit, Outcome, pathspecs};
use crate::fingerprint::{self, Coverage};
use crate::guard::trust::{Enrolment, Offer};
use crate::guard::{listing, locks};
use crate::scan::Scope;
use crate::text::{counted, quoted};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  treeproof guard lock tests/parser.rs")]
pub(super) struct Args {
    /// Git pathspecs of the files to lock
    #[arg(value_name = "PATHSPEC", required = true)]
    pathspecs: Vec<OsString>,
}

/// The report of `treeproof guard lock`.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(in crate::cli) struct Report {
    /// The version of this format.
    schema: u32,
    /// How many files this command added to the lock.
    added: usize,
    /// How many files are locked now.
    locked: usize,
    /// Selected files that were locked before and have changed since. Their records stay.
    changed: Vec<String>,
}

pub(super) fn lock(args: Args, project: &Project) -> Outcome {
    let Project { context, location, tree, store } = project;
    let scope =
        Scope::parse(&pathspecs(args.pathspecs), &location.prefix_of(context.directory())?, &tree.root)?;
    let coverage = Coverage { scope, ..Coverage::default() };
    let selected = fingerprint::measure(&context.repo()?, &coverage, &context.settings())?.manifest;
    if selected.records().is_empty() {
        return Err("those pathspecs select no file on disk that is not ignored".into());
    }
    let locks::Locked { added, total, changed } = locks::lock(store, tree, &selected)?;
    let summary = format!("Locked {}; {total} in all.", counted(added as u64, "more file"));
    let summary = if added == total { format!("Locked {}.", counted(total as u64, "file")) } else { summary };
    project.log("lock", &summary)?;
    let names = changed.iter().map(|path| quoted(path).to_string()).collect();
    context.report(&Report { schema: 1, added, locked: total, changed: names }, |out| {
        writeln!(out, "{summary} The lock ends when the checks pass with them intact.")?;
        if !changed.is_empty() {
            writeln!(out, "Changed since they were locked, and not locked anew: {}", listing(&changed))?;
        }
        match Enrolment::read(store, tree, Offer::from_env().as_ref()) {
            Some(_) => Ok(()),
            None => writeln!(out, "It has no effect until a person runs `treeproof guard trust`."),
        }
    })?;
    Ok(if changed.is_empty() { Exit::Yes } else { Exit::No })
}

pub(super) fn unlock(project: &Project) -> Outcome {
    let ended = locks::unlock(&project.store, &project.tree)?;
    project.done("unlock", if ended { "The test lock is ended." } else { "No file was locked." })
}
