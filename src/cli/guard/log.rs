//! `treeproof guard log`.

use serde::Serialize;

use super::{Project, timestamp};
use crate::cli::context::{Exit, Outcome};
use crate::store::LogEntry;
use crate::text::{counted, inert, quoted};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  treeproof guard log -n 5")]
pub(super) struct Args {
    /// Show only the last N entries
    #[arg(short = 'n', long, value_name = "N", default_value_t = 50)]
    limit: usize,
    /// Show every work tree's entries
    #[arg(long)]
    all: bool,
}

/// The report of `treeproof guard log`.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(in crate::cli) struct Report {
    /// The version of this format.
    schema: u32,
    /// Oldest first.
    entries: Vec<LogEntry>,
    /// Lines of the log, of any work tree, that could not be read.
    damaged_lines: usize,
}

pub(super) fn run(args: Args, project: &Project) -> Outcome {
    let log = project.store.log()?;
    let mut entries = log.entries;
    entries.retain(|entry| args.all || entry.project == project.tree.root.to_string_lossy());
    entries.drain(..entries.len().saturating_sub(args.limit));
    let report = Report { schema: 1, entries, damaged_lines: log.damaged_lines };
    project.context.report(&report, |out| {
        for entry in &report.entries {
            let mut line = format!("{} {:<8} {:<12}", timestamp(entry.time), entry.event, entry.outcome);
            if args.all {
                line += &format!(" {}", quoted(entry.project.as_bytes()));
            }
            if let Some(session) = &entry.session {
                line += &format!(" [{session:.8}]");
            }
            writeln!(out, "{}", inert(format!("{line} {}", entry.detail).trim_end().as_bytes()))?;
        }
        match report.damaged_lines {
            0 if report.entries.is_empty() => writeln!(out, "Nothing is logged for this work tree."),
            0 => Ok(()),
            lines => writeln!(out, "{} of the log could not be read.", counted(lines as u64, "line")),
        }
    })?;
    Ok(Exit::Yes)
}
