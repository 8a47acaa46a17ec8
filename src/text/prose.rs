//! Lays prose out as git expects it: a short subject, and a body of wrapped lines.

use regex::regex;

/// The most characters in a line of a commit message.
pub const MESSAGE_WIDTH: usize = 72;
/// The most characters of a first word that is kept whole although it is too long for its line.
const LONGEST_WORD: usize = 200;
/// The words that lead up to another, so that a shortened line must not end in one.
const LINKING_WORDS: &str = "a an and are as at be because but by can for from if in into is it its of \
                             on or should so than that the their to when where which while with";

/// The longest beginning of a line that has at most `most` characters and reads well. It ends after
/// a sentence, or else after a clause, or else after a word.
pub fn beginning_of(line: &str, most: usize) -> &str {
    let Some((limit, _)) = line.char_indices().nth(most) else { return line };
    let sentence_end = regex!(r"[^\s.]{2}([.!?] +[^\p{Ll}]|[。！？])");
    let clause_end =
        regex!(r"[,;:] | [–—-]+ | \(|[，、；]| (so that|because|instead of|in order to) ");
    let fits = |end: &usize| *end <= limit && is_balanced(&line[..*end]);
    let sentences = sentence_end.captures_iter(line).filter_map(|it| Some(it.get(1)?.start()));
    if let Some(end) = sentences.take_while(|end| *end <= limit).find(fits) {
        return &line[..end];
    }
    let is_long_enough = |end: &usize| *end >= limit / 2 && fits(end);
    let clauses = clause_end.find_iter(line).map(|it| it.start()).take_while(|end| *end <= limit);
    let ends_well = |end: &usize| {
        let word = line[..*end].rsplit(' ').next().unwrap_or_default();
        !LINKING_WORDS.split(' ').any(|it| it == word) && !line[*end..].starts_with(" #")
    };
    let words = || line.match_indices(' ').map(|(at, _)| at).take_while(|end| *end <= limit);
    let end = clauses.filter(is_long_enough).last();
    let end = end.or_else(|| words().filter(is_long_enough).filter(ends_well).last());
    let first_word = line.split(' ').next().unwrap_or_default();
    match end.or_else(|| words().last()) {
        Some(end) => line[..end].trim_end_matches([' ', ',', ';', ':']),
        None if first_word.is_ascii() && first_word.len() <= LONGEST_WORD => first_word,
        // Chinese and Japanese have no spaces, and may be cut anywhere.
        None => &line[..limit],
    }
}

/// A task from its title on. The marks of a first heading are left out, and so is a heading such as
/// "Summary", which says nothing of the task.
pub fn from_title(task: &str) -> &str {
    let label = regex!(
        r"(?i)^\s*#+ +(summary|description|overview|problem|task|goal|context|background|issue|bug):?\s*\n"
    );
    let rest = label.find(task).map(|it| &task[it.end()..]).filter(|it| !it.trim().is_empty());
    let task = rest.unwrap_or(task).trim_start();
    &task[regex!(r"^#+\s+").find(task).map_or(0, |it| it.end())..]
}

/// Whether the text closes every bracket and quotation that it opens.
fn is_balanced(text: &str) -> bool {
    let count = |mark: char| text.matches(mark).count();
    count('(') <= count(')') && count('`').is_multiple_of(2) && count('"').is_multiple_of(2)
}

/// The text, or about `most` characters of it that end with a whole word and an ellipsis.
pub fn abridged(text: &str, most: usize) -> String {
    let Some((limit, _)) = text.char_indices().nth(most) else { return text.to_owned() };
    let end = text[..limit].rfind(char::is_whitespace).filter(|end| *end > limit / 2);
    format!("{} …", text[..end.unwrap_or(limit)].trim_end())
}

/// The text with its long paragraphs and list items wrapped between words. Code stays as it is.
pub fn wrap_message(text: &str) -> String {
    let bullet = regex!(r"^ *(?:[-*+]|\d{1,3}[.)]) +");
    let (mut blocks, mut is_fenced, mut is_open) = (Vec::<(bool, Vec<&str>)>::new(), false, false);
    for line in text.lines().map(str::trim_end) {
        let is_fence = line.trim_start().starts_with("```");
        let is_item = bullet.is_match(line);
        let is_indented = !is_open && !is_item && line.starts_with(['\t', ' ']);
        let is_prose = !(is_fenced || is_fence || is_indented || line.is_empty());
        match blocks.last_mut() {
            Some((_, lines)) if is_prose && is_open && !is_item => lines.push(line),
            _ => blocks.push((is_prose, vec![line])),
        }
        (is_fenced, is_open) = (is_fenced != is_fence, is_prose);
    }
    let lay_out = |(is_prose, lines): &(bool, Vec<&str>)| {
        if !is_prose || lines.iter().all(|line| line.chars().count() <= MESSAGE_WIDTH) {
            return lines.join("\n");
        }
        let paragraph = lines.join(" ");
        let marker = bullet.find(&paragraph).map_or("", |it| it.as_str());
        marker.to_owned() + &fill(&paragraph[marker.len()..], marker.len())
    };
    blocks.iter().map(lay_out).collect::<Vec<_>>().join("\n").trim_matches('\n').to_owned()
}

/// Fills lines with the words of one paragraph, of which all but the first are indented.
fn fill(paragraph: &str, indent: usize) -> String {
    // To git a line that begins with `#` is a comment, and "Fixes #12" has to stay on one line.
    let mut words: Vec<String> = Vec::new();
    for word in paragraph.split_whitespace() {
        match words.last_mut() {
            Some(last) if word.starts_with('#') => last.extend([" ", word]),
            _ => words.push(word.to_owned()),
        }
    }
    let (mut text, mut column) = (String::new(), indent);
    for word in words {
        let width = word.chars().count();
        if !text.is_empty() && column + 1 + width > MESSAGE_WIDTH {
            text += &format!("\n{:indent$}", "");
            column = indent;
        } else if !text.is_empty() {
            text.push(' ');
            column += 1;
        }
        text += &word;
        column += width;
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_line_is_cut_after_a_sentence_a_clause_or_a_word() {
        for marked in [
            "Short enough, and whole.|",
            "Add mul|. It is missing from the calculator.",
            "Read dates, e.g. ISO ones|, in all the reports",
            "Round the total of an order| to the nearest cent",
            "Call the function| `round(total, two digits)` there",
            "Round every total properly| fixes #12 at last",
            "https://example.com/a/very/long/address/of/a/page| is down",
            "注文の合計金額を最も近いセントに丸める|。そうしないと請求書の金額が合わなくなります",
        ] {
            let (line, expected) = (marked.replace('|', ""), marked.split('|').next().unwrap());
            assert_eq!(beginning_of(&line, 34), expected);
        }
    }

    #[test]
    fn a_title_is_neither_a_label_nor_marks() {
        assert_eq!(from_title("\n# Add mul\n\nNow."), "Add mul\n\nNow.");
        assert_eq!(from_title("## Summary\r\n\r\nAdd mul"), "Add mul");
        assert_eq!(from_title("## Summary\n"), "Summary\n");
        assert_eq!(from_title("#482 Add mul"), "#482 Add mul");
    }

    #[test]
    fn prose_is_wrapped_and_code_is_not() {
        let (long, code) = ("word ".repeat(13), "code ".repeat(19) + "end");
        let text = format!(
            "{long}Fixes #12\nnow.\n\n- {long}and more\n- b\n\n    {code}\n```\n{code}\n```"
        );
        let long = long.trim_end();
        assert_eq!(
            wrap_message(&text),
            format!(
                "{long}\nFixes #12 now.\n\n- {long} and\n  more\n- b\n\n    {code}\n```\n{code}\n```"
            )
        );
    }

    proptest! {
        #[test]
        fn no_word_is_lost_or_cut(text in "[a-cé日#`(,. \n-]{0,300}", most in 0..80usize) {
            let wrapped = wrap_message(&text);
            prop_assert!(wrapped.split_whitespace().eq(text.split_whitespace()));
            prop_assert!(text.starts_with(beginning_of(&text, most)));
            prop_assert!(abridged(&text, most).chars().count() <= most + 2);
        }
    }
}
