//! Where the user's and the system's Git settings are.

use std::env;
use std::path::PathBuf;

use crate::platform::files::system_git_directories;

/// Where Git's settings outside the repository are found. No `GIT_*` variable takes part.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UserDirs {
    /// Holds `.gitconfig`, and stands for `~` in settings.
    pub home: Option<PathBuf>,
    /// Holds `git/config`, `git/ignore` and `git/attributes`. Without it, `.config` in `home` does.
    pub xdg_config: Option<PathBuf>,
    /// Holds the system's `gitconfig` and `gitattributes`.
    pub system: Option<PathBuf>,
}

impl UserDirs {
    /// No settings but the repository's own.
    pub const NONE: Self = Self { home: None, xdg_config: None, system: None };

    /// From `HOME`, `XDG_CONFIG_HOME` and the usual places of a Git installation.
    pub fn from_env() -> Self {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let mut system = system_git_directories();
        let configured = system.iter().position(|directory| directory.join("gitconfig").is_file());
        Self {
            home: variable("HOME").or_else(|| variable("USERPROFILE")),
            xdg_config: variable("XDG_CONFIG_HOME"),
            system: system.drain(configured.unwrap_or(0)..).next(),
        }
    }

    pub(super) fn xdg_file(&self, name: &str) -> Option<PathBuf> {
        let base = self.xdg_config.clone().or_else(|| Some(self.home.as_ref()?.join(".config")))?;
        Some(base.join("git").join(name))
    }
}
