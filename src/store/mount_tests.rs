//! The store on file systems that differ from a local disk.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use memmap2::Mmap;

use super::*;

/// A share on which the full sync fails with this error, and a plain `fsync` works.
struct Share(i32);

impl Disk for Share {
    fn sync_fully(&self, _: &File) -> io::Result<()> {
        Err(io::Error::from_raw_os_error(self.0))
    }
}

#[test]
fn a_share_without_the_full_sync_takes_a_checkpoint_and_a_failing_one_does_not() {
    for (error, is_saved) in [(libc::ENOTSUP, true), (libc::ENOTTY, true), (libc::EIO, false)] {
        let folder = tempfile::tempdir().unwrap();
        let mut dir = Directory::new(folder.path(), None, Arc::new(Share(error)));
        dir.lock().unwrap();
        assert_eq!(dir.commit(&Manifest::default()).is_ok(), is_saved, "error {error}");
        assert_eq!(dir.read().unwrap().is_some(), is_saved, "error {error}");
    }
}

const MIB: u64 = 1 << 20;

/// Another opening of the same file, as a second process would have it.
fn reopen(file: &File) -> File {
    let path = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file));
    File::options().read(true).write(true).open(path).unwrap()
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Locks {
    /// As on GPFS, seen from two machines: each has its own `flock`.
    FlockIsLocal,
    /// As on NFS with `local_lock=posix`.
    FcntlIsLocal,
    /// As on a kernel without locks that belong to an open file.
    FcntlIsRefused,
    /// As on SMB: a `flock` is in the way of an `fcntl` lock, even for its owner.
    BothAreOne,
}

impl Disk for Locks {
    fn try_lock(&self, file: &File) -> std::result::Result<(), TryLockError> {
        if *self == Self::FlockIsLocal { Ok(()) } else { file.try_lock() }
    }

    fn try_lock_shared(&self, file: &File) -> std::result::Result<(), TryLockError> {
        if *self == Self::FlockIsLocal { Ok(()) } else { file.try_lock_shared() }
    }

    fn try_record_lock(
        &self,
        file: &File,
        is_shared: bool,
    ) -> std::result::Result<(), TryLockError> {
        match self {
            Self::FlockIsLocal => {}
            Self::FcntlIsLocal => return Ok(()),
            Self::FcntlIsRefused => {
                return Err(TryLockError::Error(io::ErrorKind::InvalidInput.into()));
            }
            Self::BothAreOne => reopen(file).try_lock_shared()?,
        }
        RealDisk.try_record_lock(file, is_shared)
    }
}

#[test]
fn either_kind_of_lock_keeps_a_second_search_out() {
    for locks in
        [Locks::FlockIsLocal, Locks::FcntlIsLocal, Locks::FcntlIsRefused, Locks::BothAreOne]
    {
        let folder = tempfile::tempdir().unwrap();
        let [mut first, mut second] =
            [(); 2].map(|()| Directory::new(folder.path(), None, Arc::new(locks)));
        first.lock().unwrap();
        // Looking opens and closes the file, which would end a classic `fcntl` lock.
        assert!(second.in_use() && second.in_use(), "{locks:?}");
        assert!(matches!(second.lock(), Err(StoreError::Refused { .. })), "{locks:?}");
        drop(first);
        second.lock().unwrap();
    }
}

/// A pack is cut short just after it has been mapped.
struct Cutting;

impl Disk for Cutting {
    fn map(&self, pack: &File, offset: u64, length: usize) -> io::Result<Mmap> {
        let map = RealDisk.map(pack, offset, length);
        reopen(pack).set_len(0).and(map)
    }
}

#[test]
fn a_mapped_pack_that_cannot_be_read_is_named_in_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let mut packs = Packs::new(Directory::new(folder.path(), None, Arc::new(Cutting)));
    packs.append(1, &[7; 100_000]).unwrap();
    let last_byte = packs.read(1, 0, 100_000, &mut Vec::new()).map(|bytes| bytes[99_999]);
    let Err(StoreError::Damaged { file, .. }) = last_byte else { panic!("{last_byte:?}") };
    assert_eq!(file, folder.path().join("sokolean-000001.pack"));
}

/// A file system of `total` bytes that holds the work directory, and `others` bytes of other files.
struct Small {
    total: u64,
    others: AtomicU64,
}

impl Small {
    fn new(total: u64, others: u64) -> Arc<Self> {
        Arc::new(Self { total: total * MIB, others: (others * MIB).into() })
    }

    /// Appends to a pack until that is refused, or 12 MiB are written. Gives the MiB left free.
    fn fill(self: &Arc<Self>, folder: &Path, cap: Option<u64>, reserve: u64) -> u64 {
        let mut dir = Directory::new(folder, cap, self.clone()).with_reserve(reserve * MIB);
        dir.lock().unwrap();
        let filled = (0..12 * 16).try_for_each(|_| dir.append(Name::Pack(1), &[0; 64 << 10]));
        assert!(matches!(filled, Ok(()) | Err(StoreError::Full(Shortage::FileSystem, _))));
        dir.commit(&Manifest::default()).expect("the best route can still be saved");
        self.space(folder).unwrap().1 / MIB
    }
}

impl Disk for Small {
    fn space(&self, dir: &Path) -> io::Result<(u64, u64)> {
        let own: u64 = fs::read_dir(dir)?.map(|file| file.unwrap().metadata().unwrap().len()).sum();
        Ok((self.total, self.total.saturating_sub(self.others.load(Relaxed) + own)))
    }
}

#[test]
fn a_search_leaves_a_twentieth_of_the_disk_or_half_of_what_was_free_however_often_it_goes_on() {
    for (total, free, left) in [(100, 14, 5), (1000, 8, 4)] {
        let (disk, folder) = (Small::new(total, total - free), tempfile::tempdir().unwrap());
        assert_eq!([(); 3].map(|()| disk.fill(folder.path(), None, 0)), [left; 3]);
    }
}

#[test]
fn a_collection_can_raise_the_reserve_and_a_cap_replaces_it() {
    let fill = |cap| Small::new(1000, 987).fill(tempfile::tempdir().unwrap().path(), cap, 9);
    assert_eq!([None, Some(100 * MIB)].map(fill), [9, 0]);
}

#[test]
fn what_others_write_meanwhile_is_not_taken_from_the_reserve() {
    let (disk, folder) = (Small::new(1000, 900), tempfile::tempdir().unwrap());
    let mut dir = Directory::new(folder.path(), None, disk.clone());
    dir.lock().unwrap();
    disk.others.store(940 * MIB, Relaxed);
    let written = (0..20).take_while(|_| dir.append(Name::Pack(1), &vec![0; 1 << 20]).is_ok());
    assert_eq!(written.count(), 9);
}

#[test]
fn a_file_system_that_reports_no_blocks_sets_no_limit() {
    let folder = tempfile::tempdir().unwrap();
    let mut dir = Directory::new(folder.path(), None, Small::new(0, 0)).with_reserve(MIB);
    dir.lock().unwrap();
    dir.append(Name::Pack(1), &[0; 100_000]).unwrap();
    assert_eq!(dir.limit(), None);
}
