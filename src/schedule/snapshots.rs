//! The snapshots of the side searches, each in a file of the [cache](super::cache).

use std::io;
use std::time::Duration;

use super::{Aim, Schedule, Side, cache};
use crate::board::Terrain;
use crate::bound::Bounds;
use crate::control::Halt;
use crate::record::Record;
use crate::store::{Directory, Result};

/// Raise it with any change to a type in a snapshot, or to how the quick search lists and ranks its moves.
const VERSION: u32 = 7;
/// Loading for less than this is mostly the start of the process.
const NOTICEABLE: Duration = Duration::from_millis(100);

impl Side<'_> {
    fn key(&self, terrain: &Terrain) -> u32 {
        cache::key(terrain, (env!("CARGO_PKG_VERSION"), VERSION, self.line.name))
    }
}

impl Schedule<'_> {
    /// Starts the side searches where the last run left them.
    pub fn load_snapshots(
        &mut self,
        record: &mut Record,
        bounds: &Bounds,
        dir: Option<&Directory>,
    ) {
        let Some(dir) = dir.filter(|dir| dir.is_locked() && record.agenda.age > 0) else { return };
        let began = self.problem.control.elapsed();
        self.muster(record, bounds);
        for side in &mut self.sides {
            let file = cache::open(dir, side.file, side.key(self.problem.terrain), 0);
            let search = side.search.as_mut().and_then(|it| it.snapshot());
            if let Some((search, mut file)) = search.zip(file) {
                _ = search.load(&mut file);
            }
        }
        self.loading = self.problem.control.elapsed() - began;
    }

    /// They are stored as often as a checkpoint, and at a halt.
    pub fn are_snapshots_due(&self) -> bool {
        self.problem.control.elapsed() - self.saved_at >= self.problem.setup.checkpoint_every
    }

    /// If loading them took most of the time limit, more such runs would get nowhere, so they are deleted.
    pub fn save_snapshots(
        &mut self,
        dir: Option<&mut Directory>,
        halt: Option<Halt>,
    ) -> Result<()> {
        let (problem, now) = (self.problem, self.problem.control.elapsed());
        let Some(dir) = dir.filter(|dir| dir.is_locked()) else { return Ok(()) };
        let is_stalled = halt == Some(Halt::TimeLimit) && self.loading > NOTICEABLE.max(now / 2);
        let share = if self.aim == Aim::Proof { cache::ROOM_SHARE } else { 1 };
        for side in &mut self.sides {
            let head = (side.key(problem.terrain), 0);
            match side.search.as_mut().and_then(|it| it.snapshot()).filter(|_| !is_stalled) {
                Some(search) => cache::write(dir, side.file, share, head, |out| {
                    search.save(out).map_err(io::Error::other)
                })?,
                None => cache::remove(dir, side.file)?,
            }
        }
        self.saved_at = problem.control.elapsed();
        Ok(())
    }
}
