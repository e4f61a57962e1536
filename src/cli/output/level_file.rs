//! A level file that `-o` names. Whatever replaces it must hold its every level, route and note.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::path::Path;

use sokolean::{About, Collection, Entry, Format, Writer};

use super::file::is_stream;
use super::routes::without_proof;
use crate::cli::failure::Failure;
use crate::cli::memory::Budget;

pub struct LevelFile(Collection);

impl LevelFile {
    /// The level file at `path`, if there is one. What cannot be read may be one, and is refused.
    pub fn at(path: &Path, budget: Budget) -> Result<Option<Self>, Failure> {
        if !path.is_file() || is_stream(path) {
            return Ok(None);
        }
        match Collection::open(path) {
            // It is never in hand during a search, and an earlier run's output must fit as its
            // input did.
            Ok(collection) => {
                budget.emptied().with_file(&collection).map(|_| Some(Self(collection)))
            }
            Err(error) if error.holds_no_level() => Ok(None),
            Err(error) => Err(refusal(&path.display().to_string(), &error.reason())),
        }
    }

    pub fn collection(&self) -> &Collection {
        &self.0
    }

    /// Why it is not replaced.
    pub fn refusal(&self, reason: &str) -> Failure {
        refusal(self.0.name(), reason)
    }

    /// Refuses `new` unless it holds all that this file does, in the same order. It may hold more.
    pub fn check_kept_in(&self, new: &Collection) -> Result<(), Failure> {
        if is_same(&self.0, new) {
            return Ok(());
        }
        let mut candidates = new.entries();
        for entry in self.0.entries() {
            let (position, (text, losses)) = (entry.position, as_sok(&entry));
            if let Some(loss) = losses.first() {
                return Err(self.refusal(&format!("level {position} cannot be rewritten: {loss}")));
            }
            let board = entry.level.is_ok().then(|| board_key(&entry));
            let keeps_it = |other: Entry| {
                board == other.level.is_ok().then(|| board_key(&other))
                    && has_lines_of(&as_sok(&other).0, &text)
            };
            if !candidates.any(keeps_it) {
                let loss = "writing it would lose levels, routes or notes";
                return Err(self.refusal(&format!("{loss}, first at level {position}")));
            }
        }
        if !has_lines_of(&header(&new.about()?), &header(&self.0.about()?)) {
            return Err(self.refusal("writing it would lose the collection's own title or notes"));
        }
        Ok(())
    }
}

fn refusal(name: &str, reason: &str) -> Failure {
    Failure::bad_input(format!("{name}: {reason}; name another file, or remove this one first"))
}

/// What tells one level from another: its board, or all the text of a faulty one but its routes.
pub fn board_key(entry: &Entry) -> u64 {
    let mut hasher = DefaultHasher::new();
    match &entry.level {
        Ok(level) => (level.tiles(), level.boxes(), level.player()).hash(&mut hasher),
        Err(_) => {
            let mut bare = entry.clone();
            bare.routes.clear();
            lines(&as_sok(&bare).0).for_each(|line| line.hash(&mut hasher));
        }
    }
    hasher.finish()
}

fn is_same(a: &Collection, b: &Collection) -> bool {
    let bytes = |file: &Collection| io::BufReader::new(file.bytes()).bytes().map(Result::ok);
    bytes(a).zip(bytes(b)).all(|(a, b)| a.is_some() && a == b)
        && bytes(a).count() == bytes(b).count()
}

/// All that was read of a level, in one spelling whatever its file's, and what that leaves out.
fn as_sok(entry: &Entry) -> (String, Vec<String>) {
    let mut writer = Writer::new(Vec::new(), Format::Sok, &About::default()).expect(IN_MEMORY);
    writer.write(entry).expect(IN_MEMORY);
    let losses = writer.losses();
    (text_of(writer), losses)
}

fn header(about: &About) -> String {
    text_of(Writer::new(Vec::new(), Format::Sok, about).expect(IN_MEMORY))
}

const IN_MEMORY: &str = "SOK holds any level, and writing to memory cannot fail";

fn text_of(writer: Writer<Vec<u8>>) -> String {
    String::from_utf8(writer.finish().expect(IN_MEMORY)).expect("the writer gives UTF-8")
}

/// The lines that say something, without the marks that a writer adds to them.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let bare = text.lines().map(|line| without_proof(line.trim_start_matches([';', ' '])));
    bare.filter(|line| !matches!(*line, "" | "::" | ":::"))
}

fn has_lines_of(new: &str, old: &str) -> bool {
    let mut new = lines(new);
    lines(old).all(|line| new.any(|other| other == line))
}
