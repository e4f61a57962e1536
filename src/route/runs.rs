//! Run-length coding, as boards and routes use it: `3#` is `###`, and `2(3(dr)R)` nests.

use std::borrow::Cow;

const MAX_DEPTH: usize = 100;

/// What is wrong with run-length text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum RunError {
    #[error("counts past the size limit")]
    TooLong,
    #[error("groups nested past the limit of {MAX_DEPTH} deep")]
    TooDeep,
    #[error("a bracket without its partner")]
    Unbalanced,
    #[error("a count with nothing after it to repeat")]
    LoneCount,
    #[error("a count of 0")]
    ZeroCount,
}

enum Token {
    Symbol(char),
    Open,
    Close,
}

/// Each token with the count before it.
fn tokens(text: &str) -> impl Iterator<Item = Result<(usize, Token), RunError>> {
    let mut symbols = text.chars();
    std::iter::from_fn(move || {
        let mut count: Option<usize> = None;
        for symbol in symbols.by_ref() {
            if let Some(digit) = symbol.to_digit(10) {
                count = Some(count.unwrap_or(0).saturating_mul(10).saturating_add(digit as usize));
                continue;
            }
            return Some(match (count, symbol) {
                (Some(0), _) => Err(RunError::ZeroCount),
                (Some(_), ')') => Err(RunError::LoneCount),
                (None, ')') => Ok((1, Token::Close)),
                (_, '(') => Ok((count.unwrap_or(1), Token::Open)),
                _ => Ok((count.unwrap_or(1), Token::Symbol(symbol))),
            });
        }
        count.map(|_| Err(RunError::LoneCount))
    })
}

/// Whether `text` has counts or groups.
pub(crate) fn is_coded(text: &str) -> bool {
    text.bytes().any(|byte| matches!(byte, b'0'..=b'9' | b'(' | b')'))
}

/// The bytes that `text` expands to, found without expanding it.
pub(crate) fn measure(text: &str, limit: usize) -> Result<usize, RunError> {
    let mut groups = Vec::new();
    let mut length = 0usize;
    for token in tokens(text) {
        match token? {
            (count, Token::Symbol(symbol)) => {
                length = length.saturating_add(count.saturating_mul(symbol.len_utf8()));
            }
            (_, Token::Open) if groups.len() == MAX_DEPTH => return Err(RunError::TooDeep),
            (count, Token::Open) => groups.push((length, count)),
            (_, Token::Close) => {
                let (start, count) = groups.pop().ok_or(RunError::Unbalanced)?;
                length = start.saturating_add((length - start).saturating_mul(count));
            }
        }
        if length > limit {
            return Err(RunError::TooLong);
        }
    }
    if groups.is_empty() { Ok(length) } else { Err(RunError::Unbalanced) }
}

/// Spells `text` out, if that takes no more than `limit` bytes.
pub(crate) fn expand(text: &str, limit: usize) -> Result<Cow<'_, str>, RunError> {
    if !is_coded(text) {
        return if text.len() > limit { Err(RunError::TooLong) } else { Ok(text.into()) };
    }
    let mut plain = String::with_capacity(measure(text, limit)?);
    let mut groups = Vec::new();
    for token in tokens(text) {
        match token? {
            (count, Token::Symbol(symbol)) => plain.extend(std::iter::repeat_n(symbol, count)),
            (count, Token::Open) => groups.push((plain.len(), count)),
            (_, Token::Close) => {
                let (start, count) = groups.pop().ok_or(RunError::Unbalanced)?;
                let end = plain.len();
                // An empty group may have any count, and must take no time.
                if start < end {
                    (1..count).for_each(|_| plain.extend_from_within(start..end));
                }
            }
        }
    }
    Ok(plain.into())
}
