use std::fs;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::{published, with_keys};
use crate::sandbox::Sandbox;

const VERIFY: &str = "treeproof verify ~/proof --signers ~/signers";
const GATE: &str = "TREEPROOF_STATE_DIR=~/empty treeproof gate --proof ~/proof --signers ~/signers";

/// A project with a signed `~/proof`.
fn proven() -> Option<Sandbox> {
    let sandbox = published("true hunter2");
    with_keys(&sandbox).then(|| {
        sandbox.sh("treeproof prove --run --sign-key ~/key -o ~/proof");
        sandbox
    })
}

fn decoded(sandbox: &Sandbox, pointer: &str) -> String {
    let envelope: Value = serde_json::from_slice(&fs::read(sandbox.home.join("proof")).unwrap()).unwrap();
    String::from_utf8(STANDARD.decode(envelope.pointer(pointer).unwrap().as_str().unwrap()).unwrap()).unwrap()
}

fn write_signed_bytes(sandbox: &Sandbox, payload: &str) {
    sandbox.write("../signed", format!("DSSEv1 28 application/vnd.in-toto+json {} {payload}", payload.len()));
}

fn signature(sandbox: &Sandbox, payload: &str, key: &str, namespace: &str) -> String {
    write_signed_bytes(sandbox, payload);
    sandbox.sh(&format!("ssh-keygen -Y sign -n {namespace} -f ~/{key} <../signed")) + "\n"
}

fn write_proof(sandbox: &Sandbox, payload: &str, signatures: &[&str]) {
    let signatures: Vec<_> = signatures.iter().map(|sig| json!({"sig": STANDARD.encode(sig)})).collect();
    let envelope = json!({"payload": STANDARD.encode(payload), "payloadType": "application/vnd.in-toto+json", "signatures": signatures});
    fs::write(sandbox.home.join("proof"), envelope.to_string()).unwrap();
}

#[test]
fn one_job_proves_and_a_shallow_clone_tags_and_pushes() {
    let Some(sandbox) = proven() else { return };
    sandbox.sh("git clone -q --depth 1 file://$PWD/../remote ../job; cd ../job; git checkout -q --detach
        export TREEPROOF_STATE_DIR=~/empty
        treeproof gate && exit 1
        treeproof verify ~/proof --signers ~/signers
        treeproof tag v1 --proof ~/proof --signers ~/signers; git push -q origin v1");
    let tag = sandbox.sh("git -C ../remote fsck --strict; git -C ../remote cat-file tag v1");
    assert!(
        tag.contains("Treeproof-Check: test") && tag.contains("Treeproof-Proof-Signer: test@example.com"),
        "{tag}"
    );
    assert_eq!(crate::run::runs(&sandbox), 1);
}

#[test]
fn the_statement_names_the_commit_and_nothing_local() {
    let Some(sandbox) = proven() else { return };
    sandbox.sh("touch notes.md; treeproof prove --run --sign-key ~/key \":(exclude)$PWD/notes.md\" >~/proof");
    let payload = decoded(&sandbox, "/payload");
    let statement: Value = serde_json::from_str(&payload).unwrap();
    let digest = json!({"gitCommit": sandbox.sh("git rev-parse HEAD"), "gitTree": sandbox.sh("git rev-parse HEAD^{tree}")});
    assert_eq!(statement["subject"][0]["digest"], digest);
    assert_eq!(statement["predicate"]["checks"][0]["name"], "test");
    assert!(
        payload.contains("notes.md")
            && !payload.contains("hunter2")
            && !payload.contains(sandbox.top.to_str().unwrap()),
        "{payload}"
    );
    sandbox.attempt(VERIFY).exits(0).says("notes.md").says("test@example.com");
}

#[test]
fn other_clients_accept_the_signature_and_the_statement() {
    let Some(sandbox) = proven() else { return };
    let payload = decoded(&sandbox, "/payload");
    write_signed_bytes(&sandbox, &payload);
    sandbox.write("../sig", decoded(&sandbox, "/signatures/0/sig"));
    sandbox.sh("ssh-keygen -Y verify -n treeproof -f ~/signers -I test@example.com -s ../sig <../signed");
    if sandbox.can("python3 -c 'import in_toto_attestation'") {
        sandbox.write("../statement", payload);
        sandbox.sh("python3 -c '
from google.protobuf import json_format
from in_toto_attestation.v1 import statement, statement_pb2
parsed = json_format.Parse(open(\"../statement\").read(), statement_pb2.Statement())
statement.Statement.copy_from_pb(parsed).validate()'");
    }
}

#[test]
fn each_bad_proof_has_its_own_message() {
    let Some(sandbox) = proven() else { return };
    let (payload, good) = (decoded(&sandbox, "/payload"), decoded(&sandbox, "/signatures/0/sig"));
    let judged = |code, message| {
        sandbox.attempt(VERIFY).exits(code).says(message);
        sandbox.attempt(GATE).exits(code).says(message);
    };
    let stranger = signature(&sandbox, &payload, "stranger", "treeproof");
    write_proof(&sandbox, &payload, &[&stranger, &good]);
    judged(0, "test@example.com");
    write_proof(&sandbox, &format!("{payload} "), &[&good]);
    judged(1, "altered");
    write_proof(&sandbox, &payload, &[&stranger]);
    judged(1, "not trusted");
    write_proof(&sandbox, &payload, &[&signature(&sandbox, &payload, "key", "git")]);
    judged(1, "namespace git");
    write_proof(&sandbox, &payload, &[]);
    judged(2, "no signature");
    for (pointer, code, message) in [
        ("/subject/0/digest/gitCommit", 1, "another commit"),
        ("/subject/0/digest/gitTree", 1, "another tree"),
        ("/predicate/commit", 1, "another commit"),
        ("/predicate/checks/0/definition", 1, "another definition"),
        ("/predicateType", 2, "not a treeproof proof"),
    ] {
        let mut statement: Value = serde_json::from_str(&payload).unwrap();
        *statement.pointer_mut(pointer).unwrap() = "0".repeat(40).into();
        let payload = statement.to_string();
        write_proof(&sandbox, &payload, &[&signature(&sandbox, &payload, "key", "treeproof")]);
        judged(code, message);
    }
    write_proof(&sandbox, &payload, &[&good]);
    sandbox.sh("echo 'test@example.com namespaces=\"git\"' $(cat ~/key.pub) >~/signers");
    judged(1, "not trusted");
    sandbox.sh("rm ~/signers");
    judged(2, "signers");
    sandbox.sh("touch ~/signers; echo '{' >~/proof");
    judged(2, "not a treeproof proof");
}

#[test]
fn a_proof_is_for_one_commit_even_with_the_same_tree() {
    let Some(sandbox) = proven() else { return };
    sandbox.sh("git commit -q --allow-empty -m next; git push -q origin main");
    sandbox.attempt(VERIFY).exits(1).says("another commit");
    sandbox.attempt(GATE).exits(1).says("another commit");
    sandbox.sh(&format!("touch dirty; {VERIFY} --commit HEAD~"));
}

#[test]
fn waived_checks_are_stated_and_satisfy_no_gate() {
    let Some(sandbox) = proven() else { return };
    sandbox.sh("treeproof prove --no-checks --sign-key ~/key -o ~/proof");
    sandbox.attempt(VERIFY).exits(0).says("waived");
    sandbox.attempt(GATE).exits(1);
}

#[test]
fn a_tag_made_from_a_proof_carries_that_proofs_allowances() {
    let Some(sandbox) = proven() else { return };
    sandbox.sh("git update-index --assume-unchanged a.txt; treeproof prove --allow index-flags --sign-key ~/key -o ~/proof
        git update-index --no-assume-unchanged a.txt; treeproof tag v1 --proof ~/proof --signers ~/signers");
    assert!(sandbox.sh("git cat-file tag v1").contains("Allow: index-flags"));
}

#[test]
fn no_proof_is_written_for_less_than_the_whole_commit() {
    let sandbox = Sandbox::new();
    sandbox.treeproof(&["prove", "-o", "../proof", "dir"]).exits(1).says("a.txt");
    sandbox.treeproof(&["prove", "-o", "../proof", ":!dir/b.txt"]).exits(1).says("dir/b.txt");
    sandbox.treeproof(&["prove", "-o", "../proof", "--sign-key", "../absent"]).exits(2);
    sandbox.write("a.txt", "edited");
    assert_eq!(sandbox.treeproof(&["prove"]).exits(1).stdout, "");
    sandbox.treeproof(&["prove", "-o", "../proof"]).exits(1);
    assert!(!sandbox.top.join("proof").exists());
}
