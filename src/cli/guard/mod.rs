//! `treeproof guard`: sets up the Stop guard, and shows what it did.

pub(super) mod doctor;
pub(super) mod install;
pub(super) mod lock;
pub(super) mod log;
mod person;
mod status;
mod trust;

use std::error::Error;
use std::io::Write;
use std::time::{Duration, UNIX_EPOCH};

use serde::Serialize;

use super::context::{Context, Exit, Outcome};
use crate::guard::{Gauge, WorkTree};
use crate::repo;
use crate::store::{LogEntry, Store};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  treeproof init\n  treeproof guard install\n  treeproof guard trust")]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Add the guard's hooks to an agent host's settings
    Install(install::Args),
    /// Take the guard's hooks out again (a person only)
    #[command(after_help = "Example:\n  treeproof guard uninstall")]
    Uninstall(install::Args),
    /// Review the policy, and let the guard run it in this repository (a person only)
    #[command(after_help = "Example:\n  treeproof guard trust")]
    Trust,
    /// Switch the guard off for this repository (a person only)
    #[command(after_help = "Example:\n  treeproof guard untrust")]
    Untrust,
    /// Lift this work tree's holds and return all attempts, without a pass (a person only)
    #[command(after_help = "Example:\n  treeproof guard release")]
    Release,
    /// Refuse "done" while these files differ from what they are now
    Lock(lock::Args),
    /// End the test lock (a person only)
    #[command(after_help = "Example:\n  treeproof guard unlock")]
    Unlock,
    /// Tell whether an agent left this work tree unverified
    #[command(after_help = "Example:\n  treeproof guard status --json")]
    Status,
    /// Show what the guard and the release gate did here
    Log(log::Args),
    /// Tell whether the guard is installed, trusted and firing, and what to do next
    #[command(after_help = "Example:\n  treeproof guard doctor")]
    Doctor,
}

pub(super) fn run(args: Args, context: &Context) -> Outcome {
    let for_people = match args.command {
        Command::Uninstall(_) => Some("uninstall"),
        Command::Trust => Some("trust"),
        Command::Untrust => Some("untrust"),
        Command::Release => Some("release"),
        Command::Unlock => Some("unlock"),
        Command::Install(_) | Command::Lock(_) | Command::Status | Command::Log(_) | Command::Doctor => None,
    };
    if let Some((command, reason)) = for_people.and_then(|command| Some((command, person::absence()?))) {
        return refuse(context, &format!("`treeproof guard {command}` is for a person, and {reason}"));
    }
    match args.command {
        Command::Install(args) => install::install(args, context),
        Command::Uninstall(args) => install::uninstall(args, context),
        Command::Trust => trust::trust(&Project::open(context)?),
        Command::Untrust => trust::untrust(&Project::open(context)?),
        Command::Release => trust::release(&Project::open(context)?),
        Command::Lock(args) => lock::lock(args, &Project::open(context)?),
        Command::Unlock => lock::unlock(&Project::open(context)?),
        Command::Status => status::run(&Project::open(context)?),
        Command::Log(args) => log::run(args, &Project::open(context)?),
        Command::Doctor => doctor::run(&Project::open(context)?),
    }
}

/// The report of `treeproof guard trust`, `untrust`, `release` and `unlock`, and of a refusal.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Done<'a> {
    /// The version of this format.
    schema: u32,
    /// Whether the command was refused, and changed nothing.
    refused: bool,
    /// What happened, for people.
    message: &'a str,
}

fn refuse(context: &Context, message: &str) -> Outcome {
    context.report(&Done { schema: 1, refused: true, message }, |_| Ok(()))?;
    writeln!(anstream::stderr(), "treeproof: refused: {message}")?;
    Ok(Exit::No)
}

/// The work tree that a command was started in.
struct Project<'a> {
    context: &'a Context,
    location: repo::Location,
    tree: WorkTree,
    store: Store,
}

impl<'a> Project<'a> {
    fn open(context: &'a Context) -> Result<Self, Box<dyn Error>> {
        let location = repo::locate(context.directory())?;
        let store = Store::for_work_tree(&location.root)?;
        Ok(Self { context, tree: WorkTree::from(&location), location, store })
    }

    fn gauge(&self) -> Gauge {
        Gauge::new(self.context.settings())
    }

    fn log(&self, event: &str, detail: &str) -> std::io::Result<()> {
        match self.store.append(LogEntry::new(&self.tree.root, event, "done", detail)) {
            Ok(()) => Ok(()),
            Err(error) => writeln!(anstream::stderr(), "treeproof: this was not logged: {error}"),
        }
    }

    fn done(&self, event: &str, message: &str) -> Outcome {
        self.log(event, message)?;
        self.context
            .report(&Done { schema: 1, refused: false, message }, |out| writeln!(out, "{message}"))?;
        Ok(Exit::Yes)
    }
}

/// Seconds since 1970, in RFC 3339.
fn timestamp(seconds: u64) -> impl std::fmt::Display {
    const END_OF_9999: u64 = 253_402_300_799;
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(seconds.min(END_OF_9999)))
}
