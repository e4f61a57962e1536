//! Saying what a file that holds no level seems to be.

use super::line;

const READ: &str = "sokolean reads course maps, XSB, SOK and SLC";

/// How many bytes tell whether a file is text.
pub const HEAD: usize = 1024;

/// What a file seems to be, if its first bytes have more control codes than any text does.
pub fn binary(bytes: &[u8]) -> Option<String> {
    let head = &bytes[..bytes.len().min(HEAD)];
    // Old disks and transfers pad a text file with NUL or Ctrl-Z.
    let unpadded = head.iter().rposition(|byte| !matches!(byte, 0 | 26));
    let text = unpadded.map_or(head, |last| &head[..=last]);
    let controls = text.iter().filter(|byte| matches!(byte, 0..=8 | 14..=26 | 28..=31)).count();
    let is_text = controls <= 3 || controls * 25 <= text.len();
    if is_text || encoding_rs::Encoding::for_bom(head).is_some() {
        return None;
    }
    Some(match infer::get(head) {
        Some(kind) => format!("it is not a text file, but seems to be .{}", kind.extension()),
        None => {
            "it is not a text file, or is damaged, or is UTF-16 without a byte order mark".into()
        }
    })
}

/// What text that starts so seems to be, or the sign that keeps its boards from being read.
pub(super) fn text(head: &str) -> Option<String> {
    let start = head.trim_start();
    let format = if let Some(root) = root_element(start) {
        format!("XML or HTML with the root <{root}>, where SLC has <SokobanLevels>")
    } else if start.starts_with("%PDF") {
        "PDF".to_owned()
    } else if start.starts_with("{\\rtf") {
        "RTF".to_owned()
    } else if head.contains("(define") {
        "PDDL without a board in its comments".to_owned()
    } else if start.starts_with(['{', '[']) && start.contains(['"', ',']) {
        "JSON".to_owned()
    } else {
        return other_legend(head);
    };
    Some(format!("it seems to be {format}; {READ}"))
}

fn root_element(text: &str) -> Option<&str> {
    let mut tags = text.strip_prefix('<')?.split('<');
    let tag = tags.find(|tag| tag.starts_with(char::is_alphabetic))?;
    let name = tag.split(|sign: char| !sign.is_alphanumeric() && !"_-:".contains(sign)).next()?;
    (name.len() <= 40 && !name.eq_ignore_ascii_case("SokobanLevels")).then_some(name)
}

/// The sign that keeps the first thing that looks like a board from being read.
fn other_legend(text: &str) -> Option<String> {
    let (top, wall) = top_wall(text)?;
    if wall != '#' {
        return Some(format!("line {top} looks like a wall of {wall:?}, but a wall is written #"));
    }
    let rows = (1..).zip(text.lines()).skip(top).take_while(|(_, row)| row.contains('#'));
    let mut signs = rows.flat_map(|(line, row)| row.trim().chars().map(move |sign| (line, sign)));
    let (line, sign) = signs.find(|&(_, sign)| !line::is_square(sign))?;
    Some(format!("line {line} has {sign:?}, which is not one of the squares # @ + $ * . - _"))
}

/// The first line of one repeated sign that also begins the next two lines, and that sign.
fn top_wall(text: &str) -> Option<(usize, char)> {
    let signs = |line| str::chars(line).filter(|sign| !sign.is_whitespace() && *sign != ',');
    let lines = || text.lines();
    let triples = lines().zip(lines().skip(1)).zip(lines().skip(2));
    (1..).zip(triples).find_map(|(number, ((top, second), third))| {
        let wall = signs(top).next().filter(|sign| !";:/".contains(*sign))?;
        let is_top = signs(top).count() > 2 && signs(top).all(|sign| sign == wall);
        let has_sides = [second, third].iter().all(|row| signs(row).next() == Some(wall));
        (is_top && has_sides).then_some((number, wall))
    })
}
