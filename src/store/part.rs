//! Parts: the stores of a search on several ranks, each in a folder of the work directory.
//!
//! A checkpoint is a two-phase commit. Each part writes its draft, the work directory's own manifest
//! then lists those drafts, and only after that does each part rename its draft. So whichever of a
//! part's two manifests is listed is the true one. A part's head is its checkpoint's number, a `u64`.

use serde::{Deserialize, Serialize};

use super::directory::Directory;
use super::error::{Result, StoreError};
use super::manifest::Manifest;
use super::name::Name;
use super::table::{listed_bytes, listed_packs};

/// A part, as a checkpoint lists it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// Its folder. 0 is the work directory itself, with the store that a single rank left there.
    pub number: u32,
    /// The head and the checksum of its manifest.
    pub checkpoint: u64,
    pub crc: u32,
    /// The size of its folder, and the memory that its lists take.
    pub bytes: u64,
    pub lists: u64,
    /// How many of its runs have been moved to other parts, in the order of its table.
    pub moved: u64,
}

/// The parts of a checkpoint. There is none unless several ranks have worked on the search.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parts {
    /// One for each rank.
    pub current: Vec<Part>,
    /// Those of another number of ranks, whose keys are being moved to the current ones.
    pub former: Vec<Part>,
}

impl Parts {
    pub fn is_empty(&self) -> bool {
        self.current.is_empty() && self.former.is_empty()
    }

    /// Ascending by number.
    pub fn all(&self) -> impl Iterator<Item = &Part> {
        self.former.iter().chain(&self.current)
    }

    /// The size of their folders at the checkpoint.
    pub fn bytes(&self) -> u64 {
        self.all().map(|part| part.bytes).sum()
    }

    /// Whether a search could have listed them beside this table.
    pub fn are_plausible(&self, table: &[u8]) -> bool {
        let has_own = self.former.first().is_some_and(|first| first.number == 0);
        let is_sound = |part: &Part| {
            let counts = [part.checkpoint, part.bytes, part.lists, part.moved];
            part.number < 1 << 31
                && (part.number == 0) == part.is_new()
                && counts.iter().all(|&count| count < 1 << 50)
        };
        self.is_empty()
            || !self.current.is_empty()
                && has_own != table.is_empty()
                && self.all().all(is_sound)
                && self.current[0].number > 0
                && self.all().is_sorted_by(|a, b| a.number < b.number)
    }

    /// Makes the current parts former ones, unless there is one for each of so many ranks. `table` is
    /// that of the work directory's own manifest, with keys of this many words.
    pub fn regroup(&mut self, ranks: usize, table: &[u8], words: usize) {
        if self.is_empty() && ranks > 1 && !table.is_empty() {
            self.former.push(Part { lists: listed_bytes(table, words) as u64, ..Part::default() });
        } else if self.current.len() != ranks {
            self.former.append(&mut self.current);
        }
    }

    /// The part that a rank has, or else the empty one that it begins.
    pub fn of_rank(&self, rank: usize) -> Part {
        let first = self.former.last().map_or(0, |last| last.number) + 1;
        let new = Part { number: first + rank as u32, ..Part::default() };
        self.current.get(rank).copied().unwrap_or(new)
    }

    /// Removes the parts in `root` that are not listed.
    pub fn remove_unlisted(&self, root: &Directory) -> Result<()> {
        let mut unlisted = root.parts()?;
        unlisted.retain(|&number| self.all().all(|part| part.number != number));
        unlisted.into_iter().try_for_each(|number| root.part(number).remove_all().map(drop))
    }

    /// Removes whatever was written to the parts in `root` after this checkpoint.
    pub fn roll_back(&self, root: &Directory) -> Result<()> {
        for part in &self.current {
            let (mut dir, table) = part.open(root)?;
            dir.remove_unlisted(&listed_packs(&table).ok_or_else(|| part.unlisted(&dir))?.0)?;
        }
        self.remove_unlisted(root)
    }
}

impl Part {
    /// Whether it has never been in a checkpoint.
    pub fn is_new(&self) -> bool {
        self.checkpoint == 0
    }

    /// Locks its folder, and finishes a commit that was cut short. Returns the folder and its table.
    pub fn open(&self, root: &Directory) -> Result<(Directory, Vec<u8>)> {
        let mut dir = root.part(self.number);
        if self.is_new() {
            dir.lock()?;
            return dir.remove_unlisted(&[]).map(|()| (dir, Vec::new()));
        }
        // Locking would make a folder that is missing.
        std::fs::metadata(dir.path()).map_err(StoreError::reading(dir.path()))?;
        dir.lock()?;
        let draft = match self.read(&dir, Name::Draft) {
            Ok(table) => return dir.adopt_draft(self.crc).map(|()| (dir, table)),
            Err(error) => dir.file(Name::Draft).exists().then_some(error),
        };
        match self.read(&dir, Name::Manifest) {
            Ok(table) => Ok((dir, table)),
            // If the manifest is whole, it is the draft that should have been the listed one.
            Err(error) => Err(draft.filter(|_| dir.read().is_ok()).unwrap_or(error)),
        }
    }

    /// The table of one of its manifests, if that is the listed one.
    fn read(&self, dir: &Directory, name: Name) -> Result<Vec<u8>> {
        let file = dir.file(name);
        let bytes = dir.disk().read(&file).map_err(StoreError::reading(&file))?;
        let has_crc = bytes.ends_with(&self.crc.to_le_bytes());
        let Manifest { head, table } = Manifest::parse(bytes, &file)?;
        let is_listed = has_crc && head == self.checkpoint.to_le_bytes();
        if is_listed { Ok(table) } else { Err(self.unlisted(dir)) }
    }

    fn unlisted(&self, dir: &Directory) -> StoreError {
        StoreError::damaged(&dir.file(Name::Manifest), "it is not that of the last checkpoint")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_are_numbered_in_order_and_a_table_is_that_of_part_0() {
        let list = |numbers: &[u32]| {
            let part = |&number| Part { number, checkpoint: u64::from(number), ..Part::default() };
            numbers.iter().map(part).collect()
        };
        for (former, current, table, is_plausible) in [
            (&[][..], &[][..], &[1][..], true),
            (&[0, 1], &[2, 3], &[1], true),
            (&[1], &[2], &[], true),
            (&[1], &[2], &[1], false),
            (&[0], &[2], &[], false),
            (&[1], &[], &[], false),
            (&[], &[0], &[], false),
            (&[2], &[2], &[], false),
            (&[], &[u32::MAX], &[], false),
        ] {
            let parts = Parts { former: list(former), current: list(current) };
            assert_eq!(parts.are_plausible(table), is_plausible, "{parts:?}");
        }
    }
}
