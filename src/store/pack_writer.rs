//! Appending to packs in pieces of a useful size.

use super::error::Result;
use super::packs::{IO_BYTES, Packs};

/// It must be flushed in the end.
#[derive(Default)]
pub struct PackWriter {
    pack: u32,
    buffer: Vec<u8>,
}

impl PackWriter {
    pub fn turn_to(&mut self, packs: &mut Packs, pack: u32) -> Result<()> {
        if pack != self.pack {
            self.flush(packs)?;
            self.pack = pack;
        }
        Ok(())
    }

    /// The pack and the offset of what is written next.
    pub fn position(&self, packs: &Packs) -> (u32, u64) {
        (self.pack, packs.length(self.pack) + self.buffer.len() as u64)
    }

    pub fn write(&mut self, packs: &mut Packs, bytes: &[u8]) -> Result<()> {
        if self.buffer.len() + bytes.len() > IO_BYTES {
            self.flush(packs)?;
        }
        if bytes.len() > IO_BYTES {
            return packs.append(self.pack, bytes);
        }
        self.buffer.reserve_exact(IO_BYTES - self.buffer.len());
        self.buffer.extend_from_slice(bytes);
        Ok(())
    }

    pub fn flush(&mut self, packs: &mut Packs) -> Result<()> {
        if !self.buffer.is_empty() {
            packs.append(self.pack, &self.buffer)?;
            self.buffer.clear();
        }
        Ok(())
    }
}
