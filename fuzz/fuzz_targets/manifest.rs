//! Manifests: whatever one holds, reading and resuming it ends in a report or a clear refusal.
//!
//! The seeds are the manifests in `fixtures/work`, and each input is laid beside the packs of one.
#![no_main]

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde_json::Value;
use sokolean::{Options, SearchError};

/// The name, the version and the head's length.
const FRONT: usize = 16;

/// The head, and where it ends.
fn head(bytes: &[u8]) -> Option<(Value, usize)> {
    let mut values = serde_json::Deserializer::from_slice(bytes.get(FRONT..)?).into_iter();
    Some((values.next()?.ok()?, FRONT + values.byte_offset()))
}

/// A fresh copy of the fixture that a head most likely came from.
fn scratch(head: &Value) -> PathBuf {
    let name = match (head["plain"].as_bool(), head["objective"].as_str()) {
        (Some(true), _) => "v1-plain",
        (_, Some("pushes")) => "v1-pushes",
        _ => "v1-moves",
    };
    let memory = Some(PathBuf::from("/dev/shm")).filter(|dir| dir.is_dir());
    let parent = memory.unwrap_or_else(std::env::temp_dir);
    let dir = parent.join(format!("sokolean-fuzz-{}", std::process::id()));
    fs::create_dir_all(&dir).unwrap();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/work").join(name);
    for file in fs::read_dir(fixture).unwrap().map(Result::unwrap) {
        // `fs::copy` fails when the fuzzer's timer interrupts it.
        fs::write(dir.join(file.file_name()), fs::read(file.path()).unwrap()).unwrap();
    }
    dir
}

fn check<T>(outcome: Result<T, SearchError>) {
    if let Err(error @ SearchError::Io { .. }) = outcome {
        panic!("{error}");
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut bytes, lot) = (bytes.to_vec(), crc32fast::hash(bytes) % 16);
    let (head, end) = head(&bytes).unwrap_or_default();
    if lot != 0 && bytes.len() >= FRONT + 4 {
        if end != 0 {
            bytes[FRONT - 4..FRONT].copy_from_slice(&((end - FRONT) as u32).to_le_bytes());
        }
        let (body, crc) = bytes.split_last_chunk_mut().unwrap();
        *crc = crc32fast::hash(body).to_le_bytes();
    }
    let dir = scratch(&head);
    fs::write(dir.join("sokolean.manifest"), bytes).unwrap();
    let mut options = Options::default();
    (options.memory, options.threads) = (32 << 20, 1);
    options.time_limit = Some(Duration::from_millis(20));
    check(sokolean::status(&dir));
    // Most runs are stopped from the outset. A few search for a moment.
    check(sokolean::resume(&dir, &options, &mut |_| {}, &AtomicBool::new(lot != 1)));
    fs::remove_dir_all(dir).unwrap();
});

/// Changes one value, somewhere within this one. Random bytes would seldom leave valid JSON.
fn vary(value: &mut Value, dice: &mut impl FnMut(usize) -> usize) {
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            let nested = dice(2) == 0 && fields.values().any(Value::is_object);
            let mut values: Vec<_> =
                fields.values_mut().filter(|value| !nested || value.is_object()).collect();
            let at = dice(values.len());
            vary(values[at], dice);
        }
        Value::Array(items) if !items.is_empty() => {
            let at = dice(items.len());
            match dice(8) {
                0 => drop(items.remove(at)),
                1 => items.push(items[at].clone()),
                _ => vary(&mut items[at], dice),
            }
        }
        Value::Bool(flag) => *flag = !*flag,
        Value::Number(_) => {
            let edge = (u64::MAX >> dice(64)).wrapping_add(dice(2) as u64);
            *value = [edge.into(), (!edge as i64).into(), Value::from(dice(64))][dice(3)].clone();
        }
        // This is how a meeting looks.
        Value::Null => {
            let key = [dice(1 << 24)];
            *value = serde_json::json!({ "cost": dice(64), "from_start": dice(32), "key": key });
        }
        _ => *value = Value::Null,
    }
}

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut state = seed;
    let mut dice = |sides: usize| {
        state = crc32fast::hash(&state.to_le_bytes()).wrapping_mul(0x9e37_79b1);
        (state >> 8) as usize % sides
    };
    if let Some((mut head, end)) = head(&data[..size]).filter(|_| dice(2) == 0) {
        vary(&mut head, &mut dice);
        let varied = [&data[..FRONT], head.to_string().as_bytes(), &data[end..size]].concat();
        if varied.len() <= most {
            data[..varied.len()].copy_from_slice(&varied);
            return varied.len();
        }
    }
    libfuzzer_sys::fuzzer_mutate(data, size, most)
});
