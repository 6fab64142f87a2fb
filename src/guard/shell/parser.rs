//! brush-parser, kept from the inputs that it cannot survive. `None` is text that could not be read.

use std::panic::{UnwindSafe, catch_unwind};

use brush_parser::ast::Program;
use brush_parser::word::{self, WordPieceWithSource};
use brush_parser::{Parser, ParserOptions};

/// The parser recurses, and a stack overflow cannot be caught. This many openers fit the hook's stack.
const OPENER_LIMIT: usize = 2000;

/// Each unclosed parenthesis in a row doubles the parser's work.
const TOO_MANY_IN_A_ROW: &str = "((((((((((";

pub(super) fn program(text: &str) -> Option<Program> {
    if is_too_deep(text) || has_empty_delimiter(text) {
        return None;
    }
    attempt(|| Parser::new(text.as_bytes(), &ParserOptions::default()).parse_program())
}

pub(super) fn word(text: &str) -> Option<Vec<WordPieceWithSource>> {
    attempt(|| word::parse(text, &ParserOptions::default()))
}

pub(super) fn here_document(text: &str) -> Option<Vec<WordPieceWithSource>> {
    attempt(|| word::parse_heredoc(text, &ParserOptions::default()))
}

/// It panics on a number that is too large for a file descriptor.
fn attempt<T, E>(parse: impl FnOnce() -> Result<T, E> + UnwindSafe) -> Option<T> {
    catch_unwind(parse).ok()?.ok()
}

fn is_too_deep(text: &str) -> bool {
    let keywords = text.split_ascii_whitespace().filter(|word| {
        matches!(word.rsplit([';', '&', '|']).next(), Some("if" | "while" | "until" | "do" | "case" | "!"))
    });
    keywords.count() + text.matches(['(', '{']).count() > OPENER_LIMIT || text.contains(TOO_MANY_IN_A_ROW)
}

/// It can loop for ever on a here-document that opens with `<<''`.
fn has_empty_delimiter(text: &str) -> bool {
    let mut delimiters = text.split("<<").skip(1).map(|rest| rest.trim_start_matches(['-', ' ', '\t']));
    delimiters.any(|delimiter| delimiter.starts_with("''") || delimiter.starts_with("\"\""))
}
