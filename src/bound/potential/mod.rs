//! The potential: walking, pushing and boxes in one another's way, in one sum.
//!
//! A state's *potential* is a *height* for the player's square, a *charge* for each box's stance, and a
//! *toll* for each [`region`], which depends on the boxes in it and on the player's square. No move of a
//! route lowers it by more than 1, so it bounds the cost to the finish, and its fall from the start bounds
//! the cost so far. In planning this is optimal cost partitioning over projections (Katz and Domshlak).
//!
//! A [`Tuner`] makes a [`choice`] of regions, and solves their [`program`] by [`pdhg`]. Its answer is made
//! [`exact`] by a [`repair`], and becomes a [`table`].

mod blend;
mod choice;
mod exact;
mod moves;
pub mod occupancy;
mod pdhg;
mod program;
mod region;
mod repair;
mod table;
#[cfg(test)]
mod tests;
mod tuner;

pub use table::{Potential, Potentials};
pub use tuner::{Order, Tuner, Unfinished};
