//! Holds what the binary prints against the JSON Schemas.

use serde_json::Value;

use crate::run::with_check;
use crate::sandbox::Sandbox;

fn violation(schema: &str, value: &Value) -> Option<String> {
    let mut schemas = boon::Schemas::new();
    let path = format!("{}/schemas/{schema}.json", env!("CARGO_MANIFEST_DIR"));
    let index = boon::Compiler::new().compile(&path, &mut schemas).unwrap();
    schemas.validate(value, index).err().map(|error| format!("{error:#}\nin {value:#}"))
}

#[track_caller]
fn assert_fits(sandbox: &Sandbox, schema: &str, script: &str) {
    let printed = sandbox.attempt(script).json();
    assert_eq!(violation(schema, &printed), None, "{script}");
    assert!(violation(schema, &serde_json::json!({})).is_some(), "{schema} accepts anything");
}

#[test]
fn each_report_fits_its_schema_whatever_the_verdict() {
    let sandbox = with_check("true", "");
    if !sandbox.can("ssh-keygen -qt ed25519 -N '' -f ~/key; echo me $(cat ~/key.pub) >~/signers; jq -n 1") {
        return;
    }
    for state in ["true", r"echo edited >>a.txt; touch $'\xff'", "rm a.txt; mkfifo a.txt"] {
        sandbox.sh(state);
        for (schema, arguments) in [
            ("check", "check --diff"),
            ("compare", "compare saved"),
            ("fingerprint", "fingerprint --save saved"),
            ("compare", "compare saved"),
            ("init", "init"),
            ("status", "status"),
            ("run", "run"),
            ("status", "status"),
            ("gate", "gate"),
            ("gate", "gate -- true"),
            ("tag", "tag v1"),
            ("prove", "prove --sign-key ~/key -o ~/proof"),
            ("verify", "verify ~/proof --signers ~/signers"),
            ("verify", "verify ~/proof --signers /dev/null"),
            ("guard-install", "guard install --user"),
            ("guard-done", "guard trust"),
            ("guard-lock", "guard lock dir"),
            ("guard-status", "guard status"),
            ("guard-log", "guard log"),
            ("guard-doctor", "guard doctor"),
        ] {
            assert_fits(&sandbox, schema, &format!("treeproof --json {arguments}"));
        }
    }
    assert_fits(&sandbox, "proof-envelope", "cat ~/proof");
    assert_fits(&sandbox, "proof-statement", "jq -r '.payload | @base64d' ~/proof");
}

#[test]
fn the_policy_schema_agrees_with_the_parser() {
    let sandbox = Sandbox::new();
    for (policy, is_valid) in [
        ("checks.a = { run = 'true', timeout = '5m', env = ['A'] }\nguard.attempts = 10", true),
        (
            "checks.a = { run = ['true'], timeout = 90 }\ncheck.allow = ['sparse']\nrelease.branches = ['main']",
            true,
        ),
        ("checks.a = { run = 'true', timeot = '5m' }", false),
        ("checks.a.run = 'true'\nguard.attempts = 11", false),
        ("checks.a.run = 'true'\ncheck.allow = ['everything']", false),
    ] {
        sandbox.write(".treeproof.toml", policy);
        sandbox.treeproof(&["run"]).exits(if is_valid { 0 } else { 2 });
        assert_eq!(violation("policy", &toml::from_str(policy).unwrap()).is_none(), is_valid, "{policy}");
    }
}
