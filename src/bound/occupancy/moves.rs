//! Every move that the player could make, with the other boxes left out.

use crate::board::{Board, Push, Square, Stance};

/// A walk or a push. A walk and a push between the same squares are two moves.
#[derive(Clone, Copy)]
pub struct Move {
    /// The player's square before and after it.
    pub tail: Square,
    pub head: Square,
    pub carries: Option<Carried>,
}

/// What a push does to its box.
#[derive(Clone, Copy)]
pub struct Carried {
    pub from: Square,
    pub to: Square,
    pub before: Stance,
    pub after: Stance,
    pub way: u8,
}

impl Move {
    pub fn all(board: &Board) -> Vec<Self> {
        let mut moves = Vec::new();
        for tail in board.squares() {
            let steps = board.around(tail).into_iter().enumerate();
            for (way, head) in steps.filter(|step| step.1 != board.wall()) {
                moves.push(Self { tail, head, carries: None });
                if board.can_push(head, way) {
                    let push = Push { from: head, way: way as u8 };
                    let ((before, after), to) = (board.stances_of(push), board.target(push));
                    let carries = Some(Carried { from: head, to, before, after, way: push.way });
                    moves.push(Self { tail, head, carries });
                }
            }
        }
        moves
    }

    /// The move that undoes it.
    pub fn reversed(self) -> Self {
        let carries = self.carries.map(|Carried { from, to, before, after, way }| Carried {
            from: to,
            to: from,
            before: after,
            after: before,
            way: way ^ 1,
        });
        Self { tail: self.head, head: self.tail, carries }
    }

    /// The squares on which no other box can stand during the move.
    pub fn clear(&self) -> impl Iterator<Item = Square> + use<> {
        let carried = self.carries.into_iter().flat_map(|carried| [carried.from, carried.to]);
        [self.tail, self.head].into_iter().chain(carried)
    }
}
