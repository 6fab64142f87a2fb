#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| treeproof::fuzzing::stamp(input));
