//! Write buffers: keys that are not yet sorted or compressed, in small pages of one arena.
//!
//! Thousands of lists grow at once. Pages of one size keep their memory exactly known, which
//! growing vectors and the allocator behind them would not.

use super::key::Key;

const NO_PAGE: u32 = u32::MAX;

/// A list of keys. Its newest page is the only one that may not be full.
#[derive(Clone, Copy, Default)]
pub struct WriteBuffer {
    newest: u32,
    len: u32,
}

impl WriteBuffer {
    pub fn len(self) -> usize {
        self.len as usize
    }
}

pub struct Pages<const N: usize> {
    keys: Vec<Key<N>>,
    /// For each page, the one before it in its list, or the next free one.
    links: Vec<u32>,
    free: u32,
    limit: usize,
}

impl<const N: usize> Pages<N> {
    const KEYS: usize = 32_usize.div_ceil(N);

    /// The arena is reserved with the first key, and becomes resident only as it is used.
    pub fn new(bytes: usize) -> Self {
        let limit = (bytes / (Self::KEYS * 8 * N + 4)).max(1);
        Self { keys: Vec::new(), links: Vec::new(), free: NO_PAGE, limit }
    }

    /// Returns whether there was room.
    #[inline(always)]
    pub fn push(&mut self, list: &mut WriteBuffer, key: Key<N>) -> bool {
        let at = list.len as usize % Self::KEYS;
        if at == 0 && !self.turn_page(list) {
            return false;
        }
        self.keys[list.newest as usize * Self::KEYS + at] = key;
        list.len += 1;
        true
    }

    fn turn_page(&mut self, list: &mut WriteBuffer) -> bool {
        if self.free == NO_PAGE {
            if self.links.len() == self.limit {
                return false;
            }
            self.keys.reserve_exact(self.limit * Self::KEYS - self.keys.len());
            self.links.reserve_exact(self.limit - self.links.len());
            self.free = self.links.len() as u32;
            self.links.push(NO_PAGE);
            self.keys.resize(self.keys.len() + Self::KEYS, [0; N]);
        }
        let page = self.free;
        self.free = std::mem::replace(&mut self.links[page as usize], list.newest);
        list.newest = page;
        true
    }

    /// The list's pages, newest first.
    pub fn read(&self, list: WriteBuffer) -> impl Iterator<Item = &[Key<N>]> {
        let mut page = list.newest as usize;
        (0..list.len as usize).step_by(Self::KEYS).rev().map(move |before| {
            let keys =
                &self.keys[page * Self::KEYS..][..Self::KEYS.min(list.len as usize - before)];
            page = self.links[page] as usize;
            keys
        })
    }

    /// Replaces `out` with the list's keys, oldest first, and frees its pages.
    pub fn take(&mut self, list: &mut WriteBuffer, out: &mut Vec<Key<N>>) {
        let mut end = list.len as usize;
        out.resize(end, [0; N]);
        for page in self.read(*list) {
            out[end - page.len()..end].copy_from_slice(page);
            end -= page.len();
        }
        self.clear(list);
    }

    pub fn clear(&mut self, list: &mut WriteBuffer) {
        for _ in 0..(std::mem::take(&mut list.len) as usize).div_ceil(Self::KEYS) {
            let page = list.newest;
            list.newest = std::mem::replace(&mut self.links[page as usize], self.free);
            self.free = page;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buffers_share_the_pages_and_give_them_back() {
        // Four pages of 32 keys.
        let (mut pages, mut keys) = (Pages::<1>::new(4 * 260), Vec::new());
        let mut buffers = [WriteBuffer::default(); 2];
        for _ in 0..2 {
            let pushed = (0..).take_while(|&key| pages.push(&mut buffers[key % 2], [key as u64]));
            assert_eq!(pushed.count(), 128);
            pages.clear(&mut buffers[0]);
            pages.take(&mut buffers[1], &mut keys);
            assert!(keys.as_flattened().iter().copied().eq((1..128).step_by(2)));
        }
    }
}
