//! Feeds arbitrary bytes to the reader of each host, and checks the map of each script.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    shdrift_fuzz::host_soundness::assert_sound(bytes, shdrift_fuzz::memory::Memory::new);
});
