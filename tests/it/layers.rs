//! The shape of the code, as docs/architecture.md gives it.

use crate::sandbox::Sandbox;

/// A module may use those in its own row that stand before it, and those in earlier rows.
const LAYERS: [&[&str]; 8] = [
    &["text", "limits", "platform"],
    &["repo"],
    &["scan"],
    &["fingerprint", "check"],
    &["policy", "api", "store", "run"],
    &["guard", "release"],
    &["hosts"],
    &["cli", "fuzzing"],
];

#[test]
fn imports_run_one_way() {
    let rank = |module: &str| LAYERS.concat().iter().position(|known| *known == module);
    let uses = Sandbox::empty().sh(concat!(
        "cd '",
        env!("CARGO_MANIFEST_DIR"),
        "/src'; grep -rEo 'crate::[a-zA-Z_{]+' *"
    ));
    for line in uses.lines() {
        let user = rank(line.split(['/', '.']).next().unwrap()).unwrap();
        // What the crate's root exports is for the command line, as for any other caller.
        let used = rank(line.rsplit(':').next().unwrap()).or(rank("cli")).unwrap();
        assert!(used <= user, "{line}");
    }
}
