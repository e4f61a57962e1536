//! Deadlocks and lower bounds.

mod freeze;

pub use freeze::Freeze;
