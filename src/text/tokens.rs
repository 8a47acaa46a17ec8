//! Splits code and a runner's output into words, for the rules that compare texts.

/// The names and numbers in a text.
pub fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c| !is_in_word(c)).filter(|word| !word.is_empty())
}

/// Whether `phrase` is in the text, and not as a part of a longer word.
pub fn has_phrase(text: &str, phrase: &str) -> bool {
    !phrase.is_empty()
        && text.match_indices(phrase).any(|(at, _)| {
            !text[..at].ends_with(is_in_word) && !text[at + phrase.len()..].starts_with(is_in_word)
        })
}

/// Whether `word` is one of the text's [`words`].
pub fn has_word(text: &str, word: &str) -> bool {
    text.contains(word) && words(text).any(|it| it == word)
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_counts_only_between_word_boundaries() {
        assert!(has_phrase("error in tests/a.py:3", "a.py") && has_phrase("añadir(x)", "añadir"));
        assert!(!has_phrase("data.py", "a.py") && !has_phrase("add_all", "add"));
        assert!(!has_phrase("anything", ""));
    }
}
