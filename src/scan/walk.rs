//! The state that all threads of one walk share, and that each has to itself.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use bstr::BString;

use super::checkout::Checkout;
use super::compare::Strictness;
use super::event::{Consumer, Event};
use super::gap::{Gap, GapKind};
use super::ledger::Ledger;
use super::lens::Regard;
use super::supervise::Signals;
use super::visit::Visit;
use super::{Request, Scanned};
use crate::limits::{self, Limit};
use crate::platform::files::Dir;
use crate::repo::{ObjectId, Refs, Repo};

pub(super) struct Walk<C> {
    pub(super) top_repo: Repo,
    pub(super) top: Arc<Dir>,
    pub(super) strictness: Strictness,
    pub(super) signals: Arc<Signals>,
    workers: Vec<Mutex<Worker<C>>>,
    paths: AtomicU64,
    path_bytes: AtomicU64,
}

/// Aligned so that two threads never write to one cache line.
#[repr(align(128))]
pub(super) struct Worker<C> {
    consumer: C,
    signals: Arc<Signals>,
    pub(super) ledger: Ledger,
    pub(super) buffer: Vec<u8>,
    /// Each repository that this thread entered, with its HEAD at that time.
    heads: Vec<(BString, Refs, Option<ObjectId>)>,
}

impl<C: Consumer> Worker<C> {
    pub(super) fn tell(&mut self, event: &Event<'_>) {
        if self.consumer.take(event).is_break() {
            self.signals.halt();
        }
    }

    pub(super) fn gap(&mut self, gap: Gap) {
        // One unreadable rule file fails every path below it.
        if self.ledger.gaps.last() != Some(&gap) {
            self.ledger.gaps.push(gap);
        }
    }
}

impl<C: Consumer> Walk<C> {
    /// Runs on the pool.
    pub(super) fn run(
        repo: Repo,
        request: Request,
        signals: Arc<Signals>,
        new_consumer: impl Fn() -> C,
    ) -> Result<Scanned<C>, Gap> {
        let top = Dir::open(&repo.location().root).map_err(|error| Gap::io(b"", error))?;
        let new_worker = |_| {
            let (consumer, signals) = (new_consumer(), signals.clone());
            Mutex::new(Worker {
                consumer,
                signals,
                ledger: Ledger::default(),
                buffer: Vec::new(),
                heads: Vec::new(),
            })
        };
        let (compare, record, strictness) = request.into_lenses();
        let walk = Self {
            top_repo: repo.clone(),
            top: Arc::new(top),
            strictness,
            workers: (0..rayon::current_num_threads()).map(new_worker).collect(),
            signals,
            paths: AtomicU64::new(0),
            path_bytes: AtomicU64::new(0),
        };
        let checkout = walk.enter(repo, b"", None, None)?;
        let head = checkout.head.clone();
        let lenses = [compare.filter(|_| head.is_some()), record];
        let [compare, record] = lenses.each_ref().map(|lens| lens.as_ref().map(Regard::visible));
        rayon::scope(|tasks| {
            Visit::root(checkout, 0, compare, record).schedule(&walk, &mut walk.worker(), tasks)
        });

        // A check before the first commit has no lens left, so entering the repository was its only step.
        let steps = u64::from(lenses.iter().all(Option::is_none));
        let mut ledger = Ledger { steps_due: steps, steps_done: steps, ..Ledger::default() };
        let mut parts = Vec::new();
        for worker in walk.workers {
            let worker = worker.into_inner().expect("a panic ends the walk");
            ledger.absorb(worker.ledger);
            ledger.gaps.extend(worker.heads.iter().filter_map(moved_head));
            parts.push(worker.consumer);
        }
        if ledger.gaps.is_empty() && ledger.adds_up() {
            ledger.gaps.extend(lenses.iter().flatten().flat_map(|lens| lens.unmet_demands()));
        }
        Ok(Scanned { head, ledger, consumer: C::merge(parts) })
    }

    /// Never contended, and never held while waiting for other tasks.
    pub(super) fn worker(&self) -> MutexGuard<'_, Worker<C>> {
        let thread = rayon::current_thread_index().expect("tasks run on the pool");
        self.workers[thread].lock().expect("a panic ends the walk")
    }

    /// Loads a repository, and puts its commit on the ledger.
    pub(super) fn enter(
        &self,
        repo: Repo,
        prefix: &[u8],
        outer: Option<Arc<Checkout>>,
        gitlink: Option<ObjectId>,
    ) -> Result<Arc<Checkout>, Gap> {
        let checkout = Checkout::load(repo, prefix, outer, gitlink)?;
        let mut worker = self.worker();
        let leaves = checkout.head.as_ref().map_or(0, |commit| checkout.trees.leaves(commit.tree));
        worker.ledger.committed_due += leaves;
        self.signals.total.fetch_add(leaves, Relaxed);
        worker.heads.push((
            prefix.into(),
            checkout.repo.refs().clone(),
            checkout.head.as_ref().map(|commit| commit.id),
        ));
        if let Err(gap) = &checkout.index {
            worker.gap(gap.clone());
        }
        Ok(Arc::new(checkout))
    }

    /// Counts paths against the limits, which all repositories share, and ends the walk past one.
    pub(super) fn admit(&self, paths: u64, bytes: u64) -> Result<(), Gap> {
        let limit = if self.paths.fetch_add(paths, Relaxed) + paths > limits::PATHS {
            Limit::Paths
        } else if self.path_bytes.fetch_add(bytes, Relaxed) + bytes > limits::PATH_BYTES {
            Limit::PathBytes
        } else {
            return Ok(());
        };
        self.signals.halt();
        Err(Gap::limit(b"", limit))
    }
}

fn moved_head((prefix, refs, before): &(BString, Refs, Option<ObjectId>)) -> Option<Gap> {
    match refs.head() {
        Ok(now) if now == *before => None,
        Ok(_) => Some(Gap::new(prefix, GapKind::HeadMoved, "HEAD moved during the measurement")),
        Err(error) => Some(Gap::repository(prefix, &error)),
    }
}
