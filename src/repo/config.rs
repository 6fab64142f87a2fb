//! One config file as a list of settings, and look-ups in such a list.

use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use gix::config::parse::{EventRef, Events};

use super::UserDirs;
use super::error::{Error, Result};
use crate::text::{quoted, quoted_path};

#[derive(Clone, Debug)]
pub(super) struct Setting {
    /// `section.name` or `section.subsection.name`, in lower case but for the subsection.
    pub(super) key: BString,
    /// `None` for a bare name, which means true.
    pub(super) value: Option<BString>,
}

/// Settings in the order that Git reads them, so the last one wins.
#[derive(Clone, Debug, Default)]
pub(super) struct Config(pub(super) Vec<Setting>);

impl Config {
    pub(super) fn parse(text: &[u8], path: &Path) -> Result<Self> {
        let matters = |event: EventRef<'_>| {
            !matches!(event, EventRef::Comment { .. } | EventRef::Newline(_) | EventRef::Whitespace(_))
        };
        let events =
            Events::from_bytes(text, Some(matters)).map_err(|error| Error::damaged_file(path, error))?;
        let mut settings = Vec::<Setting>::new();
        let (mut section, mut raw_value) = (Vec::new(), Vec::new());
        let mut has_value = false;
        let mut key_bytes = 0;
        for event in events.iter() {
            match event {
                EventRef::SectionHeader { name, separator, subsection_name } => {
                    section = [&name.to_ascii_lowercase(), &b"."[..]].concat();
                    if let Some(subsection) = subsection_name {
                        let folded = separator.is_some_and(|separator| separator == ".");
                        section.extend(if folded {
                            subsection.to_ascii_lowercase()
                        } else {
                            subsection.to_vec()
                        });
                        section.push(b'.');
                    }
                }
                EventRef::SectionValueName(name) => {
                    // A long section name is repeated in each of its keys.
                    key_bytes += section.len() as u64;
                    if key_bytes > crate::limits::RULE_FILE_BYTES {
                        return Err(Error::limit(quoted_path(path), crate::limits::Limit::RuleFileBytes));
                    }
                    let key = [&section[..], &name.to_ascii_lowercase()].concat().into();
                    settings.push(Setting { key, value: None });
                    raw_value.clear();
                    has_value = false;
                }
                EventRef::KeyValueSeparator => has_value = true,
                EventRef::ValueNotDone(part) => raw_value.extend_from_slice(part),
                EventRef::Value(part) | EventRef::ValueDone(part) => {
                    raw_value.extend_from_slice(part);
                    if has_value && let Some(setting) = settings.last_mut() {
                        setting.value = Some(gix::config::value::normalize(raw_value.as_bstr()).into_owned());
                    }
                }
                EventRef::Comment { .. } | EventRef::Newline(_) | EventRef::Whitespace(_) => {}
            }
        }
        Ok(Self(settings))
    }

    pub(super) fn last(&self, key: &str) -> Option<&Setting> {
        self.0.iter().rfind(|setting| setting.key == key)
    }

    pub(super) fn text(&self, key: &str) -> Result<Option<&[u8]>> {
        self.last(key).map(Setting::text).transpose()
    }

    pub(super) fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.last(key).map(Setting::flag).transpose()
    }

    /// Each `section.SUBSECTION.name`, with its subsection.
    pub(super) fn each<'a>(
        &'a self,
        section: &'a str,
        name: &'a str,
    ) -> impl Iterator<Item = (&'a [u8], &'a Setting)> {
        self.0.iter().filter_map(move |setting| Some((setting.subsection(section, name)?, setting)))
    }
}

impl Setting {
    pub(super) fn subsection(&self, section: &str, name: &str) -> Option<&[u8]> {
        let rest = self.key.strip_prefix(section.as_bytes())?.strip_prefix(b".")?;
        rest.strip_suffix(name.as_bytes())?.strip_suffix(b".")
    }

    pub(super) fn text(&self) -> Result<&[u8]> {
        self.value.as_ref().map(|value| value.as_slice()).ok_or_else(|| self.invalid("it needs a value"))
    }

    pub(super) fn is(&self, word: &str) -> bool {
        self.value.as_ref().is_some_and(|value| value.eq_ignore_ascii_case(word.as_bytes()))
    }

    pub(super) fn flag(&self) -> Result<bool> {
        let Some(value) = &self.value else { return Ok(true) };
        let parsed = gix::config::Boolean::try_from(value.as_bstr());
        parsed.map(bool::from).map_err(|_| self.invalid("it is neither true nor false"))
    }

    /// The file that the value names, or `None` if it is empty or in a home that is not known.
    pub(super) fn path(&self, base: &Path, user: &UserDirs) -> Result<Option<PathBuf>> {
        let text = self.text()?;
        // Whether the file exists is all that `:(optional)` is about, and none of them has to.
        let text = text.strip_prefix(b":(optional)").unwrap_or(text);
        Ok(expand(text, user).map(|path| base.join(path)))
    }

    pub(super) fn invalid(&self, why: &str) -> Error {
        Error::damaged(format_args!("the Git setting {}", quoted(&self.key)), why)
    }
}

/// Expands `~` and `~user`.
pub(super) fn expand(text: &[u8], user: &UserDirs) -> Option<PathBuf> {
    use gix::config::path::interpolate::{Context, home_for_user};
    let context =
        Context { git_install_dir: None, home_dir: user.home.as_deref(), home_for_user: Some(home_for_user) };
    gix::config::Path::from(text.as_bstr()).interpolate(context).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_values_as_git_does() {
        let text = "\u{feff}[Core]\r\n\tBare\r\n\tempty =\n\tlong = \"a \\\n b\" c ; note\n[Filter \"LFS\"] x = 1\n[old.Style]\ny=0";
        let config = Config::parse(text.as_bytes(), Path::new("config")).unwrap();
        assert_eq!(config.flag("core.bare").unwrap(), Some(true));
        assert_eq!(config.flag("core.empty").unwrap(), Some(false));
        assert_eq!(config.text("core.long").unwrap(), Some(&b"a  b c"[..]));
        assert_eq!(config.flag("filter.LFS.x").unwrap(), Some(true));
        assert_eq!(config.flag("old.style.y").unwrap(), Some(false));
        assert!(config.flag("core.long").is_err());
    }
}
