//! `treeproof guard install` and `uninstall`.

use std::path::{Path, PathBuf};
use std::{env, io};

use serde::Serialize;

use crate::cli::context::{Context, Exit, Outcome};
use crate::guard::WorkTree;
use crate::guard::trust::Enrolment;
use crate::hosts::Host;
use crate::hosts::settings::Settings;
use crate::repo;
use crate::store::Store;
use crate::text::quoted_path;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  treeproof guard install --host claude,codex")]
pub(super) struct Args {
    /// Whose settings to change [default: claude to install, all to uninstall]
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    host: Vec<Host>,
    /// Change your own settings, which apply to all projects, and not this project's
    #[arg(long)]
    user: bool,
}

/// The report of `treeproof guard install` and `uninstall`.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(in crate::cli) struct Report {
    /// The version of this format.
    schema: u32,
    /// The settings files that were looked at.
    files: Vec<File>,
}

/// One host's settings file.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct File {
    /// Whose it is.
    host: Host,
    /// Where it is.
    path: String,
    /// Whether the command changed it.
    changed: bool,
}

impl Args {
    fn files(&self, default: &[Host], context: &Context) -> Result<Vec<(Host, Vec<PathBuf>)>, repo::Error> {
        let hosts = if self.host.is_empty() { default } else { &self.host };
        let root = if self.user { None } else { Some(repo::locate(context.directory())?.root) };
        let files =
            |host: Host| root.as_ref().map_or_else(|| host.user_files(), |root| host.project_files(root));
        Ok(hosts.iter().map(|&host| (host, files(host))).collect())
    }
}

pub(super) fn install(args: Args, context: &Context) -> Outcome {
    let program = program()?;
    // All are prepared before any is written, so that a file that cannot be read leaves no half-done work.
    let mut prepared = Vec::new();
    for (host, files) in args.files(&[Host::Claude], context)? {
        let path = files.into_iter().next().ok_or("there is no home directory to find your settings in")?;
        let mut settings = Settings::open(host, &path)?;
        settings.install(&program)?;
        prepared.push((host, path, settings));
    }
    let mut files = Vec::new();
    for (host, path, settings) in prepared {
        files.push(File { host, path: quoted_path(&path).to_string(), changed: settings.save()? });
    }
    let enrolled = repo::locate(context.directory()).is_ok_and(|location| {
        Store::from_env()
            .is_ok_and(|store| Enrolment::read(&store, &WorkTree::from(&location), None).is_some())
    });
    let report = Report { schema: 1, files };
    context.report(&report, |out| {
        for File { host, path, changed } in &report.files {
            let what = if *changed { "added the hooks to" } else { "the hooks are already in" };
            writeln!(out, "{}: {what} {path}", host.adapter().title)?;
            host.adapter().after_install.iter().try_for_each(|note| writeln!(out, "{note}"))?;
        }
        if program != "treeproof" {
            writeln!(
                out,
                "treeproof is not on PATH, so the hooks name it in full and work on this machine only."
            )?;
        }
        if enrolled { Ok(()) } else { writeln!(out, "Next: treeproof guard trust") }
    })?;
    Ok(Exit::Yes)
}

pub(super) fn uninstall(args: Args, context: &Context) -> Outcome {
    let mut files = Vec::new();
    let mut failures = Vec::new();
    for (host, paths) in args.files(&Host::ALL, context)? {
        for path in paths.iter().filter(|path| is_json(path)) {
            match Settings::open(host, path).and_then(Settings::uninstall) {
                Ok(changed) => files.push(File { host, path: quoted_path(path).to_string(), changed }),
                Err(error) => failures.push(error.to_string()),
            }
        }
    }
    let report = Report { schema: 1, files };
    context.report(&report, |out| {
        let mut changed = report.files.iter().filter(|file| file.changed).peekable();
        if changed.peek().is_none() && failures.is_empty() {
            let hint = if args.user {
                "your own settings"
            } else {
                "this project's settings; --user looks in yours"
            };
            writeln!(out, "The guard has no hooks in {hint}.")?;
        }
        changed.try_for_each(|file| {
            writeln!(out, "{}: took the hooks out of {}", file.host.adapter().title, file.path)
        })
    })?;
    if failures.is_empty() { Ok(Exit::Yes) } else { Err(failures.join("\n").into()) }
}

pub(super) fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json")
}

/// The bare name, which works in anyone's checkout, unless a host could not find it.
fn program() -> io::Result<String> {
    if can_run("treeproof") {
        return Ok("treeproof".to_owned());
    }
    let path = env::current_exe()?.into_os_string().into_string();
    let path =
        path.map_err(|_| io::Error::other("this binary's path is not UTF-8; put treeproof on PATH"))?;
    // Hosts on Windows run hooks in bash or PowerShell, and both take forward slashes.
    Ok(path.replace(std::path::MAIN_SEPARATOR, "/"))
}

pub(super) fn can_run(program: &str) -> bool {
    if program.contains('/') {
        return Path::new(program).is_file();
    }
    let name = format!("{}{}", program.trim_end_matches(".exe"), env::consts::EXE_SUFFIX);
    env::var_os("PATH").is_some_and(|path| env::split_paths(&path).any(|folder| folder.join(&name).is_file()))
}
