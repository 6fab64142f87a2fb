//! Programs whose job is to start another one.

use super::Invocation;
use super::arguments::{Arguments, listed};

pub(super) enum Wrapped {
    Program(Invocation),
    Script(String),
}

/// The options of `treeproof` that take a value.
pub(super) const TREEPROOF_VALUED: &str = "-C --color --jobs --timeout --tag --allow --proof --signers";

/// Programs; the subcommands that start a command, if it takes one; the options that take a value.
const WRAPPERS: &[(&str, &str, &str)] = &[
    ("builtin nohup setsid unbuffer busybox corepack", "", ""),
    ("command", "", ""),
    ("env", "", "-u --unset -C --chdir -S --split-string"),
    ("sudo doas", "", "-u --user -g --group -h --host -p --prompt -C -D --chdir -R -T -U"),
    ("exec", "", "-a"),
    ("time", "", "-f --format -o --output"),
    ("nice ionice", "", "-n --adjustment -c --class"),
    ("stdbuf", "", "-i -o -e"),
    ("timeout", "", "-s --signal -k --kill-after"),
    ("xargs", "", "-a -d -E -I -L -n -P -s --max-args --max-procs --delimiter"),
    ("npx pnpx bunx uvx", "", "-p --package --from --with --python"),
    ("npm pnpm yarn bun bundle", "exec dlx x", "-p --package --filter -F"),
    ("uv poetry pipx pdm hatch pipenv", "run", "--with --python --project --group --extra"),
    ("treeproof", "run gate", TREEPROOF_VALUED),
];

pub(super) fn unwrap(outer: &Invocation) -> Option<Wrapped> {
    let (program, words) = (outer.program(), outer.arguments());
    let start =
        |words: &[String]| Some(Wrapped::Program(Invocation { words: words.to_vec(), ..outer.clone() }));
    match program {
        "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" | "fish" | "pwsh" | "powershell" => {
            let (options, operands) = Arguments::leading(words, "-o -O --rcfile");
            match operands.first() {
                Some(script) if options.has("-c -C") => Some(Wrapped::Script(script.clone())),
                Some(_) => None,
                None => outer.input.clone().map(Wrapped::Script),
            }
        }
        "script" | "su" | "flock" => {
            let options = Arguments::mixed(words, "-c --command");
            options.values("-c --command").next().map(|script| Wrapped::Script(script.to_owned()))
        }
        "find" => {
            let mut command = words.splitn(2, |word| listed("-exec -execdir -ok", word)).nth(1)?;
            command = command.split(|word| listed("; +", word)).next()?;
            start(command)
        }
        _ if program.starts_with("python") && words.first()? == "-m" => start(&words[1..]),
        _ => by_table(outer),
    }
}

fn by_table(outer: &Invocation) -> Option<Wrapped> {
    let program = outer.program();
    let (_, subcommands, valued) = WRAPPERS.iter().find(|(programs, ..)| listed(programs, program))?;
    let (options, mut rest) = Arguments::leading(outer.arguments(), valued);
    let mut inner = outer.clone();
    if !subcommands.is_empty() {
        let (subcommand, after) = rest.split_first().filter(|(word, _)| listed(subcommands, word))?;
        inner.gated |= subcommand == "gate";
        rest = Arguments::leading(after, valued).1;
    }
    match program {
        "command" if options.has("-v -V") => return None,
        "timeout" => rest = rest.get(1..)?,
        "env" | "sudo" => {
            if let Some(split) = options.values("-S --split-string").next() {
                return Some(Wrapped::Script(format!("{split} {}", rest.join(" "))));
            }
            rest = &rest[rest.iter().take_while(|word| word.contains('=') || *word == "-").count()..];
        }
        _ => {}
    }
    for directory in options.values(if program == "sudo" { "-D --chdir" } else { "-C --chdir" }) {
        inner.directory = inner.path(directory);
    }
    inner.words = rest.to_vec();
    if program == "xargs" {
        inner.words.push(super::UNKNOWN.into());
    }
    Some(Wrapped::Program(inner))
}
