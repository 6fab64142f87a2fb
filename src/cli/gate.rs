//! `treeproof gate`.

use std::ffi::OsString;
use std::io::{self, Write};

use serde::Serialize;

use super::changes::write_changes;
use super::conditions::{GateOptions, headline, judge, log, tell, write_gate, write_headline};
use super::context::{Context, Outcome};
use super::findings::write_findings;
use super::github::{self, Format};
use crate::release::{CommandOutcome, CommandReport, Gate, GateReport, TagName, Verdict, run_gated};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  treeproof gate --run -- cargo publish")]
pub(super) struct Args {
    /// Demand that this tag's name is free, or that the tag is on this commit
    #[arg(long, value_name = "NAME")]
    tag: Option<TagName>,
    /// How to report
    #[arg(long, value_name = "FORMAT", default_value = "text", conflicts_with = "json")]
    format: Format,
    #[command(flatten)]
    gate: GateOptions,
    /// A command to run if the gate holds. The tree is proven again after it
    #[arg(value_name = "COMMAND", last = true, help_heading = None::<&str>)]
    command: Vec<OsString>,
}

/// The result of `treeproof gate`.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct GateOutput {
    #[serde(flatten)]
    gate: GateReport,
    /// Null where no command was given.
    command: Option<CommandReport>,
}

pub(super) fn run(args: Args, context: &Context) -> Outcome {
    let gate = Gate { tag: args.tag.as_ref(), ..args.gate.into_gate(context) };
    let (mut report, proven) = judge(&gate, context);
    let mut command = None;
    if !args.command.is_empty() {
        if args.format == Format::Text {
            tell(context, |out| write_gate(out, &report))?;
        }
        let ran =
            run_gated(proven.as_ref(), &args.command, gate.directory, context.common.json, &gate.settings);
        report.verdict = ran.outcome.verdict(report.verdict);
        log(context, "gate", &report, &ran.detail)?;
        command = Some(ran);
    }
    let output = GateOutput { gate: report, command };
    let verdict = output.gate.verdict;
    match (args.format, &output.command) {
        (Format::Github, _) => github::publish(&for_github(&output))?,
        (Format::Text, Some(ran)) if !context.common.json => {
            tell(context, |out| write_command(out, verdict, ran))?
        }
        (Format::Text, _) => context.report(&output, |out| write_gate(out, &output.gate))?,
    }
    Ok(verdict.into())
}

fn write_command(out: &mut dyn Write, verdict: Verdict, ran: &CommandReport) -> io::Result<()> {
    if ran.outcome == CommandOutcome::NotRun {
        return writeln!(out, "{}.", ran.detail);
    }
    write_headline(out, verdict, &ran.detail)?;
    write_changes(out, &ran.changes)?;
    ran.after.iter().try_for_each(|after| write_findings(out, &after.findings))
}

fn for_github(GateOutput { gate, command }: &GateOutput) -> github::Step<'_> {
    let last_check = command.as_ref().and_then(|ran| ran.after.as_ref()).unwrap_or(&gate.check);
    github::Step {
        verdict: gate.verdict.name(),
        exit: gate.verdict.into(),
        headline: command.as_ref().map_or_else(|| headline(gate), |ran| ran.detail.clone()),
        outputs: vec![("commit", &gate.commit), ("tree", &gate.tree), ("digest", &gate.digest)],
        conditions: &gate.conditions,
        check: last_check,
    }
}
