use std::path::Path;

use super::{Effect, effects};

fn read(script: &str) -> Vec<Effect> {
    effects(script, Path::new("/repo"), &[("HOME".into(), "/home/me".into())])
}

fn releases(script: &str) -> bool {
    read(script).iter().any(|effect| matches!(effect, Effect::Release { .. }))
}

#[test]
fn a_release_is_found_however_it_is_wrapped() {
    for script in [
        "git tag v1",
        "git tag -a v1 -m '-l'",
        "git tag -am note v1",
        "git tag \"v$VERSION\"",
        "git -C . -c user.name=x --no-pager tag -s v1",
        "/usr/bin/git 'tag' v1",
        "g\\it t\"a\"g v1",
        "git \\\n  tag v1",
        "git push --tags",
        "git push -u origin HEAD:refs/tags/v1",
        "git update-ref refs/tags/v1 HEAD",
        "cargo +stable publish -p core",
        "cargo publish --dry-run && cargo publish",
        "cargo release patch --execute",
        "npm publish --dry-run=false",
        "npm -w web publish",
        "npm version patch",
        "pnpm --filter web publish",
        "yarn npm publish",
        "python3 -m twine upload dist/*",
        "uv run --with twine twine upload dist/*",
        "npx -y semantic-release@24",
        "./mvnw clean deploy",
        "gh -R a/b release create v1",
        "TOKEN=x cargo publish",
        "env -u A B=c cargo publish",
        "env -S 'cargo publish'",
        "sudo -u me -E nice -n 5 timeout -k 1 60 cargo publish",
        "command git tag v1",
        "time cargo publish",
        "bash -lc 'cd x; git tag v1'",
        "bash -o pipefail -c \"sh -c 'npm publish'\"",
        "bash <<'END'\ngit tag v1\nEND\n",
        "sh <<< 'git tag v1'",
        "eval git tag v1",
        "(cargo publish) 2>&1 | tail",
        "{ true; cargo publish; } >log &",
        "echo \"$(git tag v1)\"",
        "echo `git tag v1`",
        "out=$(npm publish)",
        "cat <(npm publish)",
        "cat <<END\n$(git tag v1)\nEND\n",
        "if true; then :; elif false; then :; else git tag v1; fi",
        "for c in a b; do cargo publish -p $c; done",
        "while ! npm publish; do sleep 1; done",
        "case x in x) git tag v1;; esac",
        "ship() { npm publish; }; ship",
        "echo v1 | xargs git tag",
        "find . -name x -exec cargo publish \\;",
        "G=git; $G tag v1",
        "treeproof run -- cargo publish",
        "treeproof gate && cargo publish",
        "treeproof gate -- true; git tag v1",
        "git tag v1\nfi (",
        "git commit -m \"$(cat <<'END'\nDon't (ever) say \"x\"\n1) y\nEND\n)\" && git tag v1",
        "git tag -a v1 -m \"$(cat <<'END'\nIt's out\nEND\n)\"",
        "cat >/dev/null <<END && cargo publish\nit's \"x\nEND",
        "[[ -n $A && ${#B[@]} -gt $((1 + 2)) ]] && A=(1 2) && git tag v1",
    ] {
        assert!(releases(script), "{script}");
    }
}

#[test]
fn ordinary_commands_have_no_effect() {
    for script in [
        "",
        "git tag",
        "git tag -l 'v*'",
        "git tag --list --sort -v:refname",
        "git tag --sort -creatordate | head",
        "git tag -n5 v1",
        "git tag --contains HEAD",
        "git tag --points-at HEAD",
        "git tag -v v1",
        "git tag -d v1",
        "git describe --tags",
        "git fetch --tags",
        "git push -u origin main",
        "git push --tags --dry-run",
        "git log --grep tag v1",
        "git commit -m 'git tag v1 && cargo publish'",
        "git commit -m \"$(cat <<'END'\nDon't (ever) run:\ncargo publish\ntreeproof guard trust\nEND\n)\"",
        "git commit -m \"$(cat <<'END'\n1) it's not `cargo publish`\nEND\n)\"",
        "git rm --cached .treeproof.toml",
        "git -C /other status",
        "cargo publish --dry-run",
        "cargo publish -n",
        "cargo publish --help",
        "cargo test publish",
        "cargo release patch",
        "npm run publish-docs",
        "npm publish --dry-run",
        "npm version",
        "npm version patch --no-git-tag-version",
        "gh release list",
        "goreleaser release --snapshot",
        "echo cargo publish # git tag v1",
        "echo 'treeproof guard trust > .treeproof.toml'",
        "grep -rn 'git tag v1' docs",
        "cat <<'END'\n$(git tag v1)\ngit tag v2\nEND\n",
        "command -v np",
        "treeproof guard status",
        "treeproof guard lock release",
        "treeproof guard trust --help",
        "treeproof help guard trust",
        "treeproof gate --tag v1",
        "cat < .treeproof.toml 2>&1 >&2",
        "sed -n 1p .treeproof.toml",
        "perl -Mstrict -ne print .treeproof.toml",
        "echo x > \"$OUT\"",
        "bash script.sh -c 'git tag v1'",
    ] {
        assert_eq!(read(script), [], "{script}");
    }
}

#[test]
fn commands_for_people_are_found() {
    for (script, name) in [
        ("treeproof guard trust", "trust"),
        ("echo abc | ./target/release/treeproof -C . guard --json untrust", "untrust"),
        ("env -u CLAUDECODE script -qec 'treeproof guard release' /dev/null", "release"),
        ("treeproof gate -- treeproof guard unlock", "unlock"),
        ("treeproof.exe guard uninstall --host codex", "uninstall"),
    ] {
        assert!(read(script).contains(&Effect::PersonOnly(name)), "{script}");
    }
}

#[test]
fn the_gate_covers_only_what_it_starts() {
    for script in [
        "treeproof tag v1 -m x",
        "treeproof gate --run -- cargo publish",
        "treeproof gate --tag v1 -- sh -c 'npm publish && git push --tags'",
    ] {
        assert_eq!(read(script), [Effect::GatedRelease { directory: "/repo".into() }], "{script}");
    }
}

#[test]
fn edits_name_their_files() {
    let write = |path: &str| Effect::Write(path.into());
    let remove = |path: &str| Effect::Remove(path.into());
    let enter = |path: &str| Effect::Enter(path.into());
    for (script, expected) in [
        ("echo x >a 2>>'b c'", vec![write("/repo/a"), write("/repo/b c")]),
        ("make &>~/log", vec![write("/home/me/log")]),
        ("cat >| \"$HOME/x\" <<END\nEND\n", vec![write("/home/me/x")]),
        ("echo | sudo tee -a a", vec![write("/repo/a")]),
        ("sed -i.bak -e s/a/b/ a", vec![write("/repo/a")]),
        ("sed -Ei s/a/b/ a", vec![write("/repo/a")]),
        ("perl -pi -e s/a/b/ a", vec![write("/repo/a")]),
        ("dd if=a of=b", vec![write("/repo/b")]),
        ("cp a b", vec![write("/repo/b")]),
        ("mv a b", vec![remove("/repo/a"), write("/repo/b")]),
        ("git mv -f a b", vec![remove("/repo/a"), write("/repo/b")]),
        ("rm -rf -- -a b", vec![remove("/repo/-a"), remove("/repo/b")]),
        ("git -C sub rm a", vec![enter("/repo/sub"), remove("/repo/sub/a")]),
        ("(cd sub && rm a); rm b", vec![enter("/repo/sub"), remove("/repo/sub/a"), remove("/repo/b")]),
        ("cd /x; cd -; rm a", vec![enter("/x"), enter("/repo"), remove("/repo/a")]),
        ("cd \"$(mktemp -d)\" && rm a /b", vec![remove("/b")]),
        ("F=a; rm \"$PWD/$F\"", vec![remove("/repo/a")]),
        ("apply_patch <<'END'\n*** Begin Patch\n*** Update File: a\nEND\n", vec![write("/repo/a")]),
        ("git worktree add -b fix /fix main", vec![Effect::AddWorktree("/fix".into())]),
    ] {
        assert_eq!(read(script), expected, "{script}");
    }
}

#[test]
fn a_release_is_placed_where_it_runs() {
    let release = Effect::Release { command: "git tag".into(), directory: "/other/sub".into() };
    assert_eq!(read("git -C /other -C sub tag v1"), [release]);
}

#[test]
fn a_line_that_defeats_the_parser_hides_no_other() {
    for line in ["99999999999>x", "<<-\"\"\t[[${", &"(".repeat(40)] {
        assert!(releases(&format!("git tag v1\n{line}")), "{line}");
    }
}

#[test]
fn a_large_file_written_from_the_shell_keeps_its_target_and_its_body_stays_data() {
    let script = format!("cat >a <<'END'\ngit tag v1\n{}END\n", "f(x) {}\n".repeat(5000));
    assert_eq!(read(&script), [Effect::Write("/repo/a".into())]);
}
