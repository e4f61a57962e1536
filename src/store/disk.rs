//! The store's calls to the file system, so that a test can crash at each, or act as another
//! kind of file system.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use memmap2::{Mmap, MmapOptions};

/// Each method makes the real call, unless a test replaces it.
pub trait Disk: Send + Sync {
    /// Adds to the end of a file, which is made if need be.
    fn append(&self, file: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut open = OpenOptions::new().create(true).append(true).open(file)?;
        open.write_all(bytes)?;
        self.close(open)
    }

    /// Closes a file that was written. NFS may report a failed write only here, and dropping the
    /// file would hide that.
    #[allow(unsafe_code)]
    fn close(&self, file: File) -> io::Result<()> {
        // SAFETY: `file` gives up the descriptor, so nothing else uses or closes it.
        #[cfg(unix)]
        os_result(unsafe { libc::close(std::os::fd::IntoRawFd::into_raw_fd(file)) })?;
        #[cfg(not(unix))]
        drop(file);
        Ok(())
    }

    fn truncate(&self, file: &Path, length: u64) -> io::Result<()> {
        OpenOptions::new().write(true).open(file)?.set_len(length)
    }

    /// Makes a file's contents last.
    fn sync(&self, file: &Path) -> io::Result<()> {
        sync_open(self, &OpenOptions::new().write(true).open(file)?)
    }

    /// Makes a directory's names last. Windows has no call for it, and NTFS logs each change of a name.
    fn sync_names(&self, dir: &Path) -> io::Result<()> {
        if cfg!(unix) { sync_open(self, &File::open(dir)?) } else { Ok(()) }
    }

    /// The strongest sync that the system has. On macOS it also empties the drive's own cache.
    fn sync_fully(&self, file: &File) -> io::Result<()> {
        file.sync_all()
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        // Windows may refuse while `status` or a virus scanner has either file open.
        #[cfg(windows)]
        for _ in 0..100 {
            match fs::rename(from, to) {
                Err(_) if from.exists() => std::thread::sleep(std::time::Duration::from_millis(20)),
                renamed => return renamed,
            }
        }
        fs::rename(from, to)
    }

    fn remove(&self, file: &Path) -> io::Result<()> {
        fs::remove_file(file)
    }

    /// Removes a directory if it is empty.
    fn remove_dir(&self, dir: &Path) -> io::Result<()> {
        fs::remove_dir(dir)
    }

    fn read(&self, file: &Path) -> io::Result<Vec<u8>> {
        fs::read(file)
    }

    /// The size of the file system, and the bytes that are free for this user.
    #[allow(unused_variables)]
    fn space(&self, dir: &Path) -> io::Result<(u64, u64)> {
        #[cfg(target_family = "wasm")]
        return Err(ErrorKind::Unsupported.into());
        #[cfg(not(target_family = "wasm"))]
        fs4::statvfs(dir).map(|found| (found.total_space(), found.available_space()))
    }

    /// Maps part of a pack.
    #[allow(unsafe_code)]
    fn map(&self, pack: &File, offset: u64, length: usize) -> io::Result<Mmap> {
        if pack.metadata()?.len() < offset + length as u64 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        // SAFETY: the directory is locked, a pack's bytes never change once written, and the file
        // was just seen to hold the whole range, so no page lies past its end.
        unsafe { MmapOptions::new().offset(offset).len(length).map(pack) }
    }

    /// Takes an exclusive lock. On NFS the file must be open for writing.
    fn try_lock(&self, file: &File) -> Result<(), TryLockError> {
        file.try_lock()
    }

    /// Takes a shared lock. On NFS the file must be open for reading.
    fn try_lock_shared(&self, file: &File) -> Result<(), TryLockError> {
        file.try_lock_shared()
    }

    /// On Linux, takes the `fcntl` lock that belongs to this opening of the file.
    #[allow(unsafe_code, unused_variables)]
    fn try_record_lock(&self, file: &File, is_shared: bool) -> Result<(), TryLockError> {
        #[cfg(target_os = "linux")]
        {
            let descriptor = std::os::fd::AsRawFd::as_raw_fd(file);
            // SAFETY: all zeroes is a valid `flock`, and means the whole file. The call only reads it.
            let locked = os_result(unsafe {
                let mut lock: libc::flock = std::mem::zeroed();
                lock.l_type = if is_shared { libc::F_RDLCK } else { libc::F_WRLCK } as _;
                libc::fcntl(descriptor, libc::F_OFD_SETLK, &lock)
            });
            locked.map_err(|cause| match cause.raw_os_error() {
                Some(libc::EAGAIN | libc::EACCES) => TryLockError::WouldBlock,
                _ => TryLockError::Error(cause),
            })?;
        }
        Ok(())
    }
}

pub struct RealDisk;

impl Disk for RealDisk {}

/// Waits until a file or a directory is on the disk, as far as its file system can promise that.
pub fn sync(file: &File) -> io::Result<()> {
    if_supported(sync_open(&RealDisk, file))
}

/// A Mac's SMB share refuses the full sync, and takes a plain `fsync`.
#[allow(unsafe_code)]
fn sync_open(disk: &(impl Disk + ?Sized), file: &File) -> io::Result<()> {
    match disk.sync_fully(file) {
        #[cfg(unix)]
        Err(cause) if is_unsupported(&cause) => {
            // SAFETY: the descriptor is open for as long as `file` is borrowed.
            os_result(unsafe { libc::fsync(std::os::fd::AsRawFd::as_raw_fd(file)) })
        }
        synced => synced,
    }
}

/// Passes over a sync that the file system does not have.
pub fn if_supported(synced: io::Result<()>) -> io::Result<()> {
    synced.or_else(|cause| if is_unsupported(&cause) { Ok(()) } else { Err(cause) })
}

/// Whether a call failed because the file system does not have it.
pub fn is_unsupported(error: &io::Error) -> bool {
    // On macOS, ENOTSUP is not EOPNOTSUPP, and has no kind of its own.
    #[cfg(unix)]
    if matches!(error.raw_os_error(), Some(libc::ENOTSUP | libc::ENOTTY | libc::EBADF)) {
        return true;
    }
    matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported)
}

#[cfg(unix)]
fn os_result(returned: libc::c_int) -> io::Result<()> {
    if returned == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
