//! clippy, for Rust.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::checks::automation::{ProjectUse, ToolSigns};
use crate::checks::linting::LintOptions;
use crate::checks::{Analyser, CheckContext, Diagnostic, Folder, Gap, Output, Severity, Subject};
use crate::error::Result;
use crate::languages::files::Suppression;

const SIGNS: ToolSigns = ToolSigns {
    commands: &["cargo clippy"],
    hooks: "cargo-clippy clippy",
    other_modes: "--explain",
    valued_options: "--allow --bin --color --config --deny --example --exclude --features --forbid \
                     --jobs --manifest-path --message-format --package --profile --target \
                     --target-dir --test --warn -A -D -F -W -Z -j -p",
};
const TARGETS: &str = "--all-targets --benches --bins --examples --tests";
/// The options that hold only in the folder of the project's command, since they name its parts.
const LOCAL: &str = "--all --bin --example --exclude --features --lib --no-default-features \
                     --package --test --workspace -F -p";
const LEVELS: &str = "--allow --deny --forbid --warn -A* -D* -W*";

pub(super) const ANALYSER: Analyser = Analyser {
    name: "clippy",
    command: &["cargo", "clippy"],
    args: &["--keep-going", "--message-format=json"],
    subject: Subject::Folder,
    reads: &["*.rs Cargo.toml"],
    is_set_up: |folder| folder.has("Cargo.toml") && folder.upwards().any(|it| uses_clippy(&it)),
    runs_if_installed: false,
    suppression: Some(Suppression {
        clues: &["[allow(", "[expect(", "[cfg_attr("],
        pattern: r"^#!?\[\s*(?:cfg_attr\([^\]]*?)?((?:allow|expect)\s*\([^)]*\))",
    }),
    run,
};

/// Whether the folder configures clippy or runs it.
fn uses_clippy(folder: &Folder) -> bool {
    folder.has_any("clippy.toml .clippy.toml")
        || folder.mentions("Cargo.toml", "lints.clippy")
        || ["src/lib.rs", "src/main.rs"].iter().any(|root| folder.mentions(root, "clippy::"))
        || folder.automates(&["clippy"])
        || !folder.uses_of(&SIGNS).is_empty()
}

fn run(context: &CheckContext) -> Result<Vec<Diagnostic>> {
    let options = |usage: &ProjectUse| options(usage, usage.dir == context.folder.path);
    context.lint(&SIGNS, options, |_, words| {
        let argv = [&context.check.argv, words].concat();
        let end = argv.iter().position(|word| word == "--").unwrap_or(argv.len());
        let (for_cargo, for_clippy) = argv.split_at(end);
        let names_targets = !words.is_empty()
            || context.has_option(&["--all-targets", "--lib", "--bins", "--bin", "--tests"]);
        let command = context
            .command_of(for_cargo)
            .args((!names_targets).then_some("--all-targets"))
            .arg("--")
            .args(for_clippy.iter().skip(1))
            // A denied lint would stop the build, and hide whatever depends on its crate.
            .arg("--cap-lints=warn");
        parse(&context.run(command)?)
    })
}

/// Cargo's options, then `--`, then the levels of the lints.
fn options(usage: &ProjectUse, is_here: bool) -> Option<LintOptions> {
    // Such a command is for another platform, or may be for another package.
    if usage.has("--manifest-path --target") || (!is_here && usage.has("--package -p")) {
        return None;
    }
    let local = if is_here { LOCAL } else { "" };
    let for_cargo = usage.options_among(&format!("--all-features {TARGETS} {local}"));
    let words = [for_cargo, vec!["--".into()], usage.options_among(LEVELS)].concat();
    Some(LintOptions { words, most_warnings: None })
}

/// A line of cargo's JSON output.
#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
enum ClippyEvent {
    CompilerMessage {
        manifest_path: PathBuf,
        message: CompilerMessage,
    },
    BuildFinished,
    #[serde(other)]
    Other,
}

/// A warning or an error of the compiler or of clippy.
#[derive(Deserialize)]
struct CompilerMessage {
    level: String,
    message: String,
    code: Option<RustcCode>,
    spans: Vec<RustcSpan>,
}

/// The name of a lint, or the code of a compiler error.
#[derive(Deserialize)]
struct RustcCode {
    code: String,
}

/// A place in the source that a message points at.
#[derive(Deserialize)]
struct RustcSpan {
    file_name: String,
    line_start: u64,
    is_primary: bool,
    expansion: Option<Box<MacroExpansion>>,
}

/// The use of a macro that produced the code at a span.
#[derive(Deserialize)]
struct MacroExpansion {
    span: RustcSpan,
}

fn parse(output: &Output) -> Result<Vec<Diagnostic>> {
    let mut diagnostics = Vec::new();
    let mut is_finished = false;
    // A procedural macro may print lines of its own.
    let lines = output.expect_code(&[0, 101])?.stdout.lines();
    for line in lines.filter(|line| line.starts_with("{\"reason\"")) {
        match serde_json::from_str(line).map_err(|error| output.unreadable(error))? {
            ClippyEvent::CompilerMessage { manifest_path, message } => {
                diagnostics.extend(diagnostic(&manifest_path, &message));
            }
            ClippyEvent::BuildFinished => is_finished = true,
            ClippyEvent::Other => {}
        }
    }
    // The build can fail in a dependency, a build script or clippy's own settings.
    if output.code != 0 && diagnostics.iter().all(|it| it.gap.is_none()) {
        return Err(output.failure());
    }
    if is_finished { Ok(diagnostics) } else { Err(output.unreadable("the build did not finish")) }
}

fn diagnostic(manifest: &Path, message: &CompilerMessage) -> Option<Diagnostic> {
    let mut span = message.spans.iter().find(|span| span.is_primary)?;
    // The place where a macro is used is reported, since it may be defined in another project.
    while let Some(expansion) = &span.expansion {
        span = &expansion.span;
    }
    let code = message.code.as_ref().map(|it| it.code.as_str());
    let diagnostic = match message.level.as_str() {
        "warning" => Diagnostic::new(code.unwrap_or("warning"), Severity::Major, &message.message),
        "error" if !span.file_name.ends_with(".toml") => {
            Diagnostic::new(code.unwrap_or("compile-error"), Severity::Blocker, &message.message)
                .with_gap(Gap::Whole)
        }
        _ => return None,
    };
    // Paths start at the root of cargo's workspace, which is at or above the package.
    let mut paths = manifest.ancestors().skip(1).map(|folder| folder.join(&span.file_name));
    let path = paths.find(|path| path.is_file()).unwrap_or_else(|| (&span.file_name).into());
    Some(diagnostic.at(path.to_string_lossy(), Some(span.line_start)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::recordings::{check_damage, outline};

    #[test]
    fn a_warning_is_a_finding_though_cargo_succeeds() {
        let expected = "Major clippy::needless_return src/lib.rs:2";
        assert_eq!(outline("clippy/findings", parse), [expected; 2]);
        check_damage("clippy/findings", parse);
    }

    #[test]
    fn the_projects_features_targets_and_levels_are_taken() {
        let script = "cargo +stable clippy --locked --tests -F a -- -D warnings -Aclippy::len_zero";
        let usage = &SIGNS.uses_in(script, Path::new(""))[0];
        let words = |is_here| options(usage, is_here).unwrap().words.join(" ");
        assert_eq!(words(true), "--tests -F a -- -D warnings -Aclippy::len_zero");
        assert_eq!(words(false), "--tests -- -D warnings -Aclippy::len_zero");
    }

    #[test]
    fn code_that_does_not_compile_leaves_the_rest_unchecked() {
        let found = outline("clippy/syntax-error", parse);
        assert_eq!(found[0], "Blocker compile-error src/lib.rs:1 (Whole unchecked)");
    }

    #[test]
    fn a_build_that_fails_for_another_reason_is_a_failure() {
        let stdout = r#"{"reason":"build-finished","success":false}"#.into();
        let output = Output { code: 101, stdout, stderr: "failed to run custom build".into() };
        assert!(parse(&output).unwrap_err().message.contains("custom build"));
    }
}
