//! A proof that others can verify: an in-toto statement in a DSSE envelope, signed with an SSH key.

mod envelope;
mod ssh;
mod statement;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub(crate) use envelope::Envelope;
use envelope::{PAYLOAD_TYPE, Signature};
use serde::de::{DeserializeOwned, IgnoredAny};
use statement::{PREDICATE_TYPE, STATEMENT_TYPE};
pub(crate) use statement::{PassedCheck, Predicate, Statement};

use super::Proven;
use super::condition::{Condition, Subject};
use crate::policy::Policy;
use crate::repo::Commit;
use crate::run::definition;
use crate::text::{inert, quoted, quoted_path};

const FILE_LIMIT: u64 = 16 << 20;
/// Each costs a few runs of ssh-keygen.
const SIGNATURE_LIMIT: usize = 16;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("the proof has no signature, so nothing says who made it")]
    Unsigned,
    #[error("the file is not a treeproof proof: {}", inert(.0.as_bytes()))]
    Malformed(String),
    #[error("cannot read the {what} {}: {source}", quoted_path(path))]
    Unreadable { what: &'static str, path: PathBuf, source: io::Error },
    #[error("cannot run ssh-keygen: {0}")]
    Ssh(io::Error),
    #[error("ssh-keygen could not sign: {0}")]
    Signing(String),
}

/// The proof was examined, and does not count.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("the signature does not match: the proof was altered after it was signed")]
    Altered,
    #[error("the key that signed the proof is not trusted by the allowed signers ({0})")]
    Untrusted(String),
    #[error("the signature is for the namespace {}, not {}", quoted(.0), ssh::NAMESPACE)]
    Namespace(Vec<u8>),
    #[error("the proof's signature is damaged, or is not an SSH signature")]
    NotSsh,
    #[error("the proof is for another commit, {}", quoted(.0.as_bytes()))]
    Commit(String),
    #[error("the proof is for another tree, {}", quoted(.0.as_bytes()))]
    Tree(String),
    #[error("the proof is for another definition of check {} than the commit has", quoted(.0.as_bytes()))]
    Definition(String),
}

impl Error {
    pub(crate) fn condition(&self) -> Condition {
        const AGAIN: &str = "Make a proof of this commit with `treeproof prove --sign-key KEY`.";
        match self {
            Self::Refused(Refusal::Untrusted(_)) => Subject::Proof.refused(self).remedy(
                "If you trust that key, add `NAME namespaces=\"treeproof\" PUBLIC-KEY` to the signers file.",
            ),
            Self::Refused(_) => Subject::Proof.refused(self).remedy(AGAIN),
            Self::Unsigned | Self::Malformed(_) => Subject::Proof.not_measured(self).remedy(AGAIN),
            Self::Unreadable { .. } | Self::Ssh(_) | Self::Signing(_) => Subject::Proof.not_measured(self),
        }
    }
}

/// The content of a proof's file. Without a key it is unsigned.
pub(crate) fn write(proven: &Proven, key: Option<&Path>) -> Result<Vec<u8>, Error> {
    let payload = serde_json::to_vec(&Statement::from(proven)).expect("a statement is plain data");
    let mut envelope = Envelope { payload, payload_type: PAYLOAD_TYPE.to_owned(), signatures: Vec::new() };
    if let Some(key) = key {
        envelope.signatures.push(Signature { sig: ssh::sign(&envelope.signed_bytes(), key)? });
    }
    let mut text = serde_json::to_vec(&envelope).expect("an envelope is strings");
    text.push(b'\n');
    Ok(text)
}

/// A proof with a trusted signature, for the commit that it was held against.
pub(crate) struct Accepted {
    pub(crate) signer: String,
    pub(crate) predicate: Predicate,
}

impl Accepted {
    pub(crate) fn summary(&self) -> String {
        let Predicate { allowed, scope, checks_waived, .. } = &self.predicate;
        let mut text =
            format!("the proof is for this commit, and signed by {}", quoted(self.signer.as_bytes()));
        text.extend(checks_waived.then_some("; its checks were waived"));
        text.extend(allowed.iter().map(|allowance| format!("; it allows {}", allowance.name())));
        text.extend(scope.iter().map(|pathspec| format!("; its scope has {}", quoted(pathspec.as_bytes()))));
        text
    }
}

/// `policy` is the commit's. The payload is not parsed before its signature is trusted.
pub(crate) fn verify(
    file: &Path,
    signers: &Path,
    commit: &Commit,
    policy: &Policy,
) -> Result<Accepted, Error> {
    let text = read("proof", file)?;
    let envelope: Envelope = parse(&text)?;
    let signer = trusted_signer(&envelope, &read("allowed signers", signers)?)?;

    let kind: Statement<IgnoredAny> = parse(&envelope.payload)?;
    let types = [&envelope.payload_type, &kind.statement_type, &kind.predicate_type];
    if let Some((other, _)) = types
        .into_iter()
        .zip([PAYLOAD_TYPE, STATEMENT_TYPE, PREDICATE_TYPE])
        .find(|(found, ours)| found != ours)
    {
        return Err(Error::Malformed(format!("it is of the type {other}")));
    }
    let statement: Statement = parse(&envelope.payload)?;
    let predicate = statement.predicate;
    let ids = &statement.subject.first().ok_or_else(|| Error::Malformed("it has no subject".into()))?.digest;
    let other = |stated: [&String; 2], id: String| stated.into_iter().find(|stated| **stated != id).cloned();
    let is_redefined = |check: &&PassedCheck| {
        policy.checks.get(&check.name).map(definition).as_ref() != Some(&check.definition)
    };
    let refusal = (other([&ids.git_commit, &predicate.commit], commit.id.to_string()).map(Refusal::Commit))
        .or_else(|| other([&ids.git_tree, &predicate.tree], commit.tree.to_string()).map(Refusal::Tree))
        .or_else(|| {
            predicate.checks.iter().find(is_redefined).map(|check| Refusal::Definition(check.name.clone()))
        });
    refusal.map_or(Ok(Accepted { signer, predicate }), |refusal| Err(refusal.into()))
}

/// One good signature is enough.
fn trusted_signer(envelope: &Envelope, signers: &[u8]) -> Result<String, Error> {
    if envelope.signatures.len() > SIGNATURE_LIMIT {
        return Err(Error::Malformed(format!("it is over the limit of {SIGNATURE_LIMIT} signatures")));
    }
    let message = envelope.signed_bytes();
    let mut verdict = Err(Error::Unsigned);
    for signature in &envelope.signatures {
        verdict = ssh::verify(&message, &signature.sig, signers);
        if !matches!(verdict, Err(Error::Refused(_))) {
            break;
        }
    }
    verdict
}

/// Reads once, so that the file may be a pipe, as in `--signers <(echo "$SIGNERS")`.
fn read(what: &'static str, path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let source = match File::open(path).and_then(|file| file.take(FILE_LIMIT + 1).read_to_end(&mut bytes)) {
        Ok(size) if size as u64 > FILE_LIMIT => io::Error::other("it is over the limit of 16 MiB"),
        Ok(_) => match str::from_utf8(&bytes) {
            Ok(text) => return Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").into_bytes()),
            Err(_) => io::Error::other("it is not UTF-8; save it as UTF-8"),
        },
        Err(error) => error,
    };
    Err(Error::Unreadable { what, path: path.to_owned(), source })
}

fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(json).map_err(|error| Error::Malformed(error.to_string()))
}
