//! A first policy for a project, from its build files.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

/// A check that a project's build files suggest.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Suggestion {
    /// The check's name.
    pub(crate) name: String,
    /// Its command.
    pub(crate) run: String,
    #[serde(skip)]
    watch: &'static [&'static str],
    #[serde(skip)]
    env: &'static [&'static str],
}

impl Suggestion {
    fn new(tool: &str, run: &str, watch: &'static [&'static str], env: &'static [&'static str]) -> Self {
        Self { name: format!("test-{tool}"), run: run.to_owned(), watch, env }
    }
}

/// One check for each language found at the top of the tree. Make is the fallback, since it mostly wraps them.
pub(crate) fn suggest(root: &Path) -> io::Result<Vec<Suggestion>> {
    let project = Project(root);
    let mut found: Vec<_> =
        [project.cargo()?, project.node()?, project.python()?, project.go()?].into_iter().flatten().collect();
    if found.is_empty() {
        found.extend(project.make()?);
    }
    if let [only] = &mut found[..] {
        only.name = "test".to_owned();
    }
    Ok(found)
}

pub(crate) fn render(suggestions: &[Suggestion]) -> String {
    let list = |items: Vec<&str>| toml::Value::from(items).to_string();
    let mut text = "# `treeproof run` runs these checks, and records a pass for the exact tree.\n".to_owned();
    for Suggestion { name, run, watch, env } in suggestions {
        text += &format!(
            "\n[checks.{name}]\nrun = {}\n# Ignored files and variables that can change the result:\n\
             watch = {}\nenv = {}\n",
            toml::Value::from(run.as_str()),
            list([".env*"].iter().chain(*watch).copied().collect()),
            list(env.to_vec()),
        );
    }
    if suggestions.is_empty() {
        text += "\n# [checks.test]\n# run = \"./run-tests\"\n# watch = [\".env*\"]\n# env = []\n";
    } else {
        let names = list(suggestions.iter().map(|suggestion| suggestion.name.as_str()).collect());
        text += &format!("\n# What must pass before an agent may stop.\n[guard]\nrequire = {names}\n");
    }
    text + "\n# What `treeproof gate` and `treeproof tag` demand, besides a pass of every check.\n\
            # [release]\n# branches = [\"main\"]\n"
}

struct Project<'a>(&'a Path);

impl Project<'_> {
    fn has(&self, name: &str) -> io::Result<bool> {
        self.0.join(name).try_exists()
    }

    fn read(&self, name: &str) -> io::Result<Option<Vec<u8>>> {
        match fs::read(self.0.join(name)) {
            Ok(bytes) => Ok(Some(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).to_vec())),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(io::Error::new(error.kind(), format!("cannot read {name}: {error}"))),
        }
    }

    fn cargo(&self) -> io::Result<Option<Suggestion>> {
        Ok(self.read("Cargo.toml")?.map(|manifest| {
            let workspace = manifest.lines().any(|line| line.trim_ascii().starts_with(b"[workspace"));
            let run = if workspace { "cargo test --workspace" } else { "cargo test" };
            let env = &["RUSTFLAGS", "RUSTDOCFLAGS", "CARGO_BUILD_TARGET"];
            Suggestion::new("cargo", run, &["Cargo.lock", ".cargo/config.toml"], env)
        }))
    }

    fn node(&self) -> io::Result<Option<Suggestion>> {
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Package {
            scripts: Scripts,
            package_manager: String,
        }
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Scripts {
            test: String,
            build: String,
        }

        let Some(bytes) = self.read("package.json")? else { return Ok(None) };
        let Package { scripts, package_manager } = serde_json::from_slice(&bytes)
            .map_err(|error| io::Error::other(format!("cannot read package.json: {error}")))?;
        // `npm init` writes a test script that only fails.
        let script = if !scripts.test.is_empty() && !scripts.test.contains("no test specified") {
            "test"
        } else if !scripts.build.is_empty() {
            "run build"
        } else {
            return Ok(None);
        };
        let uses = |tool: &str, lock_file| {
            if package_manager.is_empty() {
                self.has(lock_file)
            } else {
                Ok(package_manager.starts_with(tool))
            }
        };
        // Each tool's own record of what it installed stands for all of node_modules.
        let (tool, watch): (_, &[_]) = if uses("pnpm", "pnpm-lock.yaml")? {
            ("pnpm", &["node_modules/.pnpm/lock.yaml"])
        } else if uses("yarn", "yarn.lock")? {
            ("yarn", &["node_modules/.yarn-integrity", "node_modules/.yarn-state.yml"])
        } else {
            ("npm", &["node_modules/.package-lock.json"])
        };
        Ok(Some(Suggestion::new(
            tool,
            &format!("{tool} {script}"),
            watch,
            &["NODE_ENV", "NODE_OPTIONS", "npm_config_script_shell"],
        )))
    }

    fn python(&self) -> io::Result<Option<Suggestion>> {
        let (mut found, mut pytest) = (false, false);
        for name in ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "requirements.txt"] {
            if let Some(text) = self.read(name)? {
                found = true;
                pytest |= text.contains_str("pytest");
            }
        }
        let unittest_folder = self.unittest_folder()?;
        if !found && unittest_folder.is_none() {
            return Ok(None);
        }
        let python = if self.has("uv.lock")? {
            "uv run python"
        } else if self.has("poetry.lock")? {
            "poetry run python"
        } else if self.has(".venv/bin/python")? {
            ".venv/bin/python"
        } else if cfg!(windows) {
            "python"
        } else {
            "python3"
        };
        let run = match unittest_folder {
            Some(folder) if !pytest => format!("{python} -m unittest discover -s {folder}"),
            Some(_) | None => format!("{python} -m pytest"),
        };
        // A folder named .env is a virtual environment.
        Ok(Some(Suggestion::new("python", &run, &[":!.env/"], &["PYTHONPATH", "PYTEST_ADDOPTS"])))
    }

    /// The folder of tests, if each of them is written for unittest. That runner would pass over any other.
    fn unittest_folder(&self) -> io::Result<Option<&'static str>> {
        for folder in ["tests", "test", "."] {
            let entries = match fs::read_dir(self.0.join(folder)) {
                Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                    continue;
                }
                entries => entries?,
            };
            let mut unittest = Vec::new();
            for entry in entries {
                let entry = entry?;
                let name = entry.file_name().into_encoded_bytes();
                if name.starts_with(b"test") && name.ends_with(b".py") {
                    let text = fs::read(entry.path())?;
                    unittest.push(text.contains_str("TestCase") && !text.contains_str("pytest"));
                }
            }
            if !unittest.is_empty() {
                return Ok((!unittest.contains(&false)).then_some(folder));
            }
        }
        Ok(None)
    }

    fn go(&self) -> io::Result<Option<Suggestion>> {
        let env = &["GOFLAGS", "GOOS", "GOARCH", "CGO_ENABLED"];
        Ok(self.has("go.mod")?.then(|| Suggestion::new("go", "go test ./...", &["go.work"], env)))
    }

    fn make(&self) -> io::Result<Option<Suggestion>> {
        for name in ["GNUmakefile", "makefile", "Makefile"] {
            let Some(text) = self.read(name)? else { continue };
            let has_rule = |target: &&str| {
                let rules = text.lines().filter(|line| line.first().is_some_and(u8::is_ascii_alphabetic));
                rules.filter_map(|line| line.split_once_str(":")).any(|(targets, rest)| {
                    !rest.starts_with(b"=")
                        && !targets.contains(&b'=')
                        && targets.split(u8::is_ascii_whitespace).any(|word| word == target.as_bytes())
                })
            };
            let run =
                ["test", "check"].into_iter().find(has_rule).map_or("make".into(), |t| format!("make {t}"));
            return Ok(Some(Suggestion::new(
                "make",
                &run,
                &[],
                &["CC", "CFLAGS", "LDFLAGS", "MAKEFLAGS", "GNUMAKEFLAGS", "MAKEFILES"],
            )));
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Policy, Run};
    use super::*;

    #[test]
    fn each_kind_of_project_gets_a_valid_policy_with_its_own_command() {
        let package = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
        type Files<'a> = &'a [(&'a str, &'a str)];
        let cases: &[(Files, &[&str])] = &[
            (&[], &[]),
            (&[("Cargo.toml", "[package]"), ("Makefile", "test:")], &["cargo test"]),
            (&[("Cargo.toml", "\u{feff}[workspace]\r\n")], &["cargo test --workspace"]),
            (&[package], &["npm test"]),
            (&[package, ("yarn.lock", "")], &["yarn test"]),
            (&[package, ("pnpm-lock.yaml", "")], &["pnpm test"]),
            (
                &[("package.json", r#"{"packageManager": "pnpm@9", "scripts": {"build": "tsc"}}"#)],
                &["pnpm run build"],
            ),
            (&[("package.json", r#"{"scripts": {"test": "echo no test specified && exit 1"}}"#)], &[]),
            (&[("pyproject.toml", ""), ("uv.lock", "")], &["uv run python -m pytest"]),
            (
                &[("setup.py", ""), ("poetry.lock", ""), ("test_a.py", "TestCase")],
                &["poetry run python -m unittest discover -s ."],
            ),
            (&[("test_a.py", "TestCase"), ("uv.lock", "")], &["uv run python -m unittest discover -s ."]),
            (&[package, ("go.mod", "")], &["npm test", "go test ./..."]),
            (&[("Makefile", "test := 1\nall check: a\n\ttest: x\n")], &["make check"]),
            (&[("Makefile", "all:")], &["make"]),
        ];
        for (files, commands) in cases {
            let root = tempfile::TempDir::new().unwrap();
            files.iter().for_each(|(name, text)| fs::write(root.path().join(name), text).unwrap());
            let policy = Policy::parse(render(&suggest(root.path()).unwrap()).as_bytes()).unwrap();
            let found: Vec<_> = policy.guard_checks().iter().map(|(_, check)| check.run.clone()).collect();
            assert_eq!(found, commands.iter().map(|run| Run::Shell(run.to_string())).collect::<Vec<_>>());
        }
    }
}
