//! What each rank gives to a collective call: a frame of fixed size, and the rest of a long value.
//!
//! ```text
//! is a failure: u8 | call site: u16 | length of the value: u32 | its first 73 bytes
//! ```
//!
//! Ranks of different builds must be able to tell each other so. So this layout never changes.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use zerocopy::little_endian::{U16, U32};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::transport::Transport;
use crate::store::{Shortage, StoreError};

const INLINE: usize = 73;

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Frame {
    is_failure: u8,
    site: U16,
    length: U32,
    inline: [u8; INLINE],
}

pub struct Contribution {
    /// Whether the value is a [`Failure`].
    pub is_failure: bool,
    /// The line that made the call, so that ranks which are out of step are caught at once.
    pub site: u16,
    pub value: Vec<u8>,
}

impl Contribution {
    /// That of a rank which has come to the end of its work.
    pub fn ending(site: u16, failure: Option<Failure>) -> Self {
        let value = failure.as_ref().map_or(Vec::new(), super::encode);
        Self { is_failure: failure.is_some(), site, value }
    }

    /// Those of all ranks. It takes one gathering, or two if any value is long.
    pub fn exchange(
        &self,
        transport: &dyn Transport,
        ranks: usize,
        idle: &mut dyn FnMut(),
    ) -> Vec<Self> {
        let (head, tail) = self.value.split_at(self.value.len().min(INLINE));
        let (length, mut inline) = ((self.value.len() as u32).into(), [0; INLINE]);
        inline[..head.len()].copy_from_slice(head);
        let own =
            Frame { is_failure: self.is_failure.into(), site: self.site.into(), length, inline };
        let lengths = vec![size_of::<Frame>(); ranks];
        let frames = transport.all_gather(own.as_bytes(), &lengths, idle);
        let frames = <[Frame]>::ref_from_bytes(&frames).expect("each rank gave a frame");

        let tail_length = |frame: &Frame| (frame.length.get() as usize).saturating_sub(INLINE);
        let mut tails = Vec::new();
        if frames.iter().any(|frame| tail_length(frame) > 0) {
            let lengths: Vec<_> = frames.iter().map(|frame| tail_length(frame).max(1)).collect();
            tails = transport.all_gather(if tail.is_empty() { &[0] } else { tail }, &lengths, idle);
        }
        let mut tails = &tails[..];
        let whole = |frame: &Frame| {
            let tail = tails.split_off(..tail_length(frame).max(1)).unwrap_or_default();
            let mut value = [&frame.inline, tail].concat();
            value.truncate(frame.length.get() as usize);
            Self { is_failure: frame.is_failure != 0, site: frame.site.get(), value }
        };
        frames.iter().map(whole).collect()
    }
}

/// An error on its way to the other ranks.
#[derive(Clone, Serialize, Deserialize)]
pub struct Failure {
    kind: FailureKind,
    path: String,
    reason: String,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum FailureKind {
    Full(Shortage),
    Refused,
    Damaged,
    Io,
}

impl Failure {
    /// A shortage is told with its rank, since it may name no file.
    pub fn new(error: &StoreError, rank: usize) -> Self {
        let (kind, path, reason) = match error {
            StoreError::Full(shortage, reason) => {
                (FailureKind::Full(*shortage), Path::new(""), format!("rank {rank}: {reason}"))
            }
            StoreError::Refused { dir, reason } => (FailureKind::Refused, &**dir, reason.clone()),
            StoreError::Damaged { file, reason } => (FailureKind::Damaged, &**file, reason.clone()),
            StoreError::Io { file, cause } => (FailureKind::Io, &**file, cause.to_string()),
        };
        Self { kind, path: path.to_string_lossy().into_owned(), reason }
    }
}

impl From<Failure> for StoreError {
    fn from(Failure { kind, path, reason }: Failure) -> Self {
        match kind {
            FailureKind::Full(shortage) => Self::Full(shortage, reason),
            FailureKind::Refused => Self::Refused { dir: path.into(), reason },
            FailureKind::Damaged => Self::Damaged { file: path.into(), reason },
            FailureKind::Io => Self::Io { file: path.into(), cause: io::Error::other(reason) },
        }
    }
}
