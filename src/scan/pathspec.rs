//! One Git pathspec, resolved from the top of the work tree.

use std::path::Path;

use bstr::{BString, ByteSlice};
use gix::glob::wildmatch::Mode;
use gix::pathspec::{MagicSignature, SearchMode};

use crate::platform::files::canonical;
use crate::text::inert;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pathspec {
    /// Empty for the whole tree. It keeps a trailing slash.
    text: BString,
    /// How much of `text` comes before any wildcard.
    literal_length: usize,
    /// How much of `text` is the directory that it was typed in, which `icase` does not cover.
    exact_length: usize,
    mode: SearchMode,
    ignores_case: bool,
}

impl Pathspec {
    /// Also says whether it excludes.
    pub(super) fn parse(typed: &[u8], prefix: &Path, root: &Path) -> Result<(Self, bool), String> {
        let invalid = |error: gix::Error| format!("is not valid: {}", inert(error.to_string().as_bytes()));
        let mut pattern = gix::pathspec::parse(typed, gix::pathspec::Defaults::default()).map_err(invalid)?;
        if !pattern.attributes.is_empty() {
            return Err("selects by attribute, which local settings could change".into());
        }
        // An absolute path may reach the work tree through a symlink.
        let typed_path = pattern.path().to_path_lossy().into_owned();
        let ancestors = typed_path.ancestors().filter(|path| path.is_absolute());
        let alias = ancestors.filter(|path| canonical(path).is_ok_and(|real| real == root)).last();
        pattern.normalize(prefix, alias.unwrap_or(root)).map_err(invalid)?;
        let mut text = BString::from(if pattern.path() == "." { b"" } else { pattern.path().as_bytes() });
        if pattern.signature.contains(MagicSignature::MUST_BE_DIR) && !text.is_empty() {
            text.push(b'/');
        }
        // The directory's own name is never a pattern, as in `app/[id]`.
        let from_top = pattern.signature.contains(MagicSignature::TOP);
        let directories = prefix.ancestors().map(|directory| directory.as_os_str().as_encoded_bytes());
        let mut directories =
            directories.map(|directory| directory.replace(std::path::MAIN_SEPARATOR_STR, "/"));
        let typed_in = directories.find(|directory| !from_top && is_at_or_below(&text, directory));
        let exact_length = typed_in.map_or(0, |directory| directory.len());
        let wildcard = text[exact_length..]
            .find_byteset(WILDCARDS)
            .filter(|_| pattern.search_mode != SearchMode::Literal);
        let ignores_case = pattern.signature.contains(MagicSignature::ICASE);
        let is_literal = wildcard.is_none() && text.find_byteset(WILDCARDS).is_some();
        let pathspec = Self {
            literal_length: wildcard.map_or(text.len(), |position| exact_length + position),
            exact_length: if ignores_case { exact_length } else { 0 },
            mode: match wildcard {
                Some(_) => pattern.search_mode,
                None if is_literal => SearchMode::Literal,
                None => SearchMode::ShellGlob,
            },
            ignores_case,
            text,
        };
        Ok((pathspec, pattern.is_excluded()))
    }

    pub(super) fn literal(path: &[u8]) -> Self {
        Self {
            text: path.into(),
            literal_length: path.len(),
            exact_length: 0,
            mode: SearchMode::Literal,
            ignores_case: false,
        }
    }

    pub(super) fn is_whole(&self) -> bool {
        self.text.is_empty()
    }

    /// False only where no path can match both.
    #[cfg(feature = "cli")]
    pub(super) fn could_meet(&self, other: &Self) -> bool {
        let shared = self.literal_length.min(other.literal_length);
        self.text[..shared].eq_ignore_ascii_case(&other.text[..shared])
    }

    pub(super) fn matches(&self, path: &[u8]) -> bool {
        self.names_or_holds(path) || self.matches_as_pattern(path)
    }

    fn names_or_holds(&self, path: &[u8]) -> bool {
        let length = self.text.len();
        path.len() >= length
            && self.starts_like(path, length)
            && (matches!(self.text.last(), None | Some(b'/'))
                || matches!(path.get(length), None | Some(b'/')))
    }

    pub(super) fn matches_as_pattern(&self, path: &[u8]) -> bool {
        let literal = self.literal_length;
        if literal == self.text.len() || path.len() < literal || !self.starts_like(path, literal) {
            return false;
        }
        let mut mode = if self.ignores_case { Mode::IGNORE_CASE } else { Mode::empty() };
        mode.set(Mode::NO_MATCH_SLASH_LITERAL, self.mode == SearchMode::PathAwareGlob);
        gix::glob::wildmatch(self.text[literal..].as_bstr(), path[literal..].as_bstr(), mode)
    }

    pub(super) fn may_match_below(&self, directory: &[u8]) -> bool {
        if directory.len() <= self.literal_length {
            return self.starts_like(directory, directory.len());
        }
        self.names_or_holds(directory)
            || (self.literal_length < self.text.len() && self.starts_like(directory, self.literal_length))
    }

    pub(super) fn matches_all_below(&self, directory: &[u8]) -> bool {
        let open_end: &[u8] = if self.mode == SearchMode::PathAwareGlob { b"/**" } else { b"*" };
        let is_open = self.text.strip_suffix(open_end).is_some_and(|start| !start.ends_with(b"\\"));
        self.names_or_holds(directory) || (is_open && self.matches_as_pattern(directory))
    }

    fn starts_like(&self, path: &[u8], length: usize) -> bool {
        let exact = if self.ignores_case { self.exact_length.min(length) } else { length };
        self.text[..exact] == path[..exact]
            && self.text[exact..length].eq_ignore_ascii_case(&path[exact..length])
    }

    pub(super) fn spelled(&self, excludes: bool) -> BString {
        let magic = [
            (excludes, "exclude"),
            (self.ignores_case, "icase"),
            (self.mode == SearchMode::Literal, "literal"),
            (self.mode == SearchMode::PathAwareGlob, "glob"),
        ];
        let magic: Vec<_> = magic.into_iter().filter_map(|(is_set, word)| is_set.then_some(word)).collect();
        let looks_magic = self.text.first().is_some_and(|first| b":!^/".contains(first));
        let start = match magic[..] {
            [] if !looks_magic => String::new(),
            ["exclude"] if !looks_magic => ":!".into(),
            _ => format!(":({})", magic.join(",")),
        };
        [start.as_bytes(), if self.text.is_empty() { b"." } else { &self.text }].concat().into()
    }
}

const WILDCARDS: &[u8] = b"*?[\\";

fn is_at_or_below(path: &[u8], directory: &[u8]) -> bool {
    path.strip_prefix(directory).is_some_and(|rest| matches!(rest.first(), None | Some(b'/')))
}
