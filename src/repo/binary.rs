//! Number formats that the index and reftables share.

use std::io::{self, Read};

pub(super) fn malformed(why: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, why)
}

pub(super) fn array<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// Git's offset encoding: seven bits a byte, and one added at each continuation.
pub(super) fn varint(input: &mut impl Read) -> io::Result<usize> {
    let mut number = 0usize;
    loop {
        let [byte] = array(input)?;
        number |= usize::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Ok(number);
        }
        let shifted = number.checked_add(1).and_then(|number| number.checked_mul(128));
        number = shifted.ok_or_else(|| malformed("a number is too large"))?;
    }
}
