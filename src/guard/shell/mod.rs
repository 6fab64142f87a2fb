//! What a shell command would do, as far as its text tells. Nothing is run.

mod arguments;
mod effects;
mod parser;
mod publishing;
mod script;
#[cfg(test)]
mod tests;
mod wrappers;

use std::path::{Path, PathBuf};

/// Stands in a word for what only running the script would tell. No real argument can hold it.
const UNKNOWN: char = '\0';

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// `treeproof guard` with this subcommand, which is for people.
    PersonOnly(&'static str),
    Write(PathBuf),
    /// The file, or the directory with all that it holds, goes away.
    Remove(PathBuf),
    /// The script goes on to work in this directory.
    Enter(PathBuf),
    AddWorktree(PathBuf),
    /// Tags or publishes from `directory`, past the gate.
    Release {
        command: String,
        directory: PathBuf,
    },
    /// Tags or publishes from `directory`, through the gate.
    GatedRelease {
        directory: PathBuf,
    },
}

/// One program that a script starts, with its quotes removed.
#[derive(Clone, Debug)]
struct Invocation {
    words: Vec<String>,
    /// `None` after a `cd` to a place that the text does not tell.
    directory: Option<PathBuf>,
    /// A here-document or here-string.
    input: Option<String>,
    /// Started by `treeproof gate --`.
    gated: bool,
}

impl Invocation {
    /// Without its folder, `.exe` or the `@version` that `npx` takes.
    fn program(&self) -> &str {
        let path = self.words.first().map_or("", String::as_str);
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        name.split('@').next().unwrap_or(name).trim_end_matches(".exe")
    }

    fn arguments(&self) -> &[String] {
        self.words.get(1..).unwrap_or(&[])
    }

    fn path(&self, word: &str) -> Option<PathBuf> {
        if word.is_empty() || word.contains(UNKNOWN) {
            None
        } else if Path::new(word).is_absolute() {
            Some(word.into())
        } else {
            Some(self.directory.as_ref()?.join(word))
        }
    }
}

/// The effects of `script`, started in `directory`. `variables` are those whose values are known.
pub(crate) fn effects(script: &str, directory: &Path, variables: &[(String, String)]) -> Vec<Effect> {
    script::Reader::new(directory, variables).read(script)
}
