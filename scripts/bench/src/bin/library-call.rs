//! `treeproof::check`, as a program without the command line would call it.

use std::process::ExitCode;

use treeproof::{CheckOptions, Settings, UserDirs, Verdict};

fn main() -> ExitCode {
    ExitCode::from(
        match treeproof::check(".", &CheckOptions::default(), &Settings::new(UserDirs::from_env())).verdict {
            Verdict::Clean => 0,
            Verdict::Dirty => 1,
            Verdict::Unknown => 2,
        },
    )
}
