//! The full screen: taking it, reading keys, drawing lines, and always giving it back.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

use crossterm::event::{self, Event, KeyCode, KeyEventKind, KeyModifiers};
use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use crossterm::terminal::{self, Clear, ClearType};
use crossterm::{cursor, execute, queue};

use crate::cli::system::{os, signals};

/// The longest that a signal or a finished hint goes unnoticed.
pub const TICK: Duration = Duration::from_millis(100);

pub enum Input {
    Key(KeyCode),
    /// A character cell: across, then down.
    Click([usize; 2]),
    /// Time passed, or the screen needs drawing.
    Idle,
    /// It closes what is open, and else quits.
    Escape,
    /// The user or a signal asked to leave, or the terminal is gone.
    Quit,
}

/// Whether there is a screen to draw on, and a keyboard, even if standard input is a pipe.
pub fn is_available() -> bool {
    let dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
    let keyboard = || io::stdin().is_terminal() || File::open(os::KEYBOARD).is_ok();
    io::stdout().is_terminal() && !dumb && keyboard()
}

/// Dropping it restores the terminal.
pub struct Screen {
    events: Receiver<io::Result<Event>>,
    /// What each line of the screen shows now.
    shown: Vec<String>,
}

impl Screen {
    pub fn open() -> io::Result<Self> {
        signals::stop_flag();
        // A panic's message would vanish with the alternate screen.
        let (report, owner) = (panic::take_hook(), thread::current().id());
        panic::set_hook(Box::new(move |panic| {
            if thread::current().id() == owner {
                leave();
            }
            report(panic);
        }));
        // A read never returns once the terminal has hung up, so it gets a thread of its own.
        let (sender, events) = mpsc::channel();
        let screen = Self { events, shown: Vec::new() };
        enter()?;
        thread::spawn(move || while sender.send(event::read()).is_ok() {});
        Ok(screen)
    }

    /// Columns and rows.
    pub fn size(&self) -> [usize; 2] {
        let size = terminal::size().ok().filter(|&(columns, rows)| columns > 0 && rows > 0);
        <[u16; 2]>::from(size.unwrap_or((80, 24))).map(usize::from)
    }

    /// Waits for input, for `patience` or a [`TICK`], whichever is less.
    pub fn read(&mut self, patience: Duration) -> io::Result<Input> {
        if signals::received() || !io::stdout().is_terminal() {
            return Ok(Input::Quit);
        }
        let event = match self.events.recv_timeout(patience.min(TICK)) {
            Ok(event) => event?,
            Err(RecvTimeoutError::Timeout) => return Ok(Input::Idle),
            Err(RecvTimeoutError::Disconnected) => return Ok(Input::Quit),
        };
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => {
                match (key.modifiers.contains(KeyModifiers::CONTROL), key.code) {
                    (true, KeyCode::Char('c' | 'd')) => return Ok(Input::Quit),
                    (_, KeyCode::Esc) => return Ok(Input::Escape),
                    (true, KeyCode::Char('z')) => self.suspend()?,
                    (true, KeyCode::Char(_)) => self.shown.clear(),
                    (_, KeyCode::Char('q' | 'Q')) => return Ok(Input::Quit),
                    (_, KeyCode::Char(letter)) => {
                        return Ok(Input::Key(KeyCode::Char(letter.to_ascii_lowercase())));
                    }
                    (_, code) => return Ok(Input::Key(code)),
                }
            }
            Event::Mouse(MouseEvent {
                kind: MouseEventKind::Down(MouseButton::Left),
                column,
                row,
                ..
            }) => return Ok(Input::Click([column.into(), row.into()])),
            Event::Resize(..) => self.shown.clear(),
            _ => {}
        }
        Ok(Input::Idle)
    }

    /// Shows `lines` from the top, sending only those that changed.
    pub fn show(&mut self, lines: Vec<String>) -> io::Result<()> {
        let mut bytes = Vec::new();
        for (row, line) in lines.iter().enumerate() {
            if self.shown.get(row) != Some(line) {
                queue!(bytes, cursor::MoveTo(0, row as u16), Clear(ClearType::CurrentLine))?;
                bytes.extend(line.as_bytes());
            }
        }
        self.shown = lines;
        let mut out = io::stdout().lock();
        out.write_all(&bytes)?;
        out.flush()
    }

    /// In raw mode Ctrl-Z is a mere key.
    fn suspend(&mut self) -> io::Result<()> {
        leave();
        os::suspend()?;
        self.shown.clear();
        enter()
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        leave();
    }
}

fn enter() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    let mut out = io::stdout();
    os::report_clicks(true)?;
    execute!(out, terminal::EnterAlternateScreen, terminal::DisableLineWrap, cursor::Hide)
}

/// Errors are ignored: they mean that there is no terminal left to restore.
fn leave() {
    if terminal::is_raw_mode_enabled().unwrap_or(true) {
        let mut out = io::stdout();
        let _ = os::report_clicks(false);
        let _ =
            execute!(out, cursor::Show, terminal::EnableLineWrap, terminal::LeaveAlternateScreen);
        let _ = terminal::disable_raw_mode();
    }
}
