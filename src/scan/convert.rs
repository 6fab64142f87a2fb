//! Turns a file's bytes into what `git add` would store, a piece at a time.
//!
//! gix's filter pipeline holds the whole file in memory, and erases any text inside `$Id: ... $`.

use gix::filter::plumbing::encoding::convert::Status;
use gix::filter::plumbing::encoding::{Converter, Encoding};
use memchr::memmem;

use crate::repo::ObjectId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LineEndings {
    Kept,
    Text,
    UnlessBinary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Conversion<'a> {
    pub(super) encoding: Option<&'a [u8]>,
    pub(super) line_endings: LineEndings,
    pub(super) ident: bool,
}

impl Conversion<'_> {
    pub(super) const NONE: Self = Self { encoding: None, line_endings: LineEndings::Kept, ident: false };

    /// `None` if the encoding is not supported. `blob` is the id that ident keywords must hold.
    pub(super) fn pipeline(&self, blob: ObjectId) -> Option<Pipeline> {
        let mut steps = Vec::new();
        if let Some(name) = self.encoding {
            let encoding = Encoding::for_label(name)?;
            steps.push(Step::Decode {
                converter: Converter::new(encoding, Encoding::Utf8),
                unstarted: Some(encoding),
            });
        }
        match self.line_endings {
            LineEndings::Kept => {}
            LineEndings::Text => steps.push(Step::LineEndings(None)),
            LineEndings::UnlessBinary => steps.push(Step::LineEndings(Some(Census::default()))),
        }
        if self.ident {
            steps.push(Step::Ident(format!("$Id: {blob} $").into_bytes()));
        }
        Some(Pipeline(
            steps.into_iter().map(|step| Stage { step, unread: Vec::new(), output: Vec::new() }).collect(),
        ))
    }
}

/// The bytes are not what this conversion is for.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Unfit;

pub(super) struct Pipeline(Vec<Stage>);

struct Stage {
    step: Step,
    /// The end of the last piece, which the next one has to complete.
    unread: Vec<u8>,
    output: Vec<u8>,
}

impl Pipeline {
    pub(super) fn push<'a>(&'a mut self, mut piece: &'a [u8], is_last: bool) -> Result<&'a [u8], Unfit> {
        for stage in &mut self.0 {
            let mut joined = std::mem::take(&mut stage.unread);
            if !joined.is_empty() {
                joined.extend_from_slice(piece);
            }
            let input = if joined.is_empty() { piece } else { &joined };
            stage.output.clear();
            stage.output.reserve(input.len());
            let used = stage.step.apply(input, is_last, &mut stage.output)?;
            stage.unread = input[used..].to_vec();
            piece = &stage.output;
        }
        Ok(piece)
    }
}

enum Step {
    Decode {
        converter: Converter,
        unstarted: Option<Encoding>,
    },
    LineEndings(Option<Census>),
    /// Holds the one expansion that is accepted.
    Ident(Vec<u8>),
}

impl Step {
    /// Says how much of `input` it used; all of it, if that is the last.
    fn apply(&mut self, input: &[u8], is_last: bool, output: &mut Vec<u8>) -> Result<usize, Unfit> {
        match self {
            Self::Decode { unstarted: Some(_), .. } if input.len() < 4 && !is_last => Ok(0),
            Self::Decode { converter, unstarted } => {
                if unstarted.take().is_some_and(|encoding| lacks_byte_order_mark(encoding, input)) {
                    return Err(Unfit);
                }
                decode(converter, input, is_last, output)
            }
            Self::LineEndings(census) => strip_carriage_returns(census.as_mut(), input, is_last, output),
            Self::Ident(expansion) => collapse_ident(expansion, input, is_last, output),
        }
    }
}

/// Git demands one where the name leaves the byte order open.
fn lacks_byte_order_mark(encoding: Encoding, start: &[u8]) -> bool {
    let lacks = |marks: [&[u8]; 2]| !start.is_empty() && !marks.iter().any(|mark| start.starts_with(mark));
    (encoding == Encoding::Utf16 && lacks([b"\xff\xfe", b"\xfe\xff"]))
        || (encoding == Encoding::Utf32 && lacks([b"\xff\xfe\0\0", b"\0\0\xfe\xff"]))
}

fn decode(
    converter: &mut Converter,
    input: &[u8],
    is_last: bool,
    output: &mut Vec<u8>,
) -> Result<usize, Unfit> {
    let mut used = 0;
    loop {
        let start = output.len();
        output.resize(start + input.len() - used + 64, 0);
        let progress = converter.convert(&input[used..], &mut output[start..], is_last).map_err(|_| Unfit)?;
        output.truncate(start + progress.written);
        used += progress.read;
        if progress.status != Status::OutputFull {
            return Ok(used);
        }
    }
}

/// Git's guess at whether a file is text.
#[derive(Default)]
struct Census {
    /// Neither counts line ends.
    printable: u64,
    control: u64,
    ends_in_ctrl_z: bool,
}

impl Census {
    fn add(&mut self, bytes: &[u8]) {
        // Byte-wide sums without branches let the compiler use vector instructions.
        for block in bytes.chunks(224) {
            let (mut control, mut line_ends) = (0u8, 0u8);
            for &byte in block {
                let is_line_end = (byte == b'\n') | (byte == b'\r');
                let is_allowed = is_line_end | (byte == 8) | (byte == b'\t') | (byte == 12) | (byte == 27);
                control = control.wrapping_add(u8::from(((byte < 32) & !is_allowed) | (byte == 127)));
                line_ends = line_ends.wrapping_add(u8::from(is_line_end));
            }
            self.control += u64::from(control);
            self.printable += block.len() as u64 - u64::from(control) - u64::from(line_ends);
        }
        self.ends_in_ctrl_z = bytes.last().map_or(self.ends_in_ctrl_z, |&last| last == 0x1a);
    }

    fn is_binary(&self) -> bool {
        self.printable / 128 < self.control - u64::from(self.ends_in_ctrl_z)
    }
}

fn strip_carriage_returns(
    census: Option<&mut Census>,
    input: &[u8],
    is_last: bool,
    output: &mut Vec<u8>,
) -> Result<usize, Unfit> {
    let input = input.strip_suffix(b"\r").filter(|_| !is_last).unwrap_or(input);
    let mut copied = 0;
    for position in memchr::memchr_iter(b'\r', input) {
        if input.get(position + 1) == Some(&b'\n') {
            output.extend_from_slice(&input[copied..position]);
            copied = position + 1;
        } else if census.is_some() {
            return Err(Unfit);
        }
    }
    output.extend_from_slice(&input[copied..]);
    if let Some(census) = census {
        census.add(input);
        if memchr::memchr(0, input).is_some() || (is_last && census.is_binary()) {
            return Err(Unfit);
        }
    }
    Ok(input.len())
}

/// A checkout expands every keyword, so a bare one beside an expanded one is an edit.
fn collapse_ident(
    expansion: &[u8],
    input: &[u8],
    is_last: bool,
    output: &mut Vec<u8>,
) -> Result<usize, Unfit> {
    const BARE: &[u8] = b"$Id$";
    // A keyword that starts after this may be cut short.
    let decidable = if is_last { input.len() } else { input.len().saturating_sub(expansion.len()) };
    let mut copied = 0;
    for position in memmem::find_iter(input, b"$Id").take_while(|&position| position < decidable) {
        if position < copied {
            continue;
        }
        if input[position..].starts_with(BARE) {
            return Err(Unfit);
        }
        if input[position..].starts_with(expansion) {
            output.extend_from_slice(&input[copied..position]);
            output.extend_from_slice(BARE);
            copied = position + expansion.len();
        }
    }
    let used = decidable.max(copied);
    output.extend_from_slice(&input[copied..used]);
    Ok(used)
}

#[cfg(test)]
mod tests {
    use super::*;

    const BLOB: ObjectId = ObjectId::Sha1([0xab; 20]);

    /// Also checks that the size of the pieces makes no difference.
    fn convert(conversion: Conversion<'_>, input: &[u8]) -> Result<Vec<u8>, Unfit> {
        let in_pieces_of = |size: usize| {
            let mut pipeline = conversion.pipeline(BLOB).unwrap();
            let mut output = Vec::new();
            for (number, piece) in input.chunks(size).enumerate() {
                output.extend(pipeline.push(piece, (number + 1) * size >= input.len())?);
            }
            Ok(output)
        };
        let whole = in_pieces_of(input.len());
        for size in 1..input.len() {
            assert_eq!(in_pieces_of(size), whole, "in pieces of {size}");
        }
        whole
    }

    #[test]
    fn line_endings_follow_git() {
        let text = Conversion { line_endings: LineEndings::Text, ..Conversion::NONE };
        let auto = Conversion { line_endings: LineEndings::UnlessBinary, ..Conversion::NONE };
        assert_eq!(convert(text, b"a\r\r\nb\r\0\r\n\r").unwrap(), b"a\r\nb\r\0\n\r");
        assert_eq!(convert(auto, b"a\r\nb\n\x1a").unwrap(), b"a\nb\n\x1a");
        for binary in [&b"a\r\n\r"[..], b"a\r\r\n", b"a\0\r\n", b"a\x01\r\n", b"\x1a\r\n"] {
            assert_eq!(convert(auto, binary), Err(Unfit), "{binary:?}");
        }
        let mostly_text = [&[b'a'; 128][..], b"\x01\r\n"].concat();
        assert!(convert(auto, &mostly_text).is_ok());
        assert_eq!(convert(auto, &mostly_text[1..]), Err(Unfit));
    }

    #[test]
    fn only_the_exact_ident_collapses() {
        let ident = Conversion { ident: true, ..Conversion::NONE };
        let run = |text: &str| convert(ident, text.replace('#', &BLOB.to_string()).as_bytes());
        assert_eq!(run("a $Id: # $$Id: # $Id$ b").unwrap(), b"a $Id$$Id$Id$ b");
        assert_eq!(run("$Id: other text $").unwrap(), b"$Id: other text $");
        assert_eq!(run("$Id: # $ $Id$"), Err(Unfit));
    }

    #[test]
    fn encodings_decode_before_line_endings() {
        let utf16 =
            Conversion { encoding: Some(b"UTF-16"), line_endings: LineEndings::UnlessBinary, ident: false };
        assert_eq!(convert(utf16, b"\xff\xfe\x3d\xd8\x00\xde\r\0\n\0").unwrap(), "😀\n".as_bytes());
        assert_eq!(convert(utf16, b"a\0b\0"), Err(Unfit));
        assert_eq!(convert(utf16, b"\xff\xfea\0b"), Err(Unfit));
        assert!(Conversion { encoding: Some(b"no-such"), ..utf16 }.pipeline(BLOB).is_none());
    }
}
