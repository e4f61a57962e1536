//! Slices of plain numbers as bytes: a length, and then the numbers in this machine's order.

use std::io::{self, Read, Write};

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::cpu;

pub fn write<T: IntoBytes + Immutable>(out: &mut dyn Write, slice: &[T]) -> io::Result<()> {
    out.write_all((slice.len() as u64).as_bytes())?;
    out.write_all(slice.as_bytes())
}

/// The bytes must be known to come from [`write`], since their length is trusted.
pub fn read<T: FromBytes + IntoBytes>(from: &mut dyn Read) -> Option<Vec<T>> {
    let length = u64::read_from_io(&mut *from).ok()?;
    let mut slice = cpu::table(usize::try_from(length).ok()?, T::new_zeroed);
    from.read_exact(slice.as_mut_bytes()).ok().map(|()| slice)
}
