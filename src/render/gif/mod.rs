//! The animated GIF. The first frame is the whole picture, and each later one only what changed.

mod image;
mod layout;
mod sprites;

use std::collections::HashMap;
use std::io::{self, Write};

use gif::{DisposalMethod, Encoder, EncodingError, Frame, Repeat};

use super::art::{Piece, Scenery};
use super::playback::Playback;
use super::{Animation, RenderError};
use crate::level::Position;
use image::{BLANK, Font, Image, Ink, TRANSPARENT};
use layout::{FOOTER, LINE, Layout, MARGIN};
use sprites::{Look, Sprites};

/// A frame with new counts reaches from the player to the footer, and is slow to compress. Such
/// frames may have this many pixels together; past that, the counts change only every few moves.
const COUNTED_PIXELS: u64 = 200_000_000;
/// The most compressed frames to keep for reuse. Each is a few kilobytes at most.
const CACHED_FRAMES: usize = 512;
/// How long the first and last frames stay, in hundredths of a second.
const FIRST_DELAY: u16 = 100;
const LAST_DELAY: u16 = 250;

pub fn write(animation: &Animation, out: &mut dyn Write) -> Result<(), RenderError> {
    let painter = Painter::new(animation)?;
    let moves = animation.route.moves();
    // About 20 seconds in all, but never sluggish. Browsers slow down any delay under 2.
    let usual = (2000 / moves.max(1)).clamp(3, 16) as u16;
    // Delays are whole hundredths, so each makes up for the rounding of those before.
    let delay = |done: usize| {
        let time = |moves: usize, speed: u16| 100 * moves / usize::from(speed);
        animation.speed.map_or(usual, |speed| (time(done, speed) - time(done - 1, speed)) as u16)
    };
    let [width, height] = painter.layout.size.map(|side| side as u16);
    let pixels = u64::from(width) * u64::from(height) * moves as u64;
    let count_every = pixels.div_ceil(COUNTED_PIXELS);
    let palette = painter.sprites.palette.as_flattened();
    let mut encoder = Encoder::new(out, width, height, palette).map_err(failed)?;
    encoder.set_repeat(Repeat::Infinite).map_err(failed)?;

    let mut playback = Playback::new(animation.level)?;
    let mut footer = painter.footer(&playback);
    let first = Frame { delay: FIRST_DELAY, ..compress(painter.start(&playback, &footer)) };
    encoder.write_lzw_pre_encoded_frame(&first).map_err(failed)?;
    drop(first);

    let mut cache = HashMap::<_, _, ahash::RandomState>::default();
    let mut squares = Vec::new();
    for step in animation.route.steps() {
        squares.clear();
        let changed = playback.advance(step.direction)?;
        squares.extend(changed.map(|at| (painter.layout.corner(at), painter.look(at, &playback))));
        let mut corner = [usize::MAX; 2];
        let counted = ((moves - playback.moves) as u64).is_multiple_of(count_every);
        let footer_corner = counted.then(|| painter.layout.footer());
        for at in squares.iter().map(|&(at, _)| at).chain(footer_corner) {
            corner = [corner[0].min(at[0]), corner[1].min(at[1])];
        }
        let within = |at: [usize; 2]| [at[0] - corner[0], at[1] - corner[1]];
        squares.iter_mut().for_each(|(at, _)| *at = within(*at));
        let patches = || squares.iter().map(|&(at, look)| (at, painter.sprites.get(look)));

        let mut fresh;
        let frame = if let Some(at) = footer_corner {
            let before = std::mem::replace(&mut footer, painter.footer(&playback));
            let changes = footer.changes_since(&before);
            fresh = compose(&patches().chain([(within(at), &changes)]).collect::<Vec<_>>());
            &mut fresh
        } else if let Some(frame) = cache.get_mut(&squares) {
            frame
        } else {
            if cache.len() == CACHED_FRAMES {
                cache.clear();
            }
            cache.entry(squares.clone()).or_insert(compose(&patches().collect::<Vec<_>>()))
        };
        [frame.left, frame.top] = corner.map(|side| side as u16);
        frame.delay = if playback.moves == moves { LAST_DELAY } else { delay(playback.moves) };
        encoder.write_lzw_pre_encoded_frame(frame).map_err(failed)?;
    }
    encoder.into_inner().map_err(failed)?;
    Ok(())
}

/// A frame that shows `patches`, and the frame before it elsewhere.
fn compose(patches: &[([usize; 2], &Image)]) -> Frame<'static> {
    let reach = |axis: usize| patches.iter().map(|(at, patch)| at[axis] + patch.size[axis]).max();
    let mut image = Image::new([0, 1].map(|axis| reach(axis).unwrap_or(1)), TRANSPARENT);
    patches.iter().for_each(|&(at, patch)| image.paste(at, patch));
    Frame { transparent: Some(TRANSPARENT), ..compress(image) }
}

fn compress(image: Image) -> Frame<'static> {
    let [width, height] = image.size.map(|side| side as u16);
    let (buffer, dispose) = (image.pixels.into(), DisposalMethod::Keep);
    let mut frame = Frame { width, height, buffer, dispose, ..Frame::default() };
    frame.make_lzw_pre_encoded();
    frame.buffer.to_mut().shrink_to_fit();
    frame
}

fn failed(error: EncodingError) -> io::Error {
    match error {
        EncodingError::Io(cause) => cause,
        other => io::Error::other(other),
    }
}

/// Draws the parts of the picture.
struct Painter<'a> {
    animation: &'a Animation<'a>,
    scenery: Scenery<'a>,
    layout: Layout,
    sprites: Sprites,
}

impl<'a> Painter<'a> {
    const TITLE_TOP: usize = 16;
    const CAPTION_TOP: usize = 42;

    fn new(animation: &'a Animation) -> Result<Self, RenderError> {
        let (tiles, moves) = (animation.level.tiles(), animation.route.moves());
        // The file grows with the moves times the area of a square.
        let max_tile = match moves {
            0..=5_000 => 48,
            5_001..=100_000 => 20,
            _ => 8,
        };
        let header = Self::CAPTION_TOP + 10 + if animation.caption.is_empty() { 0 } else { LINE };
        let layout = Layout::new([tiles.width(), tiles.height()], header, max_tile)?;
        let scenery = Scenery::of(animation.level);
        let sprites = Sprites::new(&scenery.grounds(), layout.tile);
        Ok(Self { animation, scenery, layout, sprites })
    }

    fn look(&self, at: Position, playback: &Playback) -> Look {
        let ground = self.scenery.ground(at);
        let piece = if playback.game().player() == at {
            Some(Piece::Player { facing: playback.facing })
        } else {
            playback.game().has_box(at).then_some(Piece::Box { on_goal: ground.is_goal() })
        };
        (ground, piece)
    }

    fn start(&self, playback: &Playback, footer: &Image) -> Image {
        let mut image = Image::new(self.layout.size, BLANK);
        let width = self.layout.text_width();
        let title = Font::HEADING.fit(self.animation.title, width);
        image.print([MARGIN, Self::TITLE_TOP], &title, Font::HEADING, Ink::Text);
        let caption = Font::SMALL.fit(self.animation.caption, width);
        image.print([MARGIN, Self::CAPTION_TOP], &caption, Font::SMALL, Ink::Faint);
        for (corner, room, label) in self.layout.labels() {
            // A narrow strip's label keeps its numbers, or failing that its first number.
            let numbers = label.trim_start_matches(|it: char| !it.is_ascii_digit());
            let mut forms = [label.as_str(), numbers].into_iter().chain(numbers.split('-').take(1));
            if let Some(form) = forms.find(|form| form.len() * Font::SMALL.advance() <= room) {
                image.print(corner, form, Font::SMALL, Ink::Faint);
            }
        }
        for at in self.animation.level.tiles().positions() {
            image.paste(self.layout.corner(at), self.sprites.get(self.look(at, playback)));
        }
        image.paste(self.layout.footer(), footer);
        image
    }

    fn footer(&self, playback: &Playback) -> Image {
        const BAR: usize = 5;
        let (width, top) = (self.layout.text_width(), FOOTER - 20);
        let mut image = Image::new([width, FOOTER], BLANK);
        let (moves, pushes) = (self.animation.route.moves(), self.animation.pushes);
        let solved = playback.moves == moves && playback.game().is_solved();
        let done = (width * playback.moves).checked_div(moves).unwrap_or(width);
        let ink = if solved { Ink::Green } else { Ink::Amber };
        image.paste([0, 0], &Image::new([width, BAR], Ink::Track.index(u8::MAX)));
        image.paste([0, 0], &Image::new([done, BAR], ink.index(u8::MAX)));
        let mut x = 0;
        for (name, now, total) in
            [("moves", playback.moves, moves), ("pushes", playback.pushes, pushes)]
        {
            let digits = total.to_string().len();
            for (text, ink) in [
                (format!("{name} "), Ink::Faint),
                (format!("{now:digits$}"), Ink::Text),
                (format!("/{total}   "), Ink::Faint),
            ] {
                image.print([x, top], &text, Font::SMALL, ink);
                x += text.len() * Font::SMALL.advance();
            }
        }
        let right = width - "Solved".len() * Font::SMALL.advance();
        if solved && x <= right {
            image.print([right, top], "Solved", Font::SMALL, Ink::Green);
        }
        image
    }
}
