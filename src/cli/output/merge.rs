//! Merging results into a SOK file that holds other levels, routes or notes.
//!
//! A level of the old file gains the routes of each new level with its board. The other new levels
//! go after the last old one, so that none changes its position.

use std::collections::HashMap;
use std::path::Path;

use sokolean::{Collection, Entries, Entry, Format, StoredRoute, Writer};

use super::level_file::{LevelFile, board_key};
use super::{OutputFile, routes, write_entry};
use crate::cli::failure::Failure;

/// The most bytes of new routes that are merged in one pass over the old file. The search is over
/// by then, and its memory free.
const INDEX_BYTES: usize = 8 << 20;

/// What the new levels with one board bring.
#[derive(Default)]
struct Addition {
    routes: Vec<StoredRoute>,
    /// Whether the old file has that board.
    is_placed: bool,
}

/// Refuses a file that would lose something by being written again.
pub fn dry_run(path: &Path, old: &LevelFile) -> Result<(), Failure> {
    let mut file = pass(path, old.collection(), HashMap::new(), std::iter::empty())?;
    old.check_kept_in(&file.read_back()?)
}

/// The file that replaces `old`. It has been read back and checked.
pub fn merge(path: &Path, old: &LevelFile, new: &Collection) -> Result<OutputFile, Failure> {
    let (mut to_index, mut to_append) = (new.entries(), new.entries());
    let mut merged = old.collection().clone();
    loop {
        let additions = index(&mut to_index);
        let count = to_append.len() - to_index.len();
        let mut file = pass(path, &merged, additions, to_append.by_ref().take(count))?;
        merged = file.read_back()?;
        if to_index.len() == 0 {
            return old.check_kept_in(&merged).map(|()| file);
        }
    }
}

/// Reads as many levels as [`INDEX_BYTES`] allows.
fn index(entries: &mut Entries) -> HashMap<u64, Addition> {
    let (mut additions, mut bytes) = (HashMap::<_, Addition>::new(), 0);
    while bytes < INDEX_BYTES
        && let Some(entry) = entries.next()
    {
        let weigh = |route: &StoredRoute| {
            let title = route.title.as_ref().map_or(0, String::len);
            512 + 2 * (title + route.moves.len() + route.notes.len())
        };
        bytes += 128 + entry.routes.iter().map(weigh).sum::<usize>();
        additions.entry(board_key(&entry)).or_default().routes.extend(entry.routes);
    }
    additions
}

fn pass(
    path: &Path,
    old: &Collection,
    mut additions: HashMap<u64, Addition>,
    new: impl Iterator<Item = Entry>,
) -> Result<OutputFile, Failure> {
    let failed = |error| Failure::write(path, error);
    let mut writer =
        Writer::new(OutputFile::create(path)?, Format::Sok, &old.about()?).map_err(failed)?;
    for mut entry in old.entries() {
        if let Some(addition) = additions.get_mut(&board_key(&entry)) {
            addition.is_placed = true;
            addition.routes.iter().for_each(|route| routes::add(&mut entry, route.clone()));
        }
        write_entry(&mut writer, &entry, path)?;
    }
    for entry in new.filter(|entry| additions.get(&board_key(entry)).is_none_or(|it| !it.is_placed))
    {
        write_entry(&mut writer, &entry, path)?;
    }
    writer.finish().map_err(failed)
}
