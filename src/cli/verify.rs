//! `treeproof verify`.

use std::error::Error;
use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;

use super::conditions::write_headline;
use super::context::{Context, Outcome};
use crate::policy::Committed;
use crate::release::Verdict;
use crate::release::proof::{self, Predicate};
use crate::text::quoted;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  treeproof verify proof.json --signers ~/.ssh/allowed_signers --commit v1.2.0"
)]
pub(super) struct Args {
    /// A proof from `treeproof prove`
    file: PathBuf,
    /// The keys to trust, in ssh-keygen's allowed signers format. Keep it outside the tree that is judged
    #[arg(long, value_name = "ALLOWED_SIGNERS")]
    signers: PathBuf,
    /// The commit that the proof must be for
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    commit: String,
}

/// The result of `treeproof verify`.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct VerifyReport {
    /// The version of this format: 1.
    schema: u32,
    /// `passed`, `refused` or `unknown`.
    verdict: Verdict,
    /// The verdict's reason, in words.
    reason: String,
    /// What to do about it; null where there is nothing to do.
    remedy: Option<String>,
    /// The commit that the proof was held against, where it could be read.
    commit: Option<String>,
    /// Who signed it, as the allowed signers name them; null unless it passed.
    signer: Option<String>,
    /// What it states; null unless it passed.
    predicate: Option<Predicate>,
}

pub(super) fn run(args: Args, context: &Context) -> Outcome {
    let mut report = VerifyReport {
        schema: 1,
        verdict: Verdict::Unknown,
        reason: String::new(),
        remedy: None,
        commit: None,
        signer: None,
        predicate: None,
    };
    if let Err(error) = verify(&args, context, &mut report) {
        report.reason = error.to_string();
    }
    context.report(&report, |out| write_report(out, &report))?;
    Ok(report.verdict.into())
}

fn verify(args: &Args, context: &Context, report: &mut VerifyReport) -> Result<(), Box<dyn Error>> {
    let repo = context.repo()?;
    let commit = repo.commit(repo.resolve(&args.commit)?)?;
    report.commit = Some(commit.id.to_string());
    let policy = Committed::at(&repo, Some(commit.id))?.policy;
    let [file, signers] = [&args.file, &args.signers].map(|path| context.directory().join(path));
    match proof::verify(&file, &signers, &commit, &policy) {
        Ok(accepted) => {
            (report.verdict, report.reason) = (Verdict::Passed, accepted.summary());
            (report.signer, report.predicate) = (Some(accepted.signer), Some(accepted.predicate));
        }
        Err(error) => {
            let condition = error.condition();
            (report.verdict, report.reason, report.remedy) =
                (Verdict::after(&condition), condition.detail, condition.remedy);
        }
    }
    Ok(())
}

fn write_report(out: &mut dyn Write, report: &VerifyReport) -> io::Result<()> {
    write_headline(out, report.verdict, &report.reason)?;
    report.remedy.iter().try_for_each(|remedy| writeln!(out, "  {remedy}"))?;
    let Some(predicate) = &report.predicate else { return Ok(()) };
    writeln!(out, "  commit  {}\n  tree    {}", predicate.commit, predicate.tree)?;
    predicate.checks.iter().try_for_each(|check| writeln!(out, "  passed  {}", quoted(check.name.as_bytes())))
}
