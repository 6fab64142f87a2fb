//! Turns the walk's facts into findings.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bstr::BString;
use rayon::slice::ParallelSliceMut;

use super::Options;
use super::finding::{Allowance, Finding, HiddenBy, Kind};
use crate::limits;
use crate::platform::files::FileState;
use crate::repo::{IndexEntry, Item, Mode};
use crate::scan::{Checkout, Comparison, Consumer, Event, Found, Standing, Tracked};

#[derive(Clone)]
pub(super) struct Judge {
    options: Arc<Options>,
    /// Memory held in findings, by all threads.
    held: Arc<AtomicU64>,
    has_difference: bool,
    pub(super) findings: Vec<Finding>,
    pub(super) allowed: BTreeMap<Allowance, u64>,
    pub(super) excused: BTreeSet<BString>,
    pub(super) converted: u64,
    pub(super) lfs_verified: u64,
    pub(super) lfs_pointers: Vec<BString>,
}

impl Consumer for Judge {
    fn take(&mut self, event: &Event<'_>) -> ControlFlow<()> {
        match event {
            Event::Tracked(tracked) => {
                self.judge_index(tracked);
                if let Some(committed) = tracked.committed {
                    self.judge_disk(tracked, committed);
                }
            }
            Event::Untracked { path, standing, checkout } => self.judge_untracked(path, standing, checkout),
            Event::Excused { path } => drop(self.excused.insert((*path).into())),
            Event::Content { .. } => {}
        }
        let is_done = (self.has_difference && self.options.stops_early) || self.has_overflowed();
        if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn merge(parts: Vec<Self>) -> Self {
        let absorb = |mut all: Self, part: Self| {
            all.findings.extend(part.findings);
            part.allowed
                .into_iter()
                .for_each(|(allowance, count)| *all.allowed.entry(allowance).or_default() += count);
            all.excused.extend(part.excused);
            all.converted += part.converted;
            all.lfs_verified += part.lfs_verified;
            all.lfs_pointers.extend(part.lfs_pointers);
            all
        };
        let mut all = parts.into_iter().reduce(absorb).expect("there is at least one part");
        all.findings.par_sort_unstable();
        all.lfs_pointers.sort_unstable();
        all
    }
}

impl Judge {
    pub(super) fn new(options: &Options) -> Self {
        Self {
            options: Arc::new(options.clone()),
            held: Arc::default(),
            has_difference: false,
            findings: Vec::new(),
            allowed: BTreeMap::new(),
            excused: BTreeSet::new(),
            converted: 0,
            lfs_verified: 0,
            lfs_pointers: Vec::new(),
        }
    }

    pub(super) fn has_overflowed(&self) -> bool {
        self.held.load(Relaxed) > limits::FINDING_BYTES
    }

    fn find(&mut self, finding: Finding) {
        let texts = [finding.detail.as_deref(), finding.diff.as_deref()].into_iter().flatten().map(str::len);
        self.held
            .fetch_add((size_of::<Finding>() + finding.path.len() + texts.sum::<usize>()) as u64, Relaxed);
        self.has_difference |= finding.kind.is_difference();
        self.findings.push(finding);
    }

    fn find_unless(&mut self, allowance: Allowance, finding: impl FnOnce() -> Finding) {
        if self.options.allow.contains(&allowance) {
            *self.allowed.entry(allowance).or_default() += 1;
        } else {
            self.find(finding());
        }
    }

    fn judge_index(&mut self, tracked: &Tracked<'_>) {
        let kind = match tracked.staged {
            // That the index is unreadable is on the ledger.
            None => return,
            Some([entry])
                if entry.stage == 0 && !entry.intent_to_add && Some(entry.item) == tracked.committed =>
            {
                return;
            }
            Some(entries) if entries.iter().any(|entry| entry.stage != 0) => Kind::Conflicted,
            Some(_) => Kind::Staged,
        };
        self.find(Finding::new(tracked.path, kind).hidden_by(overlooked(tracked.checkout)));
    }

    fn judge_disk(&mut self, tracked: &Tracked<'_>, committed: Item) {
        let Tracked { path, checkout, .. } = *tracked;
        let traits = checkout.repo.traits();
        let entry = tracked.staged.and_then(<[_]>::first);
        let flag = entry.and_then(|entry| {
            (entry.skip_worktree.then_some(HiddenBy::SkipWorktree))
                .or(entry.assume_unchanged.then_some(HiddenBy::AssumeUnchanged))
        });
        let differs = |kind, cause: Option<HiddenBy>| {
            Finding::new(path, kind).hidden_by(flag.or(cause).or_else(|| overlooked(checkout)))
        };
        let findings_before = self.findings.len();
        match (&tracked.found, committed.mode) {
            (Found::Unseen, _) => return,
            (Found::Nothing, _)
                if traits.sparse_checkout
                    && (flag == Some(HiddenBy::SkipWorktree) || tracked.staged.is_none()) =>
            {
                return self.find_unless(Allowance::Sparse, || Finding::new(path, Kind::Sparse));
            }
            (Found::Nothing, mode) => {
                let sides =
                    (self.options.diff && mode != Mode::Gitlink).then(|| checkout.sides(committed.id, None));
                self.find(differs(Kind::Deleted, None).diff(sides.as_ref()));
            }
            (Found::EmptySubmodule, Mode::Gitlink) => {
                self.find_unless(Allowance::MissingSubmodules, || Finding::new(path, Kind::MissingSubmodule));
            }
            (Found::Submodule { head: None }, Mode::Gitlink) => self.find(Finding::no_commit(path)),
            (Found::Submodule { head: Some(head) }, Mode::Gitlink) if *head == committed.id => {}
            (Found::Submodule { head: Some(head) }, Mode::Gitlink) => {
                self.find(
                    differs(Kind::WrongCommit, None).detail(format_args!("at {head}, not {}", committed.id)),
                );
            }
            (Found::Symlink(comparison), Mode::Symlink) => {
                self.judge_content(path, comparison, || differs(Kind::Modified, None))
            }
            (Found::File(comparison, _), Mode::Symlink) if !traits.symlinks && !self.options.exact => {
                self.judge_content(path, comparison, || differs(Kind::Modified, None));
            }
            (Found::File(..), Mode::Symlink) if !traits.symlinks => {
                self.find(differs(Kind::TypeChanged, Some(HiddenBy::Symlinks)));
            }
            (Found::File(comparison, state), Mode::File | Mode::Executable) => {
                let is_cached = || {
                    entry.is_some_and(|entry| {
                        entry.item == committed && passes_for_fresh(entry, state, checkout)
                    })
                };
                self.judge_content(path, comparison, || {
                    differs(Kind::Modified, is_cached().then_some(HiddenBy::StatCache))
                });
                if state.executable != (committed.mode == Mode::Executable)
                    && (traits.file_mode || self.options.exact)
                {
                    self.find(differs(Kind::ModeChanged, (!traits.file_mode).then_some(HiddenBy::FileMode)));
                }
            }
            (
                Found::Other
                | Found::EmptySubmodule
                | Found::Submodule { .. }
                | Found::Symlink(_)
                | Found::File(..),
                _,
            ) => {
                self.find(differs(Kind::TypeChanged, None));
            }
        }
        if flag.is_some() && self.findings.len() == findings_before {
            self.find_unless(Allowance::IndexFlags, || Finding {
                hidden_by: flag,
                ..Finding::new(path, Kind::IndexFlag)
            });
        }
    }

    fn judge_content(&mut self, path: &[u8], comparison: &Comparison, modified: impl FnOnce() -> Finding) {
        let (finding, sides) = match comparison {
            Comparison::Same => return,
            Comparison::Converted => return self.converted += 1,
            Comparison::LfsContent => return self.lfs_verified += 1,
            Comparison::LfsPointer => return self.lfs_pointers.push(path.into()),
            Comparison::Differs(sides) => (modified(), sides),
            Comparison::Unexplained(why, sides) => (Finding::new(path, Kind::Filtered).detail(why), sides),
        };
        self.find(finding.diff(sides.as_ref()));
    }

    fn judge_untracked(&mut self, path: &[u8], standing: &Standing, checkout: &Checkout) {
        let hidden_by = match standing {
            Standing::LocallyIgnored(rule) if !self.options.wants_ignored() => {
                let finding = || {
                    Finding::new(path, Kind::LocallyIgnored)
                        .hidden_by(Some(HiddenBy::LocalIgnore))
                        .detail(rule)
                };
                return self.find_unless(Allowance::LocalIgnores, finding);
            }
            Standing::LocallyIgnored(_) | Standing::Excused(_) | Standing::Ignored => {
                Some(HiddenBy::IgnoreRule)
            }
            Standing::Visible if checkout.repo.traits().status.hides_untracked => {
                Some(HiddenBy::StatusConfig)
            }
            Standing::Visible => overlooked(checkout),
        };
        self.find(Finding::new(path, Kind::Untracked).hidden_by(hidden_by));
    }
}

fn overlooked(checkout: &Checkout) -> Option<HiddenBy> {
    checkout.is_overlooked().then_some(HiddenBy::SubmoduleIgnore)
}

/// Whether Git would take the file for unchanged without reading it.
fn passes_for_fresh(entry: &IndexEntry, state: &FileState, checkout: &Checkout) -> bool {
    let cached = entry.stat;
    (cached.size, cached.modified) == (state.size as u32, state.modified.0 as u32)
        && cached.modified < checkout.index_written()
        && (cached.status_changed == state.status_changed.0 as u32
            || !checkout.repo.traits().status.trusts_ctime)
}
