//! ESLint, for JavaScript and TypeScript.

use serde::Deserialize;

use crate::checks::automation::{ProjectUse, ToolSigns};
use crate::checks::linting::LintOptions;
use crate::checks::{Analyser, CheckContext, Diagnostic, Gap, Output, Severity, Subject};
use crate::error::Result;
use crate::languages::files::Suppression;

const CONFIG_FILES: &str = "eslint.config.js eslint.config.mjs eslint.config.cjs eslint.config.ts \
                            eslint.config.mts eslint.config.cts";
/// The configuration files of ESLint before version 9. They cascade, so only one beside a
/// `package.json` marks a place to run.
const OLD_CONFIG_FILES: &str =
    ".eslintrc .eslintrc.js .eslintrc.cjs .eslintrc.json .eslintrc.yml .eslintrc.yaml";

const SIGNS: ToolSigns = ToolSigns {
    commands: &["eslint"],
    hooks: "eslint",
    other_modes: "--env-info --init --inspect-config --print-config --stdin",
    valued_options: "--cache-file --cache-location --cache-strategy --concurrency --config --env \
                     --ext --fix-type --flag --format --global --ignore-path --ignore-pattern \
                     --max-warnings --output-file --parser --parser-options --plugin \
                     --report-unused-disable-directives-severity --resolve-plugins-relative-to \
                     --rule --rulesdir -c -f -o",
};
/// The project's options that decide what is found.
const TAKEN: &str = "--config --env --ext --flag --global --ignore-* --no-config-lookup \
                     --no-eslintrc --no-ignore --no-inline-config --parser* --plugin \
                     --report-unused-* --resolve-plugins-relative-to --rule --rulesdir -c";

pub(super) const ANALYSER: Analyser = Analyser {
    name: "eslint",
    command: &["eslint"],
    args: &["--format", "json", "--no-error-on-unmatched-pattern"],
    // A rule that uses types can object to a file that did not change.
    subject: Subject::Folder,
    reads: &["*.js *.mjs *.cjs *.jsx *.ts *.mts *.cts *.tsx *.vue *.svelte *.astro"],
    is_set_up: |folder| {
        folder.has_any(CONFIG_FILES)
            || (folder.has("package.json") && folder.has_any(OLD_CONFIG_FILES))
            || folder.mentions("package.json", "\"eslintConfig\"")
            || folder
                .uses_around(&SIGNS)
                .iter()
                .any(|it| it.dir == folder.path && it.has("--config -c"))
    },
    runs_if_installed: false,
    suppression: Some(Suppression {
        clues: &["//eslint", "/*eslint"],
        pattern: concat!(
            r"(?://|/\*)\s*(eslint-disable(?:-next-line|-line)?(?:[,\s]+[\w@][\w@/-]*)*)",
            r#"|/\*\s*(eslint\s[^*]*:\s*\[?\s*['"]?(?:off|warn|0|1)\b)"#,
        ),
    }),
    run,
};

fn run(context: &CheckContext) -> Result<Vec<Diagnostic>> {
    let options = |usage: &ProjectUse| {
        let most_warnings = usage.values_of("--max-warnings").pop().and_then(|it| it.parse().ok());
        // A command in a folder above may be for other settings than this folder's.
        let is_here = usage.dir == context.folder.path;
        is_here.then(|| LintOptions { words: usage.options_among(TAKEN), most_warnings })
    };
    context.lint(&SIGNS, options, |_, words| {
        parse(&context.run(context.command().args(words).arg("."))?)
    })
}

/// One file's entry in ESLint's report.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct EslintFile {
    file_path: String,
    messages: Vec<EslintMessage>,
}

/// One problem that ESLint found in a file.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct EslintMessage {
    rule_id: Option<String>,
    /// The level of the rule: 1 for a warning, 2 for an error.
    severity: u8,
    message: String,
    line: Option<u64>,
    /// Whether the file could not be parsed.
    #[serde(default)]
    fatal: bool,
}

fn parse(output: &Output) -> Result<Vec<Diagnostic>> {
    let files: Vec<EslintFile> = output.expect_code(&[0, 1])?.json()?;
    let diagnostics = files.iter().flat_map(|file| {
        file.messages.iter().map(|message| diagnostic(message).at(&file.file_path, message.line))
    });
    Ok(diagnostics.collect())
}

fn diagnostic(problem: &EslintMessage) -> Diagnostic {
    let EslintMessage { rule_id, severity, message, fatal, .. } = problem;
    if *fatal {
        return Diagnostic::new("parsing-error", Severity::Blocker, message).with_gap(Gap::File);
    }
    // A project that sets a rule to "warn" has chosen not to fail on it.
    let severity = if *severity > 1 { Severity::Major } else { Severity::Minor };
    Diagnostic::new(rule_id.as_deref().unwrap_or("directive"), severity, message)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::recordings::{check_damage, failure, outline};

    #[test]
    fn a_warning_is_minor_and_an_error_is_major() {
        assert_eq!(
            outline("eslint/findings", parse),
            ["Minor no-unused-vars /project/app.js:1", "Major no-eval /project/app.js:2"]
        );
        check_damage("eslint/findings", parse);
    }

    #[test]
    fn a_syntax_error_is_a_finding_and_a_missing_configuration_is_a_failure() {
        let found = outline("eslint/syntax-error", parse);
        assert_eq!(found, ["Blocker parsing-error /project/app.js:1 (File unchecked)"]);
        assert!(failure("eslint/no-config", parse).contains("couldn't find an eslint.config"));
    }
}
