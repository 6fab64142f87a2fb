//! The guard's hooks in a host's settings file.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Host;
use super::jsonc::Text;
use crate::guard::{Hook, paths};

const SIZE_LIMIT: u64 = 16 << 20;
const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Debug, thiserror::Error)]
#[error("{path:?} was left as it is: {reason}")]
pub(crate) struct Error {
    path: PathBuf,
    reason: String,
}

/// A settings file, edited in memory until it is saved.
pub(crate) struct Settings {
    host: Host,
    path: PathBuf,
    /// What the file held, if there was one.
    original: Option<String>,
    text: Text,
}

/// One of the guard's hooks, as found in a file.
pub(crate) struct Installed {
    pointer: String,
    event: String,
    hook: Hook,
    /// The word that names the `treeproof` binary.
    pub(crate) program: String,
    timeout: Option<u64>,
}

impl Settings {
    pub(crate) fn open(host: Host, path: &Path) -> Result<Self, Error> {
        let fail = |reason| Error { path: path.to_owned(), reason };
        let original = read(path).map_err(|error| fail(error.to_string()))?;
        let body = original.as_deref().unwrap_or("").trim_start_matches(BYTE_ORDER_MARK);
        let parse = |body| Text::parse(body, host.adapter().comments).map_err(fail);
        let mut text = parse(body.to_owned())?;
        if text.value().is_null() {
            let line_end = if body.is_empty() || body.ends_with('\n') { "" } else { "\n" };
            text = parse(format!("{body}{line_end}{{}}\n"))?;
        }
        let settings = Self { host, path: path.to_owned(), original, text };
        settings.demand("", Value::is_object, "an object")?;
        settings.demand("/hooks", Value::is_object, "an object")?;
        Ok(settings)
    }

    fn fail(&self, reason: String) -> Error {
        Error { path: self.path.clone(), reason }
    }

    fn get(&self, pointer: &str) -> Option<&Value> {
        self.text.value().pointer(pointer)
    }

    fn demand(&self, pointer: &str, test: fn(&Value) -> bool, kind: &str) -> Result<(), Error> {
        if self.get(pointer).is_none_or(test) {
            return Ok(());
        }
        let name = pointer.rsplit_once('/').map_or("its content".to_owned(), |(_, key)| format!("{key:?}"));
        Err(self.fail(format!("{name} is not {kind}")))
    }

    /// The guard's hooks, in the order of each event's list.
    pub(crate) fn installed(&self) -> Vec<Installed> {
        let mut found = Vec::new();
        for (event, list) in self.get("/hooks").and_then(Value::as_object).into_iter().flatten() {
            for (index, entry) in list.as_array().into_iter().flatten().enumerate() {
                let pointer = format!("/hooks/{event}/{index}");
                let grouped = entry["hooks"].as_array().into_iter().flatten().enumerate();
                let handlers = grouped.map(|(index, handler)| (format!("{pointer}/hooks/{index}"), handler));
                for (pointer, handler) in handlers.chain([(pointer.clone(), entry)]) {
                    if let Some((program, hook)) = guard_command(handler) {
                        let timeout = timeout(handler);
                        found.push(Installed { pointer, event: event.clone(), hook, program, timeout });
                    }
                }
            }
        }
        found
    }

    /// The host's events that lack the guard's hook, or would cut it short.
    pub(crate) fn missing(&self) -> Vec<&'static str> {
        let adapter = self.host.adapter();
        let installed = self.installed();
        let lacking = adapter.registrations.iter().filter(|wanted| {
            let entry = (adapter.entry)(wanted, "", wanted.hook.host_timeout());
            let least = timeout(entry.pointer("/hooks/0").unwrap_or(&entry));
            !installed
                .iter()
                .any(|it| it.event == wanted.event && it.hook == wanted.hook && it.timeout >= least)
        });
        lacking.map(|wanted| wanted.event).collect()
    }

    /// The setting in this file that switches all hooks off, if any.
    pub(crate) fn switched_off(&self) -> Option<&'static str> {
        [
            ("/disableAllHooks", true, "disableAllHooks"),
            ("/hooksConfig/enabled", false, "hooksConfig.enabled"),
        ]
        .into_iter()
        .find(|(pointer, off, _)| self.get(pointer) == Some(&Value::Bool(*off)))
        .map(|(.., name)| name)
    }

    /// Leaves a complete set of hooks that call `program` as it is, and replaces any other.
    pub(crate) fn install(&mut self, program: &str) -> Result<(), Error> {
        if self.missing().is_empty() && self.installed().iter().all(|hook| hook.program == program) {
            return Ok(());
        }
        self.remove_hooks()?;
        let adapter = self.host.adapter();
        if adapter.versioned {
            self.ensure("", "version", &json!(1))?;
        }
        self.ensure("", "hooks", &json!({}))?;
        for registration in adapter.registrations {
            let list = format!("/hooks/{}", registration.event);
            self.ensure("/hooks", registration.event, &json!([]))?;
            self.demand(&list, Value::is_array, "a list")?;
            let command = shell_words::join([program, "hook", registration.hook.name()]);
            let entry = (adapter.entry)(registration, &command, registration.hook.host_timeout());
            self.text.append(&list, None, &entry).map_err(|reason| self.fail(reason))?;
        }
        Ok(())
    }

    fn ensure(&mut self, parent: &str, key: &str, value: &Value) -> Result<(), Error> {
        match self.get(&format!("{parent}/{key}")) {
            Some(_) => Ok(()),
            None => self.text.append(parent, Some(key), value).map_err(|reason| self.fail(reason)),
        }
    }

    /// Also removes each list, group and object that held nothing else.
    fn remove_hooks(&mut self) -> Result<(), Error> {
        while let Some(Installed { mut pointer, .. }) = self.installed().pop() {
            loop {
                self.text.remove(&pointer).map_err(|reason| self.fail(reason))?;
                let was_group_list = pointer != "/hooks" && pointer.ends_with("/hooks");
                pointer.truncate(pointer.rfind('/').unwrap_or(0));
                let emptied = self.get(&pointer).is_some_and(|left| *left == json!([]) || *left == json!({}));
                // A host that wants a version wants `hooks` beside it.
                let needed = pointer.is_empty() || (pointer == "/hooks" && self.host.adapter().versioned);
                if needed || !(emptied || was_group_list) {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Writes the file if it changed, and tells whether it did.
    pub(crate) fn save(&self) -> Result<bool, Error> {
        let marked = self.original.as_ref().is_some_and(|text| text.starts_with(BYTE_ORDER_MARK));
        let content = [if marked { BYTE_ORDER_MARK } else { "" }, self.text.as_str()].concat();
        if self.original.as_ref() == Some(&content) {
            return Ok(false);
        }
        replace(&paths::resolve(&self.path), &content).map_err(|error| self.fail(error.to_string()))?;
        Ok(true)
    }

    /// Takes the hooks out, and deletes a file that is left as `install` would begin it. Tells whether
    /// there were any.
    pub(crate) fn uninstall(mut self) -> Result<bool, Error> {
        if self.installed().is_empty() {
            return Ok(false);
        }
        self.remove_hooks()?;
        let bare = ["{}\n", "{\n  \"version\": 1,\n  \"hooks\": {}\n}\n"].contains(&self.text.as_str());
        if !bare || self.path.is_symlink() {
            return self.save();
        }
        fs::remove_file(&self.path).map_err(|error| self.fail(error.to_string()))?;
        // This stops at the first folder that holds something else.
        let _ = self.path.ancestors().skip(1).take(2).try_for_each(|folder| {
            let own = folder.ends_with("hooks")
                || folder.ends_with(".github")
                || folder.ends_with(self.host.adapter().user_folder.1);
            if own { fs::remove_dir(folder) } else { Ok(()) }
        });
        Ok(true)
    }
}

/// The program and hook of a handler whose whole command is a call of the guard.
fn guard_command(handler: &Value) -> Option<(String, Hook)> {
    let words = shell_words::split(handler["command"].as_str().or(handler["bash"].as_str())?).ok()?;
    let [program, subcommand, name, options @ ..] = words.as_slice() else { return None };
    if options.iter().any(|word| word.contains([';', '&', '|', '>'])) {
        return None;
    }
    let hook = Hook::ALL.into_iter().find(|hook| hook.name() == name)?;
    let ours = subcommand == "hook" && Path::new(program).file_name()?.to_str()?.starts_with("treeproof");
    ours.then(|| (program.clone(), hook))
}

fn timeout(handler: &Value) -> Option<u64> {
    handler["timeoutSec"].as_u64().or(handler["timeout"].as_u64())
}

fn read(path: &Path) -> io::Result<Option<String>> {
    match fs::metadata(path) {
        Ok(file) if !file.is_file() => Err(io::Error::other("it is not a regular file")),
        Ok(file) if file.len() > SIZE_LIMIT => Err(io::Error::other("it is larger than 16 MiB")),
        Ok(_) => fs::read_to_string(path).map(Some),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

/// Hosts reload their settings as they change, so they must never see half a file.
fn replace(path: &Path, content: &str) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let draft = path.with_added_extension(format!("treeproof-{}", std::process::id()));
    let mut file = fs::File::create_new(&draft)?;
    let mut write = || {
        match fs::metadata(path) {
            Ok(old) => file.set_permissions(old.permissions())?,
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
        file.write_all(content.as_bytes())?;
        file.sync_all()?;
        fs::rename(&draft, path)
    };
    write().inspect_err(|_| drop(fs::remove_file(&draft)))
}
