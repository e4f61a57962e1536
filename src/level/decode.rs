//! Bytes in any of the usual encodings, as a stream of UTF-8 whose lines end in `\n`.

use std::io::{self, BufRead, Read};

use encoding_rs::{Decoder, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::source::Source;

const CHUNK: u64 = 64 << 10;
/// How many bytes decide the encoding.
const HEAD: usize = 1024;

/// The encoding that the first bytes show, unless it is UTF-8 or Latin-1: those are told apart
/// character by character, since files get pasted together and declarations outlive a re-saving.
fn sniff(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = &bytes[..bytes.len().min(HEAD)];
    if let Some((encoding, _)) = Encoding::for_bom(head) {
        return (encoding != UTF_8).then_some(encoding);
    }
    let units = |zero: usize| {
        head.chunks_exact(2).filter(|unit| unit[zero] == 0 && unit[1 - zero] != 0).count()
    };
    if units(1) * 4 > head.len() {
        return Some(UTF_16LE);
    }
    if units(0) * 4 > head.len() {
        return Some(UTF_16BE);
    }
    let text = String::from_utf8_lossy(head);
    let (declaration, _) = text.trim_start().strip_prefix("<?xml")?.split_once("?>")?;
    let label = declaration.split_once("encoding")?.1.split(['"', '\'']).nth(1)?;
    Encoding::for_label(label.as_bytes())
        .filter(|&found| found.is_ascii_compatible() && found != UTF_8 && found != WINDOWS_1252)
}

/// Whether the first bytes have more control codes than any text does.
pub(super) fn is_binary(bytes: &[u8]) -> bool {
    let head = &bytes[..bytes.len().min(HEAD)];
    let text = sniff(head).unwrap_or(WINDOWS_1252).decode(head).0;
    // Old disks and transfers pad a text file with these.
    let text = text.trim_end_matches(['\0', '\x1a']);
    let controls = text.bytes().filter(|byte| matches!(byte, 0..=8 | 14..=26 | 28..=31)).count();
    (text.is_empty() && head.len() > 3) || (controls > 3 && controls * 25 > text.len())
}

/// The decoded stream. It holds one chunk.
pub(super) struct Text {
    source: Source,
    decoder: Option<Decoder>,
    /// Bytes read and not yet decoded: the start of a character that a chunk cut in two.
    raw: Vec<u8>,
    chunk: String,
    consumed: usize,
    after_return: bool,
    ended: bool,
    line: usize,
    binary: bool,
}

impl Text {
    pub fn new(source: &Source) -> io::Result<Self> {
        let mut head = Vec::new();
        source.clone().take(HEAD as u64).read_to_end(&mut head)?;
        Ok(Self {
            source: source.clone(),
            decoder: sniff(&head).map(Encoding::new_decoder),
            raw: Vec::new(),
            chunk: String::new(),
            consumed: 0,
            after_return: false,
            ended: false,
            line: 1,
            binary: is_binary(&head),
        })
    }

    pub fn is_binary(&self) -> bool {
        self.binary
    }

    /// The line that the next character is on.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Some of the text that comes next. Empty at the end.
    pub fn peek(&mut self) -> io::Result<&str> {
        while self.consumed == self.chunk.len() && !self.ended {
            self.refill()?;
        }
        Ok(self.chunk.get(self.consumed..).unwrap_or_default())
    }

    /// Reads a line, without its end, and keeps no more than `keep` bytes of it. Returns its whole
    /// length, or `None` at the end of the text.
    pub fn next_line(&mut self, line: &mut String, keep: usize) -> io::Result<Option<usize>> {
        line.clear();
        let mut length = 0;
        loop {
            let rest = self.peek()?;
            if rest.is_empty() {
                return Ok((length > 0).then_some(length));
            }
            let end = rest.find('\n');
            let part = &rest[..end.unwrap_or(rest.len())];
            line.push_str(prefix(part, keep.saturating_sub(length)));
            length += part.len();
            self.consumed += part.len();
            if end.is_some() {
                self.consumed += 1;
                self.line += 1;
                return Ok(Some(length));
            }
        }
    }

    fn refill(&mut self) -> io::Result<()> {
        self.ended = self.source.by_ref().take(CHUNK).read_to_end(&mut self.raw)? == 0;
        let decoded = self.decode();
        self.consumed = 0;
        let is_plain = |byte| matches!(byte, b' '..=b'~' | b'\n');
        if !self.after_return && decoded.bytes().all(is_plain) {
            self.chunk = decoded;
            return Ok(());
        }
        self.chunk.clear();
        for symbol in decoded.chars() {
            match symbol {
                '\n' if self.after_return => {}
                '\r' | '\u{85}' | '\u{2028}' | '\u{2029}' => self.chunk.push('\n'),
                // Padding, page breaks, and marks that take no room.
                '\0' | '\x0c' | '\x1a' | '\u{200b}' | '\u{2060}' | '\u{feff}' => continue,
                _ => self.chunk.push(symbol),
            }
            self.after_return = symbol == '\r';
        }
        Ok(())
    }

    fn decode(&mut self) -> String {
        let mut decoded = String::with_capacity(self.raw.len());
        if let Some(decoder) = &mut self.decoder {
            decoded.reserve(decoder.max_utf8_buffer_length(self.raw.len()).unwrap_or_default());
            let (_, read, _) = decoder.decode_to_string(&self.raw, &mut decoded, self.ended);
            self.raw.drain(..read);
            return decoded;
        }
        let mut cut = 0;
        let mut pieces = self.raw.utf8_chunks().peekable();
        while let Some(piece) = pieces.next() {
            decoded.push_str(piece.valid());
            if pieces.peek().is_none() && !self.ended {
                cut = piece.invalid().len();
            } else {
                decoded.push_str(&WINDOWS_1252.decode_without_bom_handling(piece.invalid()).0);
            }
        }
        self.raw.drain(..self.raw.len() - cut);
        decoded
    }
}

/// The longest start of `text` that has at most `bytes` bytes.
pub(crate) fn prefix(text: &str, bytes: usize) -> &str {
    (0..=bytes.min(text.len())).rev().find_map(|end| text.get(..end)).unwrap_or_default()
}

impl Read for Text {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

impl BufRead for Text {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.peek()?;
        Ok(&self.chunk.as_bytes()[self.consumed..])
    }

    fn consume(&mut self, count: usize) {
        let passed = &self.chunk.as_bytes()[self.consumed..][..count];
        self.line += passed.iter().filter(|&&byte| byte == b'\n').count();
        self.consumed += count;
    }
}
