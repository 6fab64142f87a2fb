//! The commands, and the flags that they all share.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ColorChoice, Parser, Subcommand};

use super::context::{Context, Outcome};

/// Prove what is in a Git work tree, by reading every file
#[derive(Parser)]
#[command(name = "treeproof", version)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub(super) command: Command,
    #[command(flatten)]
    pub(super) common: Common,
}

#[derive(Subcommand)]
pub(super) enum Command {
    Check(super::check::Args),
    Fingerprint(super::fingerprint::Args),
    Compare(super::compare::Args),
    Init(super::init::Args),
    Run(super::run::Args),
    Status(super::status::Args),
    Guard(super::guard::Args),
    Hook(super::hook::Args),
    Gate(super::gate::Args),
    Tag(super::tag::Args),
    Prove(super::prove::Args),
    Verify(super::verify::Args),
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
