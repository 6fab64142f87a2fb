//! Follows `include` and `includeIf`.
//!
//! gix's own resolver opens a FIFO in blocking mode, and knows neither `worktree:` nor a branch in a reftable.

use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use gix::glob::wildmatch::Mode;

use super::config::{self, Config};
use super::error::{Error, Result};
use super::refs::Refs;
use super::{Location, UserDirs, file};
use crate::limits::{self, Limit};
use crate::platform::files::{canonical, canonical_start};
use crate::text::quoted_path;

pub(super) struct Includes<'a> {
    location: &'a Location,
    refs: &'a Refs,
    user: &'a UserDirs,
    /// Known after a first pass, since a remote may be configured after the condition that asks for it.
    remote_urls: Vec<BString>,
    asked_for_remote_urls: bool,
    followed: usize,
}

impl<'a> Includes<'a> {
    pub(super) fn new(location: &'a Location, refs: &'a Refs, user: &'a UserDirs) -> Self {
        Self { location, refs, user, remote_urls: Vec::new(), asked_for_remote_urls: false, followed: 0 }
    }

    /// Each group of files as one list, with every include in its place.
    pub(super) fn resolve<const N: usize>(
        mut self,
        groups: [&[(PathBuf, Config)]; N],
    ) -> Result<[Config; N]> {
        let resolved = self.pass(groups)?;
        if !self.asked_for_remote_urls {
            return Ok(resolved);
        }
        let urls = resolved.iter().flat_map(|config| config.each("remote", "url"));
        self.remote_urls = urls.filter_map(|(_, setting)| setting.value.clone()).collect();
        self.pass(groups)
    }

    fn pass<const N: usize>(&mut self, groups: [&[(PathBuf, Config)]; N]) -> Result<[Config; N]> {
        self.followed = 0;
        let mut resolved = std::array::from_fn(|_| Config::default());
        for (files, out) in groups.into_iter().zip(&mut resolved) {
            for (path, config) in files {
                self.splice(path, config, 0, out)?;
            }
        }
        Ok(resolved)
    }

    fn splice(&mut self, path: &Path, config: &Config, depth: usize, out: &mut Config) -> Result<()> {
        for setting in &config.0 {
            let includes = match setting.subsection("includeif", "path") {
                Some(condition) => self.holds(condition, path)?,
                None => setting.key == "include.path",
            };
            if !includes {
                out.0.push(setting.clone());
            } else if let Some(included) = setting.path(path.parent().unwrap_or(path), self.user)?
                && let Some(text) = file::read(&included)?
            {
                self.followed += 1;
                if depth == limits::INCLUDE_DEPTH || self.followed > limits::INCLUDES {
                    return Err(Error::limit(quoted_path(&included), Limit::Includes));
                }
                self.splice(&included, &Config::parse(&text, &included)?, depth + 1, out)?;
            }
            if out.0.len() > limits::RULES {
                return Err(Error::limit(quoted_path(path), Limit::Rules));
            }
        }
        Ok(())
    }

    fn holds(&mut self, condition: &[u8], source: &Path) -> Result<bool> {
        let Some((kind, pattern)) = condition.split_once_str(":") else { return Ok(false) };
        let case = if kind.ends_with(b"/i") { Mode::IGNORE_CASE } else { Mode::empty() };
        Ok(match (kind, pattern.strip_prefix(b"remote.*.url:")) {
            (b"gitdir" | b"gitdir/i", _) => {
                self.matches_directory(pattern, &self.location.git_dir, source, case)?
            }
            (b"worktree" | b"worktree/i", _) => {
                self.matches_directory(pattern, &self.location.root, source, case)?
            }
            (b"onbranch", _) => self.refs.branch()?.is_some_and(|name| matches(&below(pattern), &name, case)),
            (b"hasconfig", Some(pattern)) => {
                self.asked_for_remote_urls = true;
                self.remote_urls.iter().any(|url| matches(pattern, url, case))
            }
            // Git holds a condition that it does not know to be false.
            (_, _) => false,
        })
    }

    fn matches_directory(&self, pattern: &[u8], directory: &Path, source: &Path, case: Mode) -> Result<bool> {
        let Some(expanded) = config::expand(pattern, self.user) else { return Ok(false) };
        let whole = if let Some(rest) = pattern.strip_prefix(b"./") {
            let mut beside = canonical(source).map_err(Error::io(source))?;
            beside.pop();
            let escape = |byte: u8| b"*?[\\".contains(&byte).then_some(b'\\').into_iter().chain([byte]);
            slashed(&beside).into_iter().flat_map(escape).chain(*b"/").chain(rest.iter().copied()).collect()
        } else if expanded.has_root() {
            // Git also tries the directory as it was reached, which may be through a symlink in the pattern.
            let resolved = slashed(&canonical_start(&expanded).unwrap_or(expanded));
            [resolved.trim_end_with(|c| c == '/'), if pattern.ends_with(b"/") { b"/" } else { b"" }].concat()
        } else {
            [b"**/", pattern].concat()
        };
        Ok(matches(&below(&whole), &slashed(directory), case))
    }
}

fn slashed(path: &Path) -> Vec<u8> {
    path.as_os_str().as_encoded_bytes().replace(std::path::MAIN_SEPARATOR_STR, "/")
}

/// A pattern that ends in a slash takes in all that is below.
fn below(pattern: &[u8]) -> Vec<u8> {
    [pattern, if pattern.ends_with(b"/") { b"**" } else { b"" }].concat()
}

fn matches(pattern: &[u8], text: &[u8], case: Mode) -> bool {
    gix::glob::wildmatch(pattern.as_bstr(), text.as_bstr(), Mode::NO_MATCH_SLASH_LITERAL | case)
}
