//! The rules for the source's layout and names that `docs/architecture.md` states.

use std::collections::BTreeMap;

use regex::{Regex, regex};
use walkdir::WalkDir;

/// The modules of `src/`, from the top down. A module may import only those after it.
const LAYERS: &str = "cli ui pipeline roles judge proof checks testing building change languages \
                      runner secrets syntax agents workspace sandbox store process config text \
                      error limits";

/// A Rust file of the product, without its unit tests.
struct SourceFile {
    /// The path from `src/`.
    path: String,
    text: String,
}

impl SourceFile {
    fn layer(&self) -> &str {
        self.path.split(['/', '.']).next().unwrap()
    }

    /// The folder in which the files of this module's children are, with a final slash.
    fn module_folder(&self) -> String {
        let path = &self.path;
        let folder = path.strip_suffix("mod.rs").or(path.strip_suffix("main.rs"));
        folder.map_or_else(|| path.replace(".rs", "/"), String::from)
    }

    /// The lines that are not comments.
    fn code(&self) -> impl Iterator<Item = &str> {
        self.text.lines().filter(|line| !line.trim_start().starts_with("//"))
    }
}

/// Every file of `src/` that is built into the binary.
fn sources() -> Vec<SourceFile> {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/src/");
    let (mut files, mut test_modules) = (Vec::new(), Vec::new());
    for entry in WalkDir::new(root).sort_by_file_name() {
        let path = entry.unwrap().path().to_str().unwrap()[root.len()..].to_owned();
        if !path.ends_with(".rs") {
            continue;
        }
        let text = fs_err::read_to_string(format!("{root}{path}")).unwrap();
        let inline_tests = regex!(r"(?ms)^#\[cfg\(test\)\]\n(pub\S* )?mod \w+ \{$.*?^\}$");
        let file = SourceFile { path, text: inline_tests.replace_all(&text, "").into() };
        let declaration = regex!(r"#\[cfg\((?:all\()?test\b.*\n(?:#.*\n)*(?:pub\S* )?mod (\w+);");
        for module in declaration.captures_iter(&text) {
            let stem = file.module_folder() + &module[1];
            test_modules.extend([format!("{stem}.rs"), format!("{stem}/")]);
        }
        files.push(file);
    }
    files.retain(|file| !test_modules.iter().any(|module| file.path.starts_with(module)));
    assert!(files.iter().any(|file| file.path == "main.rs"));
    files
}

#[track_caller]
fn assert_none(rule: &str, breaches: &[String]) {
    assert!(breaches.is_empty(), "{rule}:\n{}\n", breaches.join("\n"));
}

/// Each line of code in `files` that `pattern` matches, with its file's path.
fn matches(files: impl IntoIterator<Item = SourceFile>, pattern: &Regex) -> Vec<String> {
    let lines_of = |file: SourceFile| {
        let lines = file.code().filter(|line| pattern.is_match(line));
        lines.map(|line| format!("{}: {}", file.path, line.trim())).collect::<Vec<_>>()
    };
    files.into_iter().flat_map(lines_of).collect()
}

#[test]
fn imports_point_down() {
    let layers: Vec<_> = LAYERS.split(' ').collect();
    let mut breaches = Vec::new();
    for file in sources().iter().filter(|file| file.path != "main.rs") {
        let own = layers.iter().position(|layer| *layer == file.layer());
        let above = &layers[..own.unwrap_or_else(|| panic!("{} is in no layer", file.path))];
        let upwards = "super::".repeat(file.module_folder().matches('/').count());
        let import = Regex::new(&format!(r"(?:\bcrate::|[^:]{upwards})(\w+|\{{[^;]*\}})")).unwrap();
        for found in import.captures_iter(&file.code().collect::<Vec<_>>().join("\n")) {
            let words = found[1].split(|c: char| !c.is_alphabetic() && c != '_');
            let names = words.filter(|word| above.contains(word));
            breaches.extend(names.map(|name| format!("{} imports {name}", file.path)));
        }
    }
    assert_none("a layer may import only those below it", &breaches);
}

/// The names of languages, and of their runners, package managers and files.
const LANGUAGE_WORDS: &str = r"python\d?|py|pyi|pytest|unittest|django|conftest|pyproject|tox|pip|uv|poetry|venv|virtualenv|pypi
    |rust|rustc|rustup|cargo|nextest|libtest
    |javascript|typescript|[cm]?[jt]sx?|node_modules|npm|npmrc|npx|pnpm|yarn|bun|deno|jest|vitest|mocha|tsc|package\.json
    |golang|gopath|go\.(mod|sum|work)|go\ test|_test\.go
    |java|kotlin|scala|maven|mvn|gradle|surefire|pom\.xml
    |ruby|rb|rspec|minitest|gemfile|bundler|php|phpunit|composer|cmake\w*|ctest|gtest|csproj|dotnet";

/// The code outside the language folders that may use those names, and why.
const KNOWS_LANGUAGES: &[(&str, &str)] = &[
    ("checks/quality/", "an analyser is made for a language"),
    ("checks/security/", "an analyser is made for a language"),
    ("checks/sonar/", "an analyser is made for a language"),
    ("agents/clis/", "an agent CLI is itself installed and started as a package"),
    ("secrets/patterns.rs", "a registry's token can stand in a project of any language"),
    ("secrets/secrecy.rs", "so can a registry's file of credentials"),
];

#[test]
fn only_a_languages_folder_knows_that_language() {
    let is_neutral = |file: &SourceFile| {
        let is_pack = file.layer() == "languages" && file.path.matches('/').count() > 1;
        !is_pack && !KNOWS_LANGUAGES.iter().any(|(start, _)| file.path.starts_with(start))
    };
    let files = sources().into_iter().filter(is_neutral).map(|file| {
        // Left out: the list of the languages' folders, and what is about Karajan's own build.
        let own = regex!(r#"(?ms)^languages! \{.*?\}|env!\("\w+"\)|#\[(repr|path)\b.*?\]"#);
        SourceFile { text: own.replace_all(&file.text, "").into(), ..file }
    });
    let names = format!(
        r#"(^|[^a-zA-Z])((?ix){LANGUAGE_WORDS})([^a-zA-Z]|[A-Z][a-z]|$)|"rs"|\.rs\b|"go"|\bGo\b"#
    );
    let breaches = matches(files, &Regex::new(&names).unwrap());
    assert_none("move this into src/languages/NAME/, behind a field of `Language`", &breaches);
}

#[test]
fn no_language_imports_another() {
    let folders = crate::support::conformance::language_folders().join("|");
    let import = Regex::new(&format!(r"\b(languages|super)::\{{?({folders})::")).unwrap();
    assert_none("use `languages::ALL`, or the shared code", &matches(sources(), &import));
}

#[test]
fn each_type_has_a_name_of_its_own_and_a_doc_comment() {
    let definition = regex!(
        r"(?m)^(.*)\n(?: *#\[.*\n)*(?: *(?:pub\S* )?(?:struct|enum|trait)|(?:pub\S* )?type) ([A-Z]\w*)"
    );
    let (mut places, mut breaches) = (BTreeMap::new(), Vec::new());
    for file in sources() {
        for found in definition.captures_iter(&file.text) {
            let name = found[2].to_owned();
            if !found[1].trim_start().starts_with("///") {
                breaches.push(format!("{}: {name} has no doc comment", file.path));
            }
            if let Some(other) = places.insert(name.clone(), file.path.clone()) {
                breaches.push(format!("{}: {name} is also a type in {other}", file.path));
            }
        }
    }
    assert!(places.contains_key("Language"));
    assert_none("say what each type is, and give one name one meaning", &breaches);
}

#[test]
fn only_the_process_layer_starts_children() {
    let files = sources().into_iter().filter(|file| file.layer() != "process");
    let start = regex!(r"^use std::process::.*\bCommand\b|std::process::Command::new");
    assert_none("start children through `process`", &matches(files, start));
}

#[test]
fn time_is_measured_by_the_clock_that_leaves_out_suspensions() {
    let files = sources().into_iter().filter(|file| file.layer() != "process");
    assert_none("use `process::Moment`", &matches(files, regex!("Instant::now")));
}

/// The layers that read files which a child could have replaced.
const READ_CHILDRENS_FILES: &str =
    "judge proof checks testing building change languages runner secrets syntax agents";

/// The files of those layers that open a path by themselves, and whose file that is.
const OWN_READERS: &[(&str, &str)] = &[
    ("agents/account.rs", "the user's settings"),
    ("agents/clis/claude_state.rs", "the user's settings"),
    ("agents/clis/codex_settings.rs", "the user's settings"),
    ("agents/clis/gemini.rs", "the user's settings"),
    ("agents/clis/qwen_files.rs", "what `Confined` has resolved"),
    ("agents/launch.rs", "a new folder, and what `Confined` has resolved"),
    ("checks/security/gitleaks.rs", "what `Confined` has resolved"),
    ("checks/request.rs", "Karajan's cache"),
    ("judge/cache.rs", "Karajan's cache"),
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
    let calls = r"text::read|fs(_err)?::(read|read_to_string|write|copy)|File::(open|create)";
    let opening = Regex::new(&format!(r"\b({calls}|OpenOptions::new|File::options)\(")).unwrap();
    let files = sources().into_iter().filter(|file| {
        READ_CHILDRENS_FILES.split(' ').any(|layer| layer == file.layer())
            && OWN_READERS.iter().all(|(path, _)| *path != file.path)
    });
    assert_none("use `Workspace::files`", &matches(files, &opening));
}

#[test]
fn the_map_lists_the_layers_in_their_order() {
    let page = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/architecture.md");
    let page = fs_err::read_to_string(page).unwrap();
    let rows = page.lines().filter(|line| line.starts_with("| `"));
    let cells = rows.map(|row| row.split('|').nth(1).unwrap());
    let names = cells.flat_map(|cell| regex!(r"`(\w+)").captures_iter(cell));
    assert_eq!(names.map(|name| name[1].to_owned()).collect::<Vec<_>>().join(" "), LAYERS);
}
