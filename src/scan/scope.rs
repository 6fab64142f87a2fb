//! Git pathspecs, resolved from the top of the work tree.

use std::path::Path;

use bstr::{BString, ByteSlice};
use gix::glob::wildmatch::Mode;
use gix::pathspec::{MagicSignature, SearchMode};

use crate::text::{inert, quoted};

/// A pathspec that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("pathspec {} {why}", quoted(pathspec))]
pub(crate) struct ScopeError {
    pathspec: BString,
    why: String,
}

/// The part of a work tree that is measured. The default is all of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Scope {
    /// Sorted, so that the order in which they were typed does not matter. None stands for everything.
    includes: Vec<Pathspec>,
    excludes: Vec<Pathspec>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Pathspec {
    /// Empty for the whole tree. It keeps a trailing slash.
    text: BString,
    /// How much of `text` comes before any wildcard.
    literal_length: usize,
    /// How much of `text` is the directory that it was typed in, which `icase` does not cover.
    exact_length: usize,
    mode: SearchMode,
    ignores_case: bool,
}

impl Scope {
    /// `prefix` is the directory that the pathspecs were typed in, relative to `root`.
    pub(crate) fn parse(
        pathspecs: &[impl AsRef<[u8]>],
        prefix: &Path,
        root: &Path,
    ) -> Result<Self, ScopeError> {
        let mut scope = Self::default();
        for typed in pathspecs {
            let typed = typed.as_ref();
            let (pathspec, excludes) = Pathspec::parse(typed, prefix, root)
                .map_err(|why| ScopeError { pathspec: typed.into(), why })?;
            if excludes { &mut scope.excludes } else { &mut scope.includes }.push(pathspec);
        }
        Ok(scope.normalized())
    }

    /// This scope's includes, or `default`'s where it has none, less the excludes of both.
    pub(crate) fn over(mut self, default: Self) -> Self {
        if self.includes.is_empty() {
            self.includes = default.includes;
        }
        self.excludes.extend(default.excludes);
        self.normalized()
    }

    /// A scope that holds all that any of these holds, and perhaps more.
    #[cfg(feature = "cli")]
    pub(crate) fn covering(scopes: &[Self]) -> Self {
        let mut includes: Vec<_> = scopes.iter().flat_map(|scope| scope.includes.clone()).collect();
        if scopes.iter().any(|scope| scope.includes.is_empty()) {
            includes.clear();
        }
        let could_meet = |left: &Pathspec, right: &Pathspec| {
            let shared = left.literal_length.min(right.literal_length);
            left.text[..shared].eq_ignore_ascii_case(&right.text[..shared])
        };
        let spares = |scope: &Self, exclude: &Pathspec| {
            let is_apart = !scope.includes.is_empty()
                && !scope.includes.iter().any(|include| could_meet(include, exclude));
            is_apart || scope.excludes.contains(exclude)
        };
        let mut excludes: Vec<_> = scopes.iter().flat_map(|scope| scope.excludes.clone()).collect();
        excludes.retain(|exclude| scopes.iter().all(|scope| spares(scope, exclude)));
        Self { includes, excludes }.normalized()
    }

    fn normalized(mut self) -> Self {
        for list in [&mut self.includes, &mut self.excludes] {
            list.sort();
            list.dedup();
        }
        self
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.excludes.is_empty() && self.includes.iter().all(|include| include.text.is_empty())
    }

    /// The pathspecs in one spelling, as they would be typed at the top. None for the whole tree.
    pub(crate) fn pathspecs(&self) -> Vec<BString> {
        if self.is_whole() {
            return Vec::new();
        }
        let includes = self.includes.iter().map(|include| include.spelled(false));
        includes.chain(self.excludes.iter().map(|exclude| exclude.spelled(true))).collect()
    }

    /// Whether a file is inside.
    pub(crate) fn contains(&self, path: &[u8]) -> bool {
        (self.includes.is_empty() || self.includes.iter().any(|include| include.matches(path)))
            && !self.excludes(path)
    }

    pub(super) fn excludes(&self, path: &[u8]) -> bool {
        self.excludes.iter().any(|exclude| exclude.matches(path))
    }

    /// Whether anything below a directory could be inside. Its path ends in a slash.
    pub(crate) fn reaches(&self, directory: &[u8]) -> bool {
        (self.includes.is_empty() || self.includes.iter().any(|include| include.may_match_below(directory)))
            && !self.excludes.iter().any(|exclude| exclude.matches_all_below(directory))
    }

    /// One test for each pathspec that has to select something, with its spelling.
    pub(crate) fn demands(&self) -> Vec<(BString, Self)> {
        if self.is_whole() {
            return Vec::new();
        }
        if self.includes.is_empty() {
            return vec![(bstr::join(" ", self.pathspecs()).into(), Self::default())];
        }
        let alone = |include: &Pathspec| Self { includes: vec![include.clone()], excludes: Vec::new() };
        self.includes.iter().map(|include| (include.spelled(false), alone(include))).collect()
    }
}

impl Pathspec {
    /// Also says whether it excludes.
    fn parse(typed: &[u8], prefix: &Path, root: &Path) -> Result<(Self, bool), String> {
        let invalid = |error: gix::Error| format!("is not valid: {}", inert(error.to_string().as_bytes()));
        let mut pattern = gix::pathspec::parse(typed, gix::pathspec::Defaults::default()).map_err(invalid)?;
        if !pattern.attributes.is_empty() {
            return Err("selects by attribute, which local settings could change".into());
        }
        pattern.normalize(prefix, root).map_err(invalid)?;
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

    fn matches(&self, path: &[u8]) -> bool {
        self.names_or_holds(path) || self.matches_as_pattern(path)
    }

    fn names_or_holds(&self, path: &[u8]) -> bool {
        let length = self.text.len();
        path.len() >= length
            && self.starts_like(path, length)
            && (matches!(self.text.last(), None | Some(b'/'))
                || matches!(path.get(length), None | Some(b'/')))
    }

    fn matches_as_pattern(&self, path: &[u8]) -> bool {
        let literal = self.literal_length;
        if literal == self.text.len() || path.len() < literal || !self.starts_like(path, literal) {
            return false;
        }
        let mut mode = if self.ignores_case { Mode::IGNORE_CASE } else { Mode::empty() };
        mode.set(Mode::NO_MATCH_SLASH_LITERAL, self.mode == SearchMode::PathAwareGlob);
        gix::glob::wildmatch(self.text[literal..].as_bstr(), path[literal..].as_bstr(), mode)
    }

    fn may_match_below(&self, directory: &[u8]) -> bool {
        if directory.len() <= self.literal_length {
            return self.starts_like(directory, directory.len());
        }
        self.names_or_holds(directory)
            || (self.literal_length < self.text.len() && self.starts_like(directory, self.literal_length))
    }

    fn matches_all_below(&self, directory: &[u8]) -> bool {
        let open_end: &[u8] = if self.mode == SearchMode::PathAwareGlob { b"/**" } else { b"*" };
        let is_open = self.text.strip_suffix(open_end).is_some_and(|start| !start.ends_with(b"\\"));
        self.names_or_holds(directory) || (is_open && self.matches_as_pattern(directory))
    }

    fn starts_like(&self, path: &[u8], length: usize) -> bool {
        let exact = if self.ignores_case { self.exact_length.min(length) } else { length };
        self.text[..exact] == path[..exact]
            && self.text[exact..length].eq_ignore_ascii_case(&path[exact..length])
    }

    fn spelled(&self, excludes: bool) -> BString {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn scope(prefix: &str, pathspecs: &[&str]) -> Scope {
        Scope::parse(pathspecs, Path::new(prefix), Path::new("/top")).unwrap()
    }

    #[test]
    fn selects_what_git_selects() {
        for (prefix, pathspecs, inside, outside) in [
            ("", &["src"][..], "src/a/b.rs", "src2/b.rs"),
            ("", &["src/"], "src/a", "src"),
            ("", &["*.rs"], "a/b.rs", "a/b.rs.bak"),
            ("", &[":(glob)*.rs"], "b.rs", "a/b.rs"),
            ("", &[":(literal)a*"], "a*", "ab"),
            ("", &["[id]"], "[id]/page", "x"),
            ("", &[":!dist"], "distant", "dist/a"),
            ("", &["/top/src"], "src/a", "top/src/a"),
            ("sub", &["."], "sub/a", "a"),
            ("sub", &[":!x"], "x", "sub/x"),
            ("sub", &["../a", ":/b"], "b", "sub/a"),
            ("sub", &[":(icase)A"], "sub/a", "SUB/a"),
            ("[id]", &["*.ts"], "[id]/a.ts", "i/a.ts"),
            ("[id]", &["."], "[id]/a.ts", "i"),
        ] {
            let scope = scope(prefix, pathspecs);
            assert!(scope.contains(inside.as_bytes()), "{pathspecs:?} lacks {inside}");
            assert!(!scope.contains(outside.as_bytes()), "{pathspecs:?} has {outside}");
            for (slash, _) in inside.match_indices('/') {
                assert!(scope.reaches(&inside.as_bytes()[..=slash]), "{pathspecs:?} stops above {inside}");
            }
        }
    }

    #[test]
    fn stays_out_of_directories_that_hold_nothing_of_it() {
        for pathspec in
            ["src", "src/*.rs", ":!dist", ":!dist/", ":!dist/*", ":!dis*", ":(exclude,glob)dist/**"]
        {
            assert!(!scope("", &[pathspec]).reaches(b"dist/"), "{pathspec}");
        }
    }

    #[test]
    fn one_scope_has_one_spelling() {
        assert_eq!(scope("sub", &[":^x", "./b/../a", ":/c", "a"]).pathspecs(), ["c", "sub/a", ":!sub/x"]);
        assert!(scope("sub", &[".."]).is_whole());
    }

    #[test]
    fn refuses_what_it_cannot_honour() {
        for pathspec in ["", "../out", "/elsewhere", ":(attr:text)a", ":(nonsense)a"] {
            assert!(Scope::parse(&[pathspec], Path::new(""), Path::new("/top")).is_err(), "{pathspec}");
        }
    }
}
