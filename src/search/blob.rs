//! A pack that holds one stream of bytes, and no runs of keys.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Read, Seek, Write};

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};

use crate::store::{Directory, Name, Result, StoreError};

const BUFFER: usize = 256 << 10;

/// What a manifest's head says of such a pack.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Blob {
    pack: u32,
    bytes: u64,
    crc: u32,
}

/// Appends to a pack, and keeps the error that an encoder would hide.
pub struct Appender<'a> {
    dir: &'a mut Directory,
    blob: Blob,
    error: Option<StoreError>,
}

impl Write for Appender<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.error.is_none() {
            self.error = self.dir.append(Name::Pack(self.blob.pack), bytes).err();
        }
        let mut hasher = Hasher::new_with_initial(self.blob.crc);
        hasher.update(bytes);
        self.blob.crc = hasher.finalize();
        self.blob.bytes += bytes.len() as u64;
        if self.error.is_none() { Ok(bytes.len()) } else { Err(ErrorKind::Other.into()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Blob {
    /// Writes and syncs a pack to replace `old`, which stays. `encode` fails only if a write does.
    pub fn write<E>(
        dir: &mut Directory,
        old: Option<Self>,
        encode: impl FnOnce(&mut BufWriter<&mut Appender>) -> std::result::Result<(), E>,
    ) -> Result<Self> {
        let pack = old.map_or(1, |old| old.pack % 999_999 + 1);
        let mut appender = Appender { dir, blob: Self { pack, bytes: 0, crc: 0 }, error: None };
        let mut out = BufWriter::with_capacity(BUFFER, &mut appender);
        let is_whole = encode(&mut out).is_ok() && out.flush().is_ok();
        drop(out);
        if let Some(error) = appender.error {
            return Err(error);
        }
        assert!(is_whole, "only a write can fail");
        appender.dir.sync(Name::Pack(pack)).map(|()| appender.blob)
    }

    /// Checks the whole pack, and gives a reader at its start.
    pub fn open(self, dir: &Directory) -> Result<impl Read + use<>> {
        let path = dir.file(Name::Pack(self.pack));
        let check = || {
            let mut file = BufReader::with_capacity(BUFFER, File::open(&path)?);
            let (mut hasher, mut bytes) = (Hasher::new(), 0);
            while let length @ 1.. = file.fill_buf()?.len() {
                hasher.update(file.buffer());
                file.consume(length);
                bytes += length as u64;
            }
            if bytes < self.bytes {
                return Err(ErrorKind::UnexpectedEof.into());
            }
            file.rewind().map(|()| (hasher.finalize() == self.crc).then_some(file))
        };
        let file = check().map_err(StoreError::reading(&path))?;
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
