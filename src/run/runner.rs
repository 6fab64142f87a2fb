//! Measure, run, measure again: the one way to earn a pass.

use std::env;
use std::io;
use std::path::Path;
use std::process::ExitStatus;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::process::{self, Ending, Output};
use super::{Error, Key, Snapshot, Task, passes};
use crate::fingerprint::{Change, Unknown};
use crate::scan::Settings;
use crate::store::{self, Lock, Store};

/// The checks under way above this process. One that calls `treeproof run` must not wait for its own lock.
const UNDER_WAY: &str = "TREEPROOF_RUNNING";

const FOREVER: Duration = Duration::from_secs(365 * 24 * 60 * 60);

pub(crate) struct Runner<'a> {
    pub(crate) root: &'a Path,
    pub(crate) tasks: &'a [Task],
    /// Without one, checks run and nothing is recorded.
    pub(crate) store: &'a Result<Store, store::Error>,
    pub(crate) settings: &'a Settings,
    pub(crate) output: Output,
    /// Run even with a pass on record.
    pub(crate) force: bool,
    /// Covers waiting, measuring and running.
    pub(crate) deadline: Option<Instant>,
    pub(crate) observe: &'a dyn Fn(Event),
}

pub(crate) enum Event<'a> {
    /// Another check is running in this work tree.
    Waiting,
    Starting(&'a Task),
    /// The task changed these files, and runs once more.
    Changed(&'a Task, &'a [Change]),
}

#[derive(Debug)]
pub(crate) enum Outcome {
    /// Exit 0 on the tree as it now is.
    Passed,
    /// A pass for this tree was on record, so nothing was run.
    AlreadyPassed,
    Failed(ExitStatus),
    /// As for a program that does not exist.
    NotStarted(io::Error),
    /// The check's own `timeout` ran out.
    TimedOut,
    /// The runner's deadline came first, which says nothing of the check.
    OutOfTime,
    Interrupted,
    /// These files still changed in the second run, or another check keeps changing them.
    Unstable(Vec<Change>),
    /// Pinned files, among these, changed meanwhile. What they now hold was not run.
    PinChanged(Vec<Change>),
    Unknown(Error),
}

impl Outcome {
    pub(crate) fn holds(&self) -> bool {
        matches!(self, Self::Passed | Self::AlreadyPassed)
    }
}

/// What became of one task.
pub(crate) struct Attempt {
    pub(crate) outcome: Outcome,
    /// How often its command was started.
    pub(crate) runs: u32,
    /// The end of the last run's output, where that was captured.
    pub(crate) tail: Vec<u8>,
    /// Why the store does not reflect the outcome.
    pub(crate) unrecorded: Option<String>,
    /// Set exactly where the outcome holds.
    held_on: Option<(Key, Rc<Snapshot>)>,
}

impl Attempt {
    /// The key that the task holds for.
    pub(crate) fn passed_key(&self) -> Option<&Key> {
        self.held_on.as_ref().map(|(key, _)| key)
    }
}

struct State {
    /// The latest reading of the tree.
    now: Result<Rc<Snapshot>, Unknown>,
    /// Taken before the first run. It stays `None` where the store cannot lock.
    lock: Option<Lock>,
}

impl Runner<'_> {
    /// Gives one attempt for each task, or fewer after an interrupt or the deadline. Those that hold all
    /// hold for one tree. `measured` is a reading just taken, which covers these tasks.
    pub(crate) fn run(&self, measured: Option<Snapshot>) -> Vec<Attempt> {
        let mut state =
            State { now: measured.map_or_else(|| self.measure(), |now| Ok(now.into())), lock: None };
        let mut attempts: Vec<Attempt> = Vec::new();
        let mut stopped = false;
        // A later check may change the tree under an earlier one's pass, so there is a second round.
        for (index, task) in self.tasks.iter().enumerate().cycle().take(2 * self.tasks.len()) {
            let earlier = attempts.get(index);
            if stopped || earlier.is_some_and(|earlier| overtaken(task, earlier, &state).is_none()) {
                continue;
            }
            let runs = earlier.map_or(0, |earlier| earlier.runs);
            let mut attempt = Attempt {
                outcome: Outcome::Interrupted,
                runs,
                tail: Vec::new(),
                unrecorded: None,
                held_on: None,
            };
            attempt.outcome = self.settle(task, &mut state, &mut attempt).unwrap_or_else(Outcome::Unknown);
            stopped = matches!(attempt.outcome, Outcome::Interrupted | Outcome::OutOfTime);
            match attempts.get_mut(index) {
                Some(earlier) => *earlier = attempt,
                None => attempts.push(attempt),
            }
        }
        for (task, attempt) in self.tasks.iter().zip(&mut attempts) {
            if let Some(outcome) = overtaken(task, attempt, &state) {
                (attempt.outcome, attempt.held_on) = (outcome, None);
            }
        }
        attempts
    }

    fn settle(&self, task: &Task, state: &mut State, attempt: &mut Attempt) -> Result<Outcome, Error> {
        let first = state.now.clone()?;
        let key = task.key(&first)?;
        let has_pass = |key: &Key| {
            !self.force && self.store.as_ref().is_ok_and(|store| passes::passed_at(store, key).is_some())
        };
        if !has_pass(&key) && !self.take_turn(task, &key, state)? {
            return Ok(Outcome::OutOfTime);
        }
        let pins = task.pins_present(&first);
        let changes = |older: &Snapshot, newer: &Snapshot| task.changes(&task.files(older), newer);
        let mut before = state.now.clone()?;
        let mut is_rerun = false;
        loop {
            if task.pins_present(&before) != pins {
                return Ok(Outcome::PinChanged(changes(&first, &before)));
            }
            let key = task.key(&before)?;
            if !is_rerun && has_pass(&key) {
                attempt.held_on = Some((key, before));
                return Ok(Outcome::AlreadyPassed);
            }
            let outcome = self.execute(task, &key, attempt);
            if matches!(outcome, Outcome::Interrupted | Outcome::OutOfTime) {
                return Ok(outcome);
            }
            if !outcome.holds() {
                self.update_store(attempt, |store| passes::cancel(store, &key));
            }
            state.now = self.measure();
            let after = match (&state.now, &outcome) {
                (Ok(after), Outcome::Passed | Outcome::Failed(_)) => after.clone(),
                (Err(unknown), Outcome::Passed) => return Err(unknown.clone().into()),
                (_, _) => return Ok(outcome),
            };
            // A key that is now an error differs too, and the rerun reports it.
            let is_same = task.key(&after).is_ok_and(|after| after == key);
            match (outcome, is_same, is_rerun) {
                (Outcome::Passed, true, _) => {
                    self.update_store(attempt, |store| passes::record(store, task, &key, &after));
                    attempt.held_on = Some((key, after));
                    return Ok(Outcome::Passed);
                }
                (Outcome::Passed, false, true) => {
                    self.update_store(attempt, |store| passes::cancel(store, &key));
                    return Ok(Outcome::Unstable(changes(&before, &after)));
                }
                (_, false, false) if task.pins_present(&after) != pins => {}
                (_, false, false) => (self.observe)(Event::Changed(task, &changes(&before, &after))),
                (failure, _, _) => return Ok(failure),
            }
            (before, is_rerun) = (after, true);
        }
    }

    /// Waits until no other check runs in the work tree. False if the deadline came first.
    fn take_turn(&self, task: &Task, key: &Key, state: &mut State) -> Result<bool, Error> {
        let (above, slot) = (under_way(), key.slot());
        if above.contains(&slot) {
            return Err(Error::Recursion(task.name.clone()));
        }
        let project = state.now.clone()?.fingerprint.stamp.project();
        let Ok(store) = self.store else { return Ok(true) };
        if state.lock.is_some() || above.contains(&project) {
            return Ok(true);
        }
        let lock = |deadline| store.lock("run", project.as_bytes(), deadline);
        let mut locked = lock(Instant::now());
        if let Err(store::Error::Busy { .. }) = locked {
            (self.observe)(Event::Waiting);
            locked = lock(self.deadline.unwrap_or_else(|| Instant::now() + FOREVER));
            if locked.is_ok() {
                state.now = self.measure();
            }
        }
        match locked {
            Ok(lock) => state.lock = Some(lock),
            Err(store::Error::Busy { .. }) => return Ok(false),
            // The check runs all the same, and recording its result will report the store's fault.
            Err(
                store::Error::NoDirectory
                | store::Error::InWorkTree(_)
                | store::Error::Io { .. }
                | store::Error::Damaged { .. },
            ) => {}
        }
        Ok(true)
    }

    /// `Passed` here means exit 0 and no more.
    fn execute(&self, task: &Task, key: &Key, attempt: &mut Attempt) -> Outcome {
        if self.deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            return Outcome::OutOfTime;
        }
        (self.observe)(Event::Starting(task));
        attempt.runs += 1;
        let mut command = task.command();
        command.env(UNDER_WAY, format!("{} {}", under_way(), key.slot()).trim_start());
        let own = task.timeout.map(|timeout| Instant::now() + timeout);
        let limit = own.into_iter().chain(self.deadline).min();
        let finished = match process::execute(command, self.output, limit) {
            Ok(finished) => finished,
            Err(error) => return Outcome::NotStarted(error),
        };
        attempt.tail = finished.tail;
        match finished.ending {
            Ending::Exited(status) if status.success() => Outcome::Passed,
            Ending::Exited(status) => Outcome::Failed(status),
            Ending::TimedOut if limit == own => Outcome::TimedOut,
            Ending::TimedOut => Outcome::OutOfTime,
            Ending::Interrupted => Outcome::Interrupted,
        }
    }

    fn measure(&self) -> Result<Rc<Snapshot>, Unknown> {
        let mut settings = self.settings.clone();
        if let Some(deadline) = self.deadline {
            settings.timeout = settings.timeout.min(deadline.saturating_duration_since(Instant::now()));
        }
        Snapshot::take(self.root, self.tasks, &settings).map(Rc::new)
    }

    fn update_store(&self, attempt: &mut Attempt, update: impl FnOnce(&Store) -> Result<(), store::Error>) {
        let updated = self
            .store
            .as_ref()
            .map_err(ToString::to_string)
            .and_then(|store| update(store).map_err(|error| error.to_string()));
        attempt.unrecorded = updated.err().or(attempt.unrecorded.take());
    }
}

/// What an attempt that held has come to, if the tree has moved on since.
fn overtaken(task: &Task, attempt: &Attempt, state: &State) -> Option<Outcome> {
    let (key, then) = attempt.held_on.as_ref()?;
    match &state.now {
        Err(unknown) => Some(Outcome::Unknown(unknown.clone().into())),
        Ok(now) if Rc::ptr_eq(now, then) => None,
        Ok(now) => match task.key(now) {
            Ok(current) if current == *key => None,
            Ok(_) => Some(Outcome::Unstable(task.changes(&task.files(then), now))),
            Err(error) => Some(Outcome::Unknown(error)),
        },
    }
}

fn under_way() -> String {
    env::var_os(UNDER_WAY).map_or_else(String::new, |slots| slots.to_string_lossy().into_owned())
}
