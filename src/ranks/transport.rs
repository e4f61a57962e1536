//! What the ranks need of a network. MPI provides it, and in tests threads do.

/// Messages of different tags are received apart.
pub type Tag = u8;

/// Any thread may call it. No method waits for another rank, except [`all_gather`](Self::all_gather).
pub trait Transport: Send + Sync {
    /// Begins to send a message, which is not empty.
    fn send(&self, to: usize, tag: Tag, message: Vec<u8>);

    /// The bytes of the messages that a rank, or with `None` any rank, has not begun to receive.
    fn in_flight(&self, to: Option<usize>) -> usize;

    /// A message that has arrived whole.
    fn receive(&self, tag: Tag) -> Option<Vec<u8>>;

    /// Whether a message has begun to arrive, and has not been returned by `receive`.
    fn is_receiving(&self, tag: Tag) -> bool;

    /// The bytes of all ranks, one after another, given how many each has. None has 0. It calls
    /// `idle` while it waits.
    fn all_gather(&self, own: &[u8], lengths: &[usize], idle: &mut dyn FnMut()) -> Vec<u8>;
}
