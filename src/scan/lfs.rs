//! Git LFS pointers, after that project's `docs/spec.md`.

use bstr::ByteSlice;

/// A pointer is smaller than this.
pub(super) const POINTER_BYTES: u64 = 1024;

const VERSIONS: [&[u8]; 3] = [
    b"version https://git-lfs.github.com/spec/v1",
    b"version https://hawser.github.com/spec/v1",
    b"version http://git-media.io/v/2",
];

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Pointer {
    pub(crate) sha256: [u8; 32],
    pub(crate) size: u64,
    /// An extension is a program that transforms the content before it is hashed.
    pub(crate) has_extensions: bool,
}

impl Pointer {
    pub(crate) fn parse(text: &[u8]) -> Option<Self> {
        if text.len() as u64 >= POINTER_BYTES {
            return None;
        }
        let mut lines = text.trim_ascii().lines().filter(|line| !line.is_empty()).peekable();
        lines.next().filter(|version| VERSIONS.contains(version))?;
        let has_extensions =
            std::iter::from_fn(|| lines.next_if(|line| line.starts_with(b"ext-"))).count() > 0;
        let digits = lines
            .next()?
            .strip_prefix(b"oid sha256:")
            .filter(|digits| !digits.iter().any(u8::is_ascii_uppercase))?;
        let sha256 = hex::FromHex::from_hex(digits).ok()?;
        let size = lines.next()?.strip_prefix(b"size ")?.to_str().ok()?.parse().ok()?;
        lines.next().is_none().then_some(Self { sha256, size, has_extensions })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_pointers_and_nothing_else() {
        let text =
            format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 12\n", "0a".repeat(32));
        let parse = |text: &str| Pointer::parse(text.as_bytes());
        let pointer = Some(Pointer { sha256: [10; 32], size: 12, has_extensions: false });
        assert_eq!(parse(&text), pointer);
        assert_eq!(parse(&text.replace('\n', "\r\n")), pointer);
        assert!(parse(&text.replace("oid", "ext-0-zip sha256:00\noid")).unwrap().has_extensions);
        for (from, to) in [("v1", "v2"), ("0a\n", "\n"), ("12", "-1"), ("12\n", "12\nmore\n"), ("0a", "0A")] {
            assert_eq!(parse(&text.replace(from, to)), None, "{from} to {to}");
        }
    }
}
