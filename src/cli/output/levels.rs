//! Levels on their way to a SOK file, and how they are matched with those that it has.

use std::io::{self, Write};
use std::path::Path;

use sokolean::{About, Collection, Entry, Format, Writer};

use super::routes::hash;
use super::spool::Spool;

/// The key of a faulty level, which matches no other.
const FAULTY: u64 = 0;

/// The text of a SOK file, level by level.
pub struct Levels {
    spool: Spool,
    head: Vec<u8>,
    author: Option<String>,
    writer: Writer<Vec<u8>>,
}

impl Levels {
    pub fn new(path: &Path, about: &About) -> Self {
        let mut writer = writer(about);
        let head = std::mem::take(writer.get_mut());
        Self { spool: Spool::new(path), head, author: about.author.clone(), writer }
    }

    pub fn push(&mut self, entry: &Entry) -> io::Result<()> {
        self.writer.write(entry).map_err(io::Error::other)?;
        self.spool.push(board_key(entry), &std::mem::take(self.writer.get_mut()))
    }

    /// The offset after the last level.
    pub fn end(&self) -> u64 {
        self.spool.end()
    }

    pub fn count(&self) -> usize {
        self.spool.count()
    }

    /// What SOK could not hold of them.
    pub fn losses(&self) -> Vec<String> {
        self.writer.losses()
    }

    /// Writes them as a file of their own.
    pub fn copy_to(&mut self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(&self.head).and_then(|()| self.spool.copy_to(out))
    }

    pub fn get(&mut self, offset: u64) -> io::Result<Entry> {
        let read = read_one(&self.spool.get(offset)?.text);
        let mut entry = read.ok_or_else(|| io::Error::other("a level cannot be read back"))?;
        entry.author = entry.author.or_else(|| self.author.clone());
        Ok(entry)
    }

    /// Indexes up to `most` sound levels, from the one at `offset` on.
    pub fn index(&mut self, mut offset: u64, most: usize) -> io::Result<Index> {
        let mut slots = Vec::with_capacity(most.min(self.spool.count()));
        while offset < self.end() && slots.len() < most {
            let piece = self.spool.get(offset)?;
            if piece.key != FAULTY {
                slots.push(Slot { key: piece.key, offset, is_placed: false });
            }
            offset = piece.next;
        }
        slots.sort_unstable();
        Ok(Index { slots, end: offset })
    }
}

/// Where the level with each board is.
pub struct Index {
    slots: Vec<Slot>,
    /// The offset after the last level that it covers.
    pub end: u64,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Slot {
    key: u64,
    offset: u64,
    is_placed: bool,
}

impl Index {
    /// The memory for each level.
    pub const BYTES: u64 = size_of::<Slot>() as u64;

    /// The offset of a level with this board. Repeats of a board pair off in order, and the last
    /// serves for all further ones, so that the time does not grow with the square of their number.
    pub fn place(&mut self, key: u64) -> Option<u64> {
        let next = self.slots.partition_point(|it| it.key < key || it.key == key && it.is_placed);
        let has_key = |&at: &usize| self.slots.get(at).is_some_and(|slot| slot.key == key);
        let found = [next, next.wrapping_sub(1)].into_iter().find(has_key)?;
        self.slots[found].is_placed = true;
        Some(self.slots[found].offset)
    }

    /// The offsets of the levels that have had no place, in order.
    pub fn unplaced(mut self) -> impl Iterator<Item = u64> {
        self.slots.retain(|slot| !slot.is_placed);
        self.slots.sort_unstable_by_key(|slot| slot.offset);
        self.slots.into_iter().map(|slot| slot.offset)
    }
}

/// What tells one level from another: its board, as SOK has it.
pub fn board_key(entry: &Entry) -> u64 {
    match &entry.level {
        // A course map may gain a wall or lose a margin by being written.
        Ok(level) if level.is_course_map() => {
            let mut writer = writer(&About::default());
            let written = writer.write(&level.clone().into()).ok();
            written.and_then(|()| read_one(writer.get_mut())).map_or(FAULTY, |it| board_key(&it))
        }
        Ok(level) => hash((level.tiles(), level.boxes(), level.player())),
        Err(_) => FAULTY,
    }
}

fn writer(about: &About) -> Writer<Vec<u8>> {
    Writer::new(Vec::new(), Format::Sok, about).expect("writing to memory cannot fail")
}

fn read_one(text: &[u8]) -> Option<Entry> {
    // With a byte order mark nothing is guessed.
    Collection::from_bytes("", ["\u{feff}".as_bytes(), text].concat()).ok()?.get(1)
}
