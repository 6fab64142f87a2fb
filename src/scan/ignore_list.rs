//! The patterns of one ignore file, indexed so that thousands of them cost a path little more than ten.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use bstr::ByteSlice;
use gix::glob::Pattern;

use super::place::Subject;

/// Bounds the memory of the index.
const LONGEST_CLUE: usize = 16;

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
    /// Finds the clues in a path. A pattern is tried only on paths that hold its clue.
    clues: AhoCorasick,
    /// For each clue, the positions of its patterns, ascending.
    by_clue: Vec<Vec<usize>>,
    without_clue: Vec<usize>,
}

impl IgnoreList {
    /// `None` if the text has no pattern.
    pub(super) fn parse(mut text: Vec<u8>, file: &str, base: usize) -> Option<Arc<Self>> {
        // Git ends the last line too, which takes a carriage return off it.
        text.push(b'\n');
        let patterns: Vec<_> =
            gix::ignore::parse(&text, false).map(|(pattern, line, _)| (pattern, line)).collect();
        if patterns.is_empty() {
            return None;
        }
        let mut by_clue = BTreeMap::<_, Vec<_>>::new();
        for (position, (pattern, _)) in patterns.iter().enumerate() {
            by_clue.entry(clue(&pattern.text)).or_default().push(position);
        }
        let without_clue = by_clue.remove(&b""[..]).unwrap_or_default();
        let clues = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .ascii_case_insensitive(true)
            .prefilter(false)
            .build(by_clue.keys())
            .expect("the limit on rules keeps the automaton small");
        let by_clue = by_clue.into_values().collect();
        Some(Arc::new(Self { file: file.into(), base, patterns, clues, by_clue, without_clue }))
    }

    /// The last pattern that matches decides: by hiding the path, or with `Some(None)` by bringing it back.
    pub(super) fn decide(&self, subject: Subject<'_>) -> Option<Option<Rule>> {
        let found = self.clues.find_overlapping_iter(subject.below(self.base));
        let candidates = found.map(|clue| &self.by_clue[clue.pattern()]).chain([&self.without_clue]);
        let last = candidates.fold(None, |last, positions| {
            let mut later = positions.iter().copied().rev().take_while(|&position| Some(position) > last);
            later.find(|&position| subject.matches(&self.patterns[position].0, self.base)).or(last)
        });
        let (pattern, line) = &self.patterns[last?];
        Some((!pattern.is_negative()).then(|| Rule { file: self.file.clone(), line: *line }))
    }
}

/// The end of the longest run of plain bytes that every match must hold. It may be empty.
fn clue(pattern: &[u8]) -> &[u8] {
    // What lies between the first and the last bracket or escape takes a parser to tell apart.
    let (before, after) = match (pattern.find_byteset(b"[\\"), pattern.rfind_byteset(b"[]\\")) {
        (Some(first), Some(last)) => (&pattern[..first], &pattern[last + 1..]),
        (_, _) => (pattern, &b""[..]),
    };
    // `**/` may match nothing, so a slash is no part of a clue.
    let runs = [before, after].into_iter().flat_map(|part| part.split(|byte| b"*?/".contains(byte)));
    let longest = runs.max_by_key(|run| run.len()).unwrap_or(b"");
    &longest[longest.len().saturating_sub(LONGEST_CLUE)..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_match_holds_the_clue() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = |parts: &[&str]| {
            (0..random.usize(1..6)).map(|_| parts[random.usize(..parts.len())]).collect::<String>()
        };
        let mut matches = 0;
        for _ in 0..100_000 {
            let pattern =
                text(&["a", "b", "/", "*", "**", "?", "[", "]", "[ab]", "[!a]", "\\", "[[:alpha:]]"]);
            let path = text(&["a", "b", "/", "*", "]", "["]);
            if gix::glob::wildmatch(
                pattern.as_str().into(),
                path.as_str().into(),
                gix::glob::wildmatch::Mode::NO_MATCH_SLASH_LITERAL,
            ) {
                assert!(path.as_bytes().contains_str(clue(pattern.as_bytes())), "{pattern} matches {path}");
                matches += 1;
            }
        }
        assert!(matches > 1000);
    }
}
