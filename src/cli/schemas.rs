//! Keeps the JSON Schemas under `schemas/` equal to the types. `TREEPROOF_BLESS=1 cargo test` rewrites them.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;

use super::{compare, fingerprint, gate, guard, init, prove, run, status, tag, verify};
use crate::release::proof;

fn schema<T: JsonSchema>(settings: SchemaSettings, name: &str) -> (String, String) {
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.insert("title".into(), format!("treeproof {name}").into());
    (format!("{name}.json"), format!("{:#}\n", schema.as_value()))
}

fn output<T: JsonSchema>(name: &str) -> (String, String) {
    schema::<T>(SchemaSettings::draft2020_12().for_serialize(), name)
}

#[test]
fn the_committed_schemas_are_current() {
    let current = BTreeMap::from([
        output::<crate::Report>("check"),
        output::<fingerprint::FingerprintReport>("fingerprint"),
        output::<compare::CompareReport>("compare"),
        output::<init::InitReport>("init"),
        output::<run::RunReport>("run"),
        output::<status::StatusReport>("status"),
        output::<guard::install::Report>("guard-install"),
        output::<guard::Done>("guard-done"),
        output::<guard::lock::Report>("guard-lock"),
        output::<crate::guard::status::Status>("guard-status"),
        output::<guard::log::Report>("guard-log"),
        output::<guard::doctor::Report>("guard-doctor"),
        output::<gate::GateOutput>("gate"),
        output::<tag::TagOutput>("tag"),
        output::<prove::ProveOutput>("prove"),
        output::<verify::VerifyReport>("verify"),
        output::<proof::Envelope>("proof-envelope"),
        output::<proof::Statement>("proof-statement"),
        // Editors' TOML support reads this draft.
        schema::<crate::policy::Policy>(SchemaSettings::draft07(), "policy"),
    ]);
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("schemas");
    if env::var_os("TREEPROOF_BLESS").is_some() {
        current.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), current.len(), "a schema is missing or left over");
    for (name, text) in current {
        let committed = fs::read_to_string(folder.join(&name)).unwrap();
        assert!(committed == text, "schemas/{name} is out of date; run TREEPROOF_BLESS=1 cargo test");
    }
}
