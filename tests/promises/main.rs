//! What the library promises, and what every later version owes to released work directories.
//!
//! Those in `fixtures/work` were left by stopped runs of each format. Never make them again: a change
//! that needs that would lose its users' searches.

mod absurd;
mod batches;
mod known;
mod limits;
mod resuming;

use std::fs;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use sokolean::{Options, Report, SearchError};
use tempfile::TempDir;

fn copy_of(fixture: &str) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/work").join(fixture);
    for file in fs::read_dir(fixture).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), dir.path().join(file.file_name())).unwrap();
    }
    dir
}

fn resume(dir: &TempDir, stop: bool) -> Result<Report, SearchError> {
    sokolean::resume(dir.path(), &Options::default(), &mut |_| {}, &AtomicBool::new(stop))
}
