//! Which encoding a file is in.

use std::io::{self, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs::{ISO_8859_2, ISO_8859_4, ISO_8859_13};
use encoding_rs::{WINDOWS_1250, WINDOWS_1254, WINDOWS_1257, WINDOWS_1258};

/// How many bytes are read at a time, and how many that are not UTF-8 the detector is shown.
const SAMPLE: usize = 64 << 10;
/// How many bytes are looked at for a byte order mark, a declaration or control codes.
const HEAD: usize = 1024;
/// With so few bytes past ASCII, these cannot be told from Latin-1: `£5` would become `Ł5`.
const FEW: usize = 24;
const OTHER_LATIN: [&Encoding; 7] =
    [WINDOWS_1250, WINDOWS_1254, WINDOWS_1257, WINDOWS_1258, ISO_8859_2, ISO_8859_4, ISO_8859_13];

/// The file's encoding. `None` stands for UTF-8 and Latin-1, which are told apart character by
/// character, since files get pasted together and declarations outlive a re-saving.
pub(super) fn of(source: &(impl Read + Clone)) -> io::Result<Option<&'static Encoding>> {
    let found = match stated(&head(source)?) {
        Some(encoding) => encoding,
        None => detect(source.clone())?,
    };
    Ok(Some(found).filter(|&found| found != UTF_8 && found != WINDOWS_1252))
}

pub(super) fn head(source: &(impl Read + Clone)) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    source.clone().take(HEAD as u64).read_to_end(&mut head).map(|_| head)
}

/// What a byte order mark, the zeros of UTF-16 or an XML declaration say. The detector reads none.
fn stated(head: &[u8]) -> Option<&'static Encoding> {
    let has_zeros = |at: usize| {
        let units = head.chunks_exact(2).filter(|unit| unit[at] == 0 && unit[1 - at] != 0);
        4 * units.count() > head.len()
    };
    let declared = || {
        let text = String::from_utf8_lossy(head);
        let (declaration, _) = text.trim_start().strip_prefix("<?xml")?.split_once("?>")?;
        let label = declaration.split_once("encoding")?.1.split(['"', '\'']).nth(1)?;
        Encoding::for_label(label.as_bytes()).filter(|&it| it.is_ascii_compatible() && it != UTF_8)
    };
    let marked = Encoding::for_bom(head).map(|(encoding, _)| encoding);
    let unmarked = [(1, UTF_16LE), (0, UTF_16BE)].into_iter().find(|&(at, _)| has_zeros(at));
    marked.or(unmarked.map(|(_, encoding)| encoding)).or_else(declared)
}

/// The detector's guess, unless most bytes past ASCII are UTF-8: it would rule that out for one stray.
fn detect(mut source: impl Read) -> io::Result<&'static Encoding> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let (mut chunk, mut valid, mut invalid) = (Vec::new(), 0, 0);
    let mut shown = 0;
    while shown < SAMPLE && source.by_ref().take(SAMPLE as u64).read_to_end(&mut chunk)? > 0 {
        if !chunk.is_ascii() {
            for piece in chunk.utf8_chunks() {
                valid += piece.valid().bytes().filter(|byte| !byte.is_ascii()).count();
                invalid += piece.invalid().len();
            }
            for line in chunk.split_inclusive(|&byte| byte == b'\n').filter(|it| has_letters(it)) {
                detector.feed(line, false);
                shown += line.len();
            }
        }
        chunk.clear();
    }
    let guess = detector.guess(None, Utf8Detection::Deny);
    let is_close_call = OTHER_LATIN.contains(&guess) && invalid < FEW;
    Ok(if invalid > valid && shown > 0 && !is_close_call { guess } else { UTF_8 })
}

/// Whether the line has more past ASCII than the ellipses and no-break spaces of a typed board.
fn has_letters(line: &[u8]) -> bool {
    line.iter().any(|byte| !matches!(byte, ..0x80 | 0x85 | 0xa0))
}

/// Whether the first bytes have more control codes than any text does.
pub(super) fn is_binary(bytes: &[u8]) -> bool {
    let head = &bytes[..bytes.len().min(HEAD)];
    let text = stated(head).unwrap_or(WINDOWS_1252).decode(head).0;
    // Old disks and transfers pad a text file with these.
    let text = text.trim_end_matches(['\0', '\x1a']);
    let controls = text.bytes().filter(|byte| matches!(byte, 0..=8 | 14..=26 | 28..=31)).count();
    (text.is_empty() && head.len() > 3) || (controls > 3 && controls * 25 > text.len())
}
