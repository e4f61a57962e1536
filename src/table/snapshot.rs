//! The encoding of a stopped search's trees and tables. It is postcard's, of the types as they are.

use std::io::{Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn put(value: &impl Serialize, to: &mut impl Write) -> postcard::Result<()> {
    postcard::to_io(value, to).map(drop)
}

pub fn take<T: DeserializeOwned>(from: &mut impl Read) -> postcard::Result<T> {
    postcard::from_io((from, &mut [0; size_of::<f64>()])).map(|(value, _)| value)
}

/// A vector with its capacity, which an allowance of memory has paid for.
///
/// ```text
/// capacity | length | items
/// ```
pub mod reserved {
    use std::fmt;
    use std::marker::PhantomData;

    use serde::de::{Error, SeqAccess, Visitor};
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<T: Serialize, S: Serializer>(
        items: &Vec<T>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        serialize_slice(items, items.capacity(), to)
    }

    pub fn serialize_slice<T: Serialize, S: Serializer>(
        items: &[T],
        capacity: usize,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        (capacity, items).serialize(to)
    }

    /// For a vector that is built again from the rest.
    pub fn serialize_length<T, S: Serializer>(items: &[T], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_u32(items.len() as u32)
    }

    pub fn deserialize<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Vec<T>, D::Error> {
        // A tuple has no length of its own in this encoding, so the items are read as its fields.
        from.deserialize_tuple(usize::MAX, Items(PhantomData))
    }

    struct Items<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> Visitor<'de> for Items<T> {
        type Value = Vec<T>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a capacity, a length and that many items")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Vec<T>, A::Error> {
            let missing = || A::Error::invalid_length(0, &self);
            let (capacity, length): (usize, usize) = fields.next_element()?.ok_or_else(missing)?;
            let mut items = Vec::new();
            items.try_reserve_exact(capacity).map_err(A::Error::custom)?;
            for _ in 0..length {
                items.push(fields.next_element()?.ok_or_else(missing)?);
            }
            Ok(items)
        }
    }
}
