//! The fastest peer that reads every file: gix's status over an index that holds no stat data.

use std::process::ExitCode;

use gix::status::UntrackedFiles;

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let repo = gix::discover(".")?;
    let fresh = repo.index_from_tree(&repo.head_tree_id()?)?;
    let status =
        repo.status(gix::progress::Discard)?.index(fresh.into()).untracked_files(UntrackedFiles::Files);
    let mut is_clean = true;
    for item in status.into_index_worktree_iter(None)? {
        // A file whose content matches is reported too, with no summary, as needing new stat data.
        is_clean &= item?.summary().is_none();
    }
    Ok(ExitCode::from(u8::from(!is_clean)))
}
