//! Is this work tree exactly this commit?

mod diff;
mod finding;
mod judge;
mod report;

use std::collections::BTreeSet;

pub use finding::{Allowance, Finding, HiddenBy, Kind};
use judge::Judge;
pub use report::{Read, Report, Verdict};

use crate::repo::{Commit, ObjectId, Repo};
use crate::scan::{self, Gap, GapKind, Ledger, Request, Scanned, Scope, Settings, Strictness, Untracked};

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub(crate) scope: Scope,
    pub(crate) allow: BTreeSet<Allowance>,
    /// A revision that HEAD must be.
    pub(crate) commit: Option<String>,
    pub(crate) tracked_only: bool,
    pub(crate) ignored: bool,
    pub(crate) exact: bool,
    pub(crate) diff: bool,
    /// The walk may end at the first difference.
    pub(crate) stops_early: bool,
    /// The commit whose policy these options hold. HEAD must still be that.
    pub(crate) policy_commit: Option<ObjectId>,
}

impl Options {
    fn wants_ignored(&self) -> bool {
        self.ignored && !self.tracked_only
    }

    fn request(&self) -> Request {
        let untracked = match (self.tracked_only, self.ignored) {
            (true, _) => Untracked::None,
            (false, false) => Untracked::NotIgnored,
            (false, true) => Untracked::All,
        };
        let strictness = Strictness { exact: self.exact, keeps_sides: self.diff };
        Request { compare: Some((self.scope.clone(), untracked, strictness)), record: None }
    }
}

pub(crate) fn measure(repo: &Repo, options: &Options, settings: &Settings) -> Report {
    let judge = Judge::new(options);
    match scan::scan(repo, options.request(), settings, move || judge.clone()) {
        Ok(Scanned { head, ledger, consumer }) => conclude(repo, options, head.as_ref(), ledger, consumer),
        Err(gap) => Report::unmeasured(options, gap),
    }
}

/// The verdict and the fingerprint from one reading of each file. A gap in either is a gap in both.
#[cfg(feature = "cli")]
pub(crate) fn measure_with_fingerprint(
    repo: &Repo,
    options: &Options,
    coverage: &crate::fingerprint::Coverage,
    settings: &Settings,
) -> (Report, Result<crate::fingerprint::Fingerprint, crate::fingerprint::Unknown>) {
    use crate::fingerprint::{Fingerprint, Recorder};
    let request = Request { record: coverage.request().record, ..options.request() };
    let judge = Judge::new(options);
    match scan::scan(repo, request, settings, move || (judge.clone(), Recorder::default())) {
        Ok(Scanned { head, ledger, consumer: (judge, recorder) }) => (
            conclude(repo, options, head.as_ref(), ledger.clone(), judge),
            Fingerprint::conclude(repo, coverage, Scanned { head, ledger, consumer: recorder }),
        ),
        Err(gap) => (Report::unmeasured(options, gap.clone()), Err(gap.into())),
    }
}

fn conclude(repo: &Repo, options: &Options, head: Option<&Commit>, ledger: Ledger, judge: Judge) -> Report {
    let about_head = match head {
        Some(head) => judge_head(repo, options, head.id),
        None => Some(Finding::no_commit(b"")),
    };
    let mut report = Report::new(options, head, ledger, judge, about_head.into_iter().collect());
    if report.verdict == Verdict::Dirty && !options.stops_early {
        report.notes.extend(blind_spots(repo));
    }
    report
}

fn judge_head(repo: &Repo, options: &Options, head: ObjectId) -> Option<Finding> {
    if options.policy_commit.is_some_and(|commit| commit != head) {
        return Some(Gap::new(b"", GapKind::HeadMoved, "HEAD moved during the measurement").into());
    }
    match repo.resolve(options.commit.as_ref()?) {
        Ok(wanted) if wanted == head => None,
        Ok(wanted) => Some(
            Finding::new(b"", Kind::WrongCommit)
                .detail(format_args!("HEAD is {head}, not {wanted}"))
                .remedy("Check out the commit that --commit names."),
        ),
        Err(error) => Some(Gap::repository(b"", &error).into()),
    }
}

/// What may blind `git status`, where it cannot be known for which paths.
fn blind_spots(repo: &Repo) -> impl Iterator<Item = String> {
    let status = &repo.traits().status;
    let has_replace_refs = repo.references(b"refs/replace/").is_ok_and(|refs| !refs.is_empty());
    let causes = [
        (status.fsmonitor, "what core.fsmonitor reports"),
        (status.untracked_cache, "its untracked cache"),
        (has_replace_refs, "the replace refs under refs/replace/"),
    ];
    causes
        .into_iter()
        .filter(|(is_set, _)| *is_set)
        .map(|(_, cause)| format!("git status may disagree, since it believes {cause}"))
}
