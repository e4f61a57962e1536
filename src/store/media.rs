//! Where the bytes of runs lie: in one arena in RAM while they fit, and then in packs.

use std::ops::Range;

use super::buckets::Buckets;
use super::directory::Directory;
use super::error::{Result, Shortage, StoreError};
use super::key::BucketId;
use super::manifest::Manifest;
use super::name::Name;
use super::pack_writer::PackWriter;
use super::packs::{Bytes, Packs};
use super::run::{Joiner, Run};

/// A bucket that spills this much at once gets packs of its own. Its runs end their lives together,
/// so such a pack is soon deleted whole, and never has to be copied.
const OWN_PACK: usize = 96 << 10;

pub struct Media {
    ram: Vec<u8>,
    /// The bytes in it of the runs that are still used, and the most that it may hold.
    ram_live: usize,
    ram_limit: usize,
    pub packs: Option<Packs>,
    /// The head of the manifest to write if a spill comes before the first checkpoint.
    first_head: Vec<u8>,
}

impl Media {
    /// Without a directory it cannot spill.
    pub fn new(ram_limit: usize, dir: Option<Directory>, first_head: Vec<u8>) -> Self {
        Self { ram: Vec::new(), ram_live: 0, ram_limit, packs: dir.map(Packs::new), first_head }
    }

    pub fn ram_live(&self) -> usize {
        self.ram_live
    }

    /// The packs, in a directory that is locked and has a manifest.
    pub fn open_packs(&mut self) -> Result<&mut Packs> {
        let packs = self.packs.as_mut().ok_or_else(|| {
            let reason = "the memory is full, and there is no work directory";
            StoreError::Full(Shortage::Memory, reason.to_owned())
        })?;
        if !packs.dir.is_locked() {
            // Packs without a manifest would be damage.
            let head = std::mem::take(&mut self.first_head);
            packs.dir.claim()?;
            packs.dir.commit(&Manifest { head, table: Vec::new() })?;
        }
        Ok(packs)
    }

    /// Part of a run's bytes.
    pub fn read<'a, const N: usize>(
        &'a self,
        run: &Run<N>,
        part: Range<usize>,
        buffer: &'a mut Vec<u8>,
    ) -> Result<Bytes<'a>> {
        match self.packs.as_ref().zip(run.pack()) {
            Some((packs, pack)) => {
                packs.read(pack, run.offset() + part.start as u64, part.len(), buffer)
            }
            None => Ok(Bytes::Borrowed(&self.ram[run.offset() as usize..][part])),
        }
    }

    /// The error for a run that fails a check. It names the file.
    pub fn damaged<const N: usize>(&self, run: &Run<N>) -> StoreError {
        let pack = self.packs.as_ref().zip(run.pack());
        let file = pack.map_or("RAM".into(), |(packs, pack)| packs.dir.file(Name::Pack(pack)));
        let reason = format!("a checksum does not match in the run at byte {}", run.offset());
        StoreError::damaged(&file, &reason)
    }

    /// Notes that a run is no longer used.
    pub fn release<const N: usize>(&mut self, run: &Run<N>) {
        match self.packs.as_mut().zip(run.pack()) {
            Some((packs, pack)) => packs.release(pack, run.bytes()),
            None => self.ram_live -= run.bytes(),
        }
    }

    /// Has a bucket's next runs go to another pack than its last ones.
    pub fn end_tail(&mut self, id: BucketId) {
        self.packs.iter_mut().for_each(|packs| packs.end_tail(id));
    }

    /// Copies a run's bytes into RAM, and returns their offset. To make room it may move other runs.
    pub fn place<const N: usize>(&mut self, bytes: &[u8], buckets: &mut Buckets<N>) -> Result<u64> {
        let (limit, gaps) = (self.ram_limit, self.ram.len() - self.ram_live);
        let over = self.ram.len() + bytes.len() > limit;
        if gaps > self.ram_live.max(1 << 20)
            || over && (gaps > limit / 4 || self.packs.is_none() && gaps > limit / 32)
        {
            self.close_gaps(buckets);
        }
        if self.ram.len() + bytes.len() > limit {
            self.spill(buckets)?;
        }
        // Reserved whole, so that it never moves. It becomes resident only as it is used.
        if self.ram.try_reserve_exact(limit - self.ram.len()).is_err() {
            self.ram.reserve(bytes.len());
        }
        self.ram.extend_from_slice(bytes);
        self.ram_live += bytes.len();
        Ok((self.ram.len() - bytes.len()) as u64)
    }

    fn close_gaps<const N: usize>(&mut self, buckets: &mut Buckets<N>) {
        let mut runs: Vec<_> = buckets.all_runs_mut().filter(|run| run.pack().is_none()).collect();
        runs.sort_unstable_by_key(|run| run.offset());
        let mut end = 0;
        for run in runs {
            let start = run.offset() as usize;
            self.ram.copy_within(start..start + run.bytes(), end);
            run.move_to(None, end as u64);
            end += run.bytes();
        }
        self.ram.truncate(end);
    }

    /// Moves every run that is in RAM to a pack.
    pub fn spill<const N: usize>(&mut self, buckets: &mut Buckets<N>) -> Result<()> {
        self.open_packs()?.delete_unused()?;
        let packs = self.packs.as_mut().expect("they have just been opened");
        let (mut writer, pack_size) = (PackWriter::default(), packs.target_size());
        buckets.rewrite_runs(|id, runs| {
            let bytes: usize = runs.iter().filter(|run| run.pack().is_none()).map(Run::bytes).sum();
            if bytes > 0 {
                let owner = (bytes >= OWN_PACK.max(self.ram_live / 64)).then_some(id);
                let pack = packs.tail(owner, pack_size);
                writer.turn_to(packs, pack)?;
                *runs = write_joined(runs, &self.ram, packs, &mut writer)?;
            }
            Ok(())
        })?;
        writer.flush(packs)?;

        self.ram.clear();
        self.ram_live = 0;
        Ok(())
    }
}

/// Writes those of a bucket's runs that are in RAM, and returns its new list. Neighbours in a chain
/// become one run.
fn write_joined<const N: usize>(
    mut rest: &[Run<N>],
    ram: &[u8],
    packs: &mut Packs,
    writer: &mut PackWriter,
) -> Result<Vec<Run<N>>> {
    let mut runs = Vec::with_capacity(rest.len());
    while let Some(&first) = rest.first() {
        if first.pack().is_some() {
            runs.push(first);
            rest = &rest[1..];
            continue;
        }
        let (mut joiner, (pack, offset)) = (Joiner::new(first), writer.position(packs));
        while let Some(part) = rest.first().filter(|part| part.pack().is_none())
            && let Some(body) = joiner.add(part, &ram[part.offset() as usize..][..part.bytes()])
        {
            writer.write(packs, body)?;
            rest = &rest[1..];
        }
        let (mut run, index) = joiner.finish();
        writer.write(packs, &index)?;
        run.move_to(Some(pack), offset);
        runs.push(run);
    }
    Ok(runs)
}
