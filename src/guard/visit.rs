//! One call of a hook: whose session it is, and which enrolled work trees that session has named.

use super::holds::Holds;
use super::messages::Problem;
use super::trust::{Enrolment, Offer};
use super::{Event, Hook, WorkTree, health};
use crate::store::{self, LogEntry, Store, Stored};

/// Shared by all payloads that name no session.
const UNNAMED: &str = "(unnamed)";
const LONGEST_NAME: usize = 64;

pub(crate) struct Visit<'a> {
    pub(super) store: &'a Store,
    pub(super) event: &'a Event,
    pub(super) session: String,
    /// The value of `TREEPROOF_TRUST`.
    pub(super) offered: Option<String>,
}

/// An enrolled work tree, and its record when the hook began.
pub(super) struct Guarded {
    pub(super) tree: WorkTree,
    pub(super) enrolment: Enrolment,
    pub(super) holds: Holds,
}

impl Guarded {
    pub(super) fn is_held_by(&self, session: &str) -> bool {
        self.holds.sessions.get(session).is_some_and(|session| session.open)
    }
}

impl<'a> Visit<'a> {
    pub(crate) fn new(store: &'a Store, event: &'a Event, offered: Option<String>) -> Self {
        let session = match event.session.as_deref() {
            None => UNNAMED.to_owned(),
            Some(long) if long.len() > LONGEST_NAME => blake3::hash(long.as_bytes()).to_string(),
            Some(name) => name.to_owned(),
        };
        Self { store, event, session, offered }
    }

    /// The enrolled work trees that this payload names.
    pub(super) fn guarded(&self) -> Vec<Guarded> {
        let mut trees = Vec::new();
        self.add_guarded(&mut trees, self.event.directories.iter().flat_map(|path| WorkTree::around(path)));
        trees
    }

    pub(super) fn add_guarded(&self, trees: &mut Vec<Guarded>, more: impl IntoIterator<Item = WorkTree>) {
        for mut tree in more {
            if trees.iter().any(|known| known.tree.root == tree.root) {
                continue;
            }
            let holds = Holds::read(self.store, &tree);
            let offer =
                Offer::to(&self.session, self.offered.clone().or(holds.session(&self.session).offered));
            let mut enrolment = Enrolment::read(self.store, &tree, offer.as_ref());
            if enrolment.is_none() && holds.tree != tree && holds.sessions.contains_key(&self.session) {
                // Its `.git` was damaged or redirected since the session named it.
                tree = holds.tree.clone();
                enrolment = Enrolment::read(self.store, &tree, offer.as_ref());
            }
            trees.extend(enrolment.map(|enrolment| Guarded { tree, enrolment, holds }));
        }
    }

    /// Adds those that the session's earlier payloads named. Returns what may have hidden some.
    pub(super) fn add_named_earlier(&self, trees: &mut Vec<Guarded>) -> Option<Problem> {
        let records = match self.store.all::<Holds>() {
            Ok(records) => records,
            Err(error) => return Some(Problem::store(error)),
        };
        let mut problem = None;
        let mut named = Vec::new();
        for record in records {
            match record {
                Stored::Intact(holds) if holds.sessions.contains_key(&self.session) => named.push(holds.tree),
                Stored::Intact(_) | Stored::Absent => {}
                Stored::Damaged(error) => problem = Some(Problem::unreadable_holds(error)),
            }
        }
        named.sort_by(|one, other| one.root.cmp(&other.root));
        self.add_guarded(trees, named);
        problem
    }

    /// Changes a tree's record, in which the session is then named.
    pub(super) fn update<T>(
        &self,
        tree: &WorkTree,
        change: impl FnOnce(&mut Holds) -> T,
    ) -> Result<T, store::Error> {
        Holds::update(self.store, tree, |holds| {
            let session = holds.session_mut(&self.session);
            session.offered = self.offered.clone().or(session.offered.take());
            change(holds)
        })
    }

    /// For a change that the answer does not depend on. If it is lost, later stops demand more, never less.
    pub(super) fn note(&self, hook: Hook, tree: &WorkTree, change: impl FnOnce(&mut Holds)) {
        if let Err(error) = self.update(tree, change) {
            self.log(hook, tree, "not recorded", &error.to_string());
        }
    }

    /// Opens the session's hold with the baseline that it has, or none.
    pub(super) fn hold(&self, hook: Hook, tree: &WorkTree) {
        self.note(hook, tree, |holds| {
            let session = holds.session_mut(&self.session);
            (session.open, session.in_turn) = (true, hook == Hook::PreTool);
        });
    }

    pub(super) fn fired(&self, hook: Hook, tree: &WorkTree) {
        // Only `guard doctor` reads it, and that tests the store for itself.
        let _ = health::record_firing(self.store, tree, hook);
    }

    pub(super) fn log(&self, hook: Hook, tree: &WorkTree, outcome: &str, detail: &str) {
        let entry = LogEntry::new(&tree.root, hook.name(), outcome, detail);
        // Nothing is decided from the log.
        let _ = self.store.append(LogEntry { session: Some(self.session.clone()), ..entry });
    }
}
