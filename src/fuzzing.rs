//! What the targets under `fuzz/` call. Each panics if its parser breaks a promise.

pub use crate::repo::fuzzing::{index, reftable};
pub use crate::scan::fuzzing::{conversion, lfs_pointer};
use crate::{Manifest, Stamp};

/// A stamp has one spelling, but for letter case and what surrounds it.
pub fn stamp(text: &str) {
    if let Ok(stamp) = text.parse::<Stamp>() {
        assert!(stamp.to_string().eq_ignore_ascii_case(text.trim_start_matches('\u{feff}').trim()));
    }
}

/// A manifest that is read is written back byte for byte.
pub fn manifest(text: &[u8]) {
    if let Some(manifest) = Manifest::parse(text) {
        let mut written = Vec::new();
        manifest.write_to(&mut written).expect("a vector takes any write");
        assert_eq!(written, text);
    }
}
