//! A work directory: its file names, its lock, its size and its one commit point.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::disk::{Disk, if_supported, is_unsupported};
use super::error::{Result, Shortage, StoreError};
use super::lock;
use super::manifest::Manifest;
use super::name::{Name, part_folder, part_number};
use super::space::{AT_RESERVE, Space};

/// Kept free under the cap, for the directory itself and for rounding to blocks.
const SLACK: u64 = 16 << 10;
/// Others write to the file system too, so it is asked for its room again after this many bytes.
const ASK_EVERY: u64 = 4 << 20;

/// A manifest that has been written and synced, but not yet renamed.
#[must_use]
pub struct Draft {
    pub crc: u32,
    bytes: u64,
}

pub struct Directory {
    path: PathBuf,
    disk: Arc<dyn Disk>,
    /// Held from the first change on.
    lock: Option<File>,
    cap: u64,
    used: u64,
    /// The bytes in other folders that count as its own.
    beside: u64,
    /// The cap of each part in it.
    part_cap: Option<u64>,
    /// How many ranks fill the file system together.
    sharers: u64,
    peak: u64,
    manifest_bytes: u64,
    /// What it leaves free on the file system, unless it has a cap. It never falls within a run.
    reserve: u64,
    /// How large the directory could grow before only that is free, when last asked.
    ceiling: u64,
    written_since_asked: u64,
}

impl Directory {
    /// Touches nothing yet.
    pub fn new(path: &Path, cap: Option<u64>, disk: Arc<dyn Disk>) -> Self {
        Self::for_ranks(path, cap, 1, disk)
    }

    /// The same, with this cap for each of so many ranks.
    pub fn for_ranks(path: &Path, cap: Option<u64>, ranks: usize, disk: Arc<dyn Disk>) -> Self {
        Self {
            path: path.to_owned(),
            disk,
            lock: None,
            cap: cap.unwrap_or(u64::MAX).saturating_mul(ranks as u64),
            used: 0,
            beside: 0,
            part_cap: cap,
            sharers: 1,
            peak: 0,
            manifest_bytes: 0,
            reserve: 0,
            ceiling: u64::MAX,
            written_since_asked: 0,
        }
    }

    /// Without a cap, leaves at least this much of the file system free.
    pub fn with_reserve(self, reserve: u64) -> Self {
        Self { reserve: if self.part_cap.is_none() { reserve } else { 0 }, ..self }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn disk(&self) -> &dyn Disk {
        &*self.disk
    }

    pub fn file(&self, name: Name) -> PathBuf {
        self.path.join(name.text())
    }

    /// The folder of a part, or with 0 this directory again. It has one rank's cap, and is not locked.
    pub fn part(&self, number: u32) -> Self {
        let path =
            if number == 0 { self.path.clone() } else { self.path.join(part_folder(number)) };
        Self::new(&path, self.part_cap, self.disk.clone()).with_reserve(self.reserve)
    }

    /// The numbers of the parts in it.
    pub fn parts(&self) -> Result<Vec<u32>> {
        let own = |entry: fs::DirEntry| {
            part_number(entry.file_name().to_str()?)
                .filter(|_| entry.file_type().is_ok_and(|it| it.is_dir()))
        };
        Ok(self.entries()?.filter_map(own).collect())
    }

    fn entries(&self) -> Result<impl Iterator<Item = fs::DirEntry> + use<>> {
        let entries = match fs::read_dir(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) if error.kind() == ErrorKind::NotADirectory => {
                return Err(StoreError::refused(&self.path, "it is not a directory"));
            }
            other => Some(other.map_err(StoreError::io(&self.path))?),
        };
        Ok(entries.into_iter().flatten().flatten())
    }

    /// The store's own files and their sizes, with the lock last.
    pub fn files(&self) -> Result<Vec<(Name, u64)>> {
        let own = |entry: fs::DirEntry| {
            let name = Name::of(entry.file_name().to_str()?)?;
            Some((name, fs::metadata(entry.path()).ok().filter(|data| data.is_file())?.len()))
        };
        let mut files: Vec<_> = self.entries()?.filter_map(own).collect();
        files.sort_unstable();
        Ok(files)
    }

    /// The size of the store's own files now, with those of its parts.
    pub fn size_with_parts(&self) -> Result<u64> {
        let size = |dir: &Self| Ok(dir.files()?.iter().map(|file| file.1).sum::<u64>());
        [0].into_iter().chain(self.parts()?).map(|number| size(&self.part(number))).sum()
    }

    /// The last checkpoint, if there is one.
    pub fn read(&self) -> Result<Option<Manifest>> {
        // The first manifest is written before any pack or part, so look for those first.
        let has_packs = self.files()?.iter().any(|file| matches!(file.0, Name::Pack(_)))
            || !self.parts()?.is_empty();
        let file = self.file(Name::Manifest);
        let read = match self.disk.read(&file) {
            // On NFS, a search on another machine has just replaced the manifest.
            Err(error) if error.kind() == ErrorKind::StaleNetworkFileHandle => {
                self.disk.read(&file)
            }
            read => read,
        };
        match read {
            Err(error) if error.kind() == ErrorKind::NotFound && !has_packs => Ok(None),
            read => Manifest::parse(read.map_err(StoreError::reading(&file))?, &file).map(Some),
        }
    }

    /// Whether some process holds the lock.
    pub fn in_use(&self) -> bool {
        lock::is_held(self.disk(), &self.path)
    }

    pub fn is_locked(&self) -> bool {
        self.lock.is_some()
    }

    /// Makes the directory if need be, and takes it for this process.
    pub fn lock(&mut self) -> Result<()> {
        self.lock = Some(lock::acquire(self.disk(), &self.path)?);
        self.measure()
    }

    /// Locks a directory that held no search when this one began.
    pub fn claim(&mut self) -> Result<()> {
        self.lock()?;
        if self.read()?.is_some() {
            self.lock = None;
            let reason = "another sokolean has begun the same search there";
            return Err(StoreError::refused(&self.path, reason));
        }
        self.remove_unlisted(&[])
    }

    fn measure(&mut self) -> Result<()> {
        let files = self.files()?;
        self.used = files.iter().map(|file| file.1).sum();
        self.peak = self.peak.max(self.used());
        self.manifest_bytes =
            files.iter().find(|file| file.0 == Name::Manifest).map_or(0, |file| file.1);
        self.ask_file_system();
        Ok(())
    }

    fn ask_file_system(&mut self) {
        self.written_since_asked = 0;
        let Some(space) = Space::on(self.disk(), &self.path) else { return };
        if self.part_cap.is_none() {
            self.reserve = self.reserve.max(space.reserve(self.used() * self.sharers));
        }
        self.ceiling = (space.above(self.reserve) / self.sharers).saturating_add(self.used());
    }

    /// Leaves it only its share of the file system, which so many ranks fill together.
    pub fn share_among(&mut self, ranks: usize) {
        self.sharers = ranks as u64;
        self.ask_file_system();
    }

    /// Counts so many bytes in other folders towards its size and its cap.
    pub fn count_beside(&mut self, bytes: u64) {
        self.beside = bytes;
        self.peak = self.peak.max(self.used());
    }

    pub fn used(&self) -> u64 {
        self.used + self.beside
    }

    /// The size of its own files.
    pub fn own_bytes(&self) -> u64 {
        self.used
    }

    /// The largest size in this run.
    pub fn peak(&self) -> u64 {
        self.peak
    }

    /// The size to which it can grow, if it has a cap or the file system has been asked.
    pub fn limit(&self) -> Option<u64> {
        Some(self.cap.min(self.ceiling)).filter(|&limit| limit < u64::MAX)
    }

    /// How much more can be written, leaving enough to replace the manifest.
    pub fn room(&self) -> u64 {
        self.cap.min(self.ceiling).saturating_sub(self.used() + self.manifest_bytes + SLACK)
    }

    pub fn append(&mut self, name: Name, bytes: &[u8]) -> Result<()> {
        let length = bytes.len() as u64;
        if self.used() + length + SLACK > self.cap {
            let reason = "the work directory has reached its size limit";
            return Err(StoreError::Full(Shortage::Disk, reason.to_owned()));
        }
        if self.written_since_asked + length > ASK_EVERY.min(self.room() / 2) {
            self.ask_file_system();
        }
        // A manifest replaces another, and holds the best route, so it may pass into the reserve.
        if self.reserve > 0 && name != Name::Draft && length > self.room() {
            return Err(StoreError::Full(Shortage::FileSystem, AT_RESERVE.to_owned()));
        }
        self.written_since_asked += length;
        self.used += length;
        self.peak = self.peak.max(self.used());
        let file = self.file(name);
        self.disk.append(&file, bytes).map_err(StoreError::io(&file))
    }

    /// Without syncs a power cut could destroy a checkpoint, so a file system that has none is refused.
    pub fn sync(&self, name: Name) -> Result<()> {
        let file = self.file(name);
        match self.disk.sync(&file) {
            Err(cause) if is_unsupported(&cause) => {
                let advice = "name a work directory on another";
                let reason = format!("its file system cannot sync files ({cause}); {advice}");
                Err(StoreError::refused(&self.path, reason))
            }
            synced => synced.map_err(StoreError::io(&file)),
        }
    }

    /// Some network file systems cannot sync a directory. Their servers store each change of a
    /// name before they answer.
    fn sync_names(&self) -> Result<()> {
        if_supported(self.disk.sync_names(&self.path)).map_err(StoreError::io(&self.path))
    }

    pub fn remove(&mut self, name: Name, bytes: u64) -> Result<()> {
        let file = self.file(name);
        match self.disk.remove(&file) {
            // NFS repeats a call whose answer was lost, and the repeat finds no file.
            Err(cause) if cause.kind() == ErrorKind::NotFound => {}
            removed => removed.map_err(StoreError::io(&file))?,
        }
        self.used = self.used.saturating_sub(bytes);
        Ok(())
    }

    /// Replaces the manifest in one step. The packs that it lists have been synced.
    pub fn commit(&mut self, manifest: &Manifest) -> Result<()> {
        self.prepare(manifest).and_then(|draft| self.complete(draft))
    }

    /// Writes and syncs the next manifest, beside the last.
    pub fn prepare(&mut self, manifest: &Manifest) -> Result<Draft> {
        let (front, table, crc) = manifest.frame();
        for piece in [&front[..], table, &crc] {
            self.append(Name::Draft, piece)?;
        }
        self.sync(Name::Draft)?;
        // New packs must have lasting names before a manifest can list them.
        self.sync_names()?;
        let bytes = (front.len() + table.len() + crc.len()) as u64;
        Ok(Draft { crc: u32::from_le_bytes(crc), bytes })
    }

    /// Puts the draft in the manifest's place.
    pub fn complete(&mut self, Draft { crc, bytes }: Draft) -> Result<()> {
        let (draft, file) = (self.file(Name::Draft), self.file(Name::Manifest));
        if let Err(cause) = self.disk.rename(&draft, &file) {
            // A rename that NFS has repeated fails though it was made.
            let is_made = self.disk.read(&file).is_ok_and(|new| new.ends_with(&crc.to_le_bytes()));
            if cause.kind() != ErrorKind::NotFound || !is_made {
                return Err(StoreError::io(&file)(cause));
            }
        }
        self.sync_names()?;
        self.used -= std::mem::replace(&mut self.manifest_bytes, bytes);
        Ok(())
    }

    /// The same for the draft that an earlier run left, which has this checksum.
    pub fn adopt_draft(&mut self, crc: u32) -> Result<()> {
        self.complete(Draft { crc, bytes: 0 }).and_then(|()| self.measure())
    }

    /// Removes whatever was written after the checkpoint that lists these packs and lengths.
    pub fn remove_unlisted(&mut self, packs: &[(u32, u64)]) -> Result<()> {
        for (name, bytes) in self.files()? {
            let listed =
                packs.binary_search_by_key(&name, |pack| Name::Pack(pack.0)).map(|at| packs[at].1);
            match (name, listed) {
                (Name::Manifest | Name::Lock | Name::Snapshot(_), _) => {}
                (Name::Tables | Name::Tuning, _)
                    if !packs.is_empty() || !self.parts()?.is_empty() => {}
                (_, Err(_)) => self.remove(name, bytes)?,
                (_, Ok(length)) if length < bytes => {
                    let file = self.file(name);
                    self.disk.truncate(&file, length).map_err(StoreError::io(&file))?;
                }
                _ => {}
            }
        }
        self.measure()
    }

    /// They outlast [`remove_unlisted`](Self::remove_unlisted), since a search may have them and no packs.
    pub fn remove_snapshots(&mut self) -> Result<()> {
        let mut snapshots =
            self.files()?.into_iter().filter(|it| matches!(it.0, Name::Snapshot(_)));
        snapshots.try_for_each(|(name, bytes)| self.remove(name, bytes))
    }

    /// Removes the store's files, and the directory if that empties it. Returns the bytes freed.
    pub fn clean(self) -> Result<Option<u64>> {
        let is_empty = self.files()?.is_empty() && self.parts()?.is_empty();
        (!is_empty).then(|| self.remove_all()).transpose()
    }

    /// The same for a part, whose folder may be empty.
    pub fn remove_all(mut self) -> Result<u64> {
        self.lock()?;
        let mut freed = self.used;
        for number in self.parts()? {
            freed += self.part(number).remove_all()?;
        }
        for (name, bytes) in self.files()? {
            self.remove(name, bytes)?;
        }
        // NFS keeps a removed file under a hidden name for as long as it is open.
        self.lock = None;
        // It fails if the directory holds anything else, which is as it should be.
        let _ = self.disk.remove_dir(&self.path);
        Ok(freed)
    }
}
