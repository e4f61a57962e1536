//! The arguments that commands share, and the files and directories that they name.

pub mod after;
pub mod files;
pub mod input;
pub mod levels;
pub mod route;
pub mod settings;
pub mod work_dir;

pub use after::AfterArg;
pub use files::{FilesArg, Opened};
pub use input::{OneLevelArgs, SelectionArgs};
pub use levels::LevelsArg;
pub use route::RouteArgs;
pub use settings::{RunArgs, SearchArgs};
