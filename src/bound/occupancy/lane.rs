//! One tuning of the occupancy bound: a potential for each direction, as tables to look up.

use std::io::{self, Read, Write};

use serde::{Deserialize, Serialize};
use zerocopy::IntoBytes;

use super::moves::Move;
use super::program::{EPOCH, Program};
use super::repair::{Heading, Potential};
use crate::board::{Board, Image, Square, Stance, State, Terrain, choices};
use crate::slices;

/// The squares that one stage adds to the watched ones.
const BATCH: usize = 32;
/// The part of the objective that the samples of each direction make up. The rest is the start's and
/// the finish's, which keeps the bound high along the whole route.
const SAMPLED: f32 = 0.4;

/// How hard a tuning tries.
pub struct Effort {
    /// Each stage watches more squares, and then runs for some epochs.
    stages: usize,
    epochs: usize,
    /// The epochs after the last stage, and the iterations that end it all.
    further: usize,
    polish: usize,
}

pub const EFFORTS: [Effort; 5] = [
    Effort { stages: 1, epochs: 2, further: 0, polish: 100 },
    Effort { stages: 2, epochs: 2, further: 1, polish: 140 },
    Effort { stages: 3, epochs: 2, further: 3, polish: 200 },
    Effort { stages: 4, epochs: 3, further: 8, polish: 400 },
    Effort { stages: 6, epochs: 3, further: 24, polish: 600 },
];

impl Effort {
    pub fn watched(&self, board: &Board) -> usize {
        (self.stages * BATCH).min(board.live())
    }

    /// Roughly the time that it takes, in the search's units of work.
    pub fn work(&self, board: &Board) -> u64 {
        let iteration = |stage: usize| 4 + (stage * BATCH).min(board.live()).div_ceil(8);
        let staged: usize = (1..=self.stages).map(|stage| self.epochs * iteration(stage)).sum();
        let last = (self.further * EPOCH + self.polish) * iteration(self.stages);
        ((EPOCH * (iteration(0) + staged) + last) * board.floor() / 6) as u64
    }
}

/// What a lane is tuned for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    /// An index into [`EFFORTS`].
    pub effort: usize,
    /// Typical states of each direction.
    pub samples: [Vec<State>; 2],
}

/// A number for each direction.
pub type Pair = [i32; 2];

/// The sum of a potential over all symmetric images, which is the same for each of them.
pub struct Lane {
    /// For each live square, its place in a row. All that are not watched share place 0.
    columns: Vec<u16>,
    width: usize,
    /// For each square of the player a row: 0, the tolls, and last the height.
    rows: Vec<Pair>,
    pub charges: Vec<Pair>,
}

impl Lane {
    /// `None` if it is given up, or its sums would not fit in 32 bits.
    pub fn tune(terrain: &Terrain, lesson: &Lesson, go_on: &dyn Fn() -> bool) -> Option<Self> {
        let (board, effort) = (&terrain.board, &EFFORTS[lesson.effort]);
        let with_players = |boxes: &[Square], players: &[Square]| -> Vec<_> {
            let free = players.iter().filter(|player| !boxes.contains(player));
            free.map(|&player| State { boxes: boxes.to_vec(), player }).collect()
        };
        let (starts, mut ends) =
            (with_players(board.boxes(), terrain.symmetry.starts()), Vec::new());
        choices(board.goals(), board.boxes().len(), &mut |boxes: &[Square]| {
            ends.extend(with_players(boxes, &terrain.ends));
        });
        let [forward, backward] = &lesson.samples;
        let rest = if forward.is_empty() { 1.0 } else { 1.0 - SAMPLED };
        let sources: Vec<_> = [(&starts, rest), (forward, SAMPLED), (backward, -SAMPLED)]
            .into_iter()
            .flat_map(|(states, all)| states.iter().map(move |it| (it, all / states.len() as f32)))
            .collect();

        let moves = Move::all(board);
        let mut program = Program::new(board, &moves, &sources, &ends);
        program.improve(1, go_on)?;
        for _ in 0..effort.stages {
            program.watch_more(BATCH);
            program.improve(effort.epochs, go_on)?;
        }
        program.improve(effort.further, go_on)?;
        let draft = program.finish(effort.polish, go_on)?;

        let undone: Vec<_> = moves.iter().map(|step| step.reversed()).collect();
        let headings = [
            Heading { board, moves: &moves, sign: 1.0, sources: &starts, targets: &ends },
            Heading { board, moves: &undone, sign: -1.0, sources: &ends, targets: &starts },
        ];
        let [ahead, behind] = headings.map(|heading| Potential::repair(&heading, &draft, go_on));
        Self::tabulate(terrain, &draft.watched, [ahead?, behind?])
    }

    /// The most memory that a tuning takes, with its result.
    pub fn peak_bytes(terrain: &Terrain, lesson: &Lesson) -> u64 {
        let (board, watched) = (&terrain.board, EFFORTS[lesson.effort].watched(&terrain.board));
        let columns = (watched * terrain.symmetry.images().len()).min(board.live()) + 6;
        Program::bytes(board, watched) + (board.floor() * columns * size_of::<Pair>()) as u64
    }

    fn tabulate(terrain: &Terrain, watched: &[Square], pair: [Potential; 2]) -> Option<Self> {
        let (board, images) = (&terrain.board, terrain.symmetry.images());
        // Each box has a charge and a toll, and the player a height.
        let largest = i64::from(i32::MAX) / (2 * board.boxes().len() as i64 + 4);
        let sum = |term: &dyn Fn(&Potential, &Image) -> i64| {
            let [ahead, behind] = pair.each_ref().map(|potential| {
                let terms = images.iter().map(|image| term(potential, image));
                Some(terms.sum::<i64>()).filter(|sum| sum.abs() <= largest)
            });
            Some([ahead? as i32, behind? as i32])
        };
        let is_watched =
            |&square: &Square| images.iter().any(|it| watched.contains(&it.square(square)));
        let watched: Vec<_> = board.live_squares().filter(is_watched).collect();
        let (mut columns, width) = (vec![0; board.live()], watched.len() + 2);
        watched.iter().zip(1..).for_each(|(&square, column)| columns[square] = column);
        let mut rows = Vec::with_capacity(board.floor() * width);
        for player in board.squares() {
            rows.push([0; 2]);
            for &square in &watched {
                rows.push(sum(&|potential, image| {
                    potential.toll(image.square(player), image.square(square))
                })?);
            }
            rows.push(sum(&|potential, image| potential.heights[image.square(player)])?);
        }
        let (sides, mut charges) = (board.sides(), vec![[0; 2]; pair[0].charges.len()]);
        for square in board.live_squares() {
            for player in board.around(square).into_iter().filter(|&player| player != board.wall())
            {
                charges[sides.stance(square, player)] = sum(&|potential, image| {
                    potential.charges[sides.stance(image.square(square), image.square(player))]
                })?;
            }
        }
        Some(Self { columns, width, rows, charges })
    }

    pub fn store(&self, out: &mut dyn Write) -> io::Result<()> {
        slices::write(out, &self.columns)?;
        slices::write(out, &self.rows)?;
        slices::write(out, &self.charges)
    }

    pub fn load(board: &Board, from: &mut dyn Read) -> Option<Self> {
        let (columns, rows) = (slices::read(from)?, slices::read(from)?);
        Some(Self {
            columns,
            width: rows.len() / board.floor(),
            rows,
            charges: slices::read(from)?,
        })
    }

    pub fn bytes(&self) -> usize {
        self.columns.as_bytes().len() + self.rows.as_bytes().len() + self.charges.as_bytes().len()
    }

    pub fn fingerprint(&self, crc: &mut crc32fast::Hasher) {
        [self.columns.as_bytes(), self.rows.as_bytes(), self.charges.as_bytes()]
            .into_iter()
            .for_each(|bytes| crc.update(bytes));
    }

    #[inline(always)]
    pub fn charge(&self, stances: &[Stance]) -> Pair {
        stances.iter().fold([0; 2], |sum, &stance| add(sum, self.charges[stance]))
    }

    /// The player's height and the boxes' tolls.
    #[inline(always)]
    pub fn rest(&self, boxes: &[Square], player: Square) -> Pair {
        let row = &self.rows[player.index() * self.width..][..self.width];
        let toll = |square: Square| row[usize::from(self.columns[square])];
        boxes.iter().fold(row[self.width - 1], |sum, &square| add(sum, toll(square)))
    }
}

#[inline(always)]
pub fn add(a: Pair, b: Pair) -> Pair {
    [a[0] + b[0], a[1] + b[1]]
}
