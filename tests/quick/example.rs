//! The run that `docs/example.md` shows. The page's commands are run here, so its screens are real.

use std::path::Path;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use regex::Regex;

use crate::support::{Sandbox, assert_current};

const MANIFEST: &str = r#"[package]
name = "durations"
version = "0.1.0"
edition = "2021"

[workspace]
"#;

const OLD_CODE: &str = r#"/// Parses a duration such as "90s" or "2h" into seconds.
pub fn parse(text: &str) -> Option<u64> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = match &text[number.len()..] {
        "s" => 1,
        "m" => 60,
        "h" => 3600,
        _ => return None,
    };
    number.parse::<u64>().ok()?.checked_mul(unit)
}
"#;

const OLD_TESTS: &str = r#"use durations::parse;

#[test]
fn reads_one_unit() {
    assert_eq!(parse("90s"), Some(90));
    assert_eq!(parse("2h"), Some(7200));
}

#[test]
fn rejects_empty_text() {
    assert_eq!(parse(""), None);
}
"#;

const NEW_TEST: &str = r#"
#[test]
fn adds_up_several_units() {
    assert_eq!(parse("1h30m"), Some(5400));
    assert_eq!(parse("2m5s"), Some(125));
    assert_eq!(parse("1h30"), None);
}
"#;

/// How the coder's two attempts add up the parts. The first takes empty text for 0.
const FIRST_SUM: &str = "try_fold(0, |total, part| part?.checked_add(total))";
const SECOND_SUM: &str = "reduce(|total, part| total?.checked_add(part?))?";

const NOTES: &str = r#"{"verdict": "request_changes", "summary": "An old test fails.", "findings": [
    {"severity": "major", "file": "src/lib.rs", "line": 3,
     "message": "Empty text has no parts, so the sum is 0. Return None for it."}]}"#;

const APPROVAL: &str = r#"{"verdict": "approve", "findings": [],
    "summary": "The parts are added up without overflow, and empty text is still rejected."}"#;

fn new_code(sum: &str) -> String {
    let start = format!(
        r#"/// Parses a duration such as "90s" or "1h30m" into seconds.
pub fn parse(text: &str) -> Option<u64> {{
    text.split_inclusive(char::is_alphabetic)
        .map(parse_part)
        .{sum}
}}

fn parse_part(text: &str) -> Option<u64> {{
"#
    );
    start + OLD_CODE.splitn(3, '\n').last().unwrap()
}

fn writes(path: &str, text: &str, reply: &str) -> String {
    format!("printf %s {} >{path}; echo '{reply}'", shell_words::quote(text))
}

/// The project, with an agent whose first attempt at the code breaks an old test.
fn project() -> Sandbox {
    let it = Sandbox::new(&[
        ("Cargo.toml", MANIFEST),
        (".gitignore", "/target\n/Cargo.lock\n"),
        ("src/lib.rs", OLD_CODE),
        ("tests/parse.rs", OLD_TESTS),
    ]);
    let config = "../home/.config/karajan/config.toml";
    let tests = format!("{OLD_TESTS}{NEW_TEST}");
    it.link(Path::new(env!("CARGO_BIN_EXE_karajan")))
        .write(config, it.read(config).replace("fake", "scripted"))
        // A busy machine must not run out of time, which would change the screens.
        .configure_user("limits.proof_time = '10m'")
        .script("test-writer", &writes("tests/parse.rs", &tests, "Added a test of several units."))
        .script("coder.1.1", &writes("src/lib.rs", &new_code(FIRST_SUM), "It adds up the parts."))
        .reply("reviewer.1.1", NOTES)
        .script(
            "coder",
            &writes("src/lib.rs", &new_code(SECOND_SUM), "Empty text is rejected again."),
        )
        .reply("reviewer", APPROVAL);
    it
}

/// Replaces what differs from one run to the next with the placeholders that the page explains.
fn with_placeholders(text: &str) -> String {
    let patterns = [
        (r"\d{8}-\d{6}-[0-9a-f]{5}", "<id>"),
        (r"\b[0-9a-f]{40}\b|\b[0-9a-f]{12}\b", "<hash>"),
        (r"(?m)^  index [0-9a-f.]+", "  index <hash>..<hash>"),
        // Only after a comma or in a table, since the project's own text has durations too.
        (r"(, |\| )(\d+m )?\d+(\.\d)?s\b", "$1<time>"),
        (r"(?m) +$", ""),
    ];
    patterns.iter().fold(text.to_owned(), |text, (pattern, placeholder)| {
        Regex::new(pattern).unwrap().replace_all(&text, *placeholder).into_owned()
    })
}

/// Runs each line of `block` that begins with `$ `, and returns those lines with their output.
fn replay(it: &Sandbox, block: &str) -> String {
    let run = |command| {
        let output = it.shell(&format!("{command} 2>&1")).exits(0).stdout;
        format!("$ {command}\n{}", with_placeholders(&output))
    };
    block.lines().filter_map(|line| line.strip_prefix("$ ")).map(run).collect()
}

/// The page's `console` blocks are replayed in order. Its `text` blocks quote parts of those.
#[test]
fn the_worked_example_is_current() {
    let it = project();
    let path = "docs/example.md";
    let page = fs_err::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap();
    let (mut fresh, mut copied) = (String::new(), 0);
    let (mut screens, mut quotes) = (String::new(), Vec::new());
    let mut events = Parser::new(&page).into_offset_iter();
    while let Some((event, _)) = events.next() {
        let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) = event else { continue };
        let (_, range) = events.next().unwrap();
        match &*language {
            "console" => {
                let screen = replay(&it, &page[range.clone()]);
                fresh += &page[copied..range.start];
                fresh += &screen;
                screens += &screen;
                copied = range.end;
            }
            "text" => quotes.push(&page[range]),
            other => panic!("{path} has a `{other}` block, which nothing checks"),
        }
    }
    assert_current(path, &(fresh + &page[copied..]));
    for quote in quotes {
        assert!(screens.contains(quote), "{path} quotes lines that were not printed:\n{quote}");
    }
    assert_eq!(it.roles(), "triage test-writer coder reviewer coder reviewer");
    assert_eq!(it.read("src/lib.rs"), new_code(SECOND_SUM));
}
