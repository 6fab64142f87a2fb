//! Parses one index file, after Git's `gitformat-index`.
//!
//! Only the entries and the link to a shared index are decoded; every cache is skipped unread.
//! gix's parser decodes those caches, and a damaged one can overflow its stack.

use std::io::{self, BufRead, BufReader, Read};

use gix::hash::Kind as HashKind;

use super::ObjectId;
use super::binary::{array, big_endian, malformed, varint};
use super::index::{CachedStat, Index, IndexEntry};
use super::trees::{Item, Mode};
use crate::limits::{self, Limit};

const STAT_BYTES: usize = 40;
const LONG_NAME: usize = 0xfff;

pub(super) struct IndexFile {
    pub(super) index: Index,
    /// The `link` extension of a split index.
    pub(super) link: Option<Vec<u8>>,
    pub(super) checksum: ObjectId,
}

pub(super) fn parse(mut file: impl Read, size: u64, hash: HashKind) -> io::Result<IndexFile> {
    if size > limits::INDEX_BYTES {
        return Err(io::Error::other(Limit::IndexBytes));
    }
    let body = file.by_ref().take(size.saturating_sub(hash.len_in_bytes() as u64));
    let hashing = Hashing { inner: body, hasher: gix::hash::hasher(hash) };
    let mut input = BufReader::with_capacity(size.min(128 * 1024) as usize, hashing);
    let header = array::<12>(&mut input)?;
    let (version, count) = (big_endian(&header[4..8]), big_endian(&header[8..]));
    if !header.starts_with(b"DIRC") || !(2..=4).contains(&version) {
        return Err(malformed("it is no index of a known version"));
    }
    if count > limits::PATHS {
        return Err(io::Error::other(Limit::Paths));
    }
    let mut index = Index::default();
    index.entries.reserve_exact(count.min(size / STAT_BYTES as u64) as usize);
    let mut name = Vec::new();
    for _ in 0..count {
        let entry = read_entry(&mut input, &mut name, version, hash)?;
        index.push(&name, entry).map_err(io::Error::other)?;
    }
    let link = read_extensions(&mut input)?;
    let computed = input.into_inner().hasher.try_finalize().map_err(io::Error::other)?;
    let mut checksum = hash.null();
    file.read_exact(checksum.as_mut_slice())?;
    // index.skipHash writes zeros.
    if checksum != computed && !checksum.is_null() {
        return Err(malformed("its checksum does not match"));
    }
    Ok(IndexFile { index, link, checksum })
}

/// `name` holds the name of the entry before, and is left holding this one's.
fn read_entry(
    input: &mut impl BufRead,
    name: &mut Vec<u8>,
    version: u64,
    hash: HashKind,
) -> io::Result<IndexEntry> {
    let stat = array::<STAT_BYTES>(input)?;
    let field = |number: usize| u32::from_be_bytes(stat.as_chunks().0[number]);
    let mode = Mode::from_bits(field(6)).ok_or_else(|| malformed("an entry has no known mode"))?;
    let mut id = hash.null();
    input.read_exact(id.as_mut_slice())?;
    let flags = u16::from_be_bytes(array(input)?);
    let is_extended = flags & 0x4000 != 0;
    let extended = if is_extended { u16::from_be_bytes(array(input)?) } else { 0 };
    if extended & !0x6000 != 0 {
        return Err(malformed("an entry has flags that are not known"));
    }

    let kept = if version == 4 { name.len().checked_sub(varint(input)?) } else { Some(0) };
    name.truncate(kept.ok_or_else(|| malformed("a name strips more than the name before it has"))?);
    input.take(limits::RULE_FILE_BYTES).read_until(0, name)?;
    if name.pop() != Some(0) || name.len().min(LONG_NAME) != usize::from(flags) & LONG_NAME {
        return Err(malformed("a name does not have its stated length"));
    }
    if version < 4 {
        let length = STAT_BYTES + hash.len_in_bytes() + if is_extended { 4 } else { 2 } + name.len() + 1;
        input.read_exact(&mut [0; 7][..length.next_multiple_of(8) - length])?;
    }
    Ok(IndexEntry {
        name: (0, 0),
        item: Item { mode, id },
        stage: (flags >> 12 & 3) as u8,
        assume_unchanged: flags & 0x8000 != 0,
        skip_worktree: extended & 0x4000 != 0,
        intent_to_add: extended & 0x2000 != 0,
        stat: CachedStat { status_changed: field(0), modified: field(2), size: field(9) },
    })
}

fn read_extensions(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut link = None;
    while !input.fill_buf()?.is_empty() {
        let signature = array::<4>(input)?;
        let mut data = {
            let length = big_endian(&array::<4>(input)?);
            input.take(length)
        };
        match &signature {
            b"link" if data.limit() <= limits::RULE_FILE_BYTES => {
                data.read_to_end(link.insert(Vec::new()))?;
            }
            // `sdir` only says that there may be folded directories. A capital marks an optional extension.
            b"sdir" | [b'A'..=b'Z', ..] => {
                io::copy(&mut data, &mut io::sink())?;
            }
            other => return Err(malformed(&format!("it needs the extension {}", other.escape_ascii()))),
        }
        if data.limit() != 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(link)
}

struct Hashing<R> {
    inner: R,
    hasher: gix::hash::Hasher,
}

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.hasher.update(&buffer[..length]);
        Ok(length)
    }
}
