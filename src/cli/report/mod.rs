//! Results, progress and advice, in words and in JSON.

pub mod advice;
pub mod analysis;
pub mod fate;
pub mod forecast;
pub mod json;
pub mod live;
pub mod outcome;
pub mod progress;
pub mod stored;
pub mod table;
pub mod totals;

pub use advice::Advice;
pub use fate::Fate;
pub use json::{Rank, Record, Status};
pub use outcome::{Context, Outcome};
pub use progress::Meter;
pub use stored::Stored;
pub use table::Table;
pub use totals::Totals;
