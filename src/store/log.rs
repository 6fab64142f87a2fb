//! What happened, for people to read: lines of JSON in two files that take turns. Nothing is decided from it.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::document::read_regular;
use super::{Error, Store, now};
use crate::platform::private;

const FOLDER: &str = "log";
const CURRENT: &str = "v1.jsonl";
const PREVIOUS: &str = "v1.previous.jsonl";
const FILE_SIZE: u64 = 512 * 1024;
const FIELD_SIZE: usize = 2048;
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct LogEntry {
    /// Seconds since 1970.
    pub(crate) time: u64,
    /// The work tree that it concerns.
    pub(crate) project: String,
    /// What was asked, such as `stop`, `trust`, `tag` or `gate`.
    pub(crate) event: String,
    /// How it ended, in a word or two.
    pub(crate) outcome: String,
    /// The rest, for people.
    pub(crate) detail: String,
    /// The agent's session, where there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) session: Option<String>,
}

impl LogEntry {
    pub(crate) fn new(project: &Path, event: &str, outcome: &str, detail: &str) -> Self {
        Self {
            time: now(),
            project: project.to_string_lossy().into_owned(),
            event: event.to_owned(),
            outcome: outcome.to_owned(),
            detail: detail.to_owned(),
            session: None,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Log {
    /// Oldest first, of all projects.
    pub(crate) entries: Vec<LogEntry>,
    pub(crate) damaged_lines: usize,
}

impl Store {
    pub(crate) fn append(&self, mut entry: LogEntry) -> Result<(), Error> {
        for text in [&mut entry.project, &mut entry.detail].into_iter().chain(&mut entry.session) {
            text.truncate(text.floor_char_boundary(FIELD_SIZE));
        }
        let (folder, _lock) = self.writable_folder(FOLDER, Instant::now() + PATIENCE)?;
        let path = folder.join(CURRENT);
        let append = || {
            // The line end comes first, so that a line cut short by a crash spoils no other.
            let mut line = b"\n".to_vec();
            serde_json::to_writer(&mut line, &entry)?;
            let mut file = private::file_options().append(true).open(&path)?;
            file.write_all(&line)?;
            if file.metadata()?.len() > FILE_SIZE { fs::rename(&path, folder.join(PREVIOUS)) } else { Ok(()) }
        };
        append().map_err(Error::io(&path))
    }

    pub(crate) fn log(&self) -> Result<Log, Error> {
        let mut log = Log { entries: Vec::new(), damaged_lines: 0 };
        for name in [PREVIOUS, CURRENT] {
            let path = self.directory.join(FOLDER).join(name);
            let Some(text) = read_regular(&path, 2 * FILE_SIZE)? else { continue };
            for line in text.lines().filter(|line| !line.is_empty()) {
                match serde_json::from_slice(line) {
                    Ok(entry) => log.entries.push(entry),
                    Err(_) => log.damaged_lines += 1,
                }
            }
        }
        Ok(log)
    }
}
