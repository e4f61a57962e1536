//! Finding room for runs: closing gaps in RAM, writing to packs, and emptying packs that are mostly unused.

use super::packs::Packs;
use super::run::{IN_RAM, Media, Reader, Run, WINDOW};
use super::{Manifest, PileId, Result, Store, StoreError};

/// A pile that spills this much at once gets packs of its own. Its runs end their lives together,
/// so such a pack is soon deleted whole, and never has to be copied.
const OWN_PACK: usize = 96 << 10;
/// Runs are joined up to this much index, which is read whole at each visit.
const MOST_INDEX: usize = 8 << 10;

/// Appends to packs through a buffer.
struct Writer<'a> {
    packs: &'a mut Packs,
    pack: u32,
    buffer: Vec<u8>,
}

impl Writer<'_> {
    /// Turns to a pack, and returns the offset of what comes next.
    fn seek(&mut self, pack: u32) -> Result<u64> {
        if pack != self.pack {
            self.flush()?;
            self.pack = pack;
        }
        Ok(self.packs.all[&pack].length + self.buffer.len() as u64)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        if self.buffer.len() + bytes.len() > WINDOW {
            self.flush()?;
        }
        if bytes.len() > WINDOW {
            return self.packs.append(self.pack, bytes);
        }
        self.buffer.extend_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        if !self.buffer.is_empty() {
            self.packs.append(self.pack, &self.buffer)?;
            self.buffer.clear();
        }
        Ok(())
    }
}

impl<const N: usize> Store<N> {
    /// Copies a run's bytes into RAM, and returns their offset.
    pub(super) fn place(&mut self, bytes: &[u8]) -> Result<u64> {
        let (limit, gaps) = (self.budget.runs, self.ram.len() - self.ram_live);
        let over = self.ram.len() + bytes.len() > limit;
        if gaps > self.ram_live.max(1 << 20)
            || over && (gaps > limit / 4 || self.packs.is_none() && gaps > limit / 32)
        {
            self.close_gaps();
        }
        if self.ram.len() + bytes.len() > limit {
            self.spill()?;
        }
        // Reserved whole, so that it never moves. It becomes resident only as it is used.
        if self.ram.try_reserve_exact(limit - self.ram.len()).is_err() {
            self.ram.reserve(bytes.len());
        }
        self.ram.extend_from_slice(bytes);
        self.ram_live += bytes.len();
        Ok((self.ram.len() - bytes.len()) as u64)
    }

    fn close_gaps(&mut self) {
        let mut runs: Vec<_> = self
            .piles
            .values_mut()
            .flat_map(|pile| &mut pile.runs)
            .filter(|run| run.pack == IN_RAM)
            .collect();
        runs.sort_unstable_by_key(|run| run.offset);
        let mut end = 0;
        for run in runs {
            self.ram
                .copy_within(run.offset as usize..run.offset as usize + run.bytes as usize, end);
            run.offset = end as u64;
            end += run.bytes as usize;
        }
        self.ram.truncate(end);
    }

    /// The packs, in a directory that is locked and has a manifest.
    pub(super) fn open_packs(&mut self) -> Result<&mut Packs> {
        let full = || {
            StoreError::Full(
                super::Shortage::Memory,
                "the memory is full, and there is no work directory".to_owned(),
            )
        };
        let packs = self.packs.as_mut().ok_or_else(full)?;
        if !packs.dir.is_locked() {
            packs.dir.claim()?;
            packs.dir.commit(&Manifest {
                head: std::mem::take(&mut self.first_head),
                table: Vec::new(),
            })?;
        }
        Ok(packs)
    }

    /// Moves every run that is in RAM to a pack. Neighbours in a chain become one run.
    pub(super) fn spill(&mut self) -> Result<()> {
        self.open_packs()?.reap()?;
        let Some(packs) = &mut self.packs else { unreachable!() };
        let pack_size = pack_size(packs);
        let mut writer = Writer { packs, pack: 0, buffer: Vec::with_capacity(WINDOW) };
        let mut index = Vec::new();
        for id in &self.ids {
            let runs = &mut self.piles.get_mut(id).expect("both list the same piles").runs;
            let bytes: usize =
                runs.iter().filter(|run| run.pack == IN_RAM).map(|run| run.bytes as usize).sum();
            if bytes == 0 {
                continue;
            }
            let owner = (bytes >= OWN_PACK.max(self.ram_live / 64)).then_some(*id);
            let pack = tail(&mut self.tails, writer.packs, owner, pack_size);
            let mut joined = Vec::with_capacity(runs.len());
            let mut rest = &runs[..];
            while let Some(&first) = rest.first() {
                let mut run = first;
                let joins =
                    rest.iter().take_while(|next| next.pack == IN_RAM && next.chain == first.chain);
                if first.pack == IN_RAM {
                    (run.pack, run.offset, run.bytes, run.keys) = (pack, writer.seek(pack)?, 0, 0);
                    index.clear();
                    for part in joins {
                        let (body, entries) = self.ram[part.offset as usize..]
                            [..part.bytes as usize]
                            .split_at(part.body());
                        // A checkpoint within a merge can leave neighbours that overlap.
                        let apart =
                            index.len() + entries.len() > MOST_INDEX || part.first <= run.last;
                        if apart && !index.is_empty() {
                            break;
                        }
                        writer.write(body)?;
                        index.extend_from_slice(entries);
                        (run.last, run.bytes, run.keys) =
                            (part.last, run.bytes + part.bytes, run.keys + part.keys);
                        rest = &rest[1..];
                    }
                    writer.write(&index)?;
                    (run.blocks, run.crc) =
                        ((index.len() / Run::<N>::ENTRY) as u32, crc32fast::hash(&index));
                } else {
                    rest = &rest[1..];
                }
                joined.push(run);
            }
            self.runs -= runs.len() - joined.len();
            *runs = joined;
        }
        writer.flush()?;
        writer.packs.dir.ask_file_system();
        self.ram.clear();
        self.ram_live = 0;
        Ok(())
    }

    /// Copies the runs out of the emptiest and the smallest packs, so that those can be deleted.
    pub(super) fn compact(&mut self, reader: &mut Reader<N>) -> Result<()> {
        let Some(packs) = &mut self.packs else { return Ok(()) };
        let pack_size = pack_size(packs);
        let mut sparse: Vec<_> = packs
            .all
            .iter()
            .filter(|(_, pack)| pack.live > 0)
            .map(|(&number, &pack)| (number, pack))
            .collect();
        let many = sparse.len() > 512;
        sparse.retain(|(_, pack)| {
            pack.live < pack.length / 3 * 2 && pack.length > 1 << 16
                || many && pack.length < pack_size / 16
        });
        sparse.sort_unstable_by_key(|(_, pack)| pack.live * 64 / pack.length);
        // It must not delay a stop, nor fill the disk.
        let mut allowance = (packs.dir.room() / 2).min(128 << 20);
        sparse.retain(|(_, pack)| {
            allowance.checked_sub(pack.live).map(|left| allowance = left).is_some()
        });
        let mut sparse: Vec<_> = sparse.into_iter().map(|(number, _)| number).collect();
        sparse.sort_unstable();
        self.tails.retain(|_, pack| sparse.binary_search(pack).is_err());

        let mut writer = Writer { packs, pack: 0, buffer: Vec::new() };
        let (mut buffer, mut copy, mut target) = (Vec::new(), Vec::new(), None);
        for id in &self.ids {
            let runs = &mut self.piles.get_mut(id).expect("both list the same piles").runs;
            for run in runs.iter_mut().filter(|run| sparse.binary_search(&run.pack).is_ok()) {
                // Damage must be blamed on the file that has it, and not be copied to another.
                reader.check(Media { ram: &[], packs: Some(writer.packs) }, run)?;
                let pack = target
                    .filter(|pack| writer.packs.all[pack].length < pack_size)
                    .unwrap_or_else(|| writer.packs.begin());
                target = Some(pack);
                let offset = writer.seek(pack)?;
                for at in (0..run.bytes as usize).step_by(WINDOW) {
                    let length = WINDOW.min(run.bytes as usize - at);
                    copy.clear();
                    copy.extend_from_slice(&writer.packs.read(
                        run.pack,
                        run.offset + at as u64,
                        length,
                        &mut buffer,
                    )?);
                    writer.write(&copy)?;
                }
                writer.packs.release(run.pack, run.bytes);
                (run.pack, run.offset) = (pack, offset);
            }
        }
        writer.flush()
    }
}

/// Packs grow with the search, so that their number grows slowly.
fn pack_size(packs: &Packs) -> u64 {
    (packs.dir.used() / 64).clamp(4 << 20, 64 << 20)
}

/// The pack to which a pile's runs, or those of all small piles, are added.
fn tail(
    tails: &mut ahash::AHashMap<Option<PileId>, u32>,
    packs: &mut Packs,
    owner: Option<PileId>,
    size: u64,
) -> u32 {
    let usable = |number: &u32| {
        packs
            .all
            .get(number)
            .is_some_and(|pack| pack.length < size && pack.live >= pack.length / 4 * 3)
    };
    let pack = tails.get(&owner).copied().filter(usable).unwrap_or_else(|| packs.begin());
    tails.insert(owner, pack);
    pack
}
