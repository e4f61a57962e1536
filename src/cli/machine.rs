//! What the machine allows this process, and where the user's state lives.

use std::path::{Path, PathBuf};
use std::{env, fs};

/// The default location of work directories. `None` for a user without a home.
pub fn state_dir() -> Option<PathBuf> {
    // The XDG specification calls a relative path invalid, and says to ignore it.
    let named = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|dir| dir.is_absolute());
    let home = || Some(env::home_dir().filter(|dir| dir.is_absolute())?.join(".local/state"));
    Some(named.or_else(home)?.join("sokolean"))
}

/// The machine's memory in bytes, or the limit of this process's cgroup if that is less.
pub fn memory_allowed() -> Option<u64> {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let physical = bytes_of(u64::try_from(system_value(libc::_SC_PHYS_PAGES)).ok());
    physical.into_iter().chain(cgroup_limit(Path::new("/sys/fs/cgroup"), &groups)).min()
}

/// The resident memory of this process in bytes, where the system tells.
pub fn resident() -> Option<u64> {
    bytes_of(fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(1)?.parse().ok())
}

/// Makes freed memory go back to the system, since `--memory` caps what is resident.
///
/// Left alone, glibc raises its mmap threshold up to 32 MiB as large blocks are freed, and gives
/// each thread an arena. What one level or thread has freed then stays resident beside the next.
#[allow(unsafe_code)]
pub fn return_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` only sets numbers in the allocator, and no other thread runs yet.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 256 << 10);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 512 << 10);
        libc::mallopt(libc::M_ARENA_MAX, 4);
    }
}

/// Gives back the free pages that lie between blocks in use, before a search takes all the memory.
#[allow(unsafe_code)]
pub fn trim_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` is thread-safe, and touches only free memory.
    unsafe {
        libc::malloc_trim(0);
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

fn bytes_of(pages: Option<u64>) -> Option<u64> {
    pages?.checked_mul(system_value(libc::_SC_PAGESIZE).try_into().ok()?)
}

#[allow(unsafe_code)]
fn system_value(name: libc::c_int) -> libc::c_long {
    // SAFETY: `sysconf` takes any number, and answers -1 to one that it does not know.
    unsafe { libc::sysconf(name) }
}

/// The least memory limit on the way from the process's own cgroup up to the root. A scheduler
/// sets it on the job, which is neither of the two. `groups` is the text of `/proc/self/cgroup`.
fn cgroup_limit(root: &Path, groups: &str) -> Option<u64> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (mount, files): (_, &[&str]) = if controllers.is_empty() {
            (root.to_owned(), &["memory.max", "memory.high"])
        } else if controllers.split(',').any(|name| name == "memory") {
            (root.join("memory"), &["memory.limit_in_bytes"])
        } else {
            return None;
        };
        Path::new(group.trim_start_matches('/'))
            .ancestors()
            .flat_map(|group| files.iter().map(move |file| group.join(file)))
            .filter_map(|file| fs::read_to_string(mount.join(file)).ok()?.trim().parse().ok())
            .min()
    };
    groups.lines().filter_map(limit_of).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(files: &[(&str, &str)], groups: &str) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let file = root.path().join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text).unwrap();
        }
        cgroup_limit(root.path(), groups)
    }

    #[test]
    fn the_limit_of_a_job_binds_its_steps_and_no_other_job() {
        let files = [
            ("job/memory.max", "500\n"),
            ("job/step/memory.max", "max\n"),
            ("other/memory.max", "100\n"),
        ];
        assert_eq!(limit(&files, "0::/job/step\n"), Some(500));
        assert_eq!(limit(&files, "0::/\n"), None);
    }

    #[test]
    fn a_version_1_container_sees_its_own_group_as_the_root() {
        let files = [("memory/memory.limit_in_bytes", "700\n")];
        assert_eq!(limit(&files, "5:cpu,cpuacct:/\n4:memory:/docker/abc\n0::/\n"), Some(700));
    }
}
