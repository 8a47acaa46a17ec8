//! Just enough of the shell's grammar to split a line into commands and edit their words.
//!
//! The shell still runs the result, so each word keeps its spelling: quotes, globs and variables.

use std::ops::Range;

use crate::text::path;

/// One word of a shell command, both as it is written and as a program would receive it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ShellWord {
    /// The word as it is written, with its quotes.
    pub spelling: String,
    /// The word without its quotes, and with nothing expanded.
    pub text: String,
}

impl ShellWord {
    /// A word that a program receives as exactly this text.
    pub fn literal(text: &str) -> Self {
        Self { spelling: shell_words::quote(text).into(), text: text.into() }
    }

    /// The name of the program that the word starts, such as `lint` for `./bin/lint`.
    pub fn program(&self) -> &str {
        path::file_name(&self.text)
    }

    /// Whether the word sets a variable, as `A=1` does.
    pub fn is_assignment(&self) -> bool {
        self.spelling.split_once('=').is_some_and(|(name, _)| {
            !name.is_empty() && name.chars().all(|c| c == '_' || c.is_ascii_alphanumeric())
        })
    }

    pub fn is_flag(&self) -> bool {
        self.text.starts_with('-')
    }
}

/// The words as shell text.
pub fn spell(words: &[ShellWord]) -> String {
    words.iter().map(|word| word.spelling.as_str()).collect::<Vec<_>>().join(" ")
}

/// Pairs each word with the text of the one before it, which may be the option it belongs to.
pub fn with_previous(words: &[ShellWord]) -> impl Iterator<Item = (&str, &ShellWord)> {
    std::iter::once("").chain(words.iter().map(|word| word.text.as_str())).zip(words)
}

/// The state of quotes and escapes along a line, which says whether a character is literal.
#[derive(Debug, Default)]
pub struct Quoting {
    pub open_quote: Option<char>,
    escaped: bool,
}

impl Quoting {
    /// Moves past `c`, and says whether it is bare: neither quoted, escaped nor itself a quote.
    pub fn advance(&mut self, c: char) -> bool {
        match (self.open_quote, c) {
            _ if self.escaped => self.escaped = false,
            (None | Some('"'), '\\') => self.escaped = true,
            (None, '\'' | '"') => self.open_quote = Some(c),
            (Some(quote), _) if c == quote => self.open_quote = None,
            (Some(_), _) => {}
            (None, _) => return true,
        }
        false
    }
}

/// One of the commands that `&&`, `;` and line breaks separate.
pub struct ShellCommand<'a> {
    /// The part of the line before this command.
    pub before: &'a str,
    pub text: &'a str,
    /// Whether `&&` follows it.
    pub is_chained: bool,
}

/// Splits a line into its commands. A subshell, an `if` or a loop is one command, and so is
/// `a && b || c`. A line that this function cannot parse is one command too.
pub fn commands(line: &str) -> Vec<ShellCommand<'_>> {
    let pieces = pieces(line).unwrap_or_else(|| vec![(0..line.len(), false)]);
    let commands = pieces.into_iter().filter_map(|(range, is_chained)| {
        let (before, text) = (line.get(..range.start)?, line.get(range)?.trim());
        Some(ShellCommand { before, text, is_chained })
    });
    commands.filter(|command| !command.text.is_empty() && !command.text.starts_with('#')).collect()
}

/// The byte range of each command, and whether `&&` follows it. Returns `None` for a line with a
/// here-document, or with a quote or a bracket that does not match.
fn pieces(line: &str) -> Option<Vec<(Range<usize>, bool)>> {
    let mut pieces: Vec<(Range<usize>, bool)> = Vec::new();
    let (mut quoting, mut start, mut depth, mut skip_to) = (Quoting::default(), 0, 0_usize, 0);
    let mut in_backticks = false;
    for (index, c) in line.char_indices() {
        if index < skip_to || !quoting.advance(c) {
            continue;
        }
        let (before, rest) = line.split_at_checked(index)?;
        let previous = before.trim_end_matches([' ', '\t']);
        let starts_command = previous.is_empty() || previous.ends_with([';', '\n', '&', '|', '(']);
        let starts_body = ["then", "do", "else", "{"].iter().any(|word| previous.ends_with(word));
        let starts_word = starts_command || previous.len() < before.len();
        let word = rest.split([' ', '\t', '\n', ';', '&', '|', ')']).next()?;
        let keyword = if starts_command || (starts_body && starts_word) { word } else { "" };
        let is_outer = depth == 0 && !in_backticks;
        match (c, keyword) {
            ('#', _) if starts_word => skip_to = index + rest.find('\n').unwrap_or(rest.len()),
            ('`', _) => in_backticks = !in_backticks,
            ('(', _) | (_, "if" | "for" | "while" | "until" | "{") => depth += 1,
            (')', _) | (_, "fi" | "done" | "}") => depth = depth.checked_sub(1)?,
            ('<', _) if rest.starts_with("<<") => return None,
            ('|', _) if is_outer && rest.starts_with("||") => {
                while let Some((earlier, _)) = pieces.pop_if(|(_, is_chained)| *is_chained) {
                    start = earlier.start;
                }
            }
            ('&', _) if is_outer && rest.starts_with("&&") => {
                pieces.push((start..index, true));
                (start, skip_to) = (index + 2, index + 2);
            }
            ('\n', _) if before.trim_end().ends_with("&&") || before.trim_end().ends_with('|') => {}
            (';' | '\n', _) if is_outer => {
                pieces.push((start..index, false));
                start = index + 1;
            }
            _ => {}
        }
    }
    pieces.push((start..line.len(), false));
    (depth == 0 && !in_backticks && quoting.open_quote.is_none()).then_some(pieces)
}

/// The words of one simple command.
///
/// Returns `None` if words added at the end might not reach that command, or if its output might
/// not reach Karajan. That is so with a pipe, a redirection, `||`, a subshell or a comment, and if
/// there are several commands.
pub fn words(command: &str) -> Option<Vec<ShellWord>> {
    let command = command.trim().trim_end_matches(" 2>&1");
    let (mut quoting, mut start) = (Quoting::default(), 0);
    let mut words = Vec::new();
    for (index, c) in command.char_indices().chain([(command.len(), ' ')]) {
        if !quoting.advance(c) {
            continue;
        }
        if c == ' ' || c == '\t' {
            let spelling = command.get(start..index)?;
            let text = shell_words::split(spelling).ok()?.pop();
            words.extend(text.map(|text| ShellWord { spelling: spelling.into(), text }));
            start = index + 1;
        } else if "|&<>()`;\n".contains(c) || (c == '#' && index == start) {
            return None;
        }
    }
    (start > command.len() && !words.is_empty()).then_some(words)
}

/// Whether these commands end in another folder than they began in. A last `cd -` or `cd ..` is
/// taken to lead back.
pub fn changes_folder(commands: &str) -> bool {
    let (mut quoting, mut subshells) = (Quoting::default(), 0);
    let mut outer = String::new();
    for c in commands.chars().filter(|&c| quoting.advance(c)) {
        subshells += i32::from(c == '(') - i32::from(c == ')');
        outer.extend((subshells == 0).then_some(c));
    }
    let mut latest_first = outer.rsplit(['&', ';', '\n']);
    let target = latest_first.find_map(|command| command.trim_start().strip_prefix("cd "));
    target.map(str::trim).is_some_and(|target| target != "-" && !target.starts_with(".."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_keep_their_spelling() {
        let words = words("X='1 && 2' mocha \"t/**\" t/*.js 2>&1").unwrap();
        assert_eq!(spell(&words), "X='1 && 2' mocha \"t/**\" t/*.js");
        assert_eq!(words[2].text, "t/**");
    }

    #[test]
    fn a_line_is_split_only_between_whole_commands() {
        for (line, expected) in [
            ("a | b && c '&&' &&\n d; e", &["a | b", "c '&&'", "d", "e"][..]),
            ("(a && b) && c $(d; e) `f; g`", &["(a && b)", "c $(d; e) `f; g`"]),
            ("a; b && c || d && e", &["a", "b && c || d", "e"]),
            (
                "for a in b; do if c; then d; fi; done; e",
                &["for a in b; do if c; then d; fi; done", "e"],
            ),
            ("# it's; a\necho done && b", &["echo done", "b"]),
            ("case a in b) c;; esac; d", &["case a in b) c;; esac; d"]),
        ] {
            assert_eq!(Vec::from_iter(commands(line).iter().map(|it| it.text)), expected);
        }
    }

    #[test]
    fn a_command_that_cannot_take_more_words_is_refused() {
        for line in ["a | b", "a || b", "a > f", "(a && b)", "a # c", "a &", "a 'b", "a \\", ""] {
            assert_eq!(words(line), None, "{line}");
        }
    }
}
