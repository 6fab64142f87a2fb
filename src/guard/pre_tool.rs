//! Before a tool call: a few small reads, and no measuring.

use std::path::{Path, PathBuf};

use super::event::{Answer, ToolCall};
use super::holds::Holds;
use super::locks::Locks;
use super::shell::{self, Effect};
use super::visit::{Guarded, Visit};
use super::work_tree::{WorkTree, is_absent};
use super::{Hook, paths};
use crate::policy;
use crate::store::Stored;
use crate::text::quoted_path;

/// Where the hosts keep their hooks.
pub(crate) struct HookSettings {
    /// Relative to the top of a work tree.
    pub(crate) in_project: Vec<&'static str>,
    pub(crate) of_user: Vec<PathBuf>,
}

/// The variables that a command may use to spell a protected path.
const PATH_VARIABLES: [&str; 6] = [
    "HOME",
    "XDG_STATE_HOME",
    "TREEPROOF_STATE_DIR",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
];

const STORE: &str = "the guard's own record";
const SETTINGS: &str = "where the guard's hooks are set";
const GIT: &str = "part of the repository's Git configuration";

pub(crate) fn pre_tool(visit: &Visit, settings: &HookSettings) -> Answer {
    let current = &visit.event.directories[0];
    let effects = effects(visit, current);
    let mut trees = visit.guarded();
    let at_home = trees.len();
    visit.add_guarded(&mut trees, worked_in(&effects, current));

    let rules = Rules { visit, settings, trees: &trees };
    let unreadable = visit.event.tool == ToolCall::Edit(Vec::new()) && rules.session_is_guarded();
    let denial = effects.iter().find_map(|effect| rules.denial(effect)).or_else(|| {
        unreadable
            .then(|| "the call does not say which file it edits. Name the file, or use another tool.".into())
    });
    let asks = effects
        .iter()
        .any(|it| matches!(it, Effect::GatedRelease { directory } if rules.is_gated(directory)));

    let says_nothing = visit.event.session.is_none() && visit.event.tool == ToolCall::Other;
    for guarded in &trees[..if denial.is_some() { at_home } else { trees.len() }] {
        visit.fired(Hook::PreTool, &guarded.tree);
        // Were the tree not held now, the next prompt would take this call's edits for its baseline.
        if !guarded.is_held_by(&visit.session) && !says_nothing {
            visit.hold(Hook::PreTool, &guarded.tree);
        }
    }
    if let Some(reason) = denial {
        trees.iter().take(1).for_each(|guarded| visit.log(Hook::PreTool, &guarded.tree, "denied", &reason));
        Answer::Deny(format!("treeproof: {reason}"))
    } else if asks {
        Answer::Ask("treeproof: this tags or publishes, if the release gate holds. Go ahead?".into())
    } else {
        Answer::Silent
    }
}

fn effects(visit: &Visit, current: &Path) -> Vec<Effect> {
    match &visit.event.tool {
        ToolCall::Other => Vec::new(),
        ToolCall::Edit(files) => files.iter().map(|file| Effect::Write(current.join(file))).collect(),
        ToolCall::Shell { script, directory } => {
            let known = |name: &&str| Some((name.to_string(), std::env::var(name).ok()?));
            let variables = Vec::from_iter(PATH_VARIABLES.iter().filter_map(known));
            let directory = directory.as_ref().map(|directory| current.join(directory));
            let mut effects = shell::effects(script, directory.as_deref().unwrap_or(current), &variables);
            effects.extend(directory.map(Effect::Enter));
            effects
        }
    }
}

/// The work trees that the call enters or edits, with any that it creates on the way.
fn worked_in(effects: &[Effect], current: &Path) -> Vec<WorkTree> {
    let mut added = Vec::new();
    let mut trees = Vec::new();
    for effect in effects {
        match effect {
            Effect::AddWorktree(root) => added.push(paths::resolve(root)),
            Effect::Write(path) | Effect::Remove(path) | Effect::Enter(path) => {
                match added.iter().find(|root| paths::resolve(path).starts_with(root) && is_absent(root)) {
                    Some(root) => {
                        let parent = WorkTree::around(current).into_iter().next();
                        trees.extend(parent.map(|parent| WorkTree { root: root.clone(), ..parent }));
                    }
                    None => trees.extend(WorkTree::around(path)),
                }
            }
            Effect::PersonOnly(_) | Effect::Release { .. } | Effect::GatedRelease { .. } => {}
        }
    }
    trees
}

struct Rules<'a> {
    visit: &'a Visit<'a>,
    settings: &'a HookSettings,
    trees: &'a [Guarded],
}

/// A path that a call changes.
struct Target {
    path: PathBuf,
    /// All that lies under it goes too.
    removed: bool,
}

impl Rules<'_> {
    fn denial(&self, effect: &Effect) -> Option<String> {
        match effect {
            Effect::PersonOnly(command) => Some(format!(
                "`treeproof guard {command}` is for a person. Ask them to run it in their own terminal."
            )),
            Effect::Release { command, directory } if self.is_gated(directory) => Some(format!(
                "`{command}` would go past this project's release gate. Make a tag with `treeproof tag NAME`, \
                 and publish with `treeproof gate -- COMMAND`."
            )),
            // A tool may write through a link, or replace it.
            Effect::Write(path) => self
                .protected(&Target { path: paths::resolve(path), removed: false })
                .or_else(|| self.protected(&Target { path: paths::resolve_parent(path), removed: false })),
            Effect::Remove(path) => {
                self.protected(&Target { path: paths::resolve_parent(path), removed: true })
            }
            Effect::Release { .. }
            | Effect::GatedRelease { .. }
            | Effect::Enter(_)
            | Effect::AddWorktree(_) => None,
        }
    }

    /// Whether the policy of the repository at `directory` has `[release]`, or may have had.
    fn is_gated(&self, directory: &Path) -> bool {
        let mut nearest = Vec::new();
        self.visit.add_guarded(&mut nearest, WorkTree::around(directory).into_iter().take(1));
        nearest.iter().any(|it| it.enrolment.rules(&it.tree).is_some_and(|policy| policy.release.is_some()))
    }

    fn session_is_guarded(&self) -> bool {
        let names_session = |stored: &Stored<Holds>| match stored {
            Stored::Intact(holds) => holds.sessions.contains_key(&self.visit.session),
            Stored::Absent | Stored::Damaged(_) => false,
        };
        !self.trees.is_empty() || self.visit.store.all().is_ok_and(|all| all.iter().any(names_session))
    }

    fn protected(&self, target: &Target) -> Option<String> {
        let role = if target.reaches(self.visit.store.directory()) {
            STORE
        } else if self.settings.of_user.iter().any(|file| target.reaches(file)) && self.session_is_guarded() {
            SETTINGS
        } else {
            self.trees.iter().find_map(|guarded| self.role_in(guarded, target))?
        };
        let verb = if target.removed && target.path.is_dir() { "holds a file that is" } else { "is" };
        Some(format!(
            "{} {verb} {role}, so only a person may change it. Leave it as it is; if it must change, say why.",
            quoted_path(&target.path)
        ))
    }

    fn role_in(&self, guarded: &Guarded, target: &Target) -> Option<&'static str> {
        let WorkTree { root, repository } = &guarded.tree;
        if guarded.tree.root.starts_with(&target.path) && !repository.starts_with(&target.path) {
            // A linked worktree may be removed as a whole.
            return None;
        }
        if ["config", "config.worktree", "hooks"].iter().any(|name| target.reaches(&repository.join(name)))
            || target.path == root.join(".git")
            || (target.path.starts_with(repository) && target.path.ends_with("config.worktree"))
        {
            return Some(GIT);
        }
        if target.reaches(&root.join(policy::FILE_NAME)) {
            return Some("the policy that this work is judged by");
        }
        if self.settings.in_project.iter().any(|file| target.reaches(&root.join(file))) {
            return Some(SETTINGS);
        }
        let relative = target.path.strip_prefix(root).ok()?.iter().map(|name| name.as_encoded_bytes());
        let relative = bstr::join("/", relative);
        if guarded.enrolment.pins(&guarded.tree, &relative, target.removed) {
            return Some("pinned as part of a check");
        }
        match Locks::read(self.visit.store, &guarded.tree) {
            Stored::Intact(locks) if locks.files.include(&relative, target.removed) => {
                Some("locked until the checks pass")
            }
            // A damaged lock refuses the stop.
            Stored::Intact(_) | Stored::Absent | Stored::Damaged(_) => None,
        }
    }
}

impl Target {
    /// Whether it changes `protected` or something in it, by that name or by the name that a link leads to.
    fn reaches(&self, protected: &Path) -> bool {
        let overlaps = |protected: &Path| {
            lies_in(&self.path, protected)
                || (self.removed && lies_in(protected, &self.path) && !is_absent(protected))
        };
        overlaps(protected) || (!is_absent(protected) && overlaps(&paths::resolve(protected)))
    }
}

/// Case is disregarded, as the usual file systems of macOS and Windows do.
fn lies_in(path: &Path, folder: &Path) -> bool {
    let mut names = path.iter();
    folder.iter().all(|expected| names.next().is_some_and(|name| name.eq_ignore_ascii_case(expected)))
}
