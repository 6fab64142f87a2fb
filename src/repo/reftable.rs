//! Reads refs from a reftable stack, after Git's `Documentation/technical/reftable.adoc`.
//!
//! Only ref blocks are read, in order, up to the first name past those asked for.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use bstr::{BString, ByteSlice};
use gix::hash::Kind as HashKind;

use super::binary::{array, big_endian, malformed, varint};
use super::error::{Error, Result};
use super::refs::Target;
use super::{ObjectId, file};

/// A compaction may delete a table between the reading of the list and the opening of the table.
const ATTEMPTS: usize = 5;
const SECTION_POSITIONS: usize = 5 * 8;

/// A name with its target, or with `None` where a table records its deletion.
pub(super) type Record = (BString, Option<Target>);

/// The refs of the stack in `directory` whose names start with `prefix`.
pub(super) fn read_stack(
    directory: &Path,
    hash: HashKind,
    prefix: &[u8],
) -> Result<BTreeMap<BString, Target>> {
    let list = directory.join("tables.list");
    'attempts: for _ in 0..ATTEMPTS {
        let names = file::read(&list)?.ok_or_else(|| Error::damaged_file(&list, "it is missing"))?;
        let mut refs = BTreeMap::new();
        for name in ByteSlice::lines(names.as_slice()).filter(|name| !name.is_empty()) {
            let path = file::join(directory, name)?;
            let Some((table, _)) = file::open(&path)? else { continue 'attempts };
            for (name, target) in
                read_table(BufReader::new(table), hash, prefix).map_err(Error::parsing(&path))?
            {
                match target {
                    Some(target) => refs.insert(name, target),
                    None => refs.remove(&name),
                };
            }
        }
        return Ok(refs);
    }
    Err(Error::damaged_file(&list, "it names a table that is missing"))
}

pub(super) fn read_table(
    mut table: impl BufRead + Seek,
    hash: HashKind,
    prefix: &[u8],
) -> io::Result<Vec<Record>> {
    let (header_length, refs_end) = read_frame(&mut table, hash)?;
    let mut position = table.seek(SeekFrom::Start(header_length))?;
    let mut records = Vec::new();
    let mut previous = Vec::new();
    let mut block = Vec::new();
    while position < refs_end {
        let [kind, length @ ..] = array::<4>(&mut table)?;
        match kind {
            b'r' => {}
            // Lower levels of an index come before its root, and a table may hold nothing but logs.
            b'i' if position > header_length => break,
            b'g' if position == header_length => break,
            _ => return Err(malformed("a block is of the wrong kind")),
        }
        // The length of the first block takes in the file's header.
        let end = if position == header_length { 0 } else { position } + big_endian(&length);
        if end < position + 4 || end > refs_end {
            return Err(malformed("a block has an impossible length"));
        }
        block.resize((end - position - 4) as usize, 0);
        table.read_exact(&mut block)?;
        let mut rest = without_restarts(&block)?;
        let mut name = Vec::new();
        while !rest.is_empty() {
            let target = read_record(&mut rest, &mut name, hash)?;
            if name <= previous {
                return Err(malformed("its names are out of order"));
            }
            previous.clone_from(&name);
            if name.starts_with(prefix) {
                records.push((name.as_slice().into(), target));
            } else if name.as_slice() > prefix {
                return Ok(records);
            }
        }
        position = end + skip_padding(&mut table)?;
    }
    Ok(records)
}

/// Checks the header against the footer, and gives where the ref blocks start and end.
fn read_frame(table: &mut (impl Read + Seek), hash: HashKind) -> io::Result<(u64, u64)> {
    let mut header = array::<24>(table)?.to_vec();
    let hash_name = match &header[..5] {
        b"REFT\x01" => *b"sha1",
        b"REFT\x02" => {
            let name = array(table)?;
            header.extend(name);
            name
        }
        _ => return Err(malformed("it is no reftable of a known version")),
    };
    if &hash_name != if hash == HashKind::Sha1 { b"sha1" } else { b"s256" } {
        return Err(malformed("its ids are of another hash than the repository's"));
    }
    let mut footer = vec![0; header.len() + SECTION_POSITIONS];
    let footer_start = table.seek(SeekFrom::End(0))?.checked_sub(footer.len() as u64 + 4);
    let footer_start = footer_start.filter(|&start| start >= header.len() as u64);
    let footer_start = table.seek(SeekFrom::Start(footer_start.ok_or(io::ErrorKind::UnexpectedEof)?))?;
    table.read_exact(&mut footer)?;
    if u32::from_be_bytes(array(table)?) != crc32fast::hash(&footer) || !footer.starts_with(&header) {
        return Err(malformed("its footer does not match"));
    }
    let field = |number: usize| big_endian(&footer[header.len() + 8 * number..][..8]);
    let (ref_index, objects, logs) = (field(0), field(1) >> 5, field(3));
    let later_sections = [ref_index, objects, logs].into_iter().filter(|&position| position != 0);
    Ok((header.len() as u64, later_sections.fold(footer_start, u64::min)))
}

fn without_restarts(block: &[u8]) -> io::Result<&[u8]> {
    let records = block.split_last_chunk::<2>().and_then(|(rest, count)| {
        rest.get(..rest.len().checked_sub(3 * usize::from(u16::from_be_bytes(*count)))?)
    });
    records.filter(|records| !records.is_empty()).ok_or_else(|| malformed("a block has no room for records"))
}

/// `name` holds the name of the record before, and is left holding this one's.
fn read_record(rest: &mut &[u8], name: &mut Vec<u8>, hash: HashKind) -> io::Result<Option<Target>> {
    let shared = varint(rest)?;
    let length_and_kind = varint(rest)?;
    if shared > name.len() {
        return Err(malformed("a name shares more than the name before it has"));
    }
    name.truncate(shared);
    name.extend_from_slice(take(rest, length_and_kind >> 3)?);
    let _update_index = varint(rest)?;
    Ok(match length_and_kind & 7 {
        0 => None,
        // The second id is the peeled target, which is a cache.
        ids @ (1 | 2) => {
            let id = &take(rest, ids * hash.len_in_bytes())?[..hash.len_in_bytes()];
            Some(Target::Id(ObjectId::from_bytes_or_panic(id)))
        }
        3 => {
            let length = varint(rest)?;
            Some(Target::Name(take(rest, length)?.into()))
        }
        _ => return Err(malformed("a record is of an unknown kind")),
    })
}

fn take<'a>(rest: &mut &'a [u8], length: usize) -> io::Result<&'a [u8]> {
    rest.split_off(..length).ok_or_else(|| malformed("a record runs past its block"))
}

fn skip_padding(table: &mut impl BufRead) -> io::Result<u64> {
    const LARGEST_BLOCK: u64 = 1 << 24;
    let mut skipped = 0;
    while skipped < LARGEST_BLOCK {
        let zeros = table.fill_buf()?.iter().take_while(|&&byte| byte == 0).count();
        if zeros == 0 {
            break;
        }
        table.consume(zeros);
        skipped += zeros as u64;
    }
    Ok(skipped)
}
