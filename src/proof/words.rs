//! Words in code and in a runner's output, for the rules that compare texts.

/// Names and numbers.
pub(super) fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c| !is_in_word(c)).filter(|word| !word.is_empty())
}

/// Whether `phrase` is in the text, and not as a part of a longer word.
pub(super) fn has_phrase(text: &str, phrase: &str) -> bool {
    !phrase.is_empty()
        && text.match_indices(phrase).any(|(at, _)| {
            !text[..at].ends_with(is_in_word) && !text[at + phrase.len()..].starts_with(is_in_word)
        })
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
