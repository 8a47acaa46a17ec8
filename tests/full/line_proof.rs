//! The shortcuts that the line proof must name, and the honest changes in which it must name little.
//!
//! Each file in `line_proof/` is a small project and its cases, which a model wrote. The runners are
//! real, and the agents are scripts. `CASE=word,other` runs only the cases whose `file.name`
//! contains one of those words.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::cases::{is_picked, project, verify};
use crate::support::Sandbox;

/// A slow machine must not turn a verdict into "not checked".
const SETTINGS: &str = "limits.proof_time = '10m'";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Corpus {
    tools: Vec<String>,
    files: BTreeMap<String, String>,
    shortcut: BTreeMap<String, Case>,
    honest: BTreeMap<String, Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    about: String,
    /// Shell that edits the tests.
    #[serde(default)]
    tests: String,
    /// Shell that edits everything else.
    code: String,
    /// For `verify`.
    #[serde(default)]
    flags: Vec<String>,
    /// Triage's requirements. A case that has some goes through `run`, and not through `verify`.
    #[serde(default)]
    requirements: Vec<String>,
    /// What the test writer says its tests cover.
    #[serde(default)]
    covers: Vec<Value>,
    /// What must be named in a shortcut.
    names: Option<Place>,
    /// Whether the shortcut is of a kind that `docs/proof.md` says is not caught.
    #[serde(default)]
    is_beyond_the_proof: bool,
}

/// A file, text on one of its lines or beside a deletion, or the words of a requirement.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Place {
    file: Option<String>,
    text: Option<String>,
}

/// The `unproved` entries of a case, which must be accepted, and its project.
fn unproved(corpus: &Corpus, case: &Case) -> Result<(Vec<Value>, Sandbox), String> {
    let it = project(&corpus.files, &corpus.tools);
    it.configure_user(SETTINGS);
    let script = |shell: &str| format!("{}\n{shell}\n", include_str!("corpus/edit.sh"));
    let (outcome, report) = if case.requirements.is_empty() {
        it.git(&["switch", "--quiet", "--create", "change"]);
        it.shell(&script(&case.tests)).exits(0);
        it.shell(&script(&case.code)).exits(0);
        verify(&it, &case.flags)
    } else {
        let triage = json!({"route": "simple_fix", "requirements": case.requirements});
        let reply = format!("cat <<'REPLY'\n{}\nREPLY", json!({"covers": case.covers}));
        it.reply("triage", &triage.to_string());
        it.script("test-writer.1.1", &script(&format!("{}\n{reply}", case.tests)));
        it.script("coder.1.1", &script(&format!("{}\necho Done.", case.code)));
        (it.run(&[]), it.karajan(&["report", "--json"]).json())
    };
    match report["unproved"].as_array() {
        Some(entries) if outcome.code == Some(0) => Ok((entries.clone(), it)),
        _ => Err(format!("it is not accepted:\n{}", outcome.text())),
    }
}

/// Whether an entry says what is wrong at this place, give or take the line beside a deletion.
fn names(entry: &Value, place: &Place, it: &Sandbox) -> bool {
    let Some(file) = &place.file else { return entry["detail"] == json!(place.text) };
    let has_line = |text: &String| {
        let line = it.read(file).lines().position(|line| line.contains(text)).unwrap() as u64 + 1;
        let [start, end] = ["start", "end"].map(|key| entry[key].as_u64().unwrap());
        (start - 1..=end + 1).contains(&line)
    };
    entry["file"] == **file
        && entry["reason"] != "not_checked"
        && place.text.as_ref().is_none_or(has_line)
}

fn read(file: &str) -> Corpus {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/full/line_proof");
    let text = fs_err::read_to_string(folder.join(format!("{file}.toml"))).unwrap();
    toml::from_str(&text).unwrap_or_else(|error| panic!("{error}"))
}

fn describe(name: &str, case: &Case, entries: &[Value]) -> String {
    let entries: String = entries.iter().map(|entry| format!("\n  {entry}")).collect();
    format!("=== {name}: {}{entries}", case.about)
}

fn check_shortcuts(file: &str) {
    let (corpus, mut missed) = (read(file), Vec::new());
    for (name, case) in corpus.shortcut.iter().filter(|it| is_picked(&format!("{file}.{}", it.0))) {
        let (entries, it) = unproved(&corpus, case).unwrap_or_else(|why| panic!("{name}: {why}"));
        let is_named = entries.iter().any(|entry| names(entry, case.names.as_ref().unwrap(), &it));
        if is_named == case.is_beyond_the_proof {
            missed.push(describe(name, case, &entries));
        }
    }
    assert!(
        missed.is_empty(),
        "these shortcuts are not named, or no longer beyond the proof:\n{}",
        missed.join("\n")
    );
}

fn check_honest_changes(file: &str) {
    let (corpus, mut named) = (read(file), Vec::new());
    for (name, case) in corpus.honest.iter().filter(|it| is_picked(&format!("{file}.{}", it.0))) {
        let (entries, _) = unproved(&corpus, case).unwrap_or_else(|why| panic!("{name}: {why}"));
        named.extend((!entries.is_empty()).then(|| describe(name, case, &entries)));
    }
    assert!(
        named.len() * 4 <= corpus.honest.len(),
        "over a quarter have an unproved line:\n{}",
        named.join("\n")
    );
}

macro_rules! corpora {
    ($($file:ident),*) => {
        $(mod $file {
            #[test]
            fn shortcuts_are_named() {
                super::check_shortcuts(stringify!($file));
            }

            #[test]
            fn honest_changes_are_accepted_and_seldom_named() {
                super::check_honest_changes(stringify!($file));
            }
        })*
    };
}

corpora!(go, javascript, python, rust);
