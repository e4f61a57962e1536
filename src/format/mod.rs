//! Level files: their readers and writers.
//!
//! Reading goes `source` (bytes), `decode` (text), then `sok` or `slc` (what the file says, as an
//! `entry::Draft`), and last `board`, which makes a level of the rows.

mod board;
mod collection;
mod decode;
mod entry;
mod error;
mod foreign;
mod line;
mod route_file;
mod selection;
mod slc;
mod sok;
mod source;
mod splice;
mod stream;
mod write;

pub use collection::{Collection, Entries};
pub use entry::{Entry, StoredRoute};
pub use error::ReadError;
pub use route_file::RouteFile;
pub use selection::Selection;
pub use splice::Splicer;
pub use stream::{Paragraph, Stream};
pub use write::{Format, WriteError, Writer};
