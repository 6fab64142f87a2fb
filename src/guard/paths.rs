//! Where a path that may not exist yet would lead.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::platform::files::canonical;

/// As many symbolic links as Linux follows.
const LINK_LIMIT: usize = 40;

/// Follows symbolic links, dangling ones too, as far as the path exists, and takes the rest as written.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    follow(path, &mut { LINK_LIMIT })
}

/// As [`resolve`], but a link at the very end stays, as it does for `rm`.
pub(crate) fn resolve_parent(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolve(parent).join(name),
        (None, _) | (_, None) => resolve(path),
    }
}

fn follow(path: &Path, links_left: &mut usize) -> PathBuf {
    let mut missing = Vec::new();
    let mut components = path.components();
    let mut resolved = loop {
        if let Ok(existing) = canonical(components.as_path()) {
            break existing;
        }
        match components.next_back() {
            Some(last) => missing.push(last),
            None => break PathBuf::new(),
        }
    };
    for component in missing.into_iter().rev() {
        if component == Component::ParentDir {
            resolved.pop();
            continue;
        }
        resolved.push(component);
        if *links_left > 0
            && let Ok(target) = fs::read_link(&resolved)
        {
            *links_left -= 1;
            resolved.pop();
            resolved = follow(&resolved.join(target), links_left);
        }
    }
    resolved
}
