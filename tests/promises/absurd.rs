//! A manifest with the right checksum and impossible contents is damaged.

use std::fs;

use serde_json::{Value, json};
use sokolean::{Report, SearchError, Status};

use crate::{copy_of, resume};

/// Resumes a fixture in which one value of the head, and perhaps the table, has been replaced.
fn resume_with(
    fixture: &str,
    (pointer, value): (&str, Value),
    table: Option<&[u8]>,
) -> Result<Report, SearchError> {
    let dir = copy_of(fixture);
    let file = dir.path().join("sokolean.manifest");
    let old = fs::read(&file).unwrap();
    let end = 16 + u32::from_le_bytes(old[12..16].try_into().unwrap()) as usize;
    let mut head: Value = serde_json::from_slice(&old[16..end]).unwrap();
    *head.pointer_mut(pointer).expect(pointer) = value;
    let head = head.to_string();
    let table = table.unwrap_or(&old[end..old.len() - 4]);
    let mut new = [&old[..12], &(head.len() as u32).to_le_bytes(), head.as_bytes(), table].concat();
    new.extend(crc32fast::hash(&new).to_le_bytes());
    fs::write(file, new).unwrap();
    resume(&dir, true)
}

fn assert_damaged(outcome: Result<Report, SearchError>, part: &str) {
    let Err(SearchError::Damaged { reason, .. }) = outcome else { panic!("{part}: {outcome:?}") };
    assert_eq!(reason, format!("its {part} is impossible"));
}

#[test]
fn a_harmless_change_is_taken() {
    let report = resume_with("v1-moves", ("/states_expanded", json!(1_u64 << 50)), None).unwrap();
    assert_eq!((report.status, report.states_expanded), (Status::Stopped, 1 << 50));
}

#[test]
fn each_impossible_part_is_named() {
    let meeting = |from_start, key| json!({ "cost": 9, "from_start": from_start, "key": [key] });
    for (pointer, value, part) in [
        ("/lower_bound", json!(u32::MAX), "lower bound"),
        ("/millis", json!(u64::MAX), "count of work"),
        ("/schedule/paces/1/work", json!(u64::MAX), "count of work"),
        ("/schedule/grain", json!(64), "width of bands"),
        ("/schedule/window/from", json!(i64::MIN), "turn"),
        ("/schedule/window/work", json!(1_u64 << 40), "turn"),
        ("/numbering/1", json!(8), "list of squares"),
        ("/recipe/patterns", json!(99), "choice of tables"),
        (
            "/schedule/samples/0",
            json!([[1, { "boxes": [1, 1, 2, 3], "player": 0 }]]),
            "sample of states",
        ),
        (
            "/schedule/samples/0",
            json!([[1, { "boxes": [0, 1, 2, 3], "player": 4000 }]]),
            "sample of states",
        ),
        ("/schedule/samples/0", json!([[1, { "boxes": [], "player": 0 }]]), "sample of states"),
        ("/schedule/meeting", meeting(10, 1), "meeting"),
        ("/schedule/meeting", meeting(4, u64::MAX), "meeting"),
    ] {
        assert_damaged(resume_with("v1-moves", (pointer, value), None), part);
    }
    let pushes = ("/objective", json!("pushes"));
    assert_damaged(resume_with("v4-potential", pushes, None), "choice of tables");
    let pruning = ("/recipe/freeze", json!(true));
    assert_damaged(resume_with("v1-plain", pruning, None), "choice of tables");
    let walks = ("/recipe/corridors", json!(true));
    assert_damaged(resume_with("v1-pushes", walks, None), "choice of tables");
}

#[test]
fn a_search_that_has_lost_its_layers_is_not_taken_for_exhausted() {
    let outcome = resume_with("v1-plain", ("/schedule/begun", json!(true)), Some(&[]));
    assert_damaged(outcome, "list of layers");
}
