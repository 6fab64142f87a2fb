//! The floor: lists every directory but `.git` and reads every file, with no hash, rule or verdict.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;

use rayon::prelude::*;
use rustix::fs::{Dir, FileType, Mode, OFlags, open, openat};

thread_local!(static BUFFER: RefCell<Vec<u8>> = RefCell::new(vec![0; 128 * 1024]));

fn main() -> io::Result<()> {
    walk(&open(".", OFlags::RDONLY, Mode::empty())?)
}

fn walk(directory: &OwnedFd) -> io::Result<()> {
    let entries = Dir::read_from(directory)?.collect::<Result<Vec<_>, _>>()?;
    entries.par_iter().try_for_each(|entry| {
        let open = || openat(directory, entry.file_name(), OFlags::RDONLY | OFlags::NOFOLLOW, Mode::empty());
        match (entry.file_name().to_bytes(), entry.file_type()) {
            (b"." | b".." | b".git", _) => Ok(()),
            (_, FileType::Directory) => walk(&open()?),
            (_, FileType::RegularFile) => BUFFER.with_borrow_mut(|buffer| {
                let mut file = File::from(open()?);
                while file.read(buffer)? == buffer.len() {}
                Ok(())
            }),
            _ => Ok(()),
        }
    })
}
