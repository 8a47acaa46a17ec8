//! Just enough of the shell's grammar to find the last command of a line and edit its words.
//!
//! The shell still runs the result, so each word keeps its spelling: quotes, globs and variables.

use super::tree::file_name;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Word {
    pub spelling: String,
    /// Without its quotes, and with nothing expanded.
    pub text: String,
}

impl Word {
    pub fn literal(text: &str) -> Self {
        Self { spelling: shell_words::quote(text).into(), text: text.into() }
    }

    /// `jest`, for `node_modules/jest/bin/jest.js`.
    pub fn program(&self) -> &str {
        let name = file_name(&self.text);
        [".js", ".cjs", ".mjs"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name)
    }

    pub fn is_assignment(&self) -> bool {
        self.spelling.split_once('=').is_some_and(|(name, _)| {
            !name.is_empty() && name.chars().all(|c| c == '_' || c.is_ascii_alphanumeric())
        })
    }

    pub fn is_flag(&self) -> bool {
        self.text.starts_with('-')
    }
}

pub fn spell(words: &[Word]) -> String {
    words.iter().map(|word| word.spelling.as_str()).collect::<Vec<_>>().join(" ")
}

/// Each word, after the text of the one before it, which may be the option that it belongs to.
pub fn with_previous(words: &[Word]) -> impl Iterator<Item = (&str, &Word)> {
    std::iter::once("").chain(words.iter().map(|word| word.text.as_str())).zip(words)
}

/// Tracks whether the shell would take a character literally.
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

/// Splits `tsc && jest --ci` into `tsc &&` and the words of `jest --ci`.
///
/// `None` if words added at the end might not reach that command, or its output might not reach
/// us: after a pipe, a redirection, `||`, a subshell or a comment.
pub fn last_command(line: &str) -> Option<(&str, Vec<Word>)> {
    let line = line.trim().trim_end_matches(" 2>&1");
    let mut quoting = Quoting::default();
    let (mut start, mut word_start) = (0, 0);
    let mut spellings = Vec::new();
    let mut is_plain = true;
    let mut characters = line.char_indices().chain([(line.len(), ' ')]).peekable();
    while let Some((index, c)) = characters.next() {
        if !quoting.advance(c) {
            continue;
        }
        let is_and = c == '&' && characters.next_if(|&(_, next)| next == '&').is_some();
        if is_and || c == ';' || c == '\n' {
            start = index + if is_and { 2 } else { 1 };
            (word_start, is_plain) = (start, true);
            spellings.clear();
        } else if c == ' ' || c == '\t' {
            spellings.push(line.get(word_start..index)?);
            word_start = index + 1;
        } else if "|&<>()`".contains(c) || (c == '#' && index == word_start) {
            is_plain = false;
        }
    }
    let mut words = Vec::new();
    for spelling in spellings {
        let text = shell_words::split(spelling).ok()?.pop();
        words.extend(text.map(|text| Word { spelling: spelling.into(), text }));
    }
    let is_whole = word_start > line.len();
    (is_plain && is_whole && !words.is_empty()).then_some((line.get(..start)?, words))
}

/// Whether these commands end in another folder. A last `cd -` or `cd ..` is taken for the way back.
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
        let (before, words) =
            last_command("a | b && X='1 && 2' mocha \"t/**\" t/*.js 2>&1").unwrap();
        assert_eq!(before, "a | b &&");
        assert_eq!(spell(&words), "X='1 && 2' mocha \"t/**\" t/*.js");
        assert_eq!(words[2].text, "t/**");
    }

    #[test]
    fn a_command_that_cannot_take_more_words_is_refused() {
        for line in ["a | b", "a || b", "a > f", "(a && b)", "a # c", "a &", "a 'b", "a \\", ""] {
            assert_eq!(last_command(line), None, "{line}");
        }
    }
}
