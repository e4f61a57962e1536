//! Results, progress and advice, in words and in JSON.

pub mod advice;
pub mod analysis;
pub mod forecast;
pub mod json;
pub mod known;
pub mod outcome;
pub mod progress;

pub use advice::Advice;
pub use json::{Initial, Rank, Record, Status};
pub use known::{Fate, Known};
pub use outcome::{Context, Outcome};
pub use progress::Meter;
