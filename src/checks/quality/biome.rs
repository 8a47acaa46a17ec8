//! Biome's linter, for JavaScript, TypeScript, JSON and CSS.

use regex::regex;

use super::formatters::biome::{FORMATTER, settings_in};
use crate::checks::automation::{ProjectUse, ToolSigns};
use crate::checks::linting::LintOptions;
use crate::checks::{Analyser, CheckContext, Diagnostic, Folder, Gap, Output, Severity, Subject};
use crate::error::Result;
use crate::languages::files::Suppression;

const SIGNS: ToolSigns = ToolSigns {
    commands: &["biome lint", "biome check", "biome ci"],
    hooks: "biome-check biome-ci biome-lint",
    other_modes: "--suppress --watch",
    valued_options: "--config-path --diagnostic-level --linter-enabled --max-diagnostics --only \
                     --reporter --since --skip",
};

pub(super) const ANALYSER: Analyser = Analyser {
    name: "biome",
    command: &["biome"],
    // Its JSON report differs from one version to the next.
    args: &["lint", "--reporter=github", "--max-diagnostics=none", "--no-errors-on-unmatched"],
    subject: Subject::Folder,
    reads: &[FORMATTER.reads],
    is_set_up,
    runs_if_installed: false,
    suppression: Some(Suppression {
        clues: &["biome-ignore"],
        pattern: r"(?://|/\*)\s*(biome-ignore(?:-all|-start)?(?:\s+lint[\w/]*)+)",
    }),
    run,
};

/// Settings count unless the project's commands use Biome only to format.
fn is_set_up(folder: &Folder) -> bool {
    let mut uses = folder.uses_around(&SIGNS);
    uses.retain(lints);
    uses.iter().any(|it| it.dir == folder.path)
        || (settings_in(folder).is_some()
            && (!uses.is_empty() || folder.uses_around(&FORMATTER.signs).is_empty()))
}

fn lints(usage: &ProjectUse) -> bool {
    usage.values_of("--linter-enabled") != ["false"]
}

fn run(context: &CheckContext) -> Result<Vec<Diagnostic>> {
    let options = |usage: &ProjectUse| {
        let is_here = usage.dir == context.folder.path;
        let taken = if is_here { "--config-path --only --skip" } else { "--only --skip" };
        let most_warnings = usage.has("--error-on-warnings").then_some(0);
        lints(usage).then(|| LintOptions { words: usage.options_among(taken), most_warnings })
    };
    context.lint(&SIGNS, options, |_, words| {
        parse(&context.run(context.command().args(words).arg("."))?)
    })
}

fn parse(output: &Output) -> Result<Vec<Diagnostic>> {
    let entry =
        regex!(r"(?m)^::(error|warning) title=([^,]*),file=(.*?),line=([0-9]+),[^:]*::(.*)$");
    let diagnostic = |found: regex::Captures| {
        let (rule, message) = (&found[2], unescaped(&found[5]));
        let diagnostic = match (rule, &found[1]) {
            ("parse", _) => Diagnostic::new(rule, Severity::Blocker, message).with_gap(Gap::File),
            (_, "error") => Diagnostic::new(rule, Severity::Major, message),
            _ => Diagnostic::new(rule, Severity::Minor, message),
        };
        diagnostic.at(unescaped(&found[3]), found[4].parse().ok())
    };
    let found: Vec<_> =
        entry.captures_iter(&output.expect_code(&[0, 1])?.stdout).map(diagnostic).collect();
    if output.code != 0 && found.is_empty() { Err(output.failure()) } else { Ok(found) }
}

/// The text without the escapes of GitHub's workflow commands.
fn unescaped(text: &str) -> String {
    let escapes = [("%0A", "\n"), ("%0D", ""), ("%2C", ","), ("%3A", ":"), ("%25", "%")];
    escapes.iter().fold(text.into(), |text, (escape, plain)| text.replace(escape, plain))
}
