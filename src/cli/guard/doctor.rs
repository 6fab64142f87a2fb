//! `treeproof guard doctor`.

use std::path::Path;

use clap::ValueEnum;
use serde::Serialize;

use super::install::{can_run, is_json};
use super::{Project, status, timestamp};
use crate::cli::context::{Exit, Outcome};
use crate::guard::status::{Standing, Status, TrustState};
use crate::guard::{Hook, health};
use crate::hosts::Host;
use crate::hosts::settings::Settings;
use crate::store;
use crate::text::{quoted, quoted_path};

const TRUST: &str = "Run `treeproof guard trust`.";

/// The report of `treeproof guard doctor`.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(in crate::cli) struct Report {
    /// The version of this format.
    schema: u32,
    /// Whether no finding is a problem.
    healthy: bool,
    /// What was looked at, in the order to put things right.
    findings: Vec<Finding>,
}

/// One thing that was looked at.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Finding {
    /// `policy`, `hooks`, `trust`, `store`, `tree`, or the name of a hook.
    subject: &'static str,
    /// Whether it keeps the guard from working, or needs a person.
    problem: bool,
    /// What was found.
    detail: String,
    /// What to do about it.
    remedy: Option<String>,
}

impl Finding {
    fn fine(subject: &'static str, detail: impl ToString) -> Self {
        Self { subject, problem: false, detail: detail.to_string(), remedy: None }
    }

    fn problem(subject: &'static str, detail: impl ToString, remedy: &str) -> Self {
        Self { problem: true, ..Self::fine(subject, detail).with(remedy) }
    }

    fn with(self, remedy: &str) -> Self {
        Self { remedy: Some(remedy.to_owned()), ..self }
    }
}

pub(super) fn run(project: &Project) -> Outcome {
    let status = status::measure(project);
    let mut findings = vec![policy(&status)];
    findings.extend(hooks(project));
    findings.extend([trust(&status), store(project)]);
    if status.trust != TrustState::None {
        findings.extend(Hook::ALL.map(|hook| fired(project, hook)));
    }
    if let (Standing::NotVerified | Standing::Unknown, Some(reason), Some(remedy)) =
        (status.verdict, &status.reason, &status.remedy)
        && status.trust != TrustState::Broken
    {
        findings.push(Finding::problem("tree", reason, remedy));
    }
    let report = Report { schema: 1, healthy: findings.iter().all(|finding| !finding.problem), findings };
    project.context.report(&report, |out| {
        for Finding { subject, problem, detail, remedy } in &report.findings {
            writeln!(out, "{:<4} {subject:<8} {detail}", if *problem { "FIX" } else { "ok" })?;
            remedy.iter().try_for_each(|remedy| writeln!(out, "{:13} {remedy}", ""))?;
        }
        Ok(())
    })?;
    Ok(if report.healthy { Exit::Yes } else { Exit::No })
}

fn policy(status: &Status) -> Finding {
    match (&status.policy_error, &status.trusted_digest) {
        (Some(error), _) => Finding { problem: true, ..Finding::fine("policy", error) },
        (None, Some(_)) if status.policy_digest != status.trusted_digest => {
            Finding::problem("policy", "it differs from the trusted copy, which the guard obeys", TRUST)
        }
        (None, _) => Finding::fine("policy", crate::policy::FILE_NAME),
    }
}

fn trust(status: &Status) -> Finding {
    match status.trust {
        TrustState::Trusted => Finding::fine("trust", "a person trusted the policy"),
        TrustState::Session => Finding::fine("trust", "TREEPROOF_TRUST matches the policy"),
        TrustState::None => Finding::problem("trust", "this repository is not enrolled", TRUST),
        TrustState::Broken => {
            let reason = status.reason.as_deref().unwrap_or("broken");
            Finding::problem("trust", reason, status.remedy.as_deref().unwrap_or(TRUST))
        }
    }
}

fn store(project: &Project) -> Finding {
    let remedy = "Free some space, or set TREEPROOF_STATE_DIR for yourself and for the host.";
    match health::probe_store(&project.store) {
        Ok(()) => Finding::fine("store", quoted_path(project.store.directory())),
        Err(error) => Finding::problem("store", error, remedy),
    }
}

fn hooks(project: &Project) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut unreadable = Vec::new();
    for host in Host::ALL {
        let in_project = host.project_files(&project.tree.root).into_iter().map(|path| (path, ""));
        let files = in_project.chain(host.user_files().into_iter().map(|path| (path, " --user")));
        let before = findings.len();
        let mut switches = Vec::new();
        for (path, flag) in files.filter(|(path, _)| is_json(path)) {
            match Settings::open(host, &path) {
                Ok(settings) => {
                    findings.extend(installation(host, &path, flag, &settings));
                    switches.extend(settings.switched_off().map(|name| {
                        Finding::problem(
                            "hooks",
                            format!("{name} in {} switches hooks off", quoted_path(&path)),
                            "Remove it.",
                        )
                    }));
                }
                Err(error) => {
                    unreadable.push(Finding::problem("hooks", error, "The host cannot read it either."))
                }
            }
        }
        if host == Host::Copilot && findings.len() > before + 1 {
            let detail = "Copilot CLI runs both sets of hooks in turn, so each stop spends two attempts";
            findings.push(Finding::problem(
                "hooks",
                detail,
                "Run `treeproof guard uninstall --host copilot`.",
            ));
        }
        if findings.len() > before {
            findings.extend(switches);
        }
    }
    if findings.is_empty() {
        findings.push(Finding::problem(
            "hooks",
            "no host has the guard's hooks",
            "Run `treeproof guard install`.",
        ));
    }
    findings.extend(unreadable);
    findings
}

fn installation(host: Host, path: &Path, flag: &str, settings: &Settings) -> Option<Finding> {
    let installed = settings.installed();
    let name = host.to_possible_value().filter(|_| !installed.is_empty())?;
    let again = format!("Run `treeproof guard install --host {}{flag}`.", name.get_name());
    let place = format!("{}, in {}", host.adapter().title, quoted_path(path));
    let missing = settings.missing();
    Some(if let Some(lost) = installed.iter().find(|hook| !can_run(&hook.program)) {
        Finding::problem(
            "hooks",
            format!("{place}: {} cannot be found", quoted(lost.program.as_bytes())),
            &again,
        )
    } else if !missing.is_empty() {
        Finding::problem(
            "hooks",
            format!("{place}: missing, or with too short a timeout: {}", missing.join(", ")),
            &again,
        )
    } else {
        Finding { remedy: host.adapter().after_install.map(str::to_owned), ..Finding::fine("hooks", place) }
    })
}

fn fired(project: &Project, hook: Hook) -> Finding {
    match health::last_firing(&project.store, &project.tree, hook) {
        Ok(Some(time)) => {
            Finding::fine(hook.name(), format!("last fired {}", timestamp(store::seconds(time))))
        }
        Ok(None) if hook == Hook::Start => Finding::fine(hook.name(), "has never fired here").with(
            "Give the agent a prompt. If this stays, restart the host and see that it trusts this folder.",
        ),
        Ok(None) => Finding::fine(hook.name(), "has never fired here"),
        Err(error) => Finding::fine(hook.name(), format!("when it last fired cannot be read: {error}")),
    }
}
