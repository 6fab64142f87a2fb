//! Drives the parsers of a file's content.

use bstr::ByteSlice;

use super::convert::{Conversion, LineEndings, Unfit};
use super::lfs::Pointer;
use crate::repo::ObjectId;

#[rustfmt::skip]
const ENCODINGS: [&[u8]; 9] = [
    b"UTF-16", b"UTF-16LE-BOM", b"UTF-16BE", b"UTF-32", b"ISO-8859-1", b"SHIFT-JIS", b"EUC-KR", b"GB18030", b"CP1252",
];

/// A pointer's hash and size stand in its text.
pub fn lfs_pointer(text: &[u8]) {
    if let Some(pointer) = Pointer::parse(text) {
        assert!(text.contains_str(format!("\noid sha256:{}", hex::encode(pointer.sha256))));
        assert!(text.trim_ascii().ends_with_str(pointer.size.to_string()));
    }
}

/// The size of the pieces makes no difference. Three bytes choose it and the conversion.
pub fn conversion(input: &[u8]) {
    let Some((&[encoding, steps, size], content)) = input.split_first_chunk() else { return };
    let conversion = Conversion {
        encoding: ENCODINGS.get(usize::from(encoding % 16)).copied(),
        line_endings: [LineEndings::Kept, LineEndings::Text, LineEndings::UnlessBinary]
            [usize::from(steps % 3)],
        ident: steps & 0x80 != 0,
    };
    let in_pieces_of = |size: usize| -> Result<Vec<u8>, Unfit> {
        let mut pipeline = conversion.pipeline(ObjectId::Sha1([0; 20])).expect("the encoding is supported");
        let mut output = Vec::new();
        for (number, piece) in content.chunks(size).enumerate() {
            output.extend(pipeline.push(piece, (number + 1) * size >= content.len())?);
        }
        Ok(output)
    };
    let whole = in_pieces_of(content.len() + 1);
    assert_eq!(in_pieces_of(usize::from(size) + 1), whole);
    if conversion == (Conversion { line_endings: LineEndings::Text, ..Conversion::NONE }) {
        assert_eq!(whole, Ok(content.replace("\r\n", "\n")));
    }
}
