//! What the full screen shows: a heading, as much of the board as fits, a message and the keys.

use crossterm::style::{Color, ContentStyle, Stylize};
use sokolean::{Direction, Game, Position, Tile};

const AMBER: u8 = 214;
const GREEN: u8 = 71;
const RED: u8 = 167;
const BLUE: u8 = 33;
const SLATE: u8 = 60;
const DARK: u8 = 234;
const WHITE: u8 = 231;

/// The line under the board.
#[derive(Clone, Default)]
pub enum Message {
    #[default]
    None,
    Note(String),
    Warning(String),
    Success(String),
}

/// Everything on the screen.
pub struct Scene<'a> {
    pub game: &'a Game,
    pub title: &'a str,
    pub counts: String,
    pub message: Message,
    /// Each key and what it does.
    pub keys: &'a [(&'a str, &'a str)],
    /// A box that can reach no goal any more.
    pub stuck: Option<Position>,
    /// The squares that a hint crosses, with the direction in which it leaves each.
    pub trail: &'a [(Position, Direction)],
}

/// The part of the board that is on the screen. Pairs are across, then down.
#[derive(Default)]
pub struct View {
    /// The first square shown, and how many are.
    first: [usize; 2],
    shown: [usize; 2],
    /// The character cell of the first square, and the cells that one square takes.
    corner: [usize; 2],
    cell: [usize; 2],
}

impl View {
    /// The square drawn at a character cell.
    pub fn square_at(&self, cell: [usize; 2]) -> Option<Position> {
        let along = |axis: usize| {
            let index = cell[axis].checked_sub(self.corner[axis])?.checked_div(self.cell[axis])?;
            (index < self.shown[axis]).then_some(self.first[axis] + index)
        };
        along(0).zip(along(1))
    }

    /// One string for each row of a screen of this size.
    pub fn draw(&mut self, scene: &Scene, [columns, rows]: [usize; 2]) -> Vec<String> {
        let mut footer = vec![message_line(&scene.message, columns)];
        footer.extend(key_lines(scene.keys, columns));
        footer.truncate(rows / 4);
        let room = rows.saturating_sub(1 + footer.len());
        self.frame(scene.game, [columns, room]);

        let mut lines = vec![heading(scene, columns)];
        lines.resize(self.corner[1], String::new());
        for row in self.first[1]..self.first[1] + self.shown[1] {
            for part in 0..self.cell[1] {
                let mut line = " ".repeat(self.corner[0]);
                for column in self.first[0]..self.first[0] + self.shown[0] {
                    let (small, large, style) = look(scene, (column, row));
                    let text = if self.cell[1] == 1 { small } else { large[part] };
                    line += &style.apply(text).to_string();
                }
                lines.push(line);
            }
        }
        lines.resize(1 + room, String::new());
        lines.extend(footer);
        lines
    }

    /// Chooses the size of a square, and scrolls only when the player nears an edge.
    fn frame(&mut self, game: &Game, room: [usize; 2]) {
        let squares = [game.tiles().width(), game.tiles().height()];
        let large = 4 * squares[0] <= room[0] && 2 * squares[1] <= room[1];
        self.cell = if large { [4, 2] } else { [2, 1] };
        for (axis, player) in <[usize; 2]>::from(game.player()).into_iter().enumerate() {
            let shown = squares[axis].min(room[axis] / self.cell[axis]);
            let margin = shown / 4;
            let least = (player + margin + 1).saturating_sub(shown);
            let first = self.first[axis].max(least).min(player.saturating_sub(margin));
            self.first[axis] = first.min(squares[axis] - shown);
            self.shown[axis] = shown;
            self.corner[axis] = axis + (room[axis] - shown * self.cell[axis]) / 2;
        }
    }
}

/// A square in two cells, and in four by two. The characters alone tell the pieces apart.
fn look(scene: &Scene, at: Position) -> (&'static str, [&'static str; 2], ContentStyle) {
    let ink = |colour| ContentStyle::new().with(Color::AnsiValue(colour));
    let block = |colour, behind| ink(colour).on(Color::AnsiValue(behind));
    let tile = scene.game.tiles()[at];
    let hinted = scene.trail.iter().find(|&&(square, _)| square == at);
    if scene.game.player() == at {
        return match tile {
            Tile::Goal => ("@+", ["(++)", " /\\ "], block(WHITE, RED).bold()),
            _ => ("@@", ["(@@)", " /\\ "], block(WHITE, BLUE).bold()),
        };
    }
    if scene.game.has_box(at) {
        let on_goal = tile == Tile::Goal;
        let style = match (hinted, on_goal) {
            (Some(_), _) => block(DARK, WHITE),
            (None, true) => block(DARK, GREEN),
            (None, false) => block(DARK, AMBER),
        };
        return match (scene.stuck == Some(at), on_goal) {
            (true, _) => ("><", ["┌><┐", "└──┘"], block(WHITE, RED).bold()),
            (false, true) => ("**", ["╔══╗", "╚══╝"], style),
            (false, false) => ("[]", ["┌──┐", "└──┘"], style),
        };
    }
    match (tile, hinted) {
        (Tile::Wall, _) => ("##", ["####"; 2], block(SLATE, SLATE)),
        (_, Some(&(_, direction))) => {
            let arrows = [("^^", " ^^ "), ("vv", " vv "), ("<<", " << "), (">>", " >> ")];
            let (small, large) = arrows[direction as usize];
            (small, [large, "    "], ink(if tile == Tile::Goal { RED } else { BLUE }).bold())
        }
        (Tile::Goal, None) => ("()", [" ╭╮ ", " ╰╯ "], ink(RED).bold()),
        (Tile::Floor, None) => ("  ", ["    "; 2], ContentStyle::new()),
    }
}

fn cut(text: &str, width: usize) -> String {
    text.chars().take(width).collect()
}

/// The counts come first, so that a long title cannot push them off the screen.
fn heading(scene: &Scene, columns: usize) -> String {
    let counts = cut(&format!(" {}   ", scene.counts), columns);
    let title = cut(scene.title, columns - counts.chars().count());
    format!("{counts}{}", title.bold())
}

fn message_line(message: &Message, columns: usize) -> String {
    let (text, style) = match message {
        Message::None => return String::new(),
        Message::Note(text) => (text, ContentStyle::new()),
        Message::Warning(text) => (text, ContentStyle::new().with(Color::AnsiValue(RED)).bold()),
        Message::Success(text) => (text, ContentStyle::new().with(Color::AnsiValue(GREEN)).bold()),
    };
    style.apply(cut(&format!(" {text}"), columns)).to_string()
}

fn key_lines(keys: &[(&str, &str)], columns: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut used = columns;
    for (key, action) in keys {
        let width = key.len() + action.len() + 3;
        if used + width > columns {
            lines.push(String::new());
            used = 0;
        }
        used += width;
        if let Some(line) = lines.last_mut() {
            *line += &format!(" {} {} ", key.bold(), action.dim());
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use sokolean::Level;

    use super::*;

    #[test]
    fn the_player_stays_in_view_on_any_screen() {
        let level: Level = format!("3 60\nS..\n{}", "...\n".repeat(59)).parse().unwrap();
        for size in [[1, 1], [2, 2], [5, 3], [7, 9], [80, 24], [200, 130]] {
            let (mut game, mut view) = (Game::new(&level).unwrap(), View::default());
            while game.step(Direction::Down).is_ok() {
                let scene = Scene {
                    game: &game,
                    title: "A title",
                    counts: "moves".into(),
                    message: Message::None,
                    keys: &[("q", "quit")],
                    stuck: None,
                    trail: &[],
                };
                let lines = view.draw(&scene, size);
                assert_eq!(lines.len(), size[1]);
                let Some(row) = lines.iter().position(|line| line.contains("@@")) else {
                    assert_eq!(size, [1, 1]);
                    continue;
                };
                let column = lines[row].chars().take_while(|&it| it == ' ').count();
                assert_eq!(view.square_at([column, row]), Some(game.player()));
            }
        }
    }
}
