//! What a work directory keeps only so that the next run need not do it again: the tables, a tuning in
//! progress, and the snapshots of the side searches.
//!
//! ```text
//! key: u32 | bytes of RAM that it needs: u64 | content | CRC-32 of all before: u32
//! ```
//!
//! No checkpoint depends on these files, so they are never synced. One that is missing, torn or for another
//! key is passed over.

use std::io::{self, Read, Write};

use serde::Serialize;
use zerocopy::{FromBytes, IntoBytes};

use crate::board::Terrain;
use crate::bound::{BoundConfig, Bounds, Tuner, Unfinished};
use crate::build_limits::BuildLimits;
use crate::store::checked_file::Appender;
use crate::store::{Directory, Name, Result, StoreError, checked_file};
use crate::table::snapshot::take;

/// Raise it with any change to what a table holds, or to how it is laid out.
const VERSION: u32 = 2;
/// Beside buckets, each file may take this share of the room that is left on the disk.
pub const ROOM_SHARE: u64 = 8;
/// The checksum of any bytes that end with their own.
const RESIDUE: u32 = 0x2144_df1c;

/// Covers the level, all else that the content follows from, and the byte order.
pub fn key(terrain: &Terrain, config: impl Serialize) -> u32 {
    let (board, mut crc) = (&terrain.board, crc32fast::Hasher::new());
    let squares: Vec<_> = board.squares().map(|square| board.position(square)).collect();
    let level = (squares, board.goals(), terrain.start(), terrain.metric as u8);
    crc.update(VERSION.as_bytes());
    crc.update(&serde_json::to_vec(&(level, config)).expect("these are plain data"));
    crc.finalize()
}

/// A tuning also follows from the bounds that it began with.
fn tuning_key(terrain: &Terrain, bounds: &Bounds) -> u32 {
    key(terrain, bounds.config()) ^ bounds.fingerprint()
}

/// What the file holds, if it has this key and fits in the memory.
pub fn open(dir: &Directory, name: Name, key: u32, memory: u64) -> Option<impl Read> {
    let (mut file, checksum) = checked_file::open(&dir.file(name), 1 << 16).ok()?;
    let is_usable = checksum.crc == RESIDUE
        && u32::read_from_io(&mut file).ok()? == key
        && u64::read_from_io(&mut file).ok()? <= memory;
    is_usable.then_some(file)
}

pub fn remove(dir: &mut Directory, name: Name) -> Result<()> {
    let found = dir.files()?.into_iter().find(|file| file.0 == name);
    found.map_or(Ok(()), |(name, bytes)| dir.remove(name, bytes))
}

/// Replaces a file, unless it would take more than this `share` of the room.
pub fn write(
    dir: &mut Directory,
    name: Name,
    share: u64,
    (key, bytes): (u32, u64),
    store: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    remove(dir, name)?;
    let most = dir.room() / share;
    if bytes > most {
        return Ok(());
    }
    let mut out = Appender::new(dir, name, most);
    let mut buffered = io::BufWriter::with_capacity(1 << 16, &mut out);
    let written = buffered
        .write_all(&[key.as_bytes(), bytes.as_bytes()].concat())
        .and_then(|()| store(&mut buffered))
        .and_then(|()| buffered.flush());
    drop(buffered);
    match out.finish().and_then(|checksum| dir.append(name, &checksum.crc.to_le_bytes())) {
        Err(StoreError::Full(..)) => remove(dir, name),
        outcome => outcome.map(|()| written.expect("only the appender can fail")),
    }
}

/// The stored tables, if they are those of `config` and fit in the memory.
pub fn load<'a>(
    dir: &Directory,
    terrain: &'a Terrain,
    config: &BoundConfig,
    limits: BuildLimits,
) -> Option<Bounds<'a>> {
    Bounds::load(
        terrain,
        config,
        &mut open(dir, Name::Tables, key(terrain, config), limits.memory)?,
    )
}

pub fn save(dir: &mut Directory, terrain: &Terrain, bounds: &Bounds) -> Result<()> {
    write(dir, Name::Tables, ROOM_SHARE, (key(terrain, bounds.config()), bounds.bytes()), |out| {
        bounds.store(out)
    })
}

/// The tuning that was stored beside these bounds.
pub fn load_tuning(
    dir: &Directory,
    terrain: &Terrain,
    bounds: &Bounds,
    limits: BuildLimits,
) -> Option<Unfinished> {
    take(&mut open(dir, Name::Tuning, tuning_key(terrain, bounds), limits.memory / 4)?).ok()
}

pub fn save_tuning(
    dir: &mut Directory,
    terrain: &Terrain,
    bounds: &Bounds,
    tuner: &Tuner,
) -> Result<()> {
    write(
        dir,
        Name::Tuning,
        ROOM_SHARE,
        (tuning_key(terrain, bounds), tuner.stored_bytes()),
        |out| tuner.store(out),
    )
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::board::{Board, Metric};
    use crate::testing::Unsynced;
    use crate::testing::routes::{DEPOT, level};

    #[test]
    fn only_a_whole_file_of_the_same_tables_is_loaded() {
        let terrain = &Terrain::new(Board::new(&level(DEPOT)).unwrap(), Metric::Moves, true);
        let limits = BuildLimits::alone(1 << 26, &|| true);
        let config = BoundConfig { patterns: 2, ..BoundConfig::initial(terrain, true) };
        let bounds = Bounds::new(terrain, &config, limits).unwrap();
        let (folder, config) = (tempfile::tempdir().unwrap(), bounds.config());
        let mut dir = Directory::new(folder.path(), None, Arc::new(Unsynced));
        dir.lock().unwrap();
        assert!(load(&dir, terrain, config, limits).is_none());
        (0..2).for_each(|_| save(&mut dir, terrain, &bounds).unwrap());
        assert_eq!(load(&dir, terrain, config, limits).unwrap().bytes(), bounds.bytes());

        assert!(
            load(&dir, terrain, &BoundConfig { patterns: 3, ..config.clone() }, limits).is_none()
        );
        assert!(
            load(&dir, terrain, config, BuildLimits { memory: bounds.bytes() - 1, ..limits })
                .is_none()
        );
        let (file, whole) =
            (dir.file(Name::Tables), std::fs::read(dir.file(Name::Tables)).unwrap());
        let mut flipped = whole.clone();
        flipped[whole.len() / 2] ^= 1;
        for damaged in [&flipped[..], &whole[..whole.len() - 1], &[]] {
            std::fs::write(&file, damaged).unwrap();
            assert!(load(&dir, terrain, config, limits).is_none());
        }
    }
}
