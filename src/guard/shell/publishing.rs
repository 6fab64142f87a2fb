//! Commands that make a tag or publish a package. Each function returns the command's short name.

use super::arguments::{Arguments, listed};

/// Programs, and the operands with which they publish.
const PUBLISHERS: &[(&str, &[&str])] = &[
    ("cargo npm pnpm yarn bun deno jsr lerna changeset vsce ovsx", &["publish"]),
    ("uv poetry hatch flit pdm rye maturin gradle gradlew", &["publish"]),
    ("yarn", &["npm", "publish"]),
    ("twine maturin", &["upload"]),
    ("gem docker podman helm nuget", &["push"]),
    ("dotnet", &["nuget", "push"]),
    ("dart flutter", &["pub", "publish"]),
    ("mix", &["hex.publish"]),
    ("gh glab", &["release", "create"]),
    ("gh glab", &["release", "upload"]),
    ("goreleaser rake release-plz", &["release"]),
    ("np release-it semantic-release", &[]),
];

/// Options of those programs that take a value and may come before the subcommand.
const VALUED: &str = "--prefix --workspace --filter -F --dir --cwd -C --registry --directory --project \
    --repo -R --config --color -Z --manifest-path --context";

pub(super) fn by_tool(program: &str, words: &[String]) -> Option<String> {
    // To pnpm, `-w` is a switch.
    let arguments =
        Arguments::mixed(words, &format!("{VALUED} {}", if program == "npm" { "-w" } else { "" }));
    if arguments.has("--dry-run --snapshot --preview -h --help --version") {
        return None;
    }
    let toolchain = arguments.operands.first().is_some_and(|first| first.starts_with('+'));
    let operands = &arguments.operands[usize::from(toolchain)..];
    let named = |subcommand: &[&str]| Some([&[program], subcommand].concat().join(" "));
    match (program, operands) {
        ("cargo", ["publish", ..]) if arguments.has("-n") => None,
        ("cargo", ["release", ..]) if arguments.has("-x --execute") => named(&["release"]),
        ("npm" | "pnpm", ["version", _, ..]) => {
            let untagged = |word: &String| listed("--no-git-tag-version --git-tag-version=false", word);
            if words.iter().any(untagged) { None } else { named(&["version"]) }
        }
        ("mvn" | "mvnw", goals) => {
            named(&[goals.iter().find(|goal| listed("deploy release:perform", goal))?])
        }
        _ => {
            let found = |(programs, start): &&(&str, &[&str])| {
                listed(programs, program) && operands.starts_with(start)
            };
            named(PUBLISHERS.iter().find(found)?.1)
        }
    }
}

pub(super) fn by_git(subcommand: &str, words: &[String]) -> Option<String> {
    let arguments =
        Arguments::mixed(words, "-m --message -F --file -u --local-user --sort --format --cleanup --trailer");
    let tags = match subcommand {
        _ if arguments.has("-h --help -d --delete") => false,
        "tag" => {
            let reads = "-l --list -n -v --verify --contains --no-contains --merged --no-merged --points-at";
            !arguments.operands.is_empty() && !arguments.has(reads)
        }
        "push" => {
            let push = Arguments::mixed(words, "-o --push-option --repo");
            let names_tag =
                push.operands.iter().skip(1).any(|word| *word == "tag" || word.contains("refs/tags/"));
            (names_tag || push.has("--tags --follow-tags --mirror")) && !push.has("-n --dry-run")
        }
        "update-ref" => arguments.operands.first().is_some_and(|name| name.starts_with("refs/tags/")),
        _ => false,
    };
    tags.then(|| format!("git {subcommand}"))
}
