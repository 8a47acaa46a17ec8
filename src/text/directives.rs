//! Text that GitHub, GitLab, git or a CI service would take for an instruction.
//!
//! Markdown's code spans are no protection: a commit message has none, and a squash merge makes a
//! pull request's body into a commit message. So each form is split by a character that has no
//! width.

use std::sync::LazyLock;

use regex::{Regex, regex};

use super::printable;

/// Unicode's word joiner. It is invisible, and no line is wrapped at it.
pub const WORD_JOINER: char = '\u{2060}';

/// The most issues that the user's words close through one commit.
const MOST_CLOSINGS: usize = 20;

/// The forms that act, each with `()` where it is split. Case never matters.
///
/// An issue's reference is split rather than the keyword before it. That covers every keyword,
/// however far away it stands, and keeps the commit off the issue's timeline too.
const DIRECTIVES: &[&str] = &[
    // Trailers. They come first, since a split inside a word makes the start of another.
    r"(?m)^[ \t]*[a-z0-9]()[a-z0-9]*(?:-[a-z0-9]+)+[ \t]*:",
    r"(?m)^[ \t]*b()reaking change[ \t]*:",
    // The trailers that do most, anywhere in a line, since a squash merge wraps long lines.
    r"-()(?:by|behalf-of)\s*:",
    r"karajan-()[a-z-]+\s*:",
    r"skip-()checks",
    // To git this line ends a message, so whatever stands above it could be a trailer.
    r"(?m)^-()--",
    // `#12`, `owner/repo#12`, `GH-12`, addresses, and GitLab's `GL-12`, `!12` and `[issue:12]`.
    r"[#!]()[0-9]",
    r"(?:^|[^a-z0-9])g[hl]-()[0-9]",
    r"/(?:issues|pulls?|discussions|merge_requests|work_items|issues/incident)/()[0-9]",
    r"\[()(?:issue|work_item):",
    // `@user` and `@org/team`, but not an e-mail address or `package@1.2`.
    r"(?:^|[^a-z0-9])@()[a-z0-9_]",
    // `[skip ci]`, `[no ci]`, `[actions skip]`, the same for other services, and `***NO_CI***`.
    r"\[()\s*(?:skip[\s_-]*[a-z]|no[\s_-]*ci|[a-z]+[\s_-]*skip\s*\])",
    r"\*no_()ci",
    // GitLab's quick actions and bots' commands, such as `/close`.
    r"(?m)^/()[a-z_-]+(?:\s|$)",
];

/// Returns a text that looks the same, but closes no issue, mentions nobody, skips no CI and adds
/// no trailer. All that an agent wrote passes through here on its way to a commit message or a pull
/// request, as the last step.
pub fn without_directives(text: &str) -> String {
    static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        let compile = |form| Regex::new(&format!("(?i){form}")).expect("the pattern is valid");
        DIRECTIVES.iter().map(compile).collect()
    });
    PATTERNS.iter().fold(printable(text), |text, pattern| split_matches(&text, pattern))
}

/// [`without_directives`] for a commit's subject. git never takes that for a trailer, so a prefix
/// such as `my-package: ` stays as it is.
pub fn harmless_subject(subject: &str) -> String {
    let lead = if regex!(r"^\w[\w-]*:").is_match(subject) { "a " } else { "" };
    without_directives(&format!("{lead}{subject}")).split_off(lead.len())
}

/// A harmless text in which each phrase of the user's that closes an issue, such as "Fixes #12",
/// acts again. A phrase that the text lacks is added at its end.
pub fn with_closings_of(harmless: &str, users_words: &str) -> String {
    let closing = regex!(
        r"(?i-u)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +(?:[\w.-]+/[\w.-]+)?(?:#|gh-|https://[\w./-]+/issues/)[0-9]+\b"
    );
    let (mut text, mut separator) = (harmless.to_owned(), "\n\n");
    for phrase in closing.find_iter(users_words).take(MOST_CLOSINGS).map(|it| it.as_str()) {
        let split = without_directives(phrase).to_ascii_lowercase();
        let find = |text: &str, wanted: &str| {
            let text = text.to_ascii_lowercase();
            let mut ranges = text.match_indices(wanted).map(|(at, it)| at..at + it.len());
            // "#12" must not bring "#123" to life.
            ranges.find(|it| !text[it.end..].starts_with(|c: char| c.is_ascii_digit()))
        };
        if let Some(range) = find(&text, &split) {
            let whole = text[range.clone()].replace(WORD_JOINER, "");
            text.replace_range(range, &whole);
        } else if find(&text, &phrase.to_ascii_lowercase()).is_none() {
            text.extend([std::mem::replace(&mut separator, "\n"), phrase]);
        }
    }
    text
}

/// Inserts a word joiner at the empty group of each match.
fn split_matches(text: &str, pattern: &Regex) -> String {
    let (mut parts, mut done) = (Vec::new(), 0);
    // The search goes on from the split, since the end of one match can begin the next.
    while let Some(split) = pattern.captures_at(text, done).and_then(|found| found.get(1)) {
        parts.push(&text[done..split.start()]);
        done = split.start();
    }
    parts.push(&text[done..]);
    parts.join(&WORD_JOINER.to_string())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;

    /// The rules as GitHub's and GitLab's manuals give them, written apart from [`DIRECTIVES`].
    static ACTS: LazyLock<Regex> = LazyLock::new(|| {
        let keyword = r"(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implements?)";
        let issue = r"(?:(?:[\w.-]+/[\w.-]+)?#|gh-|https?://\S+/(?:issues|pull)/)[0-9]";
        let rules = [
            &format!(r"{keyword}:?\s+(?:issues? +)?{issue}"),
            r"(?:^|\W)@[a-z0-9]",
            r"\[(?:skip ci|ci skip|no ci|skip actions|actions skip)\]",
            r"(?:skip-checks|co-authored-by|signed-off-by|karajan-(?:refactor|allow|retire)) *:",
        ];
        Regex::new(&format!("(?i){}", rules.join("|"))).unwrap()
    });

    const PIECES: &str = "Fixes|CLOSED|resolve|:| |\n|\t|#|12|GH-|gh-|o/r|@|octocat|org/team|_|`|[|]|\
        skip|no|ci|actions|-|checks|Co-authored-by|Signed-off-by|Karajan-Refactor|é|\0|\x1b[0m|\r|\
        https://github.com/o/r/issues/|Fixes #|[skip ci]|closes: ";

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2000))]

        #[test]
        fn no_text_acts_and_every_text_looks_the_same(
            pieces in prop::collection::vec(select(Vec::from_iter(PIECES.split('|'))), 0..12)
        ) {
            let text = pieces.concat();
            let safe = without_directives(&text);
            prop_assert!(!ACTS.is_match(&safe), "{safe:?}");
            prop_assert_eq!(safe.replace(WORD_JOINER, ""), printable(&text));
            prop_assert_eq!(without_directives(&safe), safe);
        }
    }

    #[test]
    fn each_form_is_split() {
        for expected in [
            "Fixes:\n#|12, o/r#|13 and gh-|14",
            "closes https://gitlab.com/g/p/-/work_items/|3, !|4, GL-|5 and [|issue:6]",
            "@|_@|a, _@|org/team_ and `@|types/node`",
            "[|SKIP CI] [|ci-skip] [|no ci] [|skip\nnetlify] ***NO_|CI***",
            "C|hange-Id: 1\nB|REAKING CHANGE: all\nsee Reviewed-|by: Ann",
            "Cc: Ann\n-|--\n/|close",
        ] {
            let safe = without_directives(&expected.replace('|', ""));
            assert_eq!(safe.replace(WORD_JOINER, "|"), expected);
        }
    }

    #[test]
    fn a_conventional_subject_is_left_alone_and_any_other_is_made_harmless() {
        for expected in [
            "feat(api)!: drop v1",
            "my-package: read 2 files",
            "fix: close #|12 [|skip ci]",
            "Signed-off-|by: Ann",
        ] {
            let safe = harmless_subject(&expected.replace('|', ""));
            assert_eq!(safe.replace(WORD_JOINER, "|"), expected);
        }
    }

    #[test]
    fn only_the_users_own_phrases_close_an_issue() {
        for (text, expected) in [
            ("Add\n\nFixes #12.", "Add\n\nFixes #12.\n\ncloses o/r#3"),
            ("Fixes #123, fixes #7", "Fixes #|123, fixes #|7\n\nfixes #12\ncloses o/r#3"),
        ] {
            let task = "It fixes #12 and closes o/r#3, like #7.";
            let text = with_closings_of(&without_directives(text), task);
            assert_eq!(text.replace(WORD_JOINER, "|"), expected);
        }
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        let text = "fix: read UTF-8 in C#\n\nNote: ann@example.com wants lodash@4, a[no], #[test],\n\
                    /usr/bin, high-5 and https://example.com/a/1#top fixed.";
        assert_eq!(without_directives(text), text);
    }
}
