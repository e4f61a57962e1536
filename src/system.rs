//! The calls to the operating system that the library shares with the command. They carry no promise.

pub use crate::clock::Stopwatch;
#[cfg(feature = "cli")]
pub use crate::quantity::{parse_duration, parse_size};
pub use crate::store::{Space, sync};

/// Renames as the store does, which on Windows waits for a file that is in use.
pub fn rename(from: &std::path::Path, to: &std::path::Path) -> std::io::Result<()> {
    crate::store::Disk::rename(&crate::store::RealDisk, from, to)
}

/// The resident memory of this process in bytes, where the system tells.
#[cfg(any(feature = "cli", feature = "mpi"))]
pub fn resident() -> Option<u64> {
    ask_process(|process| Some(process.memory()))
}

/// The memory that the machine and this process's cgroup allow. A scheduler sets its limit there, and
/// not on the root.
#[cfg(feature = "cli")]
pub fn machine_memory() -> u64 {
    use sysinfo::{MemoryRefreshKind, RefreshKind, System};
    static ALLOWED: std::sync::LazyLock<u64> = std::sync::LazyLock::new(|| {
        let ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
        let physical = System::new_with_specifics(ram).ok().map(|system| system.total_memory());
        // Without /proc it reads as 0.
        let physical = physical.filter(|&bytes| bytes > 0);
        let cgroup = ask_process(|process| Some(process.cgroup_limits()?.total_memory));
        physical.into_iter().chain(cgroup).fold(u64::MAX, u64::min)
    });
    *ALLOWED
}

#[cfg(any(feature = "cli", feature = "mpi"))]
fn ask_process(question: impl FnOnce(&sysinfo::Process) -> Option<u64>) -> Option<u64> {
    let (mut system, pid) = (sysinfo::System::new().ok()?, sysinfo::get_current_pid().ok()?);
    let wanted = sysinfo::ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(sysinfo::ProcessesToUpdate::Some(&[pid]), false, wanted);
    question(system.process(pid)?)
}
