//! Work directories that release 0.1.0 left behind go on. Never make them again: a change that
//! needs that would lose its users' searches.

use crate::support::{MEDIUM_MOVES, User, column, expanded, fixture};

/// A user with a copy of a stored work directory at `place`.
pub fn user_with(name: &str, place: &str) -> User {
    let (user, stored) = (User::with(&[""]), fixture("work").join(name));
    let script = format!("mkdir -p {place} && cp -R '{}'/. {place}", stored.display());
    assert_eq!(user.start_shell(&script).wait().code, 0);
    user
}

#[test]
fn a_stopped_search_for_any_route_goes_on() {
    let user = user_with("v1-any", "w");
    let stopped = user.expect(0, "status w --json").json().remove(0);
    assert_eq!((&stopped["status"], &stopped["objective"]), (&"stopped".into(), &"any".into()));
    let done = user.expect(0, "resume w --json -o done.sok").json().remove(0);
    assert_eq!(done["status"], "solved");
    assert!(expanded(&done) > expanded(&stopped) && expanded(&stopped) > 0);
    user.expect(0, "verify done.sok");
}

#[test]
fn a_stopped_collection_goes_on_by_either_command() {
    for command in ["resume w", "solve w/sokolean.input --plain --work-dir w"] {
        let user = user_with("v1-collection", "w");
        let stopped = user.expect(0, "status w --json");
        assert_eq!(column(&stopped, "status"), ["optimal", "stopped", "invalid", "unsolvable"]);
        let done = user.expect(2, &format!("{command} --json"));
        assert_eq!(done.json()[0], stopped.json()[0], "a finished level is not solved again");
        assert_eq!(column(&done, "moves"), ["2", &MEDIUM_MOVES.to_string(), "null", "null"]);
    }
}

#[test]
fn the_unfinished_level_of_a_collection_needs_its_stored_layers() {
    let user = user_with("v1-collection", "w");
    let pack = "w/level-2/sokolean-000001.pack";
    user.write(pack, vec![0; user.path(pack).metadata().unwrap().len() as usize]);
    user.expect(4, "resume w");
}

#[test]
fn a_collection_is_found_under_its_name_in_the_default_location() {
    let place = "state/sokolean/collection-99c4ba5b5e75c21d-moves-plain";
    let user = user_with("v1-collection", place);
    let stopped = user.expect(0, &format!("status {place} --json")).json();
    let done = user.expect(2, &format!("solve - --plain --json <{place}/sokolean.input")).json();
    assert_eq!(done[0], stopped[0]);
    user.write("more.sok", user.read(&format!("{place}/sokolean.input")) + "\nSnapshot\nr\n");
    assert_eq!(user.expect(2, "solve more.sok --plain --json").json()[0], stopped[0]);
}

/// Its second level lies in a block of comments, and is unsolvable. The one after it is not.
#[test]
fn a_collection_keeps_the_positions_that_its_results_have() {
    let user = user_with("v1-comment-block", "w");
    assert_eq!(
        column(&user.expect(1, "resume w --json -o a.sok"), "status"),
        ["optimal", "unsolvable"]
    );
    assert!(user.read("a.sok").contains("\n#####\n#$@.#\n#####\n"));
}
