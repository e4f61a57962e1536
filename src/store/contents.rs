//! The buckets together with their runs' bytes, and each change that must touch both.

use super::buckets::Buckets;
use super::budget::Budget;
use super::directory::Directory;
use super::error::Result;
use super::key::{BucketId, Key};
use super::media::Media;
use super::pack_writer::PackWriter;
use super::packs::IO_BYTES;
use super::reader::Reader;
use super::run::Run;

pub struct Contents<const N: usize> {
    pub budget: Budget,
    pub buckets: Buckets<N>,
    pub media: Media,
    /// Whether a spill has failed half way. The thread that saw it reports it, and the others must
    /// leave the store alone: only the last checkpoint can be trusted.
    wrecked: bool,
}

impl<const N: usize> Contents<N> {
    pub fn new(budget: Budget, dir: Option<Directory>, first_head: Vec<u8>) -> Self {
        let buckets = Buckets::new(budget.buffers, budget.chunk, budget.chains);
        Self { budget, buckets, media: Media::new(budget.runs, dir, first_head), wrecked: false }
    }

    pub fn add_run(&mut self, id: BucketId, mut run: Run<N>, bytes: &[u8]) -> Result<()> {
        if !self.wrecked {
            let placed = self.media.place(bytes, &mut self.buckets);
            run.move_to(None, placed.inspect_err(|_| self.wrecked = true)?);
            self.buckets.add_run(id, run);
        }
        Ok(())
    }

    pub fn drop_runs(&mut self, id: BucketId, unwanted: impl Fn(&Run<N>) -> bool) {
        self.buckets.drop_runs(id, unwanted, |run| self.media.release(run));
    }

    /// Uses up a bucket's keys below `to`.
    pub fn advance(&mut self, id: BucketId, to: Key<N>) {
        if self.buckets.advance(id, to, |run| self.media.release(run)) {
            self.media.end_tail(id);
        }
    }

    /// Copies the runs out of the emptiest and the smallest packs, so that those can be deleted.
    pub fn compact(&mut self, reader: &mut Reader<N>) -> Result<()> {
        let media = &mut self.media;
        let Some(packs) = media.packs.as_mut() else { return Ok(()) };
        let (sparse, pack_size) = (packs.retire_sparse(), packs.target_size());
        let (mut writer, mut target) = (PackWriter::default(), None);
        let mut buffer = Vec::new();
        self.buckets.rewrite_runs(|_, runs| {
            for run in runs {
                let Some(old) = run.pack().filter(|pack| sparse.binary_search(pack).is_ok()) else {
                    continue;
                };
                // Damage must be blamed on the file that has it, and not be copied to another.
                reader.check(media, run)?;
                let packs = media.packs.as_mut().expect("the run is in a pack");
                let roomy = target.filter(|&pack| packs.length(pack) < pack_size);
                let pack = *target.insert(roomy.unwrap_or_else(|| packs.begin()));
                writer.turn_to(packs, pack)?;
                let offset = writer.position(packs).1;
                for at in (0..run.bytes()).step_by(IO_BYTES) {
                    let length = IO_BYTES.min(run.bytes() - at);
                    let bytes = packs.read(old, run.offset() + at as u64, length, &mut buffer)?;
                    writer.write(packs, &bytes)?;
                }
                packs.release(old, run.bytes());
                run.move_to(Some(pack), offset);
            }
            Ok(())
        })?;
        media.packs.as_mut().map_or(Ok(()), |packs| writer.flush(packs))
    }
}
