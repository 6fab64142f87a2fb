//! `fingerprint --save NAME` and `compare NAME`.

use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn a_name_lists_what_changed() {
    let sandbox = Sandbox::new();
    let stamp = sandbox.sh("treeproof fingerprint --save before");
    sandbox.treeproof(&["-C", "dir", "compare", "before"]).exits(0);
    sandbox.treeproof(&["compare", &stamp, "before"]).exits(0);
    sandbox.sh("chmod +x a.txt; mv dir/b.txt dir/c.txt; treeproof fingerprint --save after");
    sandbox.treeproof(&["compare", "before"]).exits(1).says("added  dir/c.txt");
    let changes = json!([
        {"path": "a.txt", "kind": "mode-changed"},
        {"path": "dir/b.txt", "kind": "deleted"},
        {"path": "dir/c.txt", "kind": "added"},
    ]);
    assert_eq!(
        sandbox.treeproof(&["compare", "--json", "before", "after"]).exits(1).json()["changes"],
        changes
    );
    sandbox.commit();
    sandbox.treeproof(&["compare", "after"]).exits(1);
    sandbox.treeproof(&["compare", "after", "--content"]).exits(0);
}

#[test]
fn a_name_remembers_what_it_covers() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo '*.log' >.gitignore; cd dir; treeproof fingerprint --save ../part --ignored .; echo edit >../a.txt");
    sandbox.treeproof(&["compare", "../part"]).exits(0);
    sandbox.treeproof(&["compare", "../part", "--ignored", "--", "dir"]).exits(0);
    sandbox.treeproof(&["compare", "../part", "--", "a.txt"]).exits(2);
    sandbox.write("dir/x.log", "");
    sandbox.treeproof(&["compare", "../part"]).exits(1).says("dir/x.log");
}

#[test]
fn a_name_that_is_unknown_foreign_damaged_or_not_saved_again_is_unknown() {
    let sandbox = Sandbox::new();
    sandbox.sh("treeproof fingerprint --save one; treeproof fingerprint --save two; cp -a . ../copy");
    sandbox.treeproof(&["compare", "three", "three"]).exits(2).says("three");
    sandbox.treeproof(&["-C", "../copy", "compare", "one"]).exits(2);
    sandbox.treeproof(&["fingerprint", "--save", "one", "no-such-path"]).exits(2);
    sandbox.treeproof(&["compare", "one"]).exits(2);
    sandbox.sh("treeproof compare two; echo >>$(echo ~/.local/state/treeproof/fingerprints/*)");
    sandbox.treeproof(&["compare", "two"]).exits(2).says("damaged");
    for name in ["", "unknown", "a:1"] {
        sandbox.treeproof(&["fingerprint", "--save", name]).exits(2);
    }
    assert_eq!(
        sandbox.sh("TREEPROOF_STATE_DIR=/dev/null/x treeproof fingerprint --save one || echo $?"),
        "2"
    );
}
