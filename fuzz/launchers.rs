//! Feeds arbitrary bytes to the grammars of launchers, which are C. They may refuse, but not crash.

#![no_main]

#[path = "../src/audit/launchers/grammars.rs"]
mod grammars;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for parse in [grammars::clojure, grammars::python, grammars::javascript] {
        if let Ok(tree) = parse(bytes) {
            assert!(tree.root_node().end_byte() <= bytes.len());
        }
    }
});
