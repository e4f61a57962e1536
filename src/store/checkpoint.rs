//! Saving the whole store, and loading it again. The manifest's table is empty, or:
//!
//! ```text
//! packs: u32 | for each: number: u32 | length: u64
//! for each pile, to the end:
//!     number: u64 | cursor: key | runs: u32
//!     for each run: first: key | last: key | offset: u64 | pack, bytes, blocks, keys, CRC-32, chain: u32 each
//! ```

use super::directory::Name;
use super::manifest::{Fields, put_counts, put_words};
use super::packs::Pack;
use super::run::Run;
use super::{Crew, Manifest, Pile, Result, Store, StoreError};

/// More unsynced bytes than this could not be synced within seconds of a stop.
const MOST_UNSYNCED: u64 = 512 << 20;

/// A pack's number and length.
pub type Listed = (u32, u64);

/// The packs that a table lists, ascending, and the rest of the table.
pub fn listed_packs(table: &[u8]) -> Option<(Vec<Listed>, &[u8])> {
    let mut fields = Fields(table);
    let count = if table.is_empty() { 0 } else { fields.u32()? };
    let packs: Vec<_> =
        (0..count).map(|_| Some((fields.u32()?, fields.u64()?))).collect::<Option<_>>()?;
    let in_order = packs.is_sorted_by(|a, b| a.0 < b.0)
        && packs.iter().all(|pack| (1..1 << 31).contains(&pack.0));
    in_order.then_some((packs, fields.0))
}

/// The memory that a store takes to list what a table holds, for keys of this many words.
pub fn listed_bytes(table: &[u8], words: usize) -> usize {
    let mut rest = listed_packs(table).map_or(&[][..], |listed| listed.1);
    let (mut piles, mut runs) = (0, 0);
    while let Some(mut fields) = rest.get(8 + 8 * words..).map(Fields) {
        let count = fields.u32().unwrap_or(0) as usize;
        let Some(after) = fields.0.get(count * (32 + 16 * words)..) else { break };
        (rest, piles, runs) = (after, piles + 1, runs + count);
    }
    super::budget::list_bytes(words, piles, runs)
}

impl<const N: usize> Store<N> {
    /// At least the bytes that a checkpoint would add, and the room that there is for them.
    pub fn unsaved_and_room(&self) -> (u64, u64) {
        let loose =
            self.loose_keys * (8 * N as u64 + 1) + self.ids.len() as u64 * (4 * 8 * N as u64 + 90);
        (self.ram_live as u64 + loose, self.dir().map_or(u64::MAX, |dir| dir.room()))
    }

    /// Whether a checkpoint is worth its cost just to free or to sync the disk.
    pub fn is_untidy(&self) -> bool {
        let packs = || self.packs.iter().flat_map(|packs| packs.all.values());
        let live: u64 = packs().map(|pack| pack.live).sum();
        let unused: u64 = packs()
            .filter(|pack| pack.live < pack.length / 3 * 2)
            .map(|pack| pack.length - pack.live)
            .sum();
        unused > (live / 8).max(8 << 20)
            || packs().map(|pack| pack.length - pack.committed).sum::<u64>() > MOST_UNSYNCED
    }

    /// Deletes the packs that nothing needs.
    pub fn reap(&mut self) -> Result<()> {
        self.packs.as_mut().map_or(Ok(()), |packs| packs.reap())
    }

    /// Writes and syncs every key, replaces the manifest, and only then deletes what the old one
    /// needed. `head` is asked for once the keys are written.
    pub fn checkpoint(
        &mut self,
        crew: &Crew<N>,
        head: impl FnOnce(&Self) -> Vec<u8>,
    ) -> Result<()> {
        self.flush(self.ids.clone(), crew)?;
        self.compact(&mut crew.scratch(0).reader)?;
        self.spill()?;
        let manifest = Manifest { head: head(self), table: self.table() };
        let packs = self.open_packs()?;
        for (&number, _) in
            packs.all.iter().filter(|(_, pack)| pack.live > 0 && pack.length > pack.committed)
        {
            packs.dir.sync(Name::Pack(number))?;
        }
        packs.dir.commit(&manifest)?;
        packs
            .all
            .values_mut()
            .for_each(|pack| pack.committed = if pack.live > 0 { pack.length } else { 0 });
        packs.reap()
    }

    fn table(&self) -> Vec<u8> {
        let packs =
            || self.packs.iter().flat_map(|packs| &packs.all).filter(|(_, pack)| pack.live > 0);
        let mut table = Vec::with_capacity(
            4 + 12 * packs().count() + self.ids.len() * (12 + 8 * N) + self.runs * (32 + 16 * N),
        );
        put_counts(&mut table, &[packs().count() as u32]);
        for (&number, pack) in packs() {
            put_counts(&mut table, &[number]);
            put_words(&mut table, &[pack.length]);
        }
        for &id in &self.ids {
            let runs = &self.piles[&id].runs;
            put_words(&mut table, &[id]);
            put_words(&mut table, &self.cursor(id));
            put_counts(&mut table, &[runs.len() as u32]);
            for run in runs {
                [&run.first[..], &run.last, &[run.offset]]
                    .iter()
                    .for_each(|words| put_words(&mut table, words));
                put_counts(
                    &mut table,
                    &[run.pack, run.bytes, run.blocks, run.keys, run.crc, run.chain],
                );
            }
        }
        table
    }

    /// Loads a manifest's table into an empty store, and removes what was written after it.
    pub fn load(&mut self, table: &[u8]) -> Result<()> {
        let dir = &self.open_packs()?.dir;
        let manifest = dir.file(Name::Manifest);
        let malformed = || StoreError::damaged(&manifest, "its list of runs is malformed");
        let (listed, piles) = listed_packs(table).ok_or_else(malformed)?;
        for &(number, length) in &listed {
            let file = dir.file(Name::Pack(number));
            if std::fs::metadata(&file).map_err(StoreError::reading(&file))?.len() < length {
                return Err(StoreError::damaged(&file, "the file is cut short"));
            }
        }
        let packs = self.open_packs()?;
        packs.all.extend(
            listed
                .iter()
                .map(|&(number, length)| (number, Pack { length, live: 0, committed: length })),
        );
        packs.last = listed.last().map_or(0, |pack| pack.0);
        self.load_piles(Fields(piles)).ok_or_else(malformed)?;
        self.open_packs()?.dir.sweep(&listed)
    }

    fn load_piles(&mut self, mut fields: Fields) -> Option<()> {
        while !fields.0.is_empty() {
            let (id, cursor, count) = (fields.u64()?, fields.key()?, fields.u32()?);
            let mut pile =
                Pile { cursor: (cursor != [0; N]).then(|| Box::new(cursor)), ..Pile::default() };
            for _ in 0..count {
                let (first, last, offset) = (fields.key()?, fields.key()?, fields.u64()?);
                let [pack, bytes, blocks, keys, crc, chain] = [(); 6].map(|()| fields.u32());
                let run = Run {
                    first,
                    last,
                    offset,
                    pack: pack?,
                    bytes: bytes?,
                    blocks: blocks?,
                    keys: keys?,
                    crc: crc?,
                    chain: chain?,
                };
                let pack = self.packs.as_mut()?.all.get_mut(&run.pack)?;
                pack.live += u64::from(run.bytes);
                let inside = offset.checked_add(run.bytes.into())? <= pack.length
                    && pack.live <= pack.length;
                let sound = run.blocks > 0
                    && run.blocks as usize * Run::<N>::ENTRY < run.bytes as usize
                    && run.chain < 1 << 31;
                (inside && sound).then(|| pile.runs.push(run))?;
                self.runs += 1;
                self.run_keys += u64::from(run.keys);
                self.last_chain = self.last_chain.max(run.chain);
            }
            pile.runs.shrink_to_fit();
            self.ids.insert(id).then(|| self.piles.insert(id, pile))?;
        }
        Some(())
    }
}
