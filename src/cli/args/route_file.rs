//! Finding the route in the file of `--route-file`. The fuzzer builds this module by itself.

/// The route in a file's bytes, less any heading, and whether a detail file's maps follow it.
pub fn route_in(bytes: &[u8]) -> (String, bool) {
    let unmarked = match bytes {
        [0, 1..=255, ..] => encoding_rs::UTF_16BE,
        [1..=255, 0, ..] => encoding_rs::UTF_16LE,
        _ => encoding_rs::UTF_8,
    };
    let text = unmarked.decode(bytes).0;
    let lines = text.split(['\n', '\r']).map(|line| line.trim().trim_end_matches('\x1a'));
    let mut lines = lines.filter(|line| !line.is_empty());
    let (mut route, mut below_map) = (String::new(), false);
    while let Some(line) = lines.next() {
        match map_rows(line) {
            // Some detail files have the first map above the route.
            Some(rows) if route.is_empty() && !below_map => {
                lines.by_ref().take(rows).for_each(drop);
                below_map = true;
            }
            Some(_) => return (route, true),
            None if below_map && is_map_row(line) => return (route, true),
            None => route.push_str(without_heading(line)),
        }
    }
    (route, false)
}

/// The number of rows, if the line is a course map's first.
fn map_rows(line: &str) -> Option<usize> {
    let (columns, rows) = line.split_once(' ')?;
    columns.parse::<usize>().and(rows.trim().parse()).ok()
}

fn is_map_row(line: &str) -> bool {
    line.chars().all(|square| "#.SBTR".contains(square)) && line.contains(|square| square != 'R')
}

/// Drops a comment, a heading such as `Solution 230/97`, or the heading before the moves.
fn without_heading(line: &str) -> &str {
    let starts = |word: &str| line.get(..word.len()).is_some_and(|s| s.eq_ignore_ascii_case(word));
    if line.starts_with([';', '#']) {
        return "";
    } else if !["solution", "best solution", "route"].into_iter().any(starts) {
        return line;
    }
    let ends_heading = |rest: &str| rest.matches(')').count() > rest.matches('(').count();
    let is_moves = |word: &str| word.chars().all(|sign| "udlrUDLR".contains(sign));
    match (line.rsplit_once([':', '=']), line.rsplit_once([' ', '\t'])) {
        (Some((_, rest)), _) if !ends_heading(rest) => rest,
        (_, Some((heading, word))) if is_moves(word) && !heading.ends_with(" by") => word,
        _ => "",
    }
}
