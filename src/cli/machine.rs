//! What the machine allows this process, and where the user's state lives.

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

use sysinfo::{
    MemoryRefreshKind, Process, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System,
};

use super::os::{self, address_space};
use super::units::MIB;

/// The default location of work directories. `None` for a user without a home.
pub fn state_dir() -> Option<PathBuf> {
    // The XDG specification calls a relative path invalid, and says to ignore it.
    let named = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|dir| dir.is_absolute());
    Some(named.or_else(|| os::state_home().filter(|dir| dir.is_absolute()))?.join("sokolean"))
}

/// The least of the machine's memory, its cgroup's limit and its own limits, in bytes.
pub fn memory_allowed() -> u64 {
    static ALLOWED: LazyLock<u64> = LazyLock::new(|| {
        let ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
        let physical = System::new_with_specifics(ram).ok().map(|system| system.total_memory());
        // Without /proc it reads as 0.
        let physical = physical.filter(|&bytes| bytes > 0);
        // A scheduler sets its limit on the job's cgroup, and not on the root.
        let cgroup = ask_process(|process| Some(process.cgroup_limits()?.total_memory));
        physical.into_iter().chain(cgroup).fold(address_space(), u64::min)
    });
    *ALLOWED
}

/// The largest memory cap that fits in the address space. Code, stacks and memory that is reserved
/// but never touched take the rest.
pub fn largest_cap() -> u64 {
    let space = address_space();
    (space / 2).max((space / 4 * 3).saturating_sub(24 * MIB)) / MIB * MIB
}

/// The most threads whose stacks, of 2 MiB each, fit in an eighth of the address space.
pub fn most_threads() -> usize {
    usize::try_from(address_space() / (16 * MIB)).unwrap_or(usize::MAX).max(1)
}

/// The resident memory of this process in bytes, where the system tells.
pub fn resident() -> Option<u64> {
    ask_process(|process| Some(process.memory()))
}

fn ask_process(question: impl FnOnce(&Process) -> Option<u64>) -> Option<u64> {
    let (mut system, pid) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
    question(system.process(pid)?)
}
