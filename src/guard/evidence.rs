//! What one reading of a tree says of a policy's checks, and the running of one of them.

use std::time::{Duration, Instant, SystemTime};

use super::excerpt::excerpt;
use super::files::Files;
use super::messages::Problem;
use super::{Hook, WorkTree};
use crate::fingerprint::Manifest;
use crate::policy::Policy;
use crate::run::{self, CheckRun, Outcome, Output, Runner, Snapshot, Task};
use crate::scan::Settings;
use crate::store::Store;

/// How to read trees, and until when.
pub(crate) struct Gauge {
    pub(crate) settings: Settings,
    pub(crate) deadline: Instant,
}

impl Gauge {
    /// For a command that is not a hook: until the timeout of `settings`.
    pub(crate) fn new(settings: Settings) -> Self {
        let deadline = Instant::now() + settings.timeout.min(Duration::from_secs(u32::MAX.into()));
        Self { settings, deadline }
    }
}

pub(super) struct Evidence {
    /// Equal for two readings exactly where no check could tell their files apart.
    pub(super) content: String,
    pub(super) pins: Files,
    /// The required checks.
    tasks: Vec<Task>,
    snapshot: Snapshot,
}

/// Why running the checks gave no pass.
pub(super) struct Setback {
    pub(super) problem: Problem,
    /// The content is to blame, so there is no need to try it again.
    pub(super) conclusive: bool,
}

impl From<&Problem> for Setback {
    fn from(problem: &Problem) -> Self {
        Self { problem: problem.clone(), conclusive: false }
    }
}

impl Evidence {
    pub(super) fn gather(gauge: &Gauge, tree: &WorkTree, policy: &Policy) -> Result<Self, run::Error> {
        let tasks = Task::all(&tree.root, &policy.guard_checks())?;
        let mut settings = gauge.settings.clone();
        settings.timeout = gauge.deadline.saturating_duration_since(Instant::now());
        let snapshot = Snapshot::take(&tree.root, &tasks, &settings)?;
        let mut pins = Files::default();
        tasks.iter().for_each(|task| pins.add(&task.pins_present(&snapshot)));
        Ok(Self { content: snapshot.content(), pins, tasks, snapshot })
    }

    pub(super) fn manifest(&self) -> &Manifest {
        &self.snapshot.fingerprint.manifest
    }

    /// Fails for a check that could never pass, as with a mistyped pathspec.
    pub(super) fn validate(&self) -> Result<(), run::Error> {
        self.tasks.iter().try_for_each(|task| task.key(&self.snapshot).map(drop))
    }

    /// A check without a key has no pass, and running it tells why.
    fn earned_at(&self, store: &Store, task: &Task) -> Option<SystemTime> {
        run::earned_at(store, &task.key(&self.snapshot).ok()?)
    }

    /// The required checks that have no pass for this tree.
    pub(super) fn missing<'a>(&'a self, store: &'a Store) -> impl Iterator<Item = &'a Task> {
        self.tasks.iter().filter(|task| self.earned_at(store, task).is_none())
    }

    pub(super) fn passed_after(&self, store: &Store, time: SystemTime) -> bool {
        self.tasks.iter().any(|task| self.earned_at(store, task).is_some_and(|earned| earned > time))
    }

    /// Runs one of the required checks from this reading on, so that its pins are the ones seen here.
    pub(super) fn run(
        &self,
        task: &Task,
        store: &Store,
        gauge: &Gauge,
        tree: &WorkTree,
    ) -> Result<(), Setback> {
        let cannot_fit = || Setback::from(&Problem::cannot_fit(task));
        if task.timeout.is_some_and(|timeout| timeout > Hook::Stop.deadline()) {
            return Err(cannot_fit());
        }
        let tasks = std::slice::from_ref(task);
        let runner = Runner {
            root: &tree.root,
            tasks,
            store: &Ok(store.clone()),
            settings: &gauge.settings,
            output: Output::Capture,
            force: false,
            deadline: Some(gauge.deadline),
            observe: &|_| {},
        };
        let attempts = runner.run(Some(self.snapshot.clone()));
        if attempts.iter().any(|attempt| matches!(attempt.outcome, Outcome::OutOfTime)) {
            return Err(cannot_fit());
        }
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        let variables = Vec::from_iter(std::env::vars_os().map(|(name, value)| (text(name), text(value))));
        let output: String = attempts.iter().map(|attempt| excerpt(&attempt.tail, &variables)).collect();
        CheckRun::all(tasks, attempts).into_iter().try_for_each(|ran| {
            match (ran.result.holds(), &ran.unrecorded) {
                (Some(true), None) => Ok(()),
                (Some(true), Some(error)) => {
                    Err(Setback::from(&Problem::store(format!("a pass was not recorded: {error}"))))
                }
                (holds @ (Some(false) | None), _) => Err(Setback {
                    problem: Problem::failed(&ran, output.clone()),
                    conclusive: holds.is_some(),
                }),
            }
        })
    }
}
