//! The few Git settings that bear on a verdict, or explain why `git status` gives another.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bstr::BString;

use super::config::{Config, Setting};
use super::error::{Error, Result};
use super::{Location, UserDirs};
use crate::platform::files;

/// Which spellings of a name are one file: what the config asks for, where the file system agrees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Folding {
    pub(crate) case: bool,
    pub(crate) unicode: bool,
}

pub(crate) struct Traits {
    pub(crate) file_mode: bool,
    pub(crate) symlinks: bool,
    pub(crate) autocrlf: bool,
    pub(crate) sparse_checkout: bool,
    pub(crate) folding: Folding,
    /// Filters for which `git add` would run a program.
    pub(crate) filter_drivers: Vec<BString>,
    pub(super) global_ignore: Option<PathBuf>,
    /// The one that Git reads, which the repository's config may have put in place of the global one.
    pub(super) excludes_file: Option<PathBuf>,
    pub(super) global_attributes: Option<PathBuf>,
    pub(crate) status: StatusTraits,
}

/// How `git status` is set up. These only explain a finding.
pub(crate) struct StatusTraits {
    pub(crate) hides_untracked: bool,
    pub(crate) trusts_ctime: bool,
    pub(crate) fsmonitor: bool,
    pub(crate) untracked_cache: bool,
}

impl Traits {
    /// `global` is the start of `config`: what the system and the user say, without the repository.
    pub(super) fn new(
        config: &Config,
        global: &Config,
        location: &Location,
        user: &UserDirs,
    ) -> Result<Self> {
        let file = |key, default| match config.last(key) {
            Some(setting) => setting.path(&location.root, user),
            None => Ok(user.xdg_file(default)),
        };
        let is_on = |key| Ok::<_, Error>(config.flag(key)? == Some(true));
        let is_off = |key| config.last(key).is_some_and(|setting| matches!(setting.flag(), Ok(false)));
        let is = |key, word| config.last(key).is_some_and(|setting| setting.is(word));
        let is_set = |key| config.last(key).is_some() && !is_off(key);
        Ok(Self {
            file_mode: config.flag("core.filemode")? != Some(false),
            symlinks: config.flag("core.symlinks")? != Some(false),
            autocrlf: is("core.autocrlf", "input") || is_on("core.autocrlf")?,
            sparse_checkout: is_on("core.sparsecheckout")?,
            folding: Folding {
                case: is_on("core.ignorecase")?
                    && files::folds_case(&location.root).map_err(Error::io(&location.root))?,
                unicode: is_on("core.precomposeunicode")? && files::FOLDS_UNICODE,
            },
            filter_drivers: filter_drivers(config),
            // A relative name is a file of the work tree, which anyone there could write.
            global_ignore: match global.last("core.excludesfile") {
                Some(setting) => setting.path(Path::new(""), user)?.filter(|path| path.has_root()),
                None => user.xdg_file("ignore"),
            },
            excludes_file: file("core.excludesfile", "ignore")?,
            global_attributes: file("core.attributesfile", "attributes")?,
            status: StatusTraits {
                hides_untracked: is_off("status.showuntrackedfiles"),
                trusts_ctime: !is_off("core.trustctime") && !is("core.checkstat", "minimal"),
                fsmonitor: is_set("core.fsmonitor"),
                untracked_cache: is_set("core.untrackedcache") || is_set("feature.manyfiles"),
            },
        })
    }
}

fn filter_drivers(config: &Config) -> Vec<BString> {
    let names_program = |setting: &Setting| setting.value.as_ref().is_some_and(|command| !command.is_empty());
    let last_of_each = |key| config.each("filter", key).collect::<BTreeMap<_, _>>();
    let drivers = ["clean", "process"].into_iter().flat_map(last_of_each);
    drivers.filter(|(_, setting)| names_program(setting)).map(|(name, _)| name.into()).collect()
}
