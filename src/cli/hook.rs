//! `treeproof hook`: what an agent's host calls. Hosts give exit codes meanings of their own, so whatever
//! happens it exits 0 with one JSON object.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Instant;

use super::context::{Context, Exit, Outcome, print_bytes};
use crate::guard::{self, Answer, Event, Gauge, Hook, HookSettings, Visit};
use crate::hosts::{self, Host};
use crate::platform::file_size_limit;
use crate::scan::Settings;
use crate::store::Store;

/// The shell parser recurses. The stack is address space only, until it is used.
const STACK_SIZE: usize = 256 << 20;

const PAYLOAD_LIMIT: u64 = 256 << 20;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  echo '{\"session_id\": \"1\", \"cwd\": \".\"}' | treeproof hook stop")]
pub(super) struct Args {
    /// The moment at which the host calls; its JSON payload is on standard input
    hook: Hook,
}

enum Progress {
    Detected(Host),
    Answered(Answer),
}

/// The work is done on another thread, so that there is an answer even if it panics or hangs.
pub(super) fn run(args: Args, context: &Context) -> Outcome {
    let (hook, began) = (args.hook, Instant::now());
    let deadline =
        began + context.common.timeout.map_or(hook.deadline(), |timeout| timeout.min(hook.deadline()));
    // Without this there is still an answer, unless such a limit is set.
    let _ = file_size_limit::survive();
    let directory = context.directory().to_owned();
    let settings = (hook != Hook::PreTool).then(|| context.settings());
    let (report, progress) = mpsc::channel();
    let worker = thread::Builder::new().stack_size(STACK_SIZE).spawn(move || {
        let (host, event) = listen(directory);
        report.send(Progress::Detected(host))?;
        report.send(Progress::Answered(answer(hook, &event, settings, deadline)))
    });
    let mut host = Host::Claude;
    let answer = loop {
        match progress.recv_timeout(hook.last_moment().saturating_sub(began.elapsed())) {
            Ok(Progress::Detected(detected)) => host = detected,
            Ok(Progress::Answered(answer)) => break answer,
            Err(RecvTimeoutError::Timeout) => break failure("it did not finish in time"),
            Err(RecvTimeoutError::Disconnected) => {
                break failure(&worker.map_or_else(|error| error.to_string(), |_| "it crashed".to_owned()));
            }
        }
    };
    Ok(reply(host, &answer))
}

/// Answers a usage error in a call of `treeproof hook`. Most hosts would take exit 2 for a block, at every stop.
pub(super) fn answer_misuse() -> Option<Exit> {
    let lenient = <super::args::Cli as clap::CommandFactory>::command().ignore_errors(true).try_get_matches();
    let called = lenient.is_ok_and(|matches| matches.subcommand_name() == Some("hook"));
    called.then(|| reply(Host::Claude, &failure("it was called wrongly")))
}

fn listen(directory: PathBuf) -> (Host, Event) {
    let mut payload = Vec::new();
    // What could not be read is judged as a malformed payload is.
    let _ = io::stdin().take(PAYLOAD_LIMIT).read_to_end(&mut payload);
    hosts::read(&payload, &std::path::absolute(&directory).unwrap_or(directory))
}

fn answer(hook: Hook, event: &Event, settings: Option<Settings>, deadline: Instant) -> Answer {
    let store = match Store::from_env() {
        Ok(store) => store,
        Err(error) => return failure(&error.to_string()),
    };
    let visit = Visit::new(&store, event, guard::trust::offered_digest());
    match settings.map(|settings| Gauge { settings, deadline }) {
        Some(gauge) if hook == Hook::Stop => guard::stop(&visit, &gauge),
        Some(gauge) => {
            guard::start(&visit, &gauge);
            Answer::Silent
        }
        None => {
            let of_user = Host::ALL.into_iter().flat_map(Host::user_files).collect();
            guard::pre_tool(&visit, &HookSettings { in_project: hosts::project_files(), of_user })
        }
    }
}

/// No attempt was spent on it, so it cannot block.
fn failure(what: &str) -> Answer {
    Answer::Notice(guard::not_verified(
        "",
        &format!("the hook failed: {what}"),
        "Run `treeproof guard doctor`.",
    ))
}

fn reply(host: Host, answer: &Answer) -> Exit {
    let reply = host.reply(answer);
    // If the host has stopped listening, there is nobody left to tell.
    let _ = print_bytes(|out| writeln!(out, "{}", reply.object));
    let _ = reply.aside.map(|aside| writeln!(io::stderr(), "{aside}"));
    Exit::Yes
}
