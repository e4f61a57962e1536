//! XSB and SOK: any bytes at all, so the encodings and the choice of format too.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| sokolean_fuzz::check_file(bytes));
