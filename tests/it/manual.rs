//! Runs the examples of the README and the manual. Each page is one shell session in an empty folder.
//!
//! In a `console` block or an HTML comment, `$ ` starts a command. The lines after it are
//! its output, in which `...` stands for any text. Another block whose first line is `# PATH` is written there.

use std::fs;
use std::path::Path;

use crate::sandbox::{Ran, Sandbox};

const TOP: &str = env!("CARGO_MANIFEST_DIR");
/// Fixed dates give the same commit ids every time.
const PRELUDE: &str = "exec 2>&1; export GIT_{AUTHOR,COMMITTER}_DATE='2027-01-01T00:00:00Z'\n";
/// Marks the end of a command's output, and keeps its exit code for the next.
const SEPARATOR: &str = "code=$?; printf '\\036'; (exit $code)\n";

struct Step {
    command: String,
    output: Vec<String>,
}

fn steps(page: &str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    let mut lines = page.lines();
    while let Some(opener) = lines.find(|line| line.starts_with("```") || *line == "<!--") {
        let block: Vec<_> = lines.by_ref().take_while(|line| !matches!(*line, "```" | "-->")).collect();
        if matches!(opener, "```console" | "<!--") {
            for line in block {
                match line.strip_prefix("$ ") {
                    Some(command) => steps.push(Step { command: command.into(), output: Vec::new() }),
                    None => steps.last_mut().unwrap().output.push(line.into()),
                }
            }
        } else if let Some(path) = block[0].strip_prefix("# ").filter(|path| !path.contains(' ')) {
            let command =
                format!("mkdir -p $(dirname {path}); cat >{path} <<'END'\n{}\nEND", block.join("\n"));
            steps.push(Step { command, output: Vec::new() });
        }
    }
    steps
}

fn fits(pattern: &str, text: &str) -> bool {
    match pattern.split_once("...") {
        None => pattern == text,
        Some((start, rest)) => text.strip_prefix(start).is_some_and(|text| {
            (0..=text.len()).filter_map(|skipped| text.get(skipped..)).any(|text| fits(rest, text))
        }),
    }
}

fn pages() -> Vec<(String, String)> {
    let docs = fs::read_dir(format!("{TOP}/docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let names = docs.map(|name| format!("docs/{}", name.display())).filter(|name| name.ends_with(".md"));
    let names = names.chain(["README.md", "SECURITY.md", "CHANGELOG.md"].map(String::from));
    names.map(|name| (fs::read_to_string(format!("{TOP}/{name}")).unwrap(), name)).collect()
}

#[test]
fn each_example_prints_what_its_page_shows() {
    let (mut faults, mut commands) = (String::new(), 0);
    for (page, name) in pages() {
        let (sandbox, steps) = (Sandbox::empty(), steps(&page));
        if !sandbox.can("hash jq ssh-keygen") {
            return;
        }
        let script: String = steps.iter().map(|step| format!("{}\n{SEPARATOR}", step.command)).collect();
        let mut bash = sandbox.command("bash");
        let ran = Ran::from(bash.args(["-c", &format!("{PRELUDE}{script}")]).output().unwrap());
        assert_eq!(ran.stdout.matches('\x1e').count(), steps.len(), "{name} ended early: {ran:#?}");
        for (step, printed) in steps.iter().zip(ran.stdout.split('\x1e')) {
            if !fits(step.output.join("\n").trim_end(), printed.trim_end()) {
                faults += &format!("{name}: $ {}\n{printed}\n", step.command);
            }
        }
        commands += steps.len();
    }
    assert!(faults.is_empty() && commands > 0, "these printed something else:\n\n{faults}");
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let anchor = |line: &str| {
        let words = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    for (page, name) in pages() {
        let links = page.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0);
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let here = Path::new(TOP).join(&name);
            let target = if file.is_empty() { here } else { here.with_file_name(file) };
            assert!(target.exists(), "{name} links to {link}");
            let has_heading =
                |text: String| text.lines().any(|line| line.starts_with('#') && anchor(line) == heading);
            assert!(
                heading.is_empty() || has_heading(fs::read_to_string(target).unwrap()),
                "{name} links to {link}"
            );
        }
    }
}

#[test]
fn actionlint_accepts_the_workflows_of_the_manual() {
    let sandbox = Sandbox::new();
    if sandbox.can("actionlint -version") {
        let steps = pages().into_iter().flat_map(|(page, _)| steps(&page));
        steps
            .filter(|step| step.command.contains("cat >.github/workflows/"))
            .for_each(|step| drop(sandbox.sh(&step.command)));
        sandbox.sh("actionlint .github/workflows/*");
    }
}
