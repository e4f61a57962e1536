//! What `-o` does: results, in the format that the file's extension names.

pub mod existing;
mod file;
mod kind;
mod levels;
mod one;
pub mod plot;
mod results;
mod routes;
mod rows;
mod series;
mod sok;
mod spool;
mod table;
#[cfg(test)]
mod tests;
mod turn;

pub use file::{OutputFile, Shown, target};
pub use levels::board_key;
pub use series::{Series, expand};
pub use table::TableOutput;
pub use turn::{Interrupt, Turn};
