//! At a stop: gathers the facts for each work tree, and carries out the decision.

use std::time::Instant;

use super::assessment::Assessment;
use super::decision::{Baseline, Decision, Facts, Obstacle, decide};
use super::evidence::Setback;
use super::holds::{Failure, Holds};
use super::messages::Problem;
use super::visit::Guarded;
use super::work_tree::is_absent;
use super::{Answer, Gauge, Hook, Visit, locks};
use crate::store::{self, Lock};
use crate::text::quoted_path;

enum Verdict {
    /// `changed` since the session's baseline.
    Verified {
        changed: bool,
    },
    Unchanged,
    NotVerified(Problem),
    Blocked {
        problem: Problem,
        attempt: u32,
        attempts: u32,
    },
}

pub(crate) fn stop(visit: &Visit, gauge: &Gauge) -> Answer {
    if visit.event.interrupted {
        return Answer::Silent;
    }
    let mut trees = visit.guarded();
    for guarded in trees.iter().filter(|guarded| !guarded.holds.sessions.contains_key(&visit.session)) {
        visit.hold(Hook::Stop, &guarded.tree);
    }
    let mut notices = Vec::from_iter(visit.add_named_earlier(&mut trees).map(|problem| problem.notice("")));
    if trees.is_empty() && visit.offered.is_some() {
        notices.push(Problem::mismatch().notice(""));
    }
    let current = super::paths::resolve(&visit.event.directories[0]);
    let (retired, present): (Vec<_>, Vec<_>) = trees.iter().partition(|guarded| guarded.tree.is_retired());
    let mut passed = false;
    for guarded in &present {
        let tree = &guarded.tree;
        let obvious = present.len() == 1 && current.starts_with(&tree.root);
        let place = if obvious { String::new() } else { format!(" in {}", quoted_path(&tree.root)) };
        let log = |outcome, detail: &str| visit.log(Hook::Stop, tree, outcome, detail);
        visit.fired(Hook::Stop, tree);
        match (Judge { visit, gauge, guarded, all: &trees }).judge() {
            Verdict::Verified { changed } => {
                log("verified", "");
                passed |= changed;
            }
            Verdict::Unchanged => log("unchanged", ""),
            Verdict::NotVerified(problem) => {
                log("not verified", &problem.summary);
                notices.push(problem.notice(&place));
            }
            Verdict::Blocked { problem, attempt, attempts } => {
                log("blocked", &format!("{} (attempt {attempt} of {attempts})", problem.summary));
                // One stop spends one attempt. The next one judges the other trees.
                return Answer::Block(problem.block(&place, attempt, attempts));
            }
        }
    }
    notices.extend(retired.iter().filter_map(|guarded| retire(visit, guarded, passed)));
    if notices.is_empty() { Answer::Silent } else { Answer::Notice(notices.join("\n")) }
}

/// A work tree that is gone has nothing left to judge. The person hears of it once, unless it was a linked
/// worktree and new work passed elsewhere, as after a merge. Attempts that were spent in it wait for a pass too.
fn retire(visit: &Visit, guarded: &Guarded, passed: bool) -> Option<String> {
    visit.note(Hook::Stop, &guarded.tree, |holds| {
        holds.session_mut(&visit.session).close();
        if passed {
            holds.sessions.remove(&visit.session);
        }
    });
    let may_be_merged = passed && !is_absent(&guarded.tree.repository);
    let unjudged = guarded.holds.session(&visit.session).open && !may_be_merged;
    unjudged.then(|| Problem::removed(&guarded.tree.root).notice(""))
}

struct Judge<'a> {
    visit: &'a Visit<'a>,
    gauge: &'a Gauge,
    guarded: &'a Guarded,
    /// All trees of the session, which share its attempts.
    all: &'a [Guarded],
}

/// A decision, and what it was made from.
struct Ruling {
    decision: Decision,
    holds: Holds,
    /// This stop is the second firing of one that was just blocked, and shares its attempt.
    twin: bool,
    attempts: u32,
    spent_elsewhere: u32,
}

impl Judge<'_> {
    fn judge(&self) -> Verdict {
        let mut assessment = self.assess();
        let mut ruling = self.rule(&assessment);
        let mut turn = None;
        // Stops that may block take turns, so that the later ones can share the first one's result.
        if assessment.trusted.is_ok()
            && !matches!(ruling.decision, Decision::Verified | Decision::Unchanged { .. })
        {
            turn = Some(self.take_turn(&mut assessment));
            ruling = self.rule(&assessment);
        }
        let obstacle = || assessment.obstacle().cloned().unwrap_or_else(Problem::failed_before);
        match ruling.decision {
            Decision::Verified => self.verified(&assessment),
            Decision::Unchanged { held } => {
                self.note(|holds| holds.session_mut(&self.visit.session).close());
                if held { Verdict::NotVerified(Problem::held(ruling.holds.lost)) } else { Verdict::Unchanged }
            }
            Decision::NotVerified(Obstacle::BrokenTrust) => self.not_verified(obstacle()),
            Decision::NotVerified(Obstacle::FailedBefore) => {
                let last = ruling.holds.last_failure.filter(|last| last.trial == assessment.trial());
                self.not_verified(last.map_or_else(Problem::failed_before, |last| last.problem).spent())
            }
            Decision::NotVerified(Obstacle::Unmeasured | Obstacle::ChangedLock) => {
                self.not_verified(obstacle().spent())
            }
            Decision::Block(_) => match self.reserve(&ruling) {
                Ok(attempt) => self.refuse(obstacle(), attempt, &ruling),
                Err(error) => Verdict::NotVerified(Problem::unreserved(error)),
            },
            Decision::Run { .. } => match self.reserve(&ruling) {
                Ok(attempt) => match &turn {
                    Some(Err(error)) => self.refuse(Problem::no_turn(error), attempt, &ruling),
                    Some(Ok(_)) | None => self.attempt(assessment, attempt, &ruling),
                },
                Err(error) => Verdict::NotVerified(Problem::unreserved(error)),
            },
        }
    }

    fn assess(&self) -> Assessment {
        Assessment::take(self.visit.store, self.gauge, &self.guarded.tree, &self.guarded.enrolment)
    }

    /// Reads the tree again if it had to wait.
    fn take_turn(&self, assessment: &mut Assessment) -> Result<Lock, store::Error> {
        let lock = |deadline| self.visit.store.lock("stop", self.guarded.tree.key(), deadline);
        let first_try = lock(Instant::now());
        if !matches!(first_try, Err(store::Error::Busy { .. })) {
            return first_try;
        }
        self.visit.log(Hook::Stop, &self.guarded.tree, "waiting", "another stop is being judged");
        lock(self.gauge.deadline).inspect(|_| *assessment = self.assess())
    }

    fn rule(&self, assessment: &Assessment) -> Ruling {
        let Visit { store, session: id, event, .. } = self.visit;
        let holds = Holds::read(store, &self.guarded.tree);
        let session = holds.session(id);
        let others = self.all.iter().filter(|other| other.tree != self.guarded.tree);
        let spent_elsewhere: u32 =
            others.map(|other| Holds::read(store, &other.tree).session(id).spent).sum();
        let attempts = assessment.trusted.as_ref().map_or(0, |trusted| trusted.policy.guard.attempts);
        let twin = session.spent > 0
            && (session.blocks != self.guarded.holds.session(id).blocks
                || session.awaits_twin == Some(!event.borrowed_settings));
        let content = assessment.content();
        let decision = decide(Facts {
            trust: assessment.trust(),
            measured: content.is_some(),
            locks_intact: assessment.changed_lock.is_none(),
            passes: assessment.is_verified(store),
            baseline: if session.began_on(content) { Baseline::Same } else { Baseline::NotSame },
            held_by_others: holds.held_against(content, Some(id)),
            attempts_left: twin || session.spent + spent_elsewhere < attempts,
            failed_before: assessment.trial().is_some_and(|trial| holds.failed.contains(&trial)),
        });
        Ruling { decision, holds, twin, attempts, spent_elsewhere }
    }

    /// Holds the tree and spends an attempt, on the disk. Returns the attempt's number, if one was left.
    fn reserve(&self, ruling: &Ruling) -> Result<Option<u32>, store::Error> {
        self.visit.update(&self.guarded.tree, |holds| {
            let session = holds.session_mut(&self.visit.session);
            (session.open, session.in_turn) = (true, true);
            let spent = session.spent + ruling.spent_elsewhere;
            if ruling.twin {
                return Some(spent.min(ruling.attempts));
            }
            (spent < ruling.attempts).then(|| {
                session.spent += 1;
                spent + 1
            })
        })
    }

    fn attempt(&self, mut assessment: Assessment, attempt: Option<u32>, ruling: &Ruling) -> Verdict {
        let last = &ruling.holds.last_failure;
        let fresh = ruling.twin || *last != self.guarded.holds.last_failure;
        if let Some(shared) = last.as_ref().filter(|last| fresh && last.trial == assessment.trial()) {
            return self.refuse(shared.problem.clone(), attempt, ruling);
        }
        let Err(Setback { problem, conclusive }) = self.run_missing(&mut assessment) else {
            return self.verified(&assessment);
        };
        let problem = match &assessment.trusted {
            Err(broken) => return self.not_verified(broken.clone()),
            Ok(trusted) if trusted.is_on_disk(&self.guarded.tree) => problem,
            Ok(_) => problem.under_another_policy(),
        };
        let trial = assessment.trial();
        self.note(|holds| {
            holds.failed.extend(trial.clone().filter(|trial| conclusive && !holds.failed.contains(trial)));
            let number = holds.last_failure.as_ref().map_or(0, |last| last.number + 1);
            holds.last_failure = Some(Failure { number, trial, problem: problem.clone() });
        });
        self.refuse(problem, attempt, ruling)
    }

    /// Only a fresh reading of the tree, with a pass on record for each check, counts as success. Each run
    /// has one before and after it, so pins and locks are seen at both ends.
    fn run_missing(&self, assessment: &mut Assessment) -> Result<(), Setback> {
        let store = self.visit.store;
        let checks = assessment.trusted.as_ref()?.policy.guard_checks().len();
        // Each check may have to run again for each later one that changes the tree, as a formatter does.
        let mut runs_left = checks * (checks + 1);
        loop {
            let evidence = assessment.sound()?;
            let Some(task) = evidence.missing(store).next() else { return Ok(()) };
            if runs_left == 0 {
                return Err(Setback { problem: Problem::unsettled(&task.name), conclusive: true });
            }
            runs_left -= 1;
            let ran = evidence.run(task, store, self.gauge, &self.guarded.tree);
            *assessment = self.assess();
            ran?;
        }
    }

    fn verified(&self, assessment: &Assessment) -> Verdict {
        self.note(|holds| {
            holds.session_mut(&self.visit.session).close();
            holds.lift_all(assessment.content());
        });
        if let Ok(evidence) = &assessment.evidence
            && let Err(error) = locks::end_if_earned(self.visit.store, &self.guarded.tree, evidence)
        {
            self.visit.log(Hook::Stop, &self.guarded.tree, "not recorded", &error.to_string());
        }
        Verdict::Verified {
            changed: !self.guarded.holds.session(&self.visit.session).began_on(assessment.content()),
        }
    }

    fn not_verified(&self, problem: Problem) -> Verdict {
        self.visit.hold(Hook::Stop, &self.guarded.tree);
        Verdict::NotVerified(problem)
    }

    /// Blocks only on an attempt that is already spent.
    fn refuse(&self, problem: Problem, attempt: Option<u32>, ruling: &Ruling) -> Verdict {
        let Some(attempt) = attempt else { return self.not_verified(problem.spent()) };
        self.note(|holds| {
            let session = holds.session_mut(&self.visit.session);
            session.blocks = session.blocks.wrapping_add(u32::from(!ruling.twin));
            session.awaits_twin = (!ruling.twin).then_some(self.visit.event.borrowed_settings);
        });
        Verdict::Blocked { problem, attempt, attempts: ruling.attempts }
    }

    fn note(&self, change: impl FnOnce(&mut Holds)) {
        self.visit.note(Hook::Stop, &self.guarded.tree, change);
    }
}
