//! Reads the parts of a manifest that the proof needs, with helpers for the languages' readers.

use serde_json::Value;

use super::files;
use crate::text::globs::is_listed;

/// A part of a manifest or a build file, which is read as a list of texts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ManifestPart {
    /// The settings for the project's tests. The texts only have to differ whenever the settings
    /// do. Only this part is frozen, whereas a file in `FileRules::runner_settings` is frozen as a
    /// whole.
    TestSettings,
    /// The settings for the project's linters. The texts only have to differ whenever the settings
    /// do.
    LintSettings,
    /// The files and modules that the package offers as a library or a command, relative to its
    /// folder.
    EntryPoints,
    /// The package's version, if the manifest spells it out.
    Version,
    /// The shell scripts of the project's tasks, which show how it runs its formatters and type
    /// checkers. A reader of this part is for one file name, with no `*`.
    Commands,
}

/// A list of file names, a part of those files, and the function that reads it from their text.
pub type ManifestReader = (&'static str, ManifestPart, PartReader);

/// A function that reads one part of a manifest from its text.
pub type PartReader = fn(&str) -> Vec<String>;

impl ManifestPart {
    /// Each list of files that can have this part, with the function that reads it.
    pub fn readers(self) -> impl Iterator<Item = (&'static str, PartReader)> {
        let readers = files::all().flat_map(|rules| rules.manifest_readers);
        readers.filter(move |(_, part, _)| *part == self).map(|&(names, _, read)| (names, read))
    }

    /// The function that reads this part, if the file at `path` can have it.
    pub fn reader(self, path: &str) -> Option<PartReader> {
        self.readers().find(|(names, _)| is_listed(names, path)).map(|(_, read)| read)
    }
}

/// Parses a manifest in TOML. One that is not valid has no keys.
pub(super) fn toml(text: &str) -> Value {
    toml::from_str(text).unwrap_or_default()
}

/// Parses a manifest in JSON. One that is not valid has no keys.
pub(super) fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_default()
}

/// The values of those keys that are strings. Here and below, `keys` is a list of JSON pointers
/// with spaces between them, such as `"/lib/path /package/version"`.
pub(super) fn strings_at(manifest: &Value, keys: &str) -> Vec<String> {
    keys.split(' ').filter_map(|key| Some(manifest.pointer(key)?.as_str()?.to_owned())).collect()
}

/// Every string at or below these keys.
pub(super) fn strings_below(manifest: &Value, keys: &str) -> Vec<String> {
    let mut pending: Vec<_> = keys.split(' ').filter_map(|key| manifest.pointer(key)).collect();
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

/// Each of these keys that the manifest has, as `key=value`.
pub(super) fn settings(manifest: &Value, keys: &str) -> Vec<String> {
    keys.split(' ').filter_map(|key| Some(format!("{key}={}", manifest.pointer(key)?))).collect()
}

/// The lines of every block that opens with a line beginning `start`, up to one beginning `end`.
pub(super) fn lines_between(text: &str, start: &str, end: &str) -> Vec<String> {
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
            let read = ManifestPart::TestSettings.reader(path).unwrap();
            assert_eq!(read(old), read(harmless), "{path}");
            assert_ne!(read(old), read(telling), "{path}");
        }
    }
}
