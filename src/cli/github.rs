//! `--format github`: annotations on standard output, step outputs and a job summary.
//!
//! The runner obeys any line of the log that looks like a command, so users' text is printed only inside
//! annotations, escaped.

use std::env;
use std::fs::OpenOptions;
use std::io::{self, Write};

use bstr::ByteSlice;

use super::context::{Exit, print_bytes};
use crate::release::{Condition, State, clean};
use crate::text::{inert, quoted};
use crate::{Finding, Report, Verdict};

/// A job summary may hold 1 MiB, and a path 4 KiB before it is escaped.
const SHOWN: usize = 50;
const CELL_BYTES: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Format {
    /// For people
    Text,
    /// For GitHub Actions: annotations, step outputs and a job summary
    Github,
}

pub(super) struct Step<'a> {
    pub(super) verdict: &'static str,
    pub(super) exit: Exit,
    pub(super) headline: String,
    /// Ids in hex. One that is missing is set to nothing.
    pub(super) outputs: Vec<(&'static str, &'a Option<String>)>,
    pub(super) conditions: &'a [Condition],
    pub(super) check: &'a Report,
}

impl<'a> Step<'a> {
    pub(super) fn of_check(check: &'a Report) -> Self {
        let verdict = match check.verdict {
            Verdict::Clean => "clean",
            Verdict::Dirty => "dirty",
            Verdict::Unknown => "unknown",
        };
        let outputs = vec![("commit", &check.commit), ("tree", &check.tree)];
        Self {
            verdict,
            exit: check.verdict.into(),
            headline: clean(check).detail,
            outputs,
            conditions: &[],
            check,
        }
    }
}

pub(super) fn publish(step: &Step) -> io::Result<()> {
    print_bytes(|out| write_annotations(out, step))?;
    append("GITHUB_STEP_SUMMARY", |out| write_summary(out, step))?;
    // Last, so that no later step sees a verdict from a step that then failed to report.
    append("GITHUB_OUTPUT", |out| {
        writeln!(out, "verdict={}", step.verdict)?;
        step.outputs
            .iter()
            .try_for_each(|(name, value)| writeln!(out, "{name}={}", value.as_deref().unwrap_or("")))
    })
}

/// Outside GitHub Actions the variable is not set, and there is nothing to write.
fn append(variable: &str, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let Some(path) = env::var_os(variable).filter(|path| !path.is_empty()) else { return Ok(()) };
    let mut text = Vec::new();
    write(&mut text)?;
    let appended =
        OpenOptions::new().append(true).create(true).open(path).and_then(|mut file| file.write_all(&text));
    appended.map_err(|error| io::Error::new(error.kind(), format!("cannot write ${variable}: {error}")))
}

fn write_annotations(out: &mut dyn Write, step: &Step) -> io::Result<()> {
    writeln!(out, "{}", step.verdict.to_uppercase())?;
    let level = if step.exit == Exit::Yes { "notice" } else { "error" };
    annotate(out, level, b"", step.verdict, &step.headline)?;
    for Condition { state, detail, remedy, .. } in
        step.conditions.iter().filter(|each| each.state != State::Held)
    {
        annotate(out, "error", b"", state.name(), &format!("{detail}. {}", remedy.as_deref().unwrap_or("")))?;
    }
    for finding in step.check.findings.iter().take(SHOWN) {
        let message = format!("{}. {}", describe(finding), finding.remedy);
        annotate(out, "error", &finding.path, finding.kind.name(), &message)?;
    }
    rest(step).iter().try_for_each(|rest| annotate(out, "error", b"", "findings", rest))?;
    step.check.notes.iter().try_for_each(|note| annotate(out, "notice", b"", "note", note))
}

fn annotate(out: &mut dyn Write, level: &str, path: &[u8], title: &str, message: &str) -> io::Result<()> {
    let data = |text: &str| {
        let escaped = text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        inert(escaped.as_bytes()).to_string()
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let file =
        if path.is_empty() { String::new() } else { format!("file={},", property(&path.to_str_lossy())) };
    writeln!(
        out,
        "::{level} {file}title={}::{}",
        property(&format!("treeproof {title}")),
        data(message.trim_end())
    )
}

fn describe(finding: &Finding) -> String {
    let mut parts = vec![finding.kind.name().to_owned()];
    parts.extend((!finding.path.is_empty()).then(|| quoted(&finding.path).to_string()));
    parts.extend(finding.detail.as_deref().map(str::to_owned));
    let hidden = finding.hidden_by.map(|cause| format!(" (git status misses it: {})", cause.explanation()));
    parts.join(": ") + hidden.as_deref().unwrap_or("")
}

fn rest(step: &Step) -> Option<String> {
    let rest = step.check.findings.len().saturating_sub(SHOWN);
    (rest > 0).then(|| format!("{rest} more findings are not shown; --json lists them all"))
}

fn write_summary(out: &mut dyn Write, step: &Step) -> io::Result<()> {
    writeln!(out, "\n### treeproof: {}\n\n{}\n", step.verdict.to_uppercase(), code(&step.headline))?;
    if !step.conditions.is_empty() {
        writeln!(out, "| State | Condition | Remedy |\n|---|---|---|")?;
    }
    for Condition { state, detail, remedy, .. } in step.conditions {
        writeln!(
            out,
            "| {} | {} | {} |",
            state.name(),
            code(detail),
            remedy.as_deref().map_or_else(String::new, code)
        )?;
    }
    if !step.check.findings.is_empty() {
        writeln!(out, "\n| Finding | Remedy |\n|---|---|")?;
    }
    for finding in step.check.findings.iter().take(SHOWN) {
        writeln!(out, "| {} | {} |", code(&describe(finding)), finding.remedy)?;
    }
    rest(step).iter().chain(&step.check.notes).try_for_each(|note| writeln!(out, "\n{}", code(note)))
}

/// Text that Markdown shows as it is. Inside `<code>`, GitHub makes no link of an address or a mention.
fn code(text: &str) -> String {
    let shown = inert(&text.as_bytes()[..text.floor_char_boundary(CELL_BYTES)]).to_string();
    let entity = |c: char| match c.is_ascii_punctuation() && !"./-,".contains(c) {
        true => format!("&#{};", u32::from(c)),
        false => c.to_string(),
    };
    format!("<code>{}</code>", shown.chars().map(entity).collect::<String>())
}
