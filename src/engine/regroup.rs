//! Moving every state to its new owner, when a search goes on with another number of ranks.
//!
//! Each rank reads one former part at a time. A checkpoint may fall anywhere in between. A run that is
//! cut short is moved again, which is harmless, since a bucket may repeat keys.

use super::search::Search;
use crate::control::Flow;

pub fn former_parts<const N: usize>(search: &mut Search<N>) -> Flow {
    while search.frontier.has_former_parts() {
        let (mut source, mut is_left) = (search.frontier.open_former_part()?, true);
        while std::mem::take(&mut is_left) {
            search.round(|frontier, until| frontier.move_batch(&mut source, until))?;
            search.end_round(source.is_some(), |_, has_source| is_left |= has_source)?;
        }
        search.frontier.drop_former_parts();
        search.checkpoint()?;
    }
    Ok(())
}
