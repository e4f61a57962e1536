//! The file that has the output's name already. It is replaced only if no level can be lost by that.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use sokolean::{Collection, ReadError, Splicer};

use super::file::is_stream;
use crate::cli::system::{Budget, Failure};

pub fn refusal(path: &Path, reason: &str) -> Failure {
    let advice = "name another file, or remove this one first";
    Failure::bad_input(format!("{}: {reason}; {advice}", path.display()))
}

fn has_bytes(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0) && !is_stream(path)
}

/// The SOK file at `path`, unless there is none or it is empty. It must be able to take routes.
pub fn sok_file(path: &Path, budget: Budget) -> Result<Option<Collection>, Failure> {
    if !has_bytes(path) {
        return Ok(None);
    }
    let refuse = |error: ReadError| refusal(path, &error.reason());
    let file = Collection::open(path).map_err(refuse)?;
    // An earlier run's output must fit as its input did.
    budget.emptied().with_file(&file)?;
    Splicer::new(&file, io::sink()).map_err(refuse)?;
    Ok(Some(file))
}

/// Refuses a level file. Levels also come in files named as text, so such a file is refused too if
/// it may be a damaged one, or one in another legend.
pub fn refuse_levels(path: &Path, is_text: bool) -> Result<(), Failure> {
    match has_bytes(path).then(|| Collection::open(path)) {
        None => Ok(()),
        Some(Ok(_)) => Err(refusal(path, "it is a level file, and writing it would lose levels")),
        Some(Err(error)) if error.is_plain_text() || error.holds_no_level() && !is_text => Ok(()),
        Some(Err(error)) => Err(refusal(path, &error.reason())),
    }
}

/// Whether the file begins with a route and then a map's size. Such maps are no user's levels.
pub fn is_detail_file(path: &Path) -> bool {
    const HEAD: u64 = 4096;
    let mut head = Vec::new();
    let read = |file: File| file.take(HEAD).read_to_end(&mut head);
    if !has_bytes(path) || File::open(path).and_then(read).is_err() {
        return false;
    }
    match head.iter().position(|byte| !b"UDLR\r".contains(byte)) {
        Some(end) => matches!(head[end..], [b'\n'] | [b'\n', b'0'..=b'9', ..]),
        None => true,
    }
}

/// Refuses the file at `new` unless it has each line of that at `path`, byte for byte and in order.
pub fn refuse_loss(path: &Path, new: &Path) -> Result<(), Failure> {
    let first_lost = || -> io::Result<Option<usize>> {
        let (mut old, mut new) = (Pieces::open(path)?, Pieces::open(new)?);
        let mut line = 1;
        while let Some(wanted) = old.next()? {
            loop {
                match new.next()? {
                    Some(piece) if piece == wanted => break,
                    Some(_) => {}
                    None => return Ok(Some(line)),
                }
            }
            line += usize::from(wanted.ends_with(b"\n"));
        }
        Ok(None)
    };
    let reason = match has_bytes(path).then(first_lost) {
        None | Some(Ok(None)) => return Ok(()),
        Some(Ok(Some(line))) => {
            format!("writing it could lose levels or text, first at line {line}")
        }
        Some(Err(error)) => format!("cannot be read: {error}"),
    };
    Err(refusal(path, &reason))
}

/// A file's lines. A long one comes in several pieces, so that it takes little memory.
struct Pieces(BufReader<File>, Vec<u8>);

impl Pieces {
    fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(BufReader::new(File::open(path)?), Vec::new()))
    }

    fn next(&mut self) -> io::Result<Option<&[u8]>> {
        self.1.clear();
        let length = self.0.by_ref().take(64 << 10).read_until(b'\n', &mut self.1)?;
        Ok((length > 0).then_some(&self.1))
    }
}
