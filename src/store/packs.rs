//! Pack files: where runs go when RAM is full. A pack only grows, and is deleted whole.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use ahash::AHashMap;
use memmap2::Mmap;

use super::directory::{Directory, Draft};
use super::error::{Result, StoreError};
use super::key::BucketId;
use super::manifest::Manifest;
use super::name::Name;

/// How many packs stay open for reading.
const OPEN_FILES: usize = 48;
/// A shorter range is copied: that is cheaper than to map and unmap it.
const MAP_FROM: usize = 64 << 10;
/// The most bytes that are mapped, copied or buffered at a time, unless one block is larger.
pub const IO_BYTES: usize = 192 << 10;
/// More unsynced bytes than this could not be synced within seconds of a stop.
const MOST_UNSYNCED: u64 = 512 << 20;

/// A pack's number and length.
pub type Listed = (u32, u64);

#[derive(Clone, Copy, Default)]
struct Pack {
    length: u64,
    /// The bytes of runs that are still in use.
    live: u64,
    /// Its length in the last manifest. While that lists it, it must stay.
    committed: u64,
}

impl Pack {
    fn is_sparse(&self) -> bool {
        self.live < self.length / 3 * 2
    }
}

/// Part of a run. A mapped part stops counting as resident memory when it is dropped.
pub enum Bytes<'a> {
    Borrowed(&'a [u8]),
    Mapped(Mmap),
}

impl Deref for Bytes<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Borrowed(bytes) => bytes,
            Self::Mapped(map) => map,
        }
    }
}

pub struct Packs {
    pub dir: Directory,
    /// By number, from 1.
    all: BTreeMap<u32, Pack>,
    last: u32,
    /// The pack that each large bucket, and all small ones, now add to.
    tails: AHashMap<Option<BucketId>, u32>,
    /// The most recently opened is last.
    open: Mutex<Vec<(u32, Arc<File>)>>,
}

impl Packs {
    pub fn new(dir: Directory) -> Self {
        Self { dir, all: BTreeMap::new(), last: 0, tails: AHashMap::new(), open: Mutex::default() }
    }

    pub fn length(&self, number: u32) -> u64 {
        self.all[&number].length
    }

    /// The packs that hold a run that is still used, ascending.
    pub fn in_use(&self) -> impl Iterator<Item = Listed> {
        self.all
            .iter()
            .filter(|(_, pack)| pack.live > 0)
            .map(|(&number, pack)| (number, pack.length))
    }

    /// Packs grow with the search, so that their number grows slowly.
    pub fn target_size(&self) -> u64 {
        (self.dir.used() / 64).clamp(4 << 20, 64 << 20)
    }

    /// Numbers a new pack. Its file is made by the first append.
    pub fn begin(&mut self) -> u32 {
        self.last += 1;
        self.all.insert(self.last, Pack::default());
        self.last
    }

    /// The pack to which a bucket's runs, or those of all small buckets, are added up to `size`.
    pub fn tail(&mut self, owner: Option<BucketId>, size: u64) -> u32 {
        let usable = |pack: &Pack| pack.length < size && pack.live >= pack.length / 4 * 3;
        let tail = self.tails.get(&owner).filter(|number| self.all.get(number).is_some_and(usable));
        let number = tail.copied().unwrap_or_else(|| self.begin());
        self.tails.insert(owner, number);
        number
    }

    pub fn end_tail(&mut self, owner: BucketId) {
        self.tails.remove(&Some(owner));
    }

    pub fn append(&mut self, number: u32, bytes: &[u8]) -> Result<()> {
        self.dir.append(Name::Pack(number), bytes)?;
        let pack = self.all.entry(number).or_default();
        pack.length += bytes.len() as u64;
        pack.live += bytes.len() as u64;
        Ok(())
    }

    /// Notes that a run is no longer used.
    pub fn release(&mut self, number: u32, bytes: usize) {
        self.all.entry(number).or_default().live -= bytes as u64;
    }

    /// Chooses the emptiest and the smallest packs to have their runs copied out, and adds no more to
    /// them. They ascend.
    pub fn retire_sparse(&mut self) -> Vec<u32> {
        let mut packs: Vec<_> = self.all.iter().filter(|(_, pack)| pack.live > 0).collect();
        let small = if packs.len() > 512 { self.target_size() / 16 } else { 0 };
        packs.retain(|(_, pack)| pack.is_sparse() && pack.length > 1 << 16 || pack.length < small);
        packs.sort_unstable_by_key(|(_, pack)| pack.live * 64 / pack.length);
        // The copying must not delay a stop, nor fill the disk.
        let mut allowance = (self.dir.room() / 2).min(128 << 20);
        packs.retain(|(_, pack)| {
            allowance.checked_sub(pack.live).map(|left| allowance = left).is_some()
        });
        let mut numbers: Vec<_> = packs.into_iter().map(|(&number, _)| number).collect();
        numbers.sort_unstable();
        self.tails.retain(|_, pack| numbers.binary_search(pack).is_err());
        numbers
    }

    /// Whether a checkpoint is worth its cost just to free or to sync the disk.
    pub fn is_untidy(&self) -> bool {
        let packs = || self.all.values();
        let live: u64 = packs().map(|pack| pack.live).sum();
        let unused: u64 =
            packs().filter(|pack| pack.is_sparse()).map(|pack| pack.length - pack.live).sum();
        let unsynced: u64 = packs().map(|pack| pack.length - pack.committed).sum();
        unused > (live / 8).max(8 << 20) || unsynced > MOST_UNSYNCED
    }

    /// Syncs the packs in use, and writes the draft of a manifest.
    pub fn prepare(&mut self, manifest: &Manifest) -> Result<Draft> {
        for (&number, pack) in &self.all {
            if pack.live > 0 && pack.length > pack.committed {
                self.dir.sync(Name::Pack(number))?;
            }
        }
        self.dir.prepare(manifest)
    }

    /// Replaces the manifest, and only then deletes what the old one needed.
    pub fn complete(&mut self, draft: Draft) -> Result<()> {
        self.dir.complete(draft)?;
        for pack in self.all.values_mut() {
            pack.committed = if pack.live > 0 { pack.length } else { 0 };
        }
        self.delete_unused()
    }

    /// Deletes the packs that neither the search nor the last manifest needs.
    pub fn delete_unused(&mut self) -> Result<()> {
        let unused = self.all.iter().filter(|(_, pack)| pack.live == 0 && pack.committed == 0);
        for (number, length) in Vec::from_iter(unused.map(|(&number, pack)| (number, pack.length)))
        {
            self.open.get_mut().expect("no thread panics").retain(|open| open.0 != number);
            self.dir.remove(Name::Pack(number), length)?;
            self.all.remove(&number);
        }
        Ok(())
    }

    /// Takes up the packs that a manifest lists. None of their bytes is in use yet.
    pub fn restore(&mut self, listed: &[Listed]) -> Result<()> {
        for &(number, length) in listed {
            let file = self.dir.file(Name::Pack(number));
            if std::fs::metadata(&file).map_err(StoreError::reading(&file))?.len() < length {
                return Err(StoreError::damaged(&file, "the file is cut short"));
            }
            self.all.insert(number, Pack { length, live: 0, committed: length });
            self.last = number;
        }
        Ok(())
    }

    /// Notes that a listed run is in use. `None` if it cannot lie there.
    pub fn restore_run(&mut self, number: u32, offset: u64, bytes: usize) -> Option<()> {
        let pack = self.all.get_mut(&number)?;
        pack.live += bytes as u64;
        (offset.checked_add(bytes as u64)? <= pack.length && pack.live <= pack.length).then_some(())
    }

    fn file(&self, number: u32) -> io::Result<Arc<File>> {
        let mut open = self.open.lock().expect("no thread panics");
        if let Some((_, file)) = open.iter().rfind(|open| open.0 == number) {
            return Ok(file.clone());
        }
        if open.len() == OPEN_FILES {
            open.remove(0);
        }
        let file = Arc::new(File::open(self.dir.file(Name::Pack(number)))?);
        open.push((number, file.clone()));
        Ok(file)
    }

    /// Reads a range, through a memory map of just that range or else into `buffer`.
    pub fn read<'a>(
        &self,
        number: u32,
        offset: u64,
        length: usize,
        buffer: &'a mut Vec<u8>,
    ) -> Result<Bytes<'a>> {
        let read = || {
            let buffer = buffer;
            let file = self.file(number)?;
            // If the range cannot be mapped or read, a copy either works or reports the real fault.
            if length >= MAP_FROM
                && let Ok(map) = self.dir.disk().map(&file, offset, length)
                && populate(&map)
            {
                return Ok(Bytes::Mapped(map));
            }
            buffer.resize(length.max(buffer.len()), 0);
            read_at(&file, &mut buffer[..length], offset)?;
            Ok(Bytes::Borrowed(&buffer[..length]))
        };
        read().map_err(|error| StoreError::reading(&self.dir.file(Name::Pack(number)))(error))
    }
}

/// Reads a map's pages in, and says whether that worked. Touching a page that cannot be read would
/// kill the process with a bus error. Only Linux has the call, and before 5.14 it refuses it as invalid.
#[allow(unused_variables)]
fn populate(map: &Mmap) -> bool {
    #[cfg(target_os = "linux")]
    if let Err(cause) = map.advise(memmap2::Advice::PopulateRead) {
        return cause.kind() == io::ErrorKind::InvalidInput;
    }
    true
}

#[cfg(unix)]
fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

#[cfg(windows)]
fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    let read = std::os::windows::fs::FileExt::seek_read(file, buffer, offset)?;
    if read == buffer.len() { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

#[cfg(target_family = "wasm")]
fn read_at(_: &File, _: &mut [u8], _: u64) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Unsynced;

    /// Packs 1, 2 and 3, of 90,000 bytes each.
    fn three_packs(dir: &tempfile::TempDir) -> Packs {
        let mut packs = Packs::new(Directory::new(dir.path(), None, Arc::new(Unsynced)));
        packs.dir.claim().unwrap();
        for _ in 0..3 {
            let number = packs.begin();
            packs.append(number, &[7; 90_000]).unwrap();
        }
        packs
    }

    fn commit(packs: &mut Packs) {
        let draft = packs.prepare(&Manifest::default()).unwrap();
        packs.complete(draft).unwrap();
    }

    #[test]
    fn a_pack_stays_while_the_last_manifest_lists_it() {
        let dir = tempfile::tempdir().unwrap();
        let mut packs = three_packs(&dir);
        let exists =
            |packs: &Packs| [1, 2, 3].map(|number| packs.dir.file(Name::Pack(number)).exists());
        packs.release(1, 90_000);
        packs.delete_unused().unwrap();
        assert_eq!(exists(&packs), [false, true, true]);
        commit(&mut packs);
        packs.release(2, 90_000);
        packs.delete_unused().unwrap();
        assert_eq!(exists(&packs), [false, true, true]);
        commit(&mut packs);
        assert_eq!(exists(&packs), [false, false, true]);
    }

    #[test]
    fn a_pack_is_retired_once_over_a_third_of_it_is_unused() {
        let dir = tempfile::tempdir().unwrap();
        let mut packs = three_packs(&dir);
        packs.release(1, 30_000);
        packs.release(2, 30_001);
        assert_eq!(packs.retire_sparse(), [2]);
    }

    #[test]
    fn a_listed_run_must_lie_within_its_pack() {
        let dir = tempfile::tempdir().unwrap();
        let mut packs = Packs::new(three_packs(&dir).dir);
        assert!(packs.restore(&[(1, 90_001)]).is_err());
        packs.restore(&[(1, 1000), (2, 1000)]).unwrap();
        assert!(packs.restore_run(1, 400, 600).is_some());
        for (pack, offset, bytes) in [(1, 0, 401), (2, 401, 600), (2, u64::MAX, 1), (3, 0, 1)] {
            assert!(packs.restore_run(pack, offset, bytes).is_none());
        }
    }
}
