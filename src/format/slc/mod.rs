//! SLC: levels in XML.
//!
//! ```xml
//! <SokobanLevels>
//!   <Title>..</Title> <Description>..</Description>
//!   <LevelCollection Copyright="author">
//!     <Level Id="title" Height="3"> <L>#####</L> <L>#@$.#</L> <L>#####</L> </Level>
//! ```

mod xml;

use xml::{Node, Nodes, Tag};

use super::decode::Text;
use super::entry::{Draft, Omitted, Survey};
use super::error::Fault;
use super::line::{self, Kind};
use crate::level::About;

/// The most text of a collection's own, or of one level's.
const MAX_NOTES: usize = 4 << 20;

/// Whether a file that starts so is SLC. A line of words may come first, but a board may not.
pub fn is_slc(head: &str) -> bool {
    let openings =
        ["<?xml", "<!doctype sokoban", "<sokobanlevels", "<levelcollection", "<level id"];
    let mut lines =
        head.lines().map(str::trim).take_while(|text| line::classify(text) != Kind::Row);
    lines.any(|text| {
        let text = text.to_ascii_lowercase();
        openings.iter().any(|opening| text.starts_with(opening))
            || (text.starts_with('<') && (text.contains("<sokobanlevels") || text.contains("</l>")))
    })
}

pub fn survey(text: Text) -> Result<Survey, Fault> {
    let mut reader = Reader::new(text)?;
    let mut survey = Survey { is_slc: true, ..Survey::default() };
    while let Some(draft) = reader.next() {
        let words = reader.about.notes.len() + draft.about.notes.len() + reader.nodes.longest();
        survey.memory = survey.memory.max(draft.board.memory() + 4 * words);
        survey.levels += 1;
    }
    Ok(survey)
}

/// Reads an SLC file's levels in order. It holds one level.
pub struct Reader {
    nodes: Nodes,
    /// The start of the next level, if it has been read already.
    ahead: Option<Tag>,
    /// The author that the enclosing `LevelCollection` names.
    author: Option<String>,
    /// How many enclosing elements have yet to close.
    open: usize,
    ended: bool,
    pub about: About,
}

impl Reader {
    /// Reads up to the first level.
    pub fn new(text: Text) -> Result<Self, Fault> {
        let nodes = Nodes::new(text);
        let mut reader = Self {
            nodes,
            ahead: None,
            author: None,
            open: 0,
            ended: false,
            about: About::default(),
        };
        let mut about = About::default();
        reader.ahead = reader.next_start(&mut about)?;
        reader.about = About { author: reader.author.clone().or(about.author.take()), ..about };
        Ok(reader)
    }

    /// The next level. Where the XML breaks off, a faulty level stands for all that is lost.
    pub fn next(&mut self) -> Option<Draft> {
        if self.ended {
            return None;
        }
        let mut draft = Draft::default();
        let start = match self.ahead.take() {
            Some(start) => Ok(Some(start)),
            None => self.next_start(&mut About::default()),
        };
        if let Err(fault) = start.transpose()?.and_then(|start| self.level(&start, &mut draft)) {
            (draft.fault, draft.omitted) = (Some(fault), Some(Omitted::Rest));
            self.ended = true;
        } else if self.nodes.take_passed_comment() {
            draft.omitted = Some(Omitted::Comment);
        }
        Some(draft)
    }

    /// Reads up to a `Level`, and files the words met on the way in `about`.
    fn next_start(&mut self, about: &mut About) -> Result<Option<Tag>, Fault> {
        let mut text = String::new();
        loop {
            match self.nodes.next()? {
                Node::Start(tag) if tag.is("Level") => return Ok(Some(tag)),
                Node::Start(tag) if tag.is("L") => {
                    return Err(Fault::at(tag.line, "a row <L> lies outside any <Level>"));
                }
                Node::Start(tag) if is_enclosing(&tag) => {
                    self.open += 1;
                    self.author = words(tag.attribute("Copyright"));
                    text.clear();
                }
                Node::End(tag) if is_enclosing(&tag) => self.open = self.open.saturating_sub(1),
                Node::Start(_) => {}
                Node::Text(_) if self.open == 0 => {}
                Node::Text(more) => self.add_text(&mut text, &more, about)?,
                Node::End(tag) => describe(&tag, &std::mem::take(&mut text), about),
                Node::Eof if self.open > 0 => return Err(self.cut_short()),
                Node::Eof => return Ok(None),
            }
        }
    }

    fn level(&mut self, start: &Tag, draft: &mut Draft) -> Result<(), Fault> {
        draft.board.literal = true;
        draft.about.title = words(start.attribute("Id"));
        draft.about.author = words(start.attribute("Copyright").or(start.attribute("Author")));
        let mut text = String::new();
        // The line of the `<L>` that is open.
        let mut row = None;
        let mut rows = 0;
        loop {
            let node = self.nodes.next()?;
            let ends_row = matches!(&node, Node::End(tag) if tag.is("L"));
            if let (Node::Start(tag) | Node::End(tag), true) = (&node, row.is_some() != ends_row) {
                let line = row.take().unwrap_or(tag.line);
                draft.fault.get_or_insert(Fault::at(line, "<L> and </L> do not pair up"));
            }
            match node {
                Node::Start(tag) if tag.is("Level") => {
                    draft.fault.get_or_insert(Fault::at(start.line, "<Level> is never closed"));
                    self.ahead = Some(tag);
                    break;
                }
                Node::Start(tag) if tag.is("L") => {
                    row = Some(tag.line);
                    text.clear();
                }
                Node::Start(_) => {}
                Node::Text(more) => self.add_text(&mut text, &more, &draft.about)?,
                Node::End(tag) if tag.is("Level") => break,
                Node::End(tag) if tag.is("L") => {
                    // An editor that indents XML may have put the row on a line of its own.
                    let squares =
                        text.trim_end().trim_start_matches('\n').replace('\n', "\u{21b5}");
                    draft.board.push(row.take().unwrap_or(tag.line), &squares);
                    rows += 1;
                    text.clear();
                }
                Node::End(tag) => describe(&tag, &std::mem::take(&mut text), &mut draft.about),
                Node::Eof => return Err(self.cut_short()),
            }
        }
        draft.about.author = draft.about.author.take().or_else(|| self.author.clone());
        let height =
            start.attribute("Height").and_then(|height| height.trim().parse::<usize>().ok());
        if rows == 0 {
            draft.fault.get_or_insert(Fault::at(start.line, "the level has no rows <L>"));
        } else if let Some(height) = height.filter(|&height| height != rows) {
            let cause = format!("Height is {height}, but the level has {rows} rows");
            draft.warnings.push(Fault::at(start.line, cause));
        }
        Ok(())
    }

    fn add_text(&self, text: &mut String, more: &str, about: &About) -> Result<(), Fault> {
        if about.notes.len() + text.len() + more.len() > MAX_NOTES {
            return Err(Fault::at(self.nodes.line(), "the text is past the size limit of 4 MiB"));
        }
        text.push_str(more);
        Ok(())
    }

    fn cut_short(&self) -> Fault {
        Fault::at(self.nodes.line(), "the XML ends before its closing tags: the file is cut short")
    }
}

fn is_enclosing(tag: &Tag) -> bool {
    tag.is("SokobanLevels") || tag.is("LevelCollection")
}

/// The text on one line, unless there is none.
fn words(text: Option<&str>) -> Option<String> {
    let lines: Vec<_> = text?.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    (!lines.is_empty()).then(|| lines.join(" "))
}

/// Files an element's text as the title, the author or a note.
fn describe(tag: &Tag, text: &str, about: &mut About) {
    if text.trim().is_empty() {
        return;
    }
    if tag.is("Title") && about.title.is_none() {
        about.title = words(Some(text));
    } else if tag.is("Author") && about.author.is_none() {
        about.author = words(Some(text));
    } else {
        if !about.notes.is_empty() {
            about.notes.push('\n');
        }
        if !tag.is("Description") {
            about.notes.extend([&tag.name, ": "]);
        }
        about.notes.push_str(text.trim());
    }
}
