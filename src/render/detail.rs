//! The course's detail file: the route, then a map for the start and one for each move.

use std::io::Write;

use super::playback::Playback;
use super::{Animation, RenderError};
use crate::level::Tile;

/// The file grows with the squares times the moves, which the other limits let reach terabytes.
const MAX_BYTES: u64 = 4 << 30;

/// Holds one map, and redraws only the squares that a move changes.
pub fn write(animation: &Animation, out: &mut dyn Write) -> Result<(), RenderError> {
    let (tiles, steps) = (animation.level.tiles(), animation.route.steps());
    let mut map = animation.level.to_course_map().into_bytes();
    let maps = steps.len() as u64 + 1;
    let bytes = maps * (map.len() as u64 + 1);
    if bytes > MAX_BYTES {
        let size = bytes as f64 / f64::from(1 << 30);
        let reason = format!(
            "{maps} maps of this level take {size:.1} GiB, past the limit of 4 GiB for a detail \
             file; an .html player can hold them"
        );
        return Err(RenderError::Unfit { reason });
    }

    steps.iter().try_for_each(|step| out.write_all(&[b"UDLR"[step.direction as usize]]))?;
    writeln!(out)?;
    out.write_all(&map)?;
    let line = tiles.width() + 1;
    let first_row = map.len() - line * tiles.height();
    let mut playback = Playback::new(animation.level)?;
    for step in steps {
        for at in playback.advance(step.direction)? {
            let game = playback.game();
            map[first_row + at.1 * line + at.0] = match (game.has_box(at), tiles[at]) {
                _ if game.player() == at => b'S',
                (true, Tile::Goal) => b'R',
                (true, _) => b'B',
                (false, Tile::Goal) => b'T',
                (false, _) => b'.',
            };
        }
        out.write_all(&map)?;
    }
    Ok(())
}
