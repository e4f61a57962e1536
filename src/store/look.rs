//! Looking for given keys in a pile.

use super::run::Reader;
use super::{Key, PileId, Result, Sieve, Span, Store};
use crate::cpu;

impl<const N: usize> Store<N> {
    /// Calls `found` with each key of the pile that the sieve holds, and its mark there. A few keys
    /// may be checked against very many, so it gives up between runs once `go_on` says no.
    pub fn probe(
        &self,
        id: PileId,
        sieve: &mut Sieve<N>,
        reader: &mut Reader<N>,
        go_on: &dyn Fn() -> bool,
        found: &mut impl FnMut(&Key<N>, &mut u32),
    ) -> Result<()> {
        let Some(pile) = self.piles.get(&id).filter(|_| !sieve.keys.is_empty()) else {
            return Ok(());
        };
        self.pages.read(pile.loose).for_each(|keys| sieve.probe(keys, found));
        for run in pile.runs.iter().take_while(|_| go_on()) {
            // With far more blocks than keys, it pays to decode only those that could hold one.
            let sparse = 2 * sieve.keys.len() < run.blocks as usize && sieve.span == Span::ALL;
            for at in 0..if sparse { sieve.keys.len() } else { 1 } {
                let span = if sparse { Span::only(sieve.keys[at]) } else { sieve.span };
                reader.scan(self.media(), run, span, &mut |keys| {
                    cpu::tuned(
                        #[inline(always)]
                        || sieve.probe(keys, found),
                    );
                    true
                })?;
            }
        }
        Ok(())
    }

    pub fn contains(
        &self,
        id: PileId,
        key: Key<N>,
        sieve: &mut Sieve<N>,
        reader: &mut Reader<N>,
    ) -> Result<bool> {
        let mut found = false;
        sieve.reset(Span::only(key), 1);
        sieve.add(&[key], 0);
        self.probe(id, sieve, reader, &|| true, &mut |_, _| found = true)?;
        Ok(found)
    }
}
