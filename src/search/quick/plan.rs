//! The packing plan: an order in which the targets can be filled, with parking where it is needed.
//!
//! It comes from a search in the other direction, in which a box vanishes once it is clear of the
//! targets. A plan only steers. No state is dropped because of it.

use serde::{Deserialize, Serialize};

use super::workspace::Workspace;
use crate::board::layout::Layout;
use crate::board::macro_move::MacroMove;
use crate::board::{SearchDirection, Square};

/// A box comes to `to`: from anywhere, or from where the plan parked it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Stage {
    pub from: Option<Square>,
    pub to: Square,
}

/// What a box on some square means at some stage.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Standing {
    /// It can no longer be brought to any later stage's square.
    pub stranded: u8,
    /// One if it will be stranded by staying until the end, and one if it is on a later stage's square too soon.
    pub exposed: u8,
    /// The steps to the next stage's square.
    pub distance: u8,
}

#[derive(Serialize, Deserialize)]
pub struct Plan {
    stages: Vec<Stage>,
    /// For each count of stages done, and each live square. Empty if that is too large.
    standings: Vec<Standing>,
    live: usize,
    /// For each square, the stages done if the lifted box goes there; and the squares that are set.
    gains: Vec<u16>,
    gainful: Vec<Square>,
}

impl Plan {
    /// Reverses the macro moves that cleared the board down to `left`, which are filled farthest
    /// first.
    pub fn new(
        workspace: &mut Workspace,
        direction: SearchDirection,
        left: &[Square],
        macro_moves: &[MacroMove],
        cap: usize,
    ) -> Self {
        let live = workspace.geometry.board.live();
        workspace.generator.barriers.load(&[]);
        let depth = workspace.generator.distances(direction, workspace.geometry.ends(direction).0);
        let mut stages: Vec<_> = left.iter().map(|&to| Stage { from: None, to }).collect();
        stages.sort_by_key(|stage| !depth[stage.to]);
        let undo = |macro_move: &MacroMove| Stage {
            from: (!macro_move.vanishes).then_some(macro_move.to),
            to: macro_move.from,
        };
        stages.extend(
            macro_moves
                .iter()
                .rev()
                .filter(|macro_move| macro_move.vanishes || macro_move.from != macro_move.to)
                .map(undo),
        );
        let mut plan =
            Self { stages, standings: Vec::new(), live, gains: vec![0; live], gainful: Vec::new() };
        if plan.len() * live <= cap {
            plan.survey(workspace, direction);
        }
        plan
    }

    pub fn len(&self) -> usize {
        self.stages.len()
    }

    /// Fills in the standings, from the last stage back, with each stage's boxes as walls.
    fn survey(&mut self, workspace: &mut Workspace, direction: SearchDirection) {
        let mut placed = Vec::new();
        for stage in &self.stages {
            placed.retain(|&square| Some(square) != stage.from);
            placed.push(stage.to);
        }
        self.standings = vec![Standing::default(); (self.len() + 1) * self.live];
        let (mut useful, mut safe) = (vec![false; self.live], Vec::new());
        let mut is_later = vec![false; self.live];
        for (stage, row) in self.stages.iter().zip(self.standings.chunks_mut(self.live)).rev() {
            placed.retain(|&square| square != stage.to);
            workspace.generator.barriers.load(&placed);
            let distances = workspace.generator.distances(direction.opposite(), &[stage.to]);
            placed.extend(stage.from);
            placed.iter().for_each(|&square| useful[square] = true);
            for (useful, &distance) in useful.iter_mut().zip(&distances) {
                *useful |= distance != u16::MAX;
            }
            if safe.is_empty() && stage.from.is_none() {
                safe = distances.iter().map(|&distance| distance != u16::MAX).collect();
            }
            is_later[stage.to] = true;
            for (square, standing) in row.iter_mut().enumerate() {
                *standing = Standing {
                    stranded: u8::from(!useful[square]),
                    exposed: u8::from(safe.get(square) == Some(&false))
                        + u8::from(is_later[square]),
                    distance: distances[square].min(60) as u8,
                };
            }
            placed.iter().for_each(|&square| row[square] = Standing::default());
        }
    }

    #[inline(always)]
    pub fn standing(&self, done: usize, square: Square) -> Standing {
        self.standings.get(done * self.live + square.index()).copied().unwrap_or_default()
    }

    /// The most stages after which the plan's boxes are all in the layout, without the box on
    /// `lifted`. It also prepares [`gain`](Self::gain).
    pub fn progress(&mut self, layout: &Layout, lifted: Option<Square>) -> usize {
        self.gainful.drain(..).for_each(|square| self.gains[square] = 0);
        let lacks = |square: &Square| !layout.has_box(*square) || Some(*square) == lifted;
        // While just one square lacks its box, the XOR of all such squares names it.
        let (mut lacking, mut which, mut done) = (0, 0, 0);
        for (count, stage) in (1..).zip(&self.stages) {
            if let Some(from) = stage.from.filter(lacks) {
                (lacking, which) = (lacking - 1, which ^ from.index());
            }
            if lacks(&stage.to) {
                (lacking, which) = (lacking + 1, which ^ stage.to.index());
            }
            if lacking == 0 {
                done = count;
            } else if lacking == 1 {
                self.gains[which] = count;
                self.gainful.push(Square::new(which));
            }
        }
        done.into()
    }

    /// The stages that are done by putting the lifted box on `square`, or 0.
    #[inline(always)]
    pub fn gain(&self, square: Square) -> usize {
        self.gains[square].into()
    }
}
