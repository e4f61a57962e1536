//! SLC: any bytes after an XML declaration.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    sokolean_fuzz::check_file(&[b"<?xml version=\"1.0\"?>", bytes].concat());
});
