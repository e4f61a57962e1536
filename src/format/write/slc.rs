//! Writing SLC that is valid by its schema.

use std::io::{self, Write};

use quick_xml::escape::escape;

use super::rows;
use crate::format::entry::Entry;
use crate::format::line::one_line;
use crate::level::About;

pub fn head(
    out: &mut dyn Write,
    about: &About,
    entries: impl Iterator<Item = Entry>,
) -> io::Result<()> {
    let sizes = entries.map(|entry| size(&rows::of(&entry, true)));
    let largest = sizes.reduce(|a, b| (a.0.max(b.0), a.1.max(b.1)));
    let largest = largest.map_or(String::new(), |(width, height)| {
        format!(" MaxWidth=\"{width}\" MaxHeight=\"{height}\"")
    });
    writeln!(out, "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<SokobanLevels>")?;
    writeln!(out, "  <Title>{}</Title>", xml(about.title.as_deref().unwrap_or_default()))?;
    writeln!(out, "  <Description>{}</Description>", xml(&about.notes))?;
    let author = attribute("Copyright", about.author.as_deref().unwrap_or_default());
    writeln!(out, "  <LevelCollection{author}{largest}>")
}

pub fn level(out: &mut dyn Write, entry: &Entry, author: Option<&str>) -> io::Result<()> {
    let rows = rows::of(entry, true);
    let (width, height) = size(&rows);
    let id = attribute("Id", entry.title.as_deref().unwrap_or_default());
    let author = author.map(|author| attribute("Copyright", author)).unwrap_or_default();
    writeln!(out, "    <Level{id} Width=\"{width}\" Height=\"{height}\"{author}>")?;
    for row in rows {
        // The schema allows neither `-` nor a row of no squares.
        writeln!(out, "      <L>{}</L>", xml(if row == "-" { " " } else { &row }))?;
    }
    writeln!(out, "    </Level>")
}

pub fn end(out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "  </LevelCollection>\n</SokobanLevels>")
}

fn size(rows: &[String]) -> (usize, usize) {
    (rows.iter().map(|row| row.chars().count()).max().unwrap_or(0), rows.len())
}

/// Text as XML holds it. XML has no way to write most control characters.
fn xml(text: &str) -> String {
    let is_barred = |s| matches!(s, '\0'..'\t' | '\x0b'..' ' | '\u{fffe}' | '\u{ffff}');
    escape(text).replace(is_barred, "\u{fffd}")
}

fn attribute(name: &str, value: &str) -> String {
    format!(" {name}=\"{}\"", xml(&one_line(value)))
}
