//! `treeproof tag`.

use serde::Serialize;

use super::conditions::{GateOptions, judge, log, write_gate};
use super::context::{Context, Outcome};
use crate::release::{Gate, GateReport, Message, TagName, TagReport, make_tag};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  treeproof tag v1.2.0 --run --sign && git push origin v1.2.0")]
pub(super) struct Args {
    /// The tag's name, which must be free
    name: TagName,
    /// The tag's message; each use adds a paragraph [default: the name]
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    message: Vec<Message>,
    /// Sign it, with Git's signing settings
    #[arg(short, long)]
    sign: bool,
    #[command(flatten)]
    gate: GateOptions,
}

/// The result of `treeproof tag`.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct TagOutput {
    #[serde(flatten)]
    gate: GateReport,
    /// Null where no tag was made.
    tag: Option<TagReport>,
}

pub(super) fn run(args: Args, context: &Context) -> Outcome {
    let name = &args.name;
    let gate = Gate { tag: Some(name), makes_tag: true, ..args.gate.into_gate(context) };
    let (mut report, proven) = judge(&gate, context);
    let mut tag = None;
    match proven.map(|proven| make_tag(&proven, name, &args.message, args.sign)) {
        Some(Ok(made)) => tag = Some(made),
        Some(Err(condition)) => report.overturn(condition),
        None => {}
    }
    let what = match &tag {
        Some(TagReport { signed: true, .. }) => format!("made the signed tag {name}"),
        Some(TagReport { signed: false, .. }) => format!("made the tag {name}"),
        None => format!("made no tag {name}"),
    };
    log(context, "tag", &report, &what)?;
    let output = TagOutput { gate: report, tag };
    context.report(&output, |out| {
        write_gate(out, &output.gate)?;
        writeln!(out, "treeproof {what}")
    })?;
    Ok(output.gate.verdict.into())
}
