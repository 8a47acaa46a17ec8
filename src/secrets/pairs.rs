//! Reads the names and values in a file of settings, whatever its format.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::text::globs::is_listed;

/// A value, and the name that a file gives it.
#[derive(Debug, PartialEq, Eq)]
pub struct Pair {
    pub name: String,
    pub value: String,
}

/// The extensions of files that hold records or prose rather than settings.
const DATA: &str = "css csv htm html jsonl lock log map md ndjson rst sql svg tsv";

/// A line of a dotenv, ini or properties file, even one that is commented out.
static LINE: LazyLock<Regex> = LazyLock::new(|| {
    let start = r#"^[ \t#;-]*(?:(?:export|set|setenv|declare -x)[ \t]+)?(?://[^ \t\n=]*:)?"#;
    let pattern = format!(r#"(?m){start}([0-9A-Za-z_.-]+)[ \t]*[=:][ \t]*(.*)$"#);
    Regex::new(&pattern).expect("the pattern is valid")
});

/// An assignment of a quoted value in code, or an XML element. The first group that takes part is
/// the name, and the second is the value.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    let name = "([0-9A-Za-z_.-]+)";
    let quoted = r#"(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)')"#;
    let forms = [
        format!(r#"{name}["']?\]?(?:: ?(?:str|string))?[ \t]*(?:=>|:=|[:=])[ \t]*{quoted}"#),
        format!(r#"(?:define|setdefault)\([ \t]*["']{name}["'],[ \t]*{quoted}"#),
        format!(r"<{name}>([^<\n]+)</"),
    ];
    Regex::new(&forms.join("|")).expect("the pattern is valid")
});

impl Pair {
    pub fn new(name: &str, value: &str) -> Self {
        Self { name: name.into(), value: value.trim().into() }
    }
}

/// Whether the file's name says that it holds records or prose.
pub fn is_data(path: &Path) -> bool {
    is_listed(DATA, &extension(path))
}

/// The names and values in a file's decoded text. In a file with one of the `code_extensions`, a
/// value without quotes is an expression, and is left out.
pub fn pairs_in(path: &Path, text: &str, code_extensions: &str) -> Vec<Pair> {
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    let mut pairs = Vec::new();
    if let Some(document) = parse(&extension(path), text) {
        collect("", &document, &mut pairs);
    } else if is_data(path) {
        pairs.extend(in_single_record(text));
    } else if file.ends_with("netrc") {
        let words: Vec<_> = text.split_whitespace().collect();
        pairs.extend(words.iter().zip(words.iter().skip(1)).map(|(a, b)| Pair::new(a, b)));
        pairs.retain(|pair| pair.name == "password");
    } else if file.contains("pgpass") {
        let passwords = text.lines().filter_map(|line| line.splitn(5, ':').nth(4));
        pairs.extend(passwords.map(|it| Pair::new("password", it)));
    } else {
        if !is_listed(code_extensions, &extension(path)) {
            pairs.extend(in_lines(text));
        }
        pairs.extend(in_code(text));
    }
    pairs
}

/// If the file holds a single word, that word as a value with the file's name.
pub fn bare_token(path: &Path, text: &str) -> Option<Pair> {
    let token = text.trim();
    let is_one_word = !token.contains(char::is_whitespace) && !token.starts_with(['{', '[']);
    let name = path.file_name()?.to_string_lossy();
    (is_one_word && !token.trim_end_matches('=').contains('='))
        .then(|| Pair::new(name.trim_end_matches(".txt"), token))
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Parses a YAML, TOML or JSON document, if the text is one.
fn parse(extension: &str, text: &str) -> Option<Value> {
    let document: Option<Value> = match extension {
        "yaml" | "yml" => serde_saphyr::from_str(text).ok(),
        "toml" => toml::from_str(text).ok(),
        _ => serde_json::from_str(text).ok(),
    };
    document.filter(|it| it.is_object() || it.is_array())
}

/// Adds every string and number in `value` to `pairs`, each under its nearest key.
fn collect(name: &str, value: &Value, pairs: &mut Vec<Pair>) {
    match value {
        Value::String(text) => pairs.push(Pair::new(name, text)),
        Value::Number(number) => pairs.push(Pair::new(name, &number.to_string())),
        Value::Array(items) => items.iter().for_each(|item| collect(name, item, pairs)),
        Value::Object(fields) => {
            // Kubernetes and Postman write a variable as an object.
            let given = ["name", "key"].iter().find_map(|key| fields.get(*key)?.as_str());
            for (key, field) in fields {
                collect(given.filter(|_| key == "value").unwrap_or(key), field, pairs);
            }
        }
        Value::Null | Value::Bool(_) => {}
    }
}

/// The pairs of a CSV file with a heading and one row, which is how AWS hands out a key.
fn in_single_record(text: &str) -> Vec<Pair> {
    let [names, values] = text.trim().lines().take(3).collect::<Vec<_>>()[..] else {
        return Vec::new();
    };
    let cells = names.split(',').zip(values.split(','));
    cells.map(|(name, value)| Pair::new(name.trim_matches('"'), value.trim_matches('"'))).collect()
}

fn in_lines(text: &str) -> impl Iterator<Item = Pair> {
    LINE.captures_iter(text).map(|groups| {
        let [name, rest] = groups.extract().1;
        Pair::new(name, unquoted(rest))
    })
}

/// The value at the start of `rest`, without its quotes or a comment after it.
fn unquoted(rest: &str) -> &str {
    let Some(quote) = rest.chars().next().filter(|it| "\"'`".contains(*it)) else {
        let comment_marks = [" #", "\t#", " ;"];
        return comment_marks.iter().fold(rest, |it, mark| it.split(mark).next().unwrap_or(it));
    };
    let inside = &rest[1..];
    let end = inside.match_indices(quote).find(|(at, _)| !inside[..*at].ends_with('\\'));
    end.map_or(inside, |(at, _)| &inside[..at])
}

fn in_code(text: &str) -> impl Iterator<Item = Pair> {
    ASSIGNMENT.captures_iter(text).filter_map(|groups| {
        let mut parts = groups.iter().skip(1).flatten();
        Some(Pair::new(parts.next()?.as_str(), parts.next()?.as_str()))
    })
}
