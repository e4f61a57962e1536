//! Every move that the player could make, with the other boxes left out.

use crate::board::{Board, Push, Square};

/// A walk or a push. A walk and a push between the same squares are two moves.
#[derive(Clone, Copy)]
pub struct Move {
    /// The player's square before and after it.
    pub tail: Square,
    pub head: Square,
    pub push: Option<Push>,
}

impl Move {
    pub fn all(board: &Board) -> impl Iterator<Item = Self> {
        let steps = board.squares().flat_map(|tail| (0..4).map(move |way| (tail, way)));
        steps.flat_map(|(tail, way)| {
            let head = board.next(tail, way);
            let push =
                board.can_push(head, way).then_some(Some(Push { from: head, way: way as u8 }));
            let walk = (head != board.wall()).then_some(None);
            walk.into_iter().chain(push).map(move |push| Self { tail, head, push })
        })
    }
}
