//! Imports point down the list in `docs/architecture.md`, and children start in one place.

use regex::Regex;
use walkdir::WalkDir;

const LAYERS: &[&str] = &[
    "cli",
    "ui",
    "pipeline",
    "roles",
    "judge",
    "proof",
    "checks",
    "testing",
    "building",
    "change",
    "languages",
    "runner",
    "secrets",
    "syntax",
    "agents",
    "workspace",
    "sandbox",
    "store",
    "process",
    "config",
    "text",
    "error",
    "limits",
];

/// The path and the text of each source file that is in a module of `folder`.
fn sources(folder: &str) -> Vec<(String, String)> {
    let root = format!("{}/{folder}/", env!("CARGO_MANIFEST_DIR"));
    let paths = WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let names = paths.map(|path| path.strip_prefix(&root).unwrap().to_str().unwrap().to_owned());
    let names = names.filter(|name| name.ends_with(".rs") && name != "main.rs" && name != "mod.rs");
    names
        .map(|name| (name.clone(), fs_err::read_to_string(format!("{root}{name}")).unwrap()))
        .collect()
}

/// `prefix` is the path by which any file can name the modules of `folder`.
fn assert_imports_point_down(folder: &str, prefix: &str, modules: &[&str]) {
    // The unit tests of `syntax` get the real grammars through that one file.
    for (name, text) in sources(folder).into_iter().filter(|it| it.0 != "syntax/samples.rs") {
        let own = modules.iter().position(|it| name.split(['/', '.']).next() == Some(it));
        let own = own.unwrap_or_else(|| panic!("{folder}/{name} is in no layer"));
        let upwards = "super::".repeat(name.trim_end_matches("/mod.rs").split('/').count());
        let import =
            Regex::new(&format!(r"(?:\b{prefix}::|[^:]{upwards})(\w+|\{{[^}}]*\}})")).unwrap();
        for found in import.captures_iter(&text) {
            let mut words = found[1].split(|c: char| !c.is_alphabetic() && c != '_');
            let above = words.find(|word| modules[..own].contains(word));
            assert_eq!(above, None, "{folder}/{name} imports from above");
        }
    }
}

#[test]
fn imports_point_down() {
    assert_imports_point_down("src", "crate", LAYERS);
}

#[test]
fn only_the_process_layer_starts_children() {
    let import = Regex::new(r"(?m)^use std::process::.*\bCommand\b").unwrap();
    for (name, text) in sources("src").into_iter().filter(|(name, _)| !name.starts_with("process/"))
    {
        let product = text.split("#[cfg(test)]\nmod").next().unwrap();
        assert!(
            !import.is_match(product) && !product.contains("std::process::Command::new"),
            "{name}"
        );
    }
}

#[test]
fn time_is_measured_by_the_clock_that_leaves_out_suspensions() {
    for (name, text) in sources("src").into_iter().filter(|(name, _)| !name.starts_with("process/"))
    {
        let product = text.split("#[cfg(test)]\nmod").next().unwrap();
        let is_fine = name.ends_with("tests.rs") || !product.contains("Instant::now");
        assert!(is_fine, "{name}: use `process::Moment`");
    }
}

/// The layers that read files which a child could have replaced.
const READ_CHILDRENS_FILES: &[&str] = &[
    "judge",
    "proof",
    "checks",
    "testing",
    "building",
    "change",
    "languages",
    "runner",
    "secrets",
    "syntax",
    "agents",
];

/// The files of those layers that open a path by themselves, and whose it is.
const OWN_READERS: &[(&str, &str)] = &[
    ("agents/clis/claude_state.rs", "the user's settings"),
    ("agents/clis/gemini.rs", "the user's settings"),
    ("agents/launch.rs", "a new folder, and what `Confined` has resolved"),
    ("checks/security/gitleaks.rs", "what `Confined` has resolved"),
    ("checks/request.rs", "Karajan's cache"),
    ("judge/baseline.rs", "Karajan's cache"),
    ("runner/live.rs", "a test's own file"),
    ("secrets/copied.rs", "the user's checkout"),
    ("building/missing.rs", "the user's checkout"),
    ("building/mod.rs", "Karajan's state"),
    ("languages/javascript/workspace.rs", "a copy that was just made"),
    ("languages/python/dependencies/install.rs", "the user's checkout"),
    ("languages/python/virtualenv.rs", "the user's checkout, and a new folder"),
    ("testing/history.rs", "the run's folder"),
];

#[test]
fn the_files_of_children_are_opened_only_through_confined() {
    let calls =
        r"read_json|text::read|fs(_err)?::(read|read_to_string|write|copy)|File::(open|create)";
    let opening = Regex::new(&format!(r"\b({calls}|OpenOptions::new|File::options)\(")).unwrap();
    for (name, text) in sources("src") {
        let is_checked =
            READ_CHILDRENS_FILES.iter().any(|folder| name.starts_with(&format!("{folder}/")))
                && !["tests.rs", "recordings.rs", "samples.rs"].iter().any(|it| name.ends_with(it))
                && !name.contains("/tests/")
                && OWN_READERS.iter().all(|(file, _)| *file != name);
        let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        assert!(!(is_checked && opening.is_match(product)), "{name}: use `Workspace::files`");
    }
}
