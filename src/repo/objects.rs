//! Finds objects, loose or packed, here or in an alternate store, and hashes each against its id.
//!
//! This is below gix's object database, which would wait on a FIFO and resolves an alternate's own
//! relative alternates from the wrong directory. Replace refs and the multi-pack-index play no part.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gix::hash::{Kind as HashKind, Prefix};
use gix::objs::Kind;
use gix::odb::pack::cache::lru::StaticLinkedList;
use gix::odb::pack::data::decode::header::ResolvedBase;
use gix::odb::{loose, pack};

use super::error::{Error, Result};
use super::{ObjectId, file};
use crate::limits::{self, Limit};
use crate::platform::files::canonical;

const ALLOCATION_LIMIT: Option<usize> = Some(limits::OBJECT_BYTES as usize);

pub(crate) struct Objects {
    hash: HashKind,
    stores: Vec<loose::Store>,
    packs: Vec<Pack>,
}

struct Pack {
    index_path: PathBuf,
    /// `None` inside where the pack has gone.
    opened: OnceLock<Option<pack::Bundle>>,
}

/// Buffers for a run of reads on one thread.
pub(crate) struct Decoder {
    inflate: gix::zlib::Inflate,
    bases: StaticLinkedList<64>,
}

impl Default for Decoder {
    fn default() -> Self {
        Self { inflate: gix::zlib::Inflate::default(), bases: StaticLinkedList::new(4 * 1024 * 1024) }
    }
}

enum Source<'a> {
    Packed(&'a pack::Bundle, u32),
    Loose(&'a loose::Store),
}

impl Objects {
    pub(super) fn open(directory: &Path, hash: HashKind) -> Result<Self> {
        let mut directories = vec![canonical(directory).map_err(Error::io(directory))?];
        let mut next = 0;
        while let Some(directory) = directories.get(next).cloned() {
            for alternate in alternates_of(&directory)? {
                if !directories.contains(&alternate) {
                    directories.push(alternate);
                }
            }
            next += 1;
        }
        let options = || loose::Options { alloc_limit_bytes: ALLOCATION_LIMIT, ..loose::Options::default() };
        let stores: Vec<_> =
            directories.iter().map(|path| loose::Store::at_opts(path, hash, options())).collect();
        Ok(Self { hash, packs: list_packs(&stores)?, stores })
    }

    /// The content of an object, proven by its hash.
    pub(crate) fn read(&self, id: ObjectId, decoder: &mut Decoder) -> Result<(Kind, Vec<u8>)> {
        if id == self.hash.empty_tree() {
            return Ok((Kind::Tree, Vec::new()));
        }
        let mut data = Vec::new();
        let found = self.find(id, |source| match source {
            Source::Packed(bundle, position) => bundle
                .get_object_by_index(position, &mut data, &mut decoder.inflate, &mut decoder.bases)
                .map(|(object, _)| Some(object.kind)),
            Source::Loose(store) => Ok(store.try_find(&id, &mut data)?.map(|object| object.kind)),
        });
        let kind = match found {
            Err(Error::Damaged { .. }) if self.size(id)? > limits::OBJECT_BYTES => {
                return Err(Error::limit(format_args!("object {id}"), Limit::ObjectBytes));
            }
            found => found?,
        };
        if gix::objs::compute_hash(self.hash, kind, &data).map_err(|error| damaged(id, error))? != id {
            return Err(damaged(id, "its content does not hash to its id"));
        }
        data.shrink_to_fit();
        Ok((kind, data))
    }

    pub(crate) fn read_as(&self, id: ObjectId, wanted: Kind, decoder: &mut Decoder) -> Result<Vec<u8>> {
        match self.read(id, decoder)? {
            (kind, data) if kind == wanted => Ok(data),
            (kind, _) => Err(damaged(id, format_args!("it is a {kind} where a {wanted} belongs"))),
        }
    }

    /// A blob's content, or `None` if it is larger than `limit`.
    pub(crate) fn blob(&self, id: ObjectId, limit: u64) -> Result<Option<Vec<u8>>> {
        if self.size(id)? > limit {
            return Ok(None);
        }
        self.read_as(id, Kind::Blob, &mut Decoder::default()).map(Some)
    }

    /// The size that an object claims. Nothing proves it, so it may never lead to a match.
    pub(crate) fn size(&self, id: ObjectId) -> Result<u64> {
        self.find(id, |source| match source {
            Source::Packed(pack::Bundle { pack, index }, position) => {
                let entry_at = |position| pack.entry(index.pack_offset_at_index(position));
                let base_of = |id: &gix::oid| {
                    index.lookup(id).map(|at| entry_at(at).map(ResolvedBase::InPack)).transpose()
                };
                let header =
                    pack.decode_header(entry_at(position)?, &mut gix::zlib::Inflate::default(), &base_of)?;
                Ok(Some(header.object_size))
            }
            Source::Loose(store) => Ok(store.try_header(&id)?.map(|(size, _)| size)),
        })
    }

    pub(super) fn starting_with(&self, prefix: Prefix) -> Result<HashSet<ObjectId>> {
        let mut ids = HashSet::new();
        for pack in &self.packs {
            if let Some(bundle) = pack.open(self.hash)? {
                let mut positions = 0..0;
                bundle.index.lookup_prefix(prefix, Some(&mut positions));
                ids.extend(positions.map(|position| bundle.index.oid_at_index(position).to_owned()));
            }
        }
        for store in &self.stores {
            store
                .lookup_prefix(prefix, Some(&mut ids))
                .map_err(|error| Error::damaged_file(store.path(), error))?;
        }
        Ok(ids)
    }

    fn find<T>(
        &self,
        id: ObjectId,
        mut decode: impl FnMut(Source<'_>) -> gix::Result<Option<T>>,
    ) -> Result<T> {
        let mut decode = |source: Source<'_>| decode(source).map_err(|error| damaged(id, error));
        if let Some(source) = self.packed(&self.packs, id)?
            && let Some(found) = decode(source)?
        {
            return Ok(found);
        }
        for store in &self.stores {
            if file::is_there(&store.object_path(&id))?
                && let Some(found) = decode(Source::Loose(store))?
            {
                return Ok(found);
            }
        }
        // `git gc` may have moved it meanwhile.
        let known: HashSet<_> = self.packs.iter().map(|pack| &pack.index_path).collect();
        let mut newer = list_packs(&self.stores)?;
        newer.retain(|pack| !known.contains(&pack.index_path));
        self.packed(&newer, id)?.map(decode).transpose()?.flatten().ok_or(Error::Missing(id))
    }

    fn packed<'a>(&self, packs: &'a [Pack], id: ObjectId) -> Result<Option<Source<'a>>> {
        for pack in packs {
            if let Some(bundle) = pack.open(self.hash)?
                && let Some(position) = bundle.index.lookup(id)
            {
                return Ok(Some(Source::Packed(bundle, position)));
            }
        }
        Ok(None)
    }
}

impl Pack {
    fn open(&self, hash: HashKind) -> Result<Option<&pack::Bundle>> {
        if let Some(opened) = self.opened.get() {
            return Ok(opened.as_ref());
        }
        let path = &self.index_path;
        let mut opened = None;
        if file::is_there(path)? && file::is_there(&path.with_extension("pack"))? {
            let bundle = pack::Bundle::at(path, hash).map_err(|error| Error::damaged_file(path, error))?;
            opened =
                Some(pack::Bundle { pack: bundle.pack.with_alloc_limit_bytes(ALLOCATION_LIMIT), ..bundle });
        }
        Ok(self.opened.get_or_init(|| opened).as_ref())
    }
}

fn alternates_of(directory: &Path) -> Result<Vec<PathBuf>> {
    let list = directory.join("info").join("alternates");
    let Some(text) = file::read(&list)? else { return Ok(Vec::new()) };
    let mut alternates = Vec::new();
    for named in gix::odb::alternate::parse(&text).map_err(|error| Error::damaged_file(&list, error))? {
        let named = directory.join(named);
        // Git, too, goes on without a store that has gone; what it held is then missing.
        alternates.extend(file::present(&named, canonical(&named))?);
    }
    Ok(alternates)
}

fn list_packs(stores: &[loose::Store]) -> Result<Vec<Pack>> {
    let mut paths = Vec::new();
    for store in stores {
        paths.extend(file::list(&store.path().join("pack"))?.iter().map(std::fs::DirEntry::path));
    }
    // Copies made through macOS leave `._pack-*.idx` beside the real ones.
    let is_hidden =
        |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "idx") && !is_hidden(path));
    paths.sort();
    Ok(paths.into_iter().map(|index_path| Pack { index_path, opened: OnceLock::new() }).collect())
}

pub(super) fn damaged(id: ObjectId, why: impl std::fmt::Display) -> Error {
    Error::damaged(format_args!("object {id}"), why)
}
