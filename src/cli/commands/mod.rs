//! A file or a folder for each command.

pub mod analyze;
pub mod clean;
pub mod completions;
pub mod convert;
pub mod cost_to_go;
pub mod export;
pub mod list;
pub mod optimize;
pub mod play;
pub mod replay;
pub mod resume;
pub mod solve;
pub mod status;
pub mod verify;
