//! XML as a stream of tags and text, with bounds on what a file can make the reader hold.

use std::io::{Read, Take};

use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use crate::format::decode::Text;
use crate::format::error::Fault;
use crate::level::prefix;

/// The longest tag, comment or run of text.
const MAX_NODE: u64 = 4 << 20;
const MAX_DEPTH: usize = 100;
/// The most attributes that are kept of a tag. SLC's elements have four at most.
const MAX_ATTRIBUTES: usize = 32;

pub struct Tag {
    pub name: String,
    pub line: usize,
    attributes: Vec<(String, String)>,
}

impl Tag {
    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        let found = self.attributes.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }
}

pub enum Node {
    Start(Tag),
    End(Tag),
    Text(String),
    Eof,
}

pub struct Nodes {
    reader: quick_xml::Reader<Take<Text>>,
    buffer: Vec<u8>,
    depth: usize,
    longest: usize,
    passed_comment: bool,
}

impl Nodes {
    pub fn new(text: Text) -> Self {
        let mut reader = quick_xml::Reader::from_reader(text.take(MAX_NODE));
        let config = reader.config_mut();
        config.expand_empty_elements = true;
        // Files are written by hand, and a typo in one level must not hide the rest.
        config.allow_dangling_amp = true;
        config.allow_unmatched_ends = true;
        config.check_end_names = false;
        Self { reader, buffer: Vec::new(), depth: 0, longest: 0, passed_comment: false }
    }

    pub fn line(&self) -> usize {
        self.reader.get_ref().get_ref().line()
    }

    /// The bytes of the longest node so far.
    pub fn longest(&self) -> usize {
        self.longest
    }

    /// Whether it has passed over a comment since the last call.
    pub fn take_passed_comment(&mut self) -> bool {
        std::mem::take(&mut self.passed_comment)
    }

    pub fn next(&mut self) -> Result<Node, Fault> {
        loop {
            let line = self.line();
            let fault = |cause: String| Fault::at(line, cause);
            self.longest = self.longest.max(self.buffer.len());
            self.buffer.clear();
            self.reader.get_mut().set_limit(MAX_NODE);
            let event = self.reader.read_event_into(&mut self.buffer);
            if self.reader.get_ref().limit() == 0 {
                return Err(fault("a tag or its text is past the size limit of 4 MiB".to_owned()));
            }
            let event = event.map_err(|error| fault(broken(&error)))?;
            return Ok(match event {
                Event::Start(_) if self.depth == MAX_DEPTH => {
                    return Err(fault(format!(
                        "elements are nested past the limit of {MAX_DEPTH}"
                    )));
                }
                Event::Start(start) => {
                    self.depth += 1;
                    let attributes = attributes(&start).map_err(fault)?;
                    Node::Start(Tag {
                        name: start.local_name().as_ref().to_owned(),
                        line,
                        attributes,
                    })
                }
                Event::End(end) => {
                    self.depth = self.depth.saturating_sub(1);
                    let name = end.local_name().as_ref().to_owned();
                    Node::End(Tag { name, line, attributes: Vec::new() })
                }
                Event::Text(text) => Node::Text(text.into_inner().into_owned()),
                Event::CData(text) => Node::Text(text.into_inner().into_owned()),
                Event::GeneralRef(name) => {
                    Node::Text(resolved(&format!("&{};", name.into_inner())))
                }
                Event::Comment(_) => {
                    self.passed_comment = true;
                    continue;
                }
                Event::Eof => Node::Eof,
                _ => continue,
            });
        }
    }
}

fn broken(error: &dyn std::error::Error) -> String {
    format!("the XML is broken: {}", prefix(&error.to_string(), 200))
}

/// The text for its references. What XML itself does not define stays as it is written.
fn resolved(text: &str) -> String {
    unescape(text).unwrap_or(text.into()).into_owned()
}

fn attributes(start: &BytesStart<'_>) -> Result<Vec<(String, String)>, String> {
    let mut attributes = Vec::new();
    for attribute in start.html_attributes().with_checks(false).take(MAX_ATTRIBUTES) {
        let attribute = attribute.map_err(|error| broken(&error))?;
        attributes.push((attribute.key.as_ref().to_owned(), resolved(&attribute.value)));
    }
    Ok(attributes)
}
