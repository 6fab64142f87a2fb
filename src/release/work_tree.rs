//! The conditions on the work tree itself.

use std::path::Path;

use bstr::{BString, ByteSlice};

use super::condition::{Condition, Subject};
use crate::check::{Allowance, Report, Verdict};
use crate::fingerprint::Manifest;
use crate::repo::{Error, Location, Mode, ObjectId, Repo};
use crate::scan::Scope;
use crate::text::{counted, quoted};

pub(crate) fn clean(report: &Report) -> Condition {
    let scope: Vec<_> = report.scope.iter().map(|pathspec| quoted(pathspec.as_bytes()).to_string()).collect();
    let within =
        if scope.is_empty() { String::new() } else { format!(" within the scope {}", scope.join(" ")) };
    let findings = counted(report.findings.len() as u64, "finding");
    let condition = match report.verdict {
        Verdict::Clean => {
            let read = counted(report.read.files, "file");
            return Subject::Clean.held(format_args!("the work tree is the commit{within} ({read} read)"));
        }
        Verdict::Dirty => {
            Subject::Clean.refused(format_args!("the work tree differs from the commit{within} ({findings})"))
        }
        Verdict::Unknown => Subject::Clean
            .not_measured(format_args!("the work tree is not proven to be the commit{within} ({findings})")),
    };
    condition.remedy("Follow the remedy of each finding.")
}

/// An unpacked archive in an ignored folder would otherwise be released on the word of the repository around it.
pub(super) fn directory(prefix: &Path, scope: &Scope, covered: &Manifest) -> Option<Condition> {
    let folder: Vec<u8> = prefix.iter().flat_map(|name| [name.as_encoded_bytes(), b"/"].concat()).collect();
    let is_proven = || covered.records().iter().any(|record| record.path.starts_with(&folder));
    (!folder.is_empty() && scope.reaches(&folder) && !is_proven()).then(|| {
        Subject::Directory
            .not_measured(format_args!(
                "{} holds no file of the commit; that is of the repository around it",
                quoted(&folder)
            ))
            .remedy(
                "Check the project out with Git. To release build output from here, add the pathspec ':!.'.",
            )
    })
}

pub(super) fn lfs(report: &Report) -> Option<Condition> {
    let (first, others) = report.lfs_pointers.split_first()?;
    let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
    let detail = format!("a Git LFS pointer is in place of the content of {}{more}", quoted(first));
    Some(if report.allowed.contains(&Allowance::LfsPointers) {
        Subject::Lfs.held(format_args!("{detail}, which is allowed"))
    } else {
        Subject::Lfs.refused(detail).remedy(
            "Run `git lfs pull` (on GitHub, check out with `lfs: true`), or pass --allow lfs-pointers.",
        )
    })
}

pub(super) fn operation(repo: &Repo) -> Result<Condition, Error> {
    let has_file = |name: &str| {
        let path = repo.location().git_dir.join(name);
        path.try_exists().map_err(|source| Error::Io { path, source })
    };
    // These two are refs, which a reftable repository keeps in no file of their own.
    let has_ref = |name: &str| Ok::<_, Error>(has_file(name)? || repo.reference(name.as_bytes())?.is_some());
    let under_way = [
        (has_file("rebase-apply/applying")?, "am"),
        (has_file("rebase-merge")? || has_file("rebase-apply")?, "rebase"),
        (has_file("MERGE_HEAD")?, "merge"),
        (has_ref("REVERT_HEAD")?, "revert"),
        (has_ref("CHERRY_PICK_HEAD")? || has_file("sequencer/todo")?, "cherry-pick"),
    ];
    Ok(match under_way.into_iter().find(|(is_set, _)| *is_set) {
        None => Subject::Operation.held("no merge, rebase, cherry-pick or revert is under way"),
        Some((_, name)) => Subject::Operation
            .refused(format_args!("a `git {name}` is under way"))
            .remedy(format_args!("Finish it, or run `git {name} --abort`.")),
    })
}

/// For a tree that is CLEAN within `scope`.
pub(super) fn whole_commit(repo: &Repo, tree: ObjectId, scope: &Scope) -> Result<Condition, Error> {
    Ok(match left_out(repo, tree, b"", scope)? {
        None => Subject::Scope.held("the scope holds every committed file"),
        Some(path) => Subject::Scope
            .refused(format_args!(
                "the scope leaves out the committed {}, and a proof is of the whole commit",
                quoted(&path)
            ))
            .remedy("Exclude only files that are not committed, here and in `[check] scope`."),
    })
}

/// Enters the submodules that are checked out. `base` is the repository's path in the top work tree.
fn left_out(repo: &Repo, root: ObjectId, base: &[u8], scope: &Scope) -> Result<Option<BString>, Error> {
    for (inner, item) in repo.committed_paths(root)? {
        let path = [base, &inner].concat();
        if !scope.contains(&path) {
            return Ok(Some(path.into()));
        }
        if item.mode != Mode::Gitlink {
            continue;
        }
        let folder = repo.location().root.join(inner.to_path_lossy());
        if folder.join(".git").try_exists().map_err(|source| Error::Io { path: folder.clone(), source })? {
            let submodule = Repo::open(Location::at(&folder)?, repo.user())?;
            let found =
                left_out(&submodule, submodule.commit(item.id)?.tree, &[&path[..], b"/"].concat(), scope)?;
            if found.is_some() {
                return Ok(found);
            }
        }
    }
    Ok(None)
}
