//! The manifest: the one file whose replacement commits a checkpoint. Numbers are little-endian.
//!
//! ```text
//! "sokolean" | version: u32 | head length: u32 | head | table | CRC-32 of all before: u32
//! ```
//!
//! The name, the version and the last checksum keep their places in every format, so that a newer
//! format is never taken for damage, nor damage for a newer format. The head is the search's own.
//! The table is drawn in [`super::table`].
//!
//! A later release must resume every earlier format:
//!
//! | Change | What it takes |
//! |---|---|
//! | The JSON of the head's `puzzle`, or its hash | Never: they find a search's default directory |
//! | Any layout, the numbering of squares, which are live, or which symmetries are used | A new version, and a reader for the old |
//! | Which rank owns a state | A new version, whose reader takes all parts for former ones |
//! | A new field in the head | A default under which an older search goes on correctly |
//! | The value of a bound, the order of the probe's steps, or a side search's snapshot | Raise the version beside that code |
//! | Memory shares, thread counts, when to merge, when tables grow | Nothing |

use std::path::Path;

use zerocopy::little_endian::U32;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::error::{Result, StoreError};

const MAGIC: &[u8; 8] = b"sokolean";
/// All formats so far have one layout. From 2 on the head may hold an aspiration, and a release that
/// ignored that would prove too much. From 3 on it may name a second measure, which an earlier release
/// would take for damage, or list parts, which it would not see. From 4 on it lists the bounds in another
/// way, which an earlier release would take for damage.
const VERSION: u32 = 4;

/// What every format begins with.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    version: U32,
}

#[derive(Default)]
pub struct Manifest {
    pub head: Vec<u8>,
    pub table: Vec<u8>,
}

impl Manifest {
    /// The file's contents, in pieces.
    pub fn frame(&self) -> (Vec<u8>, &[u8], [u8; 4]) {
        let header = Header { magic: *MAGIC, version: VERSION.into() };
        let front =
            [header.as_bytes(), U32::new(self.head.len() as u32).as_bytes(), &self.head].concat();
        let mut crc = crc32fast::Hasher::new();
        crc.update(&front);
        crc.update(&self.table);
        (front, &self.table, crc.finalize().to_le_bytes())
    }

    pub fn parse(mut bytes: Vec<u8>, file: &Path) -> Result<Self> {
        let damaged = || StoreError::damaged(file, "its checksum does not match");
        let (body, crc) = bytes.split_last_chunk().ok_or_else(damaged)?;
        if crc32fast::hash(body) != u32::from_le_bytes(*crc) {
            return Err(damaged());
        }
        let header =
            Header::ref_from_prefix(body).ok().filter(|(header, _)| header.magic == *MAGIC);
        let (version, rest) =
            header.map(|(header, rest)| (header.version.get(), rest)).ok_or_else(damaged)?;
        if !(1..=VERSION).contains(&version) {
            let reason = format!(
                "it has format {version}, and this sokolean reads up to format {VERSION}; use a newer sokolean"
            );
            return Err(StoreError::refused(file.parent().unwrap_or(file), reason));
        }
        let (length, rest) = U32::read_from_prefix(rest).map_err(|_| damaged())?;
        let (head, table) = rest.split_at_checked(length.get() as usize).ok_or_else(damaged)?;
        // The table may be large, so it keeps the file's allocation.
        let (head, end, start) = (head.to_vec(), body.len(), body.len() - table.len());
        bytes.truncate(end);
        bytes.drain(..start);
        Ok(Self { head, table: bytes })
    }
}
