//! The room on a file system, and the reserve that a search without a cap leaves of it.

use std::path::Path;

use super::disk::{Disk, RealDisk};

pub const AT_RESERVE: &str =
    "the disk is nearly full, and a search with no size limit leaves the rest free";

/// A file system's size and what is free of it, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Space {
    total: u64,
    free: u64,
}

impl Space {
    /// That of the file system on which `dir` lies or would be made, if it tells.
    pub fn at(dir: &Path) -> Option<Self> {
        Self::on(&RealDisk, dir)
    }

    /// Some FUSE and network mounts report no blocks at all, though they take any write.
    pub(super) fn on(disk: &dyn Disk, dir: &Path) -> Option<Self> {
        let (total, free) =
            std::path::absolute(dir).ok()?.ancestors().find_map(|dir| disk.space(dir).ok())?;
        (total > 0).then_some(Self { total, free })
    }

    /// What a search that holds `held` bytes leaves free: a twentieth of the file system, or half of
    /// what would be free without the search. So going on with a search does not halve it again.
    pub fn reserve(self, held: u64) -> u64 {
        (self.total / 20).min(self.free.saturating_add(held) / 2)
    }

    /// How much more can be written before only `reserve` is free.
    pub fn above(self, reserve: u64) -> u64 {
        self.free.saturating_sub(reserve)
    }
}
