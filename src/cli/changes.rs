//! Changed paths as text.

use std::io::{self, Write};

use super::style::DIM;
use crate::fingerprint::Change;
use crate::text::quoted;

const SHOWN: usize = 20;

pub(super) fn write_changes(out: &mut dyn Write, changes: &[Change]) -> io::Result<()> {
    for change in changes.iter().take(SHOWN) {
        writeln!(out, "    {}  {}", change.kind.name(), quoted(&change.path))?;
    }
    match changes.len().saturating_sub(SHOWN) {
        0 => Ok(()),
        rest => writeln!(out, "    {DIM}and {rest} more; --json lists them all{DIM:#}"),
    }
}
