//! Some levels of a collection, chosen by position.

use std::ops::RangeInclusive;

use super::collection::Collection;
use super::entry::Entry;
use super::error::{Fault, ReadError};

/// Some or all levels of a [`Collection`]. Each counts once, in file order, and there is at least one.
///
/// ```
/// let file = sokolean::Collection::from_bytes("three", "#####\n#@$.#\n#####\n\n".repeat(3))?;
/// let chosen = file.select([3..=3, 1..=1])?;
/// assert_eq!(Vec::from_iter(chosen.entries().map(|entry| entry.position)), [1, 3]);
/// # Ok::<(), sokolean::ReadError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Selection {
    collection: Collection,
    ranges: Vec<RangeInclusive<usize>>,
}

impl Collection {
    /// The levels at these positions, counted from 1. It is an error if one is not in the file.
    pub fn select(
        &self,
        positions: impl IntoIterator<Item = RangeInclusive<usize>>,
    ) -> Result<Selection, ReadError> {
        let mut given: Vec<_> = positions.into_iter().filter(|range| !range.is_empty()).collect();
        given.sort_unstable_by_key(|range| *range.start());
        let count = self.level_count();
        let refuse = |cause| Err(Fault::whole(cause).within(self.name(), None));
        let mut ranges: Vec<RangeInclusive<usize>> = Vec::new();
        for (first, last) in given.into_iter().map(RangeInclusive::into_inner) {
            if let Some(missing) = [last, first].into_iter().find(|at| !(1..=count).contains(at)) {
                let plural = if count == 1 { "" } else { "s" };
                return refuse(format!(
                    "there is no level {missing}: it has {count} level{plural}"
                ));
            }
            match ranges.last_mut() {
                Some(open) if first - 1 <= *open.end() => {
                    *open = *open.start()..=last.max(*open.end());
                }
                _ => ranges.push(first..=last),
            }
        }
        if ranges.is_empty() {
            return refuse("no level is chosen".to_owned());
        }
        Ok(Selection { collection: self.clone(), ranges })
    }
}

impl From<Collection> for Selection {
    /// Every level.
    fn from(collection: Collection) -> Self {
        Self { ranges: vec![1..=collection.level_count()], collection }
    }
}

impl Selection {
    /// The file that the levels are in.
    pub fn collection(&self) -> &Collection {
        &self.collection
    }

    /// The chosen positions. The ranges ascend, and no two touch.
    pub fn ranges(&self) -> &[RangeInclusive<usize>] {
        &self.ranges
    }

    /// The same levels, whatever becomes of their file, if there is room for a temporary copy.
    pub(crate) fn detached(mut self) -> Self {
        self.collection.source =
            self.collection.source.detached().unwrap_or(self.collection.source);
        self
    }

    /// How many levels are chosen.
    pub fn level_count(&self) -> usize {
        self.ranges.iter().map(|range| range.end() - range.start() + 1).sum()
    }

    /// Reads the chosen levels, one at a time.
    pub fn entries(&self) -> impl Iterator<Item = Entry> + Send + use<> {
        let mut entries = self.collection.entries();
        let mut passed = 0;
        self.ranges.clone().into_iter().flatten().map_while(move |position| {
            entries.nth(position - std::mem::replace(&mut passed, position) - 1)
        })
    }
}
