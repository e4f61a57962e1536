//! A work directory in which each rank's store is a [part](crate::store::Part): its sizes, the parts
//! that another number of ranks left, and the one commit point of all.

use serde::{Deserialize, Serialize};

use crate::ranks::Ranks;
use crate::store::{Directory, Manifest, Part, Parts, Result, Source, Store, listed_packs};

pub struct Parted<'a> {
    ranks: &'a Ranks,
    /// The work directory itself. Rank 0 alone has locked it, and writes there.
    root: &'a mut Directory,
    /// Its table, on rank 0, until the keys that a single rank left have been moved.
    table: Vec<u8>,
    parts: Parts,
    own: Part,
}

/// The bytes of one rank's part, and of the work directory's own files.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Sizes {
    part: u64,
    root: u64,
}

impl<'a> Parted<'a> {
    /// Returns this rank's part too, with its table.
    pub fn open(
        ranks: &'a Ranks,
        root: &'a mut Directory,
        table: Vec<u8>,
        parts: Parts,
    ) -> Result<(Self, Directory, Vec<u8>)> {
        if let Some((packs, _)) = listed_packs(&table).filter(|_| ranks.is_root()) {
            root.remove_unlisted(&packs)?;
        }
        let own = parts.of_rank(ranks.rank());
        let (mut part, own_table) = own.open(root)?;
        part.share_among(ranks.size());
        let mut parted = Self { ranks, root, table, parts, own };
        let sizes = ranks.all_gather(parted.sizes(&part))?;
        parted.note_sizes(&mut part, &sizes);
        Ok((parted, part, own_table))
    }

    pub fn root(&self) -> &Directory {
        self.root
    }

    pub fn root_mut(&mut self) -> &mut Directory {
        self.root
    }

    pub fn sizes(&self, part: &Directory) -> Sizes {
        Sizes { part: part.own_bytes(), root: self.root.own_bytes() }
    }

    /// What lies in no rank's own part counts towards the caps of all, in equal shares.
    pub fn note_sizes(&mut self, part: &mut Directory, all: &[Sizes]) {
        let former: u64 = self.parts.former.iter().map(|part| part.bytes).sum();
        self.root.count_beside(all.iter().map(|sizes| sizes.part).sum::<u64>() + former);
        part.count_beside((all[0].root + former).div_ceil(all.len() as u64));
    }

    pub fn has_former(&self) -> bool {
        !self.parts.former.is_empty()
    }

    /// The former part whose keys this rank moves next, if there are enough to go round.
    pub fn open_former<const N: usize>(&self, tail_bits: u32) -> Result<Option<Source<N>>> {
        let Some(former) = self.parts.former.get(self.ranks.rank()) else { return Ok(None) };
        let (dir, table) = match former.number {
            0 => (self.root.part(0), self.table.clone()),
            _ => former.open(self.root)?,
        };
        Source::new(dir, table, former.moved, tail_bits).map(Some)
    }

    pub fn note_moved(&mut self, runs: u64) {
        self.parts.former[self.ranks.rank()].moved = runs;
    }

    /// Forgets the former parts that the ranks had opened. The next checkpoint deletes them.
    pub fn drop_former(&mut self) {
        self.parts.former.drain(..self.parts.former.len().min(self.ranks.size()));
        self.table = Vec::new();
    }

    /// Saves the stores of all ranks, or none. No key may be on its way. `head` makes the head of the
    /// work directory's manifest, from the count of all states.
    pub fn checkpoint<const N: usize>(
        &mut self,
        store: &mut Store<N>,
        head: impl FnOnce(u64, Option<&Directory>, &Parts) -> Vec<u8>,
    ) -> Result<()> {
        // 1. Each part writes its keys, and the draft of its manifest.
        let checkpoint = self.own.checkpoint + 1;
        let draft = store.prepare_checkpoint(|_| checkpoint.to_le_bytes().to_vec())?;
        let (states, lists) = (store.keys(), store.list_bytes() as u64);
        let part = store.dir_mut().expect("a part is a directory");
        self.own = Part { checkpoint, crc: draft.crc, bytes: part.own_bytes(), lists, ..self.own };
        let moved = self.parts.former.get(self.ranks.rank()).map_or(0, |former| former.moved);
        let all = self.ranks.all_gather((self.own, moved, states, self.sizes(part)))?;
        self.parts.current = all.iter().map(|rank| rank.0).collect();
        self.parts.former.iter_mut().zip(&all).for_each(|(former, rank)| former.moved = rank.1);
        self.note_sizes(part, &Vec::from_iter(all.iter().map(|rank| rank.3)));
        // 2. The work directory's manifest lists the drafts. This is the commit.
        let head = head(all.iter().map(|rank| rank.2).sum(), Some(self.root), &self.parts);
        if self.ranks.is_root() {
            let manifest = Manifest { head, table: std::mem::take(&mut self.table) };
            self.root.commit(&manifest)?;
            self.table = manifest.table;
            self.parts.remove_unlisted(self.root)?;
            if self.table.is_empty() {
                self.root.remove_unlisted(&[])?;
            }
        }
        self.ranks.barrier()?;
        // 3. Only now may a part give up what the last checkpoint needed.
        store.complete_checkpoint(draft)
    }
}
