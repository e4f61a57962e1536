//! The process: its limits, signals, terminal and exit code.

pub mod failure;
pub mod machine;
pub mod memory;
pub mod os;
pub mod shell;
pub mod signals;
pub mod terminal;
pub mod units;

pub use failure::{Exit, Failure};
pub use memory::{Budget, Held, Shortfall};
