//! A build script that stamps a build with the commit that it is proven to be.
//! The program reads the result with `env!("BUILT_FROM")`.
#![allow(clippy::print_stdout, reason = "that is how a build script speaks to Cargo")]

use treeproof::{CheckOptions, Settings, UserDirs, Verdict};

fn main() {
    let report = treeproof::check(".", &CheckOptions::default(), &Settings::new(UserDirs::from_env()));
    let built_from = match (report.verdict, report.commit) {
        (Verdict::Clean, Some(commit)) => commit,
        (Verdict::Dirty, Some(commit)) => format!("{commit}-dirty"),
        (_, _) => "unknown".to_owned(),
    };
    println!("cargo::rustc-env=BUILT_FROM={built_from}");
    // Cargo trusts file times. A path that does not exist makes it run this at every build.
    println!("cargo::rerun-if-changed=always");
}
