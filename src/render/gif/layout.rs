//! Where each square goes in the picture.
//!
//! A level too long to be legible in one piece is cut into strips, as text is into columns. Unlike
//! a moving camera, that keeps each frame down to the squares that changed.

use std::ops::Range;

use crate::level::Position;
use crate::render::RenderError;

pub const MARGIN: usize = 24;
/// The height of a line of small text, with the space below it.
pub const LINE: usize = 24;
pub const FOOTER: usize = 34;
const GAP: usize = 16;
const MIN_WIDTH: usize = 480;
/// The room for the board that leaves the picture within a laptop's screen.
const ROOM: [usize; 2] = [1150, 640];
/// Squares smaller than this are hard to make out.
const LEGIBLE: usize = 10;
/// The first frame is held whole, a byte a pixel.
const MAX_PIXELS: usize = 6_000_000;

/// Sizes are in pixels, and pairs are across, then down.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub size: [usize; 2],
    /// The side of a square.
    pub tile: usize,
    squares: [usize; 2],
    /// The axis that is cut.
    cut: usize,
    /// The number of squares along that axis in one strip.
    strip: usize,
    origin: [usize; 2],
}

impl Layout {
    /// Lays out `squares` below a header, with squares no larger than `max_tile`.
    pub fn new(squares: [usize; 2], header: usize, max_tile: usize) -> Result<Self, RenderError> {
        let cut = usize::from(squares[1] > squares[0]);
        let with = |strips: usize, tile| {
            let strip = squares[cut].div_ceil(strips);
            Self { size: [0; 2], tile, squares, cut, strip, origin: [0; 2] }
        };
        let largest = |strips| {
            let fits = |it: &Self| it.board()[0] <= ROOM[0] && it.board()[1] <= ROOM[1];
            (1..=max_tile).rev().map(|tile| with(strips, tile)).find(fits)
        };
        let whole = largest(1).unwrap_or(with(1, 1));
        // Among equals `max_by_key` takes the last, which has the fewest strips.
        let folded = (2..=24).rev().filter_map(largest).max_by_key(|it| it.tile);
        let chosen = folded.filter(|it| whole.tile < LEGIBLE && it.tile >= 2 * whole.tile);
        let chosen = chosen.unwrap_or(whole);

        // A vast level outgrows the screen rather than shrink to specks.
        let tiles = (1..=chosen.tile.max(4)).rev();
        let mut framed = tiles.map(|tile| Self { tile, ..chosen }.framed(header));
        let fits = |[x, y]: [usize; 2]| x * y <= MAX_PIXELS && x.max(y) <= u16::MAX.into();
        framed.find(|it| fits(it.size)).ok_or_else(|| RenderError::Unfit {
            reason: format!(
                "a level of {} x {} squares is past a GIF's limit of {MAX_PIXELS} pixels, \
                 {} a side; an .html player can hold it",
                squares[0],
                squares[1],
                u16::MAX
            ),
        })
    }

    /// The top left corner of a square.
    pub fn corner(&self, (column, row): Position) -> [usize; 2] {
        let mut square = [column, row];
        let strip = square[self.cut] / self.strip;
        square[self.cut] %= self.strip;
        let mut corner = [0, 1].map(|axis| self.origin[axis] + square[axis] * self.tile);
        corner[1 - self.cut] += strip * self.stride();
        corner[1] += self.label_height();
        corner
    }

    /// The top left corner of the counts and the progress bar.
    pub fn footer(&self) -> [usize; 2] {
        [MARGIN, self.size[1] - GAP - FOOTER]
    }

    /// The width between the margins.
    pub fn text_width(&self) -> usize {
        self.size[0] - 2 * MARGIN
    }

    /// For each strip of a cut level: where its label goes, the label's room, and its text.
    pub fn labels(&self) -> Vec<([usize; 2], usize, String)> {
        let label = |span: Range<usize>| {
            let (first, unit, room) = match self.cut {
                0 => ((span.start, 0), "columns", self.text_width()),
                _ => ((0, span.start), "rows", self.stride() - GAP / 2),
            };
            let [x, y] = self.corner(first);
            ([x, y - LINE], room, format!("{unit} {}-{}", span.start, span.end - 1))
        };
        let length = self.squares[self.cut];
        let starts = (0..length).step_by(self.strip).filter(|_| self.strips() > 1);
        starts.map(|start| label(start..length.min(start + self.strip))).collect()
    }

    fn framed(self, header: usize) -> Self {
        let [width, height] = self.board();
        let full_width = (width + 2 * MARGIN).max(MIN_WIDTH);
        let origin = [(full_width - width) / 2, header];
        Self { size: [full_width, header + height + 2 * GAP + FOOTER], origin, ..self }
    }

    fn board(&self) -> [usize; 2] {
        let mut board = [self.strips() * self.stride() - GAP; 2];
        board[self.cut] = self.strip * self.tile + self.cut * self.label_height();
        board
    }

    /// From one strip to the next.
    fn stride(&self) -> usize {
        self.squares[1 - self.cut] * self.tile + GAP + (1 - self.cut) * self.label_height()
    }

    fn strips(&self) -> usize {
        self.squares[self.cut].div_ceil(self.strip)
    }

    fn label_height(&self) -> usize {
        if self.strips() > 1 { LINE } else { 0 }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::level::Grid;

    #[test]
    fn squares_never_overlap_nor_leave_the_board() {
        for (width, height) in [(1, 1), (11, 10), (8, 201), (201, 8), (3, 1000), (1000, 1)] {
            let layout = Layout::new([width, height], 70, 48).unwrap();
            assert!(layout.tile >= LEGIBLE, "{width} x {height}: {layout:?}");
            let mut pixels = HashSet::new();
            for at in Grid::new(width, height, ()).positions() {
                let [x, y] = layout.corner(at);
                assert!(x + layout.tile <= layout.size[0] && y >= 70);
                assert!(y + layout.tile <= layout.footer()[1]);
                let mut square = Grid::new(layout.tile, layout.tile, ()).positions();
                assert!(square.all(|(dx, dy)| pixels.insert((x + dx, y + dy))));
            }
        }
    }

    #[test]
    fn a_million_squares_fit_and_nine_million_are_refused() {
        assert_eq!(Layout::new([1000, 1000], 70, 48).unwrap().tile, 2);
        assert!(matches!(Layout::new([3000, 3000], 70, 48), Err(RenderError::Unfit { .. })));
    }
}
