//! Course maps: the first two bytes choose a header, and the rest lies below it.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let [columns, rows, map @ ..] = bytes {
        let header = format!("{} {}\n", columns % 16, rows % 16);
        sokolean_fuzz::check_file(&[header.as_bytes(), map].concat());
    }
});
