//! Route files: any bytes give a route whose memory has been counted, or are refused.
#![no_main]

use std::sync::LazyLock;

use sokolean::{Level, RouteFile};

static LEVEL: LazyLock<Level> = LazyLock::new(|| "7#|#@4-#|#2-$2-#|#4-.#|7#".parse().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = RouteFile::from_bytes(bytes.to_vec()).unwrap();
    if let Ok(text) = file.route_for(&LEVEL)
        && let Ok(verdict) = sokolean::verify(&LEVEL, &text)
    {
        assert!(verdict.route.moves() <= file.most_moves(), "{text}");
    }
});
