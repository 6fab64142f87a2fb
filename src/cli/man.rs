//! `treeproof man`.

use std::fs;
use std::path::PathBuf;

use clap::CommandFactory;

use super::args::Cli;
use super::context::{Context, Exit, Outcome};
use crate::text::quoted_path;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  treeproof man ~/.local/share/man/man1")]
pub(super) struct Args {
    /// Where to write them; it is made if it is missing
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub(super) fn run(args: Args, context: &Context) -> Outcome {
    let folder = context.directory().join(&args.folder);
    fs::create_dir_all(&folder)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
        .map_err(|error| format!("cannot write to {}: {error}", quoted_path(&args.folder)))?;
    Ok(Exit::Yes)
}
