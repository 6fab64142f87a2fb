//! `treeproof fingerprint`.

use std::ffi::OsString;
use std::io::Write;

use serde::Serialize;

use super::context::{Context, Exit, Outcome, pathspecs, print_bytes};
use super::findings::write_findings;
use crate::repo::{Location, locate};
use crate::store::{SavedName, Store};
use crate::{Finding, FingerprintOptions, Stamp, Unknown, fingerprint};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  stamp=$(treeproof fingerprint) && make test && treeproof compare \"$stamp\""
)]
pub(super) struct Args {
    /// Cover only these paths, as in Git: src ':!dist'
    #[arg(value_name = "PATHSPEC")]
    pathspecs: Vec<OsString>,
    /// Cover ignored files too
    #[arg(long)]
    ignored: bool,
    /// Print the manifest in place of the stamp: KIND HASH PATH and a NUL, for each file
    #[arg(long, conflicts_with = "json")]
    manifest: bool,
    /// Also keep it under this name, so that `treeproof compare NAME` lists what changed
    #[arg(long, value_name = "NAME")]
    save: Option<SavedName>,
}

/// The result of `treeproof fingerprint`.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct FingerprintReport {
    /// The version of this format: 1.
    schema: u32,
    /// The stamp, or null where evidence is missing.
    stamp: Option<Stamp>,
    /// The parts of the stamp.
    #[serde(flatten)]
    parts: Option<Parts>,
    /// `unknown` where evidence is missing; absent otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<&'static str>,
    /// The pathspecs that narrowed it, from the top of the tree; none for all of it.
    scope: Vec<String>,
    /// Whether ignored files are covered.
    ignored: bool,
    /// The evidence that is missing.
    findings: Vec<Finding>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Parts {
    /// The commit id; all zeros before the first commit.
    head: String,
    /// The number of files.
    count: u64,
    /// The hash of the manifest.
    digest: String,
    /// The hash of the work tree's path and of what is covered.
    project: String,
}

pub(super) fn run(args: Args, context: &Context) -> Outcome {
    let settings = context.settings();
    let options = FingerprintOptions { pathspecs: pathspecs(args.pathspecs), ignored: args.ignored };
    let opened = options.open(context.directory(), &settings);
    let scope = opened
        .iter()
        .flat_map(|(_, coverage)| coverage.scope.pathspecs())
        .map(|pathspec| pathspec.to_string())
        .collect();
    let measured = match &opened {
        Ok((repo, coverage)) => fingerprint::measure(repo, coverage, &settings),
        Err(gap) => Err(gap.clone().into()),
    };
    if let (Some(name), Ok(Location { root, .. })) = (&args.save, locate(context.directory())) {
        let store = Store::for_work_tree(&root)?;
        // An older fingerprint must never stand in for one that was not taken or not written.
        store.forget(&root, name)?;
        if let (Ok((_, coverage)), Ok(fingerprint)) = (&opened, &measured) {
            store.save(&root, name, coverage, fingerprint)?;
        }
    }
    let stamp = measured.as_ref().ok().map(|fingerprint| fingerprint.stamp);
    let report = FingerprintReport {
        schema: 1,
        stamp,
        parts: stamp.map(|stamp| Parts {
            head: stamp.head(),
            count: stamp.count(),
            digest: stamp.digest(),
            project: stamp.project(),
        }),
        verdict: stamp.is_none().then_some("unknown"),
        scope,
        ignored: args.ignored,
        findings: measured.as_ref().err().map_or_else(Vec::new, findings_of),
    };
    // The stamp is the answer and not a report of it, so -q does not hold it back.
    match &measured {
        _ if context.common.json => context.report(&report, |_| Ok(()))?,
        Ok(fingerprint) if args.manifest => print_bytes(|out| fingerprint.manifest.write_to(out))?,
        Ok(fingerprint) => print_bytes(|out| writeln!(out, "{}", fingerprint.stamp))?,
        Err(_) => {
            print_bytes(|out| writeln!(out, "UNKNOWN"))?;
            if !context.common.quiet {
                let mut errors = anstream::stderr().lock();
                writeln!(errors, "treeproof: no stamp, since evidence is missing")?;
                write_findings(&mut errors, &report.findings)?;
            }
        }
    }
    Ok(if measured.is_ok() { Exit::Yes } else { Exit::Unknown })
}

pub(super) fn findings_of(unknown: &Unknown) -> Vec<Finding> {
    unknown.gaps.iter().cloned().map(Finding::from).collect()
}
