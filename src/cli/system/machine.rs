//! What the machine allows this process, and where the user's state lives.

use std::env;
use std::path::PathBuf;

use sokolean::system;

use super::os::{self, address_space};
use super::units::MIB;

/// The default location of work directories. `None` for a user without a home.
pub fn state_dir() -> Option<PathBuf> {
    // The XDG specification calls a relative path invalid, and says to ignore it.
    let named = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|dir| dir.is_absolute());
    Some(named.or_else(|| os::state_home().filter(|dir| dir.is_absolute()))?.join("sokolean"))
}

/// The least of the process's own limits, and its share of the machine's memory and its cgroup's
/// among so many processes, in bytes.
pub fn memory_allowed(sharers: usize) -> u64 {
    address_space().min(system::machine_memory() / sharers as u64)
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
