//! The player: one page that holds its style, its script and the route. The web page in
//! `bindings/web` is built from the same parts.

use std::io::{self, Write};

use serde::Serialize;

use super::art::{Piece, Scenery};
use super::playback::Playback;
use super::{Animation, RenderError};
use crate::level::Direction;

const PAGE: &str = include_str!("page.html");
const PLAYER: &str = include_str!("player.html");
const STYLE: &str = include_str!("player.css");
const MODULES: [&str; 3] =
    [include_str!("board.js"), include_str!("replay.js"), include_str!("player.js")];

pub fn write(animation: &Animation, out: &mut dyn Write) -> Result<(), RenderError> {
    fill(PAGE, animation, out)
}

fn fill(template: &str, animation: &Animation, out: &mut dyn Write) -> Result<(), RenderError> {
    // The template alone is split, so nothing in a title can pass for a slot.
    for (index, part) in template.split("@@").enumerate() {
        match part {
            _ if index % 2 == 0 => out.write_all(part.as_bytes())?,
            "title" => write_text(animation.title, out)?,
            "caption" => write_text(animation.caption, out)?,
            "style" => out.write_all(STYLE.as_bytes())?,
            "player" => fill(PLAYER, animation, out)?,
            // Joined into one, the modules need not import each other.
            "script" => (MODULES.into_iter().flat_map(str::lines))
                .filter(|line| !line.starts_with("import "))
                .try_for_each(|line| writeln!(out, "{line}"))?,
            "scene" => write_scene(animation, out)?,
            _ => unreachable!("the templates have no other slot"),
        }
    }
    Ok(())
}

fn write_text(text: &str, out: &mut dyn Write) -> io::Result<()> {
    text.chars().try_for_each(|letter| match letter {
        '&' => out.write_all(b"&amp;"),
        '<' => out.write_all(b"&lt;"),
        '>' => out.write_all(b"&gt;"),
        '"' | '\'' => write!(out, "&#{};", u32::from(letter)),
        _ if letter.is_control() => out.write_all(b" "),
        _ => write!(out, "{letter}"),
    })
}

/// The JSON that `board.js` calls a `Scene`. It holds no text from the level's file.
pub fn write_scene(animation: &Animation, out: &mut dyn Write) -> Result<(), RenderError> {
    let (level, tiles) = (animation.level, animation.level.tiles());
    let scenery = Scenery::of(level);
    let grounds = scenery.grounds();
    let number = |(column, row)| row * tiles.width() + column;

    write!(out, r#"{{"width":{},"height":{}"#, tiles.width(), tiles.height())?;
    field("player", &level.player().map(number), out)?;
    field("isCourseMap", &level.is_course_map(), out)?;
    field("groundArt", &grounds.iter().map(|it| it.shapes()).collect::<Vec<_>>(), out)?;
    field("tiles", &grounds.iter().map(|it| it.name()).collect::<Vec<_>>(), out)?;
    field("boxArt", &[false, true].map(|on_goal| Piece::Box { on_goal }.shapes()), out)?;
    field("playerArt", &Direction::ALL.map(|facing| Piece::Player { facing }.shapes()), out)?;
    list("boxes", level.boxes().iter().map(|&at| number(at)), out)?;
    let looks = tiles.positions().map(|at| grounds.binary_search(&scenery.ground(at)));
    list("grounds", looks.flatten(), out)?;

    // The script takes pushes from the letters' case, so the rules decide it here.
    out.write_all(br#","route":""#)?;
    let mut playback = Playback::new(level)?;
    for step in animation.route.steps() {
        let letters = match playback.advance(step.direction)?.count() {
            3 => b"UDLR",
            _ => b"udlr",
        };
        out.write_all(&[letters[step.direction as usize]])?;
    }
    Ok(out.write_all(br#""}"#)?)
}

fn field(name: &str, value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    write!(out, r#","{name}":"#)?;
    Ok(serde_json::to_writer(out, value)?)
}

fn list(name: &str, numbers: impl Iterator<Item = usize>, out: &mut dyn Write) -> io::Result<()> {
    write!(out, r#","{name}":["#)?;
    for (index, number) in numbers.enumerate() {
        write!(out, "{}{number}", if index == 0 { "" } else { "," })?;
    }
    out.write_all(b"]")
}
