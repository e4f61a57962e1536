//! Reading all keys of a stored table, without listing its buckets or changing its files.

use super::directory::Directory;
use super::error::Result;
use super::key::{BucketId, Key, Span};
use super::media::Media;
use super::reader::Reader;
use super::table::{self, Place};

/// It holds the table, and the buffers of one reader.
pub struct Source<const N: usize> {
    media: Media,
    reader: Reader<N>,
    table: Vec<u8>,
    next: Place,
    runs_read: u64,
}

impl<const N: usize> Source<N> {
    /// It begins after the first `skip` runs. `tail_bits` are those of the store that wrote it.
    pub fn new(dir: Directory, table: Vec<u8>, skip: u64, tail_bits: u32) -> Result<Self> {
        let mut media = Media::new(0, Some(dir), Vec::new());
        let packs = media.packs.as_mut().expect("it has a directory");
        let mut next = Place::first(&table, packs)?;
        for _ in 0..skip {
            next.step::<N>(&table, packs)?.ok_or_else(|| table::malformed(packs))?;
        }
        Ok(Self { media, reader: Reader::new(tail_bits), table, next, runs_read: skip })
    }

    pub fn runs_read(&self) -> u64 {
        self.runs_read
    }

    /// Visits the keys of the next run that are not used up. Returns whether there was a run. If `visit`
    /// says no more, the run does not count as read, and the source must not be used again.
    pub fn read_run(
        &mut self,
        visit: &mut dyn FnMut(BucketId, &[Key<N>]) -> Result<bool>,
    ) -> Result<bool> {
        let packs = self.media.packs.as_mut().expect("it has a directory");
        let Some((id, from, run)) = self.next.step(&self.table, packs)? else { return Ok(false) };
        let mut visited = Ok(true);
        self.reader.scan(&self.media, &run, Span { from, ..Span::ALL }, &mut |keys| {
            visited = visit(id, keys);
            matches!(visited, Ok(true))
        })?;
        self.runs_read += u64::from(visited?);
        Ok(true)
    }
}
