//! Drives the parsers of Git's binary files. Checksums are made to fit, so that the input gets past them.

use std::io::Cursor;

use gix::hash::Kind as HashKind;

use super::index_file;
use super::reftable::read_table;

const HASHES: [HashKind; 2] = [HashKind::Sha1, HashKind::Sha256];

/// `body` is an index without its checksum. A split one amends a shared half of a few entries.
pub fn index(body: &[u8]) {
    for hash in HASHES {
        let file = [body, hash.null().as_bytes()].concat();
        let Ok(parsed) = index_file::parse(&file[..], file.len() as u64, hash) else { continue };
        let mut index = parsed.index;
        if let Some(bitmaps) = parsed.link.as_ref().and_then(|link| link.get(hash.len_in_bytes()..))
            && let Some(&entry) = index.entries.first()
        {
            let mut shared = super::Index::default();
            (0..200)
                .for_each(|name| shared.push(format!("{name:03}").as_bytes(), entry).expect("it is small"));
            let Ok(amended) = shared.amended_by(&index, bitmaps) else { continue };
            index = amended;
        }
        if index.validate().is_ok() {
            assert!(index.entries.iter().all(|entry| !index.path(entry).starts_with(b"/")));
        }
    }
}

/// A look-up by prefix gives what a reading of the whole table holds.
pub fn reftable(table: &[u8]) {
    for (hash, footer_length) in HASHES.into_iter().zip([64, 68]) {
        let Some((sealed, _)) = table.split_last_chunk::<4>() else { return };
        let checksum = crc32fast::hash(&sealed[sealed.len().saturating_sub(footer_length)..]);
        let table = [sealed, &checksum.to_be_bytes()].concat();
        let read = |prefix| read_table(Cursor::new(&table), hash, prefix);
        if let Ok(mut all) = read(b"") {
            all.retain(|(name, _)| name.starts_with(b"refs/heads/"));
            assert_eq!(read(b"refs/heads/").expect("the whole table was read"), all);
        }
    }
}
