//! Feeds arbitrary bytes to the parser, and checks each tree.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| shdrift_fuzz::soundness::assert_sound(bytes));
