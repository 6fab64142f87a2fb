//! The part of a work tree that a list of pathspecs selects.

use std::path::Path;

use bstr::BString;

use super::pathspec::Pathspec;
use crate::text::quoted;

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
        let spares = |scope: &Self, exclude: &Pathspec| {
            let is_apart = !scope.includes.is_empty()
                && !scope.includes.iter().any(|include| include.could_meet(exclude));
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
        self.excludes.is_empty() && self.includes.iter().all(|include| include.is_whole())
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

    /// As [`Self::contains`], for a caller that cannot tell which directories are submodules.
    #[cfg(feature = "cli")]
    pub(crate) fn may_contain(&self, path: &[u8]) -> bool {
        let mut directories = memchr::memchr_iter(b'/', path).map(|slash| &path[..slash]);
        self.contains(path)
            || (directories.any(|directory| self.has_wildcard_for(directory)) && !self.excludes(path))
    }

    /// The scope that also includes what is below `directory`, if only a wildcard includes that itself.
    pub(super) fn with_all_of(&self, directory: &[u8]) -> Option<Self> {
        self.has_wildcard_for(directory).then(|| Self {
            includes: [&self.includes[..], &[Pathspec::literal(directory)]].concat(),
            excludes: self.excludes.clone(),
        })
    }

    fn has_wildcard_for(&self, path: &[u8]) -> bool {
        self.includes.iter().any(|include| include.matches_as_pattern(path))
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
