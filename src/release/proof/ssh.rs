//! SSH signatures, made and judged by `ssh-keygen -Y`.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bstr::ByteSlice;
use tempfile::TempDir;

use super::{Error, Refusal};
use crate::release::condition::one_line;

pub(super) const NAMESPACE: &str = "treeproof";

/// Returns the armored signature. `key` is a private key, or the public half of one in the agent.
pub(super) fn sign(message: &[u8], key: &Path) -> Result<Vec<u8>, Error> {
    let scratch = Scratch::holding(message).map_err(Error::Ssh)?;
    // The message is a file, which leaves standard input for a passphrase.
    let mut command = ssh_keygen("sign");
    command.args(["-n", NAMESPACE, "-f"]).arg(key).arg(scratch.message()).stdin(Stdio::inherit());
    let output = command.output().map_err(Error::Ssh)?;
    if !output.status.success() {
        return Err(Error::Signing(one_line(&output.stderr)));
    }
    fs::read(scratch.signature()).map_err(Error::Ssh)
}

/// Returns the principal whom `signers` trusts for this signature.
pub(super) fn verify(message: &[u8], signature: &[u8], signers: &[u8]) -> Result<String, Error> {
    match namespace(signature) {
        Some(namespace) if namespace == NAMESPACE.as_bytes() => {}
        Some(other) => return Err(Refusal::Namespace(other).into()),
        None => return Err(Refusal::NotSsh.into()),
    }
    let scratch = Scratch::holding(message).map_err(Error::Ssh)?;
    let allowed = scratch.0.path().join("allowed_signers");
    fs::write(scratch.signature(), signature)
        .and_then(|()| fs::write(&allowed, signers))
        .map_err(Error::Ssh)?;
    let ask = |action, arguments: &[&OsStr]| scratch.ask(action, arguments).map_err(Error::Ssh);
    let [n, namespace, f, i] = ["-n", NAMESPACE, "-f", "-I"].map(OsStr::new);

    let found = ask("find-principals", &[f, allowed.as_ref()])?;
    let principals = String::from_utf8_lossy(&found.stdout);
    let mut complaint = found.stderr;
    for principal in principals.lines().filter(|line| !line.is_empty()) {
        let verified = ask("verify", &[n, namespace, f, allowed.as_ref(), i, principal.as_ref()])?;
        if verified.status.success() {
            return Ok(principal.to_owned());
        }
        complaint = verified.stderr;
    }
    // Refused either way; this only picks the message.
    if ask("check-novalidate", &[n, namespace])?.status.success() {
        let complaint = complaint.replace(allowed.as_os_str().as_encoded_bytes(), "signers file");
        Err(Refusal::Untrusted(one_line(&complaint)).into())
    } else {
        Err(Refusal::Altered.into())
    }
}

/// The blob is `SSHSIG`, a version, then strings with 32-bit lengths: the public key and the namespace.
fn namespace(armored: &[u8]) -> Option<Vec<u8>> {
    fn string(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
        let (length, rest) = bytes.split_first_chunk()?;
        rest.split_at_checked(u32::from_be_bytes(*length) as usize)
    }
    let body = armored.trim_ascii().strip_prefix(b"-----BEGIN SSH SIGNATURE-----")?;
    let body = body.strip_suffix(b"-----END SSH SIGNATURE-----")?;
    let blob = STANDARD.decode(bstr::concat(body.lines())).ok()?;
    let (_key, rest) = string(blob.strip_prefix(b"SSHSIG\0\0\0\x01")?)?;
    Some(string(rest)?.0.to_vec())
}

fn ssh_keygen(action: &str) -> Command {
    let mut command = Command::new("ssh-keygen");
    command.args(["-Y", action]);
    command
}

struct Scratch(TempDir);

impl Scratch {
    fn holding(message: &[u8]) -> io::Result<Self> {
        let scratch = Self(TempDir::with_prefix("treeproof-")?);
        fs::write(scratch.message(), message)?;
        Ok(scratch)
    }

    fn message(&self) -> PathBuf {
        self.0.path().join("proof")
    }

    /// Where `ssh-keygen -Y sign` writes.
    fn signature(&self) -> PathBuf {
        self.0.path().join("proof.sig")
    }

    fn ask(&self, action: &str, arguments: &[&OsStr]) -> io::Result<Output> {
        let mut command = ssh_keygen(action);
        command.arg("-s").arg(self.signature()).args(arguments).stdin(File::open(self.message())?);
        let output = command.output()?;
        // ssh-keygen answers no with 255. Any other failure, such as a version without -Y, is no answer.
        match output.status.code() {
            Some(0 | 255) => Ok(output),
            Some(_) | None => {
                Err(io::Error::other(format!("{}; OpenSSH 8.2 or later is needed", output.status)))
            }
        }
    }
}
