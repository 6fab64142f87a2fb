//! Tags: whether a name may be used, and having Git make one on a proven commit.

use std::env;
use std::fmt::{self, Display};
use std::process::{Command, Stdio};
use std::str::FromStr;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use serde::Serialize;

use super::Proven;
use super::condition::{Condition, Subject::Tag, one_line};
use crate::repo::{Error, ObjectId, Repo};
use crate::store::Store;
use crate::text::quoted;

/// The `GIT_*` variables that say who tags, and where Git and the user's settings are. Any other could
/// point Git at another repository.
const KEPT_VARIABLES: [&str; 4] = ["GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG_", "GIT_EXEC_PATH"];

/// A valid name below `refs/tags/`.
#[derive(Clone)]
pub(crate) struct TagName(String);

impl FromStr for TagName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // CI services give the full ref.
        let name = Self(text.strip_prefix("refs/tags/").unwrap_or(text).to_owned());
        let is_valid = gix::validate::reference::name(name.full().as_bytes().as_bstr()).is_ok();
        if is_valid && !name.0.starts_with('-') && name.0 != "HEAD" {
            Ok(name)
        } else {
            Err("Git does not take that as a tag's name; see `git help check-ref-format`")
        }
    }
}

impl TagName {
    fn full(&self) -> String {
        format!("refs/tags/{}", self.0)
    }
}

impl Display for TagName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        quoted(self.0.as_bytes()).fmt(out)
    }
}

/// A paragraph of a tag's message that cannot pass for our trailers or for a signature.
#[derive(Clone)]
pub(crate) struct Message(String);

impl FromStr for Message {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_trailer = |line: &str| {
            let key = line.split_once(':').map(|(key, _)| key.trim().to_ascii_lowercase());
            key.is_some_and(|key| key.starts_with("treeproof-") && !key.contains(' '))
        };
        if text.lines().any(|line| is_trailer(line) || line.starts_with("-----BEGIN ")) {
            return Err("a line of the message looks like a Treeproof- trailer or the start of a signature");
        }
        Ok(Self(text.trim().to_owned()))
    }
}

pub(super) fn judge(
    repo: &Repo,
    commit: ObjectId,
    name: &TagName,
    must_be_free: bool,
    remote: &str,
) -> Result<Condition, Error> {
    const CHOOSE: &str = "Choose another name; treeproof never moves a tag.";
    let full = name.full();
    let Some(id) = repo.reference(full.as_bytes())? else {
        return Ok(match clash(repo, name)? {
            Some(other) => {
                Tag.refused(format_args!("{name} cannot exist beside {}", quoted(&other))).remedy(CHOOSE)
            }
            None => Tag.held(format_args!("the tag name {name} is free in this clone")),
        });
    };
    let refetch = format!("git fetch --force {}", shell_words::join([remote, &format!("{full}:{full}")]));
    Ok(match (repo.peel(id)?, repo.annotated_tag(id)?) {
        (None, _) => Tag.refused(format_args!("the tag {name} is on a tree or a blob")).remedy(CHOOSE),
        (Some(other), _) if other != commit => Tag
            .refused(format_args!("the tag {name} is on another commit, {other}"))
            .remedy(format_args!("Choose another name, or release that commit: `git checkout {other}`.")),
        (_, Some(tag)) if tag.name != name.0 => Tag
            .refused(format_args!("{name} holds the tag object of {}", quoted(&tag.name)))
            .remedy(format_args!("Choose another name, or get the remote's tag: `{refetch}`.")),
        (_, _) if must_be_free => {
            Tag.refused(format_args!("the tag {name} is on this commit already")).remedy(CHOOSE)
        }
        (_, Some(_)) => Tag.held(format_args!("the annotated tag {name} is on this commit")),
        (_, None) => Tag
            .held(format_args!("the lightweight tag {name} is on this commit"))
            .remedy(format_args!("If the checkout dropped its annotation, run `{refetch}`.")),
    })
}

/// A ref cannot also be a folder of refs.
fn clash(repo: &Repo, name: &TagName) -> Result<Option<Vec<u8>>, Error> {
    for (slash, _) in name.0.match_indices('/') {
        let above = TagName(name.0[..slash].to_owned()).full().into_bytes();
        if gix::validate::reference::name(above.as_bstr()).is_ok() && repo.reference(&above)?.is_some() {
            return Ok(Some(above));
        }
    }
    Ok(repo
        .references(format!("{}/", name.full()).as_bytes())?
        .into_iter()
        .next()
        .map(|(below, _)| below.into()))
}

/// A tag that was made and read back.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct TagReport {
    pub(crate) name: String,
    /// The id of the tag object.
    pub(crate) id: String,
    pub(crate) signed: bool,
}

/// An error is the condition that failed at the last moment.
pub(crate) fn make_tag(
    proven: &Proven,
    name: &TagName,
    paragraphs: &[Message],
    sign: bool,
) -> Result<TagReport, Condition> {
    let Proven { repo, commit, .. } = proven;
    let unreadable = |error| Tag.judged(Err(error));
    // Git alone lets only one racer make the ref. Taking turns also spares the loser's stray object.
    let key = repo.location().common_dir.as_os_str().as_encoded_bytes();
    let _turn = Store::for_work_tree(&repo.location().root)
        .and_then(|store| store.lock("tag", key, Instant::now() + Duration::from_secs(60)));

    let trailers = trailers(proven);
    let mut text: Vec<_> =
        paragraphs.iter().map(|paragraph| &*paragraph.0).filter(|text| !text.is_empty()).collect();
    if text.is_empty() {
        text.push(&name.0);
    }
    text.push(&trailers);
    // A message makes it annotated. With --annotate too, Git would disregard tag.forceSignAnnotated.
    let mut arguments = vec!["tag", "--cleanup=whitespace"];
    arguments.extend(sign.then_some("--sign"));
    let (message, target) = (format!("--message={}", text.join("\n\n")), commit.id.to_string());
    arguments.extend([&*message, "--", &name.0, &target]);
    let complaint = git(repo, &arguments);

    let id = repo.reference(name.full().as_bytes()).map_err(unreadable)?;
    let (id, warnings) = match (id, complaint) {
        (Some(id), Ok(warnings)) => (id, warnings),
        (Some(_), Err(_)) => {
            return Err(Tag.refused(format_args!("another process has made the tag {name} already")));
        }
        (None, Ok(_)) => {
            return Err(Tag.not_measured(format_args!("git tag succeeded, yet this clone has no tag {name}")));
        }
        (None, Err(why)) => return Err(Tag.not_measured(format_args!("git tag failed: {why}"))),
    };
    let is_ours = |tag: &crate::repo::AnnotatedTag| {
        tag.name == name.0 && tag.target == commit.id && tag.message.contains_str(&trailers)
    };
    let Some(tag) = repo.annotated_tag(id).map_err(unreadable)?.filter(is_ours) else {
        let detail = format!("the tag {name} does not read back as it was asked for");
        return Err(Tag
            .not_measured(detail)
            .remedy("Do not push it. Look at it with `git show`, and delete it."));
    };
    // Some versions of Git go on after ssh-keygen has failed.
    if sign && !tag.is_signed {
        let left = git(repo, &["update-ref", "-d", &name.full(), &id.to_string()]).err();
        let fate =
            left.map_or_else(|| "was removed".to_owned(), |why| format!("could not be removed ({why})"));
        return Err(
            Tag.not_measured(format_args!("git did not sign the tag {name}, which {fate}: {warnings}"))
        );
    }
    Ok(TagReport { name: name.0.clone(), id: id.to_string(), signed: tag.is_signed })
}

fn trailers(proven: &Proven) -> String {
    let mut lines = vec![format!("Treeproof-Tree: {}", proven.commit.tree)];
    let mut add = |key, value: &str| lines.push(format!("Treeproof-{key}: {}", quoted(value.as_bytes())));
    match (&proven.checks[..], proven.checks_waived) {
        (_, true) => add("Checks", "waived (--no-checks)"),
        ([], false) => add("Checks", "none required"),
        (checks, false) => checks.iter().for_each(|check| add("Check", &check.name)),
    }
    proven.proof_signer.iter().for_each(|signer| add("Proof-Signer", signer));
    proven.allowed.iter().for_each(|allowance| add("Allow", allowance.name()));
    proven.scope.iter().for_each(|pathspec| add("Scope", pathspec));
    lines.join("\n")
}

/// Returns what Git said on standard error, as one line. Git finds the repository for itself, since naming it
/// would switch off Git's check of its owner; the ceiling keeps it from settling on an outer one.
fn git(repo: &Repo, arguments: &[&str]) -> Result<String, String> {
    let root = &repo.location().root;
    let mut command = Command::new("git");
    for (name, _) in env::vars_os() {
        let upper = name.to_string_lossy().to_ascii_uppercase();
        if upper.starts_with("GIT_") && !KEPT_VARIABLES.iter().any(|kept| upper.starts_with(kept)) {
            command.env_remove(name);
        }
    }
    let output = command
        .current_dir(root)
        .env("GIT_CEILING_DIRECTORIES", root.parent().unwrap_or(root))
        .env("GIT_NO_LAZY_FETCH", "1")
        .args(["--no-replace-objects", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor="])
        // Hooks can also be set up in config, which core.hooksPath does not reach.
        .args(["-c", "hook.reference-transaction.enabled=false"])
        .args(arguments)
        .stdin(Stdio::inherit())
        .output()
        .map_err(|error| format!("git could not be started: {error}"))?;
    let said = one_line(&output.stderr);
    if output.status.success() { Ok(said) } else { Err(format!("{said} ({})", output.status)) }
}
