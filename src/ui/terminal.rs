//! The only place that writes to the terminal. Text that passes through a [`Page`] has its secrets
//! masked and its control characters removed, and on a terminal it is wrapped at words.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::sync::OnceLock;

use anstyle::{AnsiColor, Style};
use console::Term;
use serde::Serialize;

use super::wrapping::{COMMENT, HANG, unwrapped, wrap};
use crate::error::{Error, Result};
use crate::proof::{LineProof, Mark, Statement};
use crate::{secrets, text};

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
/// How many of a statement's items are shown before "and 3 more".
const ITEMS_SHOWN: usize = 5;
/// The same for what the line proof leaves unproved, all of which a person should read.
const UNPROVED_SHOWN: usize = 20;

/// The first error in writing to stdout, which [`check_output`] returns.
static OUTPUT_FAILURE: OnceLock<Error> = OnceLock::new();

/// Styled text that is built up line by line, and then printed at once.
#[derive(Debug, Default)]
pub struct Page(String);

impl Page {
    pub fn line(&mut self, text: impl Display) -> &mut Self {
        self.styled(Style::new(), text).end_line()
    }

    /// Adds a bold line.
    pub fn heading(&mut self, text: impl Display) -> &mut Self {
        self.styled(BOLD, text).end_line()
    }

    /// Adds a dimmed line.
    pub fn aside(&mut self, text: impl Display) -> &mut Self {
        self.styled(DIM, text).end_line()
    }

    /// Adds a line that begins with the mark's symbol. Any further lines of the text are indented.
    pub fn marked(&mut self, mark: Mark, text: impl Display) -> &mut Self {
        self.mark(mark).line(text.to_string().replace('\n', "\n  "))
    }

    /// Adds a text of any number of lines, each of them indented. An agent's words so cannot pass
    /// for a line of Karajan's.
    pub fn quoted(&mut self, indent: usize, text: &str) -> &mut Self {
        // A secret may span lines, so it is masked before they are taken apart.
        let text = secrets::redact(text);
        text.lines().fold(self, |page, line| page.line(format!("{:indent$}{line}", "").trim_end()))
    }

    /// Adds a request for input, and the sign after which the user types.
    pub fn prompt(&mut self, request: &str) -> &mut Self {
        self.heading(request).styled(AnsiColor::Cyan.on_default().bold(), "> ")
    }

    /// Adds one marked line for each text.
    pub fn marked_each(&mut self, mark: Mark, list: impl IntoIterator<Item: Display>) -> &mut Self {
        list.into_iter().fold(self, |page, text| page.marked(mark, text))
    }

    /// Adds a marked line with the statement's items below it.
    pub fn statement(&mut self, statement: &Statement) -> &mut Self {
        self.marked(statement.mark, &statement.text).items(4, &statement.items)
    }

    /// Adds the count of the proved pieces with what is unproved, and the note on what is tolerated.
    pub(super) fn line_proof(&mut self, proof: &LineProof) -> &mut Self {
        if let Some(summary) = proof.summary() {
            self.marked(summary.mark, &summary.text).first_items(4, &summary.items, UNPROVED_SHOWN);
        }
        proof.tolerated_note().iter().fold(self, |page, note| page.statement(note))
    }

    /// Adds a command to type, and what it is for.
    pub fn suggestion(&mut self, command: impl Display, purpose: &str) -> &mut Self {
        self.styled(AnsiColor::Cyan.on_default(), format!("  {command}")).0.push(COMMENT);
        self.aside(format!("  # {purpose}"))
    }

    /// Adds the first few items, indented, and a count of the rest.
    pub(super) fn items(&mut self, indent: usize, items: &[String]) -> &mut Self {
        self.first_items(indent, items, ITEMS_SHOWN)
    }

    fn first_items(&mut self, indent: usize, items: &[String], most: usize) -> &mut Self {
        for item in items.iter().take(most) {
            self.line(format!("{:indent$}{}", "", text::first_words(item, 300)));
        }
        match items.len().saturating_sub(most) {
            0 => self,
            more => self.aside(format!("{:indent$}and {more} more", "")),
        }
    }

    /// Adds the mark's symbol, without ending the line.
    pub(super) fn mark(&mut self, mark: Mark) -> &mut Self {
        self.styled(colour_of(mark), format!("{} ", symbol_of(mark)))
    }

    /// Adds text without ending the line. All text is masked and made printable here.
    pub(super) fn styled(&mut self, style: Style, text: impl Display) -> &mut Self {
        let text = text::printable(&secrets::redact(&text.to_string()));
        self.0 += &format!("{style}{text}{style:#}");
        self
    }

    /// Has the further rows of this line begin here, if it is wrapped.
    pub(super) fn hang_here(&mut self) -> &mut Self {
        self.0.push(HANG);
        self
    }

    pub(super) fn end_line(&mut self) -> &mut Self {
        self.0.push('\n');
        self
    }

    /// The text without its styles.
    #[cfg(test)]
    pub(super) fn plain(&self) -> String {
        anstream::adapter::strip_str(&self.0).to_string()
    }

    pub fn print(&self) {
        write_out(anstream::stdout(), self.fitted_to(&Term::stdout()).as_bytes());
    }

    /// Prints a page of code, whose lines have to stay as they are.
    pub fn print_unwrapped(&self) {
        write_out(anstream::stdout(), unwrapped(&self.0).as_bytes());
    }

    /// The text, wrapped if the stream is a terminal whose width is known.
    fn fitted_to(&self, stream: &Term) -> String {
        match stream.size_checked().filter(|_| stream.is_term()) {
            Some((_, columns)) => wrap(&self.0, columns.into()),
            None => unwrapped(&self.0),
        }
    }

    /// Prints a command's result: `value` with `--json`, and otherwise this page.
    pub fn print_or_json(&self, value: &impl Serialize, json: bool) -> Result<()> {
        if json {
            return print_json(value);
        }
        self.print();
        Ok(())
    }

    pub fn print_to_stderr(&self) {
        let _ = anstream::stderr().write_all(self.fitted_to(&Term::stderr()).as_bytes());
    }
}

pub(super) fn symbol_of(mark: Mark) -> char {
    match mark {
        Mark::Good => '✓',
        Mark::Weak => '!',
        Mark::Bad => '✗',
        Mark::Note => '·',
    }
}

pub(super) fn colour_of(mark: Mark) -> Style {
    match mark {
        Mark::Good => AnsiColor::Green.on_default().bold(),
        Mark::Weak => AnsiColor::Yellow.on_default().bold(),
        Mark::Bad => AnsiColor::Red.on_default().bold(),
        Mark::Note => DIM,
    }
}

/// Prints one warning on stderr.
pub fn warn(text: impl Display) {
    Page::default().marked(Mark::Weak, text).print_to_stderr();
}

/// Prints exactly these bytes. Returns whether anyone is still reading.
pub fn print_bytes(bytes: &[u8]) -> bool {
    write_out(std::io::stdout().lock(), bytes)
}

/// Writes the bytes, and returns whether that worked. An error is kept for [`check_output`], since
/// a run should not stop because its output cannot be written.
fn write_out(mut stdout: impl Write, bytes: &[u8]) -> bool {
    let written = stdout.write_all(bytes).and_then(|()| stdout.flush());
    // A reader that has gone, as `head` does, is no error.
    if let Some(error) = written.as_ref().err().filter(|it| it.kind() != ErrorKind::BrokenPipe) {
        OUTPUT_FAILURE.get_or_init(|| Error::failed(format!("could not write to stdout: {error}")));
    }
    written.is_ok()
}

/// Fails if any earlier write to stdout has failed.
pub fn check_output() -> Result<()> {
    OUTPUT_FAILURE.get().cloned().map_or(Ok(()), Err)
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print_bytes((serde_json::to_string_pretty(value)? + "\n").as_bytes());
    Ok(())
}

/// Prints the error and its hint on stderr. With `json`, stdout also gets it, as an event.
pub fn print_error(error: &Error, json: bool) {
    let mut page = Page::default();
    page.styled(colour_of(Mark::Bad), "error: ").line(&error.message);
    if let Some(hint) = &error.hint {
        page.styled(AnsiColor::Cyan.on_default().bold(), "hint: ").line(hint);
    }
    page.print_to_stderr();
    if json {
        let event = serde_json::json!({
            "event": "error", "error": secrets::redact(&error.message),
            "hint": error.hint.as_deref().map(secrets::redact),
            "exit_code": error.exit_code(),
        });
        print_bytes(format!("{event}\n").as_bytes());
    }
}
