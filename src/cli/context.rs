//! What every command is given, and what it gives back.

use std::ffi::OsString;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anstream::AutoStream;
use serde::Serialize;

use super::args::Common;
use crate::repo::{self, Repo};
use crate::{BString, Settings, UserDirs};

/// An error ends a command with its message and [`Exit::Unknown`].
pub(super) type Outcome = Result<Exit, Box<dyn std::error::Error>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exit {
    /// CLEAN, UNCHANGED, passed.
    Yes = 0,
    /// DIRTY, CHANGED, failed, refused.
    No = 1,
    /// Not measured.
    Unknown = 2,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

pub(super) struct Context {
    pub(super) common: Common,
}

impl Context {
    pub(super) fn new(common: Common) -> Self {
        match common.color {
            clap::ColorChoice::Auto => {}
            clap::ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
            clap::ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
        }
        Self { common }
    }

    pub(super) fn directory(&self) -> &Path {
        self.common.directory.as_deref().unwrap_or(Path::new("."))
    }

    pub(super) fn settings(&self) -> Settings {
        let mut settings = Settings::new(UserDirs::from_env());
        settings.jobs = self.common.jobs;
        settings.timeout = self.common.timeout.unwrap_or(settings.timeout);
        if !self.common.quiet && io::stderr().is_terminal() {
            settings.progress = Some(Arc::new(super::progress::bar()));
        }
        settings
    }

    pub(super) fn repo(&self) -> Result<Repo, repo::Error> {
        Repo::discover(self.directory(), &UserDirs::from_env())
    }

    /// Prints `json` under `--json`, nothing under `-q`, and otherwise what `text` writes.
    pub(super) fn report(
        &self,
        json: &impl Serialize,
        text: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        if self.common.json {
            print_bytes(|out| {
                serde_json::to_writer(&mut *out, json)?;
                writeln!(out)
            })
        } else if self.common.quiet {
            Ok(())
        } else {
            write_all(AutoStream::auto(io::stdout().lock()), text)
        }
    }
}

pub(super) fn pathspecs(arguments: Vec<OsString>) -> Vec<BString> {
    arguments.into_iter().map(|argument| argument.into_encoded_bytes().into()).collect()
}

/// Writes to standard output with no handling of colour, so that every byte arrives.
pub(super) fn print_bytes(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    write_all(io::stdout().lock(), write)
}

fn write_all(stream: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(64 * 1024, stream);
    write(&mut out)
        .and_then(|()| out.flush())
        .map_err(|error| io::Error::new(error.kind(), format!("cannot write the output: {error}")))
}
