//! Checks what the compiler cannot ask of a language: that it has no catch-all arm, and that it
//! really lacks whatever its `conformance.toml` says it lacks.

use regex::regex;
use serde::Deserialize;
use walkdir::WalkDir;

use super::{ALL, FOLDERS, Language, ManifestPart};

/// The part of a `conformance.toml` that says what its language lacks.
#[derive(Deserialize)]
struct DeclaredLimits {
    #[serde(default)]
    lacks: Vec<String>,
}

fn has(language: &Language, capability: &str) -> bool {
    match capability {
        "grammar" => !language.grammars.is_empty(),
        "runner" => !language.testing.runners.is_empty(),
        "runner_settings" => {
            let mut parts = language.files.manifest_readers.iter().map(|(_, part, _)| part);
            !language.files.runner_settings.is_empty()
                || parts.any(|part| matches!(part, ManifestPart::TestSettings))
        }
        unknown => panic!("`lacks` has the unknown entry {unknown:?}"),
    }
}

/// The reverse needs no test here: a language that hides a limit fails the suite itself.
#[test]
fn a_language_lacks_all_that_its_conformance_data_says() {
    for (folder, language) in FOLDERS.iter().zip(ALL) {
        let path =
            format!("{}/src/languages/{folder}/conformance.toml", env!("CARGO_MANIFEST_DIR"));
        let text = fs_err::read_to_string(&path)
            .expect("`cargo test --test quick conformance` says what to write in this file");
        for capability in toml::from_str::<DeclaredLimits>(&text).unwrap().lacks {
            assert!(!has(language, &capability), "remove {capability:?} from `lacks` in {path}");
        }
    }
}

/// With a catch-all arm, a language would get an empty list for each new kind without being asked.
#[test]
fn a_language_names_every_kind_of_convention_term_and_error_pattern() {
    let table =
        regex!(r"(?s)\n    (conventions|terms|error_patterns): \|\w+\| match \w+ \{(.*?)\n    \},");
    let catch_all = regex!(r"(?m)(^|\|)\s*[a-z_]\w* =>");
    for folder in FOLDERS {
        let files = WalkDir::new(format!("{}/src/languages/{folder}", env!("CARGO_MANIFEST_DIR")));
        let texts = files.into_iter().flat_map(|it| fs_err::read_to_string(it.unwrap().path()));
        let source: String = texts.collect();
        let tables = Vec::from_iter(table.captures_iter(&source));
        let form = "`conventions`, `terms` and `error_patterns` as `|kind| match kind { … }`";
        assert_eq!(tables.len(), 3, "in {folder}, write each of {form}");
        for table in tables {
            let field = &table[1];
            assert!(!catch_all.is_match(&table[2]), "`{field}` of {folder} has a catch-all arm");
        }
    }
}
