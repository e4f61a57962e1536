//! Playing a line at a time, for scripts and plain terminals.

use std::io::{self, BufRead, BufWriter, IsTerminal, Write};

use sokolean::Game;

use super::common;
use crate::cli::system::terminal::{note, warn};

const PROMPT: &str = "Move (j left, k down, l right, i up, xxyy walk there, u undo, q quit): ";

/// Plays until `q` or the end of the input.
pub fn play(game: &mut Game) -> io::Result<()> {
    let (mut input, mut line) = (io::stdin().lock(), Vec::new());
    print_board(game)?;
    loop {
        // Play goes on even if nobody reads the prompts.
        let _ = io::stderr().write_all(PROMPT.as_bytes());
        line.clear();
        input.read_until(b'\n', &mut line)?;
        // Only a terminal echoes the newline that ends the prompt's line.
        if !(io::stdin().is_terminal() && line.ends_with(b"\n")) {
            note("\n");
        }
        let Some(typed) = line.strip_suffix(b"\n") else {
            if !matches!(&line[..], b"" | b"q") {
                warn("the last line has no newline, so it was not played");
            }
            return Ok(());
        };
        let typed = String::from_utf8_lossy(typed.strip_suffix(b"\r").unwrap_or(typed));
        let (commands, quit) = typed.split_once('q').map_or((&*typed, false), |it| (it.0, true));
        let pushed = obey(commands, game);
        if !(quit && commands.is_empty()) {
            print_board(game)?;
        }
        let stuck = pushed.then(|| sokolean::stuck_box(game)).flatten();
        if let Some((column, row)) = stuck {
            note(format_args!("The box at {column:02}{row:02} is stuck for good."));
        } else if game.is_solved() {
            note(common::solved_text(game));
        }
        if quit {
            return Ok(());
        }
    }
}

/// Carries out each command that it can. Returns whether a box moved.
fn obey(mut commands: &str, game: &mut Game) -> bool {
    let mut before = game.steps().len();
    while let Some(first) = commands.chars().next() {
        let digits = commands.bytes().take(4).take_while(u8::is_ascii_digit).count();
        let command;
        (command, commands) = commands.split_at(digits.max(first.len_utf8()));
        let number = |digits: &str| digits.parse().unwrap_or_default();
        let done = match (common::direction_of(first), digits) {
            (Some(direction), _) => game.step(direction).map(drop).map_err(|it| it.to_string()),
            (None, 0) if first == 'u' => {
                let undone = game.undo().map(drop).ok_or_else(|| "this is the start".to_owned());
                before = before.min(game.steps().len());
                undone
            }
            (None, 4) => {
                let square = (number(&command[..2]), number(&command[2..]));
                game.walk_to(square).map(drop).map_err(|error| error.to_string())
            }
            (None, 0) => Err("not a command".into()),
            (None, _) => Err("a square needs four digits, xxyy".into()),
        };
        if let Err(reason) = done {
            warn(format_args!("'{}': {reason}", command.escape_debug()));
        }
    }
    game.steps()[before..].iter().any(|step| step.push)
}

/// Prints XSB with a space after each square, and then an empty line.
pub fn print_board(game: &Game) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    for row in game.to_string().lines() {
        // A file's rows are cut short, and an empty one is a dash.
        let squares = row.trim_start_matches('-').bytes().chain(std::iter::repeat(b' '));
        squares.take(game.tiles().width()).try_for_each(|square| out.write_all(&[square, b' ']))?;
        writeln!(out)?;
    }
    writeln!(out)?;
    out.flush()
}
