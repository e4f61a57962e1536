//! Deadlocks and lower bounds.

mod assignment;
mod freeze;

pub use assignment::{Assignment, Costs};
pub use freeze::Freeze;
