//! The library's entry points, with settings passed in as values.

use std::sync::{Arc, Mutex};

use treeproof::{
    Basis, CheckOptions, CompareError, Comparison, FingerprintOptions, GapKind, Settings, UserDirs, Verdict,
};

use crate::sandbox::{BINARY, Sandbox};

#[test]
fn only_the_user_directories_that_are_passed_in_are_read() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir -p ~/.config/git; echo '*.swp' >~/.config/git/ignore; touch a.swp");
    let verdict =
        |user| treeproof::check(&sandbox.repo, &CheckOptions::default(), &Settings::new(user)).verdict;
    assert_eq!(verdict(UserDirs::NONE), Verdict::Dirty);
    assert_eq!(verdict(UserDirs { home: Some(sandbox.home.clone()), ..UserDirs::NONE }), Verdict::Clean);
}

#[test]
fn each_way_of_having_no_answer_has_its_type() {
    let (sandbox, other) = (Sandbox::new(), Sandbox::new());
    let (options, settings) = (FingerprintOptions::default(), Settings::new(UserDirs::NONE));
    let stamp = treeproof::fingerprint(&sandbox.repo, &options, &settings).unwrap().stamp;
    let compare =
        |directory| treeproof::compare(directory, &stamp, Basis::HeadAndContent, &options, &settings);
    assert_eq!(compare(&sandbox.repo).unwrap(), Comparison::Unchanged);
    assert!(matches!(compare(&other.repo), Err(CompareError::OtherProject(_))));
    assert!(
        matches!(compare(&sandbox.home), Err(CompareError::Unknown(unknown)) if unknown.gaps[0].kind == GapKind::NoRepository)
    );
    sandbox.write("a.txt", "edited");
    assert_eq!(compare(&sandbox.repo).unwrap(), Comparison::Changed { head: false, content: true });
}

#[test]
fn progress_ends_with_every_committed_path_done() {
    let sandbox = Sandbox::new();
    let last = Arc::new(Mutex::new(None));
    let mut settings = Settings::new(UserDirs::NONE);
    let seen = last.clone();
    settings.progress = Some(Arc::new(move |progress| *seen.lock().unwrap() = Some(progress)));
    assert_eq!(treeproof::check(&sandbox.repo, &CheckOptions::default(), &settings).verdict, Verdict::Clean);
    let last = last.lock().unwrap().unwrap();
    assert_eq!((last.done, last.total, last.finished), (2, 2, true));
}

#[test]
fn the_example_build_script_stamps_only_a_proven_commit() {
    let sandbox = Sandbox::new();
    // `cargo test` builds the examples, unless it is told to build one test alone.
    let example = std::path::Path::new(BINARY).with_file_name("examples/build");
    if !sandbox.can(&format!("test -x '{}'", example.display())) {
        return;
    }
    let stamp =
        || sandbox.sh(&format!("'{}' | sed -n 's/^cargo::rustc-env=BUILT_FROM=//p'", example.display()));
    let commit = sandbox.sh("git rev-parse HEAD");
    assert_eq!(stamp(), commit);
    sandbox.sh("git update-index --assume-unchanged a.txt");
    assert_eq!(stamp(), "unknown");
    sandbox.write("a.txt", "edited");
    assert_eq!(stamp(), format!("{commit}-dirty"));
}
