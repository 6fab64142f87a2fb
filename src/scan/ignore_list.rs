//! The patterns of one ignore file.

use std::fmt;
use std::sync::Arc;

use gix::glob::Pattern;

use super::place::Subject;

/// A line of an ignore file.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    file: Arc<str>,
    line: usize,
}

impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "line {} of {}", self.line, self.file)
    }
}

pub(super) struct IgnoreList {
    file: Arc<str>,
    /// The length of the path of the directory that the patterns speak from.
    base: usize,
    patterns: Vec<(Pattern, usize)>,
}

impl IgnoreList {
    pub(super) fn parse(mut text: Vec<u8>, file: &str, base: usize) -> Self {
        // Git ends the last line too, which takes a carriage return off it.
        text.push(b'\n');
        let patterns = gix::ignore::parse(&text, false).map(|(pattern, line, _)| (pattern, line)).collect();
        Self { file: file.into(), base, patterns }
    }

    /// The last pattern that matches decides: by hiding the path, or with `Some(None)` by bringing it back.
    pub(super) fn decide(&self, subject: Subject<'_>) -> Option<Option<Rule>> {
        let (pattern, line) =
            self.patterns.iter().rfind(|(pattern, _)| subject.matches(pattern, self.base))?;
        Some((!pattern.is_negative()).then(|| Rule { file: self.file.clone(), line: *line }))
    }
}
