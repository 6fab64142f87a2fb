//! The commands, and the flags that they all share.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ColorChoice, Parser, Subcommand};

use super::context::{Context, Outcome};

const AFTER_HELP: &str = "Exit codes:
  0  CLEAN, UNCHANGED, passed
  1  DIRTY, CHANGED, failed, refused
  2  UNKNOWN: not measured, or a usage error

Example:
  treeproof check && cargo publish";

/// Prove what is in a Git work tree, by reading every file
#[derive(Parser)]
#[command(name = "treeproof", version, after_help = AFTER_HELP)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub(super) command: Command,
    #[command(flatten)]
    pub(super) common: Common,
}

// Building the arguments of every command would show in a run on a small tree.
#[derive(Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Say whether the work tree is exactly its commit: CLEAN, DIRTY or UNKNOWN
    Check(super::check::Args),
    /// Print a stamp of what is on disk, to compare later
    Fingerprint(super::fingerprint::Args),
    /// Say whether the tree is the one that a stamp was taken of: UNCHANGED, CHANGED or UNKNOWN
    Compare(super::compare::Args),
    /// Write a first .treeproof.toml from the project's build files
    Init(super::init::Args),
    /// Run checks, and record a pass for the exact tree that they ran on
    Run(super::run::Args),
    /// Say which checks have passed on the tree as it is, and what changed since the others did
    Status(super::status::Args),
    /// Keep a coding agent from saying "done" on a tree that has not passed its checks
    Guard(super::guard::Args),
    /// Answer an agent host's hook; `treeproof guard install` sets the host up to call it
    Hook(super::hook::Args),
    /// Say whether this commit may be released; with a command, run it only then
    Gate(super::gate::Args),
    /// Pass the release gate, then make an annotated tag on the proven commit
    Tag(super::tag::Args),
    /// Pass the release gate, then write a proof that others can verify
    Prove(super::prove::Args),
    /// Accept a proof only with a trusted signature, and only for one commit
    Verify(super::verify::Args),
    /// Print a shell's completion script
    Completions(super::completions::Args),
    /// Write a man page for each command into a directory
    Man(super::man::Args),
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Outcome {
        match self {
            Self::Check(args) => super::check::run(args, context),
            Self::Fingerprint(args) => super::fingerprint::run(args, context),
            Self::Compare(args) => super::compare::run(args, context),
            Self::Init(args) => super::init::run(args, context),
            Self::Run(args) => super::run::run(args, context),
            Self::Status(args) => super::status::run(args, context),
            Self::Guard(args) => super::guard::run(args, context),
            Self::Hook(args) => super::hook::run(args, context),
            Self::Gate(args) => super::gate::run(args, context),
            Self::Tag(args) => super::tag::run(args, context),
            Self::Prove(args) => super::prove::run(args, context),
            Self::Verify(args) => super::verify::run(args, context),
            Self::Completions(args) => super::completions::run(args),
            Self::Man(args) => super::man::run(args, context),
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub(super) struct Common {
    /// Work as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub(super) directory: Option<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long, global = true)]
    pub(super) json: bool,
    /// Print no report; the exit code is the answer
    #[arg(short, long, global = true)]
    pub(super) quiet: bool,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto", global = true)]
    pub(super) color: ColorChoice,
    /// Threads to read with [default: one for each core, more while the disk is slow]
    #[arg(long, value_name = "N", global = true)]
    pub(super) jobs: Option<NonZeroUsize>,
    /// Give up on a measurement after this long, such as 90s or 5m [default: 10m]
    #[arg(long, value_name = "DURATION", value_parser = duration, global = true)]
    pub(super) timeout: Option<Duration>,
}

fn duration(text: &str) -> Result<Duration, humantime::DurationError> {
    match text.parse() {
        Ok(seconds) => Ok(Duration::from_secs(seconds)),
        Err(_) => humantime::parse_duration(text),
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    /// The examples hold pipes and lists, so each `treeproof` command in them is parsed alone.
    fn check_examples(command: &clap::Command, name: &str) {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let calls = help.split(['\n', '&', '|', '>', '(', ')']).map(str::trim);
        let calls: Vec<_> = calls.filter(|call| call.starts_with("treeproof ")).collect();
        assert!(calls.iter().any(|call| call.starts_with(name)), "{name} has no example");
        for call in calls {
            assert!(Cli::try_parse_from(shell_words::split(call).unwrap()).is_ok(), "{call}");
        }
        command
            .get_subcommands()
            .for_each(|inner| check_examples(inner, &format!("{name} {}", inner.get_name())));
    }

    #[test]
    fn each_command_has_an_example_that_parses() {
        Cli::command().debug_assert();
        let mut command = Cli::command().disable_help_subcommand(true);
        command.build();
        check_examples(&command, "treeproof");
    }
}
