//! Running searches, and giving their results.

pub mod collection;
pub mod find;
pub mod one_level;
pub mod results;
pub mod searcher;
pub mod stream;
pub mod table;

pub use collection::Collection;
pub use find::FindArgs;
pub use one_level::OneLevel;
pub use results::Results;
pub use searcher::{MpiArg, Searcher, Task};
