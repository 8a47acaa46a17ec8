//! Pyright, for Python's types.

use serde::Deserialize;
use serde_json::Value;

use crate::checks::automation::{ProjectUse, ToolSigns};
use crate::checks::type_checking::runs_in;
use crate::checks::{Analyser, Diagnostic, Output, Severity, Subject};
use crate::error::Result;

const SIGNS: ToolSigns = ToolSigns {
    commands: &["pyright"],
    hooks: "pyright",
    other_modes: "--createstub --verifytypes --watch -w",
    valued_options: "--createstub --level --project --pythonpath --pythonplatform --pythonversion \
                     --typeshedpath --venvpath --verifytypes -p -t -v",
};
const DROPPED: &str = "--dependencies --outputjson --stats --threads --verbose";

pub(super) const ANALYSER: Analyser = Analyser {
    name: "pyright",
    command: &["pyright"],
    args: &["--outputjson"],
    subject: Subject::Types(&SIGNS),
    reads: &["*.py *.pyi"],
    is_set_up: |folder| {
        let has_settings =
            folder.has("pyrightconfig.json") || folder.mentions("pyproject.toml", "[tool.pyright");
        runs_in(folder, &SIGNS, has_settings)
    },
    runs_if_installed: false,
    suppression: None,
    run: |context| {
        let arguments =
            |usage: &ProjectUse, paths| [usage.options_without(DROPPED), paths].concat();
        context.check_types(&SIGNS, arguments, |command| {
            let fails_on_warnings = command.args.iter().any(|it| it == "--warnings");
            parse(&context.run(command)?, fails_on_warnings)
        })
    },
};

/// The JSON that Pyright prints.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PyrightReport {
    general_diagnostics: Vec<PyrightMessage>,
}

/// One problem in Pyright's report.
#[derive(Deserialize)]
struct PyrightMessage {
    file: String,
    severity: String,
    message: String,
    rule: Option<String>,
    /// Its place, in which lines count from 0.
    #[serde(default)]
    range: Value,
}

fn parse(output: &Output, fails_on_warnings: bool) -> Result<Vec<Diagnostic>> {
    // The launcher from PyPI may print lines of its own first.
    let lines = output.expect_code(&[0, 1])?.stdout.lines().skip_while(|it| !it.starts_with('{'));
    let report = Output { stdout: lines.collect(), ..output.clone() };
    let diagnostic = |PyrightMessage { file, severity, message, rule, range }| {
        let severity = match severity.as_str() {
            "error" => Severity::Major,
            "warning" if fails_on_warnings => Severity::Major,
            "warning" => Severity::Minor,
            _ => return None,
        };
        let line = range["start"]["line"].as_u64().map(|line| line.saturating_add(1));
        Some(Diagnostic::new(rule.as_deref().unwrap_or("error"), severity, message).at(file, line))
    };
    let PyrightReport { general_diagnostics } = report.json()?;
    Ok(general_diagnostics.into_iter().filter_map(diagnostic).collect())
}
