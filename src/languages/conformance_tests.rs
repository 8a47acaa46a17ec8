//! The conformance suite expects less of a language whose `conformance.toml` says that it lacks
//! something. That claim has to be true of its [`Language`].

use serde::Deserialize;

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
            let mut parts = language.files.manifests.iter().map(|(_, part, _)| part);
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
