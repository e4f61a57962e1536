//! Small sets of squares: counting, listing and numbering them.

use super::Square;

/// C(n, k), or `u64::MAX` if it is nearly that large.
pub fn binomial(n: usize, k: usize) -> u64 {
    if k > n {
        return 0;
    }
    let step =
        |product: u64, at: usize| Some(product.checked_mul((n - at) as u64)? / (at as u64 + 1));
    (0..k.min(n - k)).try_fold(1, step).unwrap_or(u64::MAX)
}

/// Visits every choice of `size` of the squares, keeping their order.
pub fn choices(squares: &[Square], size: usize, mut visit: impl FnMut(&[Square])) {
    if size > squares.len() {
        return;
    }
    let mut picks: Vec<_> = (0..size).collect();
    let mut chosen = squares[..size].to_vec();
    loop {
        visit(&chosen);
        let Some(last) = (0..size).rfind(|&at| picks[at] + size - at < squares.len()) else {
            return;
        };
        for (at, pick) in (last..size).zip(picks[last] + 1..) {
            (picks[at], chosen[at]) = (pick, squares[pick]);
        }
    }
}

/// Numbers the sets of up to [`Ranks::MAX`] live squares from 0, in the combinatorial number system.
pub struct Ranks {
    /// C(square, place + 1). It saturates, so only sizes with fewer than 2^32 sets have ranks.
    terms: Vec<[u32; Self::MAX]>,
}

impl Ranks {
    pub const MAX: usize = 5;

    pub fn new(live: usize) -> Self {
        let terms = |square| {
            std::array::from_fn(|place| binomial(square, place + 1).try_into().unwrap_or(u32::MAX))
        };
        Self { terms: (0..=live).map(terms).collect() }
    }

    /// What `square` adds to the rank of a set in which it has this place.
    #[inline(always)]
    pub fn term(&self, square: Square, place: usize) -> usize {
        self.terms[square][place] as usize
    }

    #[inline(always)]
    pub fn of(&self, ascending: &[Square]) -> usize {
        let mut rank = 0;
        for (place, &square) in ascending.iter().enumerate() {
            rank += self.term(square, place);
        }
        rank
    }

    /// Fills `set` with the set of this rank. What it holds is tried first.
    #[inline(always)]
    pub fn set(&self, mut rank: usize, set: &mut [Square]) {
        for place in (1..set.len()).rev() {
            let guess = set[place];
            if !(self.term(guess, place)..self.term(Square::new(guess.index() + 1), place))
                .contains(&rank)
            {
                set[place] = Square::new(
                    self.terms.partition_point(|terms| terms[place] as usize <= rank) - 1,
                );
            }
            rank -= self.term(set[place], place);
        }
        set[0] = Square::new(rank);
    }
}
