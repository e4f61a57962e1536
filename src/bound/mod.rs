//! Lower bounds on the cost from a state to either end of a route.
//!
//! A bound is a file that implements [`lower_bound::LowerBound`], and a line in
//! [`list`]. [`Bounds`] holds the tables of those in use, an [`Evaluator`] applies them, and
//! [`policy`] decides which to build as the search grows.

mod bounds;
mod config;
mod evaluator;
mod forecast;
mod list;
mod lower_bound;
pub mod policy;
#[cfg(test)]
mod tests;

// The bounds.
mod corridors;
mod matching;
mod potential;

pub use bounds::Bounds;
pub use config::BoundConfig;
pub use evaluator::Evaluator;
pub use forecast::Forecast;
pub use lower_bound::Estimates;
pub use potential::{Tuner, Unfinished};
