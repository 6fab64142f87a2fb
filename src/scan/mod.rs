//! One parallel walk over disk, commit and index that accounts for every path.
//!
//! It looks through up to two lenses at once: one compares with the commit, the other records
//! content. A file that both want is read once.

mod attributes;
mod checkout;
mod compare;
mod content;
mod convert;
mod event;
#[cfg(fuzzing)]
pub(crate) mod fuzzing;
mod gap;
mod ignore;
mod ignore_list;
mod ledger;
mod lens;
mod lfs;
mod nested;
mod pathspec;
mod place;
mod rows;
mod scope;
mod settings;
mod settle;
mod supervise;
mod visit;
mod walk;

use std::sync::Arc;

pub(crate) use checkout::Checkout;
pub(crate) use compare::Strictness;
pub use event::FileKind;
pub(crate) use event::{Comparison, Consumer, Event, Found, Sides, Tracked};
pub use gap::{Gap, GapKind};
pub(crate) use ignore::Standing;
pub(crate) use ledger::{FullAccount, Ledger};
pub(crate) use lens::Untracked;
use lens::{Lens, Purpose};
pub(crate) use scope::Scope;
pub use settings::{Progress, Settings};
use supervise::{Signals, supervise};
use walk::Walk;

use crate::repo::{Commit, Repo};

#[derive(Default)]
pub(crate) struct Request {
    /// Nothing is compared before the first commit.
    pub(crate) compare: Option<(Scope, Untracked, Strictness)>,
    pub(crate) record: Option<(Scope, Untracked)>,
}

impl Request {
    fn into_lenses(self) -> (Option<Arc<Lens>>, Option<Arc<Lens>>, Strictness) {
        let strictness =
            self.compare.as_ref().map_or(Strictness { exact: true, keeps_sides: false }, |compare| compare.2);
        (
            self.compare.map(|(scope, untracked, _)| Lens::new(Purpose::Compare, scope, untracked)),
            self.record.map(|(scope, untracked)| Lens::new(Purpose::Record, scope, untracked)),
            strictness,
        )
    }
}

pub(crate) struct Scanned<C> {
    pub(crate) head: Option<Commit>,
    pub(crate) ledger: Ledger,
    pub(crate) consumer: C,
}

/// An error is a walk that could not start or did not come back.
pub(crate) fn scan<C: Consumer>(
    repo: &Repo,
    request: Request,
    settings: &Settings,
    new_consumer: impl Fn() -> C + Send + 'static,
) -> Result<Scanned<C>, Gap> {
    let signals = Arc::new(Signals::default());
    let (repo, walk_signals) = (repo.clone(), signals.clone());
    let (scanned, overdue) =
        supervise(settings, &signals, move || Walk::run(repo, request, walk_signals, new_consumer))?;
    let mut scanned = scanned?;
    scanned.ledger.gaps.extend(overdue);
    Ok(scanned)
}
