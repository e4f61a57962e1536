//! The levels of a run, which may come from several files.

use std::io::{self, BufReader, Write};
use std::ops::RangeInclusive;

use crate::{Entry, Selection};

/// Where a level is among those of a run.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// How many levels of the run come before it.
    pub index: usize,
    /// Its file, counted from 0.
    pub file: usize,
    /// Its position, plus the last chosen position of each file before. The journal and the
    /// level's folder go by this number.
    pub number: usize,
    /// Whether it is the last level of its file, and another file follows.
    pub ends_file: bool,
}

/// The chosen levels of at least one file.
#[derive(Debug)]
pub struct Files {
    selections: Vec<Selection>,
    /// What each file adds to its positions.
    offsets: Vec<usize>,
}

impl Files {
    pub fn new(selections: Vec<Selection>) -> Self {
        assert!(!selections.is_empty(), "a batch needs a file");
        let offset = |next: &mut usize, file| Some(std::mem::replace(next, *next + last(file)));
        Self { offsets: selections.iter().scan(0, offset).collect(), selections }
    }

    pub fn selections(&self) -> &[Selection] {
        &self.selections
    }

    pub fn level_count(&self) -> usize {
        self.selections.iter().map(Selection::level_count).sum()
    }

    pub fn number(&self, file: usize, position: usize) -> usize {
        self.offsets[file] + position
    }

    /// The place of each level, in order. Nothing is read.
    pub fn places(&self) -> impl Iterator<Item = Place> {
        let positions = self.selections.iter().enumerate().flat_map(|(file, selection)| {
            selection.ranges().iter().cloned().flatten().map(move |position| (file, position))
        });
        positions.enumerate().map(|(index, (file, position))| Place {
            index,
            file,
            number: self.number(file, position),
            ends_file: position == last(&self.selections[file]) && file + 1 < self.offsets.len(),
        })
    }

    pub fn entries(&self) -> impl Iterator<Item = (Place, Entry)> {
        self.places().zip(self.selections.iter().flat_map(Selection::entries))
    }

    /// The numbers of the levels, in ascending ranges.
    pub fn numbers(&self) -> Vec<RangeInclusive<usize>> {
        let shifted = self.selections.iter().zip(&self.offsets).flat_map(|(file, offset)| {
            file.ranges().iter().map(move |range| offset + range.start()..=offset + range.end())
        });
        shifted.collect()
    }

    /// A hash of each level's number and board, by FNV-1a over whole numbers. Titles, notes and routes do not count,
    /// so a file to which routes have been added is the same collection. Journals store it.
    pub fn boards(&self) -> u64 {
        let mut hash = 0xcbf2_9ce4_8422_2325_u64;
        let mut add = |number: usize| hash = (hash ^ number as u64).wrapping_mul(0x100_0000_01b3);
        for (place, entry) in self.entries() {
            add(place.number);
            let Ok(level) = entry.level else { continue };
            let (tiles, boxes, players) = (level.tiles(), level.boxes(), level.players());
            [tiles.width(), tiles.height(), boxes.len(), players.len()]
                .into_iter()
                .for_each(&mut add);
            let squares = (0..tiles.height()).flat_map(|y| (0..tiles.width()).map(move |x| (x, y)));
            squares.for_each(|at| add(tiles[at] as usize));
            boxes.iter().chain(players).flat_map(|&(x, y)| [x, y]).for_each(&mut add);
        }
        hash
    }

    /// The memory that the files take while one of them is read.
    pub fn memory(&self) -> u64 {
        let at_rest = self.selections.iter().map(|file| file.collection().memory_at_rest());
        at_rest.sum::<u64>() + self.reading()
    }

    /// The most that reading takes of that.
    pub fn reading(&self) -> u64 {
        let files = self.selections.iter().map(Selection::collection);
        files.map(|file| file.memory() - file.memory_at_rest()).max().unwrap_or(0)
    }

    /// Writes the bytes of all the files, one after another. Returns the length of each.
    pub fn copy_to(&self, out: &mut impl Write) -> io::Result<Vec<u64>> {
        let files = self.selections.iter().map(|file| file.collection().bytes());
        files.map(|file| io::copy(&mut BufReader::with_capacity(64 << 10, file), out)).collect()
    }
}

/// Reads levels in any order, and quickest in their own. None is held in memory.
pub struct Cursor<'a> {
    files: &'a Files,
    entries: Box<dyn Iterator<Item = (Place, Entry)> + 'a>,
    next: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(files: &'a Files) -> Self {
        Self { files, entries: Box::new(files.entries()), next: 0 }
    }

    pub fn get(&mut self, index: usize) -> (Place, Entry) {
        if index < self.next {
            *self = Self::new(self.files);
        }
        let skipped = index - std::mem::replace(&mut self.next, index + 1);
        self.entries.nth(skipped).expect("the run has such a level")
    }
}

fn last(file: &Selection) -> usize {
    file.ranges().last().map_or(0, |range| *range.end())
}
