//! Bytes in any of the usual encodings, as a stream of UTF-8 whose lines end in `\n`.

use std::io::{self, BufRead, Read};

use encoding_rs::{Decoder, Encoding, WINDOWS_1252};

use super::source::Source;
use crate::level::prefix;

const CHUNK: u64 = 64 << 10;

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
}

impl Text {
    /// Without an encoding it reads UTF-8, and as Latin-1 whatever is not.
    pub fn new(source: &Source, encoding: Option<&'static Encoding>) -> Self {
        Self {
            source: source.clone(),
            decoder: encoding.map(Encoding::new_decoder),
            raw: Vec::new(),
            chunk: String::new(),
            consumed: 0,
            after_return: false,
            ended: false,
            line: source.lines_before + 1,
        }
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
