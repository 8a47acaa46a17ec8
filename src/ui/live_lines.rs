//! Lines that are redrawn on stderr. Drawing them does not fail if the terminal goes away.

use std::io;
use std::time::Duration;

use console::Term;
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle, TermLike};

const DRAWS_PER_SECOND: u8 = 20;
/// How often a spinner is redrawn.
pub(super) const TICK: Duration = Duration::from_millis(120);

/// A set of lines on stderr. Unless `is_live`, they are never drawn.
pub(super) fn on_stderr(is_live: bool) -> MultiProgress {
    if !is_live || ProgressDrawTarget::stderr().is_hidden() {
        return MultiProgress::with_draw_target(ProgressDrawTarget::hidden());
    }
    let screen = Box::new(Screen(Term::buffered_stderr()));
    MultiProgress::with_draw_target(ProgressDrawTarget::term_like_with_hz(screen, DRAWS_PER_SECOND))
}

/// A live line with a spinner. It is hidden until it is added to a set of lines.
pub(super) fn spinner() -> ProgressBar {
    line("{spinner:.cyan} {prefix} {elapsed:.dim} {wide_msg:.dim}")
}

/// A hidden live line that is drawn by this template.
pub(super) fn line(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template);
    let line = ProgressBar::with_draw_target(None, ProgressDrawTarget::hidden());
    line.with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
}

/// A buffered terminal whose `flush` never fails, since indicatif panics at an error.
#[derive(Debug)]
struct Screen(Term);

impl TermLike for Screen {
    fn width(&self) -> u16 {
        self.0.size().1
    }

    fn height(&self) -> u16 {
        self.0.size().0
    }

    fn move_cursor_up(&self, lines: usize) -> io::Result<()> {
        self.0.move_cursor_up(lines)
    }

    fn move_cursor_down(&self, lines: usize) -> io::Result<()> {
        self.0.move_cursor_down(lines)
    }

    fn move_cursor_right(&self, columns: usize) -> io::Result<()> {
        self.0.move_cursor_right(columns)
    }

    fn move_cursor_left(&self, columns: usize) -> io::Result<()> {
        self.0.move_cursor_left(columns)
    }

    fn write_line(&self, text: &str) -> io::Result<()> {
        self.0.write_line(text)
    }

    fn write_str(&self, text: &str) -> io::Result<()> {
        self.0.write_str(text)
    }

    fn clear_line(&self) -> io::Result<()> {
        self.0.clear_line()
    }

    fn flush(&self) -> io::Result<()> {
        self.0.flush().or(Ok(()))
    }
}
