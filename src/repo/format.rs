//! The repository's format and work tree, which its own config files state without includes.

use std::path::PathBuf;

use gix::hash::Kind as HashKind;

use super::config::Config;
use super::error::{Error, Result};
use super::{Location, file};
use crate::platform::files::canonical;
use crate::text::quoted;

/// Extensions that change nothing in how a work tree is read.
const HARMLESS: [&[u8]; 7] = [
    b"noop",
    b"noop-v1",
    b"preciousobjects",
    b"partialclone",
    b"compatobjectformat",
    b"relativeworktrees",
    b"submodulepathconfig",
];

pub(super) struct Format {
    pub(super) hash: HashKind,
    pub(super) reftable: bool,
    /// `config`, then `config.worktree` where that is in use.
    pub(super) config_files: Vec<(PathBuf, Config)>,
}

impl Format {
    pub(super) fn read(location: &Location) -> Result<Self> {
        let shared = read_config(location.common_dir.join("config"))?;
        let has_extensions = match shared.1.text("core.repositoryformatversion")? {
            None | Some(b"0") => false,
            Some(b"1") => true,
            Some(other) => return Err(Error::Unsupported(format!("format version {}", quoted(other)))),
        };
        let (mut hash, mut reftable, mut worktree_config) = (HashKind::Sha1, false, false);
        for setting in &shared.1.0 {
            let Some(name) = setting.key.strip_prefix(b"extensions.") else { continue };
            let value = setting.value.as_ref().map_or(&b"true"[..], |value| value);
            match (name, value) {
                (b"worktreeconfig", _) => worktree_config = setting.flag()?,
                (b"objectformat" | b"refstorage", _) if !has_extensions => {
                    return Err(setting.invalid("it needs format version 1"));
                }
                (b"objectformat", b"sha1") => hash = HashKind::Sha1,
                (b"objectformat", b"sha256") => hash = HashKind::Sha256,
                (b"refstorage", b"files") => reftable = false,
                (b"refstorage", b"reftable") => reftable = true,
                // In version 0 Git passes over the extensions that it does not know.
                (name, _) if HARMLESS.contains(&name) || !has_extensions => {}
                (name, value) => {
                    return Err(Error::Unsupported(format!(
                        "the extension {}={}",
                        quoted(name),
                        quoted(value)
                    )));
                }
            }
        }
        let mut config_files = vec![shared];
        if worktree_config {
            config_files.push(read_config(location.git_dir.join("config.worktree"))?);
        }
        // Without a config of its own, a linked worktree is not bound by what is said of the main one.
        if worktree_config || !location.is_linked() {
            check_work_tree(location, &config_files)?;
        }
        Ok(Self { hash, reftable, config_files })
    }
}

fn read_config(path: PathBuf) -> Result<(PathBuf, Config)> {
    let config = match file::read(&path)? {
        Some(text) => Config::parse(&text, &path)?,
        None => Config::default(),
    };
    Ok((path, config))
}

fn check_work_tree(location: &Location, config_files: &[(PathBuf, Config)]) -> Result<()> {
    let last = |key| config_files.iter().rev().find_map(|(_, config)| config.last(key));
    if let Some(bare) = last("core.bare")
        && bare.flag()?
    {
        return Err(Error::NoWorkTree(location.git_dir.clone()));
    }
    if let Some(worktree) = last("core.worktree") {
        let named = file::join(&location.git_dir, worktree.text()?)?;
        if file::present(&named, canonical(&named))?.as_ref() != Some(&location.root) {
            return Err(Error::Redirected(named));
        }
    }
    Ok(())
}
