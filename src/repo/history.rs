//! Commits, tags and revisions, from verified objects alone: no grafts, replace refs or commit-graph.

use bstr::BString;
use gix::objs::{CommitRefIter, Kind, TagRefIter};

use super::error::{Error, Result};
use super::objects::{Decoder, damaged};
use super::refs::is_full_name;
use super::trees::Tree;
use super::{ObjectId, Repo};
use crate::limits::{self, Limit};

#[derive(Clone, Debug)]
pub(crate) struct Commit {
    pub(crate) id: ObjectId,
    pub(crate) tree: ObjectId,
    pub(crate) parents: Vec<ObjectId>,
}

impl Repo {
    pub(crate) fn commit(&self, id: ObjectId) -> Result<Commit> {
        let data = self.objects().read_as(id, Kind::Commit, &mut Decoder::default())?;
        let tree =
            CommitRefIter::from_bytes(&data, self.hash()).tree_id().map_err(|error| damaged(id, error))?;
        Ok(Commit { id, tree, parents: CommitRefIter::from_bytes(&data, self.hash()).parent_ids().collect() })
    }

    /// The content of a file at the top of a commit, within the limit for a config file.
    pub(crate) fn committed_file(&self, commit: ObjectId, name: &str) -> Result<Option<Vec<u8>>> {
        let tree = Tree::read(self.objects(), self.commit(commit)?.tree, &mut Decoder::default())?;
        let Some((_, item)) = tree.entries().find(|(entry, _)| *entry == name.as_bytes()) else {
            return Ok(None);
        };
        if !item.mode.is_file() {
            return Err(Error::damaged(format_args!("the committed {name}"), "it is not a regular file"));
        }
        let content = self.objects().blob(item.id, limits::RULE_FILE_BYTES)?;
        content
            .map(Some)
            .ok_or_else(|| Error::limit(format_args!("the committed {name}"), Limit::RuleFileBytes))
    }

    /// The commit that an id, short or full, or a ref names, after any `~N`, `^N`, `^{}` and `^{commit}`.
    pub(crate) fn resolve(&self, revision: &str) -> Result<ObjectId> {
        let refuse = |why| Error::Revision { revision: revision.to_owned(), why };
        let trimmed = revision.trim();
        let (base, mut steps) = trimmed.split_at(trimmed.find(['~', '^']).unwrap_or(trimmed.len()));
        let mut id = match self.commits_named(base)?[..] {
            [id] => id,
            [] => return Err(refuse("names no commit in this clone")),
            [..] => return Err(refuse("is the start of several commits' ids")),
        };
        while !steps.is_empty() {
            if let Some(rest) = steps.strip_prefix("^{}").or_else(|| steps.strip_prefix("^{commit}")) {
                steps = rest;
                continue;
            }
            let unknown = || refuse("may have only ~N and ^N after an id or a ref");
            let is_ancestor = steps.starts_with('~');
            let after =
                steps.strip_prefix(['~', '^']).filter(|after| !after.starts_with('{')).ok_or_else(unknown)?;
            steps = after.trim_start_matches(|c: char| c.is_ascii_digit());
            let digits = &after[..after.len() - steps.len()];
            let number: usize = if digits.is_empty() { 1 } else { digits.parse().map_err(|_| unknown())? };
            let (generations, parent) = if is_ancestor { (number, 1) } else { (number.min(1), number) };
            for _ in 0..generations {
                let parents = self.commit(id)?.parents;
                id = *parents.get(parent - 1).ok_or_else(|| refuse("goes past the commit's parents"))?;
            }
        }
        Ok(id)
    }

    /// In Git's order: a full id, then a ref, then a short id.
    fn commits_named(&self, name: &str) -> Result<Vec<ObjectId>> {
        let name = if name == "@" { "HEAD" } else { name };
        if name.len() != self.hash().len_in_hex() || ObjectId::from_hex(name.as_bytes()).is_err() {
            let places = ["", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"]
                .map(|place| [place, name].concat());
            for full_name in places.into_iter().chain([format!("refs/remotes/{name}/HEAD")]) {
                if is_full_name(full_name.as_bytes())
                    && let Some(id) = self.reference(full_name.as_bytes())?
                {
                    return Ok(self.peel(id)?.into_iter().collect());
                }
            }
        }
        let mut commits = Vec::new();
        if name.len() <= self.hash().len_in_hex()
            && let Ok(prefix) = gix::hash::Prefix::from_hex(name)
        {
            for id in self.objects().starting_with(prefix)? {
                commits.extend(self.peel(id)?);
            }
        }
        Ok(commits)
    }

    /// The commit at the end of any annotated tags, or `None` if a tree or blob is there.
    pub(crate) fn peel(&self, mut id: ObjectId) -> Result<Option<ObjectId>> {
        loop {
            match self.objects().read(id, &mut Decoder::default())? {
                (Kind::Commit, _) => return Ok(Some(id)),
                (Kind::Tree | Kind::Blob, _) => return Ok(None),
                (Kind::Tag, data) => {
                    id = TagRefIter::from_bytes(&data, self.hash())
                        .target_id()
                        .map_err(|error| damaged(id, error))?;
                }
            }
        }
    }

    /// What a ref such as `refs/tags/v1` holds, not peeled.
    pub(crate) fn reference(&self, full_name: &[u8]) -> Result<Option<ObjectId>> {
        Ok(self.refs().follow(full_name)?.1)
    }

    /// Every ref below `prefix`, which ends in a slash, sorted by full name and not peeled.
    pub(crate) fn references(&self, prefix: &[u8]) -> Result<Vec<(BString, ObjectId)>> {
        self.refs().list(prefix)
    }
}
