//! For one work tree: which sessions have named it, their holds and their attempts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::messages::Problem;
use super::patience;
use super::work_tree::{WorkTree, is_absent};
use crate::store::{self, Document, Store, Stored};

/// Sessions with an open hold or spent attempts. Past this the oldest is folded into [`Holds::lost`].
const HELD_LIMIT: usize = 2048;
/// Sessions that owe nothing, kept so that their next stop still judges this tree.
const IDLE_LIMIT: usize = 64;
const FAILED_LIMIT: usize = 64;

/// The most attempts that a policy may allow.
const ALL_SPENT: u32 = 10;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Holds {
    pub(crate) tree: WorkTree,
    pub(crate) sessions: BTreeMap<String, Session>,
    /// Sessions are missing from this record. Any of them may hold the tree and have spent its attempts.
    pub(crate) lost: bool,
    /// Content that failed the checks, with their policy, since the last pass, the latest last.
    pub(super) failed: Vec<String>,
    pub(super) last_failure: Option<Failure>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Session {
    /// Whether its hold is open.
    pub(crate) open: bool,
    /// The content when the hold opened. It outlasts a lifted hold, for a stop that fires twice.
    pub(super) baseline: Option<String>,
    /// From its prompt until a stop is allowed. An edit may be under way, even once its hold is lifted.
    pub(super) in_turn: bool,
    pub(crate) spent: u32,
    /// How many of its stops were blocked to the end. A stop that sees this rise has a twin.
    pub(super) blocks: u32,
    /// Whether the last block went through borrowed settings, until the other settings have had it too.
    pub(super) awaits_twin: Option<bool>,
    /// The digest that `TREEPROOF_TRUST` gave it.
    pub(super) offered: Option<String>,
    /// Seconds since 1970.
    pub(crate) since: u64,
}

/// Kept for the stops that waited while the checks ran.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Failure {
    pub(super) number: u64,
    pub(super) trial: Option<String>,
    pub(super) problem: Problem,
}

impl Document for Holds {
    const KIND: &'static str = "holds";
    const VERSION: u32 = 1;
    const KEEP: Option<usize> = None;
}

impl Session {
    fn is_idle(&self) -> bool {
        !self.open && self.spent == 0
    }

    pub(super) fn close(&mut self) {
        (self.open, self.in_turn) = (false, false);
    }

    /// `content` is `None` for a tree that could not be measured.
    pub(super) fn began_on(&self, content: Option<&str>) -> bool {
        content.is_some() && self.baseline.as_deref() == content
    }
}

impl Holds {
    fn new(tree: &WorkTree, lost: bool) -> Self {
        Self { tree: tree.clone(), sessions: BTreeMap::new(), lost, failed: Vec::new(), last_failure: None }
    }

    fn of(tree: &WorkTree, stored: Stored<Self>) -> Self {
        match stored {
            Stored::Absent => Self::new(tree, false),
            Stored::Intact(holds) => holds,
            Stored::Damaged(_) => Self::new(tree, true),
        }
    }

    pub(crate) fn read(store: &Store, tree: &WorkTree) -> Self {
        Self::of(tree, store.read(tree.key()))
    }

    /// Changes the record, durably and as one step among all processes.
    pub(super) fn update<T>(
        store: &Store,
        tree: &WorkTree,
        change: impl FnOnce(&mut Self) -> T,
    ) -> Result<T, store::Error> {
        let edit = store.edit::<Self>(tree.key(), patience())?;
        let stored = edit.read();
        let before = if let Stored::Intact(holds) = &stored { Some(holds.clone()) } else { None };
        let mut holds = Self { tree: tree.clone(), ..Self::of(tree, stored) };
        let result = change(&mut holds);
        holds.bound();
        if before.as_ref() != Some(&holds) {
            edit.write(&holds)?;
        }
        if before.is_none() {
            edit.retain_others(
                |other, written| !matches!(other, Stored::Intact(holds) if holds.tree.is_long_gone(written)),
            )?;
        }
        Ok(result)
    }

    /// What is on record for a session, or what must be assumed of it.
    pub(super) fn session(&self, id: &str) -> Session {
        self.sessions.get(id).cloned().unwrap_or_else(|| Session {
            open: self.lost,
            spent: if self.lost { ALL_SPENT } else { 0 },
            since: store::now(),
            ..Session::default()
        })
    }

    pub(super) fn session_mut(&mut self, id: &str) -> &mut Session {
        let assumed = self.session(id);
        self.sessions.entry(id.to_owned()).or_insert(assumed)
    }

    /// Opens the session's hold at a prompt. An open hold keeps its baseline, and so does an interrupted turn.
    pub(super) fn begin(&mut self, id: &str, content: Option<String>) {
        let session = self.session_mut(id);
        if !session.open && !session.in_turn {
            (session.baseline, session.since) = (content, store::now());
        }
        (session.open, session.in_turn) = (true, true);
    }

    /// Whether a hold that is not `except`'s is open on content other than this.
    pub(crate) fn held_against(&self, content: Option<&str>, except: Option<&str>) -> bool {
        let holds = |(id, session): (&String, &Session)| {
            Some(id.as_str()) != except && session.open && !session.began_on(content)
        };
        self.lost || self.sessions.iter().any(holds)
    }

    /// After a pass on some content, or a person's release: no hold is open, and all attempts are back. The
    /// content becomes the baseline of each turn that is under way.
    pub(super) fn lift_all(&mut self, passed: Option<&str>) {
        for session in self.sessions.values_mut() {
            let Session { blocks, since, .. } = *session;
            let baseline = passed.filter(|_| session.in_turn).map(str::to_owned);
            let (in_turn, offered) = (baseline.is_some(), session.offered.take());
            *session = Session { baseline, in_turn, blocks, since, offered, ..Session::default() };
        }
        (self.lost, self.failed, self.last_failure) = (false, Vec::new(), None);
    }

    fn bound(&mut self) {
        self.failed.drain(..self.failed.len().saturating_sub(FAILED_LIMIT));
        for (idle, limit) in [(true, IDLE_LIMIT), (false, HELD_LIMIT)] {
            let alike = self.sessions.iter().filter(|(_, session)| session.is_idle() == idle);
            let mut by_age: Vec<_> = alike.map(|(id, session)| (session.since, id.clone())).collect();
            by_age.sort();
            for (_, id) in &by_age[..by_age.len().saturating_sub(limit)] {
                self.sessions.remove(id);
                self.lost |= !idle;
            }
        }
    }
}

/// A person's release of `tree`, and of the repository's work trees that are gone, in which nobody could
/// ask for one. Records too damaged to name their tree go too. Returns how many holds were open.
pub(crate) fn release(store: &Store, tree: &WorkTree) -> Result<usize, store::Error> {
    let lifted = lift(store, tree, |other| other.repository == tree.repository && is_absent(&other.root))?;
    let edit = store.edit::<Holds>(tree.key(), patience())?;
    edit.retain_others(
        |other, _| matches!(other, Stored::Intact(holds) if !is_absent(&holds.tree.repository)),
    )?;
    Ok(lifted)
}

/// Lifts the holds on all work trees of `tree`'s repository.
pub(crate) fn lift_everywhere(store: &Store, tree: &WorkTree) -> Result<usize, store::Error> {
    lift(store, tree, |other| other.repository == tree.repository)
}

fn lift(store: &Store, tree: &WorkTree, also: impl Fn(&WorkTree) -> bool) -> Result<usize, store::Error> {
    let others = store.all::<Holds>()?.into_iter().filter_map(|stored| match stored {
        Stored::Intact(holds) => Some(holds.tree).filter(|other| other.root != tree.root && also(other)),
        Stored::Absent | Stored::Damaged(_) => None,
    });
    let lift_one = |tree: WorkTree| {
        Holds::update(store, &tree, |holds| {
            let open = holds.sessions.values().filter(|session| session.open).count();
            holds.lift_all(None);
            open
        })
    };
    others.chain([tree.clone()]).map(lift_one).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds() -> Holds {
        Holds::new(&WorkTree { root: "/repo".into(), repository: "/repo/.git".into() }, false)
    }

    #[test]
    fn idle_sessions_never_push_out_a_hold_or_an_attempt() {
        let mut holds = holds();
        holds.begin("held", Some("old".into()));
        holds.session_mut("spent").spent = 2;
        for number in 0..5000 {
            holds.session_mut(&number.to_string()).since = u64::MAX;
        }
        holds.bound();
        assert_eq!(holds.sessions.len(), IDLE_LIMIT + 2);
        assert!(holds.session("held").began_on(Some("old")) && !holds.lost);
        assert_eq!(holds.session("spent").spent, 2);
    }

    #[test]
    fn a_session_past_the_limit_stays_held_and_spent_until_a_pass() {
        let mut holds = holds();
        *holds.session_mut("first") = Session { open: true, spent: 1, ..Session::default() };
        for number in 0..HELD_LIMIT {
            holds.begin(&number.to_string(), Some("new".into()));
        }
        holds.bound();
        assert!(holds.sessions.len() == HELD_LIMIT && !holds.sessions.contains_key("first"));
        assert!(holds.held_against(Some("new"), None));
        holds.begin("first", Some("new".into()));
        let first = holds.session("first");
        assert!(first.open && first.spent == ALL_SPENT && !first.began_on(Some("new")));

        holds.lift_all(None);
        assert!(holds.session("first").is_idle() && holds.session("unknown").is_idle());
    }
}
