//! Linux and macOS.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rustix::process::{Resource, getrlimit};
use signal_hook::consts::{SIGHUP, SIGINT, SIGPROF, SIGTERM, SIGTSTP, SIGXCPU, SIGXFSZ};

/// The keyboard, whatever standard input is.
pub const KEYBOARD: &str = "/dev/tty";

/// Call it first, before any thread starts.
pub fn prepare() {
    tune_allocator();
    survive_file_size_limit();
}

/// Where programs keep a user's state.
pub fn state_home() -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(".local/state"))
}

/// What `ulimit -v` and `ulimit -d` allow. They count memory that is mapped, resident or not, and
/// an allocation past them aborts the process.
pub fn address_space() -> u64 {
    let limits = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
    limits.into_iter().flatten().min().unwrap_or(u64::MAX)
}

/// Makes freed memory go back to the system, since `--memory` caps what is resident.
///
/// Left alone, glibc raises its mmap threshold up to 32 MiB as large blocks are freed, and gives
/// each thread an arena. What one level or thread has freed then stays resident beside the next.
/// Each arena but the first also reserves 64 MiB of address space.
#[allow(unsafe_code)]
fn tune_allocator() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` only sets numbers in the allocator, and no other thread runs yet.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 256 << 10);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 512 << 10);
        libc::mallopt(libc::M_ARENA_MAX, (address_space() >> 30).clamp(1, 4) as libc::c_int);
    }
}

/// Whether standard output is a pipe whose reader has left. A write would tell, but the next one
/// may be hours away.
#[allow(unsafe_code)]
pub fn stdout_has_no_reader() -> bool {
    let mut stdout = libc::pollfd { fd: libc::STDOUT_FILENO, events: 0, revents: 0 };
    // SAFETY: the pointer is to one live `pollfd`, as the count says.
    let ready = unsafe { libc::poll(&mut stdout, 1, 0) };
    // A terminal that has gone reports a hang-up too.
    ready == 1 && stdout.revents == libc::POLLERR
}

/// Whether a write failed because the terminal has gone.
pub fn is_hang_up(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::EIO)
}

/// Makes SIGINT, SIGTERM and SIGHUP set `stop`.
pub fn catch_stops(stop: &Arc<AtomicBool>) {
    catch(SIGINT, stop);
    catch(SIGTERM, stop);
    // `nohup` works by leaving SIGHUP ignored.
    if !is_ignored(SIGHUP) {
        catch(SIGHUP, stop);
    }
}

/// Sets the flags shortly before `ulimit -t` kills the process, which the system does without warning.
#[allow(unsafe_code)]
pub fn warn_of_time_limit(flags: [&Arc<AtomicBool>; 2]) {
    let Some(limit) = getrlimit(Resource::Cpu).current.map(|seconds| seconds as f64) else {
        return;
    };
    for flag in flags {
        catch(SIGPROF, flag);
        catch(SIGXCPU, flag);
    }
    // Each thread takes a moment to stop, and the checkpoint takes longer the longer the run was.
    let cores = std::thread::available_parallelism().map_or(1, usize::from) as f64;
    let margin = (0.2 + 0.01 * cores + limit / 10.0).min(limit / 2.0).min(30.0);
    // SAFETY: all zeroes is a valid value of both structs, and each pointer is to a live one.
    unsafe {
        let (mut used, mut timer): (libc::timespec, libc::itimerval) = std::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut used);
        let left = (limit - margin - used.tv_sec as f64 - used.tv_nsec as f64 / 1e9).max(0.001);
        (timer.it_value.tv_sec, timer.it_value.tv_usec) = (left as _, (left.fract() * 1e6) as _);
        libc::setitimer(libc::ITIMER_PROF, &timer, std::ptr::null_mut());
    }
}

/// Makes a write past `ulimit -f` fail, as on a full disk, where it would kill the process.
fn survive_file_size_limit() {
    catch(SIGXFSZ, &Arc::default());
}

pub fn catch(signal: libc::c_int, flag: &Arc<AtomicBool>) {
    signal_hook::flag::register(signal, Arc::clone(flag)).expect("the signal can be caught");
}

#[allow(unsafe_code)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Stops the process until the shell lets it go on.
pub fn suspend() -> io::Result<()> {
    signal_hook::low_level::raise(SIGTSTP)
}

/// Asks for clicks alone. Reports of every mouse movement would flood a slow link.
pub fn report_clicks(wanted: bool) -> io::Result<()> {
    io::stdout().write_all(if wanted {
        b"\x1b[?1000h\x1b[?1006h"
    } else {
        b"\x1b[?1006l\x1b[?1000l"
    })
}

/// Whether the system keeps this file name for itself.
pub fn is_reserved(_: &Path) -> bool {
    false
}
