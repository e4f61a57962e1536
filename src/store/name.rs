//! The names in a work directory. No other file there is touched.

/// A file that the store writes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Name {
    Pack(u32),
    Tables,
    Tuning,
    /// By the side search's place in the schedule.
    Snapshot(u32),
    Draft,
    Manifest,
    Lock,
}

impl Name {
    pub fn text(self) -> String {
        match self {
            Self::Pack(number) => format!("sokolean-{number:06}.pack"),
            Self::Tables => "sokolean.tables".to_owned(),
            Self::Tuning => "sokolean.tuning".to_owned(),
            Self::Snapshot(number) => format!("sokolean-{number:06}.snapshot"),
            Self::Draft => "sokolean.manifest.new".to_owned(),
            Self::Manifest => "sokolean.manifest".to_owned(),
            Self::Lock => "sokolean.lock".to_owned(),
        }
    }

    pub(super) fn of(text: &str) -> Option<Self> {
        let number =
            text.strip_prefix("sokolean-").and_then(|rest| rest.split_once('.')?.0.parse().ok());
        [Self::Tables, Self::Tuning, Self::Draft, Self::Manifest, Self::Lock]
            .into_iter()
            .chain(number.map(Self::Pack))
            .chain(number.map(Self::Snapshot))
            .find(|name| name.text() == text)
    }
}

/// The folder of the [part](super::Part) with this number.
pub fn part_folder(number: u32) -> String {
    format!("sokolean-{number:06}.part")
}

pub fn part_number(folder: &str) -> Option<u32> {
    let number = folder.strip_prefix("sokolean-")?.strip_suffix(".part")?.parse().ok()?;
    (number > 0 && part_folder(number) == folder).then_some(number)
}
