//! What a visit does with a submodule, or with an untracked repository.

use bstr::ByteSlice;

use super::event::{Consumer, Event, Found, Tracked};
use super::gap::Gap;
use super::ignore::Standing;
use super::lens::Regard;
use super::visit::{Role, Visit};
use super::walk::Walk;
use crate::limits::{self, Limit};
use crate::repo::{self, Location, Repo};

impl Visit {
    /// Reports an untracked repository as a whole, and says whether anything is left to do in it.
    pub(super) fn meet_untracked_repository<'s, C: Consumer>(
        &mut self,
        walk: &'s Walk<C>,
        tasks: &rayon::Scope<'s>,
    ) -> bool {
        if !matches!(self.role, Role::Untracked) {
            return true;
        }
        // One that cannot be shown to be our own is measured like any other.
        let outer = self.checkout.repo.location();
        let is_own = match self.locate(walk).and_then(|inner| inner.is_linked_worktree_of(outer)) {
            Ok(is_own) => is_own,
            Err(error) if error.is_failed_read() => {
                walk.worker().gap(Gap::repository(&self.path, &error));
                false
            }
            Err(_) => false,
        };
        if let Some(compare) = self.compare.take()
            && !compare.lens.scope.excludes(self.name())
        {
            let (path, Regard { lens, standing }) = (self.name(), &compare);
            if is_own && matches!(standing, Standing::LocallyIgnored(_)) && !lens.wants_ignored() {
                lens.note_selected(&self.path);
                walk.worker().tell(&Event::Excused { path });
            } else if lens.select(path) | lens.select(&self.path) {
                walk.worker().tell(&Event::Untracked { path, standing, checkout: &self.checkout });
            } else {
                let (checkout, parent, path) =
                    (self.checkout.clone(), self.parent.clone(), self.path.clone());
                let (role, compare) = (Role::PartOfRepository, Some(compare));
                let part =
                    Self { checkout, parent, path, staged: 0..0, role, compare, record: None, ..*self };
                part.schedule(walk, &mut walk.worker(), tasks);
            }
        }
        self.record = self.record.take().filter(|_| !is_own).map(|Regard { lens, standing }| {
            lens.select(self.name());
            Regard { standing, ..Regard::entering(&lens, self.name()) }
        });
        self.record.is_some()
    }

    pub(super) fn enter_repository<'s, C: Consumer>(self, walk: &'s Walk<C>, tasks: &rayon::Scope<'s>) {
        let entered = if self.checkout.nesting == limits::REPOSITORY_DEPTH {
            Err(Gap::limit(&self.path, Limit::RepositoryDepth))
        } else {
            let repo = self.locate(walk).and_then(|location| Repo::open(location, walk.top_repo.user()));
            let repo = repo.map_err(|error| Gap::repository(&self.path, &error));
            let gitlink = if let Role::Submodule(row) = &self.role { row.committed_leaf() } else { None };
            repo.and_then(|repo| {
                walk.enter(repo, &self.path, Some(self.checkout.clone()), gitlink.map(|item| item.id))
            })
        };
        match entered {
            Ok(inner) => {
                let head = inner.head.as_ref().map(|commit| commit.id);
                self.settle_submodule(walk, Found::Submodule { head });
                let compare = self.compare.filter(|_| head.is_some());
                let record = self.record.map(|record| Regard::visible(&record.lens));
                Self::root(inner, self.depth, compare, record).schedule(walk, &mut walk.worker(), tasks);
            }
            Err(gap) => {
                walk.worker().gap(gap);
                self.settle_submodule(walk, Found::Unseen);
            }
        }
    }

    fn locate<C>(&self, walk: &Walk<C>) -> Result<Location, repo::Error> {
        Location::at(&walk.top_repo.location().root.join(self.name().to_path_lossy()))
    }

    pub(super) fn settle_submodule<C: Consumer>(&self, walk: &Walk<C>, found: Found) {
        let Role::Submodule(row) = &self.role else { return };
        let mut worker = walk.worker();
        if self.compare.is_some() {
            let (checkout, committed) = (&*self.checkout, row.committed_leaf());
            let staged = row.staged_entries(checkout);
            worker.tell(&Event::Tracked(Tracked { path: self.name(), committed, staged, found, checkout }));
        }
        worker.ledger.committed_settled += u64::from(row.committed_leaf().is_some());
    }
}
