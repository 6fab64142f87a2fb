//! Reads one file, as often as its comparison needs, and notices if it changes meanwhile.

use std::fs::File;
use std::io;
use std::ops::ControlFlow;

use super::gap::Gap;
use super::supervise::Signals;
use crate::platform::files::{self, Dir, DiskKind, FileState};

/// Small enough to stay in the processor's cache between the read and the hash.
pub(super) const BUFFER_BYTES: usize = 128 * 1024;

pub(super) enum ReadError {
    Io(io::Error),
    Changed,
    /// The walk is ending, and its ledger will show it.
    Halted,
    Gap(Gap),
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<Gap> for ReadError {
    fn from(gap: Gap) -> Self {
        Self::Gap(gap)
    }
}

pub(super) struct Content<'a> {
    file: File,
    pub(super) state: FileState,
    buffer: &'a mut [u8],
    /// The offset and length of what the buffer holds.
    held: (u64, usize),
    signals: &'a Signals,
    wants_hash: bool,
    hash: Option<[u8; 32]>,
    /// The furthest that any pass has come.
    bytes_read: u64,
}

/// What is left of a file that stood still while it was read.
pub(super) struct Reading {
    pub(super) state: FileState,
    pub(super) hash: Option<[u8; 32]>,
    pub(super) bytes_read: u64,
}

impl<'a> Content<'a> {
    /// With `wants_hash`, the first whole pass also yields the BLAKE3 of the raw bytes.
    pub(super) fn open(
        directory: &Dir,
        name: &[u8],
        buffer: &'a mut [u8],
        signals: &'a Signals,
        wants_hash: bool,
    ) -> Result<Self, ReadError> {
        let file = directory.open_file(name)?;
        let state = files::state_of(&file)?;
        if state.kind != DiskKind::File {
            return Err(ReadError::Changed);
        }
        let mut content =
            Self { file, state, buffer, held: (0, 0), signals, wants_hash, hash: None, bytes_read: 0 };
        content.fill(0)?;
        Ok(content)
    }

    /// The first bytes; all of them unless the file is larger than the buffer.
    pub(super) fn start(&mut self) -> Result<&[u8], ReadError> {
        if self.held.0 != 0 {
            self.fill(0)?;
        }
        Ok(&self.buffer[..self.held.1])
    }

    /// Gives each piece to `take`, with whether it is the last, and says whether `take` let the pass finish.
    pub(super) fn pass(
        &mut self,
        mut take: impl FnMut(&[u8], bool) -> ControlFlow<()>,
    ) -> Result<bool, ReadError> {
        self.start()?;
        let wants_hash = self.wants_hash && self.hash.is_none();
        let mut hasher = None;
        loop {
            let piece = &self.buffer[..self.held.1];
            let end = self.held.0 + piece.len() as u64;
            let is_last = end == self.state.size;
            if take(piece, is_last).is_break() {
                return Ok(false);
            }
            if wants_hash && is_last && hasher.is_none() {
                // In one call, more of a small file goes through vector lanes.
                self.hash = Some(blake3::hash(piece).into());
            } else if wants_hash {
                let hasher = hasher.get_or_insert_with(blake3::Hasher::new).update(piece);
                self.hash = is_last.then(|| hasher.finalize().into());
            }
            if is_last {
                return Ok(true);
            }
            if self.signals.is_halted() {
                return Err(ReadError::Halted);
            }
            self.fill(end)?;
        }
    }

    pub(super) fn for_each(&mut self, mut take: impl FnMut(&[u8])) -> Result<(), ReadError> {
        let whole_pass = |piece: &[u8], _| {
            take(piece);
            ControlFlow::Continue(())
        };
        self.pass(whole_pass).map(drop)
    }

    /// Nothing that was learned from the passes holds unless this succeeds.
    pub(super) fn finish(mut self) -> Result<Reading, ReadError> {
        if self.wants_hash && self.hash.is_none() {
            self.for_each(|_| {})?;
        }
        if files::state_of(&self.file)? != self.state {
            return Err(ReadError::Changed);
        }
        Ok(Reading { state: self.state, hash: self.hash, bytes_read: self.bytes_read })
    }

    /// Each read asks for all the room that is left, so one that stops at the stated size has seen the end.
    fn fill(&mut self, offset: u64) -> Result<(), ReadError> {
        let left = self.state.size - offset;
        let mut length = 0;
        loop {
            let read = match files::read_at(&self.file, &mut self.buffer[length..], offset + length as u64) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                read => read?,
            };
            length += read;
            if length as u64 > left || (read == 0 && (length as u64) < left) {
                return Err(ReadError::Changed);
            }
            if length as u64 == left || length == self.buffer.len() {
                self.held = (offset, length);
                self.bytes_read = self.bytes_read.max(offset + length as u64);
                return Ok(());
            }
        }
    }
}
