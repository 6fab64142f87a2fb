//! Arguments, environment, rendering and exit codes. Nothing outside this folder prints or exits.

mod args;
mod changes;
mod check;
mod compare;
mod completions;
mod conditions;
mod context;
mod findings;
mod fingerprint;
mod gate;
mod github;
mod guard;
mod hook;
mod init;
mod man;
mod progress;
mod prove;
mod run;
#[cfg(test)]
mod schemas;
mod status;
mod style;
mod tag;
mod verify;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

use args::Cli;
use context::{Context, Exit};

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    std::panic::catch_unwind(run).unwrap_or(Exit::Unknown).into()
}

fn run() -> Exit {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.print().is_ok() && !error.use_stderr() => return Exit::Yes,
        Err(_) => return hook::answer_misuse().unwrap_or(Exit::Unknown),
    };
    let context = Context::new(cli.common);
    cli.command.run(&context).unwrap_or_else(|error| {
        // The exit code already says that nothing was proven, so a lost message changes nothing.
        let _ = writeln!(anstream::stderr(), "treeproof: {error}");
        Exit::Unknown
    })
}
