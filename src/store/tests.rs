use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::*;

#[derive(Debug, Serialize, Deserialize)]
struct Counter<const VERSION: u32 = 1>(u32);

impl<const VERSION: u32> Document for Counter<VERSION> {
    const KIND: &'static str = "counters";
    const VERSION: u32 = VERSION;
    const KEEP: Option<usize> = Some(3);
}

fn scratch() -> (TempDir, Store) {
    let folder = TempDir::new().unwrap();
    let store = Store::at(folder.path().join("state"));
    (folder, store)
}

fn later() -> Instant {
    Instant::now() + Duration::from_secs(60)
}

fn put(store: &Store, key: &[u8], value: u32) -> PathBuf {
    store.edit::<Counter>(key, later()).unwrap().write(&Counter(value)).unwrap();
    store.directory.join("counters").join(file_name(key))
}

#[test]
fn reading_creates_nothing() {
    let (_folder, store) = scratch();
    assert!(matches!(store.read::<Counter>(b"a"), Stored::Absent));
    assert!(store.all::<Counter>().unwrap().is_empty() && store.log().unwrap().entries.is_empty());
    assert!(!store.directory.exists());
}

#[test]
fn every_cut_and_every_flipped_byte_is_damage() {
    let (_folder, store) = scratch();
    let path = put(&store, b"a", 1234);
    let whole = fs::read(&path).unwrap();
    for index in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[index] ^= 1;
        for bytes in [&whole[..index], &flipped] {
            fs::write(&path, bytes).unwrap();
            assert!(matches!(store.read::<Counter>(b"a"), Stored::Damaged(_)), "byte {index}");
        }
    }
    fs::write(&path, whole).unwrap();
    assert!(matches!(store.read::<Counter>(b"a"), Stored::Intact(Counter(1234))));
}

#[test]
fn another_key_another_version_or_a_file_for_a_folder_is_damage() {
    let (_folder, store) = scratch();
    fs::copy(put(&store, b"a", 1), put(&store, b"b", 2)).unwrap();
    assert!(matches!(store.read::<Counter>(b"b"), Stored::Damaged(_)));
    assert!(matches!(store.read::<Counter<2>>(b"a"), Stored::Damaged(_)));
    if cfg!(unix) {
        let store = Store::at(put(&store, b"a", 1));
        assert!(matches!(store.read::<Counter>(b"a"), Stored::Damaged(_)));
    }
}

#[test]
fn racing_updates_all_count() {
    let (_folder, store) = scratch();
    put(&store, b"a", 0);
    let increment = || {
        let edit = store.edit::<Counter>(b"a", later()).unwrap();
        let Stored::Intact(Counter(count)) = edit.read() else { panic!("not intact") };
        edit.write(&Counter(count + 1)).unwrap();
    };
    std::thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| (0..5).for_each(|_| increment()));
        }
    });
    assert!(matches!(store.read::<Counter>(b"a"), Stored::Intact(Counter(80))));
}

#[test]
fn a_held_lock_ends_the_wait_at_the_deadline() {
    let (_folder, store) = scratch();
    let held = store.lock("run", b"a", Instant::now()).unwrap();
    assert!(matches!(store.lock("run", b"a", Instant::now()), Err(Error::Busy { .. })));
    store.lock("run", b"b", Instant::now()).unwrap();
    drop(held);
    store.lock("run", b"a", later()).unwrap();
}

#[test]
fn eviction_spares_the_record_just_written() {
    let (_folder, store) = scratch();
    for value in 0..10 {
        put(&store, &[value], value.into());
        assert!(matches!(store.read::<Counter>(&[value]), Stored::Intact(_)));
    }
    assert_eq!(store.all::<Counter>().unwrap().len(), 3);
}

#[test]
fn the_log_is_bounded_and_outlives_a_torn_line() {
    let (_folder, store) = scratch();
    let entry = |outcome: &str| LogEntry::new(Path::new("/p"), "stop", outcome, &"é".repeat(5000));
    (0..700).for_each(|_| store.append(entry("old")).unwrap());
    let current = store.directory.join("log/v1.jsonl");
    let text = fs::read(&current).unwrap();
    fs::write(&current, &text[..text.len() - 9]).unwrap();
    store.append(entry("new")).unwrap();
    let log = store.log().unwrap();
    assert!((200..520).contains(&log.entries.len()), "{}", log.entries.len());
    assert_eq!((log.entries.last().unwrap().outcome.as_str(), log.damaged_lines), ("new", 1));
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_it() {
    use std::os::unix::fs::PermissionsExt;
    let (_folder, store) = scratch();
    let record = put(&store, b"a", 1);
    for path in record.ancestors().take(3) {
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}
