//! Route files: any bytes give one line of text, which is a route or is refused.
#![no_main]

#[path = "../../src/cli/args/route_file.rs"]
mod route_file;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (text, _) = route_file::route_in(bytes);
    // A byte that is no text becomes U+FFFD, which takes three.
    assert!(text.len() <= 3 * bytes.len() && !text.contains(['\n', '\r']));
    let _ = sokolean::Route::count_moves(&text);
});
