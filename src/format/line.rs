//! What one line of a text file looks like, taken by itself.

use crate::level::prefix;
use crate::route::runs;

/// A line is judged by this many of its first bytes.
const JUDGED: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Blank,
    /// Two numbers: a course map's columns and rows.
    Size(usize, usize),
    /// Squares, with a wall among them.
    Row,
    /// Squares and no wall. It is a row only beside other rows.
    Loose,
    /// Squares or a title, such as `...` or `b`. It is a row only below another.
    Doubtful,
    /// Meant as a row, but with a character that is no square.
    Damaged,
    Text,
}

/// The marks that may begin each line of a file's boards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Margin {
    #[default]
    None,
    /// The `>` of a quoted mail.
    Quotes,
    /// The `;` of a comment, as in a PDDL problem.
    Comments,
}

impl Margin {
    /// The bytes of `line` up to its last leading mark.
    pub fn width(self, line: &str) -> usize {
        let mark = match self {
            Self::None => return 0,
            Self::Quotes => '>',
            Self::Comments => ';',
        };
        let lead = line.len() - line.trim_start_matches([mark, ' ', '\t']).len();
        line[..lead].rfind(mark).map_or(0, |last| last + 1)
    }
}

pub(super) fn classify(line: &str) -> Kind {
    let line = prefix(line.trim(), JUDGED);
    if line.is_empty() {
        return Kind::Blank;
    }
    // Most lines of most files end here.
    let is_xsb = |byte| matches!(byte, b'#' | b' ' | b'.' | b'$' | b'@' | b'*' | b'+');
    if line.starts_with('#') && line.bytes().all(is_xsb) {
        return Kind::Row;
    }
    let row = without_comment(line);
    if let Some((columns, rows)) = size(row) {
        return Kind::Size(columns, rows);
    }
    if row.is_empty() {
        Kind::Text
    } else if row.chars().all(|symbol| is_square(symbol) || is_code(symbol)) && !is_numbered(row) {
        classify_squares(row)
    } else if is_damaged_row(row) || is_zeroed_row(row) {
        Kind::Damaged
    } else {
        Kind::Text
    }
}

fn classify_squares(row: &str) -> Kind {
    let only = |allowed: &str| row.chars().all(|s| s == '\u{a0}' || allowed.contains(s));
    if row.contains('#') {
        Kind::Row
    } else if row.contains('W') && !row.contains(['S', 's', 'T', 't', 'R', 'r']) {
        if row.len() > 1 { Kind::Row } else { Kind::Doubtful }
    } else if runs::is_coded(row) {
        // `7-` is an empty row, but `1.` and `(2)` are titles.
        let repeats_squares = only("0123456789()|-_*") && row.contains(['-', '_', '*']);
        let is_sound = runs::measure(row, usize::MAX).is_ok();
        if repeats_squares && is_sound { Kind::Loose } else { Kind::Text }
    } else if row.ends_with('|') && only("-_*|") {
        if row.len() > 1 { Kind::Loose } else { Kind::Doubtful }
    } else if only("-_* ") || (only("-_* .$@+") && row.contains(['$', '@'])) {
        Kind::Loose
    } else if only("-_* .$@+bBpP") {
        Kind::Doubtful
    } else {
        Kind::Text
    }
}

/// A row ends in a wall, never in a count, so `#12`, `1-2` and `# 3.` are something else.
fn is_numbered(row: &str) -> bool {
    let is_digit = |symbol: char| symbol.is_ascii_digit();
    let rest = row.trim_start_matches('#');
    let is_heading = rest.starts_with(' ') && rest.contains(is_digit) && !rest.contains(['#', '*']);
    let is_cut_short = row.contains("#|");
    row.len() < JUDGED - 4 && !is_cut_short && (row.ends_with(is_digit) || is_heading)
}

fn is_damaged_row(row: &str) -> bool {
    if !row.starts_with('#') && !row.ends_with('#') {
        return false;
    }
    let inside = row.trim_matches('#');
    // Walls with squares between them, and then a remark.
    let mut squares = inside.chars().take_while(|&symbol| "# -_.$@*+\t".contains(symbol));
    if row.starts_with('#') && squares.any(|symbol| symbol == '#') {
        return true;
    }
    let walled = row.starts_with('#') && row.ends_with('#');
    if walled && inside.contains(['$', '@']) && !inside.contains(".com") && words(inside) < 2 {
        return true;
    }
    // A comment or a heading: `# Level 1`, `## 2`, `### Attic ###`.
    let is_heading = !walled && inside.starts_with(' ') && row.starts_with('#');
    if words(inside) > 0 || (is_heading && !inside.contains(['$', '@', '\t'])) {
        return false;
    }
    walled || (is_mostly_squares(row) && row.matches(['#', '$', '@']).count() > 1)
}

/// A damaged disk leaves NULs, and they may stand for any squares.
fn is_zeroed_row(row: &str) -> bool {
    row.contains('\0') && row.chars().all(|symbol| symbol == '\0' || is_square(symbol))
}

/// Whether text is a mistyped row after all, given that it lies below a row of `width` bytes.
pub(super) fn is_mistyped_row(text: &str, width: usize) -> bool {
    let row = prefix(text.trim_start(), JUDGED);
    let fills_row = text.len() == width && row.starts_with('#') && row.ends_with('#');
    fills_row || (row.contains(['$', '@']) && words(row) == 0 && is_mostly_squares(row))
}

fn is_mostly_squares(row: &str) -> bool {
    let foreign = row.chars().filter(|&symbol| !is_square(symbol) && symbol != '\t').count();
    foreign * 2 < row.chars().count()
}

/// How many runs of three letters or more there are that are not all squares.
fn words(text: &str) -> usize {
    let is_word = |run: &&str| run.chars().count() > 2 && !run.chars().all(is_square);
    text.split(|symbol: char| !symbol.is_alphabetic()).filter(is_word).count()
}

/// A square in XSB, SOK or a course map, or what a word processor makes of some.
pub(super) fn is_square(symbol: char) -> bool {
    matches!(symbol, '#' | ' ' | '-' | '_' | '.' | '$' | '@' | '*' | '+')
        || matches!(symbol, 'W' | 'p' | 'P' | '\u{a0}' | '…')
        || is_course_square(symbol)
}

pub(super) fn is_course_square(symbol: char) -> bool {
    matches!(symbol.to_ascii_uppercase(), '#' | '.' | 'S' | 'B' | 'T' | 'R')
}

pub(super) fn is_code(symbol: char) -> bool {
    matches!(symbol, '0'..='9' | '(' | ')' | '|')
}

/// The line without its trailing white space, or a comment that white space sets off.
pub(super) fn without_comment(line: &str) -> &str {
    let start = line.find([';', '/']).filter(|&at| {
        let (before, comment) = line.split_at(at);
        (comment.starts_with(';') || comment.starts_with("//"))
            && before.chars().next_back().is_none_or(char::is_whitespace)
    });
    line[..start.unwrap_or(line.len())].trim_end()
}

fn size(line: &str) -> Option<(usize, usize)> {
    let is_digit = |symbol: char| symbol.is_ascii_digit();
    let (columns, rest) = line.split_at(line.find(|symbol| !is_digit(symbol))?);
    let (between, rows) = rest.split_at(rest.find(is_digit)?);
    let is_size = !columns.is_empty()
        && matches!(between.trim(), "" | "," | "x" | "X" | "×")
        && rows.chars().all(is_digit);
    is_size.then(|| (columns.parse().unwrap_or(usize::MAX), rows.parse().unwrap_or(usize::MAX)))
}

/// Whether the row may be a line drawn between two levels, and not an empty row in one.
pub(super) fn is_rule(row: &str) -> bool {
    let row = row.trim();
    row.len() > 2 && row.bytes().all(|symbol| matches!(symbol, b'-' | b'_'))
}

pub(super) fn is_move_symbol(symbol: char) -> bool {
    is_direction(symbol) || "0123456789()[]{}* \t\u{a0}".contains(symbol)
}

pub(super) fn is_direction(symbol: char) -> bool {
    matches!(symbol.to_ascii_lowercase(), 'u' | 'd' | 'l' | 'r')
}

/// Whether the line could be part of a route in LURD, or of a list of its letters.
pub(super) fn is_moves(line: &str) -> bool {
    let is_list = line.contains(',');
    let is_listed = |symbol| is_list && ",'\"".contains(symbol);
    line.chars().all(|symbol| is_move_symbol(symbol) || is_listed(symbol))
        && (line.contains(is_direction) || line.contains("[]"))
}

/// The lines around a block of notes, in which rows are no board.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CommentMark {
    Start,
    End,
}

pub(super) fn comment_mark(line: &str) -> Option<CommentMark> {
    let has = |key| line.trim_start().starts_with(['c', 'C']) && value_of(line, key).is_some();
    let ends = has("comment-end") || has("comment_end");
    has("comment").then_some(CommentMark::Start).or(ends.then_some(CommentMark::End))
}

/// Whether the line is only ornament: a rule, a code fence or a border.
pub(super) fn is_ornament(line: &str) -> bool {
    line.bytes().all(|sign| b"=-~`_#* ".contains(&sign))
}

/// The line without the marks that make it a comment.
pub(super) fn uncommented(line: &str) -> &str {
    line.trim_start().trim_start_matches(';').trim()
}

/// The value of a line `key: value`, in a comment or not. The key's case is ignored.
pub(super) fn value_of<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let (start, rest) = uncommented(line).split_at_checked(key.len())?;
    start.eq_ignore_ascii_case(key).then_some(rest.trim_start().strip_prefix(':')?.trim())
}

pub(super) fn one_line(text: &str) -> String {
    text.trim().replace(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'], " ")
}
