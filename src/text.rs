//! Users' bytes as text that cannot act on a terminal or pass for a line of ours.

use std::borrow::Cow;
use std::fmt::{self, Display, Write};
use std::path::Path;

use serde::{Serialize, Serializer};

/// A path in JSON, which holds only Unicode. It is flattened into the object that has the path.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct JsonPath<'a> {
    /// Relative to the top work tree. A byte that is not UTF-8 stands as U+FFFD.
    path: Cow<'a, str>,
    /// The exact bytes in hex, only where the path is not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    path_hex: Option<String>,
}

impl JsonPath<'_> {
    /// For `#[serde(flatten, serialize_with = "JsonPath::serialize_bytes")]`.
    pub(crate) fn serialize_bytes<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        let path = String::from_utf8_lossy(bytes);
        JsonPath { path_hex: matches!(path, Cow::Owned(_)).then(|| hex::encode(bytes)), path }
            .serialize(serializer)
    }
}

/// A name as it is, or in double quotes with escapes where it could mislead.
pub(crate) fn quoted(bytes: &[u8]) -> impl Display + '_ {
    fmt::from_fn(move |out| match str::from_utf8(bytes) {
        Ok(text) if is_plain(text) => out.write_str(text),
        Ok(_) | Err(_) => {
            out.write_char('"')?;
            escape(bytes, |c| is_control(c) || matches!(c, '"' | '\\'), out)?;
            out.write_char('"')
        }
    })
}

pub(crate) fn quoted_path(path: &Path) -> impl Display + '_ {
    quoted(path.as_os_str().as_encoded_bytes())
}

/// One line of prose or content, with every control character but the tab escaped.
pub(crate) fn inert(bytes: &[u8]) -> impl Display + '_ {
    fmt::from_fn(move |out| escape(bytes, |c| c != '\t' && is_control(c), out))
}

/// `1 file`, `2 files`.
pub(crate) fn counted(count: u64, noun: &str) -> impl Display + '_ {
    fmt::from_fn(move |out| write!(out, "{count} {noun}{}", if count == 1 { "" } else { "s" }))
}

fn is_plain(text: &str) -> bool {
    !text.is_empty() && text.trim() == text && !text.starts_with('"') && !text.chars().any(is_control)
}

/// Also the characters that reorder, hide or break a line.
fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(bytes: &[u8], needs_escape: fn(char) -> bool, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            if needs_escape(c) { write!(out, "{}", c.escape_default()) } else { out.write_char(c) }?;
        }
        write!(out, "{}", chunk.invalid().escape_ascii())?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_misleading_names_are_quoted() {
        for (name, shown) in [
            ("dir/café au lait.txt".as_bytes(), "dir/café au lait.txt"),
            (b"x\nCLEAN", r#""x\nCLEAN""#),
            (b"\x1b[2K\r", r#""\u{1b}[2K\r""#),
            (b"n\xff", r#""n\xff""#),
            (b"space ", r#""space ""#),
            (b"\"q\\", r#""\"q\\""#),
            ("a\u{202e}b".as_bytes(), r#""a\u{202e}b""#),
        ] {
            assert_eq!(quoted(name).to_string(), shown);
        }
    }
}
