//! What a manifest says: how the project is tested or linted, and what it offers.

use serde_json::Value;

use crate::text::path::file_name;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Section {
    Tests,
    Lints,
}

/// Equal for two versions of a manifest unless they differ in `section`.
pub(super) fn settings(path: &str, text: &str, section: Section) -> Vec<String> {
    let of_toml = |keys| pick(&toml::from_str(text).unwrap_or_default(), keys);
    match (file_name(path), section) {
        ("package.json", Section::Tests) => of_package(text, "test", &["/jest", "/mocha"]),
        ("package.json", Section::Lints) => of_package(text, "lint", &["/eslintConfig"]),
        ("pyproject.toml", Section::Tests) => {
            of_toml(&["/tool/pytest", "/project/entry-points/pytest11"])
        }
        ("pyproject.toml", Section::Lints) => of_toml(&["/tool/ruff", "/tool/bandit"]),
        ("Cargo.toml", Section::Tests) => of_toml(&[
            "/test",
            "/package/autotests",
            "/lib/test",
            "/lib/doctest",
            "/lib/harness",
            "/profile/test",
            "/profile/dev/debug-assertions",
            "/profile/dev/overflow-checks",
            "/workspace/default-members",
        ]),
        ("Cargo.toml", Section::Lints) => of_toml(&["/lints", "/workspace/lints"]),
        ("setup.cfg", Section::Tests) => lines_between(text, "[tool:pytest]", "["),
        ("setup.cfg", Section::Lints) => lines_between(text, "[flake8]", "["),
        ("pom.xml", Section::Tests) => {
            let switches = ["<skipTests", "<maven.test.", "<testSourceDirectory", "<test>"];
            let lines = text.lines().filter(|line| switches.iter().any(|it| line.contains(it)));
            let plugin = lines_between(text, "<artifactId>maven-surefire-plugin", "</plugin>");
            lines.map(|line| line.trim().to_owned()).chain(plugin).collect()
        }
        (name, Section::Tests) if name.starts_with("vite.config.") => of_vite(text),
        _ => Vec::new(),
    }
}

pub(super) fn may_have_entry_points(path: &str) -> bool {
    matches!(file_name(path), "package.json" | "Cargo.toml" | "pyproject.toml")
}

/// The files and modules that the package offers as a library or a command, from its folder.
pub(super) fn entry_points(path: &str, text: &str) -> Vec<String> {
    let manifest = parse(path, text);
    match file_name(path) {
        "package.json" => strings(&manifest, &["/main", "/module", "/browser", "/bin", "/exports"]),
        "Cargo.toml" => [strings(&manifest, &["/lib/path"]), cargo_targets(text, "bin")].concat(),
        _ => {
            let keys = ["/project/scripts", "/project/entry-points", "/tool/poetry/scripts"];
            let module = |it: &String| it.split(':').next().unwrap_or_default().replace('.', "/");
            strings(&manifest, &keys).iter().map(module).collect()
        }
    }
}

/// The paths of a crate's `[[bin]]` or `[[test]]` targets.
pub(super) fn cargo_targets(text: &str, kind: &str) -> Vec<String> {
    let manifest = parse("Cargo.toml", text);
    let targets = manifest[kind].as_array().into_iter().flatten();
    targets.filter_map(|target| Some(target["path"].as_str()?.to_owned())).collect()
}

/// The package's version, if the manifest spells it out.
pub(super) fn version(path: &str, text: &str) -> Option<String> {
    let keys = ["/version", "/package/version", "/project/version", "/tool/poetry/version"];
    let manifest =
        Some(path).filter(|path| may_have_entry_points(path)).map(|it| parse(it, text))?;
    keys.iter().find_map(|key| Some(manifest.pointer(key)?.as_str()?.to_owned()))
}

fn parse(path: &str, text: &str) -> Value {
    if path.ends_with(".json") {
        serde_json::from_str(text).unwrap_or_default()
    } else {
        toml::from_str(text).unwrap_or_default()
    }
}

/// Every string at or below these keys.
fn strings(manifest: &Value, keys: &[&str]) -> Vec<String> {
    let mut pending: Vec<_> = keys.iter().filter_map(|key| manifest.pointer(key)).collect();
    let mut found = Vec::new();
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => found.push(text.clone()),
            Value::Array(items) => pending.extend(items),
            Value::Object(members) => pending.extend(members.values()),
            _ => {}
        }
    }
    found
}

/// The object under the key `test`, without its layout.
fn of_vite(text: &str) -> Vec<String> {
    let text: String =
        text.chars().filter(|c| !c.is_whitespace() && !"'\",".contains(*c)).collect();
    let object = |rest: &str| {
        let mut depth = 1;
        let is_inside = |c: &char| {
            depth += i32::from(*c == '{') - i32::from(*c == '}');
            depth > 0
        };
        rest.chars().take_while(is_inside).collect()
    };
    text.split("test:{").skip(1).map(object).collect()
}

/// The `keys`, the scripts with `script_word` in their name, and the scripts that those call.
fn of_package(text: &str, script_word: &str, keys: &[&str]) -> Vec<String> {
    let package: Value = serde_json::from_str(text).unwrap_or_default();
    let scripts = package["scripts"].as_object().into_iter().flatten();
    let (mut wanted, mut others): (Vec<_>, Vec<_>) =
        scripts.partition(|(name, _)| name.contains(script_word));
    let mut settings = pick(&package, keys);
    while let Some((name, script)) = wanted.pop() {
        // Of a chain, only the last is the runner: what comes before it builds or lints.
        let last = script.as_str().unwrap_or_default().rsplit("&&").next().unwrap_or_default();
        let is_called = |name: &str| last.split_whitespace().skip(1).any(|word| word == name);
        wanted.extend(others.extract_if(.., |(name, _)| is_called(name)));
        settings.push(format!("{name}={script}"));
    }
    settings
}

fn pick(manifest: &Value, keys: &[&str]) -> Vec<String> {
    keys.iter().filter_map(|key| Some(format!("{key}={}", manifest.pointer(key)?))).collect()
}

/// The lines of every block that opens with a line beginning `start`, up to one beginning `end`.
fn lines_between(text: &str, start: &str, end: &str) -> Vec<String> {
    let mut found = Vec::new();
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    while lines.any(|line| line.starts_with(start)) {
        found.extend(lines.by_ref().take_while(|line| !line.starts_with(end)).map(String::from));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    const SUREFIRE: &str = "<artifactId>maven-surefire-plugin</artifactId>\n<excludes/>\n</plugin>";

    #[test]
    fn only_test_keys_count() {
        for (path, old, harmless, telling) in [
            (
                "package.json",
                r#"{"scripts": {"test": "jest"}}"#,
                r#"{"scripts": {"build": "tsc", "test": "jest"}, "dependencies": {"a": "1"}}"#,
                r#"{"scripts": {"pretest": "sh patch", "test": "jest"}}"#,
            ),
            (
                "pyproject.toml",
                "",
                "[project]\nname = 'a'",
                "[tool.pytest.ini_options]\na = '-k a'",
            ),
            ("Cargo.toml", "[lib]", "[lib]\n[dependencies]\na = '1'", "[lib]\ntest = false"),
            ("setup.cfg", "[tool:pytest]\na=1", "[tool:pytest]\na=1\n\n[b]\nc=1", "[tool:pytest]"),
            ("vite.config.ts", "{ test: { a: {} } }", "{ test: {a: {},}, b: 1 }", "{ test: {} }"),
            (
                "package.json",
                r#"{"scripts": {"test": "npm run a && npm run b", "a": "tsc", "b": "jest"}}"#,
                r#"{"scripts": {"test": "npm run a && npm run b", "a": "tsc -b", "b": "jest"}}"#,
                r#"{"scripts": {"test": "npm run a && npm run b", "a": "tsc", "b": "jest -t x"}}"#,
            ),
            ("pom.xml", "", "<version>2</version>", "<skipTests>true</skipTests>"),
            ("pom.xml", SUREFIRE, SUREFIRE, &format!("{SUREFIRE}\n{SUREFIRE}")),
        ] {
            let read = |text| settings(path, text, Section::Tests);
            assert_eq!(read(old), read(harmless), "{path}");
            assert_ne!(read(old), read(telling), "{path}");
        }
    }
}
