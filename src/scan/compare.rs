//! Compares a file's content with its committed blob.

use std::ops::ControlFlow;

use bstr::ByteSlice;
use gix::hash::Hasher;
use sha2::{Digest, Sha256};

use super::attributes::{Asked, Attributes};
use super::checkout::Checkout;
use super::content::{BUFFER_BYTES, Content, ReadError};
use super::convert::{Conversion, LineEndings};
use super::event::{Comparison, Sides};
use super::gap::{Gap, GapKind};
use super::lfs::{POINTER_BYTES, Pointer};
use super::place::Place;
use crate::repo::ObjectId;
use crate::text::quoted;

/// From this size on, a file is not hashed if its blob has another size.
const SIZE_FIRST: u64 = 64 * 1024 * 1024;
const LARGEST_SHOWN: u64 = 8 * 1024 * 1024;

/// How content is compared.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strictness {
    /// No conversion is accepted.
    pub(crate) exact: bool,
    /// Both sides of a difference are kept.
    pub(crate) keeps_sides: bool,
}

pub(super) struct Comparer<'a> {
    pub(super) place: &'a Place,
    pub(super) path: &'a [u8],
    pub(super) blob: ObjectId,
    pub(super) strictness: Strictness,
}

impl Comparer<'_> {
    pub(super) fn file(&self, content: &mut Content<'_>) -> Result<Comparison, ReadError> {
        // Either match will do, so the order only decides how often the bytes are hashed.
        let raw_first = !self.looks_converted(content)?;
        if raw_first && self.is_same(content)? {
            return self.same_or_pointer(content, Comparison::Same);
        }
        match self.explain(content) {
            Ok(matched @ (Comparison::Converted | Comparison::LfsContent | Comparison::LfsPointer)) => {
                Ok(matched)
            }
            Ok(_) | Err(ReadError::Gap(_)) if !raw_first && self.is_same(content)? => {
                self.same_or_pointer(content, Comparison::Same)
            }
            Ok(Comparison::Differs(_)) => Ok(Comparison::Differs(self.sides(content)?)),
            Ok(Comparison::Unexplained(why, _)) => Ok(Comparison::Unexplained(why, self.sides(content)?)),
            outcome @ (Ok(Comparison::Same) | Err(_)) => outcome,
        }
    }

    /// For a file that stands in for a symlink. No attribute applies to those.
    pub(super) fn plain_file(&self, content: &mut Content<'_>) -> Result<Comparison, ReadError> {
        Ok(if self.is_same(content)? { Comparison::Same } else { Comparison::Differs(None) })
    }

    pub(super) fn link(&self, target: &[u8]) -> Result<Comparison, Gap> {
        let mut hasher = self.hasher(target.len() as u64);
        hasher.update(target);
        if self.is_blob(hasher)? {
            return Ok(Comparison::Same);
        }
        Ok(Comparison::Differs(
            self.strictness.keeps_sides.then(|| self.place.checkout.sides(self.blob, Some(target.to_vec()))),
        ))
    }

    fn looks_converted(&self, content: &mut Content<'_>) -> Result<bool, ReadError> {
        if content.state.size > BUFFER_BYTES as u64
            && self.asked().is_ok_and(|(_, committed)| committed.is_lfs())
        {
            return Ok(true);
        }
        let start = content.start()?;
        let start = &start[..start.len().min(1024)];
        Ok(start.find_byte(b'\n').is_some_and(|line_end| start[..line_end].ends_with(b"\r")))
    }

    fn is_same(&self, content: &mut Content<'_>) -> Result<bool, ReadError> {
        let size = content.state.size;
        // A blob that is not here, as in a partial clone, leaves the question to the hash.
        if size >= SIZE_FIRST
            && self.place.checkout.repo.objects().size(self.blob).is_ok_and(|claimed| claimed != size)
        {
            return Ok(false);
        }
        let mut hasher = self.hasher(size);
        content.for_each(|piece| hasher.update(piece))?;
        Ok(self.is_blob(hasher)?)
    }

    fn same_or_pointer(
        &self,
        content: &mut Content<'_>,
        matched: Comparison,
    ) -> Result<Comparison, ReadError> {
        let is_pointer = content.state.size < POINTER_BYTES && Pointer::parse(content.start()?).is_some();
        Ok(if is_pointer && self.asked()?.1.is_lfs() { Comparison::LfsPointer } else { matched })
    }

    /// Looks for a reason why bytes that are not the blob's still stand for it.
    fn explain(&self, content: &mut Content<'_>) -> Result<Comparison, ReadError> {
        let (effective, committed) = self.asked()?;
        if committed.is_lfs()
            && let Some(verified) = self.verify_lfs(content)?
        {
            return Ok(verified);
        }
        if self.strictness.exact {
            return Ok(Comparison::Differs(None));
        }
        let trusted = trusted(effective, committed);
        if self.converts_to_blob(trusted, content)? {
            return self.same_or_pointer(content, Comparison::Converted);
        }
        let drivers = &self.place.checkout.repo.traits().filter_drivers;
        let why = if committed.is_lfs() {
            return Ok(Comparison::Differs(None));
        } else if let Some(filter) =
            effective.filter.filter(|filter| drivers.iter().any(|driver| driver == filter))
        {
            format!("only running the filter {} could tell whether it changed", quoted(filter))
        } else if let (Some(encoding), None) =
            (effective.conversion.encoding, effective.conversion.pipeline(self.blob))
        {
            format!("the encoding {} is not supported", quoted(encoding))
        } else if effective.conversion != trusted && self.converts_to_blob(effective.conversion, content)? {
            "only an ident or working-tree-encoding attribute that is not committed explains it".into()
        } else {
            return Ok(Comparison::Differs(None));
        };
        Ok(Comparison::Unexplained(why, None))
    }

    fn verify_lfs(&self, content: &mut Content<'_>) -> Result<Option<Comparison>, ReadError> {
        let blob = self.place.checkout.repo.objects().blob(self.blob, POINTER_BYTES);
        let blob = blob.map_err(|error| Gap::repository(self.path, &error))?;
        let Some(pointer) = blob.as_deref().and_then(Pointer::parse) else { return Ok(None) };
        if pointer.has_extensions {
            return Ok(Some(Comparison::Unexplained(
                "its LFS pointer names an extension program".into(),
                None,
            )));
        }
        if pointer.size != content.state.size {
            return Ok(None);
        }
        let mut hasher = Sha256::new();
        content.for_each(|piece| hasher.update(piece))?;
        Ok((hasher.finalize() == pointer.sha256).then_some(Comparison::LfsContent))
    }

    /// Git leaves out a step that does not fit the file.
    fn converts_to_blob(
        &self,
        mut asked: Conversion<'_>,
        content: &mut Content<'_>,
    ) -> Result<bool, ReadError> {
        if self.converts_exactly(asked, content)? {
            return Ok(true);
        }
        let decoding = Conversion { encoding: asked.encoding, ..Conversion::NONE };
        if asked.encoding.is_some()
            && decoding.pipeline(self.blob).is_some()
            && !self.convert(decoding, content, |_, _| {})?
        {
            asked.encoding = None;
            return self.converts_to_blob(asked, content);
        }
        // Where it guesses, Git keeps the line endings of a binary file.
        if asked.line_endings == LineEndings::UnlessBinary
            && self.converts_exactly(Conversion { line_endings: LineEndings::Kept, ..asked }, content)?
        {
            return Ok(true);
        }
        // Keywords stay bare in the file that was committed, until it is checked out again.
        Ok(asked.ident && self.converts_to_blob(Conversion { ident: false, ..asked }, content)?)
    }

    fn converts_exactly(
        &self,
        conversion: Conversion<'_>,
        content: &mut Content<'_>,
    ) -> Result<bool, ReadError> {
        if conversion == Conversion::NONE {
            return Ok(false);
        }
        // A blob's id starts from its length, so a file that comes in several pieces takes two passes.
        let mut length = 0;
        let mut hasher = None;
        let fits = self.convert(conversion, content, |output, is_last| {
            if is_last && length == 0 {
                hasher.insert(self.hasher(output.len() as u64)).update(output);
            }
            length += output.len() as u64;
        })?;
        let changes_nothing = length == content.state.size && conversion.encoding.is_none();
        if fits && !changes_nothing {
            let hasher = match hasher {
                Some(hasher) => hasher,
                None => {
                    let mut hasher = self.hasher(length);
                    self.convert(conversion, content, |output, _| hasher.update(output))?;
                    hasher
                }
            };
            return Ok(self.is_blob(hasher)?);
        }
        Ok(false)
    }

    /// Says whether the conversion is supported and fits the whole file.
    fn convert(
        &self,
        conversion: Conversion<'_>,
        content: &mut Content<'_>,
        mut take: impl FnMut(&[u8], bool),
    ) -> Result<bool, ReadError> {
        let Some(mut pipeline) = conversion.pipeline(self.blob) else { return Ok(false) };
        content.pass(|piece, is_last| match pipeline.push(piece, is_last) {
            Ok(output) => {
                take(output, is_last);
                ControlFlow::Continue(())
            }
            Err(_) => ControlFlow::Break(()),
        })
    }

    /// The file is shown as it would be stored, so that line endings do not bury the change.
    fn sides(&self, content: &mut Content<'_>) -> Result<Option<Sides>, ReadError> {
        if !self.strictness.keeps_sides {
            return Ok(None);
        }
        if content.state.size > LARGEST_SHOWN {
            return Ok(Some(Err(TOO_LARGE.into())));
        }
        let (effective, committed) = self.asked()?;
        let conversion = if self.strictness.exact { Conversion::NONE } else { trusted(effective, committed) };
        let mut on_disk = Vec::new();
        if !self.convert(conversion, content, |output, _| on_disk.extend_from_slice(output))? {
            on_disk.clear();
            content.for_each(|piece| on_disk.extend_from_slice(piece))?;
        }
        Ok(Some(self.place.checkout.sides(self.blob, Some(on_disk))))
    }

    fn asked(&self) -> Result<(Asked<'_>, Asked<'_>), Gap> {
        Attributes::asked(self.place, self.path)
    }

    fn hasher(&self, length: u64) -> Hasher {
        let mut hasher = gix::hash::hasher(self.blob.kind());
        hasher.update(&gix::objs::encode::loose_header(gix::objs::Kind::Blob, length));
        hasher
    }

    /// Fails on content that was made for a SHA-1 collision.
    fn is_blob(&self, hasher: Hasher) -> Result<bool, Gap> {
        Ok(hasher.try_finalize().map_err(|error| Gap::new(self.path, GapKind::Repository, error))?
            == self.blob)
    }
}

const TOO_LARGE: &str = "it is over 8 MiB";

impl Checkout {
    pub(crate) fn sides(&self, blob: ObjectId, on_disk: Option<Vec<u8>>) -> Sides {
        let committed = self.repo.objects().blob(blob, LARGEST_SHOWN).map_err(|error| error.to_string())?;
        Ok((committed.ok_or(TOO_LARGE)?, on_disk))
    }
}

/// Line endings may be set anywhere. What can hide more than those has to be committed.
fn trusted<'a>(effective: Asked<'a>, committed: Asked<'a>) -> Conversion<'a> {
    let (effective, committed) = (effective.conversion, committed.conversion);
    Conversion {
        encoding: effective.encoding.filter(|_| effective.encoding == committed.encoding),
        line_endings: effective.line_endings,
        ident: effective.ident && committed.ident,
    }
}
