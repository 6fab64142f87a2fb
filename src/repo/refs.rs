//! Reads refs, loose, packed or in reftables. Nothing is cached, and no peeled value is believed.

use std::collections::BTreeMap;
use std::path::Path;

use bstr::{BString, ByteSlice};
use gix::hash::Kind as HashKind;
use gix::refs::packed;

use super::error::{Error, Result};
use super::{Location, ObjectId, file, reftable};
use crate::text::quoted;

/// As in Git.
const SYMBOLIC_DEPTH: usize = 5;
const PER_WORKTREE: [&[u8]; 3] = [b"refs/bisect/", b"refs/worktree/", b"refs/rewritten/"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Target {
    Id(ObjectId),
    Name(BString),
}

#[derive(Clone)]
pub(crate) struct Refs {
    pub(super) location: Location,
    pub(super) hash: HashKind,
    pub(super) reftable: bool,
}

impl Refs {
    /// `None` before the first commit.
    pub(crate) fn head(&self) -> Result<Option<ObjectId>> {
        match self.follow(b"HEAD")? {
            (name, None) if !name.starts_with(b"refs/") => Err(Error::damaged("HEAD", "it is missing")),
            (_, id) => Ok(id),
        }
    }

    /// The short name of the branch that HEAD is on.
    pub(super) fn branch(&self) -> Result<Option<BString>> {
        Ok(self.follow(b"HEAD")?.0.strip_prefix(b"refs/heads/").map(BString::from))
    }

    /// The last name in a chain of symbolic refs, and its id if that ref exists.
    pub(super) fn follow(&self, start: &[u8]) -> Result<(BString, Option<ObjectId>)> {
        let mut name = BString::from(start);
        for _ in 0..=SYMBOLIC_DEPTH {
            match self.read(&name)? {
                Some(Target::Name(next)) => name = next,
                Some(Target::Id(id)) => return Ok((name, Some(id))),
                None => return Ok((name, None)),
            }
        }
        Err(damaged(start, "its symbolic refs do not end"))
    }

    /// Every ref below `prefix`, which ends in a slash, sorted by full name.
    pub(super) fn list(&self, prefix: &[u8]) -> Result<Vec<(BString, ObjectId)>> {
        let home = self.home_of(prefix);
        let targets = if self.reftable {
            reftable::read_stack(&home.join("reftable"), self.hash, prefix)?
        } else {
            // Loose refs first: one that is packed meanwhile is then still seen.
            let mut targets = BTreeMap::new();
            self.list_loose(prefix, &mut targets)?;
            for (name, id) in self.list_packed(prefix)? {
                targets.entry(name).or_insert(Target::Id(id));
            }
            targets
        };
        let mut refs = Vec::with_capacity(targets.len());
        for (name, target) in targets {
            let id = match target {
                Target::Id(id) => Some(id),
                Target::Name(next) => self.follow(&next)?.1,
            };
            refs.extend(id.map(|id| (name, id)));
        }
        Ok(refs)
    }

    fn read(&self, name: &[u8]) -> Result<Option<Target>> {
        if !is_full_name(name) {
            return Err(damaged(name, "it is not a valid name"));
        }
        // These two hold more than one id, and are files in every format.
        if self.reftable && !matches!(name, b"FETCH_HEAD" | b"MERGE_HEAD") {
            let stack = self.home_of(name).join("reftable");
            return Ok(reftable::read_stack(&stack, self.hash, name)?.remove(name.as_bstr()));
        }
        if let Some(loose) = self.read_loose(name)? {
            return Ok(Some(loose));
        }
        let Some(packed) = self.packed()?.filter(|_| name.starts_with(b"refs/")) else { return Ok(None) };
        let found = packed.try_find(name.as_bstr()).map_err(damaged_packed)?;
        Ok(found.map(|found| Target::Id(found.target())))
    }

    fn read_loose(&self, name: &[u8]) -> Result<Option<Target>> {
        let path = file::join(self.home_of(name), name)?;
        let Some(metadata) = file::present(&path, path.symlink_metadata())? else { return Ok(None) };
        if metadata.is_dir() {
            return Ok(None);
        }
        if metadata.is_symlink() {
            // What core.preferSymlinkRefs writes.
            let target = path.read_link().map_err(Error::io(&path))?;
            if target.starts_with("refs") {
                return Ok(Some(Target::Name(target.into_os_string().into_encoded_bytes().into())));
            }
        }
        let Some(text) = file::read(&path)? else { return Ok(None) };
        if let Some(next) = text.strip_prefix(b"ref:") {
            return Ok(Some(Target::Name(next.trim_ascii().into())));
        }
        match text.split(u8::is_ascii_whitespace).next().map(ObjectId::from_hex) {
            Some(Ok(id)) if id.kind() == self.hash && !id.is_null() => Ok(Some(Target::Id(id))),
            Some(_) | None => Err(damaged(name, "it holds no object id")),
        }
    }

    fn list_loose(&self, prefix: &[u8], targets: &mut BTreeMap<BString, Target>) -> Result<()> {
        for entry in file::list(&file::join(self.home_of(prefix), prefix)?)? {
            let mut name = [prefix, entry.file_name().as_encoded_bytes()].concat();
            if entry.file_type().map_err(Error::io(&entry.path()))?.is_dir() {
                name.push(b'/');
                self.list_loose(&name, targets)?;
            } else if is_full_name(&name)
                && let Some(target) = self.read_loose(&name)?
            {
                targets.insert(name.into(), target);
            }
        }
        Ok(())
    }

    fn list_packed(&self, prefix: &[u8]) -> Result<Vec<(BString, ObjectId)>> {
        let Some(packed) = self.packed()? else { return Ok(Vec::new()) };
        let found = packed.iter_prefixed(prefix.into()).map_err(damaged_packed)?;
        let named = found.map(|found| found.map(|found| (found.name.as_bstr().to_owned(), found.target())));
        named.collect::<gix::Result<_>>().map_err(damaged_packed)
    }

    fn packed(&self) -> Result<Option<packed::Buffer>> {
        const MAP_ABOVE: u64 = 32 * 1024;
        let path = self.location.common_dir.join("packed-refs");
        let Some((_, state)) = file::open(&path)? else { return Ok(None) };
        if state.size > crate::limits::PACKED_REFS_BYTES {
            return Err(Error::limit("packed-refs", crate::limits::Limit::PackedRefsBytes));
        }
        packed::Buffer::open(path, MAP_ABOVE, self.hash).map(Some).map_err(damaged_packed)
    }

    fn home_of(&self, name: &[u8]) -> &Path {
        let is_shared = name.starts_with(b"refs/") && !PER_WORKTREE.iter().any(|own| name.starts_with(own));
        if is_shared { &self.location.common_dir } else { &self.location.git_dir }
    }
}

/// `refs/...`, or a name in capitals such as `HEAD`. No such name leads out of the Git directory.
pub(super) fn is_full_name(name: &[u8]) -> bool {
    let is_root_ref = name.iter().all(|&byte| byte.is_ascii_uppercase() || byte == b'_');
    (name.starts_with(b"refs/") || is_root_ref)
        && gix::validate::reference::name_partial(name.as_bstr()).is_ok()
}

fn damaged(name: &[u8], why: &str) -> Error {
    Error::damaged(format_args!("the ref {}", quoted(name)), why)
}

fn damaged_packed(why: gix::Error) -> Error {
    Error::damaged("packed-refs", why)
}
