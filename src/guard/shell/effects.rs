//! What one program does to files, to the guard and to a release.

use std::path::{Path, PathBuf};

use super::arguments::{Arguments, listed};
use super::wrappers::TREEPROOF_VALUED;
use super::{Effect, Invocation, publishing};
use crate::guard::event::patched_files;

const PERSON_ONLY: [&str; 5] = ["trust", "untrust", "release", "unlock", "uninstall"];

/// Git's subcommands that change a work tree's files.
const GIT_EDITS: &str =
    "am apply checkout cherry-pick clean merge mv pull rebase reset restore revert rm switch";

/// `start` is taken for a release from a directory that the text does not tell.
pub(super) fn of(invocation: &Invocation, start: &Path) -> Vec<Effect> {
    match invocation.program() {
        "treeproof" => treeproof(invocation, start).into_iter().collect(),
        "git" => git(invocation, start),
        program => {
            let command = publishing::by_tool(program, invocation.arguments());
            release(invocation, command, start).into_iter().chain(edits(invocation)).collect()
        }
    }
}

fn release(invocation: &Invocation, command: Option<String>, start: &Path) -> Option<Effect> {
    let command = command.filter(|_| !invocation.gated)?;
    Some(Effect::Release { command, directory: directory(invocation, start) })
}

fn directory(invocation: &Invocation, start: &Path) -> PathBuf {
    invocation.directory.as_deref().unwrap_or(start).to_owned()
}

/// The invocation as its `-C` options move it.
fn moved(invocation: &Invocation, options: &Arguments) -> Invocation {
    let mut moved = invocation.clone();
    for directory in options.values("-C") {
        moved.directory = moved.path(directory);
    }
    moved
}

fn treeproof(invocation: &Invocation, start: &Path) -> Option<Effect> {
    let arguments = Arguments::mixed(invocation.arguments(), &format!("{TREEPROOF_VALUED} --host -m"));
    match arguments.operands.as_slice() {
        _ if arguments.has("-h --help") => None,
        ["guard", command, ..] => {
            PERSON_ONLY.into_iter().find(|name| name == command).map(Effect::PersonOnly)
        }
        ["tag" | "gate", _, ..] => {
            Some(Effect::GatedRelease { directory: directory(&moved(invocation, &arguments), start) })
        }
        _ => None,
    }
}

fn git(invocation: &Invocation, start: &Path) -> Vec<Effect> {
    let valued = "-C -c --git-dir --work-tree --namespace --config-env";
    let (options, [subcommand, words @ ..]) = Arguments::leading(invocation.arguments(), valued) else {
        return Vec::new();
    };
    let git = moved(invocation, &options);
    let mut effects = Vec::from_iter(release(&git, publishing::by_git(subcommand, words), start));
    if options.has("-C") && listed(GIT_EDITS, subcommand) {
        effects.extend(git.directory.clone().map(Effect::Enter));
    }
    let arguments = Arguments::mixed(words, "-b -B --reason");
    match (subcommand.as_str(), arguments.operands.as_slice()) {
        ("worktree", ["add", path, ..]) => effects.extend(git.path(path).map(Effect::AddWorktree)),
        _ if arguments.has("--cached -n --dry-run") => {}
        ("rm", paths) => effects.extend(paths.iter().filter_map(|path| git.path(path)).map(Effect::Remove)),
        ("mv", _) => effects.extend(transfers(&Invocation {
            words: [std::slice::from_ref(subcommand), words].concat(),
            ..git
        })),
        _ => {}
    }
    effects
}

fn edits(invocation: &Invocation) -> Vec<Effect> {
    let words = invocation.arguments();
    let each = |paths: &[&str], effect: fn(PathBuf) -> Effect| -> Vec<Effect> {
        paths.iter().filter_map(|path| invocation.path(path)).map(effect).collect()
    };
    match invocation.program() {
        "rm" | "unlink" | "shred" => each(&Arguments::mixed(words, "").operands, Effect::Remove),
        "tee" | "sponge" | "chmod" => each(&Arguments::mixed(words, "").operands, Effect::Write),
        "truncate" => each(&Arguments::mixed(words, "-s --size -r --reference").operands, Effect::Write),
        "dd" => {
            each(&Vec::from_iter(words.iter().filter_map(|word| word.strip_prefix("of="))), Effect::Write)
        }
        "sed" | "gsed" | "perl" | "ruby" => {
            let scripted = "-e -f --expression --file";
            let libraries = if invocation.program() == "ruby" { "-r -I" } else { "-M -I" };
            let arguments = Arguments::mixed(words, &format!("{scripted} {libraries}"));
            match arguments.operands.get(usize::from(!arguments.has(scripted))..) {
                Some(files) if arguments.has("-i --in-place") => each(files, Effect::Write),
                Some(_) | None => Vec::new(),
            }
        }
        "cp" | "mv" | "ln" | "install" => transfers(invocation),
        "apply_patch" | "applypatch" => {
            let files = words.iter().chain(&invocation.input).flat_map(|patch| patched_files(patch));
            files.filter_map(|file| invocation.path(file.to_str()?)).map(Effect::Write).collect()
        }
        _ => Vec::new(),
    }
}

fn transfers(invocation: &Invocation) -> Vec<Effect> {
    let mut arguments = Arguments::mixed(invocation.arguments(), "-t --target-directory -S -m -o -g");
    let named = arguments.values("-t --target-directory").next();
    let target = named.or_else(|| arguments.operands.pop()).and_then(|target| invocation.path(target));
    let mut effects = Vec::new();
    for source in arguments.operands {
        if invocation.program() == "mv" {
            effects.extend(invocation.path(source).map(Effect::Remove));
        }
        effects.extend(target.iter().map(|target| match Path::new(source).file_name() {
            Some(name) if target.is_dir() => Effect::Write(target.join(name)),
            Some(_) | None => Effect::Write(target.clone()),
        }));
    }
    effects
}
