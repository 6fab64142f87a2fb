//! Which paths each consumer wants. The two share the reading, and nothing else.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bstr::BString;

use super::gap::{Gap, GapKind};
use super::ignore::{Ignores, Standing};
use super::place::Place;
use super::scope::Scope;
use crate::text::quoted;

/// Which of the paths that are in neither the commit nor the index are wanted.
#[derive(Clone, Debug)]
pub(crate) enum Untracked {
    None,
    NotIgnored,
    /// Those not ignored, and the ignored ones in this scope.
    Watched(Scope),
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    Compare,
    Record,
}

pub(super) struct Lens {
    pub(super) purpose: Purpose,
    pub(super) scope: Scope,
    untracked: Untracked,
    demands: Arc<[(BString, Scope, AtomicBool)]>,
}

/// A lens that has business in a directory, and how it regards it. A tracked directory is visible.
pub(super) struct Regard {
    pub(super) lens: Arc<Lens>,
    pub(super) standing: Standing,
}

impl Regard {
    pub(super) fn visible(lens: &Arc<Lens>) -> Self {
        Self { lens: lens.clone(), standing: Standing::Visible }
    }

    /// For the inside of a repository. Git takes one for a file, so a wildcard that matches it selects all of it.
    pub(super) fn entering(lens: &Arc<Lens>, repository: &[u8]) -> Self {
        let Some(scope) = lens.scope.with_all_of(repository) else { return Self::visible(lens) };
        let Lens { purpose, untracked, demands, .. } = &**lens;
        Self::visible(
            &Lens { purpose: *purpose, scope, untracked: untracked.clone(), demands: demands.clone() }.into(),
        )
    }
}

impl Lens {
    pub(super) fn new(purpose: Purpose, scope: Scope, untracked: Untracked) -> Arc<Self> {
        let demands =
            scope.demands().into_iter().map(|(spelled, alone)| (spelled, alone, AtomicBool::new(false)));
        Arc::new(Self { purpose, demands: demands.collect(), scope, untracked })
    }

    /// Whether a file is in scope, which also counts as its pathspecs having selected something.
    pub(super) fn select(&self, path: &[u8]) -> bool {
        let is_inside = self.scope.contains(path);
        if is_inside {
            self.note_selected(path);
        }
        is_inside
    }

    pub(super) fn note_selected(&self, path: &[u8]) {
        for (_, alone, is_met) in &*self.demands {
            if !is_met.load(Relaxed) && alone.contains(path) {
                is_met.store(true, Relaxed);
            }
        }
    }

    /// How the rules regard an untracked path, if it is in scope. A directory's path ends in a slash.
    pub(super) fn standing(&self, place: &Place, path: &[u8]) -> Result<Option<Standing>, Gap> {
        if matches!(self.untracked, Untracked::None) || !covers(&self.scope, path) {
            return Ok(None);
        }
        Ok(Some(Ignores::of(place, self)?.standing(place, path)))
    }

    pub(super) fn wants(&self, standing: &Standing, path: &[u8]) -> bool {
        !standing.is_ignored()
            || match &self.untracked {
                Untracked::None | Untracked::NotIgnored => false,
                Untracked::Watched(watch) => covers(watch, path),
                Untracked::All => true,
            }
    }

    pub(super) fn only_watches(&self, standing: &Standing) -> bool {
        standing.is_ignored() && !self.wants_ignored()
    }

    pub(super) fn wants_ignored(&self) -> bool {
        matches!(self.untracked, Untracked::All)
    }

    pub(super) fn unmet_demands(&self) -> impl Iterator<Item = Gap> {
        let unmet = self.demands.iter().filter(|(_, _, is_met)| !is_met.load(Relaxed));
        unmet.map(|(spelled, ..)| {
            Gap::new(b"", GapKind::Argument, format_args!("pathspec {} selects nothing", quoted(spelled)))
        })
    }
}

fn covers(scope: &Scope, path: &[u8]) -> bool {
    if path.ends_with(b"/") { scope.reaches(path) } else { scope.contains(path) }
}
