//! `treeproof guard trust`, `untrust` and `release`.

use std::io::{self, Write};

use super::{Project, refuse};
use crate::cli::context::Outcome;
use crate::guard::trust::{self, Trusted};
use crate::guard::{self, listing};
use crate::policy::Run;
use crate::text::{counted, inert, quoted, quoted_path};

/// How much of the digest must be typed.
const TYPED: usize = 6;

pub(super) fn trust(project: &Project) -> Outcome {
    let proposed = Trusted::propose(&project.gauge(), &project.tree)?;
    let digest = proposed.digest();
    let mut screen = anstream::stderr();
    show(&mut screen, project, &proposed)?;
    write!(screen, "\nPolicy digest: {digest}\nTo trust it, type the digest's first {TYPED} characters: ")?;
    let mut typed = String::new();
    io::stdin().read_line(&mut typed)?;
    let typed = typed.trim().to_ascii_lowercase();
    if typed.len() < TYPED || !digest.starts_with(&typed) {
        return refuse(project.context, "that is not the start of the digest. Nothing was trusted.");
    }
    // What was shown is what is stored, whatever has happened to the file since.
    proposed.enrol(&project.store, &project.tree)?;
    project.done(
        "trust",
        &format!("Trusted policy {} for this repository and its linked worktrees.", &digest[..12]),
    )
}

fn show(out: &mut impl Write, project: &Project, proposed: &Trusted) -> io::Result<()> {
    let Trusted { policy, pins } = proposed;
    let root = quoted_path(&project.tree.root);
    writeln!(out, "When an agent stops in {root}, the guard will run these as you, without asking:")?;
    if policy.guard_checks().is_empty() {
        writeln!(out, "\n  (no check: every stop is allowed)")?;
    }
    for (name, check) in policy.guard_checks() {
        writeln!(out, "\n  {}", quoted(name.as_bytes()))?;
        let command = match &check.run {
            Run::Shell(script) => script.clone(),
            Run::Arguments(words) => shell_words::join(words),
        };
        for line in command.trim_end_matches('\n').split('\n') {
            writeln!(out, "    $ {}", inert(line.as_bytes()))?;
        }
        if let Some(timeout) = check.timeout {
            writeln!(out, "    timeout: {}", humantime::format_duration(timeout))?;
        }
        let lists =
            [("inputs", &check.inputs), ("watch", &check.watch), ("env", &check.env), ("pin", &check.pin)];
        for (label, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
            writeln!(out, "    {label}: {}", inert(shell_words::join(list).as_bytes()))?;
        }
    }
    writeln!(out)?;
    if pins.count() > 0 {
        writeln!(out, "Pinned as they are now: {}", listing(&pins.paths()))?;
    }
    writeln!(out, "A session has {}.", counted(policy.guard.attempts.into(), "attempt"))?;
    if policy.release.is_some() {
        writeln!(out, "Agents must tag and publish through the release gate.")?;
    }
    writeln!(out, "A check runs the code in the tree, which the agent can edit.")
}

pub(super) fn untrust(project: &Project) -> Outcome {
    let message = if trust::withdraw(&project.store, &project.tree)? {
        guard::lift_everywhere(&project.store, &project.tree)?;
        "The guard is off for this repository and its linked worktrees."
    } else {
        "This repository was not enrolled."
    };
    project.done("untrust", message)
}

pub(super) fn release(project: &Project) -> Outcome {
    let lifted = counted(guard::release(&project.store, &project.tree)? as u64, "hold");
    project.done("release", &format!("Lifted {lifted} and returned all attempts. This is not a pass."))
}
