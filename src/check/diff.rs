//! A difference as a unified diff, from the committed bytes and those on disk. No diff driver has a say.

use std::fmt::Write;
use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use crate::scan::Sides;
use crate::text::{inert, quoted};

/// After this, the diff is still right but may not be the shortest.
const PATIENCE: Duration = Duration::from_secs(2);

/// Control characters in the content are escaped, so that a change of line endings shows.
pub(super) fn unified(path: &[u8], sides: &Sides) -> String {
    let (old, new) = match sides {
        Ok(sides) => sides,
        Err(why) => return format!("No diff for {}: {why}\n", quoted(path)),
    };
    let name = |side: &[u8]| quoted(&[side, path].concat()).to_string();
    let (old_name, new_name) = (name(b"a/"), if new.is_some() { name(b"b/") } else { "/dev/null".into() });
    let new = new.as_deref().unwrap_or(b"");
    if old.contains(&0) || new.contains(&0) {
        return format!("Binary files {old_name} and {new_name} differ\n");
    }
    let (old, new) = (lines(old), lines(new));
    let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new);
    let write = |out: &mut String| {
        writeln!(out, "--- {old_name}\n+++ {new_name}")?;
        for hunk in diff.unified_diff().iter_hunks() {
            writeln!(out, "{}", hunk.header())?;
            for change in hunk.iter_changes() {
                let sign = match change.tag() {
                    ChangeTag::Equal => ' ',
                    ChangeTag::Delete => '-',
                    ChangeTag::Insert => '+',
                };
                match change.value().strip_suffix(b"\n") {
                    Some(line) => writeln!(out, "{sign}{}", inert(line))?,
                    None => writeln!(out, "{sign}{}\n\\ No newline at end of file", inert(change.value()))?,
                }
            }
        }
        std::fmt::Result::Ok(())
    };
    let mut out = String::new();
    write(&mut out).expect("a string takes any write");
    out
}

fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').collect()
}
