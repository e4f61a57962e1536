//! A picture of palette indices, and lettering on it.

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

use crate::render::art::{AMBER, Colour, GREEN};

pub const BACKGROUND: Colour = 0x131a29ff;
const TEXT: Colour = 0xeef2faff;
const FAINT_TEXT: Colour = 0x97a5c3ff;
const TRACK: Colour = 0x2a3550ff;

/// The palette begins with this many steps from the background to each ink.
pub const SHADES: u8 = 8;
pub const BLANK: u8 = 0;
pub const TRANSPARENT: u8 = Ink::ALL.len() as u8 * SHADES;

#[derive(Clone, Copy)]
pub enum Ink {
    Text,
    Faint,
    Green,
    Amber,
    Track,
}

impl Ink {
    pub const ALL: [Self; 5] = [Self::Text, Self::Faint, Self::Green, Self::Amber, Self::Track];

    pub fn colour(self) -> Colour {
        [TEXT, FAINT_TEXT, GREEN, AMBER, TRACK][self as usize]
    }

    /// The palette index for a pixel that is covered so much, out of 255.
    pub fn index(self, coverage: u8) -> u8 {
        match (u32::from(coverage) * u32::from(SHADES) / 256) as u8 {
            0 => BLANK,
            shade => self as u8 * SHADES + shade,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Font(FontWeight, RasterHeight);

impl Font {
    pub const HEADING: Self = Self(FontWeight::Bold, RasterHeight::Size24);
    pub const SMALL: Self = Self(FontWeight::Regular, RasterHeight::Size20);

    /// The width of every letter.
    pub fn advance(self) -> usize {
        get_raster_width(self.0, self.1)
    }

    /// `text` without the letters that the font lacks, cut to `width` pixels.
    pub fn fit(self, text: &str, width: usize) -> String {
        let known = |&letter: &char| get_raster(letter, self.0, self.1).is_some();
        let text: String = text.chars().filter(|it| !it.is_control()).filter(known).collect();
        let (text, most) = (text.trim(), width / self.advance());
        if text.chars().count() <= most {
            return text.to_owned();
        }
        text.chars().take(most.saturating_sub(3)).chain("...".chars()).take(most).collect()
    }
}

/// Pairs are across, then down.
#[derive(Clone)]
pub struct Image {
    pub size: [usize; 2],
    pub pixels: Vec<u8>,
}

impl Image {
    pub fn new(size: [usize; 2], fill: u8) -> Self {
        Self { size, pixels: vec![fill; size[0] * size[1]] }
    }

    pub fn paste(&mut self, [x, y]: [usize; 2], image: &Self) {
        for (dy, row) in image.pixels.chunks_exact(image.size[0].max(1)).enumerate() {
            self.pixels[(y + dy) * self.size[0] + x..][..row.len()].copy_from_slice(row);
        }
    }

    /// Writes as much of `text` as the image has room for.
    pub fn print(&mut self, [mut x, y]: [usize; 2], text: &str, font: Font, ink: Ink) {
        for glyph in text.chars().filter_map(|letter| get_raster(letter, font.0, font.1)) {
            if x + glyph.width() > self.size[0] {
                break;
            }
            let pixels = glyph.pixels().iter().map(|&coverage| ink.index(coverage)).collect();
            self.paste([x, y], &Self { size: [glyph.width(), glyph.height()], pixels });
            x += glyph.width();
        }
    }

    /// This image, transparent wherever it equals `before`.
    pub fn changes_since(&self, before: &Self) -> Self {
        let pairs = self.pixels.iter().zip(&before.pixels);
        let pixels = pairs.map(|(&now, &was)| if now == was { TRANSPARENT } else { now }).collect();
        Self { size: self.size, pixels }
    }
}
