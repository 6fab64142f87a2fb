//! Random names, contents, rules and pathspecs. The alphabets are small, so that they often meet.

use fastrand::Rng;
use treeproof::BString;

#[rustfmt::skip]
const NAMES: [&[u8]; 18] = [
    b"a", b"b", b"ab", b"a.c", b"a-b", b"a0", b"b.c", b"A", b"B.C", b"a b", b"a ", b"[a]", b"*", b"#a", b"!a",
    b"a\\b", "é".as_bytes(), b"\xff\n",
];
/// Versions of Git disagree on `a**/b`, so that never comes up.
#[rustfmt::skip]
const GLOBS: [&str; 26] = [
    "*", "*", "**", "**", "*.c", "*.c", "a*", "*b", "a**c", "**b", "?", "??", "a?c", "[ab]", "[!a]", "[^a]*", "[a-c]*",
    "[]a]*", "[[:upper:]]*", "*[[:space:]]*", "[a", "\\*", "\\a", "\\#a", "\\!a", "a\\ ",
];
#[rustfmt::skip]
const LINE_ENDINGS: [&str; 16] = [
    "text", "text", "-text", "!text", "text=auto", "text=auto", "text=input", "text=other", "eol=crlf", "eol=crlf",
    "eol=lf", "-eol", "crlf", "-crlf", "crlf=input", "binary",
];
#[rustfmt::skip]
const REWRITES: [&str; 16] = [
    "ident", "ident", "ident", "-ident", "one", "one", "two", "-one", "!two", "filter=absent", "bad@name",
    "working-tree-encoding=UTF-16", "working-tree-encoding=UTF-16LE-BOM", "working-tree-encoding=utf-32be",
    "working-tree-encoding=ISO-8859-1", "working-tree-encoding=UTF-8",
];
#[rustfmt::skip]
const PIECES: [&[u8]; 16] = [
    b"one\n", b"two\n", b"three\n", b"\n", b"end", b"$Id$", b"$Id$\n", "é\n".as_bytes(), &[b'x'; 130], b"dos\r\n",
    b"\r", b"\0", b"\x01", b"\x1a", b"\x7f", b"\t",
];

pub(crate) fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

pub(crate) fn one_in(rng: &mut Rng, times: usize) -> bool {
    rng.usize(..times) == 0
}

/// The first choices come up most.
fn mostly_plain<'a>(rng: &mut Rng, choices: &[&'a [u8]], plain: usize) -> &'a [u8] {
    let count = if one_in(rng, 4) { choices.len() } else { plain };
    pick(rng, &choices[..count])
}

fn joined<T: AsRef<[u8]>>(
    rng: &mut Rng,
    most: usize,
    separator: &str,
    mut part: impl FnMut(&mut Rng) -> T,
) -> Vec<u8> {
    bstr::join(separator, (0..rng.usize(1..=most)).map(|_| part(rng)))
}

pub(crate) fn path(rng: &mut Rng) -> BString {
    joined(rng, 3, "/", |rng| mostly_plain(rng, &NAMES, 5)).into()
}

pub(crate) fn content(rng: &mut Rng) -> Vec<u8> {
    match rng.usize(..60) {
        0..3 => Vec::new(),
        // Its end lies around that of the first read.
        3 => [b"line\n".repeat(128 * 1024 / pick(rng, &[5, 6]) - rng.usize(..4)), content(rng)].concat(),
        _ => joined(rng, 5, "", |rng| mostly_plain(rng, &PIECES, 9)),
    }
}

fn glob(rng: &mut Rng) -> Vec<u8> {
    let most = pick(rng, &[1, 1, 2, 3]);
    let part =
        |rng: &mut Rng| if rng.bool() { pick(rng, &GLOBS).as_bytes() } else { mostly_plain(rng, &NAMES, 5) };
    [joined(rng, most, "/", part), pick(rng, &["", "", "", "", "/"]).into()].concat()
}

fn pattern(rng: &mut Rng) -> Vec<u8> {
    [pick(rng, &["", "", "", "/"]).into(), glob(rng)].concat()
}

/// Lines as different editors save them.
fn lines(rng: &mut Rng, line: impl FnMut(&mut Rng) -> Vec<u8>) -> Vec<u8> {
    let start = if one_in(rng, 10) { "\u{feff}" } else { "" };
    let end = pick(rng, &["\n", "\n", "\n", "\r\n", " \n", "\t\n", "\n\n# note\n"]);
    [start.into(), joined(rng, 4, end, line), pick(rng, &[end, end, ""]).into()].concat()
}

pub(crate) fn ignore_rules(rng: &mut Rng) -> Vec<u8> {
    lines(rng, |rng| [pick(rng, &["", "", "!"]).into(), pattern(rng)].concat())
}

/// With `rewrites`, also what counts only when it is committed.
pub(crate) fn attribute_rules(rng: &mut Rng, rewrites: bool) -> Vec<u8> {
    lines(rng, |rng| {
        let subject = match rng.usize(..10) {
            0..4 => b"*".to_vec(),
            4 if rewrites => pick(rng, &["[attr]one", "[attr]two", "[attr]binary"]).into(),
            5 => [b"\"", &pattern(rng)[..], b"\""].concat(),
            _ => pattern(rng),
        };
        let word = |rng: &mut Rng| {
            let words = if rewrites && rng.bool() { &REWRITES } else { &LINE_ENDINGS };
            pick(rng, words)
        };
        [subject, pick(rng, &[" ", "\t"]).into(), joined(rng, 3, " ", word)].concat()
    })
}

pub(crate) fn pathspec(rng: &mut Rng, excludes: bool) -> BString {
    let magic = pick(rng, &["", "", "", "glob", "icase", "literal", "top"]);
    let magic = format!(":({magic}{})", if excludes { ",exclude" } else { "" }).replace("(,", "(");
    [magic.replace(":()", "").into_bytes(), glob(rng)].concat().into()
}
