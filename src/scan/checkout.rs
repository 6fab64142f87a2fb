//! One repository in the walk: the top one, a submodule or a nested repository.

use std::sync::{Arc, OnceLock};

use bstr::BString;

use super::attributes::OuterAttributes;
use super::gap::Gap;
use super::ignore::OuterIgnores;
use crate::repo::{Commit, Index, ObjectId, Repo, Trees};

pub(crate) struct Checkout {
    pub(crate) repo: Repo,
    /// Its directory in the top work tree, with a trailing slash; empty for the top itself.
    pub(super) prefix: BString,
    pub(super) outer: Option<Arc<Checkout>>,
    pub(super) nesting: usize,
    pub(super) head: Option<Commit>,
    /// Whether its HEAD follows from the top repository's, which is the only one in a stamp.
    pub(super) is_pinned: bool,
    pub(super) trees: Trees,
    /// Without it, the disk can still be compared with the commit.
    pub(super) index: Result<Index, Gap>,
    pub(super) ignores: OnceLock<Result<OuterIgnores, Gap>>,
    pub(super) attributes: OnceLock<Result<OuterAttributes, Gap>>,
    overlooked: OnceLock<Vec<BString>>,
}

impl Checkout {
    /// `gitlink` is the commit that the outer repository's commit has here.
    pub(super) fn load(
        repo: Repo,
        prefix: &[u8],
        outer: Option<Arc<Self>>,
        gitlink: Option<ObjectId>,
    ) -> Result<Self, Gap> {
        let gap = |error| Gap::repository(prefix, &error);
        let head = repo.head().and_then(|head| head.map(|id| repo.commit(id)).transpose()).map_err(gap)?;
        let (trees, index) =
            rayon::join(|| repo.trees(head.as_ref().map(|commit| commit.tree)), || repo.index());
        Ok(Self {
            prefix: prefix.into(),
            nesting: outer.as_ref().map_or(0, |outer| outer.nesting + 1),
            is_pinned: outer
                .as_ref()
                .is_none_or(|outer| outer.is_pinned && head.as_ref().map(|head| head.id) == gitlink),
            outer,
            head,
            trees: trees.map_err(gap)?,
            index: index.map_err(gap),
            repo,
            ignores: OnceLock::new(),
            attributes: OnceLock::new(),
            overlooked: OnceLock::new(),
        })
    }

    /// When the index was written, in seconds.
    pub(crate) fn index_written(&self) -> u32 {
        self.index.as_ref().map_or(0, |index| index.written)
    }

    /// Whether an outer repository tells `git status` to overlook changes in this one.
    pub(crate) fn is_overlooked(&self) -> bool {
        self.outer.as_ref().is_some_and(|outer| {
            // This only explains a difference that is already proven, so an error means no explanation.
            let overlooked =
                outer.overlooked.get_or_init(|| outer.repo.overlooked_submodules().unwrap_or_default());
            let path = &self.prefix[outer.prefix.len()..self.prefix.len() - 1];
            overlooked.iter().any(|submodule| submodule == path) || outer.is_overlooked()
        })
    }
}
