//! Text for people: decoded, made safe to show, cut to size and put into words.
//!
//! The small helpers are in this file. The submodules handle encodings, paths, globs, the tokens of
//! code, Markdown and its checklists, and text that goes into a commit message.

mod after_suffix;
mod checklist;
mod directives;
mod encoding;
pub mod globs;
mod lines;
mod markdown;
pub mod markup;
pub mod path;
mod prose;
pub mod tokens;

pub use after_suffix::AfterSuffix;
pub use checklist::{Checkbox, Checklist};
pub use directives::{WORD_JOINER, harmless_subject, with_closings_of, without_directives};
pub use encoding::{decode, decode_exactly, read};
pub use lines::without_edits;
pub use markdown::normalize_markdown;
pub use prose::{MESSAGE_WIDTH, abridged, beginning_of, from_title, wrap_message};

/// The 64-bit FNV-1a hash of some bytes. It is for hashes that are stored, since the standard
/// library's may change from one release to the next.
pub fn stable_hash(bytes: impl IntoIterator<Item = u8>) -> u64 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, step)
}

/// Drops escape sequences and control characters, so that the text cannot steer a terminal.
pub fn printable(text: &str) -> String {
    let is_bidi_control = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    anstream::adapter::strip_str(text)
        .flat_map(str::chars)
        .filter(|&c| matches!(c, '\n' | '\t') || !(c.is_control() || is_bidi_control(c)))
        .collect()
}

/// The first line that is not blank, made printable and cut after `limit` bytes.
pub fn headline(text: &str, limit: usize) -> String {
    let line = text.lines().map(str::trim).find(|line| !line.is_empty());
    let line = printable(line.unwrap_or_default());
    if line.len() <= limit {
        return line;
    }
    format!("{}…", &line[..line.floor_char_boundary(limit)])
}

/// Like [`headline`], but it cuts between two words, unless that would lose half of the room.
pub fn first_words(text: &str, limit: usize) -> String {
    let line = headline(text, usize::MAX);
    if line.len() <= limit {
        return line;
    }
    let end = line[..line.floor_char_boundary(limit + 1)].rfind(' ').filter(|&it| it >= limit / 2);
    format!("{}…", line[..end.unwrap_or(line.floor_char_boundary(limit))].trim_end())
}

/// Keeps about `limit` bytes, from both ends, and says how much is missing between them.
pub fn excerpt(text: &str, limit: usize) -> String {
    let text = text.trim();
    if text.len() <= limit {
        return text.to_owned();
    }
    let head = text.floor_char_boundary(limit / 2);
    let tail = text.ceil_char_boundary(text.len() - limit / 2);
    format!("{}\n[… {} bytes left out …]\n{}", &text[..head], tail - head, &text[tail..])
}

/// The first `most` of the items, and then a last one that says how many are left out.
pub fn bounded<T: From<String>>(items: impl IntoIterator<Item = T>, most: usize) -> Vec<T> {
    let mut items = items.into_iter();
    let mut shown: Vec<T> = items.by_ref().take(most).collect();
    let more = items.count();
    shown.extend((more > 0).then(|| format!("and {more} more").into()));
    shown
}

/// Lists items as in "a, b and 3 more", naming at most `most` of them.
pub fn enumeration(items: impl IntoIterator<Item = impl ToString>, most: usize) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_at_checked(most) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => items.join(", "),
    }
}

/// A number with its noun: "1 test", "2 tests".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A time in the user's zone, such as "Sat 3 Aug 07:00:02 CEST".
pub fn local_time(time: jiff::Timestamp) -> String {
    let local = time.to_zoned_datetime(jiff::tz::TimeZone::system());
    local.strftime("%a %-d %b %H:%M:%S %Z").to_string()
}

/// The prefix "src/a.rs:3: " for a message, or as much of it as is known.
pub fn place(file: Option<&str>, line: Option<u64>) -> String {
    match (file.filter(|file| !file.is_empty()), line) {
        (Some(file), Some(line @ 1..)) => format!("{file}:{line}: "),
        (Some(file), _) => format!("{file}: "),
        (None, _) => String::new(),
    }
}

/// A Markdown code block that nothing in the text can close.
pub fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest_run + 1));
    format!("{fence}\n{}\n{fence}", text.trim_matches('\n'))
}

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = candidates.into_iter().map(|it| (strsim::jaro_winkler(word, it), it));
    let best = scored.filter(|(score, _)| *score > 0.7).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, candidate)| candidate)
}

/// The hint "did you mean `x`?", if `word` looks like a misspelling of one of the candidates.
pub fn suggestion<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(word, candidates).map(|it| format!("did you mean `{it}`?"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_read_alike_however_they_were_saved() {
        let utf16: Vec<u8> = "\u{feff}é\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(decode(&utf16), "é\n");
        assert_eq!(decode("\u{feff}é\r\n".as_bytes()), "é\n");
    }

    #[test]
    fn printable_text_cannot_steer_a_terminal() {
        let hostile = "a\x1b[2Jb\x1b]0;title\x07c\rd\u{9b}e\u{202e}\n";
        assert_eq!(printable(hostile), "abcde\n");
    }

    #[test]
    fn first_words_end_with_a_whole_word() {
        let cut = |limit| first_words("Round prices half up", limit);
        assert_eq!(
            [cut(20), cut(17), cut(16)],
            ["Round prices half up", "Round prices half…", "Round prices…"]
        );
        assert_eq!(first_words("a 日本語日本語", 9), "a 日本…");
    }

    #[test]
    fn cuts_fall_between_characters() {
        let text = "日本語🎻".repeat(5);
        for limit in 0..text.len() {
            assert!(headline(&text, limit).ends_with('…'));
            assert!(excerpt(&text, limit).contains("bytes left out"));
        }
    }
}
