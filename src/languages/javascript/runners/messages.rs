//! The error messages of JavaScript's runtimes and compilers.

use regex::regex;

use crate::runner::events::ErrorFormat;
use crate::runner::{SuiteContext, TestReport};

pub const ERROR_FORMAT: ErrorFormat = ErrorFormat { is_syntax_error, tidy: without_library_frames };

/// Under a loader that checks types, a test for code that is not there yet stops at the compiler.
pub fn type_errors(output: &str, context: &SuiteContext) -> Option<TestReport> {
    let pattern = regex!(r"(?m)^(.+?)(?:\(\d+,\d+\):|:\d+:\d+ -) error TS\d+: .*");
    let mut report = TestReport::default();
    for error in pattern.captures_iter(output) {
        let (line, [file]) = error.extract();
        report.add_load_error(context.locate(file), line, is_syntax_error(line), context);
    }
    report.explains_a_failure().then_some(report)
}

pub fn is_syntax_error(message: &str) -> bool {
    let signs =
        ["SyntaxError", "PARSE_ERROR", "Parse failure", "Transform failed", "invalid JS syntax"];
    // Node calls these syntax errors too.
    let others = ["does not provide an export named", "Named export '", "at JSON.parse"];
    let has = |words: &&str| message.contains(words);
    (signs.iter().any(has) || has_typescript_parser_error(message)) && !others.iter().any(has)
}

/// TypeScript numbers its parser's errors from 1000; later in that thousand they mix with others.
fn has_typescript_parser_error(message: &str) -> bool {
    message
        .split(|c: char| !c.is_alphanumeric())
        .filter_map(|word| word.strip_prefix("TS")?.parse().ok())
        .any(|code: u32| (1000..1190).contains(&code))
}

pub fn without_library_frames(message: &str) -> String {
    let is_noise = |line: &str| {
        line.trim_start().starts_with("at ")
            && ["node_modules/", "node:", "<anonymous>)"].iter().any(|mark| line.contains(mark))
    };
    message.lines().filter(|line| !is_noise(line)).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::recordings::{self, outline, project, recording};

    #[test]
    fn the_compiler_before_the_runner_gives_load_errors() {
        let folder = project(&[("a.ts", ""), ("b.ts", "")]);
        let output = "a.ts(1,10): error TS2305: Module '\"./calc\"' has no exported member 'sub'.\n\
                      b.ts(3,1): error TS1005: ')' expected.\n";
        let report = type_errors(output, &recordings::context_in(folder.path())).unwrap();
        assert_eq!(outline(&report), ["load error in a.ts", "syntax error in b.ts"]);
    }

    #[test]
    fn a_missing_export_is_not_a_syntax_error() {
        let bytes = recording!("node.jsonl");
        assert_eq!(
            outline(&crate::runner::events::parse(bytes, &recordings::context(), &ERROR_FORMAT)),
            [
                "Passed passes (passes in test/calc.test.js)",
                "Failed calc > fails (fails in test/calc.test.js)",
                "Skipped todo (todo in test/calc.test.js)",
                "syntax error in test/broken.test.js",
                "load error in test/new.test.js",
            ]
        );
    }
}
