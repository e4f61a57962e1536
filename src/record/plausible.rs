//! Whether a manifest with the right checksum could have been written by a search.
//!
//! A checksum shows only that the bytes are as someone wrote them. These checks keep every stored
//! number in the range that the engine computes with. They cannot show that the numbers are true.

use super::Record;
use super::turns::{Meeting, Window};
use crate::board::{Board, Keys, SearchDirection, State, Terrain};
use crate::options::Objective;

/// No search counts this far, and a few such counts still add up without overflow.
const MOST_COUNTED: u64 = 1 << 60;
/// A bucket's number has 30 bits for its cost.
const MOST_COST: u32 = 1 << 30;
/// A band of more than so many bits of differences would hold them all.
const MOST_BAND_BITS: u32 = 30;
const MOST_PRIORITY: u64 = 1 << 40;

/// Names the first part that is not sound.
fn first_fault<const N: usize>(parts: [(&'static str, bool); N]) -> Option<&'static str> {
    parts.into_iter().find_map(|(what, sound)| (!sound).then_some(what))
}

fn are_counts(counts: &[u64]) -> bool {
    counts.iter().all(|&count| count <= MOST_COUNTED)
}

/// The part of a record that is impossible on any board, if there is one.
pub fn fault(record: &Record, table: &[u8]) -> Option<&'static str> {
    let Record { turns, lower_bound, parts, agenda, .. } = record;
    let may_have_parts = !record.finished && (record.objective != Objective::Any || record.plain);
    let fits_route = |best| *lower_bound == best || *lower_bound < best && !record.finished;
    let counted = are_counts(&[record.states_expanded, record.states_stored, record.millis])
        && turns.counts().all(|count| count <= MOST_COUNTED);
    let credits = agenda.sides.values().map(|side| side.credit).chain([agenda.credit]);
    let efforts = Vec::from_iter(credits.map(i64::unsigned_abs).chain([agenda.age]));
    first_fault([
        ("lower bound", *lower_bound < MOST_COST && record.best().is_none_or(fits_route)),
        ("count of work", counted),
        (
            "aspiration",
            turns.aspiration().is_none_or(|it| it.ceiling < MOST_COST && record.best().is_some()),
        ),
        ("width of bands", turns.band_bits() <= MOST_BAND_BITS),
        ("list of layers", !turns.has_begun() || !table.is_empty() || !parts.is_empty()),
        ("list of parts", parts.are_plausible(table) && (parts.is_empty() || may_have_parts)),
        ("turn", turns.window().is_none_or(|window| is_turn(window, record))),
        ("sweep", record.sweep.is_none() || may_sweep(record)),
        ("share of the time", are_counts(&efforts) && agenda.gained_at <= agenda.age),
    ])
}

fn may_sweep(record: &Record) -> bool {
    record.keeps_ties()
        && record.best() == Some(record.lower_bound)
        && record.turns.has_begun()
        && record.turns.window().is_none()
}

fn is_turn(window: Window, record: &Record) -> bool {
    let is_priority = |priority: i64| priority.unsigned_abs() <= MOST_PRIORITY;
    let cut_short = (window.from, window.below) == (i64::MIN, i64::MIN);
    record.turns.has_begun()
        && (record.bound_config.bidirectional || window.direction == SearchDirection::Forward)
        && (cut_short || is_priority(window.from) && is_priority(window.below))
        && is_priority(window.opposite)
        && window.cost.get() < MOST_COST
        && window.work <= record.turns.work_in(window.direction)
        && are_counts(&[window.narrow_at])
}

/// The part of an unfinished record that is impossible on its own board, if there is one. `fresh`
/// is the record that a new search would begin with. A level that needs no search has no terrain.
pub fn misfit(stored: &Record, fresh: &Record, terrain: Option<&Terrain>) -> Option<&'static str> {
    let Some(terrain) = terrain.filter(|_| stored.numbering == fresh.numbering) else {
        return Some("list of squares");
    };
    let Record { bound_config: config, turns, .. } = stored;
    let mut samples =
        SearchDirection::BOTH.into_iter().flat_map(|direction| turns.samples(direction).states());

    let tables = if stored.plain {
        config.is_empty() && !config.bidirectional
    } else {
        config.is_plausible(terrain)
    };
    first_fault([
        ("choice of tables", tables),
        ("sample of states", samples.all(|state| is_state(state, &terrain.board))),
        ("meeting", turns.meeting().is_none_or(|meeting| is_meeting(meeting, terrain))),
    ])
}

fn is_state(State { boxes, player }: &State, board: &Board) -> bool {
    boxes.len() == board.boxes().len()
        && boxes.is_sorted_by(|a, b| a < b)
        && boxes.iter().all(|&square| square.index() < board.live())
        && *player < board.wall()
        && !boxes.contains(player)
}

fn is_meeting(meeting: &Meeting, terrain: &Terrain) -> bool {
    let keys = Keys::new(&terrain.board, &terrain.symmetry);
    meeting.from_start <= meeting.cost
        && meeting.cost.get() < 2 * MOST_COST
        && keys.read(&meeting.key, &mut terrain.start().boxes).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::{Cost, Metric};
    use crate::testing::shapes::Hall;

    fn tells_keys_from_junk(terrain: &Terrain) {
        let (start, mut mover) = (terrain.start(), terrain.mover());
        let keys = Keys::new(&terrain.board, &terrain.symmetry);
        mover.place(&start.boxes);
        let key = keys.of(&mover, start.player);
        let meets = |key: &[u64]| {
            is_meeting(
                &Meeting { cost: Cost::new(9), from_start: Cost::new(4), key: key.into() },
                terrain,
            )
        };
        let mut too_high = key.clone();
        too_high[0] |= 1 << 63;
        assert!(meets(&key));
        assert!(!meets(&too_high) && !meets(&vec![u64::MAX; key.len()]) && !meets(&key[1..]));
    }

    #[test]
    fn a_meeting_needs_a_real_key_in_every_layout() {
        for (hall, ..) in Hall::LAYOUTS {
            let terrain = &Terrain::new(Board::new(&hall.level()).unwrap(), Metric::Moves, true);
            tells_keys_from_junk(terrain);
        }
    }
}
