//! What a release asks of history: whether a commit lies behind others, what it holds, and what a tag says.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::{Duration, Instant};

use bstr::BString;
use gix::hashtable::HashMap;
use gix::objs::{CommitRefIter, Kind, TagRef};

use super::error::{Error, Result};
use super::objects::{Decoder, damaged};
use super::{Item, Mode, ObjectId, Repo, file};
use crate::limits::Limit;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    /// The tip at this index is the commit or has it as an ancestor.
    From(usize),
    /// Proven of every tip.
    None,
    /// This commit is not in the clone, and the answer lies behind it.
    Gap(ObjectId),
}

pub(crate) struct AnnotatedTag {
    pub(crate) name: BString,
    pub(crate) target: ObjectId,
    /// Without a signature.
    pub(crate) message: BString,
    pub(crate) is_signed: bool,
}

impl Repo {
    /// For a choice of words only: no verdict rests on the `shallow` file, which can act as a graft.
    pub(crate) fn is_shallow(&self) -> Result<bool> {
        file::is_there(&self.location().common_dir.join("shallow"))
    }

    /// `None` if the object is of another kind.
    pub(crate) fn annotated_tag(&self, id: ObjectId) -> Result<Option<AnnotatedTag>> {
        let (Kind::Tag, data) = self.objects().read(id, &mut Decoder::default())? else { return Ok(None) };
        let tag = TagRef::from_bytes(&data, self.hash()).map_err(|error| damaged(id, error))?;
        let is_signed = tag.signature.is_some();
        Ok(Some(AnnotatedTag {
            name: tag.name.into(),
            target: tag.target(),
            message: tag.message.into(),
            is_signed,
        }))
    }

    /// Every file, link and submodule below a tree, in no particular order.
    pub(crate) fn committed_paths(&self, root: ObjectId) -> Result<Vec<(BString, Item)>> {
        let trees = self.trees(Some(root))?.into_first_error()?;
        let (mut paths, mut pending) = (Vec::new(), vec![(Vec::new(), root)]);
        while let Some((folder, id)) = pending.pop() {
            for (name, item) in trees.get(id).expect("no tree failed to load").entries() {
                if item.mode == Mode::Tree {
                    pending.push(([&folder, name, b"/"].concat(), item.id));
                } else {
                    paths.push(([&folder, name].concat().into(), item));
                }
            }
        }
        Ok(paths)
    }

    /// Walks back from the tips and from the commit at once, newest first. No ancestor of the commit can lead
    /// to it, so the walk ends where the two meet. Dates only order the work; wrong ones cost time alone.
    pub(crate) fn reach(&self, commit: ObjectId, tips: &[ObjectId], timeout: Duration) -> Result<Reach> {
        if let Some(tip) = tips.iter().position(|tip| *tip == commit) {
            return Ok(Reach::From(tip));
        }
        let started = Instant::now();
        let in_time = || match started.elapsed() > timeout {
            true => Err(Error::limit("the search of the history", Limit::Timeout(timeout))),
            false => Ok(()),
        };
        let mut walk = Walk::default();
        walk.visit(self, commit, Side::Behind)?;
        for (index, tip) in tips.iter().enumerate() {
            in_time()?;
            walk.visit(self, *tip, Side::Tip(index))?;
        }
        while walk.open > 0
            && let Some((_, _, id)) = walk.queue.pop()
        {
            in_time()?;
            let node = walk.nodes.get_mut(&id).expect("queued commits have a node");
            node.is_open = false;
            let (side, parents) = (node.side, node.parents.clone());
            walk.open -= usize::from(side != Side::Behind);
            for parent in parents {
                match side {
                    Side::Tip(index) if parent == commit => return Ok(Reach::From(index)),
                    Side::Tip(_) | Side::Behind => walk.visit(self, parent, side)?,
                }
            }
        }
        let gaps = walk.nodes.iter().filter(|(_, node)| node.is_open && node.side != Side::Behind);
        Ok(gaps.map(|(id, _)| *id).min().map_or(Reach::None, Reach::Gap))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Tip(usize),
    /// The commit or one of its ancestors.
    Behind,
}

struct Node {
    side: Side,
    time: i64,
    parents: Vec<ObjectId>,
    /// Its parents are yet to be visited: it is in the queue, or missing from the clone.
    is_open: bool,
}

#[derive(Default)]
struct Walk {
    nodes: HashMap<ObjectId, Node>,
    /// Newest first, and in order of arrival within one second.
    queue: BinaryHeap<(i64, Reverse<usize>, ObjectId)>,
    /// Open nodes on the side of a tip.
    open: usize,
    decoder: Decoder,
}

impl Walk {
    fn visit(&mut self, repo: &Repo, id: ObjectId, side: Side) -> Result<()> {
        let arrival = Reverse(self.nodes.len());
        if let Some(node) = self.nodes.get_mut(&id) {
            if side == Side::Behind && node.side != Side::Behind {
                node.side = side;
                if node.is_open { self.open -= 1 } else { self.queue.push((node.time, arrival, id)) }
            }
            return Ok(());
        }
        let mut node = Node { side, time: 0, parents: Vec::new(), is_open: true };
        match repo.objects().read_as(id, Kind::Commit, &mut self.decoder) {
            Ok(data) => {
                let fields = || CommitRefIter::from_bytes(&data, repo.hash());
                node.parents = fields().parent_ids().collect();
                node.time = fields().committer().map_or(0, |committer| committer.seconds());
                self.queue.push((node.time, arrival, id));
            }
            Err(Error::Missing(_)) => {}
            Err(error) => return Err(error),
        }
        self.open += usize::from(side != Side::Behind);
        self.nodes.insert(id, node);
        Ok(())
    }
}
