#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| properties::channel_lines(input));
