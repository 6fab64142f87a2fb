//! What a stop says to the agent and to the person.

use std::fmt::Display;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::run::{CheckRun, Task};
use crate::text::{quoted, quoted_path};

const PATHS_SHOWN: usize = 10;

const PERSON_NEXT: &str =
    "To verify it, run `treeproof run`. To accept it unverified, run `treeproof guard release`.";

/// Why a tree is not verified.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Problem {
    /// A sentence without its full stop.
    pub(crate) summary: String,
    /// The end of a check's output.
    output: String,
    for_agent: String,
    pub(crate) for_person: String,
}

impl Problem {
    fn new(summary: String, for_agent: &str, for_person: &str) -> Self {
        Self { summary, output: String::new(), for_agent: for_agent.into(), for_person: for_person.into() }
    }

    pub(super) fn failed(ran: &CheckRun, output: String) -> Self {
        let mut summary = format!("check {} {}", check(&ran.name), ran.detail);
        if !ran.changes.is_empty() {
            let paths: Vec<_> = ran.changes.iter().map(|change| change.path.to_vec()).collect();
            summary += &format!(" (changed: {})", listing(&paths));
        }
        let next = format!("Fix the cause, then see that {} passes.", run_command(&ran.name));
        Self { output, ..Self::new(summary, &next, PERSON_NEXT) }
    }

    pub(super) fn cannot_fit(Task { name, env, .. }: &Task) -> Self {
        let summary = format!("check {} cannot finish in the time that a stop has", check(name));
        let proviso = match env.join(", ") {
            names if names.is_empty() => names,
            names => format!(", unless your shell sets {names} otherwise than the host does"),
        };
        let next =
            format!("Run {} yourself and wait for it. Its pass counts here{proviso}.", run_command(name));
        Self::new(summary, &next, PERSON_NEXT)
    }

    pub(super) fn unmeasured(reason: impl Display) -> Self {
        let next = "`treeproof fingerprint` shows what cannot be read. Put that right.";
        Self::new(format!("UNKNOWN, since {reason}"), next, &format!("{next} {PERSON_NEXT}"))
    }

    pub(super) fn changed_lock(what: impl Display) -> Self {
        Self::new(
            what.to_string(),
            "Undo your edits to locked files, and change the code under test instead. Beware that `git restore` \
             also drops what was not committed when they were locked. If a locked file must change, say why: \
             only a person can unlock it.",
            "Restore the files, or accept the change with `treeproof guard unlock`.",
        )
    }

    pub(super) fn broken_trust(reason: impl Display) -> Self {
        let next = "No check counts until you review the policy and its pinned files, and run `treeproof guard trust`. \
             If a check wrote such a file, add it to .gitignore instead.";
        Self::new(reason.to_string(), next, next)
    }

    pub(super) fn store(error: impl Display) -> Self {
        let next = "`treeproof guard doctor` shows what is wrong with the store.";
        Self::new(error.to_string(), next, &format!("{next} {PERSON_NEXT}"))
    }

    pub(super) fn unreserved(error: impl Display) -> Self {
        Self::store(format!("no attempt could be recorded, so no check was run: {error}"))
    }

    pub(super) fn unreadable_holds(error: impl Display) -> Self {
        let summary =
            format!("the record of a work tree that this session may have changed is lost: {error}");
        Self::new(summary, "", "Run `treeproof run` where the agent worked, then `treeproof guard release`.")
    }

    pub(super) fn mismatch() -> Self {
        let next = "No check was run. It must be the `policy_digest` of `treeproof guard status --json`.";
        Self::new("TREEPROOF_TRUST does not match a policy and pinned files here".into(), next, next)
    }

    pub(super) fn removed(root: &Path) -> Self {
        let summary = format!(
            "the work tree {} was removed, moved or never made, and was not judged",
            quoted_path(root)
        );
        Self::new(summary, "", "If work from it was kept, run `treeproof run` where it went.")
    }

    pub(super) fn held(lost: bool) -> Self {
        Self::plain(if lost {
            "the record of holds was damaged or overfull, and no check has passed this tree since"
        } else {
            "the tree has changed since another session began, and has not passed its checks"
        })
    }

    pub(super) fn unpassed() -> Self {
        Self::plain("the tree has changed since a session began, and has not passed its checks")
    }

    pub(super) fn failed_before() -> Self {
        Self::plain("this content has failed its checks")
    }

    pub(super) fn unsettled(name: &str) -> Self {
        Self::plain(format!("the checks keep changing the tree, so that {} has no pass for it", check(name)))
    }

    pub(super) fn no_turn(error: impl Display) -> Self {
        Self::plain(format!("the checks could not be started: {error}"))
    }

    pub(super) fn plain(summary: impl Display) -> Self {
        Self::new(summary.to_string(), "Run `treeproof run`, and fix what fails.", PERSON_NEXT)
    }

    pub(super) fn under_another_policy(mut self) -> Self {
        self.for_agent += " The guard runs the policy that a person trusted. This tree's .treeproof.toml differs \
                           from that or is missing, so `treeproof run` may run something else.";
        self
    }

    pub(super) fn spent(self) -> Self {
        Self { summary: format!("{}; the session's attempts are spent", self.summary), ..self }
    }

    /// `place` names the work tree where it is not the agent's current one.
    pub(super) fn block(&self, place: &str, attempt: u32, attempts: u32) -> String {
        let mut text = format!("treeproof: not done{place}: {}.\n\n", self.summary);
        if !self.output.is_empty() {
            text += &format!("The end of its output:\n{}\n\n", self.output);
        }
        text += &format!("{} This was attempt {attempt} of {attempts}.", self.for_agent);
        if attempt >= attempts {
            text += " If you cannot fix it, tell the person plainly that the work is not verified, and why.";
        }
        text
    }

    pub(super) fn notice(&self, place: &str) -> String {
        not_verified(place, &self.summary, &self.for_person)
    }
}

pub(crate) fn not_verified(place: &str, summary: &str, next: &str) -> String {
    format!("treeproof: not verified{place}: {summary}. {next}")
}

fn check(name: &str) -> String {
    format!("`{}`", quoted(name.as_bytes()))
}

fn run_command(name: &str) -> String {
    format!("`treeproof run {}`", shell_words::quote(name))
}

pub(crate) fn listing(paths: &[Vec<u8>]) -> String {
    let shown: Vec<_> = paths.iter().take(PATHS_SHOWN).map(|path| quoted(path).to_string()).collect();
    match paths.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
