//! `treeproof prove`.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;

use super::conditions::{GateOptions, judge, tell, write_gate};
use super::context::{Context, Outcome, print_bytes};
use crate::release::{Gate, GateReport, proof};
use crate::text::quoted_path;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  treeproof prove --run --sign-key ~/.ssh/id_ed25519 -o ../proof.json")]
pub(super) struct Args {
    /// An SSH private key, or the public half of one in the agent. `verify` accepts no unsigned proof
    #[arg(long, value_name = "KEY")]
    sign_key: Option<PathBuf>,
    /// Where to write the proof, best outside the work tree [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    gate: GateOptions,
}

/// The result of `treeproof prove`, unless the proof itself goes to standard output.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct ProveOutput {
    #[serde(flatten)]
    gate: GateReport,
    /// Null where no proof was written.
    proof: Option<Written>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Written {
    signed: bool,
}

pub(super) fn run(args: Args, context: &Context) -> Outcome {
    let gate = Gate { whole_commit: true, ..args.gate.into_gate(context) };
    let (mut report, proven) = judge(&gate, context);
    let key = args.sign_key.map(|key| context.directory().join(key));
    let file = args.output.filter(|file| file != "-");
    let mut written = None;
    match proven.map(|proven| proof::write(&proven, key.as_deref())) {
        Some(Ok(text)) => {
            match &file {
                Some(file) => fs::write(context.directory().join(file), text)
                    .map_err(|error| format!("cannot write {}: {error}", quoted_path(file)))?,
                None => print_bytes(|out| out.write_all(&text))?,
            }
            written = Some(Written { signed: key.is_some() });
        }
        Some(Err(error)) => report.overturn(error.condition()),
        None => {}
    }
    let output = ProveOutput { gate: report, proof: written };
    if file.is_some() || (context.common.json && output.proof.is_none()) {
        context.report(&output, |out| write_report(out, &output))?;
    } else {
        tell(context, |out| write_report(out, &output))?;
    }
    Ok(output.gate.verdict.into())
}

fn write_report(out: &mut dyn Write, output: &ProveOutput) -> io::Result<()> {
    write_gate(out, &output.gate)?;
    let what = match output.proof {
        Some(Written { signed: true }) => "a signed proof",
        Some(Written { signed: false }) => {
            "an unsigned proof, which `treeproof verify` will not accept; see --sign-key"
        }
        None => "no proof",
    };
    writeln!(out, "treeproof wrote {what}")
}
