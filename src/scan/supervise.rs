//! Runs a walk on a pool of its own, while the calling thread keeps the deadline.

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, thread};

use rayon::{ThreadBuilder, ThreadPoolBuilder};

use super::gap::{Gap, GapKind};
use super::settings::{Progress, Settings};
use crate::limits::Limit;
use crate::platform::files::processor_time;

/// Each thread may hold three descriptors, and `ulimit -n 256` is common.
const MOST_THREADS: usize = 64;
/// Reads in flight on a cold page cache.
const THREADS_FOR_SLOW_DISK: usize = 16;
/// Rules are inherited through as many as 2,048 directories.
const STACK_BYTES: usize = 8 * 1024 * 1024;
const TICK: Duration = Duration::from_millis(10);
const LOAD_WINDOW: Duration = Duration::from_millis(50);
/// How long the threads get to hand in what they have proven, once time is up.
const GRACE: Duration = Duration::from_millis(500);

/// What the walk and its supervisor tell each other.
#[derive(Default)]
pub(super) struct Signals {
    halted: AtomicBool,
    pub(super) done: AtomicU64,
    pub(super) total: AtomicU64,
}

impl Signals {
    pub(super) fn halt(&self) {
        self.halted.store(true, Relaxed);
    }

    pub(super) fn is_halted(&self) -> bool {
        self.halted.load(Relaxed)
    }
}

/// Gives the work's result, a gap, or both. A thread that is stuck in a system call is left behind.
pub(super) fn supervise<T: Send + 'static>(
    settings: &Settings,
    signals: &Signals,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<(T, Option<Gap>), Gap> {
    let started = Instant::now();
    let cores = || thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
    let busy = settings.jobs.unwrap_or_else(cores).get().min(MOST_THREADS);
    let mut reserve = Vec::new();
    let pool = ThreadPoolBuilder::new()
        .num_threads(if settings.jobs.is_some() { busy } else { busy.max(THREADS_FOR_SLOW_DISK) })
        .spawn_handler(|thread| {
            if thread.index() < busy {
                return start(thread);
            }
            reserve.push(thread);
            Ok(())
        })
        .build()
        .map_err(|error| Gap::new(b"", GapKind::Limit, format_args!("cannot start a thread: {error}")))?;
    let (sender, receiver) = mpsc::channel();
    // Past the deadline nobody listens.
    pool.spawn(move || drop(sender.send(catch_unwind(AssertUnwindSafe(work)))));

    let report = |finished| {
        if let Some(progress) = &settings.progress {
            let (done, total) = (signals.done.load(Relaxed), signals.total.load(Relaxed));
            progress(Progress { done, total, elapsed: started.elapsed(), finished });
        }
    };
    let mut load = Load::now();
    let mut outcome = loop {
        match receiver.recv_timeout(TICK.min(settings.timeout)) {
            Err(RecvTimeoutError::Timeout) if started.elapsed() < settings.timeout => report(false),
            outcome => break outcome,
        }
        if !reserve.is_empty() && load.is_waiting(busy) {
            // The pool works without any that fail to start.
            reserve.drain(..).for_each(|thread| drop(start(thread)));
        }
    };
    let overdue =
        (started.elapsed() >= settings.timeout).then(|| Gap::limit(b"", Limit::Timeout(settings.timeout)));
    if outcome.is_err() {
        signals.halt();
        outcome = receiver.recv_timeout(GRACE);
    }
    report(true);
    match (outcome, overdue) {
        (Ok(Ok(result)), overdue) => Ok((result, overdue)),
        (Err(_), Some(overdue)) => Err(overdue),
        (Ok(Err(_)), _) | (Err(_), None) => {
            Err(Gap::new(b"", GapKind::Repository, "reading it ended in a panic"))
        }
    }
}

fn start(worker: ThreadBuilder) -> io::Result<()> {
    thread::Builder::new().stack_size(STACK_BYTES).spawn(|| worker.run()).map(drop)
}

struct Load {
    at: Instant,
    used: Option<Duration>,
}

impl Load {
    fn now() -> Self {
        Self { at: Instant::now(), used: processor_time() }
    }

    /// Whether the threads were idle for over a quarter of the last window. A cold read takes much processor
    /// time too, and a short window would take the start of a warm run for it.
    fn is_waiting(&mut self, threads: usize) -> bool {
        if self.at.elapsed() < LOAD_WINDOW {
            return false;
        }
        let before = std::mem::replace(self, Self::now());
        let (Some(earlier), Some(later)) = (before.used, self.used) else { return true };
        later.saturating_sub(earlier) < (self.at - before.at).mul_f64(threads as f64 * 0.75)
    }
}
