//! Turns the shapes into pixels, and the pixels into at most 256 colours.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::image::{BACKGROUND, Image, Ink, SHADES};
use crate::level::{Direction, Grid};
use crate::render::art::{Colour, Ground, Piece, Shape};

type Rgb = [u8; 3];

/// A square and what stands on it.
pub type Look = (Ground, Option<Piece>);

pub struct Sprites {
    /// Each [`Ink`]'s shades, then transparency, then the sprites' colours.
    pub palette: Vec<Rgb>,
    images: HashMap<Look, Image, ahash::RandomState>,
}

impl Sprites {
    /// Draws each ground, bare and under each piece that may stand on it.
    pub fn new(grounds: &[Ground], tile: usize) -> Self {
        let mut drawn = Vec::new();
        for &ground in grounds {
            let mut pieces = vec![None];
            if let Ground::Floor { goal, .. } = ground {
                pieces.push(Some(Piece::Box { on_goal: goal }));
                pieces.extend(Direction::ALL.map(|facing| Some(Piece::Player { facing })));
            }
            for piece in pieces {
                let mut shapes = ground.shapes();
                shapes.extend(piece.into_iter().flat_map(Piece::shapes));
                drawn.push(((ground, piece), draw(&shapes, tile)));
            }
        }

        let mut counts = BTreeMap::new();
        for &colour in drawn.iter().flat_map(|(_, pixels)| pixels) {
            *counts.entry(colour).or_insert(0_usize) += 1;
        }
        let mut palette = Ink::ALL.into_iter().flat_map(shades).collect::<Vec<_>>();
        palette.push(rgb(BACKGROUND));
        let reserved = palette.len();
        palette.extend(choose(&counts, 256 - reserved));
        let nearest = |colour: Rgb| {
            let index = (reserved..palette.len()).min_by_key(|&i| distance(palette[i], colour));
            index.unwrap_or_default() as u8
        };
        let indices: BTreeMap<_, _> = counts.keys().map(|&it| (it, nearest(it))).collect();
        let images = drawn.into_iter().map(|(look, pixels)| {
            let pixels = pixels.iter().map(|colour| indices[colour]).collect();
            (look, Image { size: [tile; 2], pixels })
        });
        Self { images: images.collect(), palette }
    }

    pub fn get(&self, look: Look) -> &Image {
        &self.images[&look]
    }
}

/// The commonest colours that differ enough, so that flat areas keep their exact colour.
fn choose(counts: &BTreeMap<Rgb, usize>, most: usize) -> Vec<Rgb> {
    let mut colours: Vec<_> = counts.keys().copied().collect();
    colours.sort_by_key(|colour| Reverse(counts[colour]));
    let mut apart = 32;
    loop {
        let mut chosen: Vec<Rgb> = Vec::new();
        for &colour in &colours {
            if chosen.iter().all(|&other| distance(colour, other) > apart) {
                chosen.push(colour);
            }
        }
        if chosen.len() <= most {
            return chosen;
        }
        apart += apart / 2;
    }
}

fn distance(a: Rgb, b: Rgb) -> u32 {
    a.into_iter().zip(b).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
}

fn shades(ink: Ink) -> impl Iterator<Item = Rgb> {
    let strength = |shade| f32::from(shade) / f32::from(SHADES - 1);
    (0..SHADES).map(move |shade| blend(rgb(BACKGROUND), ink.colour(), strength(shade)))
}

fn rgb(colour: Colour) -> Rgb {
    let [red, green, blue, _] = colour.to_be_bytes();
    [red, green, blue]
}

fn blend(under: Rgb, over: Colour, coverage: f32) -> Rgb {
    let alpha = coverage * f32::from(over as u8) / 255.0;
    let mix = |under, over| f32::from(under) * (1.0 - alpha) + f32::from(over) * alpha;
    [0, 1, 2].map(|i| mix(under[i], rgb(over)[i]).round() as u8)
}

/// Smooths edges by covering each pixel in proportion to its centre's distance from them.
fn draw(shapes: &[Shape], tile: usize) -> Vec<Rgb> {
    let scale = tile as f32;
    let pixel = |(x, y): (usize, usize)| {
        let (x, y) = ((x as f32 + 0.5) / scale, (y as f32 + 0.5) / scale);
        shapes.iter().fold(rgb(BACKGROUND), |under, &shape| {
            let (outside, colour) = signed_distance(shape, x, y);
            blend(under, colour, (0.5 - outside * scale).clamp(0.0, 1.0))
        })
    };
    Grid::new(tile, tile, ()).positions().map(pixel).collect()
}

/// How far outside `shape` a point is, and the shape's colour.
fn signed_distance(shape: Shape, x: f32, y: f32) -> (f32, Colour) {
    match shape {
        Shape::Slab([x0, y0, x1, y1], radius, colour) => {
            let (dx, dy) = ((x0 - x).max(x - x1) + radius, (y0 - y).max(y - y1) + radius);
            (dx.max(0.0).hypot(dy.max(0.0)) + dx.max(dy).min(0.0) - radius, colour)
        }
        Shape::Line([x0, y0, x1, y1], width, colour) => {
            let (dx, dy) = (x1 - x0, y1 - y0);
            let along = (((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy)).clamp(0.0, 1.0);
            ((x - x0 - along * dx).hypot(y - y0 - along * dy) - width / 2.0, colour)
        }
    }
}
