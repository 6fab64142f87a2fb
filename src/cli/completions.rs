//! `treeproof completions`.

use clap::CommandFactory;
use clap_complete::{Generator, Shell};

use super::args::Cli;
use super::context::{Exit, Outcome, print_bytes};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  treeproof completions bash > ~/.local/share/bash-completion/completions/treeproof"
)]
pub(super) struct Args {
    /// The shell to complete for
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub(super) fn run(args: Args) -> Outcome {
    let mut command = Cli::command().bin_name("treeproof");
    command.build();
    print_bytes(|out| args.shell.try_generate(&command, out))?;
    Ok(Exit::Yes)
}
