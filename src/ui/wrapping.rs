//! Breaks the lines that are too long for a terminal between their words.

use regex::regex;

use super::terminal::DIM;

/// The character that says where in its line the further rows begin. No text can have it, since a
/// page drops control characters.
pub(super) const HANG: char = '\u{1}';
/// The character that stands between a command to type and its comment.
pub(super) const COMMENT: char = '\u{2}';
const TAB_WIDTH: usize = 8;

/// The styled text with no row wider than `width`. Only a word that is wider than that stays too
/// long, for the terminal to break, so that a path or an address can still be copied whole.
pub(super) fn wrap(text: &str, width: usize) -> String {
    let fit = |line: &str| match line.split_once(COMMENT) {
        Some((command, comment)) => wrap_suggestion(command, comment, width),
        None => wrap_line(line, width),
    };
    Vec::from_iter(text.split('\n').map(fit)).join("\n")
}

/// The styled text as it is, without the characters that say how to wrap it.
pub(super) fn unwrapped(text: &str) -> String {
    text.replace([HANG, COMMENT], "")
}

/// A command and its comment, in rows that are all safe to copy into a shell. The command is never
/// broken. A comment that does not fit beside it goes below it, with a `#` in each row.
fn wrap_suggestion(command: &str, comment: &str, width: usize) -> String {
    const START: &str = "    # ";
    if width_of(command) + width_of(comment) <= width {
        return format!("{command}{comment}");
    }
    let words = anstream::adapter::strip_str(comment).to_string();
    let rows = wrap_line(words.trim_start_matches([' ', '#']), width.saturating_sub(START.len()));
    rows.lines().fold(command.to_owned(), |all, row| format!("{all}\n{DIM}{START}{row}{DIM:#}"))
}

fn wrap_line(line: &str, width: usize) -> String {
    let indent = Some(indent_of(line)).filter(|&it| it <= width / 2).unwrap_or(2.min(width / 2));
    let (line, mut rows, mut column) = (line.replace(HANG, ""), String::new(), 0_usize);
    let mut has_word = false;
    for found in regex!(r"([ \t]*)([^ \t]+|$)").captures_iter(&line) {
        let (space, word, length) = (&found[1], &found[2], width_of(&found[2]));
        let after_space = space.chars().fold(column, |column, c| match c {
            '\t' => (column + 1).next_multiple_of(TAB_WIDTH),
            _ => column + 1,
        });
        if after_space + length <= width {
            rows += space;
            column = after_space;
        } else if length > 0 {
            let wanted = if has_word { indent } else { after_space };
            column = if length > width { wanted.min(indent) } else { wanted.min(width - length) };
            rows += &format!("{}{:column$}", if has_word { "\n" } else { "" }, "");
        }
        rows += word;
        column += length;
        has_word |= length > 0;
    }
    rows
}

/// The column at which a line's further rows begin: that of its text, after any mark or bullet.
fn indent_of(line: &str) -> usize {
    if let Some((label, _)) = line.split_once(HANG) {
        return width_of(label);
    }
    let plain = anstream::adapter::strip_str(line).to_string();
    regex!(r"^ *(([✓!✗·*-]|\d+\.) +)?").find(&plain).map_or(0, |start| width_of(start.as_str()))
}

/// The number of columns that styled text takes.
fn width_of(text: &str) -> usize {
    anstream::adapter::strip_str(text).map(console::measure_text_width).sum()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn further_rows_begin_under_the_text() {
        assert_eq!(wrap("✓ one two three four\nfive\n", 12), "✓ one two\n  three four\nfive\n");
        assert_eq!(wrap("  1. one two three", 14), "  1. one two\n     three");
        assert_eq!(wrap("✓ red \u{1}one two three", 14), "✓ red one two\n      three");
    }

    #[test]
    fn a_command_stays_whole_and_each_row_of_its_comment_is_a_comment() {
        let line = format!("  karajan resume 1234{COMMENT}  # then rm it all");
        assert_eq!(wrap(&line, 80), unwrapped(&line));
        let narrow = anstream::adapter::strip_str(&wrap(&line, 15)).to_string();
        assert_eq!(narrow, "  karajan resume 1234\n    # then rm\n    # it all");
    }

    #[test]
    fn styles_take_no_room_and_wide_characters_take_two_columns() {
        let styled = "\x1b[1mone\x1b[0m \x1b[2mtwo\x1b[0m";
        assert_eq!(wrap(styled, 7), styled);
        assert_eq!(wrap("日本語 日本語", 12), "日本語\n日本語");
    }

    #[test]
    fn a_long_word_gives_up_its_indent_and_is_never_broken() {
        assert_eq!(wrap("    a 123456789 b", 10), "    a\n 123456789\n    b");
        assert_eq!(wrap("at /a/very/long/path now", 10), "at\n/a/very/long/path\nnow");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_words_stay_and_only_a_lone_one_is_too_wide(text in "[ab日é\\- \n]*", width in 0..30usize) {
            let wrapped = wrap(&text, width);
            prop_assert!(wrapped.split_whitespace().eq(text.split_whitespace()));
            for row in wrapped.lines().filter(|row| width_of(row) > width) {
                prop_assert!(!row.trim().contains(' ') && width_of(row.trim()) > width, "{row:?}");
            }
        }
    }
}
