//! Whether a release branch of the remote holds the commit, as this clone last saw that remote.

use std::time::Duration;

use bstr::{BString, ByteSlice};
use gix::glob::wildmatch;
use gix::glob::wildmatch::Mode;

use super::condition::{Condition, Subject::Branch};
use crate::policy::Release;
use crate::repo::{Error, ObjectId, Reach, Repo};
use crate::text::quoted;

const REMOTES: &str = "refs/remotes/";

pub(super) fn judge(
    repo: &Repo,
    commit: ObjectId,
    release: &Release,
    timeout: Duration,
) -> Result<Condition, Error> {
    let Release { remote, branches: patterns, .. } = release;
    let matched: Vec<_> =
        patterns.iter().map(|pattern| matching(repo, remote, pattern)).collect::<Result<_, _>>()?;
    let all_seen = matched.iter().all(|branches| !branches.is_empty());
    let (names, tips): (Vec<_>, Vec<_>) = matched.into_iter().flatten().unzip();
    let wanted =
        patterns.iter().map(|pattern| format!("{remote}/{pattern}")).collect::<Vec<_>>().join(" or ");

    let is_shallow = repo.is_shallow()?;
    // A CI checkout's own refspec may name one branch only.
    let refspec = format!("+refs/heads/*:{REMOTES}{remote}/*");
    let fetch = format!(
        "git fetch {}{}",
        if is_shallow { "--unshallow " } else { "" },
        shell_words::join([remote, &refspec])
    );
    let unproven = |detail: String| {
        Branch.not_measured(detail).remedy(format_args!(
            "Run `{fetch}`. In CI, check out with `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab)."
        ))
    };
    Ok(match repo.reach(commit, &tips, timeout)? {
        Reach::From(index) => {
            let place = if tips[index] == commit { "is the tip of" } else { "is on" };
            Branch.held(format_args!("the commit {place} {}", quoted(&names[index][REMOTES.len()..])))
        }
        Reach::Gap(id) => {
            unproven(format!("the history of {wanted} is cut off: commit {id} is not in this clone"))
        }
        Reach::None if tips.is_empty() => unproven(format!("this clone has no branch {wanted}")),
        Reach::None if is_shallow && !all_seen => {
            unproven(format!("this shallow clone has only part of {wanted}"))
        }
        Reach::None => Branch
            .refused(format_args!("the commit is not on {wanted}"))
            .remedy(format_args!("Merge it there and `git push`. If it is there already, run `{fetch}`.")),
    })
}

/// As in `git branch --list`, a `*` matches slashes too.
fn matching(repo: &Repo, remote: &str, pattern: &str) -> Result<Vec<(BString, ObjectId)>, Error> {
    let base = format!("{REMOTES}{remote}/");
    let wildcard = pattern.find(['*', '?', '[']);
    let literal = format!("{base}{}", &pattern[..wildcard.unwrap_or(pattern.len())]);
    let sample = format!("{literal}{}", if wildcard.is_some() { "x" } else { "" });
    if gix::validate::reference::name(sample.as_bytes().as_bstr()).is_err() {
        return Ok(Vec::new());
    }
    let mut branches = match (wildcard, literal.rfind('/')) {
        (Some(_), Some(slash)) => repo.references(&literal.as_bytes()[..=slash])?,
        (_, _) => Vec::from_iter(repo.reference(literal.as_bytes())?.map(|id| (literal.into(), id))),
    };
    branches.retain(|(name, _)| {
        let branch = name[base.len()..].as_bstr();
        branch != "HEAD" && wildmatch(pattern.into(), branch, Mode::empty())
    });
    Ok(branches)
}
