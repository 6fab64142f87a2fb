//! The attributes that bear on a file's content, from every source and from the commit alone.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use bstr::{BString, ByteSlice};
use gix::attrs::StateRef;
use gix::attrs::parse::Kind;
use gix::glob::Pattern;

use super::checkout::Checkout;
use super::convert::{Conversion, LineEndings};
use super::gap::Gap;
use super::place::{Place, Stack, Subject};
use crate::repo::RuleFile;

/// Git passes over a longer line.
const LONGEST_LINE: usize = 2047;
const NAMES: [&str; 6] = ["text", "crlf", "eol", "ident", "working-tree-encoding", "filter"];
const BUILT_IN: &[u8] = b"[attr]binary -diff -merge -text";

/// What attributes ask for one file.
#[derive(Clone, Copy)]
pub(super) struct Asked<'a> {
    pub(super) conversion: Conversion<'a>,
    pub(super) filter: Option<&'a [u8]>,
}

impl Asked<'_> {
    pub(super) fn is_lfs(&self) -> bool {
        self.filter == Some(b"lfs")
    }
}

#[derive(Clone)]
enum State {
    Set,
    Unset,
    Value(BString),
    Unspecified,
}

type Assignments = Vec<(String, State)>;
type Macros = HashMap<String, Assignments>;

struct List {
    base: usize,
    lines: Vec<(Pattern, Assignments)>,
    macros: Macros,
}

impl List {
    fn parse(text: &[u8], base: usize) -> Arc<Self> {
        let mut list = Self { base, lines: Vec::new(), macros: Macros::new() };
        // Git warns of a line that it cannot parse and goes on without it, and so does this.
        let lines = text.lines().filter(|line| line.len() <= LONGEST_LINE).flat_map(gix::attrs::parse);
        for (kind, assignments, _) in lines.filter_map(Result::ok) {
            let owned = |assignment: gix::attrs::AssignmentRef<'_>| {
                let state = match assignment.state {
                    StateRef::Set => State::Set,
                    StateRef::Unset => State::Unset,
                    StateRef::Value(value) => State::Value(value.as_bstr().to_owned()),
                    StateRef::Unspecified => State::Unspecified,
                };
                (assignment.name.as_str().to_owned(), state)
            };
            let Ok(assignments) = assignments.map(|assignment| assignment.map(owned)).collect() else {
                continue;
            };
            match kind {
                Kind::Pattern(pattern) => list.lines.push((pattern, assignments)),
                Kind::Macro(name) => drop(list.macros.insert(name.as_str().to_owned(), assignments)),
            }
        }
        Arc::new(list)
    }
}

/// A repository's attribute files outside the work tree.
pub(super) struct OuterAttributes {
    /// The system's and the user's, which rank below those in the tree.
    lowest: Stack<List>,
    /// `info/attributes`, which ranks above them.
    highest: Arc<List>,
}

impl OuterAttributes {
    fn load(checkout: &Checkout) -> Result<Self, Gap> {
        let list = |which| match checkout.repo.rules(which) {
            Ok(text) => Ok(List::parse(&text, checkout.prefix.len())),
            Err(error) => Err(Gap::repository(&checkout.prefix, &error)),
        };
        let system = Stack::EMPTY.with(Some(list(RuleFile::SystemAttributes)?));
        Ok(Self {
            lowest: system.with(Some(list(RuleFile::GlobalAttributes)?)),
            highest: list(RuleFile::InfoAttributes)?,
        })
    }
}

/// The attribute files in force in one directory.
pub(super) struct Attributes {
    effective: View,
    committed: View,
}

struct View {
    highest: Option<Arc<List>>,
    lists: Stack<List>,
    macros: Arc<Macros>,
}

impl Attributes {
    /// What `git add` would be asked, and what the commit alone asks.
    pub(super) fn asked<'a>(place: &'a Place, path: &[u8]) -> Result<(Asked<'a>, Asked<'a>), Gap> {
        let (attributes, subject) = (Self::of(place)?, Subject::new(path, &place.checkout));
        let autocrlf = place.checkout.repo.traits().autocrlf;
        Ok((attributes.effective.ask(subject, autocrlf), attributes.committed.ask(subject, autocrlf)))
    }

    fn of(place: &Place) -> Result<&Self, Gap> {
        place.attributes.get_or_init(|| Self::load(place)).as_ref().map_err(Gap::clone)
    }

    fn load(place: &Place) -> Result<Self, Gap> {
        let parse = |text: Vec<u8>| List::parse(&text, place.path.len());
        let committed = place.read_from_commit(&place.gitattributes)?.map(parse);
        let effective = place.read_from_disk(&place.gitattributes)?.map(parse).or_else(|| committed.clone());
        if let Some(parent) = &place.parent {
            let outer = Self::of(parent)?;
            return Ok(Self {
                effective: outer.effective.with(effective),
                committed: outer.committed.with(committed),
            });
        }
        let outer = place.checkout.attributes.get_or_init(|| OuterAttributes::load(&place.checkout));
        let outer = outer.as_ref().map_err(Gap::clone)?;
        Ok(Self {
            effective: View::at_root(Some(outer.highest.clone()), outer.lowest.with(effective)),
            committed: View::at_root(None, Stack::EMPTY.with(committed)),
        })
    }
}

impl View {
    /// Only the files of the root and those outside the tree may define macros.
    fn at_root(highest: Option<Arc<List>>, lists: Stack<List>) -> Self {
        let (mut macros, built_in) = (Macros::new(), List::parse(BUILT_IN, 0));
        for (name, assignments) in highest
            .as_deref()
            .into_iter()
            .chain(lists.iter())
            .chain([&*built_in])
            .flat_map(|list| &list.macros)
        {
            macros.entry(name.clone()).or_insert_with(|| assignments.clone());
        }
        Self { highest, lists, macros: Arc::new(macros) }
    }

    fn with(&self, list: Option<Arc<List>>) -> Self {
        Self { highest: self.highest.clone(), lists: self.lists.with(list), macros: self.macros.clone() }
    }

    fn ask(&self, subject: Subject<'_>, autocrlf: bool) -> Asked<'_> {
        let [text, crlf, eol, ident, encoding, filter] = self.states(subject);
        let as_text = |state: &State| match state {
            State::Set => Some(LineEndings::Text),
            State::Unset => Some(LineEndings::Kept),
            State::Value(value) if value == "input" => Some(LineEndings::Text),
            State::Value(value) if value == "auto" => Some(LineEndings::UnlessBinary),
            State::Value(_) | State::Unspecified => None,
        };
        let line_endings = as_text(text).or(as_text(crlf)).unwrap_or(match eol.value() {
            Some(b"lf" | b"crlf") => LineEndings::Text,
            Some(_) | None if autocrlf => LineEndings::UnlessBinary,
            Some(_) | None => LineEndings::Kept,
        });
        let is_stored_form =
            |name: &[u8]| [&b""[..], b"utf-8", b"utf8"].iter().any(|same| name.eq_ignore_ascii_case(same));
        let encoding = encoding.value().filter(|name| !is_stored_form(name));
        Asked {
            conversion: Conversion { encoding, line_endings, ident: matches!(ident, State::Set) },
            filter: filter.value(),
        }
    }

    /// Going from the highest rank down, the first word on an attribute stands.
    fn states(&self, subject: Subject<'_>) -> [&State; NAMES.len()] {
        let mut states = [None; NAMES.len()];
        let mut decided_macros = HashSet::new();
        let mut pending = Vec::new();
        for list in self.highest.as_deref().into_iter().chain(self.lists.iter()) {
            for (_, assignments) in
                list.lines.iter().rev().filter(|(pattern, _)| subject.matches(pattern, list.base))
            {
                pending.extend(assignments);
                while let Some((name, state)) = pending.pop() {
                    if let Some(position) = NAMES.iter().position(|known| known == name) {
                        states[position].get_or_insert(state);
                    }
                    if let Some(expansion) = self.macros.get(name)
                        && decided_macros.insert(name)
                        && matches!(state, State::Set)
                    {
                        pending.extend(expansion);
                    }
                }
            }
        }
        states.map(|state| state.unwrap_or(&State::Unspecified))
    }
}

impl State {
    fn value(&self) -> Option<&[u8]> {
        match self {
            Self::Value(value) => Some(value),
            Self::Set | Self::Unset | Self::Unspecified => None,
        }
    }
}
