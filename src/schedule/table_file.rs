//! The tables of a search, kept in its work directory so that a short run need not build them again.
//!
//! ```text
//! key: u32 | bytes that the tables hold in RAM: u64 | the tables | CRC-32 of all before: u32
//! ```
//!
//! No checkpoint depends on this file, so it is never synced. One that is missing, torn or for other
//! tables is passed over.

use std::io::Write;

use zerocopy::{FromBytes, IntoBytes};

use crate::board::Terrain;
use crate::bound::{BoundConfig, Bounds};
use crate::build_limits::BuildLimits;
use crate::store::checked_file::Appender;
use crate::store::{Directory, Name, Result, checked_file};

/// Raise it with any change to what a table holds, or to how it is laid out.
const VERSION: u32 = 1;
/// The tables may take this share of the room that is left on the disk.
const ROOM_SHARE: u64 = 8;
/// The checksum of any bytes that end with their own.
const RESIDUE: u32 = 0x2144_df1c;

/// Covers all that the tables follow from, and the byte order.
fn key(terrain: &Terrain, config: &BoundConfig) -> u32 {
    let (board, mut crc) = (&terrain.board, crc32fast::Hasher::new());
    let squares: Vec<_> = board.squares().map(|square| board.position(square)).collect();
    let level = (squares, board.goals(), terrain.start(), terrain.metric as u8);
    crc.update(VERSION.as_bytes());
    crc.update(&serde_json::to_vec(&(level, config)).expect("these are plain data"));
    crc.finalize()
}

/// The stored tables, if they are those of `config` and fit in the memory.
pub fn load<'a>(
    dir: &Directory,
    terrain: &'a Terrain,
    config: &BoundConfig,
    limits: BuildLimits,
) -> Option<Bounds<'a>> {
    let (mut file, checksum) = checked_file::open(&dir.file(Name::Tables), 1 << 16).ok()?;
    let is_usable = checksum.crc == RESIDUE
        && u32::read_from_io(&mut file).ok()? == key(terrain, config)
        && u64::read_from_io(&mut file).ok()? <= limits.memory;
    is_usable.then(|| Bounds::load(terrain, config, limits, &mut file))?
}

/// Replaces the stored tables, unless the disk is short.
pub fn save(dir: &mut Directory, terrain: &Terrain, bounds: &Bounds) -> Result<()> {
    if let Some((name, bytes)) = dir.files()?.into_iter().find(|file| file.0 == Name::Tables) {
        dir.remove(name, bytes)?;
    }
    if bounds.bytes() > dir.room() / ROOM_SHARE {
        return Ok(());
    }
    let mut out = Appender::new(dir, Name::Tables);
    let written = (out.write_all(key(terrain, bounds.config()).as_bytes()))
        .and_then(|()| out.write_all(bounds.bytes().as_bytes()))
        .and_then(|()| bounds.store(&mut out));
    let checksum = out.finish()?;
    written.map_or(Ok(()), |()| dir.append(Name::Tables, &checksum.crc.to_le_bytes()))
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
