//! The floors: lists every directory but `.git` and reads every file, with no rule or verdict.
//! With the argument `blob-id` or `blake3`, it also hashes each file that way.

use std::cell::RefCell;
use std::fs::File;
use std::hint::black_box;
use std::io::{self, Read};
use std::os::fd::OwnedFd;

use rayon::prelude::*;
use rustix::fs::{Dir, FileType, Mode, OFlags, open, openat};

thread_local!(static BUFFER: RefCell<Vec<u8>> = RefCell::new(vec![0; 128 * 1024]));

fn main() -> io::Result<()> {
    let read = match std::env::args().nth(1).as_deref() {
        Some("blob-id") => blob_id,
        Some("blake3") => blake3,
        _ => |file, buffer: &mut [u8]| pieces(file, buffer, |_| {}),
    };
    walk(&open(".", OFlags::RDONLY, Mode::empty())?, read)
}

fn pieces(mut file: File, buffer: &mut [u8], mut take: impl FnMut(&[u8])) -> io::Result<()> {
    loop {
        let length = file.read(buffer)?;
        take(&buffer[..length]);
        if length < buffer.len() {
            return Ok(());
        }
    }
}

fn blob_id(file: File, buffer: &mut [u8]) -> io::Result<()> {
    let mut hasher = gix::hash::hasher(gix::hash::Kind::Sha1);
    hasher.update(&gix::objs::encode::loose_header(gix::objs::Kind::Blob, file.metadata()?.len()));
    pieces(file, buffer, |piece| hasher.update(piece))?;
    black_box(hasher.try_finalize()).map(drop).map_err(io::Error::other)
}

fn blake3(file: File, buffer: &mut [u8]) -> io::Result<()> {
    pieces(file, buffer, |piece| _ = black_box(blake3::hash(piece)))
}

fn walk(directory: &OwnedFd, read: fn(File, &mut [u8]) -> io::Result<()>) -> io::Result<()> {
    let entries = Dir::read_from(directory)?.collect::<Result<Vec<_>, _>>()?;
    entries.par_iter().try_for_each(|entry| {
        let open = || openat(directory, entry.file_name(), OFlags::RDONLY | OFlags::NOFOLLOW, Mode::empty());
        match (entry.file_name().to_bytes(), entry.file_type()) {
            (b"." | b".." | b".git", _) => Ok(()),
            (_, FileType::Directory) => walk(&open()?, read),
            (_, FileType::RegularFile) => BUFFER.with_borrow_mut(|buffer| read(open()?.into(), buffer)),
            _ => Ok(()),
        }
    })
}
