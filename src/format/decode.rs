//! A file's bytes as a stream of UTF-8 whose lines end in `\n`.

use std::io::{self, BufRead, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, Encoding};
use quick_xml::events::Event;

use super::source::Source;
use crate::level::prefix;

/// The bytes that are read at a time.
const CHUNK: u64 = 64 << 10;
/// What old disks and transfers add to the end of a text file.
pub const PADDING: [char; 2] = ['\0', '\x1a'];

/// The encoding that a byte order mark or an XML declaration names, or else chardetng's guess.
pub fn encoding(source: &Source) -> io::Result<&'static Encoding> {
    let (mut source, mut chunk) = (source.clone(), Vec::new());
    let mut read = |chunk: &mut _| source.by_ref().take(CHUNK).read_to_end(chunk);
    read(&mut chunk)?;
    if let Some((marked, _)) = Encoding::for_bom(&chunk) {
        return Ok(marked);
    }
    if let Ok(Event::Decl(declaration)) = quick_xml::Reader::from_reader(&*chunk).read_event()
        && let Some(Ok(label)) = declaration.encoding()
        && let Some(declared) = Encoding::for_label(label.as_bytes())
    {
        return Ok(declared.output_encoding());
    }
    // The detector is slow, so it is shown two chunks: the first that is not ASCII, and the next.
    while chunk.is_ascii() && !chunk.is_empty() {
        chunk.clear();
        read(&mut chunk)?;
    }
    let is_all = read(&mut chunk)? < CHUNK as usize;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&chunk, is_all);
    Ok(detector.guess(None, Utf8Detection::Allow))
}

/// The decoded stream. It holds one chunk.
pub struct Text {
    source: Source,
    decoder: Decoder,
    chunk: String,
    consumed: usize,
    after_return: bool,
    ended: bool,
    line: usize,
}

impl Text {
    pub fn new(source: &Source, encoding: &'static Encoding) -> Self {
        Self {
            source: source.clone(),
            decoder: encoding.new_decoder(),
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
                line.truncate(line.trim_end_matches(PADDING).len());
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

    /// `splice` counts the same line ends in the bytes: CR, LF, and the two together.
    fn refill(&mut self) -> io::Result<()> {
        let mut raw = Vec::new();
        self.ended = self.source.by_ref().take(CHUNK).read_to_end(&mut raw)? == 0;
        let room = self.decoder.max_utf8_buffer_length(raw.len()).unwrap_or_default();
        (self.chunk, self.consumed) = (String::with_capacity(room), 0);
        _ = self.decoder.decode_to_string(&raw, &mut self.chunk, self.ended);
        if !self.after_return && self.chunk.is_ascii() && !self.chunk.contains('\r') {
            return Ok(());
        }
        for symbol in std::mem::take(&mut self.chunk).chars() {
            match symbol {
                '\n' if self.after_return => {}
                '\r' => self.chunk.push('\n'),
                // Pasted text has these marks, which take no room on the screen.
                '\u{200b}' | '\u{2060}' | '\u{feff}' => {}
                _ => self.chunk.push(symbol),
            }
            self.after_return = symbol == '\r';
        }
        Ok(())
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
