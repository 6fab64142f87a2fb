//! From the bytes of a policy file to a [`Policy`], or to an error that points at the line.

use std::io;

use toml::de::{DeTable, DeValue};

use super::{FILE_NAME, Policy, SIZE_LIMIT};

/// Why a policy cannot be used.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    /// The text is not a policy.
    #[error("{FILE_NAME}, line {line}: {message}")]
    Invalid {
        /// Counted from 1.
        line: usize,
        /// What is wrong there, with control characters escaped.
        message: String,
    },
    /// The file is over [`SIZE_LIMIT`].
    #[error("{FILE_NAME} is over the limit of {SIZE_LIMIT} bytes")]
    TooLarge,
    /// The file is there and cannot be read.
    #[error("cannot read {FILE_NAME}: {0}")]
    Unreadable(#[from] io::Error),
}

impl Error {
    fn at(text: &[u8], offset: usize, message: &str) -> Self {
        let line = 1 + memchr::memchr_iter(b'\n', &text[..offset.min(text.len())]).count();
        let printable = |c: char| match c {
            '"' | '\'' | '\\' => c.to_string(),
            other => other.escape_debug().to_string(),
        };
        Self::Invalid { line, message: message.chars().map(printable).collect() }
    }
}

impl Policy {
    /// Reads the policy on disk at the top of a work tree; `None` where there is no such file.
    #[cfg(feature = "cli")]
    pub(crate) fn from_work_tree(root: &std::path::Path) -> Result<Option<Self>, Error> {
        let path = root.join(FILE_NAME);
        match std::fs::metadata(&path) {
            Ok(file) if !file.is_file() => Err(io::Error::other("it is not a regular file").into()),
            Ok(file) if file.len() > SIZE_LIMIT => Err(Error::TooLarge),
            Ok(_) => Self::parse(&std::fs::read(path)?).map(Some),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// Parses and validates the content of a policy file.
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, Error> {
        if bytes.len() as u64 > SIZE_LIMIT {
            return Err(Error::TooLarge);
        }
        let text = str::from_utf8(bytes).map_err(|error| {
            Error::at(bytes, error.valid_up_to(), "this is not UTF-8; save the file as UTF-8")
        })?;
        // A script of several lines must be the same script, and the same definition, in a CRLF checkout.
        let text = text.replace("\r\n", "\n");
        let located = |error: toml::de::Error| {
            Error::at(text.as_bytes(), error.span().map_or(0, |span| span.start), error.message())
        };
        let table = DeTable::parse(&text).map_err(located)?;
        let policy: Self =
            serde::Deserialize::deserialize(toml::Deserializer::from(table.clone())).map_err(located)?;
        match policy.first_flaw() {
            Some((keys, message)) => {
                Err(Error::at(text.as_bytes(), offset(table.get_ref(), &keys), &message))
            }
            None => Ok(policy),
        }
    }

    /// What no single value shows, with the keys that lead to it.
    fn first_flaw(&self) -> Option<([&str; 2], String)> {
        let unusable = |name: &&String| {
            name.is_empty()
                || name.starts_with('-')
                || name.trim() != *name
                || name.contains(char::is_control)
        };
        if let Some(name) = self.checks.keys().find(unusable) {
            let message = format!(
                "the name {name:?} is empty, starts with a dash, or has a control character or a space at its end"
            );
            return Some((["checks", name], message));
        }
        let release = self.release.as_ref().and_then(|release| release.require.as_ref());
        for (table, names) in [("guard", self.guard.require.as_ref()), ("release", release)] {
            if let Some(name) = names.into_iter().flatten().find(|name| !self.checks.contains_key(*name)) {
                return Some((
                    [table, "require"],
                    format!("[{table}] `require`: {}", self.no_such_check(name)),
                ));
            }
        }
        None
    }

    /// Says that `name` is not a check, and which names are.
    pub(crate) fn no_such_check(&self, name: &str) -> String {
        let known: Vec<_> = self.checks.keys().map(|name| format!("{name:?}")).collect();
        if known.is_empty() {
            format!("there is no check named {name:?}, nor any [checks.NAME] table")
        } else {
            format!("there is no check named {name:?}; the policy has {}", known.join(", "))
        }
    }
}

/// Where the value under `keys` starts, or the deepest table on the way to it.
fn offset(table: &DeTable, keys: &[&str]) -> usize {
    let Some((value, rest)) = keys.split_first().and_then(|(key, rest)| Some((table.get(*key)?, rest)))
    else {
        return 0;
    };
    match value.get_ref() {
        DeValue::Table(inner) if !rest.is_empty() => offset(inner, rest),
        _ => value.span().start,
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::super::Run;
    use super::*;

    const FULL: &str = r#"[check]
allow = ["index-flags", "lfs-pointers"]
scope = [":!dist"]

[checks.test]
run = """
cargo build
cargo test"""
timeout = "5m"
inputs = [":!docs"]
watch = [".env*"]
env = ["RUSTFLAGS"]
pin = ["scripts/verify.sh"]

[checks.lint]
run = ["cargo", "clippy"]
timeout = 90

[guard]
require = ["test", "lint"]
attempts = 10

[release]
branches = ["main", "release/*"]
"#;

    fn names<'a>(checks: Vec<(&'a str, &super::super::Check)>) -> Vec<&'a str> {
        checks.into_iter().map(|(name, _)| name).collect()
    }

    #[test]
    fn reads_every_key() {
        let policy = Policy::parse(FULL.as_bytes()).unwrap();
        assert_eq!(policy.checks["test"].run, Run::Shell("cargo build\ncargo test".into()));
        assert_eq!(policy.checks["test"].timeout, Some(Duration::from_secs(300)));
        assert_eq!(policy.checks["lint"].run, Run::Arguments(vec!["cargo".into(), "clippy".into()]));
        assert_eq!(policy.checks["lint"].timeout, Some(Duration::from_secs(90)));
        assert_eq!(names(policy.guard_checks()), ["test", "lint"]);
        assert_eq!(policy.release.unwrap().remote, "origin");
    }

    #[test]
    fn every_check_is_required_unless_the_policy_says_which() {
        let policy = Policy::parse(b"checks.a.run = 'x'\nchecks.b.run = 'y'\nguard.require = []").unwrap();
        assert_eq!(names(policy.release_checks()), ["a", "b"]);
        assert!(policy.guard_checks().is_empty());
    }

    #[test]
    fn survives_json_crlf_and_a_byte_order_mark() {
        let policy = Policy::parse(FULL.as_bytes()).unwrap();
        assert_eq!(serde_json::from_str::<Policy>(&serde_json::to_string(&policy).unwrap()).unwrap(), policy);
        let windows = format!("\u{feff}{}", FULL.replace('\n', "\r\n"));
        assert_eq!(Policy::parse(windows.as_bytes()).unwrap(), policy);
    }

    #[test]
    fn errors_name_the_line_and_the_cause() {
        let cases: &[(&[u8], usize, &str)] = &[
            (b"[checks.t]\nrun = 'x'\ntimeot = '1s'", 3, "`timeot`"),
            (b"\n[gaurd]", 2, "`gaurd`"),
            (b"[check]\nallow = ['everything']", 2, "`everything`"),
            (b"\n[checks.t]\nenv = []", 2, "`run`"),
            (b"[checks]\nt = 'make'", 2, "[checks.test]"),
            (b"[checks.t]\nrun = ' '", 2, "empty"),
            (b"[checks.t]\nrun = []", 2, "empty"),
            (b"[checks.t]\nrun = 'x'\ntimeout = 'soon'", 3, "\"5m\""),
            (b"[checks.t]\nrun = 'x'\ntimeout = 0", 3, "zero"),
            (b"[checks.t]\nrun = 'x'\nenv = ['A=b']", 3, "bare name"),
            (b"[guard]\nattempts = 11", 2, "1 to 10"),
            (b"[checks.t]\nrun = 'x'\n[guard]\nrequire = ['T']", 4, "no check named \"T\""),
            (b"[release]\n\nrequire = ['t']", 3, "no check named \"t\""),
            (b"\n[checks.'']\nrun = 'x'", 2, "empty"),
            (b"\n\n# caf\xe9", 3, "UTF-8"),
            (b"\"\\u001b[2J\" = 1", 1, "\\u{1b}[2J"),
            (b"\n[checks", 2, "]"),
        ];
        for (text, line, cause) in cases {
            let error = Policy::parse(text).unwrap_err().to_string();
            assert!(error.contains(&format!("line {line}:")) && error.contains(cause), "{error}");
        }
    }
}
