//! `gate`, `tag`, `prove` and `verify`.

mod ci;
mod gate;
mod proof;
mod tag;

use crate::run::with_check;
use crate::sandbox::{Ran, Sandbox};

/// A project with the check `test`, whose `main` is pushed to the bare `../remote`.
fn published(script: &str) -> Sandbox {
    let sandbox = with_check(script, "[release]\nrequire = ['test']\nbranches = ['main', 'release/*']");
    sandbox.sh("git init -q --bare ../remote && git remote add origin ../remote && git push -q origin main");
    sandbox
}

/// Makes `~/key`, which `~/signers` trusts, and `~/stranger`, which it does not.
fn with_keys(sandbox: &Sandbox) -> bool {
    sandbox.can(
        "ssh-keygen -qt ed25519 -N '' -f ~/key; ssh-keygen -qt ed25519 -N '' -f ~/stranger
         echo test@example.com $(cat ~/key.pub) >~/signers",
    )
}

/// The first condition of that kind in a JSON report.
#[track_caller]
fn condition(ran: &Ran, kind: &str) -> serde_json::Value {
    let report = ran.json();
    let found = report["conditions"].as_array().unwrap().iter().find(|each| each["condition"] == kind);
    found.unwrap_or_else(|| panic!("no {kind} in {ran:#?}")).clone()
}
