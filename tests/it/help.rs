//! Completions and man pages, as the programs that read them see them.

use crate::sandbox::Sandbox;

#[test]
fn bash_completes_commands_and_values() {
    let complete = |words: &str| {
        Sandbox::empty().sh(&format!(
            r#"treeproof completions bash >script; . ./script; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _treeproof treeproof "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[*]}}""#
        ))
    };
    assert_eq!(complete("treeproof guard doc"), "doctor");
    assert_eq!(complete("treeproof check --allow sp"), "sparse");
}

#[test]
fn each_shell_gets_a_script_and_a_failed_write_is_an_error() {
    let sandbox = Sandbox::empty();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        sandbox.treeproof(&["completions", shell]).exits(0).says("tracked-only");
        sandbox.attempt(&format!("treeproof completions {shell} >/dev/full")).exits(2).says("cannot write");
    }
}

#[test]
fn each_command_gets_a_man_page_with_its_example() {
    let sandbox = Sandbox::empty();
    sandbox.treeproof(&["man", "share/man1"]).exits(0);
    assert_eq!(sandbox.sh("cd share/man1; ls treeproof.1 treeproof-guard-trust.1 | wc -l").trim(), "2");
    assert_eq!(sandbox.sh("grep -L Example share/man1/* || true"), "");
}
