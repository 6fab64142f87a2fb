//! Gathers the conditions of a release, from one walk and the commit's own policy.

use std::collections::BTreeSet;
use std::path::Path;

use bstr::BString;
use serde::Serialize;

use super::condition::{Condition, State, Subject};
use super::proof::{self, Accepted, PassedCheck};
use super::{Passes, TagName, branch, checks, tag, work_tree};
use crate::check::{self, Allowance, Options, Report};
use crate::fingerprint::{Coverage, Manifest};
use crate::policy::{Committed, Policy};
use crate::repo::{Commit, Repo};
use crate::run::{self, Event, Output, Runner, Snapshot, Task};
use crate::scan::{Gap, Settings};
use crate::store::Store;

pub(crate) struct Gate<'a> {
    pub(crate) directory: &'a Path,
    pub(crate) settings: Settings,
    pub(crate) pathspecs: Vec<BString>,
    /// Without a scope, and before the policy adds to them.
    pub(crate) options: Options,
    pub(crate) passes: Passes,
    pub(crate) tag: Option<&'a TagName>,
    /// The tag is about to be made, so one on this very commit is in the way too.
    pub(crate) makes_tag: bool,
    /// The scope must hold every committed file.
    pub(crate) whole_commit: bool,
}

/// Whether a commit may be released, and why.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct GateReport {
    /// The version of this format: 1.
    schema: u32,
    pub(crate) verdict: Verdict,
    /// HEAD's commit id, where it could be read.
    pub(crate) commit: Option<String>,
    /// That commit's tree id.
    pub(crate) tree: Option<String>,
    /// The digest of the files in scope, as `treeproof fingerprint` gives it; null where evidence is missing.
    pub(crate) digest: Option<String>,
    /// Whether --no-checks was given.
    pub(crate) checks_waived: bool,
    pub(crate) conditions: Vec<Condition>,
    /// The report behind the condition `clean`, as `treeproof check` gives it.
    pub(crate) check: Report,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    /// Every condition holds, and what was to follow was done.
    Passed,
    /// A condition is refused.
    Refused,
    /// Something could not be measured or done.
    Unknown,
    /// The gate held, and its command failed.
    Failed,
    /// The gate held, its command ran, and the tree changed.
    Changed,
}

/// What a gate that holds has proven. Nothing else makes one, and a command, a tag or a proof needs one.
pub(crate) struct Proven {
    pub(super) repo: Repo,
    pub(super) commit: Commit,
    pub(super) options: Options,
    /// The files in scope.
    pub(super) manifest: Manifest,
    pub(super) digest: String,
    pub(super) read: check::Read,
    /// These two include those of a proof that the passes came from.
    pub(super) scope: Vec<String>,
    pub(super) allowed: BTreeSet<Allowance>,
    pub(super) checks: Vec<PassedCheck>,
    pub(super) checks_waived: bool,
    pub(super) proof_signer: Option<String>,
}

/// One reading of the tree, with every condition but those on the checks.
struct Reading {
    report: Report,
    conditions: Vec<Condition>,
    /// `None` where not even the commit and its policy could be read.
    ground: Option<Ground>,
}

impl Reading {
    fn groundless(report: Report) -> Self {
        Self { conditions: vec![work_tree::clean(&report)], report, ground: None }
    }
}

struct Ground {
    repo: Repo,
    commit: Commit,
    policy: Policy,
    options: Options,
    tasks: Vec<Task>,
    snapshot: Option<Snapshot>,
}

impl Gate<'_> {
    /// `output` and `observe` are for checks that are run now.
    pub(crate) fn judge(&self, output: Output, observe: &dyn Fn(Event)) -> (GateReport, Option<Proven>) {
        let mut reading = self.read(self.options.clone());
        let Some(ground) = reading.ground.take() else { return self.conclude(reading, None) };
        let Ground { repo, commit, policy, tasks, snapshot, .. } = &ground;
        let root = &repo.location().root;
        let store = &Store::for_work_tree(root);
        let mut accepted = None;
        match &self.passes {
            Passes::Waived => {
                reading.conditions.push(Subject::Check.held("the checks are waived (--no-checks)"))
            }
            Passes::Proof { file, signers } => match proof::verify(file, signers, commit, policy) {
                Ok(proof) => {
                    reading.conditions.push(Subject::Proof.held(proof.summary()));
                    reading.conditions.extend(tasks.iter().map(|task| checks::proven(task, &proof)));
                    accepted = Some(proof);
                }
                Err(error) => reading.conditions.push(error.condition()),
            },
            Passes::Recorded | Passes::Fresh if policy.release_checks().is_empty() => {
                reading
                    .conditions
                    .push(Subject::Check.held("no check is required by a committed .treeproof.toml"));
            }
            Passes::Fresh if !reading.conditions.iter().all(Condition::holds) => {
                reading.conditions.extend(tasks.iter().map(checks::not_run));
            }
            Passes::Fresh => {
                let settings = &self.settings;
                let runner =
                    Runner { root, tasks, store, settings, output, force: true, deadline: None, observe };
                let attempts = runner.run(snapshot.clone());
                // The checks took time and could write, so nothing that was seen before them is relied on.
                let mut after =
                    self.read(Options { commit: Some(commit.id.to_string()), ..self.options.clone() });
                let now = after.ground.as_ref().and_then(|ground| ground.snapshot.as_ref());
                after.conditions.extend(checks::fresh(tasks, attempts, now));
                return self.conclude(after, None);
            }
            Passes::Recorded => {
                reading
                    .conditions
                    .extend(tasks.iter().map(|task| checks::recorded(task, snapshot.as_ref(), store)));
            }
        }
        self.conclude(Reading { ground: Some(ground), ..reading }, accepted)
    }

    fn read(&self, options: Options) -> Reading {
        self.try_read(&options).unwrap_or_else(|gap| Reading::groundless(Report::unmeasured(&options, gap)))
    }

    fn try_read(&self, given: &Options) -> Result<Reading, Gap> {
        let damaged = |error| Gap::repository(b"", &error);
        let (repo, scope) = crate::api::open(self.directory, &self.pathspecs, &self.settings)?;
        let committed = Committed::read(&repo)?;
        let options = committed.apply(&repo, Options { scope, ..given.clone() })?;
        let Committed { commit: Some(commit), policy } = committed else {
            return Ok(Reading::groundless(check::measure(&repo, &options, &self.settings)));
        };
        let commit = repo.commit(commit).map_err(damaged)?;
        let (tasks, misdefined) = match Task::all(&repo.location().root, &policy.release_checks()) {
            Ok(tasks) => (tasks, None),
            Err(error) => (Vec::new(), Some(checks::misdefined(&error))),
        };
        // A pass is keyed on the whole tree, whatever the scope of the verdict.
        let coverage = match self.passes {
            Passes::Recorded | Passes::Fresh if !tasks.is_empty() => run::coverage(&tasks),
            Passes::Recorded | Passes::Fresh | Passes::Proof { .. } | Passes::Waived => {
                Coverage { scope: options.scope.clone(), ..Coverage::default() }
            }
        };
        let (report, measured) = check::measure_with_fingerprint(&repo, &options, &coverage, &self.settings);
        let measured = measured.and_then(|fingerprint| Snapshot::of(&repo, fingerprint));
        let is_clean = report.verdict == check::Verdict::Clean;

        let mut conditions = vec![match &measured {
            Err(unknown) if is_clean => Subject::Clean.not_measured(unknown),
            Ok(_) | Err(_) => work_tree::clean(&report),
        }];
        let snapshot = measured.ok();
        if let Some(snapshot) = &snapshot {
            let prefix = repo.location().prefix_of(self.directory).map_err(damaged)?;
            conditions.extend(work_tree::directory(&prefix, &options.scope, &snapshot.fingerprint.manifest));
        }
        conditions.extend(work_tree::lfs(&report));
        if self.whole_commit && is_clean && !options.scope.is_whole() {
            conditions.push(Subject::Scope.judged(work_tree::whole_commit(
                &repo,
                commit.tree,
                &options.scope,
            )));
        }
        conditions.push(Subject::Operation.judged(work_tree::operation(&repo)));
        let release = policy.release.clone().unwrap_or_default();
        if !release.branches.is_empty() {
            conditions.push(Subject::Branch.judged(branch::judge(
                &repo,
                commit.id,
                &release,
                self.settings.timeout,
            )));
        }
        if let Some(name) = self.tag {
            conditions.push(Subject::Tag.judged(tag::judge(
                &repo,
                commit.id,
                name,
                self.makes_tag,
                &release.remote,
            )));
        }
        conditions.extend(misdefined);
        Ok(Reading {
            report,
            conditions,
            ground: Some(Ground { repo, commit, policy, options, tasks, snapshot }),
        })
    }

    fn conclude(&self, reading: Reading, proof: Option<Accepted>) -> (GateReport, Option<Proven>) {
        let Reading { report: check, conditions, ground } = reading;
        let checks_waived = matches!(self.passes, Passes::Waived);
        let measured = ground.and_then(|Ground { repo, commit, options, tasks, snapshot, .. }| {
            let fingerprint = snapshot?.fingerprint;
            let (digest, manifest) = if options.scope.is_whole() {
                (fingerprint.stamp.digest(), fingerprint.manifest)
            } else {
                let narrowed = fingerprint.manifest.select(|path| options.scope.contains(path));
                (hex::encode(narrowed.digest()), narrowed)
            };
            let passed = tasks.into_iter().filter(|_| !checks_waived);
            let inherited = proof.iter().map(|proof| &proof.predicate);
            let more_scope =
                inherited.clone().flat_map(|proof| &proof.scope).filter(|each| !check.scope.contains(each));
            Some(Proven {
                scope: check.scope.iter().chain(more_scope).cloned().collect(),
                allowed: inherited.flat_map(|proof| &proof.allowed).chain(&check.allowed).copied().collect(),
                checks: passed
                    .map(|Task { name, definition, .. }| PassedCheck { name, definition })
                    .collect(),
                proof_signer: proof.map(|proof| proof.signer),
                read: check.read,
                checks_waived,
                repo,
                commit,
                options,
                manifest,
                digest,
            })
        });
        let digest = measured.as_ref().map(|measured| measured.digest.clone());
        let proven = measured.filter(|_| conditions.iter().all(Condition::holds));
        let verdict = match proven {
            Some(_) => Verdict::Passed,
            None if conditions.iter().any(|condition| condition.state == State::Refused) => Verdict::Refused,
            None => Verdict::Unknown,
        };
        let (commit, tree) = (check.commit.clone(), check.tree.clone());
        (GateReport { schema: 1, verdict, commit, tree, digest, checks_waived, conditions, check }, proven)
    }
}

impl GateReport {
    /// The gate held, and then what was to follow failed.
    pub(crate) fn overturn(&mut self, condition: Condition) {
        self.verdict = Verdict::after(&condition);
        self.conditions.retain(|earlier| earlier.condition != Subject::Tag);
        self.conditions.push(condition);
    }
}

impl Verdict {
    /// The verdict where this one condition does not hold.
    pub(crate) fn after(condition: &Condition) -> Self {
        if condition.state == State::Refused { Self::Refused } else { Self::Unknown }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Refused => "refused",
            Self::Unknown => "unknown",
            Self::Failed => "failed",
            Self::Changed => "changed",
        }
    }
}
