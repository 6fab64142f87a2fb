//! `treeproof guard status`.

use std::io::{self, Write};

use super::{Project, timestamp};
use crate::cli::context::{Exit, Outcome};
use crate::cli::style;
use crate::guard::status::{Standing, Status, TrustState, status};
use crate::guard::trust::Offer;
use crate::text::{counted, quoted};

const HOLDS_SHOWN: usize = 10;

pub(super) fn measure(project: &Project) -> Status {
    status(&project.store, &project.gauge(), &project.tree, Offer::from_env().as_ref())
}

pub(super) fn run(project: &Project) -> Outcome {
    let status = measure(project);
    project.context.report(&status, |out| show(out, &status))?;
    Ok(exit(status.verdict))
}

fn exit(standing: Standing) -> Exit {
    match standing {
        Standing::Verified | Standing::NotHeld | Standing::NotEnrolled => Exit::Yes,
        Standing::NotVerified => Exit::No,
        Standing::Unknown => Exit::Unknown,
    }
}

fn show(out: &mut dyn Write, status: &Status) -> io::Result<()> {
    let reason = status.reason.as_deref().unwrap_or("");
    let (word, meaning) = match status.verdict {
        Standing::Verified => ("VERIFIED", "each required check has a pass for this tree"),
        Standing::NotHeld => ("NOT HELD", "no session has left changes, but this tree has no pass"),
        Standing::NotEnrolled => ("NOT ENROLLED", "`treeproof guard trust` switches the guard on"),
        Standing::NotVerified => ("NOT VERIFIED", reason),
        Standing::Unknown => ("UNKNOWN", reason),
    };
    writeln!(out, "{}: {meaning}", style::verdict(word, exit(status.verdict)))?;
    if let Some(digest) = &status.trusted_digest {
        let by = if status.trust == TrustState::Session { " (by TREEPROOF_TRUST)" } else { "" };
        writeln!(out, "  trusted  {digest}{by}")?;
    }
    match (&status.policy_digest, &status.trusted_digest) {
        (Some(digest), None) => writeln!(out, "  on disk  {digest}")?,
        (Some(digest), Some(trusted)) if digest != trusted => {
            writeln!(out, "  on disk  {digest} differs from the trusted copy, which the guard obeys")?;
        }
        (Some(_), Some(_)) => {}
        (None, _) => status.policy_error.iter().try_for_each(|error| writeln!(out, "  on disk  {error}"))?,
    }
    for name in &status.missing_checks {
        writeln!(out, "  no pass  {}", quoted(name.as_bytes()))?;
    }
    if status.locked_files > 0 {
        writeln!(out, "  locked   {}", counted(status.locked_files as u64, "file"))?;
    }
    let open: Vec<_> = status.holds.iter().filter(|hold| hold.open).collect();
    for hold in open.iter().take(HOLDS_SHOWN) {
        let (session, since) = (quoted(hold.session.as_bytes()), timestamp(hold.since));
        let tree = if hold.changed { "changed" } else { "unchanged" };
        let spent = counted(hold.attempts_spent.into(), "attempt");
        writeln!(out, "  hold     session {session} since {since}: tree {tree}, {spent} spent")?;
    }
    if open.len() > HOLDS_SHOWN {
        writeln!(out, "  and {} more", open.len() - HOLDS_SHOWN)?;
    }
    status.remedy.iter().try_for_each(|remedy| writeln!(out, "{remedy}"))
}
