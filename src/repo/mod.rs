//! The hardened reader. It runs no program, writes nothing, reads no `GIT_*` variable and believes no cache.
//!
//! It is built from gix's parsers and never opens a `gix::Repository`, which would obey
//! `gitoxide.*` keys, apply replace refs and skip a damaged `.git`.

#[cfg(feature = "cli")]
mod ancestry;
mod binary;
mod config;
mod error;
mod file;
mod format;
#[cfg(fuzzing)]
pub(crate) mod fuzzing;
mod history;
mod includes;
mod index;
mod index_file;
mod location;
mod objects;
mod refs;
mod reftable;
mod traits;
mod trees;
mod user;

use std::path::Path;
use std::sync::Arc;

pub(crate) use gix::ObjectId;
use gix::hash::Kind as HashKind;

#[cfg(feature = "cli")]
pub(crate) use ancestry::{AnnotatedTag, Reach};
use config::Config;
pub(crate) use error::Error;
use error::Result;
pub(crate) use file::read_rules;
use format::Format;
pub(crate) use history::Commit;
use includes::Includes;
pub(crate) use index::{Index, IndexEntry};
pub(crate) use location::{Location, locate};
use objects::Objects;
pub(crate) use refs::Refs;
pub(crate) use traits::{Folding, Traits};
pub(crate) use trees::{Item, Mode, Tree, Trees};
pub use user::UserDirs;

/// A repository with a work tree. Its config is read once; HEAD, refs and the index each time they are asked for.
#[derive(Clone)]
pub(crate) struct Repo(Arc<Opened>);

struct Opened {
    refs: Refs,
    objects: Objects,
    config: Config,
    traits: Traits,
    user: UserDirs,
}

/// Rule files that lie outside the work tree.
#[derive(Clone, Copy, Debug)]
pub(crate) enum RuleFile {
    GlobalIgnore,
    /// The `core.excludesFile` that Git reads, which is the global one unless the repository sets its own.
    ExcludesFile,
    InfoExclude,
    SystemAttributes,
    GlobalAttributes,
    InfoAttributes,
}

impl Repo {
    pub(crate) fn discover(directory: &Path, user: &UserDirs) -> Result<Self> {
        Self::open(locate(directory)?, user)
    }

    pub(crate) fn open(location: Location, user: &UserDirs) -> Result<Self> {
        let format = Format::read(&location)?;
        let objects = Objects::open(&location.common_dir.join("objects"), format.hash)?;
        let refs = Refs { location, hash: format.hash, reftable: format.reftable };
        let outside = [
            user.system.as_ref().map(|system| system.join("gitconfig")),
            user.xdg_file("config"),
            user.home.as_ref().map(|home| home.join(".gitconfig")),
        ];
        let mut global_files = Vec::new();
        for path in outside.into_iter().flatten() {
            if let Some(text) = file::read_users(&path)? {
                let config = Config::parse(&text, &path)?;
                global_files.push((path, config));
            }
        }
        let includes = Includes::new(&refs.location, &refs, user);
        let [global, local] = includes.resolve([&global_files, &format.config_files])?;
        let config = Config([global.0.clone(), local.0].concat());
        let traits = Traits::new(&config, &global, &refs.location, user)?;
        Ok(Self(Arc::new(Opened { refs, objects, config, traits, user: user.clone() })))
    }

    pub(crate) fn location(&self) -> &Location {
        &self.0.refs.location
    }

    pub(crate) fn hash(&self) -> HashKind {
        self.0.refs.hash
    }

    pub(crate) fn user(&self) -> &UserDirs {
        &self.0.user
    }

    pub(crate) fn traits(&self) -> &Traits {
        &self.0.traits
    }

    pub(crate) fn refs(&self) -> &Refs {
        &self.0.refs
    }

    pub(crate) fn objects(&self) -> &Objects {
        &self.0.objects
    }

    /// `None` before the first commit.
    pub(crate) fn head(&self) -> Result<Option<ObjectId>> {
        self.refs().head()
    }

    pub(crate) fn index(&self) -> Result<Index> {
        Index::load(&self.location().git_dir, self.objects(), self.hash())
    }

    pub(crate) fn trees(&self, root: Option<ObjectId>) -> Result<Trees> {
        Trees::load(self.objects(), root)
    }

    /// A file that is not there has no rules.
    pub(crate) fn rules(&self, which: RuleFile) -> Result<Vec<u8>> {
        let users = |path: Option<&Path>| path.map_or(Ok(None), file::read_users);
        let info = |name| file::read(&self.location().common_dir.join("info").join(name));
        let text = match which {
            RuleFile::GlobalIgnore => users(self.traits().global_ignore.as_deref()),
            RuleFile::ExcludesFile => users(self.traits().excludes_file.as_deref()),
            RuleFile::InfoExclude => info("exclude"),
            RuleFile::SystemAttributes => {
                users(self.user().system.as_ref().map(|system| system.join("gitattributes")).as_deref())
            }
            RuleFile::GlobalAttributes => users(self.traits().global_attributes.as_deref()),
            RuleFile::InfoAttributes => info("attributes"),
        };
        Ok(text?.unwrap_or_else(Vec::new))
    }

    /// The submodules, by path, in which `git status` is told to overlook changes.
    pub(crate) fn overlooked_submodules(&self) -> Result<Vec<bstr::BString>> {
        let path = self.location().root.join(".gitmodules");
        let Some(text) = file::read(&path)? else { return Ok(Vec::new()) };
        let config = Config([Config::parse(&text, &path)?.0, self.0.config.0.clone()].concat());
        let modes: std::collections::HashMap<_, _> = config.each("submodule", "ignore").collect();
        let mode_of = |name| modes.get(name).copied().or_else(|| config.last("diff.ignoresubmodules"));
        let overlooked = config
            .each("submodule", "path")
            .filter(|(name, _)| mode_of(*name).is_some_and(|mode| mode.is("all") || mode.is("dirty")));
        Ok(overlooked.filter_map(|(_, path)| path.value.clone()).collect())
    }
}
