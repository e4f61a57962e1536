//! The store on file systems that differ from a local disk.

use std::fs::File;
use std::io;
use std::sync::Arc;

use super::*;

/// A share on which the full sync fails with this error, and a plain `fsync` works.
struct Share(i32);

impl Disk for Share {
    fn sync_fully(&self, _: &File) -> io::Result<()> {
        Err(io::Error::from_raw_os_error(self.0))
    }
}

#[test]
fn a_share_without_the_full_sync_takes_a_checkpoint_and_a_failing_one_does_not() {
    for (error, is_saved) in [(libc::ENOTSUP, true), (libc::ENOTTY, true), (libc::EIO, false)] {
        let folder = tempfile::tempdir().unwrap();
        let mut dir = Directory::new(folder.path(), None, Arc::new(Share(error)));
        dir.lock().unwrap();
        assert_eq!(dir.commit(&Manifest::default()).is_ok(), is_saved, "error {error}");
        assert_eq!(dir.read().unwrap().is_some(), is_saved, "error {error}");
    }
}
