//! The lock on a journal, which others must be able to read meanwhile. It ends when the file closes.

use std::fs::{File, TryLockError};

#[cfg(unix)]
pub fn try_lock(journal: &File) -> Result<(), TryLockError> {
    journal.try_lock()
}

/// Whether a run holds it.
#[cfg(unix)]
pub fn is_held(journal: &File) -> bool {
    matches!(journal.try_lock_shared().map(|()| journal.unlock()), Err(TryLockError::WouldBlock))
}

/// Windows keeps readers out of what is locked, so this locks a byte far past the end.
#[cfg(windows)]
#[allow(unsafe_code)]
pub fn try_lock(journal: &File) -> Result<(), TryLockError> {
    use std::os::windows::io::AsRawHandle;
    use windows_sys::Win32::Foundation::ERROR_LOCK_VIOLATION;
    use windows_sys::Win32::Storage::FileSystem::LockFile;

    // SAFETY: the handle is open, and the other arguments are numbers.
    if unsafe { LockFile(journal.as_raw_handle(), 0, FAR, 1, 0) } != 0 {
        return Ok(());
    }
    let error = std::io::Error::last_os_error();
    let is_taken = error.raw_os_error() == Some(ERROR_LOCK_VIOLATION as i32);
    Err(if is_taken { TryLockError::WouldBlock } else { TryLockError::Error(error) })
}

#[cfg(windows)]
#[allow(unsafe_code)]
pub fn is_held(journal: &File) -> bool {
    use std::os::windows::io::AsRawHandle;
    use windows_sys::Win32::Storage::FileSystem::UnlockFile;

    // SAFETY: as in `try_lock`.
    let unlock = |()| unsafe { UnlockFile(journal.as_raw_handle(), 0, FAR, 1, 0) };
    matches!(try_lock(journal).map(unlock), Err(TryLockError::WouldBlock))
}

/// The high half of that byte's offset.
#[cfg(windows)]
const FAR: u32 = 1 << 30;
