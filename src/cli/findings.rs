//! Findings as text: paths that share a kind and a remedy stand together, and a long list is folded.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::style::{DIM, RED, YELLOW};
use crate::Finding;
use crate::text::{inert, quoted};

/// Paths shown for each group.
const SHOWN: usize = 20;

pub(super) fn write_findings(out: &mut dyn Write, findings: &[Finding]) -> io::Result<()> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for finding in findings {
        groups.entry((finding.kind, finding.hidden_by, finding.remedy)).or_default().push(finding);
    }
    for ((kind, hidden_by, remedy), group) in groups {
        let colour = if kind.is_difference() { RED } else { YELLOW };
        writeln!(out)?;
        for finding in group.iter().take(SHOWN) {
            write!(out, "  {colour}{}{colour:#}  ", kind.name())?;
            let detail = finding
                .detail
                .as_deref()
                .map(|detail| detail.lines().map(|line| inert(line.as_bytes()).to_string()));
            match (finding.path.is_empty(), detail.map(|lines| lines.collect::<Vec<_>>().join("\n    "))) {
                (true, Some(detail)) => writeln!(out, "{detail}")?,
                (false, Some(detail)) => writeln!(out, "{}: {detail}", quoted(&finding.path))?,
                (_, None) => writeln!(out, "{}", quoted(&finding.path))?,
            }
        }
        if group.len() > SHOWN {
            writeln!(out, "  {DIM}and {} more; --json lists them all{DIM:#}", group.len() - SHOWN)?;
        }
        if let Some(hidden_by) = hidden_by {
            let misses = if kind == crate::Kind::IndexFlag { "would miss an edit" } else { "misses this" };
            writeln!(out, "    git status {misses}: {}.", hidden_by.explanation())?;
        }
        writeln!(out, "    {remedy}")?;
    }
    Ok(())
}
