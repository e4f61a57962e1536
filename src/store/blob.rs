//! A pack that holds one stream of bytes, and no runs of keys.

use std::io::{BufWriter, ErrorKind, Read, Write};

use serde::{Deserialize, Serialize};

use super::checked_file::{self, Appender, Checksum};
use super::{Directory, Name, Result, StoreError};

const BUFFER: usize = 256 << 10;

/// What a manifest's head says of such a pack.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Blob {
    pack: u32,
    bytes: u64,
    crc: u32,
}

impl Blob {
    /// Writes and syncs a pack to replace `old`, which stays. `encode` fails only if a write does.
    pub fn write<E>(
        dir: &mut Directory,
        old: Option<Self>,
        encode: impl FnOnce(&mut BufWriter<&mut Appender>) -> std::result::Result<(), E>,
    ) -> Result<Self> {
        let pack = old.map_or(1, |old| old.pack % 999_999 + 1);
        let mut appender = Appender::new(dir, Name::Pack(pack));
        let mut out = BufWriter::with_capacity(BUFFER, &mut appender);
        let is_whole = encode(&mut out).is_ok() && out.flush().is_ok();
        drop(out);
        let Checksum { bytes, crc } = appender.finish()?;
        assert!(is_whole, "only a write can fail");
        dir.sync(Name::Pack(pack)).map(|()| Self { pack, bytes, crc })
    }

    /// Checks the whole pack, and gives a reader at its start.
    pub fn open(self, dir: &Directory) -> Result<impl Read + use<>> {
        let path = dir.file(Name::Pack(self.pack));
        let (file, found) =
            checked_file::open(&path, BUFFER).map_err(StoreError::reading(&path))?;
        if found.bytes < self.bytes {
            return Err(StoreError::reading(&path)(ErrorKind::UnexpectedEof.into()));
        }
        let file = (found.crc == self.crc).then_some(file);
        file.ok_or_else(|| StoreError::damaged(&path, "its checksum does not match"))
    }

    /// Its number and length, as `Directory::remove_unlisted` takes them.
    pub fn listed(self) -> (u32, u64) {
        (self.pack, self.bytes)
    }

    /// The table of a manifest that has this pack, and no buckets.
    pub fn table(self) -> Vec<u8> {
        [&1_u32.to_le_bytes()[..], &self.pack.to_le_bytes(), &self.bytes.to_le_bytes()].concat()
    }
}
