//! Windows.

use std::io;
use std::path::{Component, Path, PathBuf, Prefix};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use crossterm::event::{DisableMouseCapture, EnableMouseCapture};
use crossterm::execute;
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};
use windows_sys::Win32::System::JobObjects::{
    JOB_OBJECT_LIMIT_JOB_MEMORY, JOB_OBJECT_LIMIT_PROCESS_MEMORY,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    QueryInformationJobObject,
};

/// The keyboard, whatever standard input is.
pub const KEYBOARD: &str = "CONIN$";

/// Windows needs no preparation.
pub fn prepare() {}

/// Where programs keep a user's state.
pub fn state_home() -> Option<PathBuf> {
    std::env::var_os("LOCALAPPDATA").map(PathBuf::from)
}

/// What the process's job object allows. It counts memory that is committed, resident or not, and
/// an allocation past it aborts the process.
#[allow(unsafe_code)]
pub fn address_space() -> u64 {
    let mut job = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    let (size, none) = (size_of_val(&job) as u32, std::ptr::null_mut());
    let class = JobObjectExtendedLimitInformation;
    // SAFETY: the pointer is to a live struct of that class and size. Without a job it stays zero.
    unsafe { QueryInformationJobObject(none, class, (&raw mut job).cast(), size, none.cast()) };
    let limits = [
        (JOB_OBJECT_LIMIT_PROCESS_MEMORY, job.ProcessMemoryLimit),
        (JOB_OBJECT_LIMIT_JOB_MEMORY, job.JobMemoryLimit),
    ];
    let set = limits.iter().filter(|limit| job.BasicLimitInformation.LimitFlags & limit.0 != 0);
    set.map(|limit| limit.1 as u64).min().unwrap_or(u64::MAX)
}

/// Here only a write tells.
pub fn stdout_has_no_reader() -> bool {
    false
}

/// Whether a write failed because the console has gone.
pub fn is_hang_up(error: &io::Error) -> bool {
    error.raw_os_error() == Some(windows_sys::Win32::Foundation::ERROR_PIPE_NOT_CONNECTED as i32)
}

/// Makes Ctrl-C, Ctrl-Break and the closing of the console set `stop`.
#[allow(unsafe_code)]
pub fn catch_stops(stop: &Arc<AtomicBool>) {
    static STOP: OnceLock<Arc<AtomicBool>> = OnceLock::new();

    extern "system" fn handle(event: u32) -> i32 {
        STOP.wait().store(true, Ordering::Relaxed);
        if matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT) {
            return 1;
        }
        // After any other event the process is ended when this returns, or else in five seconds.
        // So this thread waits, while the main thread takes a checkpoint and exits.
        loop {
            std::thread::park();
        }
    }

    STOP.get_or_init(|| Arc::clone(stop));
    // SAFETY: the handler lives as long as the process, and runs on a thread of its own.
    unsafe { SetConsoleCtrlHandler(Some(handle), 1) };
}

/// A job object's limit on processor time is not watched.
pub fn warn_of_time_limit(_: [&Arc<AtomicBool>; 2]) {}

/// A console has no job control.
pub fn suspend() -> io::Result<()> {
    Ok(())
}

pub fn report_clicks(wanted: bool) -> io::Result<()> {
    let mut out = io::stdout();
    if wanted { execute!(out, EnableMouseCapture) } else { execute!(out, DisableMouseCapture) }
}

/// Whether the system keeps this file name for a device, as it does `con.txt` and `aux.sok`.
pub fn is_reserved(path: &Path) -> bool {
    std::path::absolute(path).is_ok_and(|full| match full.components().next() {
        Some(Component::Prefix(prefix)) => matches!(prefix.kind(), Prefix::DeviceNS(_)),
        _ => false,
    })
}
