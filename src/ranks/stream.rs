//! Much data for all other ranks, a piece at a time, so that nobody holds a second copy of it.

use std::io::{
    BufWriter, Cursor, Read, Write, {self},
};

use super::Ranks;
use crate::build_limits::Team;
use crate::store::Result;

const PIECE: usize = 64 << 10;

/// The next piece. An empty one is the last. After a failure every call returns that failure.
fn piece(ranks: &Ranks, from: usize, bytes: &[u8]) -> Result<Vec<u8>> {
    ranks.broadcast(from, || bytes.to_vec())
}

struct Sender<'a>(&'a Ranks);

impl Write for Sender<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.is_empty() {
            return Ok(0);
        }
        let sent = piece(self.0, self.0.rank(), &bytes[..bytes.len().min(PIECE)]);
        sent.map(|piece| piece.len()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Receiver<'a> {
    ranks: &'a Ranks,
    from: usize,
    piece: Cursor<Vec<u8>>,
    has_ended: bool,
}

impl Receiver<'_> {
    fn next_piece(&mut self) -> Result<()> {
        self.piece = Cursor::new(piece(self.ranks, self.from, &[])?);
        self.has_ended = self.piece.get_ref().is_empty();
        Ok(())
    }
}

impl Read for Receiver<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.piece.position() == self.piece.get_ref().len() as u64 && !self.has_ended {
            self.next_piece().map_err(|_| io::ErrorKind::BrokenPipe)?;
        }
        self.piece.read(bytes)
    }
}

/// Sends what `write` writes, while the other ranks [`receive`].
pub fn send(ranks: &Ranks, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(PIECE, Sender(ranks));
    // Only a failed rank fails a write, and the last piece tells of that.
    let _ = write(&mut out).and_then(|()| out.flush());
    drop(out);
    piece(ranks, ranks.rank(), &[]).map(drop)
}

/// `read` need not read it all.
pub fn receive<R>(ranks: &Ranks, from: usize, read: impl FnOnce(&mut dyn Read) -> R) -> Result<R> {
    let mut receiver = Receiver { ranks, from, piece: Cursor::default(), has_ended: false };
    let result = read(&mut receiver);
    while !receiver.has_ended {
        receiver.next_piece()?;
    }
    Ok(result)
}

impl Team for Ranks {
    fn member(&self) -> usize {
        self.rank()
    }

    fn size(&self) -> usize {
        self.size()
    }

    fn share(&self, bytes: Option<Vec<u8>>) -> Option<Vec<Vec<u8>>> {
        self.all_gather(bytes).ok()?.into_iter().collect()
    }
}
