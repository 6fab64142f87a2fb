//! Decides which untracked paths are ignored, and by a rule that counts.
//!
//! Each path is put to two sets of rules: all that Git reads, and only those that count.
//! It is ignored if both hide it, and locally ignored if only Git's do.

use super::checkout::Checkout;
use super::gap::Gap;
use super::ignore_list::{IgnoreList, Rule};
use super::lens::{Lens, Purpose};
use super::place::{Place, Stack, Subject};
use crate::repo::RuleFile;
use crate::text::quoted;

/// Directories that their tools, or their users, conventionally hide by a local rule.
const TOOL_DIRECTORIES: [&str; 15] = [
    ".direnv",
    ".husky/_",
    ".hypothesis",
    ".idea",
    ".jj",
    ".mypy_cache",
    ".nox",
    ".pixi",
    ".pytest_cache",
    ".ruff_cache",
    ".tox",
    ".venv",
    ".vscode",
    "htmlcov",
    "venv",
];

#[derive(Clone, Debug)]
pub(crate) enum Standing {
    Visible,
    /// Hidden from Git by a rule that does not count.
    LocallyIgnored(Rule),
    /// Hidden by a local rule in a tool directory, whose path is this long with its slash.
    Excused(usize),
    Ignored,
}

impl Standing {
    pub(crate) fn is_ignored(&self) -> bool {
        matches!(self, Self::Excused(_) | Self::Ignored)
    }
}

/// A repository's ignore files outside the work tree.
pub(super) struct OuterIgnores {
    git: Stack<IgnoreList>,
    counted: Stack<IgnoreList>,
}

impl OuterIgnores {
    fn load(checkout: &Checkout) -> Result<Self, Gap> {
        let list = |which, name: &str| match checkout.repo.rules(which) {
            Ok(text) => Ok(IgnoreList::parse(text, name, checkout.prefix.len())),
            Err(error) => Err(Gap::repository(&checkout.prefix, &error)),
        };
        let excludes_file = Stack::EMPTY.with(list(RuleFile::ExcludesFile, "core.excludesFile")?);
        Ok(Self {
            git: excludes_file.with(list(RuleFile::InfoExclude, ".git/info/exclude")?),
            counted: Stack::EMPTY.with(list(RuleFile::GlobalIgnore, "the global ignore file")?),
        })
    }
}

/// The rules in force in one directory.
pub(super) struct Ignores {
    git: View,
    counted: View,
    /// The length of the path of the tool directory that this is, or is in.
    tool_directory: Option<usize>,
}

struct View {
    /// No rule brings back a path below a hidden directory.
    hidden_directory: Option<Rule>,
    lists: Stack<IgnoreList>,
}

impl View {
    fn hides(&self, subject: Subject<'_>) -> Option<Rule> {
        self.hidden_directory
            .clone()
            .or_else(|| self.lists.iter().find_map(|list| list.decide(subject)).flatten())
    }

    fn enter(&self, directory: Subject<'_>) -> Self {
        Self { hidden_directory: self.hides(directory), lists: self.lists.with(None) }
    }
}

impl Ignores {
    pub(super) fn of<'a>(place: &'a Place, lens: &Lens) -> Result<&'a Self, Gap> {
        place.ignores[lens.purpose as usize]
            .get_or_init(|| Self::load(place, lens))
            .as_ref()
            .map_err(Gap::clone)
    }

    /// `path` is untracked, and directly in `place`. A directory's path ends in a slash.
    pub(super) fn standing(&self, place: &Place, path: &[u8]) -> Standing {
        let subject = Subject::new(path, &place.checkout);
        let Some(rule) = self.git.hides(subject) else { return Standing::Visible };
        if self.counted.hides(subject).is_some() {
            return Standing::Ignored;
        }
        let tool_directory = self.tool_directory.or_else(|| is_tool_directory(path).then_some(path.len()));
        tool_directory.map_or(Standing::LocallyIgnored(rule), Standing::Excused)
    }

    fn load(place: &Place, lens: &Lens) -> Result<Self, Gap> {
        let fresh = |git: &Stack<_>, counted: &Stack<_>| {
            let view = |lists: &Stack<_>| View { hidden_directory: None, lists: lists.with(None) };
            Self { git: view(git), counted: view(counted), tool_directory: None }
        };
        if place.is_unruled {
            return Ok(fresh(&Stack::EMPTY, &Stack::EMPTY));
        }
        let mut ignores = match &place.parent {
            None => {
                let outer = place.checkout.ignores.get_or_init(|| OuterIgnores::load(&place.checkout));
                let outer = outer.as_ref().map_err(Gap::clone)?;
                fresh(&outer.git, &outer.counted)
            }
            Some(parent) => {
                let (outer, subject) = (Self::of(parent, lens)?, Subject::new(&place.path, &place.checkout));
                let is_tool = !place.holds_tracked && is_tool_directory(&place.path);
                Self {
                    git: outer.git.enter(subject),
                    counted: outer.counted.enter(subject),
                    tool_directory: outer.tool_directory.or(is_tool.then_some(place.path.len())),
                }
            }
        };
        if ignores.git.hidden_directory.is_none() || ignores.counted.hidden_directory.is_none() {
            ignores.add_gitignore(place, lens)?;
        }
        Ok(ignores)
    }

    fn add_gitignore(&mut self, place: &Place, lens: &Lens) -> Result<(), Gap> {
        let file = &place.gitignore;
        let path = place.path_of(file);
        let parse = |text| IgnoreList::parse(text, &quoted(&path).to_string(), place.path.len());
        let on_disk = place.read_from_disk(file)?;
        let is_measured = on_disk.is_some() && lens.scope.contains(&path);
        let read_by_git = match on_disk {
            // A sparse checkout may leave it out.
            None if file.is_skipped => place.read_from_commit(file)?.and_then(parse),
            on_disk => on_disk.and_then(parse),
        };
        self.git.lists = self.git.lists.with(read_by_git.clone());
        // A file's rules count only if the measurement would notice a change to that file.
        let counted = if !is_measured && lens.purpose == Purpose::Record && !place.checkout.is_pinned {
            None
        } else if !lens.scope.contains(&path) {
            place.read_from_commit(file)?.and_then(parse)
        } else {
            read_by_git
                .filter(|_| file.is_tracked || self.git.hides(Subject::new(&path, &place.checkout)).is_none())
        };
        self.counted.lists = self.counted.lists.with(counted);
        Ok(())
    }
}

fn is_tool_directory(path: &[u8]) -> bool {
    let above = |name: &str| path.strip_suffix(b"/")?.strip_suffix(name.as_bytes());
    TOOL_DIRECTORIES.into_iter().filter_map(above).any(|above| above.is_empty() || above.ends_with(b"/"))
}
