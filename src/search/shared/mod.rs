//! What the quick search and the optimizer share: positions, macro moves and tables of states.

pub mod geometry;
pub mod layout;
pub mod macro_move;
pub mod ring;
pub mod snapshot;
pub mod table;
#[cfg(test)]
pub mod testing;
